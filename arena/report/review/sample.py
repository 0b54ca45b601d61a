"""Chooses the games of a review, and keeps of them what the bot's author may see."""

import heapq
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common.errors import InputError, did_you_mean
from arena.common.text import count, listing, one_line, safe_name
from arena.report import feedback
from arena.report.public_view import as_seen_from, names_for_others
from arena.store import game_pack
from arena.store.database import RunStore, is_run, stored_plan
from arena.store.game_pack import GamePack, PackedGame


class Sample(NamedTuple):
    source: GamePack
    """It has the bot as its owner."""
    folder: Path
    """Where its review goes by default."""
    cautions: list[str]


class _Place(NamedTuple):
    """The ranked or else the latest version comes first, then what it finished.

    More games add to fewer.
    """

    age: int
    lot: tuple[bool, int]


def of(run: Path, given: str | None, games: int) -> Sample:
    bot = _name_in(run, given)
    seen: Counter[tuple[int, bool]] = Counter()
    ranked = _ranked_version(run, bot)

    def placed() -> Iterator[tuple[_Place, PackedGame]]:
        for _, game, in_run in game_pack.all_in(run, bot):
            seat = game.names.index(bot)
            version = in_run["versions"][seat] if "versions" in in_run else 1
            age = -sys.maxsize if version == ranked else -version
            forfeited = any(fault.seat == seat for fault in game.record.faults)
            seen[age, forfeited] += 1
            yield _Place(age, feedback.lot(game.id, forfeited)), game

    first = heapq.nsmallest(games, placed(), key=lambda each: each[0])
    age = first[0][0].age
    source, _ = game_pack.find(run, first[0][1].id)
    # The folder's other games were kept for being extremes, and would distort the costs.
    first = first[: source.sample_size or None]
    chosen = sorted((game for place, game in first if place.age == age), key=lambda game: game.id)
    forfeits, played = seen[age, True], seen[age, True] + seen[age, False]
    cautions = []
    if forfeits:
        cautions.append(
            f"It forfeited {forfeits:,} of its {count(played, 'game')}, and each is a last place "
            "that this review does not count. faults.csv says why."
        )
    names: dict[str, str] = {}
    folder = safe_name(bot, set())
    if is_run(run):
        with RunStore(run) as store:
            names = names_for_others(store.plan) | {bot: bot}
            folder = next(each.folder for each in store.plan.bots if each.name == bot)
    elif len(source.games) >= feedback.MOST_GAMES and not source.sample_size:
        cautions.append(
            "An earlier arena wrote this folder, and kept only the best and the worst games, "
            "whose costs are not typical. The organiser's `arena report` writes a fair sample."
        )
    shown = tuple(_as_shown(game, game.names.index(bot), names) for game in chosen)
    return Sample(replace(source, owner=bot, games=shown), run / "review" / folder, cautions)


def _ranked_version(run: Path, bot: str) -> int | None:
    """Return the number of the bot's version in the standings. A restored one is not the latest."""
    plan = stored_plan(run)
    places = [place for place in plan.active if plan.bots[place].name == bot] if plan else []
    return plan.versions[places[0]] if plan and places else None


def _name_in(run: Path, given: str | None) -> str:
    """Of a bot that has games there. `given` may be the path that it was entered by."""
    if given and not _holds_games(run) and _holds_games(Path(given)):
        raise InputError("Give the run first, and then the bot: `arena review RUN BOT`.")
    wanted = given or game_pack.owner_of(run) or ""
    names = {name for _, game, _ in game_pack.all_in(run, None) for name in game.names}
    path = Path(wanted)
    for name in (wanted, path.name, path.stem, path.parent.name):
        if name in names:
            return name
    if not names:
        raise InputError(f"{run} holds no game yet. Review it once some have been played.")
    known = listing([f'"{one_line(name)}"' for name in sorted(names)], 12)
    hint = did_you_mean(wanted, names) if len(names) > 12 else ""
    absent = f"{run} holds no game of `{one_line(wanted)}`.{one_line(hint)} " if wanted else ""
    raise InputError(f"{absent}Name one of its bots: {known}.")


def _holds_games(folder: Path) -> bool:
    return is_run(folder) or game_pack.is_feedback(folder)


def _as_shown(game: PackedGame, seat: int, names: dict[str, str]) -> PackedGame:
    shown = tuple(names.get(name, name) for name in game.names)
    return replace(game, names=shown, record=as_seen_from(seat, game.record))
