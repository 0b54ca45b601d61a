"""A plan's games, in its format. A pure function of the plan, made as it is needed."""

import itertools
import math
from collections.abc import Iterator

from arena.errors import InputError, later_release
from arena.formats import FORMATS
from arena.formats.format import Format
from arena.store.plan import Fixture, Job, Plan

DEFAULT_GAMES_PER_BOT = 240
MAX_GAMES = 10_000_000


def format_of(plan: Plan) -> Format:
    if plan.format not in FORMATS:
        raise later_release(f"The run {plan.name}")
    return FORMATS[plan.format]


def blocks_for(format: Format, entrants: int, games_per_bot: int | None) -> int:
    cycle = format.cycle(entrants)
    cycles = math.ceil((games_per_bot or DEFAULT_GAMES_PER_BOT) / cycle.games_each)
    if games_per_bot is None:
        cycles = max(cycles, format.fewest_cycles(entrants))
    if (games := cycles * cycle.games) > MAX_GAMES:
        raise InputError(
            f"That is {games:,} games, and the limit is {MAX_GAMES:,} a run. {format.if_too_long}."
        )
    return cycles * cycle.blocks


def games_per_bot(plan: Plan) -> int:
    cycle = format_of(plan).cycle(plan.entrants)
    return plan.blocks * cycle.games_each // cycle.blocks


def some_never_meet(plan: Plan) -> bool:
    """True if a longer run would bring together entrants whom this one does not."""
    format = format_of(plan)
    cycles = math.ceil(plan.blocks / format.cycle(plan.entrants).blocks)
    return cycles < format.fewest_cycles(plan.entrants)


def blocks(plan: Plan) -> Iterator[list[Fixture]]:
    seatings = format_of(plan).blocks(plan.entrants, plan.seed)
    ids = itertools.count(1)
    for block, games in zip(range(1, plan.blocks + 1), seatings, strict=False):
        yield [Fixture(next(ids), block, bots) for bots in games]


def jobs(plan: Plan, stored: bytearray) -> Iterator[Job]:
    """The games that are not yet stored, in about the order of their ids."""
    source = blocks(plan)
    while batch := list(itertools.islice(source, format_of(plan).blocks_per_job)):
        for lane in zip(*batch, strict=True):
            if job := [fixture for fixture in lane if not stored[fixture.id]]:
                yield job
