import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import plan_of, updated
from msgspec import structs

from arena.report import csv_files, entrants_table, ranking_verdict
from arena.scheduling import schedule
from arena.stats.analysis import FittedModels, analyse
from arena.stats.outcomes import Outcomes


def simulated(plan, skills, seed, games=None):
    fixtures = list(itertools.chain.from_iterable(schedule.blocks(plan)))[:games]
    ids, blocks, bots, _ = map(np.array, zip(*fixtures, strict=True))
    performance = np.array(skills)[bots] + np.random.default_rng(seed).standard_normal(bots.shape)
    places = 1.0 + (performance[:, :, None] < performance[:, None, :]).sum(axis=2)
    points = (4 * places - 3.5).astype(int)
    outcomes = Outcomes(
        ids, blocks, ids * 0 + 1, bots * 0, bots, points, places, points, bots < 0, points
    )
    return replace(
        analyse(plan, []), stored=outcomes, counted=outcomes, fits=FittedModels(plan, outcomes)
    )


def advised_games(summary):
    match = re.search(r"at least ([\d,]+) games each", summary)
    return match and int(match[1].replace(",", ""))


def test_a_final_is_always_longer_than_the_run_that_failed_and_a_long_one_is_called_so():
    plan, lengths = plan_of(8, 24), []
    for seed in range(50):
        summary = ranking_verdict.summary(
            simulated(plan, [seed / 30, 0.4, 0.3, 0, 0, 0, 0, 0], seed)
        )
        if "not significant" in summary and "million" not in summary:
            lengths.append(advised_games(summary))
            assert ("call them level" in summary) == (lengths[-1] > 480)
        else:
            assert advised_games(summary) is None
        assert "small" not in summary
    assert min(lengths) == 48
    assert max(lengths) > 2000


def test_a_final_of_the_advised_length_usually_settles_a_lead_that_is_real():
    skills, settled = [0.5, 0, -3, -3], []
    summary = [
        ranking_verdict.summary(simulated(plan_of(4, 24), skills, seed)) for seed in range(30)
    ]
    final = plan_of(
        4, int(np.median([advised_games(each) for each in summary if advised_games(each)]))
    )
    for seed in range(100, 140):
        settled.append("is significant" in ranking_verdict.summary(simulated(final, skills, seed)))
    assert np.mean(settled) >= 0.7


def test_an_unfinished_run_is_not_sent_to_a_final():
    summary = ranking_verdict.summary(simulated(plan_of(4, 240), [0, 0, 0, 0], 1, games=48))
    assert ("leads so far" in summary, "final" in summary) == (True, False)


@pytest.mark.parametrize(("skills", "final"), [([3, 3, 0, -9], False), ([3, 3, 0.1, 0], True)])
def test_a_final_is_advised_only_between_bots_that_can_enter_one(skills, final):
    plan = plan_of(4, 48, house=2)
    summary = ranking_verdict.summary(simulated(plan, skills, 1))
    assert "won among the entrants" in summary
    assert (
        bool(re.search(r"If b0[23]'s lead over b0[23]", summary))
        == final
        == bool(advised_games(summary))
    )


def with_baseline(plan, index):
    bots = [structs.replace(bot, baseline=n == index) for n, bot in enumerate(plan.bots)]
    return structs.replace(plan, bots=tuple(bots))


@pytest.mark.parametrize("plan", [plan_of(4, 96, house=1), with_baseline(plan_of(4, 96), 0)])
def test_an_entrant_wins_though_a_house_bot_or_a_baseline_did_better(plan):
    analysis = simulated(plan, [4, 2, 0, -2], 1)
    assert ranking_verdict.summary(analysis) == (
        "b01 won among the entrants, and its lead over b02 and all other entrants is significant."
    )
    assert list(entrants_table.build_table(analysis)["rank"]) == [1, 2, 3]
    cells = csv_files.parse(csv_files.csv_text(analysis.standings))
    assert list(cells["bot"]) == ["b00", "b01", "b02", "b03"]
    for column in ("rank", "rank_low", "rank_high"):
        assert list(cells[column]) == ["", "1", "2", "3"]


def test_a_house_bot_that_could_be_as_good_does_not_weaken_a_lead():
    analysis = simulated(plan_of(4, 96, house=2), [0.9, 0.9, 1, -1], 2)
    assert ranking_verdict.summary(analysis).endswith("its lead over b03 is significant.")
    assert analysis.standings.loc[2, ["rank_low", "rank_high"]].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("house", "opening"), [(3, "b03 is the only entrant, and has a score of"), (4, "Nobody has")]
)
def test_with_under_two_entrants_nobody_is_declared_the_winner(house, opening):
    analysis = simulated(plan_of(4, 24, house=house), [1, 0, 0, 0], 1)
    assert ranking_verdict.summary(analysis).startswith(opening)


def test_a_lead_that_only_looks_significant_is_given_with_its_interval():
    explained = 0
    for seed in range(15):
        analysis = simulated(plan_of(12, 48), [1.2] + [0] * 11, seed)
        rows, ahead = analysis.standings, analysis.strength.significant_leads()
        apart = rows.index[rows["score_high"] < rows["score_low"].iloc[0]]
        match = re.search(r"the lead is \S+ \((\S+) to", ranking_verdict.summary(analysis))
        assert bool(match) == (not ahead[rows.index[0], apart].all())
        assert not match or float(match[1]) <= 0
        explained += bool(match)
    assert explained


@pytest.mark.parametrize("rank_by", ["score", "points"])
@pytest.mark.parametrize("estimator", [1, 2, 3])
def test_a_run_of_an_earlier_release_gets_todays_figures_and_needs_no_caution(estimator, rank_by):
    plan = updated(plan_of(6, 24), ["late"]) if estimator == 3 else plan_of(6, 24)
    plan = structs.replace(plan, rank_by=rank_by)
    earlier = analyse(structs.replace(plan, estimator=estimator), [])
    assert earlier.plan == plan
    assert not re.search("earlier arena|early bots", "".join(ranking_verdict.cautions(earlier)))
