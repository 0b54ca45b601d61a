"""Add a stage to a plan, or change the length of its last stage."""

import itertools
import math
import secrets
from collections.abc import Iterable, Sequence

import numpy as np
import numpy.typing as npt
from msgspec.structs import replace

from arena.common import times
from arena.hearts import shuffle
from arena.scheduling import schedule
from arena.scheduling.format import CatchUpNeeds, Format, Group
from arena.store.plan import GAMES_PER_TABLE, BotVersion, Plan, Stage

SECRET_BYTES = 16
Tables = npt.NDArray[np.int64]
"""A row for each table of a run, in the order of their games, with its four bots."""


def list_tables(plan: Plan) -> Tables:
    """List every table of the plan's schedule."""
    format = schedule.format_of(plan)
    parts = []
    for stage in plan.stages:
        groups = itertools.islice(
            schedule.groups(plan, stage), math.ceil(len(stage.blocks) / format.blocks_per_job)
        )
        blocks = (block for group in groups for block in format.seat(group, plan.field))
        seats = (bot for block in blocks for table in block[::GAMES_PER_TABLE] for bot in table)
        parts.append(np.fromiter(seats, np.int64)[: len(stage.games)])
    return np.concatenate(parts).reshape(-1, 4)


def tables_with_any(tables: Tables, bots: Iterable[int]) -> npt.NDArray[np.bool_]:
    """Return, for each table, whether it seats any of these bots."""
    return np.asarray(np.isin(tables, list(bots)).any(axis=1))


