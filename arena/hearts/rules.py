"""Define the house rules. deal_rules.py applies them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from arena.hearts.cards import ALL_CARDS, CLUBS, HEARTS, POINT_CARDS, TWO_OF_CLUBS
from arena.hearts.deal_rules import DealRules, place_of

PASS_STEPS = {"left": 1, "right": 3, "across": 2, "hold": 0}
ALL_POINTS = 26
_MOON_POINTS = {"add": (0, ALL_POINTS), "subtract": (-ALL_POINTS, 0), "off": (ALL_POINTS, 0)}
_BARRED_ON_FIRST_TRICK = {"none": POINT_CARDS, "queen": HEARTS, "any": 0}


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

    def for_deal(self) -> DealRules:
        """Return the rules that matter within a deal, in the form that deal_rules.py takes."""
        safe_leads = ALL_CARDS & ~(HEARTS if self.queen_must_lead else POINT_CARDS)
        return DealRules(
            CLUBS if self.lead_any_club else TWO_OF_CLUBS,
            _BARRED_ON_FIRST_TRICK[self.first_trick_points],
            POINT_CARDS if self.queen_breaks_hearts else HEARTS,
            safe_leads if self.must_break_hearts else 0,
            *_MOON_POINTS[self.moon],
            self.jack_of_diamonds,
            self.no_tricks,
        )


def places(totals: Sequence[int], forfeited: Collection[int] = ()) -> tuple[float, ...]:
    """Return the places by seat. Ties share their mean place; a seat that forfeits is last."""
    finished = [total for seat, total in enumerate(totals) if seat not in forfeited]
    return tuple(
        4.0 if seat in forfeited else place_of(total, finished) for seat, total in enumerate(totals)
    )
