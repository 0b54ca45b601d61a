"""Games with all that it takes to show them or put them to a bot again, but not the run's seed.

A feedback folder holds one Pack in a file. docs/compatibility.md has the rules for its format.
"""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arena.errors import InputError
from arena.hearts import shuffle
from arena.hearts.record import GameRecord
from arena.hearts.rules import Rules
from arena.limits import MB, Limits
from arena.store import migration, received
from arena.store.database import Store, is_run
from arena.store.decoding import from_file
from arena.store.plan import Plan, Stored, StoredGame

FILE = "games.msgpack"
FORMAT = 2
MAX_BYTES = 64 * MB


class Played(Stored, frozen=True):
    id: int
    names: tuple[str, str, str, str]
    seeds: tuple[int, int, int, int]
    """The bots' own, which give no way to the shuffles."""
    record: GameRecord


class Pack(Stored, frozen=True):
    name: str
    rules: Rules
    limits: Limits
    options: dict[str, dict[str, Any]]
    """By bot."""
    games: tuple[Played, ...]
    owner: str = ""
    """The entrant whose feedback this is."""
    format: int = FORMAT


def played(plan: Plan, game: StoredGame) -> Played:
    a, b, c, d = (plan.bots[bot].name for bot in game.bots)
    seed = plan.stage_of(game.block).seed
    w, x, y, z = (shuffle.bot_seed(seed, game.block, seat) for seat in range(4))
    return Played(game.id, (a, b, c, d), (w, x, y, z), game.record)


def find(folder: Path, number: int) -> tuple[Pack, Played]:
    """One game from a run's folder or a feedback folder."""
    if is_run(folder) or not (folder / FILE).is_file():
        with Store(folder) as reader:
            plan, stored = reader.plan, reader.game(number)
        game = played(plan, stored)
        options = {plan.bots[bot].name: plan.bots[bot].options for bot in stored.bots}
        return Pack(plan.name, plan.rules, plan.limits, options, (game,)), game
    received.check_folder(folder)
    pack = _read(folder / FILE)
    for game in pack.games:
        if game.id == number:
            return pack, replace(game, record=migration.of_record(game.record))
    raise InputError(f"{folder} holds no game {number}. Its games.csv lists its games.")


def _read(path: Path) -> Pack:
    damaged = f"is damaged, or over the limit of {MAX_BYTES // MB} MB. Ask for it again."
    return from_file(
        path, Pack, msgspec.msgpack, newest=FORMAT, most_bytes=MAX_BYTES, damaged=damaged
    )
