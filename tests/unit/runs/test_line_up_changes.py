from pathlib import Path

import pytest
from helpers import plan_of, write
from msgspec.structs import replace

from arena.config import loading
from arena.host.entry_installation import inspect_entry
from arena.runs import line_up_changes
from arena.store.plan import HandIn

pytestmark = pytest.mark.usefixtures("home")


def line_up(bots):
    return loading.load(write("cup.yaml", f"bots: {bots}")).line_up


def plan_for(bots):
    for name in "abc":
        write(f"{name}.py", f"# {name}")
    versions = [inspect_entry(entry, (), set()) for entry in line_up(bots).bots]
    return replace(plan_of(4), bots=tuple(versions))


def describe_changes(plan, bots, updating=True):
    changes = line_up_changes.compare(plan, line_up(bots), (), updating=updating)
    return "; ".join(changes.sentences()).replace("the ", "")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[a.py, b.py]", "[b.py, a.py]", ""),
        ("[a.py]", "[{path: a.py, author: Team 7}]", ""),
        ("[a.py]", "[{path: a.py, options: {x: 1}}]", "options of a have changed"),
        ("[a.py]", "[{path: a.py, name: z}]", "bot a is now called z"),
        ("[a.py]", "[{path: a.py, name: z, author: Team 7}]", "bot a is now called z"),
        (
            "[{path: a.py, name: x}]",
            "[{path: a.py, name: y, options: {x: 1}}]",
            "bot y is new; bot x is gone",
        ),
        (
            "[{path: a.py, author: Al}]",
            "[{path: b.py, name: a, author: al}]",
            "files of a have changed",
        ),
        (
            "[{path: a.py, author: Al}]",
            "[{path: b.py, name: a, author: Bo}]",
            "bot a is new; bot a is gone",
        ),
        (
            "[{path: a.py, name: x (1)}]",
            "[{path: b.py, name: x (2)}]",
            "bot x (2) is new; bot x (1) is gone",
        ),
        ("[a.py]", "[a.py, {path: a.py, name: z}]", "bot z is new"),
        ("[a.py, b.py]", "[{path: b.py, name: a}]", "files of a have changed; bot b is gone"),
        (
            "[{name: champion, path: a.py}, {name: rival, path: b.py}]",
            "[{name: champion, path: b.py}, {name: rival, path: c.py}]",
            "files of champion have changed; files of rival have changed",
        ),
        (
            "['a.p*']",
            "['a.p*', {path: b.py, name: a}]",
            "bot a is new; bot a is now called a (a.py)",
        ),
        (
            "['a.p*', {path: b.py, name: a}]",
            "['a.p*']",
            "bot a (a.py) is now called a; bot a is gone",
        ),
        ("[{name: x, path: duck}]", "[{name: x, path: moon}]", "files of x have changed"),
    ],
)
def test_bots_are_matched_across_changes_of_name_author_files_and_options(before, after, expected):
    assert describe_changes(plan_for(before), after) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("{path: a.py, author: Al}", "bot a is back"),
        ("{path: a.py, name: z}", "bot z is back; bot a is now called z"),
        ("{path: moved/a.py}", "bot a is back"),
        ("{path: a.py, options: {x: 1}}", "bot a is back; options of a have changed"),
        ("{path: moved/a.py, author: Bo}", "bot a is new"),
        ("{path: moved/a.py, name: z}", "bot z is new"),
        ("{path: c.py, name: a}", "bot a is new"),
        ("a.py, {path: a.py, name: z}", "bot z is new; bot a is back"),
    ],
)
def test_only_its_own_files_bring_a_removed_bot_back(after, expected):
    plan = plan_for("[{path: a.py, author: Al}, b.py]")
    plan = plan.with_last_stage(withdrawn=(0,))
    write("moved/a.py", "# a")
    assert describe_changes(plan, f"[b.py, {after}]") == expected


def test_a_bot_whose_bot_yaml_can_no_longer_be_read_keeps_its_name():
    write("bee/main.py", "")
    write("bee/bot.yaml", "name: Busy Bee\nauthor: Bea\nrun: python main.py")
    plan = plan_for("[bee]")
    write("bee/bot.yaml", "name: [Busy Bee\nauthor: Bea\nrun: python main.py")
    assert describe_changes(plan, "[bee]") == "files of Busy Bee have changed"


def test_a_stranger_who_claims_a_bots_name_does_not_become_that_bot():
    plan = plan_for("[a.py]")
    claimed = "['%s', {path: b.py, name: a%s}]"
    first_release = replace(plan, bots=(replace(plan.bots[0], hand_in=HandIn()),))
    assert (
        describe_changes(first_release, claimed % ("a.p*", ""))
        == "bot a is new; bot a is now called a (a.py)"
    )
    write("moved/a.py", "# better")
    assert describe_changes(plan, claimed % ("moved/*", ", author: Zed")) == (
        "bot a is new; files of a (a.py) have changed; bot a is now called a (a.py)"
    )


def test_a_built_in_bot_of_an_earlier_arena_is_no_new_version():
    plan = plan_for("[duck, a.py]")
    older = replace(plan, bots=tuple(replace(bot, hash="earlier") for bot in plan.bots))
    assert describe_changes(older, "[duck, a.py]") == "files of a have changed"


def test_a_broken_entry_is_tried_again_if_it_changes_or_the_machine_was_at_fault():
    plan = plan_for("[a.py, b.py, c.py]")
    a, b, c = plan.bots
    plan = replace(
        plan,
        bots=(a,),
        skipped=(b.as_skipped("its own"), c.as_skipped("no java", machine_fault=True)),
    )
    assert describe_changes(plan, "[a.py, b.py, c.py]", updating=False) == ""
    assert describe_changes(plan, "[a.py, b.py, c.py]") == "files of c have changed"
    assert (
        describe_changes(plan, "[a.py, {path: b.py, options: {x: 1}}]") == "files of b have changed"
    )
    Path("b.py").write_text("# fixed")
    assert describe_changes(plan, "[a.py, b.py]", updating=False) == "files of b have changed"
