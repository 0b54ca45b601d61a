from types import SimpleNamespace

import pytest

from arena.cli.compare import _check_expectation


@pytest.mark.parametrize(
    ("expect", "forfeiting", "passing"),
    [
        ("better", [], ["better"]),
        ("not-worse", ["old", "field-1"], ["better", "equivalent"]),
        ("not-worse", ["new"], []),
    ],
)
def test_which_verdicts_meet_the_expectation(expect, forfeiting, passing):
    results = [
        SimpleNamespace(verdict=verdict, new="new", faults={"bot": forfeiting}, games_played=8)
        for verdict in ("better", "equivalent", "worse", "undecided")
    ]
    assert [each.verdict for each in results if not _check_expectation(each, expect)] == passing
