import io
import zipfile

import pytest
from gradings import CANVAS, give_marks, read_class
from rosters import CUP, add_list, bot, change, run_import

from arena.competition.create import create_competition
from arena.competition.grading import feedback_zip
from arena.competition.roster import commands


@pytest.fixture(autouse=True)
def cup(home):
    create_competition(CUP)


def pack():
    """Return the name of the bot whose feedback each file has, and the cautions."""
    names = {each.name: each.name for each in read_class().entries.values()}
    graded, grades = give_marks(dict.fromkeys(names, 0.0))
    packed = feedback_zip.pack(graded.roster, grades, names)
    with zipfile.ZipFile(io.BytesIO(packed.content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}, packed.cautions


def test_canvas_gets_the_user_and_a_file_of_the_newest_hand_in_as_the_first_two_numbers():
    group = {"team_1_14_106_bot.py": bot(3)}
    run_import({"alphastudent_11_100_bot.py": bot(1), "beta_LATE_12_102_bot.py": bot(2)} | group)
    run_import({"alphastudent_11_200_bot-1.py": bot(1), "beta_12_201_report.pdf": "%PDF"} | group)
    assert pack() == (
        {
            "alphastudent_11_200_feedback.txt": "alphastudent",
            "beta_12_201_feedback.txt": "beta",
            "team_14_106_feedback.txt": "team_1",
        },
        (),
    )


def test_a_member_of_the_organisers_team_who_sent_nothing_through_canvas_is_named():
    run_import({"alphastudent_11_100_bot.py": bot(1), "betastudent_12_101_bot.py": bot(2)})
    add_list(CANVAS)
    for name in ("Student Alpha", "Student Delta"):
        change(commands.set_team, "Owls", name)
    files, (caution,) = pack()
    assert files["owls_11_100_feedback.txt"] == "Owls" and len(files) == 2
    assert "Student Delta" in caution


def test_moodle_gets_the_latest_assignments_id_after_a_name_with_no_underscore():
    for first, day in ((702, 1), (802, 2)):
        names = enumerate(["Jo_7 ..Doe", "Zoë"], first)
        run_import({f"{name}_{id}_assignsubmission_file/a.py": bot(day) for id, name in names})
    assert sorted(pack()[0]) == [
        "Jo 7 Doe_802_assignsubmission_file/feedback.txt",
        "Zoë_803_assignsubmission_file/feedback.txt",
    ]


def test_a_moodle_group_is_addressed_by_its_own_id_and_never_by_a_members():
    run_import({"Owls_5_assignsubmission_file/a.py": bot(1)})
    add_list(
        "Identifier,Full name,Email address,Status,Team\n"
        "Participant 6,Student Alpha,a@example.org,-,Owls\n"
        "Participant 7,Student Beta,b@example.org,-,Owls\n"
    )
    assert pack() == ({"Owls_5_assignsubmission_file/feedback.txt": "Owls"}, ())


def test_a_class_from_another_system_gets_files_with_the_students_names():
    run_import({"Jo Doe.py": bot(1), "Ann Lee.py": bot(2)})
    files, (caution,) = pack()
    assert files == {"Ann_Lee.txt": "Ann Lee", "Jo_Doe.txt": "Jo Doe"} and "in bulk" in caution
