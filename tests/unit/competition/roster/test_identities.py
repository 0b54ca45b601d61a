"""A person is found again however a list or a download spells them, and is never guessed."""

import shutil
from pathlib import Path

import pytest
from helpers import write
from rosters import CUP, add_list, bot, change, people, playing, run_import, statuses

from arena.common.errors import InputError
from arena.competition import create
from arena.competition.roster import commands


@pytest.fixture(autouse=True)
def cup(home):
    create.create_competition(CUP)


def moodle(*senders, version=1):
    return {f"{each}_assignsubmission_file/bot.py": bot(f"{each} {version}") for each in senders}


@pytest.mark.parametrize("list_first", [False, True])
@pytest.mark.parametrize(
    ("file", "listed"),
    [
        ("odoejoann_11_100_bot.py", "Jo Ann O'Doe"),
        ("Jo Ann ODoe_11_assignsubmission_file/bot.py", "name,email\nJo Ann O'Doe,j@example.org"),
        ("Hearts_JDoe_attempt_2026-10-05-09-15-02_bot.py", "name,login\nJo Ann O'Doe,jdoe"),
        ("jdoe.py", "name,login\nJo Ann O'Doe,jdoe"),
        ("900001.py", "name,id\nJo Ann O'Doe,900001"),
        ("j@example.org/bot.py", "Jo Ann O'Doe <J@example.org>"),
        ("hw-submissions/hw-octo/bot.py", "name,github\nJo Ann O'Doe,Octo"),
        ("married_11_100_bot.py", 'Student,ID,Section\n"O\'Doe, Jo Ann",11,A'),
    ],
)
def test_two_spellings_are_one_person(file, listed, list_first):
    steps = [lambda: run_import({file: bot("own")}), lambda: add_list(listed)]
    for step in reversed(steps) if list_first else steps:
        step()
    ((name, row),) = people().items()
    assert name.replace("'", "") == "Jo Ann ODoe" and row["status"] == "entered"
    assert playing() == {name: "own"}


@pytest.mark.parametrize(
    "listed", ["Jon Smith", "Jonathan Smíth", "Jonathan P. Smith", "Jonathan Smyth", "Jonathan"]
)
def test_a_doubtful_name_in_a_list_is_asked_about_and_changes_nothing(listed):
    run_import(moodle("Jonathan Smith_1"))
    with pytest.raises(InputError, match=f"Is {listed} the same as Jonathan Smith"):
        add_list(f"Ann Lee\n{listed}")
    assert list(people()) == ["Jonathan Smith"]
    add_list(f"Ann Lee\n{listed}", add_doubtful=True)
    add_list(f"Ann Lee\n{listed}")
    assert statuses() == {"Jonathan Smith": "entered", "Ann Lee": "no entry", listed: "no entry"}


def test_a_doubt_is_settled_by_renaming():
    run_import(moodle("Jonathan Smith_1"))
    change(commands.rename, "Jonathan Smith", "Jon Smith")
    add_list("Jon Smith <j@example.org>")
    assert run_import(moodle("Jonathan Smith_1", version=2))[0] == {"Jon Smith": "replaced"}
    assert people()["Jon Smith"]["email"] == "j@example.org"


def test_names_that_are_only_alike_are_different_people_if_their_ids_or_numbers_differ():
    run_import({"leeann_1_10_bot.py": bot(1), "team1_2_11_bot.py": bot(2)})
    assert run_import({"leeanne_3_12_bot.py": bot(3)})[1] == ""
    add_list("Team 2\nC++\nC#")
    add_list("Team 3\nTeam B\nC")
    assert len(people()) == 9 and "unmatched" not in statuses().values()


def test_namesakes_with_no_shared_id_are_filed_as_unmatched_until_they_are_merged():
    add_list("name,email\nSam Lee,a@example.org\nSam Lee,b@example.org")
    _, warning = run_import(moodle("Sam Lee_701", "Sam Lee_702"))
    assert "--merge 'Sam Lee (2)' 'Sam Lee (701)'" in warning.replace('"', "'")
    assert people()["Sam Lee (701)"]["note"] == "may be Sam Lee or Sam Lee (2)"
    assert [*statuses().values()] == ["no entry", "no entry", "unmatched", "unmatched"]
    change(commands.merge, "b@example.org", "701")
    change(commands.merge, "a@example.org", "702")
    assert run_import(moodle("Sam Lee_701", "Sam Lee_702", version=2))[1] == ""
    assert playing() == {"Sam Lee (2)": "Sam Lee_701 2", "Sam Lee": "Sam Lee_702 2"}
    assert [*statuses().values()] == ["entered", "entered"]


def test_one_hand_in_goes_to_neither_of_two_namesakes_on_the_list():
    add_list("Sam Lee\nSam Lee")
    run_import(moodle("Sam Lee_701"))
    assert statuses()["Sam Lee (701)"] == "unmatched"


def test_two_rows_that_a_later_list_shows_to_be_one_person_are_asked_about():
    run_import({"Hearts_jd7_attempt_2026-10-05-09-15-02_bot.py": bot(1)})
    add_list("Jo Doe")
    with pytest.raises(InputError, match=r"Jo Doe is jd7\. Also Jo Doe\? .*--merge"):
        add_list("name,login\nJo Doe,jd7")


