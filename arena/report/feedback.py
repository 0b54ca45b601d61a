"""Write a feedback folder for each entrant. It contains no other bot's output, and no seed."""

import itertools
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import pandas as pd

from arena.common import disk
from arena.common.limits import MB
from arena.common.text import safe_name, to_nfc
from arena.hearts import shuffle
from arena.report import csv_files, feedback_readme, logs
from arena.report.profiles import Profile
from arena.report.public_view import as_seen_from, public_names
from arena.store import game_pack
from arena.store.game_pack import GamePack, PackedGame
from arena.store.plan import Plan
from arena.store.run_database import RunStore
from arena.store.text_limits import FORFEIT_LOGS, TextBudget, strip_bot_text

FOLDER = "feedback"
MAX_GAMES = 500
_EXTREMES = 25
"""The number of a bot's best games, and of its worst, that are always kept."""
_MAX_BYTES = game_pack.MAX_BYTES // 2
MAX_TEXT_BYTES = 24 * MB
_PER_BOT_TABLES = "standings head_to_head stats timing faults differences versions".split()
_README = "README.txt"
_Tables = dict[str, pd.DataFrame]


def build_writers(
    store: RunStore,
    tables: _Tables,
    profiles: list[Profile],
    readmes: dict[str, str],
    folders: dict[str, str],
) -> Iterator[Callable[[], None]]:
    """Yield a function for each of the `readmes`, which writes the folder of the bot of that name.

    Only the bots in `profiles` get their games. A withdrawn bot gets no new folder.
    """
    plan, by_name = store.plan, {profile.bot.name: profile for profile in profiles}
    withdrawn = {each.name for each in plan.withdrawn} - {each.name for each in plan.skipped}
    for name, readme in readmes.items():
        folder = store.folder / FOLDER / folders[name]
        if name in by_name:
            yield partial(_write_folder, store, tables, by_name[name], readme, folder)
        elif name not in withdrawn or folder.is_dir():
            yield partial(_write_readme_only, folder, readme)


def clear_other_folders(run: Path, kept: Collection[str]) -> None:
    """Remove arena's own files from every other feedback folder, and the folder if that is all."""
    for folder in (run / FOLDER).glob("*/"):
        if folder.is_dir() and to_nfc(folder.name) not in kept:
            _remove_games(folder)
            disk.remove(folder / _README)
            for empty in (folder / "logs", folder):
                with suppress(OSError):
                    empty.rmdir()


def _write_readme_only(folder: Path, readme: str) -> None:
    _remove_games(folder)
    disk.write(folder / _README, readme)


def _remove_games(folder: Path) -> None:
    for file in (game_pack.FILE, *(f"{table}.csv" for table in (*_PER_BOT_TABLES, "games"))):
        disk.remove(folder / file)
    _remove_logs(folder, keep=())


def name_folders(plan: Plan) -> dict[str, str]:
    """Map each name to its folder. An entrant keeps the folder of their first version."""
    folders = {bot.name: bot.folder for bot in reversed(plan.bots)}
    taken = {bot.folder.casefold() for bot in plan.bots}
    for each in (*plan.skipped, *plan.withdrawn):
        folders[each.name] = folders.get(each.name) or safe_name(each.name, taken)
    return folders


def _write_folder(
    store: RunStore, tables: _Tables, profile: Profile, readme: str, folder: Path
) -> None:
    plan, bot, budget = store.plan, profile.bot, TextBudget(MAX_TEXT_BYTES, _size)
    names = public_names(plan) | {bot.name: bot.name}
    forfeits = {game for game, _ in profile.faults}
    order = sorted(profile.games, key=lambda game: sample_key(game, game in forfeits))
    games = _select_games(store, profile, order, budget, names)
    pack = GamePack(plan.name, plan.rules, plan.limits, {bot.name: bot.options}, games, bot.name)
    if len(games) < len(order) or len(games) == MAX_GAMES:
        sample = itertools.takewhile({game.id for game in games}.__contains__, order)
        pack = msgspec.structs.replace(pack, sample_size=len([*sample]))
    disk.write(folder / game_pack.FILE, msgspec.msgpack.encode(pack))
    per_bot = (name for name in _PER_BOT_TABLES if name in tables)
    chosen = {name: tables[name][tables[name]["bot"] == bot.name] for name in per_bot}
    chosen["games"] = tables["games"][tables["games"]["game"].isin([game.id for game in games])]
    for name, rows in chosen.items():
        shown = _anonymise(rows, names) if plan.report == "anonymous" else rows
        disk.write(folder / f"{name}.csv", csv_files.file_content(name, shown))
    _remove_logs(folder, keep=[bot.folder])
    logs.write_bot(store, profile.number, folder)
    readme += feedback_readme.describe_folder(profile, games)
    if budget.exceeded:
        readme += f"Its notes exceed {MAX_TEXT_BYTES // MB} MB, so some games here lack them.\n"
    disk.write(folder / _README, readme)


def _anonymise(rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """Replace names by pseudonyms, and sort again so that the order reveals no real name."""
    others = [column for column in ("opponent", "other") if column in rows]
    rows = rows.assign(**{column: rows[column].map(names) for column in ("bot", *others)})
    return rows.sort_values(others) if others else rows


def _remove_logs(folder: Path, keep: Collection[str]) -> None:
    """Remove the logs of other versions. They remain in the run's own `logs` folder."""
    for path in (folder / "logs").glob("*/"):
        if path.name not in keep:
            disk.remove_folder(path)


def _size(value: object) -> int:
    return len(msgspec.msgpack.encode(value))


def sample_key(game: int, forfeited: bool) -> tuple[bool, int]:
    """Return a game's sort key in a bot's sample: a fixed random order, with its forfeits last."""
    return forfeited, shuffle.bot_seed("review", game, 0)


def _select_games(
    store: RunStore, profile: Profile, order: list[int], budget: TextBudget, names: dict[str, str]
) -> tuple[PackedGame, ...]:
    """Return the bot's games that fit: first forfeits, then its worst and best, then a sample."""
    extremes = zip(reversed(profile.games), profile.games[:_EXTREMES], strict=False)
    wanted = [game for game, _ in profile.faults[:FORFEIT_LOGS]]
    wanted += [game for pair in extremes for game in pair] + order
    games, bytes_left = [], _MAX_BYTES
    for number in list(dict.fromkeys(wanted))[:MAX_GAMES]:
        game = store.game(number)
        record = as_seen_from(game.bots.index(profile.number), game.record)
        bytes_left -= _size(strip_bot_text(record))
        if bytes_left < 0:
            break
        played = game_pack.pack_game(store.plan, game)
        shown = tuple(names[name] for name in played.names)
        games.append(msgspec.structs.replace(played, names=shown, record=budget.fit(record, shown)))
    return tuple(sorted(games, key=lambda game: game.id))
