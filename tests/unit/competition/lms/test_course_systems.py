"""What is particular to the downloads of Blackboard, Brightspace, Gradescope and Classroom 50."""

import zipfile

import classes
import pytest
from helpers import write
from rosters import CUP, add_list, bot, change, entries, history, people, playing, run_import

from arena.common.errors import InputError
from arena.competition import create
from arena.competition.roster import commands


@pytest.fixture(autouse=True)
def cup(home):
    create.create_competition(CUP)


def files_of(name):
    return zipfile.ZipFile(entries()[name].source).namelist()


def attempt(user, day, receipt, files, word="attempt"):
    prefix = f"Hearts_bot_{user}_{word}_2026-10-{day:02}-09-15-02"
    return {f"{prefix}.txt": receipt} | {f"{prefix}_{name}": text for name, text in files.items()}


def test_blackboards_newest_attempt_counts_and_every_attempt_is_kept_with_its_time():
    receipt = "Name: Jo (Joanna) Doe (j_doe)\r\nAssignment: Hearts_bot\r\n"
    download = attempt("j_doe", 12, receipt, {"bot.py": bot(2), "notes.txt": ""})
    download |= attempt("j_doe", 5, receipt, {"bot.py": bot(1)})
    download |= attempt("j_doe", 13, receipt, {})
    download |= attempt("Team 1 ", 5, "Name: Team 1\n", {"bot.py": bot("team")})
    for outcome in ("added", "unchanged"):
        assert run_import(download) == ({"Jo (Joanna) Doe": "unusable", "Team 1": outcome}, "")
    assert playing() == {"Jo (Joanna) Doe": "2", "Team 1": "team"}
    assert files_of("Jo (Joanna) Doe") == ["bot.py", "notes.txt"]
    assert entries()["Jo (Joanna) Doe"].hand_in.submitted == "2026-10-12T09:15:02"
    assert [(each["submitted"][8:10], each["counts"]) for each in history("Jo (Joanna) Doe")] == [
        ("05", "False"),
        ("12", "True"),
        ("13", "False"),
    ]


def test_blackboard_is_read_in_another_language():
    receipt = "Nom\xa0: Zoé Roy (z@example.org)\n".encode("cp1252")
    run_import(attempt("z@example.org", 5, receipt, {"bot.py": bot(1)}, "Tentative"))
    assert people()["Zoé Roy"]["id"] == "z@example.org"


def test_a_group_of_blackboard_or_moodle_is_the_team_of_that_name_on_the_list():
    add_list("name,team\nAnn Lee,Owls\nBo Roe,Owls")
    run_import(attempt("Owls", 5, "Name: Owls\n", {"bot.py": bot("owls")}))
    run_import({"Wrens_7_assignsubmission_file/bot.py": bot("wrens")})
    add_list("name,team\nCy Fox,Wrens")
    assert playing() == {"Owls": "owls", "Wrens": "wrens"} and len(people()) == 3


@pytest.mark.parametrize(
    ("earlier", "later", "time"),
    [
        ("Oct 9, 2026 1205 AM", "Oct 9, 2026 915 AM", "2026-10-09T09:15:00"),
        ("Oct 9, 2026 1159 AM", "Oct 9, 2026 1201 PM", "2026-10-09T12:01:00"),
        ("9 October, 2026 915 PM", "10 October, 2026 101 PM", "2026-10-10T13:01:00"),
        ("2026-10-09 0915", "2026-10-09 2115", "2026-10-09T21:15:00"),
    ],
)
def test_brightspaces_dates_decide_which_hand_in_is_the_newest(earlier, later, time):
    run_import({f"31-88 - Jo Doe - {when}/bot.py": bot(when) for when in (later, earlier)})
    assert playing() == {"Jo Doe": later} and people()["Jo Doe"]["submitted"] == time


def test_two_brightspace_hand_ins_whose_dates_cannot_be_read_are_refused():
    with pytest.raises(InputError, match="which hand-in is the newest"):
        run_import({f"31-88 - Jo Doe - {day} mai 2026 915/bot.py": bot(day) for day in (5, 12)})


def test_a_file_that_is_sent_afterwards_on_its_own_is_named():
    start = "31-88 - Jo Doe - Oct 9, 2026 "
    _, warning = run_import({f"{start}915 AM - bot.py": bot(1), f"{start}917 AM - helper.py": ""})
    assert "has only helper.py, and plays without bot.py" in warning


def test_one_file_that_is_named_like_blackboards_does_not_make_a_download_blackboards():
    names = ["ann", "bo", "Di_Ng_final_2026-10-05-09-15-02_bot"]
    assert run_import({f"{name}.py": bot(name) for name in names})[0].keys() == {*names}


