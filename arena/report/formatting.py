"""Format figures, options, rules and faults, the same way for the terminal and for the pages."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from arena.common.text import main_error_line, one_line
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, LAST_CARD, Fault
from arena.hearts.rules import Rules
from arena.stats.outcomes import charged_points
from arena.stats.sequential import Estimate
from arena.store.game_pack import PackedGame

METRIC_LABELS = {"score": "score a game", "win_rate": "win rate", "points": "points a deal"}


def figure(value: float, metric: str, signed: bool = False) -> str:
    """Format a value of a metric, or return a dash for NaN."""
    if math.isnan(value):
        return "-"
    sign = "+" if signed or metric == "score" else ""
    unit, digits = ("%", 1) if metric == "win_rate" else ("", 0 if metric == "rating" else 2)
    # Convert to a Python float, since NumPy's numbers round differently.
    value = float(value) * (100 if unit else 1)
    # Add digits so that a small nonzero difference or bound is not shown as zero.
    while signed and abs(value) > 1e-6 and not round(value, digits):
        digits += 1
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}{unit}"


def span(low: float, high: float, metric: str, signed: bool = False) -> str:
    return f"{figure(low, metric, signed)} to {figure(high, metric, signed)}"


def interval(estimate: Estimate, metric: str) -> str:
    bounds = span(estimate.low, estimate.high, metric, signed=True)
    return f"{figure(estimate.difference, metric, signed=True)} ({bounds})"


def option_value(option: Any) -> str:
    """Format an option's value as a user would type it: a plain word needs no quotes."""
    word = isinstance(option, str) and re.fullmatch(r"(?!(?i:true|false|null)$)[^\W\d]\w*", option)
    return one_line(option if word else json.dumps(option, ensure_ascii=False), 60)


def with_options(name: str, options: Mapping[str, Any]) -> str:
    pairs = " ".join(f"{one_line(key, 60)}={option_value(value)}" for key, value in options.items())
    return f"{name} ({one_line(pairs, 300)})" if options else name


def rank(value: int | None) -> str:
    """Return a rank as text, or a dash for a house bot or a baseline, which has none."""
    return "-" if value is None else str(value)


def ranks(low: int | None, high: int | None) -> str:
    return rank(low) if low == high else f"{low}-{high}"


def moment(fault: Fault) -> str:
    if fault.move in (BEFORE_GAME, AFTER_GAME):
        return "at the start" if fault.move == BEFORE_GAME else "after the last card"
    return f"in deal {fault.deal}, " + (f"trick {fault.trick}" if fault.trick else "at the pass")


def brief_message(fault: Fault) -> str:
    return f"{one_line(fault.message)}\n{main_error_line(fault.output)}".strip()


def describe_points(game: PackedGame, seat: int, deal: int, rules: Rules) -> str:
    """Describe a seat's points as a comparison counts them, naming any forfeit or moon."""
    record = game.record
    points, shooter = charged_points(record, seat)[deal - 1], record.deals[deal - 1].moon
    if any(fault.seat == seat and fault.deal <= deal for fault in record.faults):
        return f"was charged {points} for its forfeit"
    if shooter is None or rules.moon == "off":
        return f"scored {points}"
    name = game.names[shooter]
    if record.by_stand_in(shooter, deal, LAST_CARD):
        name = f"the stand-in for {name}"
    return f"scored {points} as {'it' if shooter == seat else name} shot the moon"


def milliseconds(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.{2 if value < 10 else 0}f} ms"


def margin(value: float, metric: str) -> str:
    return f"{100 * value:g}%" if metric == "win_rate" else f"{value:g}"


def changed_rules(rules: Rules) -> dict[str, Any]:
    """Return the rules that are not at their defaults, by their keys in the config."""
    standard = Rules()._asdict()
    return {key: value for key, value in rules._asdict().items() if value != standard[key]}


def describe_house_rules(rules: Rules) -> str:
    """List the house rules in config syntax, or return "" for the standard game."""
    settings = [
        f"{key}: [{', '.join(value)}]" if key == "passing" else f"{key}: {value}".lower()
        for key, value in changed_rules(rules).items()
    ]
    return one_line(f"House rules: {', '.join(settings)}.", 600) if settings else ""
