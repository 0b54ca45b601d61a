"""Fills each course system's export, and checks it against what that system's import needs."""

import pandas as pd
import pytest
from gradings import CANVAS, cells, fill
from helpers import write
from rosters import CUP, add_list, bot, change, run_import

from arena.common.errors import InputError
from arena.competition.create import create_competition
from arena.competition.roster import commands

MOODLE = """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 702","Student Alpha",alpha@example.org,Submitted,,100.00,Yes,"Monday, 11:05 AM",-,Good
"Participant 703","Student Beta",beta@example.org,Submitted,,100.00,Yes,-,"Friday, 9:00 AM",
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 150 Score] |7"\t\
"Hearts bot [Total Pts: 100 Score] |600001"
"Alpha"\t"Student"\t"s_alpha"\t"900001"\t""\t"Needs Grading"
"Beta"\t"Student"\t"sbeta"\t"900002"\t""\t""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,\
Hearts bot Points Grade <Numeric MaxPoints:100 Weight:10>,Labs Subtotal,End-of-Line Indicator
#000001,#salpha,Alpha,Student,alpha@example.org,,3,#
#000002,#sbeta,Beta,Student,beta@example.org,,4,#
"""
MARKS = {"alphastudent": 84.2, "betastudent": 0.0}
NAMED = {"Student Alpha": 84.2, "Student Beta": 0.0}
FILLED_CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Hearts bot (501)"],
    ["Alpha, Student", "11", "900001", "salpha", "Section 1", "84.20"],
    ["Beta, Student", "12", "900002", "sbeta", "Section 1", "0.00"],
]


@pytest.fixture(autouse=True)
def cup(home):
    create_competition(CUP)


@pytest.fixture
def canvas():
    run_import({"alphastudent_11_100_bot.py": bot(1), "betastudent_12_101_bot.py": bot(2)})


@pytest.fixture
def moodle():
    ids = {"Alpha": 702, "Beta": 703}
    run_import({f"Student {n}_{id}_assignsubmission_file/a.py": bot(n) for n, id in ids.items()})


@pytest.mark.parametrize("column", ["Hearts bot", "hearts  BOT", "Hearts bot (501)"])
def test_canvas_gets_its_ids_and_one_column_and_no_row_that_could_erase_a_grade(canvas, column):
    filled = fill(CANVAS, MARKS, column)
    assert cells(filled) == FILLED_CANVAS
    assert filled.cautions == (
        "These rows of your export match no hand-in, so upload.csv leaves them out: Student Delta.",
    )


@pytest.mark.parametrize(
    "form", ["utf-8-sig", "utf-16", "cp1252", "semicolons", "xlsx", "reordered", "floats"]
)
def test_an_export_that_a_spreadsheet_has_saved_gives_the_same_file(canvas, form):
    path = write("export.csv", CANVAS)
    table = pd.read_csv(path, dtype=str, na_filter=False)
    if form == "xlsx":
        table.to_excel(path := path.with_suffix(".xlsx"), index=False)
    elif form == "reordered":
        table.iloc[:, ::-1].rename(columns={"Section": "section "}).to_csv(path, index=False)
    elif form == "floats":
        table.replace(r"^(\d+)$", r"\1.0", regex=True).to_csv(path, index=False)
    elif form == "semicolons":
        table.replace(r"\.00", ",00", regex=True).to_csv(path, sep=";", index=False)
    else:
        write(path, CANVAS.replace("\n", "\r\n").encode(form))
    assert cells(fill(path, MARKS, "Hearts bot")) == FILLED_CANVAS


def test_moodle_gets_its_three_columns_as_they_were_and_no_comments(moodle):
    assert cells(fill(MOODLE, NAMED, "Hearts bot")) == [
        ["Identifier", "Grade", "Last modified (grade)"],
        ["Participant 702", "84.20", "-"],
        ["Participant 703", "0.00", "Friday, 9:00 AM"],
    ]


