"""A class list and two downloads give each student one row and their newest bot, in any order."""

import itertools
from functools import partial

import classes
import pytest
from rosters import CUP, add_list, bot, people, playing, run_import

from arena.competition import create

FIRST = "Ann Zoë Jo-Ann Émile 学生 Ravi".split()
LAST = "Lee|O'Doe|van der Berg|Ångström|García López|Li|Le|Smith-Roe|Moon|Ng".split("|")
NAMES = [f"{first} {last}" for first in FIRST for last in LAST]
SYSTEMS = ["Canvas", "Moodle", "moodle-worksheet", "Blackboard", "Brightspace", "Gradescope"]
ORDERS = ["".join(order) for order in itertools.permutations("L12")]


def students(system, download):
    """Five students are late for the first download, and every third hands in again."""
    # Only these two lists have nothing but a name in common with their downloads.
    has_ids = system not in ("Moodle", "Brightspace")
    everyone = []
    for n, name in enumerate([*NAMES[:-1], NAMES[0] if has_ids else NAMES[-1]]):
        version = 2 if download == 2 and n % 3 == 0 else 1
        everyone.append((str(7000 + n), name, {"bot.py": bot(f"{7000 + n} v{version}")}, ""))
    return everyone if download == 2 else everyone[:20] + everyone[25:]


def import_download(system, home, download):
    export = classes.FORMS["Moodle" if system == "moodle-worksheet" else system]
    when = {"first_file": 900_000 * download} if system == "Canvas" else {"day": 5 * download}
    run_import(export(home, students(system, download), **when))


def cases():
    """Yield each system with each order. The quick tests have each system and each order once."""
    for (n, system), (m, order) in itertools.product(enumerate(SYSTEMS), enumerate(ORDERS)):
        yield pytest.param(system, order, marks=[pytest.mark.slow] * (n != m))


@pytest.mark.parametrize(("system", "order"), list(cases()))
def test_sixty_students_are_sixty_people_each_with_their_newest_bot(system, order, home):
    create.create_competition(CUP)
    everyone = students(system, 2)
    steps = {
        "L": lambda: add_list(classes.class_list(system, home, everyone)),
        "1": partial(import_download, system, home, 1),
        "2": partial(import_download, system, home, 2),
    }
    for step in order:
        steps[step]()
    rows, marks = people(), playing()
    assert len(rows) == len(marks) == 60
    assert {row["status"] for row in rows.values()} == {"entered"}
    # The id comes from the download or the list, and the address or the number only from the list.
    found = {
        (row["id"][-4:], name.partition(" (")[0], marks[name])
        for name, row in rows.items()
        if f"s{row['id'][-4:]}@" in row["email"] or f"student:9{row['id'][-4:]}" in row["all_ids"]
    }
    assert found == {
        (id, name, files["bot.py"].rpartition("# ")[2].strip()) for id, name, files, _ in everyone
    }
