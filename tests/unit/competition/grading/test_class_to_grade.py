"""Tests who is graded, against whom, and the rows of grades.csv."""

import pandas as pd
import pytest
from gradings import give_marks, read_class
from helpers import write
from rosters import CUP, add_list, bot, change, run_import

from arena.common.errors import InputError
from arena.competition.create import create_competition
from arena.competition.grading import grade_table
from arena.competition.roster import commands

BASE = "bots: [entries/*]\n"


@pytest.fixture(autouse=True)
def cup(home):
    create_competition(CUP)


def configure(text):
    write(CUP / "config.yaml", text)


def table(marks=None):
    return grade_table.build_table(*give_marks(marks or {})).set_index("name")


def test_only_the_class_plays_and_nothing_in_the_config_reveals_the_shuffles():
    run_import({"Jo.py": bot(1), "Ann.py": bot(2)})
    write(CUP / "Jo.py", bot(3))
    configure(
        "name: Grades\nbots: [entries/*, moon]\nbaselines: [expert]\nseed: known\n"
        "report: anonymous\nmarks: {Jo.py: 20, duck: 12.5}"
    )
    request = read_class().request
    config = request.config
    assert [(each.name, each.baseline) for each in config.line_up.bots] == [
        ("Ann", False),
        ("Jo", False),
        ("Jo (marks)", True),
        ("duck", True),
    ]
    assert [each.requested_name for each in config.line_up.field] == ["heuristic"] * 2 + ["moon"]
    assert (config.seed, config.report, config.format.has_field) == (None, "full", True)
    assert request.kind.marks == {"Jo (marks)": 20, "duck": 12.5}
    assert request.folder == CUP / "results/grades-2"
    configure(BASE)
    assert read_class().request.folder == request.folder


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("bots: [entries/Ann.zip]", "does not play entries/Jo.zip"),
        (BASE + "format: gauntlet\nfield: [duck, duck, entries/Jo.zip]", "a student's entry"),
        (BASE + "marks: {entries/Jo.zip: 100}", "a student's entry"),
        (BASE + "marks: [duck]", "must give 1 to 10 bots a mark each"),
        (BASE + "marks: {duck:70}", "space after each colon"),
        (BASE + "marks: {duck: 70,5}", "decimals with a point"),
        (BASE + "marks: {duck: B+}", "a mark must be a number from 0 to 1,000, not `B\\+`"),
        (BASE + "marks: {duck: -1}", "a mark must be a number"),
        (BASE + "marks: {duk: 70}", "Did you mean duck"),
        (BASE + "marks: {duck: 70, Duck: 80}", "two bots under marks are named `duck`"),
        (BASE + "marks: {duck: 70, moon: 70}", "two bots have the mark 70"),
        (BASE + "marks: {duck: 0}", "a bot whose mark is above 0"),
    ],
)
def test_a_config_that_would_give_wrong_marks_is_refused(config, message):
    run_import({"Jo.py": bot(1), "Ann.py": bot(2)})
    configure(config)
    with pytest.raises(InputError, match=message):
        read_class()


def test_the_example_alone_is_no_class():
    with pytest.raises(InputError, match="no hand-in to grade"):
        read_class()


def test_everybody_has_a_row_and_only_a_hand_in_that_counts_has_a_mark():
    add_list("name,team\nAnn Lee,Owls\nBo Ek,Owls\nCy Ng,\nDi Wu,\n")
    run_import({"Ann Lee.py": bot(1), "Di Wu.py": bot(2)})
    run_import({"Ann Lee.zip": b"damaged", "Di Wu.py": bot(2)})
    change(commands.withdraw, "Di Wu")
    write(CUP / "entries/stray.py", bot(3))
    rows = table({"Owls": 80.0, "Di Wu": 90.0, "stray": 60.0})
    assert rows[["team", "status", "mark"]].astype(object).fillna("").to_numpy().tolist() == [
        ["Owls", "graded", 80.0],
        ["Owls", "graded", 80.0],
        ["", "no entry", ""],
        ["", "withdrawn", ""],
        ["", "unmatched", 60.0],
    ]
    assert "the one before it counts" in rows.at["Bo Ek", "reason"]


@pytest.mark.parametrize(
    ("files", "late"),
    [
        (["a_11_100_bot.py", "b_LATE_12_101_bot.py"], [False, True]),
        (
            [f"3100{n}-88 - {who} - Oct 5, 2026 {n}15 PM/a.py" for who, n in (("a", 8), ("b", 9))],
            [False, True],
        ),
        ([f"{n}_{n}_assignsubmission_file/a.py" for n in (8, 9)], [pd.NA, pd.NA]),
    ],
)
def test_lateness_is_shown_only_where_it_is_known_and_changes_no_mark(files, late):
    configure(BASE + "deadline: 2026-10-05 21:00 Pacific/Auckland")
    run_import({name: bot(name) for name in files})
    rows = table(dict.fromkeys("ab89", 70.0))
    assert (rows["late"].tolist(), rows["mark"].tolist()) == (late, [70.0, 70.0])
