"""Choose a few deals that show how two bots differ.

A deal is an example if the compared bot's own choice was the first thing to differ, that choice
could matter, and the bot's points then differed. Examples are grouped by the kind of that choice
and by who gained, and the groups take turns, so that the few that are shown are not all alike.
"""

import heapq
import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

from arena.hearts.cards import NAMES, names_of
from arena.hearts.record import PASSING, DealRecord
from arena.store.games import StoredGame

_EXAMPLES = 5
# A larger swing than the queen's teaches no more.
_ENOUGH_POINTS = 13
# Smaller swings than this are shown only if there are too few others.
_FEW_POINTS = 4


class Swing(NamedTuple):
    """One deal that both bots played to its end, with no forfeit in it or before it."""

    deal: int
    seat: int
    new_game: int
    old_game: int
    new_points: int
    old_points: int
    kind: str
    """The first choice that differed: `pass`, `lead`, `follow` or `discard`."""
    trick: int
    """The trick of that choice, or 0 for the pass."""
    new_choice: str
    old_choice: str


class ExampleDeals:
    def __init__(self) -> None:
        self._groups: defaultdict[tuple[str, bool], list[Swing]] = defaultdict(list)
        """The best examples, by the kind of choice and by whether NEW gained."""
        self._points: Counter[tuple[str, bool]] = Counter()
        """The points by which all deals of each group differed."""

    def add(self, new: StoredGame, old: StoredGame, seat: int) -> None:
        faults = [f.deal for f in (*new.record.faults, *old.record.faults) if f.seat == seat]
        deals = zip(new.record.deals, old.record.deals, strict=False)
        for number, (one, other) in enumerate(deals, start=1):
            points = one.points[seat], other.points[seat]
            if points[0] == points[1] or any(deal <= number for deal in faults):
                continue
            differences = one.first_differences(other)
            if [each for each, _ in differences] != [seat]:
                continue
            move = differences[0][1]
            if move != PASSING and _are_interchangeable(one, other, move):
                continue
            kind = _kind_of_choice(one, move)
            choices = _choice(one, seat, move), _choice(other, seat, move)
            swing = Swing(number, seat, new.id, old.id, *points, kind, move // 4 + 1, *choices)
            is_moon = one.moon is not None or other.moon is not None
            group = "moon" if is_moon else kind, points[0] < points[1]
            self._points[group] += abs(points[0] - points[1])
            self._groups[group] = heapq.nlargest(
                1 if is_moon else _EXAMPLES, [*self._groups[group], swing], key=_clarity
            )

    def best(self) -> list[Swing]:
        """Return the examples, beginning with the group that accounts for the most points."""
        groups = [self._groups[group] for group, _ in self._points.most_common()]
        in_turns = itertools.chain.from_iterable(itertools.zip_longest(*groups))
        swings = (swing for swing in in_turns if swing)
        return sorted(swings, key=lambda swing: _clarity(swing)[0] < _FEW_POINTS)[:_EXAMPLES]


def _clarity(swing: Swing) -> tuple[int, int]:
    """Prefer a large swing, and then a late choice, whose effect is easier to follow."""
    return min(abs(swing.new_points - swing.old_points), _ENOUGH_POINTS), swing.trick


def _choice(deal: DealRecord, seat: int, move: int) -> str:
    return " ".join(names_of(deal.passes[seat])) if move == PASSING else NAMES[deal.plays[move]]


def _are_interchangeable(one: DealRecord, other: DealRecord, move: int) -> bool:
    """Tell whether two cards would win and lose the same tricks, for the same points."""
    low, high = sorted((one.plays[move], other.plays[move]))
    if NAMES[low][1] != NAMES[high][1] or {NAMES[low], NAMES[high]} & {"QS", "JD"}:
        return False
    seat, still_in_play = one.seat_of(move), range(move - move % 4, len(one.plays))
    return not any(low < one.plays[n] < high and one.seat_of(n) != seat for n in still_in_play)


def _kind_of_choice(deal: DealRecord, move: int) -> str:
    if move == PASSING:
        return "pass"
    if move % 4 == 0:
        return "lead"
    led, played = NAMES[deal.plays[move - move % 4]], NAMES[deal.plays[move]]
    return "follow" if led[1] == played[1] else "discard"
