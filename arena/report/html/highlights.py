"""Choose the games that a page embeds."""

import itertools
from collections import defaultdict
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
from arena.report.html.replay_data import PairedGame
from arena.report.profiles import best_to_worst
from arena.report.public_view import PublicRun
from arena.stats.analysis import Analysis
from arena.stats.example_deals import Swing
from arena.store import game_pack
from arena.store.run_database import RunStore
from arena.store.text_limits import TextBudget, strip_bot_text

MAX_GAMES = 250
MAX_BYTES = 2 * MB
MAX_TEXT_BYTES = 2 * MB
"""The extra space for notes and fault messages, shared equally among the bots."""
FAULTS_LISTED = 100
_FAULTS_EMBEDDED = 20
"""The maximum number of forfeits embedded per bot. Leftover space is shared round-robin."""
_GAMES_PER_REASON = 5


class Highlight(NamedTuple):
    """A game worth showing, with the reason and the position at which to open it."""

    game: int
    reason: str
    deal: int = 1
    step: int = 0
    paired: PairedGame | None = None


@dataclass
class EmbeddedGames:
    reasons: dict[int, dict[tuple[int, int], list[str]]] = field(default_factory=dict)
    """The reasons for showing each game, keyed by game and then by (deal, step), best first."""
    data: list[str] = field(default_factory=list)
    """Each game's replay data, as JSON that is safe inside a page."""
    abridged: list[str] = field(default_factory=list)
    """The bots whose notes or fault messages did not all fit."""


def choose(store: RunStore | PublicRun, candidates: Iterable[Highlight]) -> EmbeddedGames:
    """Embed as many of the candidates as fit. They must come in order of priority."""
    wanted: dict[int, dict[tuple[int, int], list[str]]] = defaultdict(dict)
    pairs: dict[int, PairedGame] = {}
    for highlight in candidates:
        if highlight.paired:
            pairs[highlight.game] = highlight.paired
        listed = wanted[highlight.game].setdefault((highlight.deal, highlight.step), [])
        if highlight.reason not in listed:
            listed.append(highlight.reason)
    chosen, bytes_left = EmbeddedGames(), MAX_BYTES
    rules = store.plan.rules
    budget = TextBudget(
        MAX_TEXT_BYTES // len(store.plan.playing), lambda words: len(as_json(words))
    )
    for number, reasons in itertools.islice(wanted.items(), MAX_GAMES):
        played = game_pack.pack_game(store.plan, store.game(number))
        bare = replace(played, record=strip_bot_text(played.record))
        text = as_json(replay_data.game_data(bare, rules, pairs.get(number)))
        if len(text) <= bytes_left:
            bytes_left -= len(text)
            if played != bare:
                fitted = replace(played, record=budget.fit(played.record, played.names))
                text = as_json(replay_data.game_data(fitted, rules, pairs.get(number)))
            chosen.reasons[number] = reasons
            chosen.data.append(text)
    chosen.abridged = sorted(budget.exceeded)
    return chosen


def as_json(value: object) -> str:
    return str(htmlsafe_json_dumps(value, separators=(",", ":")))


def swings(store: RunStore, deals: Iterable[Swing]) -> Iterator[Highlight]:
    """Yield NEW's and OLD's game for each swing deal, opened at the first decision that differs."""
    plan = store.plan
    for swing in deals:
        games = [game_pack.pack_game(plan, store.game(n)) for n in (swing.new_game, swing.old_game)]
        for game, other in itertools.permutations(games):
            paired = PairedGame(other, swing.seat)
            points = formatting.describe_points(game, swing.seat, swing.deal, plan.rules)
            reason = f"deal {swing.deal}, {game.names[swing.seat]} {points}"
            divergence = replay_data.find_divergence(game, paired, swing.deal, plan.rules)
            step = divergence.step if divergence else 0
            yield Highlight(game.id, reason, swing.deal, step, paired)


def find_highlights(analysis: Analysis) -> Iterator[Highlight]:
    """Yield the close finishes, the moons, the forfeits, and each bot's best and worst game."""
    games, bots = analysis.valid_games, analysis.plan.bots
    clean = games.rows(games.forfeited.sum(axis=1) == 0)
    totals = np.sort(clean.totals, axis=1)
    closest = np.lexsort((totals[:, 3] - totals[:, 0], totals[:, 1] - totals[:, 0]))
    for row in closest[:_GAMES_PER_REASON]:
        yield Highlight(int(clean.id[row]), "a close finish")
    for row in np.argsort(-clean.moons, kind="stable")[:_GAMES_PER_REASON]:
        if clean.moons[row]:
            yield Highlight(int(clean.id[row]), count(int(clean.moons[row]), "moon"))

    def forfeits(nth: int) -> Iterator[Highlight]:
        for bot, faults in analysis.faults_by_bot.items():
            for game, fault in faults[nth : nth + 1]:
                step = replay_data.step_of_fault(fault, analysis.plan.rules)
                yield Highlight(game, f"{bots[bot].name} forfeits", fault.deal, step)

    yield from forfeits(0)
    for bot in analysis.standings.index:
        if len(ids := best_to_worst(games, bot)):
            yield Highlight(int(ids[0]), f"the best of {bots[bot].name}")
            yield Highlight(int(ids[-1]), f"the worst of {bots[bot].name}")
    for nth in range(1, _FAULTS_EMBEDDED):
        yield from forfeits(nth)
