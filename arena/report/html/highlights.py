"""Chooses the games that a page embeds."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from msgspec.structs import replace

from arena.common.limits import MB
from arena.common.text import count
from arena.report import formatting
from arena.report.html import replay_data
from arena.report.html.replay_data import Twin
from arena.report.profiles import best_to_worst
from arena.report.public_view import PublicRun
from arena.stats.analysis import Analysis
from arena.stats.comparison import Swing
from arena.store import game_pack
from arena.store.database import RunStore
from arena.store.text_limits import Shares, wordless

MOST_GAMES = 250
MOST_BYTES = 2 * MB
MOST_WORD_BYTES = 2 * MB
"""For notes and fault messages, beside the games, in equal shares for all bots."""
FAULTS_LISTED = 100
"""In a bot's section."""
_FAULTS_EMBEDDED = 20
"""For each bot, in turns, with the room that the other games leave."""
_OF_EACH_KIND = 5


class Pick(NamedTuple):
    """A game with a reason to show it, and the position at which that is seen."""

    game: int
    reason: str
    deal: int = 1
    step: int = 0
    twin: Twin | None = None


@dataclass
class Highlights:
    reasons: dict[int, dict[tuple[int, int], list[str]]] = field(default_factory=dict)
    """By game, then by deal and step, the most telling first."""
    data: list[str] = field(default_factory=list)
    """Each game's positions, as JSON that is safe inside a page."""
    abridged: list[str] = field(default_factory=list)
    """The bots whose notes or fault messages are not all there."""


def choose(store: RunStore | PublicRun, candidates: Iterable[Pick]) -> Highlights:
    """The most wanted candidates come first."""
    wanted: dict[int, dict[tuple[int, int], list[str]]] = {}
    twins: dict[int, Twin] = {}
    for pick in candidates:
        if pick.twin:
            twins[pick.game] = pick.twin
        known = wanted.setdefault(pick.game, {}).setdefault((pick.deal, pick.step), [])
        if pick.reason not in known:
            known.append(pick.reason)
    chosen, room = Highlights(), MOST_BYTES
    rules = store.plan.rules
    shares = Shares(MOST_WORD_BYTES // len(store.plan.playing), lambda words: len(as_json(words)))
    for number, reasons in itertools.islice(wanted.items(), MOST_GAMES):
        played = game_pack.played(store.plan, store.game(number))
        bare = replace(played, record=wordless(played.record))
        text = as_json(replay_data.of_game(bare, rules, twins.get(number)))
        if len(text) <= room:
            room -= len(text)
            if played != bare:
                fitted = replace(played, record=shares.fit(played.record, played.names))
                text = as_json(replay_data.of_game(fitted, rules, twins.get(number)))
            chosen.reasons[number] = reasons
            chosen.data.append(text)
    chosen.abridged = sorted(shares.exceeded)
    return chosen


def as_json(value: object) -> str:
    return str(htmlsafe_json_dumps(value, separators=(",", ":")))


def swings(store: RunStore, deals: Iterable[Swing]) -> Iterator[Pick]:
    """Each swing as NEW and as OLD played it, at the first decision that differed."""
    plan = store.plan
    for swing in deals:
        new, old = (game_pack.played(plan, store.game(n)) for n in (swing.new_game, swing.old_game))
        for game, twin in ((new, Twin(old, swing.seat)), (old, Twin(new, swing.seat))):
            points = formatting.scored(game, swing.seat, swing.deal, plan.rules)
            reason = f"deal {swing.deal}, {game.names[swing.seat]} {points}"
            fork = replay_data.fork(game, twin, swing.deal, plan.rules)
            yield Pick(game.id, reason, swing.deal, fork.step if fork else 0, twin)


def of_any_run(analysis: Analysis) -> Iterator[Pick]:
    games, bots = analysis.upheld, analysis.plan.bots
    clean = games.rows(games.forfeited.sum(axis=1) == 0)
    totals = np.sort(clean.totals, axis=1)
    for row in np.lexsort((totals[:, 3] - totals[:, 0], totals[:, 1] - totals[:, 0]))[
        :_OF_EACH_KIND
    ]:
        yield Pick(int(clean.id[row]), "a close finish")
    for row in np.argsort(-clean.moons, kind="stable")[:_OF_EACH_KIND]:
        if clean.moons[row]:
            yield Pick(int(clean.id[row]), count(int(clean.moons[row]), "moon"))

    def forfeits(nth: int) -> Iterator[Pick]:
        for bot, faults in analysis.faults_by_bot.items():
            for game, fault in faults[nth : nth + 1]:
                step = replay_data.step_of_fault(fault, analysis.plan.rules)
                yield Pick(game, f"{bots[bot].name} forfeits", fault.deal, step)

    yield from forfeits(0)
    for bot in analysis.standings.index:
        if len(ids := best_to_worst(games, bot)):
            yield Pick(int(ids[0]), f"the best of {bots[bot].name}")
            yield Pick(int(ids[-1]), f"the worst of {bots[bot].name}")
    for nth in range(1, _FAULTS_EMBEDDED):
        yield from forfeits(nth)
