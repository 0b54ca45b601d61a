"""Plays a comparison: a gauntlet of two that stops at its verdict."""

import itertools
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from arena.config import lineup
from arena.config.lineup import Entry
from arena.config.settings import Config
from arena.errors import InputError
from arena.formats import GAUNTLET, schedule
from arena.progress import Progress
from arena.report import wording
from arena.runs import runner
from arena.stats.comparison import Pairing
from arena.stats.sequential import BLOCKS_PER_LOOK
from arena.store import folder
from arena.store.database import decode_game
from arena.store.plan import Plan, Question, StoredGame
from arena.text import safe_name

GAMES_PER_BLOCK = 8
DEFAULT_MAX_GAMES = 19_200


def line_up(config: Config, new: Entry, old: Entry, field: Sequence[Entry]) -> Config:
    """Two bots of one name, or of a name that the field has, are told apart."""
    field = lineup.as_field(list(field))
    if new.name == old.name or {new.name, old.name} & {each.name for each in field}:
        new, old = (
            replace(new, name=f"{new.name[:70]} (new)"),
            replace(old, name=f"{old.name[:70]} (old)"),
        )
    return replace(
        config,
        name=f"{new.name} vs {old.name}",
        format=GAUNTLET,
        bots=(new, old),
        field=tuple(field),
        games_per_bot=None,
        rank_by="score",
    )


def new_folder(name: str, out: Path | None) -> Path:
    """A folder that no other call has. One that the user names is used if it is new or empty."""
    if out and not (out.is_dir() and any(out.iterdir())):
        return out
    plain = safe_name(re.sub(r"[ ()]+", "-", name), set())
    if out and not folder.holds_run(out):
        parent, stem = out, plain
    elif out:
        parent, stem = out.absolute().parent, out.absolute().name
    else:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        parent, stem = Path("results"), f"{plain}-{stamp}"
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = parent / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            return path
    raise AssertionError


def play(
    config: Config,
    question: Question,
    max_games: int,
    out: Path,
    cluster: str | None,
    progress: Progress,
) -> None:
    if not GAMES_PER_BLOCK <= max_games <= schedule.MAX_GAMES:
        raise InputError(
            f"The most games must be from {GAMES_PER_BLOCK} (one block) to {schedule.MAX_GAMES:,}."
        )

    def amend(plan: Plan) -> Plan:
        by_name = {bot.name: bot for bot in plan.bots}
        bots = tuple(by_name[each.name] for each in (*config.bots, *config.field))
        return structs.replace(
            plan, bots=bots, blocks=max_games // GAMES_PER_BLOCK, question=question
        )

    pairing = Pairing(question, config.rules)
    waiting: defaultdict[int, list[StoredGame]] = defaultdict(list)
    with runner.opened(config, out, runner.Choices(cluster=cluster), progress, amend) as run:
        with closing(run.play(progress)) as batches:
            for result in itertools.chain.from_iterable(batches):
                waiting[result.block].append(decode_game(result.game))
                looks = pairing.blocks // BLOCKS_PER_LOOK
                while len(waiting[pairing.blocks + 1]) == GAMES_PER_BLOCK:
                    pairing.add(sorted(waiting.pop(pairing.blocks + 1), key=lambda game: game.id))
                if pairing.blocks // BLOCKS_PER_LOOK > looks:
                    progress.estimate(
                        wording.interval(pairing.estimate(question.metric), question.metric)
                    )
                    if pairing.decision()[0] != "undecided":
                        break
        # Workers run ahead of the verdict by chance. Dropping those games makes the run repeatable.
        run.store.replace_plan(structs.replace(run.store.plan, blocks=pairing.decision()[1]))
