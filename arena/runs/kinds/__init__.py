"""The kinds of run. Other code calls a run's `Kind`, and never asks which one it is."""

from typing import Any

from arena.common.errors import later_release_error
from arena.runs.kinds.base import Kind
from arena.runs.kinds.comparison import ComparisonKind
from arena.runs.kinds.grading import GradingKind
from arena.runs.kinds.race import RaceKind
from arena.runs.kinds.tournament import TournamentKind
from arena.store.plan import Plan

KINDS: dict[str, type[Kind[Any]]] = {
    kind.name: kind for kind in (TournamentKind, ComparisonKind, RaceKind, GradingKind)
}


def kind_of(plan: Plan) -> Kind[Any]:
    """Return a stored run's kind, with the settings that the run has."""
    if plan.kind not in KINDS:
        raise later_release_error(f"The run {plan.name}")
    return KINDS[plan.kind].from_plan(plan)
