"""Read games with all that is needed to replay them or ask a bot again, but not the run's seed.

A feedback folder contains one GamePack file. docs/compatibility.md has the rules for its format.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arena.common.errors import InputError, did_you_mean
from arena.common.limits import MB, Limits
from arena.common.text import join_words, one_line
from arena.hearts import shuffle
from arena.hearts.record import GameRecord
from arena.hearts.rules import Rules
from arena.store import legacy, untrusted_runs
from arena.store.decoding import decode_file
from arena.store.games import StoredGame
from arena.store.plan import Plan, StoredStruct
from arena.store.run_database import RunStore, is_run

FILE = "games.msgpack"
FORMAT = 2
MAX_BYTES = 64 * MB


class PackedGame(StoredStruct, frozen=True):
    id: int
    names: tuple[str, str, str, str]
    seeds: tuple[int, int, int, int]
    """The bots' own seeds, from which the shuffles can't be derived."""
    record: GameRecord


class GamePack(StoredStruct, frozen=True):
    name: str
    rules: Rules
    limits: Limits
    options: dict[str, dict[str, Any]]
    """Each bot's options, by its name."""
    games: tuple[PackedGame, ...]
    owner: str = ""
    """The entrant whose feedback this is."""
    format: int = FORMAT
    sample_size: int | msgspec.UnsetType = msgspec.UNSET
    """The number of games that are a random sample, if not all the owner's games fit."""


def pack_game(plan: Plan, game: StoredGame) -> PackedGame:
    a, b, c, d = (plan.bots[bot].name for bot in game.bots)
    seed, shuffles = plan.stage_of(game.block).seed, plan.shuffles_of(game.id, game.block)
    w, x, y, z = (shuffle.bot_seed(seed, shuffles, seat) for seat in range(4))
    return PackedGame(game.id, (a, b, c, d), (w, x, y, z), game.record)


def find(folder: Path, number: int) -> tuple[GamePack, PackedGame]:
    """Read one game from a run's folder or a feedback folder."""
    if not is_feedback(folder):
        with RunStore(folder) as store:
            plan, stored = store.plan, store.game(number)
        game = pack_game(plan, stored)
        options = {plan.bots[bot].name: plan.bots[bot].options for bot in stored.bots}
        return GamePack(plan.name, plan.rules, plan.limits, options, (game,)), game
    pack = _read(folder)
    for game in pack.games:
        if game.id == number:
            return pack, game
    raise InputError(f"{folder} holds no game {number}. Its games.csv lists its games.")


def read_games(folder: Path, bot: str | None) -> Iterator[tuple[Rules, PackedGame, dict[str, Any]]]:
    """Yield the games of a run's folder or a feedback folder, or only those that `bot` is in.

    A run's games have extra fields: `block`, and after an update also `stage` and `versions`.
    """
    if is_feedback(folder):
        pack = _read(folder)
        _require_bot(
            bot, {pack.owner, *(name for game in pack.games for name in game.names)}, folder
        )
        yield from ((pack.rules, game, {}) for game in pack.games if bot in (None, *game.names))
        return
    with RunStore(folder) as store:
        plan = store.plan
        _require_bot(bot, {each.name for each in plan.bots}, folder)
        for stored in store.games():
            if bot in (None, *(game := pack_game(plan, stored)).names):
                extra: dict[str, Any] = {"block": stored.block}
                if plan.is_updated:
                    extra["stage"] = plan.stage_of(stored.block).number
                    extra["versions"] = [plan.versions[each] for each in stored.bots]
                yield plan.rules, game, extra


def find_owner(folder: Path) -> str | None:
    """Return the name of the entrant whose feedback folder this is, or None for a run."""
    return _read(folder).owner if is_feedback(folder) else None


def _require_bot(bot: str | None, names: set[str], folder: Path) -> None:
    if bot is not None and bot not in names:
        hint = did_you_mean(bot, names) or f" Its bots are {join_words(sorted(names), 12)}."
        raise InputError(f"{folder} has no bot `{one_line(bot)}`.{one_line(hint, 1200)}")


def is_feedback(folder: Path) -> bool:
    return not is_run(folder) and (folder / FILE).is_file()


def _read(folder: Path) -> GamePack:
    untrusted_runs.check_folder(folder)
    damaged = f"is damaged, or over the limit of {MAX_BYTES // MB} MB. Ask for it again."
    path, codec = folder / FILE, msgspec.msgpack
    pack = decode_file(path, GamePack, codec, newest=FORMAT, max_bytes=MAX_BYTES, damaged=damaged)
    games = (replace(game, record=legacy.migrate_record(game.record)) for game in pack.games)
    return replace(pack, games=tuple(games))