def test_two_hand_ins_of_one_minute_are_named_and_do_not_swap_at_each_import():
    add_list("name,team\nAnn Lee,Owls\nBo Roe,Owls")
    download = {
        f"{n}-88 - {name} - Oct 9, 2026 915 AM/bot.py": bot(n) for n, name in enumerate(people())
    }
    for _ in range(2):
        assert "Owls has 2 different hand-ins" in run_import(download)[1]
    assert len(history("Owls")) == 2


def test_a_brightspace_group_is_a_team_of_those_who_have_handed_in():
    add_list("Ann Lee\nBo Roe")
    folder = "5-88 - Owls, the - {} - Oct {}, 2026 141 PM/bot.py"
    senders = {9: "Ann Lee", 8: "Bo Roe", 7: "Ann Lee"}
    run_import({folder.format(name, day): bot(day) for day, name in senders.items()})
    assert playing() == {"Owls, the": "9"}
    assert [row["team"] for row in people().values()] == ["Owls, the"] * 2


def gradescope(home, day, *groups):
    """Import an export in which each string is a group, and each of its letters a student."""
    names = {"a": "Ann Lee", "b": "Bo Roe", "c": "Cy Fox"}
    everyone = []
    for group in groups:
        files = {"bot.py": bot(f"{group} {day}")}
        everyone += [(str(ord(each)), names[each], files, "") for each in group]
    return run_import(classes.gradescope(home, everyone, day))


def test_gradescopes_time_is_the_hand_ins_own_and_not_one_from_its_history(home):
    gradescope(home, 5, "a")
    assert people()["Ann Lee"]["submitted"] == "2026-10-05T13:15:02+00:00"
    assert files_of("Ann Lee") == ["bot.py"]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["a", "b", "c"], ["ab", "c"], {"Ann Lee and Bo Roe": "ab 6", "Cy Fox": "c 6"}),
        (["ab", "c"], ["a", "b", "c"], {"Ann Lee": "a 6", "Bo Roe": "b 6", "Cy Fox": "c 6"}),
        (["ab", "c"], ["a", "bc"], {"Ann Lee": "a 6", "Bo Roe and Cy Fox": "bc 6"}),
        (["ab"], ["abc"], {"Ann Lee, Bo Roe and Cy Fox": "abc 6"}),
    ],
)
def test_gradescopes_groups_are_those_of_its_newest_export(first, second, expected, reverse, home):
    exports = [(5, first), (6, second)]
    for day, groups in reversed(exports) if reverse else exports:
        gradescope(home, day, *groups)
    assert playing() == expected
    assert [row["status"] for row in people().values()] == ["entered"] * 3


def test_gradescopes_missing_ids_and_impossible_times_are_left_empty():
    metadata = "submission_1:\n  :submitters:\n  - :name: Jo\n    :sid: null\n"
    metadata += "  :created_at: 2026-10-05 13:15:02 +99:00\n"
    run_import({"submission_1/bot.py": bot(1), "submission_metadata.yml": metadata})
    assert people()["Jo"]["id"] == "" and not people()["Jo"]["submitted"].startswith("2026-10-05")


def test_a_renamed_gradescope_group_keeps_its_name(home):
    gradescope(home, 5, "ab")
    change(commands.rename, "Ann Lee and Bo Roe", "Owls")
    assert gradescope(home, 6, "ab") == ({"Owls": "replaced"}, "")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (None, "submission_metadata.yml is missing"),
        ("submission_1:\n  :submitters:\n  - :name: Jo\n", "whose submission_2 is"),
        ("submission_1:\n  :submitters: []\n", "submitters of submission_1"),
        ("submission_1:\n  :submitters: [[[[\n", "submitters of submission_1"),
        ("submission_1:\n  :submitters:\n  - :sid: 1\n", "has no name"),
    ],
)
def test_a_gradescope_export_that_does_not_say_whose_a_folder_is_is_refused(metadata, message):
    download = {f"submission_{n}/bot.py": bot(n) for n in (1, 2)}
    with pytest.raises(InputError, match=message):
        run_import(download | ({"submission_metadata.yml": metadata} if metadata else {}))


def test_classroom_50s_results_are_passed_over_and_a_bots_own_are_not():
    for run in (1, 2):
        for login in ("ann", "bo-roe"):
            folder = f"cs1-hearts_submissions_{run}/cs1-hearts-{login}"
            write(f"{folder}/bot.py", bot(login))
            write(f"{folder}/result.json", f'{{"schema": "classroom50/result/v1", "score": {run}}}')
        write(f"{folder}/results.json", "[1, 2]")
        write(f"cs1-hearts_submissions_{run}/scores.csv", "")
        outcomes, _ = run_import(f"cs1-hearts_submissions_{run}")
    assert outcomes == {"ann": "unchanged", "bo-roe": "unchanged"}
    assert (files_of("ann"), files_of("bo-roe")) == (["bot.py"], ["bot.py", "results.json"])
