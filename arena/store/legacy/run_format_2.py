"""Convert a plan of run format 2.

That format had no kind: a `question` made a run a comparison, and `heats` made it a race. The
first stage was part of the plan itself, and the later ones were its `updates`.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from arena.store.decoding import Decoder
from arena.store.plan import GAMES_PER_TABLE, Plan, Stage, StoredStruct


class _Question(StoredStruct, frozen=True):
    metric: str
    margin: float


class _Heats(StoredStruct, frozen=True):
    tried: tuple[str, ...] = ()
    dropped: dict[int, int] = {}
    ended: int = 0
    winner: int = 0


class _Update(StoredStruct, frozen=True):
    started: str = msgspec.field(name="at")
    secret: str
    seed: str
    games_each: int
    entered: tuple[int, ...] = ()
    retired: tuple[int, ...] = ()
    withdrawn: tuple[int, ...] = ()
    called_off: tuple[tuple[int, int], ...] = ()
    extended: bool = False
    groups: tuple[tuple[int, ...], ...] = ()
    block_count: int = msgspec.field(default=0, name="blocks")
    game_count: int = msgspec.field(default=0, name="games")
    restored: tuple[int, ...] = ()


class _RemovedFields(StoredStruct, frozen=True):
    """The fields that `Plan` no longer has. All other fields have kept their names."""

    seed: str
    blocks: int
    earlier_blocks: tuple[int, ...] = ()
    begun: str = ""
    seed_drawn: bool = False
    updates: tuple[_Update, ...] = ()
    question: _Question | None = None
    heats: _Heats | None = None


_decode_removed = Decoder(_RemovedFields, msgspec.json)
_decode_plan = Decoder(Plan, msgspec.json)


def decode_plan(text: str) -> Plan:
    kept = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    removed = {key: kept.pop(key) for key in _RemovedFields.__struct_fields__ if key in kept}
    old = _decode_removed(msgspec.json.encode(removed))
    kind, settings = "tournament", dict[str, Any]()
    if old.question:
        kind, settings = "comparison", asdict(old.question)
    if old.heats:
        kind, settings = "race", settings | {"tried": old.heats.tried}
    added = {"kind": kind, "settings": settings, "stages": ()}
    # The first release stored no estimator, and used number 1.
    plan = _decode_plan(msgspec.json.encode({"estimator": 1} | kept | added))
    stages = itertools.accumulate(old.updates, _next_stage, initial=_first_stage(plan, old))
    return replace(plan, stages=tuple(stages))


def _first_stage(plan: Plan, old: _RemovedFields) -> Stage:
    bots = plan.bots[: len(plan.bots) - sum(len(update.entered) for update in old.updates)]
    entrants = sum(bot.ranked for bot in bots)
    # Against a field, each entrant has a table of its own. Otherwise four share one.
    tables, entrants_per_table = (entrants, 1) if entrants < len(bots) else (1, 4)
    block_size = GAMES_PER_TABLE * tables
    return Stage(
        started=old.begun,
        seed=old.seed,
        seed_drawn=old.seed_drawn if old.begun else None,
        entered=tuple(range(len(bots))),
        block_count=old.blocks,
        game_count=old.blocks * block_size,
        games_each=old.blocks * block_size * entrants_per_table // max(entrants, 1),
        called_off=tuple(_games_sat_out(old.heats, entrants, old.blocks)) if old.heats else (),
        earlier_game_counts=tuple(blocks * block_size for blocks in old.earlier_blocks),
    )


def _next_stage(previous: Stage, update: _Update) -> Stage:
    fields = asdict(update)
    fields["called_off"] = tuple((first, last + 1, 1) for first, last in update.called_off)
    return Stage(
        **fields,
        number=previous.number + 1,
        first_block=previous.blocks.stop,
        first_game=previous.games.stop,
    )


def _games_sat_out(heats: _Heats, entrants: int, blocks: int) -> Iterator[tuple[int, int, int]]:
    if not {heats.winner, *heats.dropped} <= {*range(entrants)}:
        raise msgspec.ValidationError("the race names a bot that is none of its candidates")
    size = GAMES_PER_TABLE * entrants
    for bot in range(entrants):
        raced = 0 if heats.tried and not bot else heats.dropped.get(bot, heats.ended or blocks)
        last = min(heats.ended, blocks) if heats.winner and bot in (0, heats.winner) else blocks
        for game in range(1, GAMES_PER_TABLE + 1) if raced < last else ():
            yield raced * size + GAMES_PER_TABLE * bot + game, last * size + 1, size
