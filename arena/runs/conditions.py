"""Compare the settings that can't change in a run: its format, rules, limits and kind's own."""

from typing import Any

from arena.config.settings import Config
from arena.store.plan import Plan


def changed(config: Config, plan: Plan, kind_settings: dict[str, Any] | None = None) -> list[str]:
    """Describe each setting in which the config differs from the plan."""
    rules, limits = config.execution.conditions.rules, config.execution.conditions.limits
    old = {"format": plan.format} | plan.rules._asdict() | plan.limits._asdict() | plan.settings
    new = {"format": config.format.name} | rules._asdict() | limits._asdict()
    new |= kind_settings or {}
    return [f"{key} was {old[key]} and is now {new[key]}" for key in new if old[key] != new[key]]
