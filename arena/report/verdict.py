"""Define a run's verdict, and the cautions that any kind of run may need."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arena.common import guards
from arena.common.text import count, join_words
from arena.stats.analysis import Analysis
from arena.store.plan import Plan, SkippedEntry

_MAX_IGNORED_FILES = 5
_MAX_FORFEITERS = 3


class Verdict(NamedTuple):
    summary: str
    """The answer to the run's question, in a sentence or two."""
    cautions: list[str]
    """The warnings that must be shown beside the summary."""


def common_cautions(analysis: Analysis) -> Iterator[str]:
    """Yield warnings about forfeits in the field, ignored files, and the sandbox."""
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    for bot in filter(forfeits.__contains__, plan.field):
        yield (
            f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. A stand-in "
            "finished them, so the field was weaker than you meant."
        )
    if plan.passed_over:
        more = len(plan.passed_over) - _MAX_IGNORED_FILES
        yield " ".join(plan.passed_over[:_MAX_IGNORED_FILES]) + f" So are {more} more." * (more > 0)
    if plan.unsandboxed:
        yield f"Bots ran with no sandbox, so they could have cheated: {plan.unsandboxed}"
    elif missing := guards.describe_missing(plan.gaps):
        yield f"Bots ran in a sandbox that was not whole. {missing}"


def describe_rejection(plan: Plan, entry: SkippedEntry) -> str:
    current = next(bot for bot in plan.active if plan.bots[bot].name == entry.name)
    return f"The new version of {entry.name} can't play, so version {plan.versions[current]} stands"


def forfeit_cautions(analysis: Analysis, order: Iterable[int]) -> Iterator[str]:
    """Yield cautions about the bots that forfeited, in `order`, for tables that omit forfeits."""
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    bots = [bot for bot in order if bot in forfeits]
    for bot in bots[:_MAX_FORFEITERS]:
        yield (
            f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. Each counts as "
            "last place, and as 26 points a deal from the fault on."
        )
    if more := [plan.bots[bot].name for bot in bots[_MAX_FORFEITERS:]]:
        yield f"{join_words(more)} FORFEITED too."