def table_slice(first_game: int, last_game: int) -> slice:
    """Return the tables at which these games and those between them are played."""
    return slice((first_game - 1) // GAMES_PER_TABLE, (last_game - 1) // GAMES_PER_TABLE + 1)


def games_each(plan: Plan, entrants: int, asked: int | None) -> int:
    """Return the games per bot, never fewer than before. The default grows with the entrants."""
    format, before = schedule.format_of(plan), schedule.games_per_bot(plan)
    step = games_per_group(format)
    if asked:
        return max(before, step * math.ceil(asked / step))
    if entrants > plan.entrants and before >= schedule.DEFAULT_GAMES_PER_BOT:
        return max(before, step * format.groups_to_meet_all(entrants))
    return before


def start(plan: Plan, seed: str | None, blocks: int) -> Plan:
    """Add a stage in which all the plan's bots enter and play the format's own schedule."""
    stage = Stage(
        started=times.now().isoformat(),
        seed=seed or secrets.token_hex(SECRET_BYTES),
        seed_drawn=not seed,
        entered=tuple(range(len(plan.bots))),
    )
    return resize(replace(plan, stages=(stage,)), blocks)


def resize(plan: Plan, blocks: int) -> Plan:
    """Set the length of the last stage, which must follow the format's own schedule."""
    cycle = schedule.format_of(plan).cycle(plan.entrants)
    return plan.with_last_stage(
        block_count=blocks,
        game_count=blocks * plan.games_per_block,
        games_each=blocks * cycle.games_each // cycle.blocks,
    )


def add(
    plan: Plan,
    stored: bytearray,
    entering: Sequence[BotVersion] = (),
    retired: Sequence[int] = (),
    withdrawn: Sequence[int] = (),
    asked: int | None = None,
    secret: str = "",
    restored: Sequence[int] = (),
) -> Plan:
    """Add a stage that changes the line-up and gives every active bot its number of games.

    The unplayed games of the bots that leave are cancelled. The `entering` bots must be frozen
    already, since their shuffles derive from the `secret` drawn here. Only simulations pass it.
    """
    tables, leaving, previous = list_tables(plan), {*retired, *withdrawn}, plan.stages[-1]
    unplayed = np.frombuffer(schedule.mark_done(plan, stored), np.uint8)[1:] == 0
    with_leaver = tables_with_any(tables, leaving).repeat(GAMES_PER_TABLE)
    edges = np.flatnonzero(np.diff(unplayed & with_leaver, prepend=False, append=False)) + 1
    secret = secret or secrets.token_hex(SECRET_BYTES)
    staying = {*plan.active, *set(restored).intersection(plan.restorable)} - leaving
    per_bot = games_each(plan, len(staying) + len(entering), asked)
    stage = Stage(
        number=previous.number + 1,
        started=times.now().isoformat(),
        secret=secret,
        seed=derive_next_seed(plan, secret, entering),
        entered=tuple(range(len(plan.bots), len(plan.bots) + len(entering))),
        retired=tuple(retired),
        withdrawn=tuple(withdrawn),
        restored=tuple(restored),
        first_block=previous.blocks.stop,
        first_game=previous.games.stop,
        games_each=per_bot,
        called_off=tuple((first, stop, 1) for first, stop in edges.reshape(-1, 2).tolist()),
        extended=bool(asked) and per_bot > previous.games_each and 1 in stored,
    )
    grown = replace(plan, bots=(*plan.bots, *entering), stages=(*plan.stages, stage))
    return seat_last_stage(grown, tables)


def count_stored_with(
    plan: Plan, stored: bytearray, bots: Iterable[int], without: Iterable[int]
) -> int:
    """Count the stored games that seat any of these `bots`, and none of those in `without`."""
    tables = list_tables(plan)
    selected = tables_with_any(tables, bots) & ~tables_with_any(tables, without)
    return int(np.frombuffer(stored, np.uint8)[1:][selected.repeat(GAMES_PER_TABLE)].sum())


def derive_next_seed(plan: Plan, secret: str, entering: Sequence[BotVersion]) -> str:
    """Derive the next stage's seed from the last one, the secret and the entering bots."""
    versions = [(bot.hash, bot.options) for bot in entering]
    return shuffle.next_seed(plan.stages[-1].seed, secret, versions)


def seat_last_stage(plan: Plan, tables: Tables) -> Plan:
    """Give the last stage the groups that make up each bot's games, after the earlier `tables`."""
    format, stage, active = schedule.format_of(plan), plan.stages[-1], plan.active
    earlier = stage.first_game - 1
    met = _count_meetings(plan, tables[: earlier // GAMES_PER_TABLE])
    missing = np.maximum(stage.games_each - GAMES_PER_TABLE * met.diagonal(), 0)
    due = -(-missing // games_per_group(format))
    # Check a lower bound on the number of games first: one game serves at most four bots.
    schedule.check_game_limit(earlier + int(missing.sum()) // 4, format)
    needs = CatchUpNeeds(due.tolist(), [bot in stage.entered for bot in active], met.tolist())
    groups = tuple(tuple(active[n] for n in each) for each in format.catch_up(needs, stage.seed))
    blocks, games = _length(plan, groups)
    schedule.check_game_limit(earlier + games, format)
    return plan.with_last_stage(groups=groups, block_count=blocks, game_count=games)


def has_consistent_length(plan: Plan, stage: Stage) -> bool:
    """Tell whether a stage's numbers of blocks and games are those of its groups."""
    if stage.groups is None:
        return stage.number == 1 and stage.game_count == stage.block_count * plan.games_per_block
    seatable = bool(plan.field) or all(len(group) == 4 for group in stage.groups)
    return seatable and (stage.block_count, stage.game_count) == _length(plan, stage.groups)


def _length(plan: Plan, groups: Sequence[Group]) -> tuple[int, int]:
    """Return the numbers of blocks and of games that these groups play."""
    format = schedule.format_of(plan)
    tables = sum(map(len, groups)) if plan.field else len(groups)
    return format.blocks_per_job * len(groups), games_per_group(format) * tables


def games_per_group(format: Format) -> int:
    return GAMES_PER_TABLE * format.blocks_per_job


def _count_meetings(plan: Plan, tables: Tables) -> npt.NDArray[np.int64]:
    """Count the tables that each two active bots share, except removed or cancelled ones."""
    counting = ~tables_with_any(tables, plan.removed)
    for games in plan.called_off:
        counting[table_slice(games[0], games[-1])] = False
    size = plan.entrants + 1
    # All other bots share the last row and column, which are then dropped.
    row_of = np.full(len(plan.bots), plan.entrants)
    row_of[plan.active] = np.arange(plan.entrants)
    rows = row_of[tables[counting]]
    pairs = (rows[:, :, None] * size + rows[:, None, :]).ravel()
    return np.bincount(pairs, minlength=size**2).reshape(size, size)[:-1, :-1]
