"""Sample the hidden hands, given all that a seat knows.

The cards are dealt one at a time. A table gives the chance that the next card goes to each
opponent, for each number of cards that the first two opponents still need. It is built from the
number of ways to deal the remaining cards, so the sample is exact and nothing is ever rejected.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.hearts.cards import NUMBERS, TWO_OF_CLUBS, mask_of_names
from arena.hearts.deal_rules import BySeat
from arena.hearts.rules import PASS_STEPS, Rules
from arena.sdk.hidden import possible_cards
from arena.sdk.views import PassView, PlayView
from arena.sim.compiler import compiled
from arena.sim.masks import random_number
from arena.sim.state import (
    STATE_SIZE,
    IllegalCardError,
    State,
    deal,
    load,
    play,
    save,
    with_added,
    with_hands,
)

_CERTAIN = 2**53
_FIRST_DRAW = 100
"""Where dealing begins in a seed's sequence. A playout uses lower positions of the same seed."""
_EVEN_ODDS = np.ones((3, 52))
_IMPOSSIBLE = "no hands fit this view, so it can't come from a game by these rules"


class Sampler(NamedTuple):
    """The ways in which the hidden cards can lie, ready for `sample`."""

    state: State
    """The present state, in which the other seats hold only the cards that they are known to."""
    history: NDArray[np.int64]
    """Such a state before each card of the deal, and now, as rows for `load`."""
    possible: tuple[int, int, int]
    """The hidden cards that the seats to the left, across and to the right may hold."""
    needed: tuple[int, int]
    """How many hidden cards the first two of them hold."""
    thresholds: NDArray[np.int64]
    weight: float
    """The number of ways, or with `odds` the sum over all ways of the product of their odds."""


def sampler(view: PassView, rules: Rules) -> Sampler:
    """Return a Sampler in which all hands that fit the view are equally likely."""
    history, (possible, sizes) = _replay(view, rules), possible_cards(view, rules)
    state = load(history[-1])
    left, across, right = ((view.seat + step) % 4 for step in (1, 2, 3))
    hidden = [cards & ~sum(state.hands) for cards in possible]
    lacking = [size - hand.bit_count() for size, hand in zip(sizes, state.hands, strict=True)]
    cards, needed = (hidden[left], hidden[across], hidden[right]), (lacking[left], lacking[across])
    thresholds, weight = _tabulate(cards, needed, _EVEN_ODDS)
    if not weight or hidden[view.seat] != cards[0] | cards[1] | cards[2]:
        raise ValueError(_IMPOSSIBLE)
    return Sampler(state, history, cards, needed, thresholds, weight)


def with_odds(sampler: Sampler, odds: NDArray[np.float64]) -> Sampler:
    """Return a Sampler in which the chance of some hands is in proportion to their odds' product.

    `odds[n, c]` is for the seat n + 1 places to the left holding the card `DECK[c]`.
    """
    if odds.shape != (3, 52):
        raise ValueError("odds takes an array of 3 rows and 52 columns")
    thresholds, weight = _tabulate(sampler.possible, sampler.needed, odds)
    if not 0 < weight < np.inf:
        raise ValueError("these odds allow no hands, or their product is too large or too small")
    return Sampler(
        sampler.state, sampler.history, sampler.possible, sampler.needed, thresholds, weight
    )


@compiled
def sample(sampler: Sampler, seed: int) -> State:
    """Return the present state with a random guess at the hidden hands."""
    state, (first_needs, second_needs) = sampler.state, sampler.needed
    hidden = remaining = sampler.possible[0] | sampler.possible[1] | sampler.possible[2]
    to_first = to_second = 0
    for position in range(hidden.bit_count()):
        card, draw = remaining & -remaining, random_number(seed, _FIRST_DRAW + position) >> 10
        first = draw < sampler.thresholds[position, first_needs, second_needs, 0]
        second = (draw < sampler.thresholds[position, first_needs, second_needs, 1]) - first
        to_first, to_second = to_first | card * first, to_second | card * second
        first_needs, second_needs = first_needs - first, second_needs - second
        remaining ^= card
    hands = with_added(state.hands, state.seat + 1 & 3, to_first)
    hands = with_added(hands, state.seat + 2 & 3, to_second)
    return with_hands(state, with_added(hands, state.seat + 3 & 3, hidden ^ to_first ^ to_second))


