import numpy as np
import pytest

from arena.hearts.rules import Rules
from arena.stats.comparison import Criterion
from arena.stats.game_results import Conditions
from arena.stats.race_elimination import Elimination, RaceRule


def rows_of(scores):
    """Return what a race reads of each game on `score`, which is the candidate's place."""
    return (5 - scores[..., None]) / 2


def run_race(means, noise, margin=0.15, blocks=2400):
    rng = np.random.default_rng(0)
    race = Elimination(RaceRule(Criterion("score", margin), Conditions(Rules()), len(means)))
    while race.verdict == "undecided" and race.blocks < blocks:
        race.look(rows_of(rng.normal(means, noise, (4, len(means)))[:, race.remaining]))
    return race


def test_the_further_behind_a_candidate_is_the_sooner_it_drops_out():
    race = run_race([-2, 1, 0.5, 0], noise=0.5)
    assert (race.verdict, race.leader, race.remaining) == ("best", 1, [1])
    assert race.dropped[0] < race.dropped[3] < race.dropped[2] == race.blocks
    assert len(race.results_of(0)) == race.dropped[0]
    assert race.results_of(0).mean() == pytest.approx(-2, abs=0.5)


def test_equal_candidates_end_within_the_margin_only_once_a_rare_loss_could_have_shown():
    race = run_race([0, 1, 1], noise=0)
    assert (race.verdict, race.leader, race.remaining) == ("within_margin", 1, [1, 2])
    # One game in 40 that is lost outright makes a difference of the margin.
    assert (1 - 1 / 40) ** (4 * race.blocks) < 0.05 / 3


def test_with_no_margin_equals_stay_undecided():
    assert run_race([1, 1], noise=0, margin=0, blocks=200).verdict == "undecided"


def test_more_rivals_ask_for_more_evidence():
    few, many = (run_race([0.3] + [0] * rivals, noise=0) for rivals in (1, 100))
    assert few.blocks < many.blocks


def test_a_rival_that_usually_looks_better_is_given_time_for_its_rare_losses():
    # One game in 12 that is lost outright would undo this lead.
    assert (1 - 1 / 12) ** (4 * run_race([2.5] + [3] * 19, noise=0).dropped[0]) < 0.05


def test_on_points_the_fewest_points_a_deal_win_although_their_games_are_longer():
    race = Elimination(RaceRule(Criterion("points", 0.25), Conditions(Rules()), 2))
    while race.verdict == "undecided":
        race.look(np.array([[[1, 2, 3, 4, 56, 8], [1, 2, 3, 4, 72, 12]]] * 4, dtype=float))
    assert (race.verdict, race.leader, race.results_of(1).mean()) == ("best", 1, -6)


def test_a_gain_that_never_varied_still_has_an_interval():
    rule = RaceRule(Criterion("score", 0.15), Conditions(Rules()), 2)
    games = 4 * rule.count_confirming_blocks(1)
    gain = rule.estimate_gain("score", rows_of(np.zeros((games, 2))))
    assert -0.5 < gain.low < gain.difference == 0 < gain.high < 0.5
    assert gain.standard_error is None
