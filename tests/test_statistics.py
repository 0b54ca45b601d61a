"""The statistics against known truths. `python -m benchmarks simulation` is the larger version."""

import re
from dataclasses import replace

import choix
import numpy as np
import pytest
import zoo
from helpers import rows, run

from arena.hearts.rules import Rules
from arena.stats import ratings, sequential, strength
from arena.stats.comparison import DEFAULT_MARGINS, scale_of
from arena.stats.outcomes import Outcomes, wins_of
from benchmarks import simulation

MARGIN = DEFAULT_MARGINS["score"]


@pytest.mark.parametrize(
    ("bots", "blocks", "format", "runs"),
    [
        (4, 6, "round_robin", 500),
        (4, 30, "round_robin", 2000),
        (20, 6, "round_robin", 200),
        (20, 30, "round_robin", 400),
        (4, 60, "gauntlet", 1000),
    ],
)
def test_intervals_cover_the_truth(bots, blocks, format, runs):
    shares = simulation.coverage(bots, blocks, runs, format=format)
    for metric in ("score", "win_rate"):
        assert 0.93 <= shares[metric] <= (0.97 if blocks >= 30 else 1)
    assert shares["ranks"] >= 0.95


def test_rank_ranges_cover_the_truth_when_bots_are_all_but_equal():
    assert 0.95 <= simulation.coverage(4, 30, 1000, spread=0.01)["ranks"] < 1


def test_the_score_allows_for_the_opponents_met():
    """Bots 0 and 1 are equal, but 0 has met mostly the weak bots and 1 mostly the strong."""
    level = np.array([0, 0, -0.2, -0.2, -0.2, 0.2, 0.2, 0.2])
    tables = np.array([[0, 2, 3, 4]] * 5 + [[1, 5, 6, 7]] * 5 + [[0, 1, 2, 5], [3, 4, 6, 7]])
    own = level[tables]
    scores = 6 * (own - (own.sum(axis=1, keepdims=True) - own) / 3)
    games = replace(Outcomes.of([]), bots=tables.repeat(4, 0), places=(5 - scores).repeat(4, 0) / 2)
    assert scores[tables == 0].mean() > 0.9
    assert strength.estimate(games, "score", 8, False).mean == pytest.approx(6 * level * 8 / 7)


@pytest.mark.parametrize("share", [0.6, 0.1, 0.01])
def test_equal_bots_are_seldom_given_a_winner(share):
    found, _ = simulation.verdicts(simulation.differences(share, 0), 500)
    assert found["better"] + found["worse"] <= 0.05
    assert found["equivalent"] > 0.9


@pytest.mark.parametrize(
    "draw",
    [simulation.differences(0.6, MARGIN), simulation.rare_disasters(-MARGIN)],
    ids=["often", "rarely"],
)
def test_bots_a_margin_apart_are_seldom_called_equivalent(draw):
    found, _ = simulation.verdicts(draw, 500)
    assert found["equivalent"] <= 0.05
    assert max(found["better"], found["worse"]) > 0.9


def test_the_interval_agrees_with_the_verdict_and_holds_at_every_look():
    rng, scale, missed = np.random.default_rng(1), scale_of("score", Rules()), 0
    for number in range(60):
        lead = (0, 0.3, -0.3)[number % 3]
        differences = simulation.differences(0.3, lead)(rng, 1200)
        verdict, blocks = sequential.decide(differences, scale, MARGIN)
        last = sequential.estimate(differences[:blocks], scale)
        assert (last.low > 0, last.high < 0) == (verdict == "better", verdict == "worse")
        assert verdict != "equivalent" or -MARGIN <= last.low <= last.high <= MARGIN
        looks = [sequential.estimate(differences[:n], scale) for n in (6, 24, 96, 384, 1200)]
        missed += any(not look.low <= lead <= look.high for look in looks)
    assert missed <= 3


def games_of(bots, number, rng):
    seated = np.array([rng.permutation(bots)[:4] for _ in range(number)])
    merit = seated / 3 + rng.gumbel(size=seated.shape)
    return seated, 1.0 + (merit[:, :, None] < merit[:, None, :]).sum(axis=2)


def test_ratings_agree_with_choix():
    seated, places = games_of(7, 300, np.random.default_rng(0))
    orders = np.take_along_axis(seated, places.argsort(axis=1), axis=1).tolist()
    ours = ratings.elo(ratings.fit(seated, places, 7))
    assert ours == pytest.approx(ratings.elo(choix.opt_rankings(7, orders, 0.05)), abs=0.01)
    assert ours == pytest.approx(ratings.elo(choix.ilsr_rankings(7, orders)), abs=1)


def test_ratings_take_ties_ignore_the_order_of_games_and_stay_finite():
    seated, places = games_of(7, 50, np.random.default_rng(0))
    assert list(ratings.fit(seated, places, 7)) == list(ratings.fit(seated[::-1], places[::-1], 7))
    tied = np.array([[1.5, 1.5, 3, 4]] * 5000)
    a, b, c, d = ratings.elo(ratings.fit(np.array([[0, 1, 2, 3]] * 5000), tied, 4))
    assert a == pytest.approx(b)
    assert 5000 > b > c > d > -5000
    assert wins_of(tied[:1]).tolist() == [[0.5, 0.5, 0, 0]]


@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
def test_a_bot_that_forfeits_every_game_has_finite_figures(format, home):
    zoo.save(zoo.on_pass("sys.exit(1)"), home)
    config = f"bots: [bot.py, duck]\nformat: {format}\ngames_per_bot: 1\nrules: {{target: 1}}"
    result = run(config + "\nrank_by: win_rate")
    last = rows(result.folder / "standings.csv")[-1]
    assert (last["bot"], last["score"], last["points_per_deal"]) == ("bot", "-3", "26")
    assert float(last["score_high"]) > -3
    assert result.standings["win_rate"].is_monotonic_decreasing
    for path in (*result.folder.glob("*.csv"), result.folder / "report.html"):
        assert not re.search(r"\b(nan|inf)\b|± 0", path.read_text())


def test_a_gauntlet_pairs_its_entrants_and_does_not_rank_the_field(home):
    bots = "[heuristic, {name: twin, path: heuristic}, random]"
    result = run(
        f"bots: {bots}\nformat: gauntlet\ngames_per_bot: 48\nrules: {{target: 60}}\nseed: 1"
    )
    first, twin, worst = result.standings.drop(columns=["bot", "rating"]).to_dict("records")
    assert first == twin
    assert (first["rank_high"], worst["rank_low"]) == (2, 3)
    assert "heuristic and twin are level" in result.summary
    assert set(result.head_to_head.query("bot == 'twin'")["opponent"]) == {
        f"field-{n}" for n in (1, 2, 3)
    }
