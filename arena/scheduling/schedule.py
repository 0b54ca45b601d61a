"""Generate a plan's games lazily, as a pure function of the plan."""

import itertools
import math
from collections.abc import Iterator, Sequence

from arena.common.errors import InputError, later_release_error
from arena.scheduling import FORMATS
from arena.scheduling.format import Format, Group
from arena.store.games import Job, ScheduledGame
from arena.store.plan import GAMES_PER_TABLE, Plan, Stage

DEFAULT_GAMES_PER_BOT = 240
MAX_GAMES = 10_000_000


def format_of(plan: Plan) -> Format:
    if plan.format not in FORMATS:
        raise later_release_error(f"The run {plan.name}")
    if len(plan.field) != 3 * FORMATS[plan.format].has_field:
        raise InputError(
            f"The format of the run {plan.name} does not fit its bots, so arena did not write it. "
            "Ask for an unchanged copy."
        )
    return FORMATS[plan.format]


def blocks_for(format: Format, entrants: int, games_per_bot: int | None) -> int:
    """Return the blocks of the fewest whole cycles that give each bot its games."""
    cycle = format.cycle(entrants)
    cycles = math.ceil((games_per_bot or DEFAULT_GAMES_PER_BOT) / cycle.games_each)
    if games_per_bot is None:
        cycles = max(cycles, format.min_cycles(entrants))
    check_game_limit(cycles * cycle.games, format)
    return cycles * cycle.blocks


def check_game_limit(games: int, format: Format) -> None:
    if games > MAX_GAMES:
        raise InputError(
            f"That is {games:,} games, and the limit is {MAX_GAMES:,} a run. {format.limit_hint}."
        )


def games_per_bot(plan: Plan) -> int:
    """Return the fewest games that any active bot has once the run is complete."""
    return plan.stages[-1].games_each


def some_never_meet(plan: Plan) -> bool:
    """Tell whether the format's schedule is cut off before all entrants have met."""
    format, stage = format_of(plan), plan.stages[-1]
    if stage.groups is not None:
        return False
    cycles = math.ceil(stage.block_count / format.cycle(plan.entrants).blocks)
    return cycles < format.min_cycles(plan.entrants)


def groups(plan: Plan, stage: Stage) -> Iterator[Group]:
    """Yield the entrants that a stage seats together, in order."""
    if stage.groups is not None:
        return iter(stage.groups)
    entrants = plan.new_entrants(stage)
    numbered = format_of(plan).groups(len(entrants), stage.seed)
    return (tuple(entrants[n] for n in group) for group in numbered)


def blocks(plan: Plan, stage: Stage | None = None, since: int = 0) -> Iterator[list[ScheduledGame]]:
    """Yield the blocks of one stage or of all, including the cancelled games.

    Groups that end before the game `since` are left out, which saves seating them.
    """
    format = format_of(plan)
    for each in [stage] if stage else plan.stages:
        first = each.games.start
        for start, group in zip(
            each.blocks[:: format.blocks_per_job], groups(plan, each), strict=False
        ):
            ids, tables = itertools.count(first), len(group) if plan.field else 1
            first += format.blocks_per_job * GAMES_PER_TABLE * tables
            if first > since:
                numbers = range(start, each.blocks.stop)
                for block, games in zip(numbers, format.seat(group, plan.field), strict=False):
                    yield [
                        ScheduledGame(game, block, bots, plan.shuffles_of(game, block))
                        for bots, game in zip(games, ids, strict=False)
                    ]


def mark_done(plan: Plan, stored: bytearray) -> bytearray:
    """Return a byte for each game id of the plan, which is 1 if it is stored or cancelled."""
    marks = stored.ljust(plan.last_game + 1, b"\0")
    for games in plan.called_off:
        marks[games.start : games.stop : games.step] = b"\1" * len(games)
    return marks


def games_left(plan: Plan, stored: bytearray) -> int:
    return mark_done(plan, stored).count(0, 1, plan.last_game + 1)


def unfinished_stages(plan: Plan, stored: bytearray) -> list[Stage]:
    marks = mark_done(plan, stored)
    return [each for each in plan.stages if 0 in marks[each.games.start : each.games.stop]]


def bots_still_needed(plan: Plan, stored: bytearray) -> list[int]:
    """Return the indices of the bots that may still have games to play."""
    seated: set[int] = set()
    for stage in unfinished_stages(plan, stored):
        seated.update(plan.field, *([stage.entered] if stage.groups is None else stage.groups))
    return [bot for bot in plan.playing if bot in seated]


def jobs(plan: Plan, stored: bytearray) -> Iterator[Job]:
    """Yield the games that are yet to be played, in about the order of their ids."""
    return itertools.chain.from_iterable(jobs_by_stage(plan, stored))


def jobs_by_stage(plan: Plan, stored: bytearray) -> list[Iterator[Job]]:
    """Return the jobs of each unfinished stage."""
    done = mark_done(plan, stored)

    def unplayed(source: Iterator[list[ScheduledGame]]) -> Iterator[Job]:
        for games in _split_into_jobs(plan, source):
            if job := [game for game in games if not done[game.id]]:
                yield job

    return [
        unplayed(blocks(plan, stage, done.find(0, stage.games.start)))
        for stage in unfinished_stages(plan, stored)
    ]


def _split_into_jobs(
    plan: Plan, source: Iterator[list[ScheduledGame]]
) -> Iterator[Sequence[ScheduledGame]]:
    if plan.shuffles_by_seat:
        # A job is one table, so that blocks finish in order and a verdict wastes few games.
        for block in source:
            for start in range(0, len(block), GAMES_PER_TABLE):
                yield block[start : start + GAMES_PER_TABLE]
    else:
        while batch := list(itertools.islice(source, format_of(plan).blocks_per_job)):
            yield from zip(*batch, strict=True)