def test_a_shared_address_or_a_placeholder_id_joins_nobody():
    listed = "name,email,id\nAnn Lee,home@example.org,n/a\nBo Lee,home@example.org,n/a"
    add_list(listed)
    add_list(f"{listed}\nCy Roe,c@example.org,n/a")
    assert list(people()) == ["Ann Lee", "Bo Lee", "Cy Roe"]


@pytest.mark.parametrize("first", [1, 1001])
def test_ids_that_only_number_a_forms_rows_join_nobody(first):
    for n, names in enumerate((["Ann Lee", "Bo Roe"], ["Cy Fox", "Ann Lee"])):
        lines = (f"{id},{name},{name[:2]}@example.org" for id, name in enumerate(names, first))
        add_list("ID,Name,Email\n" + "\n".join(lines), add_doubtful=first > 1 and n > 0)
    assert [people()[name]["email"][:2] for name in ("Ann Lee", "Bo Roe", "Cy Fox")] == [
        "An",
        "Bo",
        "Cy",
    ]
    assert len(people()) == 3 or first > 1


def test_an_id_that_a_spreadsheet_has_shortened_is_the_same_id():
    add_list("name,id\nAnn Lee,0012345")
    add_list("name,id\nAnnie Lee-Roe,12345")
    assert [row["id"] for row in people().values()] == ["12345"]


@pytest.mark.parametrize(
    "file",
    ["Jörg Müller (1)", "jörg_müller_v2", "hearts bot - Jörg Müller", "joerg_mueller", "jmuller"],
)
def test_a_second_file_with_a_name_like_somebodys_is_asked_about(file):
    add_list("Jörg Müller")
    run_import({"Jörg Müller.py": bot(1), f"{file}.py": bot(2)})
    assert people()[file]["note"] == "may be Jörg Müller" and playing()["Jörg Müller"] == "1"


def test_a_student_who_is_listed_in_two_sections_is_one_person():
    add_list('Student,ID,Section\n"Doe, Jo",11,A\n"Doe, Jo",11,B')
    assert list(people()) == ["Jo Doe"]


def test_a_second_moodle_assignment_has_new_ids_and_the_same_people():
    run_import(moodle("Ann Lee_1", "Bo Roe_2", "Cy Fox_3"))
    assert set(run_import(moodle("Ann Lee_52", "Bo Roe_51"))[0].values()) == {"replaced"}
    assert run_import(moodle("Ann Lee_52", "Bo Roe_51", "Cy Fox_53"))[0]["Cy Fox"] == "replaced"
    assert [row["id"] for row in people().values()] == ["52", "51", "53"]


def test_a_namesake_in_the_same_moodle_assignment_replaces_nobody():
    run_import(moodle("Ann Lee_1", "Bo Roe_2"))
    run_import(moodle("Ann Lee_3", "Bo Roe_2"))
    assert playing()["Ann Lee"] == "Ann Lee_1 1" and statuses()["Ann Lee (3)"] == "unmatched"


def test_a_moodle_groups_id_is_not_taken_for_a_persons():
    run_import(moodle("Ann Lee_1"))
    run_import(moodle("Owls_1"))
    assert playing() == {"Ann Lee": "Ann Lee_1 1", "Owls": "Owls_1 1"}


NAMED = {"leeann_11_100_bot.py": bot("ann"), "roebo_12_101_bot.py": bot("bo")}
ANONYMOUS = {"anon_Ab3xY_100_bot.py": bot("ann"), "anon_Qq7zZ_101_bot.py": bot("bo")}


@pytest.mark.parametrize("downloads", [(NAMED, ANONYMOUS), (ANONYMOUS, NAMED)])
def test_anonymous_marking_in_canvas_is_seen_through_by_the_files_ids(downloads):
    for each in downloads:
        run_import(each)
    run_import({"anon_Ab3xY_200_bot.py": bot("ann 2")})
    assert playing() == {"leeann": "ann 2", "roebo": "bo"}


@pytest.mark.parametrize(
    "download", [{"anon_Ab3xY_200_bot.py": bot(2)}, moodle("Participant_7", "Participant_8")]
)
def test_an_anonymous_hand_in_that_may_be_anybodys_is_refused(download):
    run_import(NAMED)
    with pytest.raises(InputError, match="anonymous marking off"):
        run_import(download)
    assert playing() == {"leeann": "ann", "roebo": "bo"} and len(people()) == 2


def test_a_list_waits_until_anonymous_hand_ins_have_their_names():
    run_import(moodle("Participant_7", "Participant_8"))
    with pytest.raises(InputError, match="the roster has anonymous hand-ins"):
        add_list("Ann Lee\nBo Roe")
    run_import(moodle("Ann Lee_8", "Bo Roe_7"))
    add_list("Ann Lee\nBo Roe")
    assert playing() == {"Ann Lee": "Ann Lee_8 1", "Bo Roe": "Bo Roe_7 1"}


def test_entries_that_are_copied_with_their_labels_keep_their_owners():
    run_import(NAMED)
    change(commands.rename, "leeann", "Ann Lee")
    shutil.rmtree("cup/site")
    write("cup/entries/roebo.zip", Path("cup/entries/leeann.zip").read_bytes())
    assert run_import(NAMED)[0] == {"Ann Lee": "unchanged", "roebo": "unchanged"}
    assert playing() == {"Ann Lee": "ann", "roebo": "ann"}
    assert [row["id"] for row in people().values()] == ["11", "12"]
