"""What can't change in a run: its format, its rules, its limits and its question."""

from typing import Any

from msgspec.structs import asdict

from arena.common.limits import Limits
from arena.config.settings import Config
from arena.hearts.rules import Rules
from arena.store.plan import Criterion, Plan


def changed(config: Config, question: Criterion | None, plan: Plan) -> list[str]:
    conditions = config.execution.conditions
    old = _settings(plan.format, plan.rules, plan.limits, plan.question)
    new = _settings(config.format.name, conditions.rules, conditions.limits, question)
    return [f"{key} was {old[key]} and is now {new[key]}" for key in new if old[key] != new[key]]


def _settings(
    format: str, rules: Rules, limits: Limits, question: Criterion | None
) -> dict[str, Any]:
    asked = asdict(question) if question else {}
    return {"format": format} | rules._asdict() | limits._asdict() | asked