def test_a_french_worksheet_keeps_its_headings_and_its_decimal_comma(moodle):
    export = (
        "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,Modifiable,"
        "Dernière modification (travail remis),Dernière modification\xa0(note),Feedback\n"
        'Participant702,Student Alpha,alpha@example.org,Remis,"3,00","20,00",Oui,lundi,-,\n'
    )
    filled = fill(export, NAMED, "Note")
    assert cells(filled) == [
        ["Identifiant", "Note", "Dernière modification\xa0(note)"],
        ["Participant702", "16,84", "-"],
    ]
    assert "scaled to a maximum of 20" in filled.description
    assert "lacks them: Student Beta." in filled.cautions[0]
    assert "replaces the grades that these have now: Student Alpha (3,00)" in filled.cautions[1]


def test_blackboard_gets_user_names_and_the_columns_id_in_either_form():
    prefix = "Hearts_s_alpha_attempt_2026-10-05-09-15-02"
    run_import({f"{prefix}_bot.py": bot(1), f"{prefix}.txt": "Name: Student Alpha (s_alpha)\n"})
    path, heading = write("gc.xls", BLACKBOARD.encode("utf-16")), BLACKBOARD.split('"')[11]
    expected = f'"Username","{heading}"\r\n"s_alpha","84.20"\r\n'
    assert fill(path, NAMED).content == expected.encode()
    assert fill(path, NAMED, to="up.xls").content == expected.replace(",", "\t").encode("utf-16")


def test_brightspace_is_matched_by_name_and_keeps_its_ids_and_last_column():
    run_import(
        {f"3100{n}-88 - {name} - Oct 5, 2026 915 AM/a.py": bot(n) for n, name in enumerate(NAMED)}
    )
    filled = fill(BRIGHTSPACE, NAMED, "Hearts bot")
    heading = "Hearts bot Points Grade <Numeric MaxPoints:100 Weight:10>"
    assert cells(filled) == [
        ["OrgDefinedId", "Username", heading, "End-of-Line Indicator"],
        ["#000001", "#salpha", "84.20", "#"],
        ["#000002", "#sbeta", "0.00", "#"],
    ]
    assert "2 matched by name" in filled.description


def test_namesakes_and_similar_names_are_named_and_get_no_mark():
    names = ["Student Alpha", "Student Beta", "Student Gamma"]
    run_import(
        {f"3100{n}-88 - {name} - Oct 5, 2026 915 AM/a.py": bot(n) for n, name in enumerate(names)}
    )
    export = BRIGHTSPACE + "#000003,#sbeta2,Beta,Student,b2@example.org,,4,#\n"
    export += "#000004,#sgamma,Gamma,Student Other,g@example.org,,4,#\n"
    filled = fill(export, dict.fromkeys(names, 70.0))
    assert [row[1] for row in cells(filled)[1:]] == ["#salpha"]
    assert "lacks them: Student Beta; Student Gamma." in filled.cautions[0]
    assert (
        "[login:sgamma, student:000004, g@example.org] (perhaps Student Gamma)"
        in filled.cautions[1]
    )


def test_a_team_shares_its_mark_except_with_a_withdrawn_member(canvas):
    add_list(CANVAS)
    for name in ("Student Alpha", "Student Beta", "Student Delta"):
        change(commands.set_team, "Owls", name)
    change(commands.withdraw, "Student Alpha")
    filled = fill(CANVAS, {"Owls": 77.0}, "Hearts bot")
    assert [(row[1], row[-1]) for row in cells(filled)[1:]] == [("12", "77.00"), ("14", "77.00")]
    assert "have no mark, so upload.csv leaves them out: Student Alpha." in filled.cautions[0]
    assert "Student Delta (55.00)" in filled.cautions[1]


def test_marks_that_are_not_percentages_are_never_scaled(canvas):
    filled = fill(CANVAS, {"alphastudent": 8.5}, "Hearts bot", top=10)
    assert cells(filled)[1][-1] == "8.50" and "`Hearts bot` is out of 100" in filled.cautions[-1]
    with pytest.raises(InputError, match="`Essay` is out of 10, and the highest mark is 20"):
        fill(CANVAS, MARKS, "Essay", top=20)


