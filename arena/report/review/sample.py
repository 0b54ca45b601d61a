"""Choose the games for a review, and remove from them what the bot's author may not see."""

import heapq
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common.errors import InputError, did_you_mean
from arena.common.text import count, join_words, one_line, safe_name
from arena.report import feedback
from arena.report.public_view import as_seen_from, public_names
from arena.store import game_pack, legacy
from arena.store.game_pack import GamePack, PackedGame
from arena.store.plan import Plan
from arena.store.run_database import is_run, stored_plan


class Sample(NamedTuple):
    source: GamePack
    """The chosen games, with the bot as their owner."""
    folder: Path
    """The default folder for the review."""
    cautions: list[str]


def choose(run: Path, bot_name: str | None, games: int) -> Sample:
    """Choose up to `games` games of the bot's ranked version, or else of its latest.

    Games that it finished come before forfeits, and a larger sample contains every smaller one.
    """
    bot = _resolve_name(run, bot_name)
    counts: Counter[tuple[int, bool]] = Counter()
    plan = stored_plan(run)
    ranked = _ranked_version(plan, bot) if plan else None

    def keyed_games() -> Iterator[tuple[int, tuple[bool, int], PackedGame]]:
        for _, game, run_fields in game_pack.read_games(run, bot):
            seat = game.names.index(bot)
            version = run_fields["versions"][seat] if "versions" in run_fields else 1
            age = -sys.maxsize if version == ranked else -version
            forfeited = any(fault.seat == seat for fault in game.record.faults)
            counts[age, forfeited] += 1
            yield age, feedback.sample_key(game.id, forfeited), game

    first = heapq.nsmallest(games, keyed_games(), key=lambda each: each[:2])
    age, _, first_game = first[0]
    source, _ = game_pack.find(run, first_game.id)
    # Use only a feedback folder's random sample: its best and worst games would bias the costs.
    first = first[: source.sample_size or None]
    chosen = sorted((game for each, _, game in first if each == age), key=lambda game: game.id)
    forfeits, played = counts[age, True], counts[age, True] + counts[age, False]
    cautions = []
    if forfeits:
        cautions.append(
            f"It forfeited {forfeits:,} of its {count(played, 'game')}, and each is a last place "
            "that this review does not count. faults.csv says why."
        )
    names: dict[str, str] = {}
    folder = safe_name(bot, set())
    if plan:
        names = public_names(plan) | {bot: bot}
        folder = next(each.folder for each in plan.bots if each.name == bot)
    elif len(source.games) >= legacy.MAX_FEEDBACK_GAMES and not source.sample_size:
        cautions.append(
            "An earlier arena wrote this folder, and kept only the best and the worst games, "
            "whose costs are not typical. The organiser's `arena report` writes a fair sample."
        )
    shown = tuple(_redact(game, game.names.index(bot), names) for game in chosen)
    return Sample(replace(source, owner=bot, games=shown), run / "review" / folder, cautions)


def _ranked_version(plan: Plan, bot: str) -> int | None:
    """Return the bot's ranked version number, which after a restore is not its latest."""
    return next((plan.versions[i] for i in plan.active if plan.bots[i].name == bot), None)


def _resolve_name(run: Path, given: str | None) -> str:
    """Return the name of a bot that has games in the run. `given` may be its entry's path."""
    if given and not _holds_games(run) and _holds_games(Path(given)):
        raise InputError("Give the run first, and then the bot: `arena review RUN BOT`.")
    wanted = given or game_pack.find_owner(run) or ""
    names = {name for _, game, _ in game_pack.read_games(run, None) for name in game.names}
    path = Path(wanted)
    for name in (wanted, path.name, path.stem, path.parent.name):
        if name in names:
            return name
    if not names:
        raise InputError(f"{run} holds no game yet. Review it once some have been played.")
    known = join_words([f'"{one_line(name)}"' for name in sorted(names)], 12)
    hint = did_you_mean(wanted, names) if len(names) > 12 else ""
    absent = f"{run} holds no game of `{one_line(wanted)}`.{one_line(hint)} " if wanted else ""
    raise InputError(f"{absent}Name one of its bots: {known}.")


def _holds_games(folder: Path) -> bool:
    return is_run(folder) or game_pack.is_feedback(folder)


def _redact(game: PackedGame, seat: int, names: dict[str, str]) -> PackedGame:
    shown = tuple(names.get(name, name) for name in game.names)
    return replace(game, names=shown, record=as_seen_from(seat, game.record))
