"""The figures of the standings must fit together, whatever the games."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import plan_of, updated
from msgspec import structs

from arena.scheduling import schedule
from arena.stats.analysis import FittedModels, analyse, find_counted_games
from arena.stats.comparison import rank_by_verdict
from benchmarks import points, seasons


def simulated(plan, skills, rng, share_played=1.0, forfeits=0.0):
    fixtures = list(itertools.chain.from_iterable(schedule.blocks(plan)))
    fixtures = fixtures[: round(share_played * len(fixtures))]
    ids, blocks, bots, _ = map(np.array, zip(*fixtures, strict=True))
    games = points.simulate_games(
        points.Conditions(forfeits=forfeits), np.array(skills), bots, blocks, rng
    )
    forfeited = games.points != games.totals
    totals = np.where(forfeited, 1e6, games.totals)
    places = 2.5 + np.sign(totals[:, :, None] - totals[:, None, :]).sum(axis=2) / 2
    games = replace(games, id=ids, places=np.where(forfeited, 4, places), forfeited=forfeited)
    games = games.rows(find_counted_games(plan, games))
    return replace(analyse(plan, []), stored=games, counted=games, fits=FittedModels(plan, games))


@pytest.mark.parametrize("rank_by", ["score", "win_rate", "points"])
def test_wins_mean_place_and_score_fit_together_after_any_season(rank_by):
    rng = np.random.default_rng(len(rank_by))
    for _ in range(25):
        kind = seasons.Season(rng.integers(4, 7), rng.integers(1, 5), 12, 1.5, 1.5)
        plan, skills = seasons.build_plan(kind, rng)
        plan = structs.replace(plan, rank_by=rank_by)
        rows = simulated(plan, skills, rng, rng.choice([0.5, 0.9, 1]), 0.1).standings
        rows = rows[rows["games"] > 0]
        wins, place = rows["win_rate"], rows["mean_place"]
        assert place.between(2 - wins - 1e-9, 4 - 3 * wins + 1e-9).all()
        assert list(rows["score"]) == pytest.approx(list(5 - 2 * place))
        assert rows["points_per_deal"].between(0, 26).all()
        for metric in ("score", "win_rate"):
            assert (
                rows[metric]
                .between(rows[f"{metric}_low"] - 1e-9, rows[f"{metric}_high"] + 1e-9)
                .all()
            )


def test_every_figure_of_a_row_is_against_todays_bots():
    """b00 had weak opponents at first, and now has its equals."""
    plan = updated(plan_of(5, 480), ["b02", "b03", "b04", "b01"])
    analysis = simulated(plan, [2] + [0] * 4 + [2] * 4, np.random.default_rng(0))
    games, row = analysis.counted, analysis.standings.loc[0]
    assert games.places[games.bots == 0].mean() < 2.1
    assert games.points_per_deal(9)[0] < 6.5
    assert row["mean_place"] == pytest.approx(2.45, abs=0.15)
    assert row["win_rate"] == pytest.approx(0.26, abs=0.06)
    equals = analysis.standings["points_per_deal"].drop(0).mean()
    assert row["points_per_deal"] == pytest.approx(equals, abs=0.5)
    assert equals > 7


def test_bots_that_always_tied_share_a_rank_though_one_also_met_others():
    plan = updated(plan_of(5, 48), ["b01", "b02", "b03", "b04"])
    analysis = simulated(plan, [0] + [2] * 4 + [0] * 4, np.random.default_rng(0))
    games = analysis.counted
    of_today = np.isin(games.bots, plan.active).all(axis=1, keepdims=True)
    games = replace(games, places=np.where(of_today, 2.5, games.places))
    rows = replace(analysis, counted=games, fits=FittedModels(plan, games)).standings
    assert list(rows["rank"]) == [1] * 5


@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
def test_significance_intervals_and_rank_ranges_agree(format):
    rng, significant = np.random.default_rng(0), []
    for number in range(12):
        plan = plan_of(8, 48, format, house=number % 3)
        analysis = simulated(plan, rng.normal(0, 0.6, 11), rng)
        pairs, rows = analysis.differences, analysis.standings.loc[analysis.ranked_bots]
        assert pairs["significant"].equals((pairs["low"] > 0) | (pairs["high"] < 0))
        rivals = pairs[pairs["other"].isin(rows["bot"])]
        for row in rows.itertuples():
            own = rivals[rivals["bot"] == row.bot]
            assert row.rank_low == 1 + (own["high"] < 0).sum()
            assert row.rank_high == len(rows) - (own["low"] > 0).sum()
            assert row.rank_low <= row.rank <= row.rank_high
        significant += list(pairs["significant"])
    assert 0.1 < np.mean(significant) < 0.9


@pytest.mark.parametrize(
    ("lead", "significant", "expected"),
    [
        (1, True, [["new", 1, 1, 1], ["old", 2, 2, 2]]),
        (-1, False, [["old", 1, 1, 2], ["new", 2, 1, 2]]),
        (0, False, [["new", 1, 1, 2], ["old", 1, 1, 2]]),
    ],
)
def test_a_comparisons_ranks_follow_its_verdict(lead, significant, expected):
    rows = pd.DataFrame({"bot": ["old", "new"], "rank": [1, 2]}, index=[1, 0])
    assert rank_by_verdict(rows, lead, significant).to_numpy().tolist() == expected