@pytest.mark.parametrize("maximum", ["1000", "1,000", "1,000.00", "1.000,00", "1\xa0000"])
def test_a_maximum_of_a_thousand_is_read_however_it_is_written(canvas, maximum):
    export = CANVAS.replace("100.00", f'"{maximum}"')
    assert cells(fill(export, MARKS, "Hearts bot"))[1][-1] == "842.00"
    add_list(CANVAS)
    export = BLACKBOARD.replace("Pts: 100 ", f"Pts: {maximum} ").replace("s_alpha", "salpha")
    assert cells(fill(export, NAMED))[1] == ["salpha", "842.00"]


def test_moodles_maximum_may_have_three_decimals_and_is_not_taken_from_what_a_student_typed(moodle):
    header, row, _ = MOODLE.replace("100.00", "20.000").splitlines()
    assert cells(fill(f"{header}\n{row.replace('Good', '5')}", NAMED))[1][1] == "16.84"


def test_what_could_put_a_mark_in_the_wrong_place_is_noted(canvas):
    no_maximum = "".join(line for line in CANVAS.splitlines(True) if "Possible" not in line)
    assert "has no maximum in your export" in fill(no_maximum, MARKS, "Essay").cautions[-1]
    add_list(CANVAS)
    change(commands.merge, "Student Alpha", "Student Delta")
    assert "takes these rows for one person" in fill(CANVAS, NAMED, "Essay").cautions[0]


def test_a_worksheet_of_another_assignment_is_noted(moodle):
    assert fill(MOODLE, NAMED).cautions == ()
    (caution,) = fill(MOODLE.replace("Participant 7", "Participant 8"), NAMED).cautions
    assert caution.endswith("downloaded from another: Student Alpha; Student Beta.")


def test_a_students_name_is_no_formula(canvas):
    export = CANVAS.replace('"Alpha, Student"', "=SUM(A1)")
    assert cells(fill(export, MARKS, "Hearts bot"))[1][:2] == ["'=SUM(A1)", "11"]


@pytest.mark.parametrize(
    ("export", "column", "message"),
    [
        (CANVAS, None, r"several columns .* `Essay \(400\)` and `Hearts bot \(501\)`"),
        (CANVAS, "Current Score", "no column of marks is called `Current Score`"),
        (CANVAS.replace("Essay", "Hearts bot"), "Hearts bot", "several columns"),
        (CANVAS.replace("Essay", "Final Grade"), "Final Grade", "Rename the assignment"),
        (CANVAS.replace(",11,", ",21,").replace(",12,", ",22,"), "Essay", "nobody in it matches"),
        (CANVAS.replace(",Section,", ",Room,"), "Essay", "needs the columns"),
        ("ID,SIS Login ID,Section,Essay (4)\n11,salpha,A,\n", "Essay", "needs the columns"),
        (MOODLE, "Status", "no column of marks is called `Status`"),
        (MOODLE.replace("100.00", "pass/fail"), None, "no maximum grade"),
        (MOODLE.replace("(", "").replace(")", ""), None, "lacks `Last modified"),
        (
            "First name,Last name,Email address,Hearts (Real)\nA,B,a@example.org,-\n",
            None,
            "worksheet",
        ),
        ("Student Alpha\nStudent Beta\n", None, "it is no table"),
        ("", None, "as a gradebook: it names nobody"),
    ],
)
def test_an_export_that_cannot_be_filled_is_refused_with_the_cause(canvas, export, column, message):
    with pytest.raises(InputError, match=message):
        fill(export, MARKS, column)


def test_a_file_is_not_given_a_workbooks_name(canvas):
    with pytest.raises(InputError, match=r"ends in \.csv"):
        fill(CANVAS, MARKS, "Essay", to="upload.xlsx")
