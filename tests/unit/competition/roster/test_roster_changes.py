import os
import zipfile
from pathlib import Path

import pytest
from helpers import RecordingProgress, write
from rosters import (
    CUP,
    add_list,
    bot,
    change,
    entries,
    history,
    people,
    playing,
    run_import,
    statuses,
)

from arena.common.errors import InputError
from arena.competition import create, invitations, packing, submit_to_folder
from arena.competition.roster import commands
from arena.config import lineup
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import FinalRequest


@pytest.fixture(autouse=True)
def cup(home):
    create.create_competition(CUP)
    run_import(download(1))


def download(version):
    files = {"Ann": "Ann Lee - Oct {}, 2026 915 AM", "Bo": "Bo Roe - Oct {}, 2026 1015 AM"}
    return {
        f"{n}-9 - {folder.format(version)}/bot.py": bot(f"{name} {version}")
        for n, (name, folder) in enumerate(files.items(), 1)
    }


def invite(*names, **options):
    return dict(invitations.invite(CUP, names, "http://localhost", RecordingProgress(), **options))


def link_owner(link):
    with CompetitionDatabase(CUP) as db:
        person = invitations.find_by_link(db, link.rpartition("/")[2])
    return person and person.name


def submit(mark, name, author=""):
    entry = lineup.resolve_bot(write("mine/bot.py", bot(mark)).parent)
    manifest = packing.pack(entry, Path("packed.zip"), (), name, author)
    return submit_to_folder.hand_in(Path("packed.zip"), name, manifest, CUP, False)


def test_a_renamed_person_keeps_their_id_link_entry_and_is_found_by_the_old_name():
    link, before = invite("Ann Lee")["Ann Lee"], people()["Ann Lee"]
    key = entries()["Ann Lee"].hand_in.entry
    for old, new in (("ann lee", "ANN LEE"), ("Ann Lee", "Ann Fox")):
        change(commands.rename, old, new)
    assert people()["Ann Fox"] == before | {"name": "Ann Fox"}
    assert link_owner(link) == "Ann Fox" and entries()["Ann Fox"].hand_in.entry == key
    add_list("Ann Lee\nBo Roe")
    assert run_import(download(2))[0] == {"Ann Fox": "replaced", "Bo Roe": "replaced"}


@pytest.mark.parametrize(("keep", "other"), [("Ann Lee", "Zed"), ("Zed", "Ann Lee")])
def test_after_a_merge_both_links_and_all_ids_lead_to_one_person(keep, other):
    links, key = invite("Ann Lee", "Zed"), entries()["Ann Lee"].hand_in.entry
    change(commands.merge, keep, other)
    assert {*map(link_owner, links.values())} == {keep} and entries()[keep].hand_in.entry == key
    run_import(download(2))
    add_list("Zed\nAnn Lee")
    assert playing() == {keep: "Ann 2", "Bo Roe": "Bo 2"} and len(people()) == 2
    new = invite(keep, renew=True)[keep]
    assert [*map(link_owner, [*links.values(), new])] == [None, None, keep]


def test_of_two_merged_entries_the_newer_plays_and_both_are_kept():
    change(commands.merge, "Ann Lee", "Bo Roe")
    assert playing() == {"Ann Lee": "Bo 1"}
    assert [each["counts"] for each in history("Ann Lee")] == ["False", "True"]
    assert run_import(download(1)) == ({"Ann Lee": "unchanged"}, "")


def test_a_merge_can_be_undone():
    links, before = invite("Ann Lee", "Bo Roe"), people()
    change(commands.merge, "Ann Lee", "Bo Roe")
    change(commands.restore, "Bo Roe")
    assert people() == before and [*map(link_owner, links.values())] == [*links]
    assert run_import(download(2))[0] == {"Ann Lee": "replaced", "Bo Roe": "replaced"}


