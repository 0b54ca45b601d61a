"""Test the speed and the error rates of verdicts on real games.

`python -m benchmarks verdicts` is the larger version. The limits here allow for fewer runs.
"""

import pytest

from arena.stats.comparison import DEFAULT_MARGINS, Criterion
from benchmarks import game_pools, verdicts

pytestmark = pytest.mark.slow
POINTS = Criterion("points", DEFAULT_MARGINS["points"])
HARD_CASES = list(verdicts.FLAWS)[2:]


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    flaws = {name: verdicts.FLAWS[name] for name in HARD_CASES}
    flawed = game_pools.flawed_bots(folder / "bot", flaws | {verdicts.FORFEITER: ("forfeit", 1)})
    bots = {name: verdicts.FIXED_PAIRS[name] for name in ("random", "duck", "high_heart 12")}
    return game_pools.Games(folder / "games", bots | flawed, 240)


@pytest.mark.parametrize("name", HARD_CASES)
def test_verdicts_on_points_are_seldom_wrong_for_bots_whose_deals_are_not_independent(name, games):
    wrong, covered = verdicts.worst_errors(games.paired(name), "points", 200)
    assert wrong <= 0.07 and covered >= 0.93


def test_forfeits_that_have_not_yet_shown_seldom_make_a_verdict_wrong(games):
    for _, pool in verdicts.worst_forfeiters(games, ["duck"]):
        result = verdicts.compare(pool, POINTS, 2000)
        assert 0.01 < result.wrong <= 0.06 and result.covered >= 0.94


@pytest.mark.parametrize(
    ("name", "metric", "times"),
    [
        ("random", "points", 4),
        ("high_heart 12", "points", 4),
        ("random", "score", 2),
        ("duck", "score", 2),
    ],
)
def test_verdicts_take_fewer_games_than_by_the_earlier_rule(name, metric, times, games):
    criterion, whole = Criterion(metric, DEFAULT_MARGINS[metric]), games.whole(name, "heuristic")
    before, now = (
        verdicts.compare(games.paired(name), criterion, 50, old) for old in (True, False)
    )
    raced_before, raced = (verdicts.race_two(whole, metric, 30, old)[0] for old in (True, False))
    assert before.games > times * now.games
    assert raced_before > times * raced
