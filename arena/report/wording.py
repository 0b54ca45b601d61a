"""Figures and sentences that the terminal and the page share."""

import math

from arena.hearts.record import AFTER_GAME, BEFORE_GAME, Fault
from arena.stats.analysis import Analysis
from arena.stats.sequential import Estimate
from arena.text import count

_MOST_PASSED_OVER = 5
METRIC_WORDS = {"score": "score a game", "win_rate": "win rate", "points": "points a deal"}


def figure(value: float, metric: str, signed: bool = False) -> str:
    """A dash where there is nothing to count."""
    if math.isnan(value):
        return "-"
    sign = "+" if signed or metric == "score" else ""
    unit, digits = ("%", 1) if metric == "win_rate" else ("", 0 if metric == "rating" else 2)
    value *= 100 if unit else 1
    # A difference's bound that is just clear of zero must not be shown as zero.
    while signed and abs(value) > 1e-6 and not round(value, digits):
        digits += 1
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}{unit}"


def span(low: float, high: float, metric: str, signed: bool = False) -> str:
    return f"{figure(low, metric, signed)} to {figure(high, metric, signed)}"


def interval(estimate: Estimate, metric: str) -> str:
    bounds = span(estimate.low, estimate.high, metric, signed=True)
    return f"{figure(estimate.difference, metric, signed=True)} ({bounds})"


def ranks(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}-{high}"


def moment(fault: Fault) -> str:
    if fault.move in (BEFORE_GAME, AFTER_GAME):
        return "at the start" if fault.move == BEFORE_GAME else "after the last card"
    return f"in deal {fault.deal}, " + (f"trick {fault.trick}" if fault.trick else "at the pass")


def milliseconds(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.{2 if value < 10 else 0}f} ms"


def margin(value: float, metric: str) -> str:
    return f"{100 * value:g}%" if metric == "win_rate" else f"{value:g}"


def verdict(analysis: Analysis) -> str:
    pairing = analysis.pairing
    if pairing is None:
        return analysis.verdict
    new, old = (bot.name for bot in analysis.plan.bots[:2])
    metric = pairing.question.metric
    within = f"{margin(pairing.question.margin, metric)} {METRIC_WORDS[metric]}"
    claim = {
        "better": f"{new} is better than {old}",
        "worse": f"{new} is worse than {old}",
        "equivalent": f"{new} and {old} are equivalent, to within {within}",
        "undecided": f"It is undecided whether {new} or {old} is better",
    }[pairing.decision()[0]]
    games = count(len(analysis.counted.id), "game")
    difference = interval(pairing.estimate(metric), metric)
    return f"{claim}: the difference in {METRIC_WORDS[metric]} is {difference}, after {games}."


def cautions(analysis: Analysis) -> list[str]:
    """What must stand beside the figures."""
    plan, found = analysis.plan, list(analysis.caveats)
    forfeits = analysis.stored.by_bot(analysis.stored.forfeited, len(plan.bots))
    for bot, number in zip(plan.bots, forfeits, strict=True):
        if number and (plan.question or not bot.ranked):
            effect = (
                "Each counts as last place, and as 26 points a deal from the fault on"
                if bot.ranked
                else "A stand-in finished them, so the field was weaker than you meant"
            )
            found.append(f"{bot.name} FORFEITED {count(int(number), 'game')}. {effect}.")
    if plan.passed_over:
        more = len(plan.passed_over) - _MOST_PASSED_OVER
        found.append(
            " ".join(plan.passed_over[:_MOST_PASSED_OVER]) + f" So are {more} more." * (more > 0)
        )
    if plan.unsandboxed:
        found.append(f"Bots ran with no sandbox, so they could have cheated: {plan.unsandboxed}")
    return found
