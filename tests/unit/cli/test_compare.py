from types import SimpleNamespace

import pytest

from arena.cli.compare_and_race import _check_comparison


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
    assert [each.verdict for each in results if not _check_comparison(each, expect)] == passing
