import math

import numpy as np
import pytest

from arena.stats import sequential
from arena.stats.comparison import DEFAULT_MARGINS, Criterion, choose_bets
from arena.stats.sequential import Differences, SequentialTest

BOUNDS = {"score": 6, "win_rate": 1, "points": 26}
BETS = {metric: choose_bets(Criterion(metric, DEFAULT_MARGINS[metric])) for metric in BOUNDS}
PLACE_BETS = BETS["score"]


def with_loss(leads, loss=6):
    return Differences(leads, np.full(len(leads), loss), np.full(len(leads), loss))


def run_test(leads, margin=0.15, bets=PLACE_BETS, loss=6):
    test = SequentialTest(bets, margin)
    test.add(with_loss(leads, loss))
    return test


def score_leads(rng, games, share, lead):
    """Draw games of which this share differs, with this mean lead."""
    gains = rng.random(games) < 0.5 + lead / share / 8
    return np.where(gains, 1, -1) * rng.choice([2, 4, 6], games) * (rng.random(games) < share)


def verdict_of(interval, margin):
    if interval.low > 0 or interval.high < 0:
        return "better" if interval.low > 0 else "worse"
    return "equivalent" if -margin < interval.low and interval.high < margin else "undecided"


@pytest.mark.parametrize("metric", BOUNDS)
def test_the_interval_gives_the_verdict_wherever_a_comparison_stops(metric):
    rng, bound, seen = np.random.default_rng(2), BOUNDS[metric], set()
    loss = 16 if metric == "points" else bound
    for _ in range(200):
        lead, noise = bound * rng.choice([0, 0.02, 0.1, 0.3, 0.9], 2)
        draws = rng.normal(rng.choice([-1, 1]) * lead, noise, 4 * int(np.exp(rng.uniform(0, 5))))
        leads, margin = draws.clip(-bound, bound), bound * rng.choice([0, 0.01, 0.1, 0.5])
        just_before = run_test(leads, margin, BETS[metric], loss).blocks - 1
        for played in (leads, leads[: 4 * just_before]):
            test = run_test(played, margin, BETS[metric], loss)
            used = with_loss(played[: 4 * test.blocks], loss)
            interval = sequential.estimate(used, BETS[metric], margin, bound)
            assert verdict_of(interval, margin) == test.verdict
            assert interval.low - 1e-9 <= interval.difference <= interval.high + 1e-9
            seen.add(test.verdict)
    assert len(seen) == 4


def test_blocks_give_the_same_verdict_one_by_one_or_together_and_later_ones_change_nothing():
    leads = np.append(score_leads(np.random.default_rng(0), 800, 0.5, 0.8), np.full(800, -6))
    together, singly = run_test(leads), SequentialTest(PLACE_BETS, 0.15)
    for block in leads.reshape(-1, 4):
        singly.add(with_loss(block))
    assert (singly.verdict, singly.blocks) == (together.verdict, together.blocks)
    assert together.verdict == "better" and 1 < together.blocks < 200


def test_one_block_is_no_verdict_and_two_that_are_won_outright_are():
    assert run_test(np.full(4, 6.0)).verdict == "undecided"
    assert run_test(np.full(8, 6.0)).verdict == "better"


def test_the_interval_holds_at_every_look():
    rng, missed = np.random.default_rng(1), 0
    for number in range(60):
        lead = (0, 0.3, -0.3)[number % 3]
        leads = score_leads(rng, 2400, 0.3, lead)
        ends = (4, 12, 24, 96, 404, 2400)
        looks = [sequential.estimate(with_loss(leads[:n]), PLACE_BETS, 0.15, 6) for n in ends]
        missed += any(not look.low <= lead <= look.high for look in looks)
    assert missed <= 3


def test_equal_bots_seldom_get_a_winner():
    rng = np.random.default_rng(0)
    verdicts = [run_test(score_leads(rng, 4000, 0.2, 0)).verdict for _ in range(200)]
    assert verdicts.count("better") + verdicts.count("worse") <= 10
    assert verdicts.count("equivalent") >= 180


def test_bots_that_never_differed_are_equivalent_only_once_a_rare_loss_would_have_shown():
    test = run_test(np.zeros(4000))
    # One game in 40 that is lost outright makes a difference of the margin.
    assert test.verdict == "equivalent"
    assert 0.001 < (1 - 1 / 40) ** (4 * test.blocks) < 0.05


@pytest.mark.parametrize("lead", [0, 0.1, 0.2])
def test_the_forecast_is_near_the_games_that_a_verdict_then_takes(lead):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(60):
        leads = score_leads(rng, 8000, 0.2, lead)
        if (early := run_test(leads[:200])).verdict == "undecided":
            taken = 4 * run_test(leads).blocks - 200
            ratios.append(early.forecast(with_loss(leads[:200]), 0.5) / taken)
    assert 0.5 < np.median(ratios) < 2


def test_no_verdict_is_forecast_for_equal_bots_with_no_margin():
    assert run_test(np.zeros(40), margin=0).forecast(with_loss(np.zeros(40)), 0.5) == math.inf


def test_equal_bots_that_both_forfeit_now_and_then_seldom_get_a_winner_on_points():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(600):
        leads = rng.choice([-20, 0, 20], 1200, p=[0.01, 0.98, 0.01])
        verdicts.append(run_test(leads, 0.25, BETS["points"], loss=16).verdict)
    assert verdicts.count("better") + verdicts.count("worse") <= 30


@pytest.mark.parametrize(
    ("margin", "lead", "verdict"), [(0.03, 0, "equivalent"), (0, 0.02, "better")]
)
def test_a_small_margin_gets_its_verdict_in_spite_of_much_noise(margin, lead, verdict):
    leads = lead + np.tile([6.0, -6, 2, -2, 0, 0, 0, 0], 50_000)
    assert run_test(leads, margin, choose_bets(Criterion("score", margin))).verdict == verdict
