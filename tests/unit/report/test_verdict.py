import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import plan_of, updated
from msgspec import structs

from arena.formats import schedule
from arena.report import verdict
from arena.stats.analysis import Fits, analyse
from arena.stats.outcomes import Outcomes


def simulated(plan, skills, seed, games=None):
    fixtures = list(itertools.chain.from_iterable(schedule.blocks(plan)))[:games]
    ids, blocks, bots = map(np.array, zip(*fixtures, strict=True))
    merit = np.array(skills)[bots] + np.random.default_rng(seed).standard_normal(bots.shape)
    places = 1.0 + (merit[:, :, None] < merit[:, None, :]).sum(axis=2)
    outcomes = Outcomes(
        ids, blocks, ids * 0 + 1, ids * 0, bots, bots * 0, places, bots * 0, bots < 0
    )
    return replace(analyse(plan, []), stored=outcomes, counted=outcomes, fits=Fits(plan, outcomes))


def advised(summary):
    found = re.search(r"at least ([\d,]+) games each", summary)
    return found and int(found[1].replace(",", ""))


def test_a_final_is_always_longer_than_the_run_that_failed_and_a_long_one_is_called_so():
    plan, lengths = plan_of(8, 24), []
    for seed in range(50):
        said = verdict.summary(simulated(plan, [seed / 30, 0.4, 0.3, 0, 0, 0, 0, 0], seed))
        if "not significant" in said and "million" not in said:
            lengths.append(advised(said))
            assert ("call them level" in said) == (lengths[-1] > 480)
        else:
            assert advised(said) is None
        assert "small" not in said
    assert min(lengths) == 48
    assert max(lengths) > 2000


def test_a_final_of_the_advised_length_usually_settles_a_lead_that_is_real():
    skills, settled = [0.5, 0, -3, -3], []
    said = [verdict.summary(simulated(plan_of(4, 24), skills, seed)) for seed in range(30)]
    final = plan_of(4, int(np.median([advised(each) for each in said if advised(each)])))
    for seed in range(100, 140):
        settled.append("is significant" in verdict.summary(simulated(final, skills, seed)))
    assert np.mean(settled) >= 0.7


def test_an_unfinished_run_is_not_sent_to_a_final():
    said = verdict.summary(simulated(plan_of(4, 240), [0, 0, 0, 0], 1, games=48))
    assert ("leads so far" in said, "final" in said) == (True, False)


@pytest.mark.parametrize(("skills", "final"), [([3, 3, 0, -9], False), ([3, 3, 0.1, 0], True)])
def test_a_final_is_advised_only_between_bots_that_can_enter_one(skills, final):
    plan = plan_of(4, 48, house=2)
    said = verdict.summary(simulated(plan, skills, 1))
    assert "Of the entrants" in said
    assert bool(re.search(r"If b0[23]'s lead over b0[23]", said)) == final == bool(advised(said))


def test_a_run_that_keeps_the_first_estimator_says_so_where_that_matters():
    def noted(bots, estimator):
        plan = structs.replace(plan_of(bots, 24), estimator=estimator)
        return "earlier arena" in "".join(verdict.cautions(simulated(plan, [0] * bots, 1)))

    assert (noted(6, 1), noted(4, 1), noted(6, 2)) == (True, False, False)


@pytest.mark.parametrize("rank_by", ["points", "score"])
def test_an_open_run_by_points_says_that_early_bots_intervals_may_be_off(rank_by):
    plan = structs.replace(updated(plan_of(5, 24), ["late"]), rank_by=rank_by)
    noted = "early bots" in "".join(verdict.cautions(analyse(plan, [])))
    assert noted == (rank_by == "points")