@pytest.mark.parametrize("order", [("Ann Lee", "Bo Roe"), ("Bo Roe", "Ann Lee")])
def test_what_was_imported_during_a_merge_goes_to_its_sender_when_that_is_undone(order):
    keys = {name: each.hand_in.entry for name, each in entries().items()}
    change(commands.merge, *order)
    run_import({path: text for path, text in download(2).items() if "Ann" in path})
    change(commands.restore, order[1])
    assert playing() == {"Ann Lee": "Ann 2", "Bo Roe": "Bo 1"}
    assert {name: each.hand_in.entry for name, each in entries().items()} == keys


def test_an_invitation_that_was_withdrawn_as_a_mistake_withdraws_nobody_by_a_merge():
    invite("Zed")
    change(commands.withdraw, "Zed")
    change(commands.merge, "Ann Lee", "Zed")
    assert statuses()["Ann Lee"] == "entered"


def test_a_team_has_one_entry_and_whoever_leaves_takes_only_their_own():
    for name in ("Ann Lee", "Bo Roe"):
        change(commands.set_team, "Owls", name)
    assert playing() == {"Owls": "Bo 1"} and entries()["Owls"].author == "Owls"
    assert [(row["team"], row["id"]) for row in people().values()] == [("Owls", "1"), ("Owls", "2")]
    change(commands.set_team, "-", "Bo Roe")
    assert playing() == {"Owls": "Ann 1", "Bo Roe": "Bo 1"}
    change(commands.set_team, "Owls", "Bo Roe")
    assert run_import(download(2))[0] == {"Owls": "replaced"}
    change(commands.set_team, "-", "Bo Roe")
    assert playing() == {"Owls": "Bo 2", "Bo Roe": "Bo 1"}


def test_a_team_that_was_a_mistake_leaves_nothing_behind():
    change(commands.set_team, "Olws", "Ann Lee")
    change(commands.set_team, "Owls", "Ann Lee")
    assert list(people()) == ["Ann Lee", "Bo Roe"] and playing()["Owls"] == "Ann 1"


def test_a_lists_team_column_makes_teams_and_an_invited_team_keeps_its_link():
    link = invite("Owls")["Owls"]
    add_list("name,team\nAnn Lee,Owls\nCy Fox,Owls\nBo Roe,")
    assert playing() == {"Owls": "Ann 1", "Bo Roe": "Bo 1"} and link_owner(link) == "Owls"
    assert statuses() == dict.fromkeys(["Ann Lee", "Bo Roe", "Cy Fox"], "entered")


def test_a_canvas_groups_name_can_become_its_team():
    run_import({"team1_14_100_bot.py": bot("team")})
    add_list("Cy Fox")
    change(commands.set_team, "team1", "Cy Fox")
    add_list('Student,ID,Section\n"Delta, Di",14,A\n"Fox, Cy",15,A')
    run_import({"team1_15_200_bot.py": bot("team 2")})
    assert {name for name, row in people().items() if row["team"]} == {"Cy Fox", "Di Delta"}
    assert playing()["team1"] == "team 2"


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_a_withdrawn_member_neither_withdraws_a_team_nor_plays_through_it(order):
    change(commands.withdraw, "Bo Roe")
    add_list("name,team\n" + "\n".join(["Ann Lee,Owls", "Bo Roe,Owls"][order]))
    assert playing() == {"Owls": "Ann 1"}
    assert "stay withdrawn or removed: Bo Roe" in run_import(download(2))[1]
    with pytest.raises(InputError, match="has withdrawn Bo Roe"):
        submit("sly", "owl", "Bo Roe")
    assert playing() == {"Owls": "Ann 2"}


@pytest.mark.parametrize("name", ["Owls", "Bo Roe"])
def test_a_removed_team_or_member_comes_back_whole(name):
    add_list("name,team\nAnn Lee,Owls\nBo Roe,Owls")
    before = {n: row | {"file": ""} for n, row in people().items()}, entries()["Owls"].hand_in.entry
    change(commands.remove, name)
    change(commands.restore, name)
    after = {n: row | {"file": ""} for n, row in people().items()}, entries()["Owls"].hand_in.entry
    assert after == before


