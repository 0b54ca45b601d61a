"""Chooses the games that a page embeds."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from arena.limits import MB
from arena.report import pack, positions
from arena.stats.outcomes import Integers, Outcomes
from arena.stats.results import Results
from arena.store import Store
from arena.text import count

MOST_GAMES = 250
MOST_BYTES = 2 * MB
FAULTS_PER_BOT = 3
_OF_EACH_KIND = 5


@dataclass
class Highlights:
    reasons: dict[int, list[str]] = field(default_factory=dict)
    """By game, the most telling first."""
    data: list[str] = field(default_factory=list)
    """Each game's positions, as JSON that is safe inside a page."""


def choose(store: Store, results: Results) -> Highlights:
    wanted: dict[int, list[str]] = {}
    for game, reason in _candidates(results):
        if reason not in wanted.setdefault(game, []):
            wanted[game].append(reason)
    chosen, room = Highlights(), MOST_BYTES
    for number, reasons in itertools.islice(wanted.items(), MOST_GAMES):
        played = pack.played(store.plan, store.game(number))
        text = as_json(positions.of_game(played, store.plan.rules))
        if len(text) <= room:
            room -= len(text)
            chosen.reasons[number] = reasons
            chosen.data.append(text)
    return chosen


def as_json(value: object) -> str:
    return str(htmlsafe_json_dumps(value, separators=(",", ":")))


def best_to_worst(games: Outcomes, bot: int) -> Integers:
    """The ids of a bot's games: by place, then by its lead over the best of the others."""
    rows, seats = np.nonzero(games.bots == bot)
    others = np.where(games.bots[rows] == bot, np.inf, games.totals[rows]).min(axis=1)
    order = np.lexsort((games.points[rows, seats] - others, games.places[rows, seats]))
    ids: Integers = games.id[rows[order]]
    return ids


def _candidates(results: Results) -> Iterator[tuple[int, str]]:
    games, bots = results.stored, results.plan.bots
    if results.tally:
        for swing in results.tally.swings:
            yield swing.new_game, f"{bots[0].name} took {swing.new_points} in deal {swing.deal}"
            yield swing.old_game, f"{bots[1].name} took {swing.old_points} in deal {swing.deal}"
    clean = games.rows(games.forfeited.sum(axis=1) == 0)
    totals = np.sort(clean.totals, axis=1)
    for row in np.lexsort((totals[:, 3] - totals[:, 0], totals[:, 1] - totals[:, 0]))[
        :_OF_EACH_KIND
    ]:
        yield int(clean.id[row]), "a close finish"
    for row in np.argsort(-clean.moons, kind="stable")[:_OF_EACH_KIND]:
        if clean.moons[row]:
            yield int(clean.id[row]), count(int(clean.moons[row]), "moon")

    def forfeits(first: int, last: int) -> Iterator[tuple[int, str]]:
        for bot, faults in results.faults_by_bot.items():
            for game, _ in faults[first:last]:
                yield game, f"{bots[bot].name} forfeits"

    yield from forfeits(0, 1)
    for bot in results.standings.index:
        if len(ids := best_to_worst(games, bot)):
            yield int(ids[0]), f"the best of {bots[bot].name}"
            yield int(ids[-1]), f"the worst of {bots[bot].name}"
    yield from forfeits(1, FAULTS_PER_BOT)
