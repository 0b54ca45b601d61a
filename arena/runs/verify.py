"""Checks a run from its seed up: the bots' copies, the seating, every game, and the CSV files."""

import itertools
from collections.abc import Iterator
from functools import partial

from arena.entries import contents
from arena.formats import schedule
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.hearts.script import ScriptedPlayer
from arena.progress import Progress
from arena.report.csvfiles import csv_text, tables
from arena.stats.analysis import analyse
from arena.store.database import Store
from arena.store.folder import BOTS
from arena.store.plan import Plan, StoredGame


def problems(store: Store, progress: Progress) -> Iterator[str]:
    plan = store.plan
    for bot in plan.bots:
        try:
            same = (
                contents.digest(contents.everything_in(store.folder / BOTS / bot.folder))
                == bot.hash
            )
        except contents.BrokenEntry:
            same = False
        if not same:
            yield f"{BOTS}/{bot.folder} is missing or is not the bot that was entered."

    stored, forfeits, _ = store.counts()
    fixtures = itertools.chain.from_iterable(schedule.blocks(plan))
    sound = True
    for checked, game in enumerate(store.games(), start=1):
        due = next((fixture for fixture in fixtures if fixture.id >= game.id), None)
        if due != (game.id, game.block, game.bots):
            problem: str | None = "its seating or block is not the schedule's"
        else:
            problem = _referee_again(plan, game)
        if problem:
            sound = False
            yield f"Game {game.id}: {problem}."
        progress.games(checked, stored, forfeits)

    if sound:
        for name, table in tables(analyse(plan, store.games())).items():
            path = store.folder / f"{name}.csv"
            if not path.is_file() or path.read_bytes() != csv_text(table).encode():
                yield (
                    f"{path.name} is missing or does not follow from the stored games. "
                    "`arena report` writes it again."
                )


def _referee_again(plan: Plan, game: StoredGame) -> str | None:
    record = game.record
    hands_for = partial(shuffle.hands, plan.seed, game.block)
    for number, deal in enumerate(record.deals, start=1):
        if deal.hands != hands_for(number):
            return f"deal {number} is not the shuffle that the seed gives"
    players = [ScriptedPlayer(record, seat) for seat in range(4)]
    try:
        again = play_game(Game(plan.rules, hands_for), players, [0] * 4)
    except IndexError:
        return "the record is cut short or holds something that is no card"
    for fault in again.faults:
        if fault not in record.faults:
            return f"in deal {fault.deal}, seat {fault.seat} {fault.message}"
    for field in record._fields:
        if getattr(again, field) != getattr(record, field):
            return f"the stored {field} are not what the rules give"
    return None
