"""Define the house rules, and apply those that concern a whole deal or game."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from arena.hearts.cards import HEARTS, JACK_OF_DIAMONDS, POINT_CARDS

PASS_STEPS = {"left": 1, "right": 3, "across": 2, "hold": 0}
ALL_POINTS = 26
_MOON_POINTS = {"add": (0, ALL_POINTS), "subtract": (-ALL_POINTS, 0), "off": (ALL_POINTS, 0)}


class Rules(NamedTuple):
    """The house rules. The defaults are the standard game."""

    target: int = 100
    passing: tuple[str, ...] = ("left", "right", "across", "hold")
    moon: str = "add"
    ties: str = "share"
    queen_breaks_hearts: bool = False
    queen_must_lead: bool = False
    must_break_hearts: bool = True
    first_trick_points: str = "none"
    lead_any_club: bool = False
    jack_of_diamonds: int = 0
    no_tricks: int = 0
    max_deals: int = 200

    def direction(self, deal: int) -> str:
        """Return the pass direction of a deal. Deals are counted from 1."""
        return self.passing[(deal - 1) % len(self.passing)]


def breaking_cards(rules: Rules) -> int:
    """Return the cards that break hearts."""
    return POINT_CARDS if rules.queen_breaks_hearts else HEARTS


def exchange(hands: Sequence[int], passes: Sequence[int], direction: str) -> list[int]:
    """Return the hands after everyone has passed and received."""
    step = PASS_STEPS[direction]
    return [hands[seat] & ~passes[seat] | passes[seat - step] for seat in range(4)]


def score_deal(
    taken: Sequence[int], points: Sequence[int], rules: Rules
) -> tuple[list[int], int | None]:
    """Return what a finished deal adds to each total, and the seat that shot the moon."""
    shooter = next((s for s in range(4) if taken[s] & POINT_CARDS == POINT_CARDS), None)
    if shooter is None:
        return [points[seat] if taken[seat] else rules.no_tricks for seat in range(4)], None
    own, others = _MOON_POINTS[rules.moon]
    return [
        (own if seat == shooter else others)
        + (rules.jack_of_diamonds if taken[seat] & JACK_OF_DIAMONDS else 0)
        for seat in range(4)
    ], shooter


def places(totals: Sequence[int], forfeited: Collection[int] = ()) -> tuple[float, ...]:
    """Return the places by seat. Ties share their mean place; a seat that forfeits is last."""
    finished = [total for seat, total in enumerate(totals) if seat not in forfeited]
    return tuple(
        4.0
        if seat in forfeited
        else sum(other < total for other in finished) + (finished.count(total) + 1) / 2
        for seat, total in enumerate(totals)
    )
