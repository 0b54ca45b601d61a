"""Tests `verify` on the first release's sample runs, as that release stored them."""

import shutil
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from helpers import edit_store, unpack, write

from arena import api
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.runs.verify import verify
from arena.store.plan import ESTIMATOR
from arena.store.run_database import decode_game
from arena.store.run_folder import claim

EARLIER_FIGURES = (
    "An earlier arena's figures are in standings.csv. They follow from the games by its method, "
    "which has since been corrected. `arena report` writes today's."
)
KINDS = ["round-robin", "gauntlet", "comparison"]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return unpack("format-1-each-kind", tmp_path_factory.mktemp("sample"))


@pytest.fixture
def run(sample, tmp_path):
    return Path(shutil.copytree(sample / "gauntlet", tmp_path / "run"))


def outcome(run):
    result = verify(run, Progress())
    return "\n".join(result.problems), "\n".join(result.remarks)


def change_columns(path, change):
    change(pd.read_csv(path, dtype=str, na_filter=False)).to_csv(path, index=False)


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_releases_runs_verify_finished_or_not(kind, sample):
    assert outcome(sample / kind) == ("", "" if kind == "gauntlet" else EARLIER_FIGURES)
    assert verify(sample / kind, Progress()).files_checked
    problems, remarks = outcome(sample / f"half-{kind}")
    assert (problems, "unfinished and has no CSV files" in remarks) == ("", True)


def test_an_old_run_verifies_because_it_keeps_its_estimator(sample, tmp_path):
    run = shutil.copytree(sample / "round-robin", tmp_path / "run")
    edit_store(run, "UPDATE plan SET json = json_set(json, '$.estimator', 2)")
    assert outcome(run)[0].startswith("standings.csv does not follow")


def test_report_corrects_an_old_runs_figures_and_a_new_run_may_not_have_the_old(sample, tmp_path):
    run = shutil.copytree(sample / "round-robin", tmp_path / "run")
    earlier = (run / "standings.csv").read_bytes()
    api.report(run)
    assert outcome(run) == ("", "")
    (run / "standings.csv").write_bytes(earlier)
    edit_store(run, f"UPDATE plan SET json = json_set(json, '$.estimator', {ESTIMATOR})")
    assert outcome(run)[0].startswith("standings.csv does not follow")


def test_a_file_may_lack_a_later_column_but_the_rest_must_agree(run):
    change_columns(run / "standings.csv", lambda table: table.drop(columns="forfeits"))
    problems, remarks = outcome(run)
    assert (problems, "lacks forfeits" in remarks) == ("", True)
    change_columns(run / "standings.csv", lambda table: table.assign(rank="1"))
    assert "standings.csv does not follow" in outcome(run)[0]


@pytest.mark.parametrize(
    ("written", "replacement", "accepted"),
    [
        ("0.1562", "0.1562", True),
        ("0.1562", "0.1563", True),
        ("0.1562", "0.1561", False),
        ("0.1562", "0.1564", False),
        ("0.1625", "0.1624", False),
        ("0.1625", "0.1626", False),
    ],
)
def test_only_a_figure_that_lies_halfway_may_be_rounded_either_way(
    written, replacement, accepted, sample, tmp_path
):
    """These win rates are 0.15625 and 0.1625, but for a last bit that depends on the processor."""
    run = shutil.copytree(sample / "round-robin", tmp_path / "run")
    text = (run / "standings.csv").read_text()
    assert text.count(written) == 1
    write(run / "standings.csv", text.replace(written, replacement))
    assert (outcome(run) == ("", EARLIER_FIGURES)) == accepted


def test_an_unknown_column_asks_for_an_upgrade(run):
    change_columns(run / "stats.csv", lambda table: table.assign(blunders="0"))
    problems, _ = outcome(run)
    assert "stats.csv has blunders" in problems
    assert "upgrade hearts-arena" in problems


def test_line_ends_and_a_byte_order_mark_are_no_change(run):
    for name in ("standings.csv", "games.csv", "faults.csv"):
        write(run / name, (run / name).read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert outcome(run) == ("", "")


@pytest.mark.parametrize(
    "text", [b"", b"\xff\x00", b"rank,bot\n", b"other\n1\n", b"games\n24\n24\n", b'rank\n"1\n']
)
def test_an_empty_or_malformed_csv_file_fails(text, run):
    write(run / "standings.csv", text)
    assert "standings.csv does not follow" in outcome(run)[0]


def test_a_file_may_not_lose_or_gain_a_row(run):
    header, *lines = (run / "standings.csv").read_text().splitlines(keepends=True)
    for changed in (lines[:-1], [*lines, lines[-1]], [f"0,{line}" for line in lines]):
        write(run / "standings.csv", "".join([header, *changed]))
        assert "standings.csv does not follow" in outcome(run)[0]


def test_a_finished_run_needs_its_files(run):
    (run / "games.csv").unlink()
    assert outcome(run)[0].startswith("games.csv is missing")


def test_an_unfinished_runs_files_are_checked_against_the_games_that_they_list(sample, run):
    edit_store(run, "DELETE FROM games WHERE id > 16")
    assert "lists 32 games that run.sqlite lacks" in outcome(run)[0]
    api.report(run)
    shutil.copy(sample / "gauntlet/run.sqlite", run)
    assert "games.csv does not follow" in outcome(run)[0]
    edit_store(run, "DELETE FROM games WHERE id > 40")
    assert outcome(run) == ("", "The CSV files were written after 16 games.")


def test_each_kind_of_tampering_is_found(run):
    def first_deal(game, **changes):
        deal, *rest = game.record.deals
        changed = deal._replace(
            **{key: change(getattr(deal, key)) for key, change in changes.items()}
        )
        return {"record": game.record._replace(deals=(changed, *rest))}

    tamperings = {
        "seating": lambda game: {"bots": game.bots[::-1]},
        "shuffle": lambda game: first_deal(game, hands=lambda hands: hands[::-1]),
        "not in the hand": lambda game: first_deal(game, plays=lambda plays: bytes(52)),
        "totals": lambda game: {"record": game.record._replace(totals=(0, 0, 0, 99))},
    }
    for number, tamper in enumerate(tamperings.values(), start=1):
        game = decode_game(edit_store(run, "SELECT msgpack FROM games WHERE id = ?", number)[0][0])
        forged = msgspec.msgpack.encode(msgspec.structs.replace(game, **tamper(game)))
        edit_store(run, "UPDATE games SET msgpack = ? WHERE id = ?", forged, number)
    write(run / "bots/low/low.py", "")
    shutil.rmtree(run / "bots/shaky")
    expected = ["bots/low is not", "its folder is missing", *tamperings]
    for line, message in zip(outcome(run)[0].splitlines(), expected, strict=True):
        assert message in line


def test_a_run_that_is_locked_is_still_running_even_before_its_first_game(run, tmp_path):
    (run / "standings.csv").unlink()
    with claim(run, fresh=False):
        problems, remarks = outcome(run)
    assert (problems, "is still running" in remarks) == ("", True)
    assert "standings.csv is missing" in outcome(run)[0]
    with claim(tmp_path / "new", fresh=False), pytest.raises(InputError, match="still running"):
        outcome(tmp_path / "new")
