"""A folder for each entrant, fit to hand to them: nothing of other bots' output, and no seed."""

import itertools
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

import msgspec
import pandas as pd

from arena.common import disk
from arena.common.limits import MB
from arena.common.text import safe_name
from arena.hearts import shuffle
from arena.report import csv_files, feedback_readme, logs
from arena.report.profiles import Profile
from arena.report.public_view import as_seen_from, names_for_others
from arena.stats.analysis import Analysis
from arena.store import game_pack
from arena.store.database import RunStore
from arena.store.game_pack import GamePack, PackedGame
from arena.store.plan import Plan
from arena.store.text_limits import FORFEIT_LOGS, Shares, wordless

FOLDER = "feedback"
MOST_GAMES = 500
_EXTREMES = 25
"""How many of its best games are always kept, and how many of its worst."""
_MOST_BYTES = game_pack.MAX_BYTES // 2
MOST_WORD_BYTES = 24 * MB
_OWN_TABLES = "standings head_to_head stats timing faults differences versions".split()
_LETTER = "README.txt"


def steps(
    store: RunStore, analysis: Analysis, tables: dict[str, pd.DataFrame], everyone: list[Profile]
) -> Iterator[Callable[[], None]]:
    """Each writes one folder."""
    plan = store.plan
    folders = {name: store.folder / FOLDER / each for name, each in _folders(plan).items()}
    for profile in everyone[: plan.entrants]:
        yield partial(_write_own, store, analysis, tables, profile, folders[profile.bot.name])
    absent = {each.name: feedback_readme.removed(plan, each) for each in plan.withdrawn}
    absent = {name: text for name, text in absent.items() if folders[name].is_dir()}
    absent |= {each.name: feedback_readme.left_out(plan, each) for each in plan.skipped}
    for name in absent.keys() - {profile.bot.name for profile in everyone}:
        yield partial(_write_only_letter, folders[name], absent[name])


def _write_only_letter(folder: Path, letter: str) -> None:
    for file in (game_pack.FILE, *(f"{table}.csv" for table in (*_OWN_TABLES, "games"))):
        disk.remove(folder / file)
    _remove_logs(folder, but=())
    disk.write(folder / _LETTER, letter)


def _folders(plan: Plan) -> dict[str, str]:
    """By name. An entrant keeps the folder of their first version."""
    found = {bot.name: bot.folder for bot in reversed(plan.bots)}
    taken = {bot.folder.casefold() for bot in plan.bots}
    for each in (*plan.skipped, *plan.withdrawn):
        found[each.name] = found.get(each.name) or safe_name(each.name, taken)
    return found


def _write_own(
    store: RunStore,
    analysis: Analysis,
    tables: dict[str, pd.DataFrame],
    profile: Profile,
    folder: Path,
) -> None:
    plan, bot, shares = store.plan, profile.bot, Shares(MOST_WORD_BYTES, _size)
    names = names_for_others(plan) | {bot.name: bot.name}
    drawn = _in_order_of_lots(profile)
    games = _games(store, profile, drawn, shares, names)
    own = GamePack(plan.name, plan.rules, plan.limits, {bot.name: bot.options}, games, bot.name)
    if len(games) < len(drawn) or len(games) == MOST_GAMES:
        sample = itertools.takewhile({game.id for game in games}.__contains__, drawn)
        own = msgspec.structs.replace(own, sample_size=len([*sample]))
    disk.write(folder / game_pack.FILE, msgspec.msgpack.encode(own))
    chosen = {name: tables[name][tables[name]["bot"] == bot.name] for name in _OWN_TABLES}
    chosen["games"] = tables["games"][tables["games"]["game"].isin([game.id for game in games])]
    for name, rows in chosen.items():
        shown = _disguised(rows, names) if plan.report == "anonymous" else rows
        disk.write(folder / f"{name}.csv", csv_files.file_content(name, shown))
    _remove_logs(folder, but=[bot.folder])
    logs.write_own(store, profile.number, folder)
    letter = feedback_readme.ranked(store.folder, analysis, profile, games)
    if shares.exceeded:
        letter += f"Its notes pass {MOST_WORD_BYTES // MB} MB, so some games here lack them.\n"
    disk.write(folder / _LETTER, letter)


def _disguised(rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """Sorted again, since the order of the true names would give them away."""
    others = [column for column in ("opponent", "other") if column in rows]
    rows = rows.assign(**{column: rows[column].map(names) for column in ("bot", *others)})
    return rows.sort_values(others) if others else rows


def _remove_logs(folder: Path, but: Collection[str]) -> None:
    """Those of earlier versions stay in the run's own `logs`."""
    for path in (folder / "logs").glob("*/"):
        if path.name not in but:
            disk.remove_folder(path)


def _size(value: object) -> int:
    return len(msgspec.msgpack.encode(value))


def lot(game: int, forfeited: bool) -> tuple[bool, int]:
    """Return a game's sort key in a bot's sample: a fixed random order, with its forfeits last."""
    return forfeited, shuffle.bot_seed("review", game, 0)


def _in_order_of_lots(profile: Profile) -> list[int]:
    forfeits = {game for game, _ in profile.faults}
    return sorted(profile.games, key=lambda game: lot(game, game in forfeits))


def _games(
    store: RunStore, profile: Profile, drawn: list[int], shares: Shares, names: dict[str, str]
) -> tuple[PackedGame, ...]:
    """Return all its games, or its first forfeits, its worst and best, and the first `drawn`."""
    extremes = zip(reversed(profile.games), profile.games[:_EXTREMES], strict=False)
    wanted = [game for game, _ in profile.faults[:FORFEIT_LOGS]]
    wanted += [game for pair in extremes for game in pair] + drawn
    games, room = [], _MOST_BYTES
    for number in list(dict.fromkeys(wanted))[:MOST_GAMES]:
        game = store.game(number)
        record = as_seen_from(game.bots.index(profile.number), game.record)
        room -= _size(wordless(record))
        if room < 0:
            break
        played = game_pack.played(store.plan, game)
        shown = tuple(names[name] for name in played.names)
        games.append(msgspec.structs.replace(played, names=shown, record=shares.fit(record, shown)))
    return tuple(sorted(games, key=lambda game: game.id))
