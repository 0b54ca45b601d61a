"""Describe how a run's rules differ from the standard game."""

from typing import Any

from arena.common.text import one_line
from arena.hearts.rules import Rules


def find_changes(rules: Rules) -> dict[str, Any]:
    """Return the rules that are not at their defaults, by their keys in the config."""
    standard = Rules()._asdict()
    return {key: value for key, value in rules._asdict().items() if value != standard[key]}


def describe(rules: Rules) -> str:
    """List the house rules in config syntax, or return "" for the standard game."""
    settings = [
        f"{key}: [{', '.join(value)}]" if key == "passing" else f"{key}: {value}".lower()
        for key, value in find_changes(rules).items()
    ]
    return one_line(f"House rules: {', '.join(settings)}.", 600) if settings else ""
