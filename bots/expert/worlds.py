"""Guesses at the hidden cards that fit the pass, the voids and the play so far."""

import math

import numpy as np
import policy
from deals import ALL, BIT_OF, ONE, STEPS, Array, Deals, Sets, set_of, suits_of

from arena.sdk import PlayView, Rules

_ROW = 15
_EFFECTIVE_SHARE = 0.25
_ODDS = np.array([round(1e6 * math.exp(-gap / policy.UNIT)) for gap in range(14 * policy.UNIT)])


def _promise(holding: int, hearts: bool) -> int:
    ranks = [rank for rank in range(13) if holding >> rank & 1]
    honours = sum(max(0, rank - 7) for rank in ranks)
    if hearts:
        return 3 * honours // 2 - 3 * sum(rank < 8 for rank in ranks) * (len(ranks) < 6)
    return honours + 3 * max(0, len(ranks) - 4)


_PROMISE = np.array([[_promise(n, hearts) for n in range(1 << 13)] for hearts in (False, True)])


class Chance:
    """Built on PCG64's raw output, the one stream that NumPy promises never to change."""

    def __init__(self, seed: int) -> None:
        self._source = np.random.PCG64(seed)

    def uniform(self, *shape: int) -> Array:
        raw: Array = self._source.random_raw(math.prod(shape))
        return (raw >> np.uint64(32)).reshape(shape) / 2**32


def boldness(hands: Sets, chance: Chance) -> Array:
    """Which seats mean to shoot the moon: the stronger the hand, the likelier."""
    holdings = suits_of(hands.ravel()).reshape(4, -1, 4)
    strength = _PROMISE[[0, 0, 1, 0], holdings].sum(axis=2)
    bold: Array = strength > 19 + 16 * chance.uniform(*hands.shape)
    return bold


def dealt(
    known: list[np.uint64], voids: list[set[str]], seat: int, size: int, chance: Chance
) -> Sets:
    """Whole hands by seat, drawn evenly from all that hold the known cards and keep the voids."""
    unknown = int(ALL ^ np.bitwise_or.reduce(known))
    cards = [(card[1], bit) for card, bit in BIT_OF.items() if unknown >> bit & 1]
    others = [(seat + step) % 4 for step in (1, 2, 3)]
    allowed = [[suit not in voids[other] for other in others] for suit, _ in cards]
    # ways[i, (a + 1) * _ROW + b + 1]: the ways to share out the cards from i on, so that the first
    # opponent gets a of them and the second b.
    ways: Array = np.zeros((len(cards) + 1, _ROW, _ROW))
    ways[-1, 1, 1] = 1
    for i, (first, second, third) in reversed(list(enumerate(allowed))):
        rest = ways[i + 1]
        ways[i, 1:, 1:] = first * rest[:-1, 1:] + second * rest[1:, :-1] + third * rest[1:, 1:]
    ways = ways.reshape(len(ways), -1)

    hands = np.repeat(np.array(known)[:, None], size, axis=1)
    a, b = (13 - int(known[other]).bit_count() for other in others[:2])
    state = np.full(size, (a + 1) * _ROW + b + 1)
    for i, draw in enumerate(chance.uniform(len(cards), size)):
        draw = draw * ways[i].take(state)
        edge = allowed[i][0] * ways[i + 1].take(state - _ROW)
        to_first = draw < edge
        to_second = (draw < edge + allowed[i][1] * ways[i + 1].take(state - 1)) ^ to_first
        hands[others[0]] |= np.uint64(1 << cards[i][1]) * to_first
        hands[others[1]] |= np.uint64(1 << cards[i][1]) * to_second
        state -= _ROW * to_first + to_second
    hands[others[2]] |= ALL ^ np.bitwise_or.reduce(hands, axis=0)
    return hands


def likely(
    view: PlayView, rules: Rules, weights: Array, size: int, doubt: float, chance: Chance
) -> tuple[Deals, Array]:
    """Worlds played up to this turn, and how well each explains the others' choices.

    `doubt` is the share of their choices that is taken to follow no plan that the policy knows.
    """
    played, seat = view.played, view.seat
    known = [set_of(card for by, card in played if by == each) for each in range(4)]
    known[seat] |= set_of(view.hand)
    known[(seat + STEPS[view.direction]) % 4] |= set_of(view.passed)
    known[played[0][0] if played else view.leader] |= set_of(["2C"])
    hands = dealt(known, view.voids, seat, size, chance)
    deals = Deals(hands, boldness(hands, chance), rules)
    belief, possible = np.ones(size), np.ones(size, bool)
    for by, card in played:
        cards = np.full(size, ONE << np.uint64(BIT_OF[card]))
        if by != seat:
            possible &= deals.legal() & cards != 0
            if doubt < 1 and deals.move:
                options = policy.to_play(deals)
                seen = options.bit == BIT_OF[card]
                belief[options.deal[seen]] *= chances(options, weights, doubt)[seen]
        deals.play(cards)
    # If a few worlds had all the weight, their luck would decide. Each root evens the weights out.
    while belief.cumsum()[-1] ** 2 < _EFFECTIVE_SHARE * size * (belief * belief).cumsum()[-1]:
        belief = np.sqrt(belief)
    return deals, np.where(possible, belief, 1e-9 * belief)


def chances(options: policy.Options, weights: Array, doubt: float) -> Array:
    """For each card, the chance that it is chosen."""
    scores = policy.scores_of(options, weights)
    gaps = np.maximum.reduceat(scores, options.first).take(options.deal) - scores
    odds = _ODDS.take(gaps.astype(np.intp), mode="clip")
    planned = (1 - doubt) / np.add.reduceat(odds, options.first)
    unplanned = doubt / np.bincount(options.deal)
    found: Array = odds * planned.take(options.deal) + unplanned.take(options.deal)
    return found