def test_a_team_that_a_list_renames_keeps_its_entry():
    add_list("name,team\nAnn Lee,Owls\nBo Roe,Owls")
    submit("together", "owl", "Ann Lee")
    key = entries()["Owls"].hand_in.entry
    add_list("name,team\nAnn Lee,Night Owls\nBo Roe,Night Owls")
    assert playing() == {"Night Owls": "together"} and entries()["Night Owls"].hand_in.entry == key


def test_an_answer_that_means_no_team_makes_none():
    add_list("name,team\nAnn Lee,N/A\nBo Roe,n/a\nCy Fox,none\nDi Day,-")
    assert {row["team"] for row in people().values()} == {""}


GROUP_SET = "name,canvas_user_id,group_name\nCy Fox,11,Team 1\nDi Day,12,Team {}\nEd Elk,13,Team 2"


def test_a_canvas_groups_hand_in_stays_the_groups_when_its_sender_moves():
    groups = {"team1_12_200_bot.py": bot("one"), "team2_13_101_bot.py": bot("two")}
    add_list(GROUP_SET.format(1))
    run_import(groups)
    add_list(GROUP_SET.format(2))
    assert run_import(groups)[0] == {"Team 1": "unchanged", "Team 2": "unchanged"}


def test_of_a_canvas_groups_hand_ins_the_later_counts_whichever_was_imported_last():
    run_import({"team1_12_200_bot.py": bot("later")})
    assert "group set" in run_import({"team1_11_100_bot.py": bot("earlier")})[1]
    add_list(GROUP_SET.format(1))
    assert playing()["Team 1"] == "later" and "unmatched" not in statuses().values()


def test_a_team_plays_until_its_last_member_is_withdrawn():
    add_list("name,team\nAnn Lee,Owls\nBo Roe,Owls")
    change(commands.withdraw, "Ann Lee")
    assert statuses() == {"Ann Lee": "withdrawn", "Bo Roe": "entered"} and playing()
    change(commands.withdraw, "Bo Roe")
    assert playing() == {}
    change(commands.restore, "Ann Lee")
    assert statuses() == {"Ann Lee": "entered", "Bo Roe": "withdrawn"} and playing()


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_withdrawn_person_stays_so_until_restored_and_then_has_their_newest_bot(by_hand):
    Path("cup/entries/Ann_Lee.zip").unlink() if by_hand else change(commands.withdraw, "Ann Lee")
    for version in (1, 2):
        assert "stay withdrawn or removed: Ann Lee" in run_import(download(version))[1]
        add_list("Ann Lee")
        assert list(playing()) == ["Bo Roe"] and statuses()["Ann Lee"] == "withdrawn"
    change(commands.restore, "Ann Lee")
    assert playing()["Ann Lee"] == "Ann 2"


def test_a_removed_person_has_no_row_link_or_entry_and_can_be_restored():
    link = invite("Ann Lee")["Ann Lee"]
    change(commands.remove, "Ann Lee")
    assert (list(people()), list(playing()), link_owner(link)) == (["Bo Roe"], ["Bo Roe"], None)
    change(commands.restore, "ann lee")
    assert (playing()["Ann Lee"], link_owner(link)) == ("Ann 1", "Ann Lee")


def test_a_removed_person_is_not_added_again_by_the_next_export():
    listed = "name,email\nAnn Lee,a@example.org"
    add_list(listed)
    change(commands.remove, "Ann Lee")
    add_list(listed)
    assert "--restore" in run_import(download(2))[1]
    assert list(people()) == list(playing()) == ["Bo Roe"]
    change(commands.restore, "Ann Lee")
    assert playing()["Ann Lee"] == "Ann 2"


