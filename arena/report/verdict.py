"""The verdict of a run, and the cautions that any kind of run may need."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arena.common import guards
from arena.common.text import count, listing
from arena.stats.analysis import Analysis
from arena.store.plan import Plan, SkippedEntry

_MOST_PASSED_OVER = 5
_MOST_FORFEITERS = 3


class Verdict(NamedTuple):
    summary: str
    """The answer to the run's question, in a sentence or two."""
    cautions: list[str]
    """The warnings that must be shown beside the summary."""


def common_cautions(analysis: Analysis) -> Iterator[str]:
    """Yield warnings about forfeits in the field, files that were passed over, and the sandbox."""
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    for bot in filter(forfeits.__contains__, plan.field):
        yield (
            f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. A stand-in "
            "finished them, so the field was weaker than you meant."
        )
    if plan.passed_over:
        more = len(plan.passed_over) - _MOST_PASSED_OVER
        yield " ".join(plan.passed_over[:_MOST_PASSED_OVER]) + f" So are {more} more." * (more > 0)
    if plan.unsandboxed:
        yield f"Bots ran with no sandbox, so they could have cheated: {plan.unsandboxed}"
    elif lack := guards.describe_missing(plan.gaps):
        yield f"Bots ran in a sandbox that was not whole. {lack}"


def rejection(plan: Plan, broken: SkippedEntry) -> str:
    standing = next(bot for bot in plan.active if plan.bots[bot].name == broken.name)
    return (
        f"The new version of {broken.name} can't play, so version {plan.versions[standing]} stands"
    )


def forfeit_cautions(analysis: Analysis, order: Iterable[int]) -> Iterator[str]:
    """Name the bots that forfeited, in this `order`, for a run whose table has no such column."""
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    bots = [bot for bot in order if bot in forfeits]
    for bot in bots[:_MOST_FORFEITERS]:
        yield (
            f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. Each counts as "
            "last place, and as 26 points a deal from the fault on."
        )
    if more := [plan.bots[bot].name for bot in bots[_MOST_FORFEITERS:]]:
        yield f"{listing(more)} FORFEITED too."
