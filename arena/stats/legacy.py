"""Reproduce the figures of earlier releases, which stored the estimator numbers 1 to 3.

`arena verify` checks those releases' CSV files against them, and a final that began under one keeps
its finalists. So these figures must never change. docs/statistics.md lists the differences.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from msgspec import structs

from arena.stats import logistic_model, standings, strength
from arena.stats.analysis import Analysis
from arena.stats.logistic_model import Figures, sum_by_bot, sum_by_pair
from arena.stats.outcomes import METRICS, Floats, Integers, Outcomes, metric_range
from arena.stats.strength import Strength
from arena.store.plan import Plan

_ADDITIVE, _ON_THE_ODDS, _LOGISTIC = 1, 2, 3
# Bounds the odds ratio when nearly every bot always wins or always loses.
_MIN_VARIANCE = 0.05
_EPSILON = 1e-9


def has_old_estimator(plan: Plan) -> bool:
    return plan.estimator <= _LOGISTIC


def as_released(analysis: Analysis, plan: Plan) -> Analysis:
    """Return a copy of the analysis with the figures of the release that stored `plan`."""
    if not has_old_estimator(plan):
        return analysis
    games, fits, count = analysis.counted, copy(analysis.fits), len(plan.bots)
    fits.strengths = {metric: estimate(plan, games, metric) for metric in METRICS}
    ranking = fits.strengths[plan.rank_by]

    # House bots and baselines had ranks, and two columns contained raw means.
    bots = tuple(structs.replace(bot, is_house=False, baseline=False) for bot in plan.bots)
    rows = standings.build_table(
        structs.replace(plan, bots=bots), games, fits.strengths, fits.log_strengths
    )
    unplayed = np.where(rows["games"] > 0, 0, np.nan)
    rows["mean_place"] = games.mean_by_bot(games.places, 1, count)[rows.index] + unplayed
    rows["points_per_deal"] = games.points_per_deal(count)[rows.index] + unplayed
    rows = analysis.sort_standings(rows)

    # The interval of a difference was not corrected for the number of pairs.
    differences = standings.build_differences(plan, ranking, list(rows.index))
    pairs = standings.ordered_pairs(list(rows.index))
    _, differences["low"], differences["high"] = (each[pairs] for each in ranking.gaps())

    released = replace(analysis, plan=plan, fits=fits)
    # Override the cached properties.
    vars(released).update(standings=rows, differences=differences, strength=ranking)
    return released


def estimate(plan: Plan, outcomes: Outcomes, metric: str) -> Strength:
    """Estimate a metric by the plan's own estimator. A gauntlet's has never changed."""
    if plan.field or not len(outcomes.bots):
        return strength.estimate(plan, outcomes, metric)
    results = strength.shares_by_table(plan, outcomes, metric)
    if metric == "points":
        figures = _luce_points(plan, outcomes, results)
    elif plan.estimator == _LOGISTIC:
        shared = strength.shares_by_table(plan, outcomes.with_ties_shared(), metric)
        figures = logistic_model.estimate(plan, metric, outcomes.tables, results, shared, False)
    else:
        figures = _least_squares(plan, outcomes.tables, results)
    return Strength(metric, metric_range(metric, plan.rules), *figures, plan.active)


def _least_squares(plan: Plan, tables: Integers, results: Floats) -> Figures:
    """Fit `result = own level - mean level of the other three`.

    A bot's figure is its plain mean, adjusted for how much stronger its opponents were than usual.
    """
    count = plan.entrants
    met = sum_by_pair(tables, np.ones((len(tables), 4, 4)), count)
    blocks = np.diag(met).copy()
    np.fill_diagonal(met, 0)
    played = np.maximum(blocks, 1)

    eigenvalues, eigenvectors = np.linalg.eigh(np.diag(blocks) - met / 3)
    known = eigenvalues > 1e-8 * max(eigenvalues.max(), 1)
    inverse = (eigenvectors[:, known] / eigenvalues[known]) @ eigenvectors[:, known].T
    others = (1 - np.eye(count)) * (blocks > 0) / max(int((blocks > 0).sum()) - 1, 1)
    correction = (met / (3 * played[:, None]) - others) @ inverse

    table_means = results.mean(axis=1, keepdims=True) + np.zeros(4)
    centred = sum_by_bot(tables, results - table_means, count)
    mean, shift = sum_by_bot(tables, results, count) / played, correction @ centred
    # `by_mean` and `by_shift` are the share's derivatives.
    if plan.estimator == _ADDITIVE:
        share, by_mean, by_shift = (mean + shift).clip(0, 1), np.ones(count), np.ones(count)
    else:
        variance = max(float(mean * (1 - mean) @ blocks / blocks.sum()), _MIN_VARIANCE)
        odds_ratio = np.exp(shift / variance)
        total = mean * odds_ratio + (1 - mean)
        share = (mean * odds_ratio / total).round(12)
        by_mean, by_shift = odds_ratio / total**2, share * (1 - share) / variance

    levels = (inverse @ centred)[tables]
    residuals = results - table_means - 4 / 3 * (levels - levels.mean(axis=1, keepdims=True))
    # A table's mean varies only when several bots forfeit at it.
    drift = table_means - (sum_by_bot(tables, table_means, count) / played)[tables]
    weights = np.diag(by_mean / played)
    covariance = logistic_model.sandwich(weights, tables, drift)
    weights += by_shift[:, None] * correction
    covariance += logistic_model.sandwich(weights, tables, residuals)

    # Until a chain of tables links every two bots, the separate groups can't be compared.
    residual_share = 1 - (count - 1) / (3 * len(tables)) if known.sum() == count - 1 else 0.0
    return share, covariance / (residual_share or 1), blocks, np.round(blocks * residual_share, 9)


def _luce_points(plan: Plan, outcomes: Outcomes, charged: Floats) -> Figures:
    """Divide each table's points by Luce's rule. `charged` has the shares with forfeits charged.

    The fit leaves those charges out, since a forfeit costs its bot far more than it saves others.
    """
    count, tables = len(plan.bots), outcomes.tables
    taken = strength.shares_by_table(plan, replace(outcomes, points=outcomes.totals), "points")
    # Points are counted from the best possible, since house rules can make them negative.
    best = metric_range("points", plan.rules)[1]
    excess = outcomes.sum_by_table(outcomes.totals - best * outcomes.deals[:, None])
    shared = excess / excess.sum(axis=1, keepdims=True)
    fit = logistic_model.fit(plan, logistic_model.LUCE, tables, shared, refine=False)
    played, met = fit.played.clip(1), fit.against_met.clip(_EPSILON)
    plain, uncharged = (sum_by_bot(tables, each, count) / played for each in (charged, taken))

    # Scale the points taken by the model's ratio. Forfeits then cost the observed fraction of
    # the remaining range, so a bot that forfeits every deal stays at the worst.
    factor, kept = fit.against_reference / met, plain / uncharged.clip(_EPSILON)
    left = (1 - (1 - uncharged) * factor).clip(0, 1)
    share = (left * kept).clip(0, 1).round(12)

    # The levels ignore noise from moons and forfeits, so each table has two error terms: its effect
    # on its bots' raw means, and its effect on the levels.
    expected = 1 - ((1 - uncharged) / met)[tables] * fit.expected
    own = (kept * factor)[tables] * (taken - expected)
    own += (left / uncharged.clip(_EPSILON))[tables] * (charged - kept[tables] * taken)
    met_gradient = (fit.hessian - logistic_model.PENALTY * np.eye(count)) / played[:, None]
    gradient = factor[:, None] * met_gradient - fit.gradient
    gradient *= (kept * (1 - uncharged) / met)[:, None]
    weights = np.hstack([np.diag(1 / played), fit.influence(gradient)])
    residuals = np.hstack([own, shared - fit.expected])
    covariance = logistic_model.sandwich(weights, np.hstack([tables, tables + count]), residuals)
    return share, covariance / fit.residual_share, fit.blocks, fit.degrees_of_freedom