def random_hands(seed: int) -> BySeat:
    """Return four hands of 13 cards, as a shuffle deals them."""
    hands, room = (0, 0, 0, 0), (13, 13, 13, 13)
    for card in range(52):
        place = (random_number(seed, _FIRST_DRAW + card) >> 31) * (52 - card) >> 32
        seat = (place >= room[0]) + (place >= room[0] + room[1]) + (place >= 52 - card - room[3])
        hands, room = with_added(hands, seat, 1 << card), with_added(room, seat, -1)
    return hands


@compiled
def _tabulate(
    possible: tuple[int, int, int], needed: tuple[int, int], odds: NDArray[np.float64]
) -> tuple[NDArray[np.int64], float]:
    """Return the thresholds for `sample`, working back from the last card, and the total weight."""
    hidden = possible[0] | possible[1] | possible[2]
    size = hidden.bit_count()
    thresholds = np.empty((size, needed[0] + 1, needed[1] + 1, 2), np.int64)
    # The weight of all ways to deal the later cards, by 1 + the number that each seat needs.
    ways = np.empty((15, 15), np.float64)
    for a in range(15):
        for b in range(15):
            ways[a, b] = a == 1 and b == 1
    for position in range(size - 1, -1, -1):
        card = hidden.bit_length() - 1
        hidden ^= 1 << card
        first_odds = odds[0, card] * (possible[0] >> card & 1)
        second_odds = odds[1, card] * (possible[1] >> card & 1)
        third_odds = odds[2, card] * (possible[2] >> card & 1)
        if not min(first_odds, second_odds, third_odds) >= 0:
            raise ValueError("odds can't be negative")
        for a in range(needed[0], -1, -1):
            for b in range(min(needed[1], size - position - a), -1, -1):
                first = first_odds * ways[a, b + 1]
                either = first + second_odds * ways[a + 1, b]
                total = ways[a + 1, b + 1] = either + third_odds * ways[a + 1, b + 1]
                if total:
                    thresholds[position, a, b, 0] = int(first / total * _CERTAIN)
                    thresholds[position, a, b, 1] = int(either / total * _CERTAIN)
    return thresholds, ways[needed[0] + 1, needed[1] + 1]


def _replay(view: PassView, rules: Rules) -> NDArray[np.int64]:
    """Return the `history` of a Sampler."""
    step, seat = PASS_STEPS[view.direction], view.seat
    hands = with_added((0, 0, 0, 0), seat, mask_of_names(view.hand))
    played = [(by, 1 << NUMBERS[name]) for by, name in getattr(view, "played", ())]
    if isinstance(view, PlayView):
        leader = played[0][0] if played else view.leader
        passed = with_added((0, 0, 0, 0), seat, mask_of_names(view.passed))
        passed = with_added(passed, (seat - step) % 4, mask_of_names(view.received))
        for by, cards in [*played, ((seat + step) % 4, passed[seat]), (leader, TWO_OF_CLUBS)]:
            hands = with_added(hands, by, cards & ~hands[by])
        state = deal(hands, 0, rules.for_deal())._replace(pass_step=step, passed=passed)
    else:
        state = deal(hands, step, rules.for_deal(), seat)
    history = np.empty((len(played) + 1, STATE_SIZE), np.int64)
    save(state, history[0])
    try:
        _play_all(np.array([card for _, card in played], np.int64), history)
    except IllegalCardError:
        raise ValueError(_IMPOSSIBLE) from None
    return history


@compiled
def _play_all(cards: NDArray[np.int64], history: NDArray[np.int64]) -> None:
    for move in range(len(cards)):
        save(play(load(history[move]), cards[move]), history[move + 1])
