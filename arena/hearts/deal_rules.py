"""State the rules of play and scoring, as plain functions on integers.

The referee calls these functions as they are, and `arena.sim` compiles them with Numba. So they
use only integers and tuples of them. A set of cards is a bit mask, as cards.py describes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from arena.hearts.cards import HEARTS, JACK_OF_DIAMONDS, POINT_CARDS, QUEEN_OF_SPADES, TWO_OF_CLUBS

BySeat = tuple[int, int, int, int]


class DealRules(NamedTuple):
    """The house rules that matter within a deal, as masks and points. See `Rules.for_deal`."""

    opening_cards: int
    """The cards that may open the first trick."""
    barred_on_first_trick: int
    """The cards that may not be discarded on the first trick."""
    breaking_cards: int
    """The cards that break hearts."""
    leads_before_hearts: int
    """A seat that holds any of these cards may not lead a heart until hearts are broken."""
    shooter_points: int
    """What a moon adds to the total of the seat that shot it."""
    others_points: int
    """What a moon adds to each other total."""
    jack_of_diamonds: int
    no_tricks: int


def exchange(hands: Sequence[int], passes: Sequence[int], step: int) -> BySeat:
    """Return the hands after each seat has passed to the one `step` places to its left."""
    return (
        hands[0] & ~passes[0] | passes[0 - step],
        hands[1] & ~passes[1] | passes[1 - step],
        hands[2] & ~passes[2] | passes[2 - step],
        hands[3] & ~passes[3] | passes[3 - step],
    )


def first_leader(hands: Sequence[int]) -> int:
    """Return the seat that holds the two of clubs."""
    seat = 0
    while not hands[seat] & TWO_OF_CLUBS:
        seat += 1
    return seat


def legal_cards(hand: int, led: int, first_trick: bool, broken: bool, rules: DealRules) -> int:
    """Return the cards of a hand that may be played. `led` is the suit's mask, or 0 for a lead.

    A rule that would forbid every card is ignored.
    """
    if led:
        if first_trick:
            return hand & led or hand & ~rules.barred_on_first_trick or hand
        return hand & led or hand
    if first_trick:
        return hand & rules.opening_cards
    if broken or not hand & rules.leads_before_hearts:
        return hand
    return hand & ~HEARTS


def trick_winner(table: int, led: int) -> int:
    """Return the number of the card that is winning a trick."""
    return (table & led).bit_length() - 1


def penalty_points(cards: int) -> int:
    """Return the points of the hearts and the queen of spades among these cards."""
    return (cards & HEARTS).bit_count() + (13 if cards & QUEEN_OF_SPADES else 0)


def points_in(cards: int, rules: DealRules) -> int:
    """Return the points of these cards, with the jack of diamonds."""
    return penalty_points(cards) + (rules.jack_of_diamonds if cards & JACK_OF_DIAMONDS else 0)


def moon_shooter(taken: Sequence[int]) -> int:
    """Return the seat that has taken every heart and the queen of spades, or -1."""
    for seat in range(4):
        if taken[seat] & POINT_CARDS == POINT_CARDS:
            return seat
    return -1


def deal_score(taken: Sequence[int], rules: DealRules) -> BySeat:
    """Return what a finished deal adds to each total, given the cards that each seat took."""
    moon = moon_shooter(taken) >= 0
    return (
        _seat_score(taken[0], moon, rules),
        _seat_score(taken[1], moon, rules),
        _seat_score(taken[2], moon, rules),
        _seat_score(taken[3], moon, rules),
    )


def _seat_score(taken: int, moon: bool, rules: DealRules) -> int:
    if moon:
        for_moon = rules.shooter_points if taken & POINT_CARDS else rules.others_points
        return for_moon + points_in(taken & ~POINT_CARDS, rules)
    return points_in(taken, rules) if taken else rules.no_tricks


def place_of(total: int, totals: Sequence[int]) -> float:
    """Return the place of one of the totals. Ties share their mean place."""
    place = 0.5
    for other in totals:
        place += (other < total) + (other == total) / 2
    return place


def is_game_over(totals: Sequence[int], target_reached: bool, play_on: bool) -> bool:
    """Return whether the game ends with these totals. With `play_on`, a tie for first doesn't.

    Totals can fall under some house rules, and the target stays reached if they do.
    """
    return target_reached and not (play_on and place_of(min(totals), totals) > 1)
