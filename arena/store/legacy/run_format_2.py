"""Convert a plan of run format 2.

That format had no kind: a `question` made a run a comparison, and `heats` made it a race. The
first stage was part of the plan itself, and the later ones were its `updates`.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import asdict

from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.store.decoding import Decoder
from arena.store.plan import (
    GAMES_PER_TABLE,
    Audience,
    BotVersion,
    Plan,
    SkippedEntry,
    Stage,
    StoredStruct,
)


class _Question(StoredStruct, frozen=True):
    metric: str
    margin: float


class _Heats(StoredStruct, frozen=True):
    tried: tuple[str, ...] = ()
    dropped: dict[int, int] = {}
    ended: int = 0
    winner: int = 0


class _Update(StoredStruct, frozen=True):
    at: str
    secret: str
    seed: str
    games_each: int
    entered: tuple[int, ...] = ()
    retired: tuple[int, ...] = ()
    withdrawn: tuple[int, ...] = ()
    called_off: tuple[tuple[int, int], ...] = ()
    extended: bool = False
    groups: tuple[tuple[int, ...], ...] = ()
    blocks: int = 0
    games: int = 0
    restored: tuple[int, ...] = ()


class _Plan(StoredStruct, frozen=True):
    name: str
    format: str
    seed: str
    rules: Rules
    limits: Limits
    bots: tuple[BotVersion, ...]
    blocks: int
    rank_by: str = "score"
    version: str = ""
    shuffle_method: int = 1
    unsandboxed: str = ""
    skipped: tuple[SkippedEntry, ...] = ()
    earlier_blocks: tuple[int, ...] = ()
    question: _Question | None = None
    passed_over: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    earlier_rank_by: tuple[str, ...] = ()
    estimator: int = 1
    withdrawn: tuple[SkippedEntry, ...] = ()
    sandboxes: tuple[str, ...] = ()
    gaps: dict[str, str] = {}
    begun: str = ""
    seed_drawn: bool = False
    is_open: bool = False
    updates: tuple[_Update, ...] = ()
    rejected: tuple[SkippedEntry, ...] = ()
    report: Audience = "full"
    pseudonyms: dict[str, str] = {}
    heats: _Heats | None = None


_decode = Decoder(_Plan, msgspec.json)


def decode_plan(text: str) -> Plan:
    old = _decode(text)
    kind, settings = "tournament", dict[str, Any]()
    if old.question:
        kind, settings = "comparison", asdict(old.question)
    if old.heats:
        kind, settings = "race", settings | {"tried": list(old.heats.tried)}
    stages = [_first_stage(old)]
    for update in old.updates:
        stages.append(_next_stage(stages[-1], update))
    return Plan(**_shared_fields(old, Plan), kind=kind, settings=settings, stages=tuple(stages))


def _first_stage(old: _Plan) -> Stage:
    bots = old.bots[: len(old.bots) - sum(len(update.entered) for update in old.updates)]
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
    fields = _shared_fields(update, Stage)
    fields["called_off"] = tuple((first, last + 1, 1) for first, last in update.called_off)
    return Stage(
        **fields,
        number=previous.number + 1,
        started=update.at,
        first_block=previous.blocks.stop,
        block_count=update.blocks,
        first_game=previous.games.stop,
        game_count=update.games,
    )


def _games_sat_out(heats: _Heats, entrants: int, blocks: int) -> Iterator[tuple[int, int, int]]:
    size = GAMES_PER_TABLE * entrants
    for bot in range(entrants):
        raced = 0 if heats.tried and not bot else heats.dropped.get(bot, heats.ended or blocks)
        last = min(heats.ended, blocks) if heats.winner and bot in (0, heats.winner) else blocks
        for game in range(1, GAMES_PER_TABLE + 1) if raced < last else ():
            yield raced * size + GAMES_PER_TABLE * bot + game, last * size + 1, size


def _shared_fields(old: StoredStruct, new: type[StoredStruct]) -> dict[str, Any]:
    """Return the fields that today's type still stores under the same name."""
    names = dict(zip(new.__struct_encode_fields__, new.__struct_fields__, strict=True))
    return {names[key]: value for key, value in asdict(old).items() if key in names}