def test_a_removed_person_is_also_known_by_name_in_a_download_that_shares_no_id():
    add_list("Cy Fox <c@example.org>")
    change(commands.remove, "Cy Fox")
    assert "--restore" in run_import({"Cy Fox_7_assignsubmission_file/bot.py": bot(1)})[1]
    assert "Cy Fox" not in playing()


def test_the_address_of_a_removed_mistake_goes_to_the_right_person():
    add_list("Zed Zed <a@example.org>")
    change(commands.remove, "Zed Zed")
    add_list("Ann Lee <a@example.org>")
    assert people()["Ann Lee"]["email"] == "a@example.org"


def test_a_missing_folder_of_entries_withdraws_nobody():
    Path("cup/entries").rename("away")
    with pytest.raises(InputError, match="Put it back"):
        people()
    Path("away").rename("cup/entries")
    assert set(statuses().values()) == {"entered"}


def test_a_removed_name_is_free_for_somebody_who_gets_nothing_of_the_other_person():
    link = invite("Ann Lee")["Ann Lee"]
    change(commands.remove, "Ann Lee")
    invite("Ann Lee")
    assert statuses()["Ann Lee"] == "no entry" and link_owner(link) is None


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (commands.rename, ["Ann Le", "X"], "Did you mean Ann Lee"),
        (commands.rename, ["Ann Lee", "bo roe"], "use --merge"),
        (commands.rename, ["Ann Lee", "Duck"], "built-in"),
        (commands.rename, ["Ann Lee", "=1+1"], "can't be empty or start with"),
        (commands.merge, ["Ann Lee", "1"], "two different rows"),
        (commands.merge, ["Ann Lee", "Chief"], "organiser can't be merged"),
        (commands.set_team, ["Bo Roe", "Ann Lee"], "Bo Roe is a person"),
        (commands.set_team, ["Owls", "Chief"], "an organiser"),
        (commands.set_team, ["-", "Ann Lee"], "in no team"),
        (commands.withdraw, ["Chief"], "has no entry"),
    ],
)
def test_a_refused_change_changes_nothing(command, arguments, message):
    invite("Chief", organiser=True)
    before = people(), playing()
    with pytest.raises(InputError, match=message):
        change(command, *arguments)
    assert (people(), playing()) == before


def test_once_a_final_is_called_only_names_can_change():
    with CompetitionDatabase(CUP) as db:
        db.put(FinalRequest(1, 0, 0, "cup-final"))
    for command in (commands.withdraw, commands.remove, commands.restore):
        with pytest.raises(InputError, match="A final has been called"):
            change(command, "Ann Lee")
    for command in (commands.merge, commands.set_team):
        with pytest.raises(InputError, match="A final has been called"):
            change(command, "Ann Lee", "Bo Roe")
    change(commands.rename, "Ann Lee", "Ann Fox")
    assert "Ann Fox" in people()


@pytest.mark.parametrize("file", ["Ann_Lee.py", "ann lee.py", "Ann_Lee/bot.py"])
def test_a_file_in_the_zips_place_is_still_that_persons_and_keeps_their_time(file):
    before = entries()["Ann Lee"].hand_in
    Path("cup/entries/Ann_Lee.zip").unlink()
    write(f"cup/entries/{file}", bot("repaired"))
    assert statuses() == {"Ann Lee": "entered", "Bo Roe": "entered"}
    run_import(download(1))
    assert playing()["Ann Lee"] == "repaired" and entries()["Ann Lee"].hand_in == before
    assert [each["source"] for each in history("Ann Lee")] == ["import", "entries"]
    run_import(download(2))
    assert playing() == {"Ann Lee": "Ann 2", "Bo Roe": "Bo 2"}


def test_a_run_with_no_roster_at_hand_also_knows_whose_a_repair_is():
    Path("cup/entries/Ann_Lee.zip").unlink()
    write("cup/entries/Ann_Lee.py", bot("repaired"))
    assert entries()["Ann Lee"].hand_in.id == "1"


