"""Tests a round robin's verdict where one bot helps another, on simulated games."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import plan_of
from msgspec import structs

from arena.report import ranking_verdict
from arena.scheduling import schedule
from arena.stats.analysis import FittedModels, analyse
from arena.stats.outcomes import Outcomes

FRIEND, HELPER = 2, 5


def simulate(skills, gift=0.0, seed=0, rank_by="score", games=960, cost=1.0):
    """Play a round robin in which the helper gives the friend this much of its skill."""
    plan = structs.replace(plan_of(len(skills), games), rank_by=rank_by)
    ids, blocks, bots, _ = map(np.array, zip(*itertools.chain(*schedule.blocks(plan)), strict=True))
    together = ((bots == FRIEND).any(axis=1) & (bots == HELPER).any(axis=1))[:, None]
    performance = np.array(skills)[bots] + np.random.default_rng(seed).standard_normal(bots.shape)
    performance += gift * together * ((bots == FRIEND) * 1.0 - cost * (bots == HELPER))
    places = 1.0 + (performance[:, :, None] < performance[:, None, :]).sum(axis=2)
    points = (4 * places - 3.5).astype(int)
    games = Outcomes(
        ids, blocks, ids * 0 + 1, bots * 0, bots, points, places, points, bots < 0, points
    )
    fits = FittedModels.with_dependence_test(plan, games)
    return replace(analyse(plan, []), stored=games, counted=games, fits=fits)


@pytest.mark.parametrize("rank_by", ["score", "win_rate", "points"])
def test_a_friend_who_is_helped_to_first_place_is_no_significant_winner_anywhere(rank_by):
    analysis = simulate([0] * 8, gift=1.2, rank_by=rank_by)
    friend, helper = (analysis.plan.bots[bot].name for bot in (FRIEND, HELPER))
    unguarded = replace(analysis.strength, without_pair=None).significant_leads()
    assert analysis.ranked_bots[0] == FRIEND and unguarded[FRIEND].sum() == 7
    summary = ranking_verdict.summary(analysis)
    assert summary.startswith(f"{friend} is first in the table, but did better beside {helper} ")
    assert "not significant" in summary
    assert analysis.standings.at[FRIEND, "rank_high"] > 1
    pairs = analysis.differences[analysis.differences["bot"] == friend]
    assert pairs["significant"].sum() == analysis.strength.significant_leads()[FRIEND].sum() < 7


def test_a_friend_who_is_the_best_without_help_still_wins():
    analysis = simulate([0, 0, 1, 0, 0, 0, 0, 0], gift=1.2)
    summary = ranking_verdict.summary(analysis)
    assert "Without those, " + analysis.plan.bots[FRIEND].name + " won, and its lead" in summary
    assert analysis.standings.at[FRIEND, "rank_high"] == 1


def test_a_gain_that_costs_the_other_nothing_counts_only_if_it_is_large():
    # The helper gains a little too, which makes up for the places that it loses to the friend.
    skills = [0, 0, 0.3, 0, 0, 0, 0, 0]
    assert simulate(skills, gift=1.5, cost=-0.5).fits.dependence[:2] == (FRIEND, HELPER)
    assert simulate(skills, gift=0.25, cost=-0.5, games=4800).fits.dependence is None


def test_a_bot_that_is_weak_for_everybody_is_nobodys_helper():
    skills = [0, 0, 0.5, 0, 0.2, -3, 0, 0]
    found = [simulate(skills, seed=seed, games=240).fits.dependence for seed in range(40)]
    assert sum(map(bool, found)) <= 1


def test_four_bots_share_every_table_so_there_is_nothing_to_test():
    assert simulate([0, 0, 1, 0], games=48).fits.dependence is None