def test_a_repair_may_be_put_beside_the_zip():
    write("cup/entries/Ann_Lee.py", bot("repaired"))
    assert len(people()) == 2 and playing()["Ann Lee"] == "repaired"


def test_a_file_name_that_a_merge_has_left_behind_leads_to_nobody():
    write("cup/entries/bot.py", bot("old"))
    people()
    submit("new", "owl", "Ann Lee")
    change(commands.merge, "Ann Lee", "bot")
    write("cup/entries/bot.py", bot("a stranger's"))
    assert statuses()["bot"] == "unmatched" and playing()["Ann Lee"] == "new"


def test_an_old_name_that_is_now_somebody_elses_leads_to_them():
    change(commands.rename, "Ann Lee", "Ann B. Lee")
    add_list("name,email\nAnn B. Lee,b@example.org\nAnn Lee,a@example.org")
    submit("the other Ann's", "Ann Lee", "Ann Lee")
    assert (playing()["Ann B. Lee"], playing()["Ann Lee"]) == ("Ann 1", "the other Ann's")


def test_a_bot_that_is_named_after_one_person_and_by_another_is_nobodys():
    add_list("Cy Fox\nDi Day")
    filed = submit("whose", "Cy Fox", "Di Day")
    assert people()[filed.name]["note"] == "may be Di Day or Cy Fox"


def test_a_dropped_bot_that_nobody_owns_is_unmatched_until_it_is_merged():
    add_list("Cy Fox\nDi Day")
    for name in ("stray", "Ann Lee", "Di Day"):
        write(f"cup/entries/{name}.py", bot(name))
    rows = people()
    assert [name for name in rows if rows[name]["status"] == "unmatched"] == [
        "Ann Lee (Ann Lee.py)",
        "stray",
    ]
    assert rows["Ann Lee (Ann Lee.py)"]["note"] == "may be Ann Lee"
    change(commands.merge, "Cy Fox", "stray")
    assert (playing()["Cy Fox"], playing()["Di Day"], playing()["Ann Lee"]) == (
        "stray",
        "Di Day",
        "Ann 1",
    )


@pytest.mark.parametrize("can_open", [True, False])
def test_every_submission_is_kept_with_its_source_whoever_can_open_the_roster(
    can_open, monkeypatch
):
    monkeypatch.setattr(submit_to_folder, "can_open", lambda competition: can_open)
    for mark in ("first", "second"):
        filed = submit(mark, "owl", "ann lee")
    assert (filed.name, playing()["Ann Lee"], len(people())) == ("Ann Lee", "second", 2)
    kept = history("Ann Lee")
    assert [each["source"] for each in kept] == ["import", "submit", "submit"]
    by_mark = {zipfile.ZipFile(CUP / s["file"]).read("bot.py").split()[-1]: s for s in kept}
    assert {mark: s["counts"] for mark, s in by_mark.items()} == {
        b"1": "False",
        b"first": "False",
        b"second": "True",
    }
    change(commands.withdraw, "Ann Lee")
    with pytest.raises(InputError, match="has withdrawn Ann Lee"):
        submit("third", "owl", "Ann Lee")


@pytest.mark.parametrize("can_open", [True, False])
def test_a_submitted_bot_stays_its_authors_after_a_rename(can_open, monkeypatch):
    monkeypatch.setattr(submit_to_folder, "can_open", lambda competition: can_open)
    submit("first", "olw", "Team 7")
    change(commands.rename, "olw", "Owl")
    submit("second", "olw", "Team 7")
    assert len(people()) == 3 and playing()["Owl"] == "second"


@pytest.mark.posix
def test_a_link_to_the_config_is_never_stored_as_an_entry():
    write("cup/config.yaml", "bots: [entries/*]\nseed: the-secret-seed")
    os.symlink("../config.yaml", "cup/entries/sly.py")
    assert people()["sly"]["hash"]
    assert not any(b"secret-seed" in each.read_bytes() for each in CUP.glob("site/*/*.zip"))
