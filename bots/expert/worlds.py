"""Deals the hidden cards, as often in each way as the guess says, and as the rules allow."""

import itertools
import math

import guess
import numpy as np
import policy
from deals import ALL, BIT_OF, BITS, NOBODY, ONE, STEPS, Array, Deals, Sets, set_of
from guess import HOLDS, HOLDS_IF_BOLD, IS_BOLD, OPPONENTS, Moves
from net import Net, odds_of

from arena.sdk import DECK, PassView, PlayView, Rules

# The share of opponents that are taken to do nothing about a moon. Real shooters are better than
# the policy and real defenders often worse, so under a threat it counts on little help.
HEEDLESS, _HEEDLESS_UNDER_THREAT = 0.2, 0.6
_CARE = np.array([0.5, 0.18, 0])
"""An opponent may keep close to the policy, follow it loosely, or play in some other way."""
_ROW = 15
_MOODS = np.array(list(itertools.product((False, True), repeat=3)))
"""The eight ways in which the opponents may be bold or not."""


class Chance:
    """Built on PCG64's raw output, the one stream that NumPy promises never to change."""

    def __init__(self, seed: int) -> None:
        self._source = np.random.PCG64(seed)

    def uniform(self, *shape: int) -> Array:
        raw: Array = self._source.random_raw(math.prod(shape))
        return (raw >> np.uint64(32)).reshape(shape) / 2**32


def before_pass(view: PassView, net: Net, size: int, chance: Chance) -> tuple[Sets, Array]:
    """Whole hands and boldness, by seat."""
    known = [set_of(view.hand if seat == view.seat else ()) for seat in range(4)]
    return dealt(known, [set()] * 4, _at_first(net), view.seat, size, chance)


def as_seen(view: PlayView, rules: Rules) -> Deals:
    """One deal at this turn, in which the others hold only what they are known to."""
    table = Deals(np.array(_known(view))[:, None], np.zeros((4, 1), bool), rules)
    for cards in _replayed(table, view):
        table.play(cards)
    return table


def likely(
    view: PlayView, rules: Rules, net: Net, size: int, doubt: float, chance: Chance
) -> tuple[Deals, Array]:
    """Worlds played up to this turn, and a weight for each. At a `doubt` of 1, only voids count.

    The guess knows each card by itself. The weight adds how well a whole hand fits what was played.
    """
    said = np.rint(doubt * _at_first(net) + (1 - doubt) * _evidence(view, rules, net))
    said[:, HOLDS_IF_BOLD] *= 1 - guess.spread(np.array([set_of(c for _, c in view.played)]))
    deals = Deals(*dealt(_known(view), view.voids, said, view.seat, size, chance), rules)
    # Loose play has a place in _CARE already, so slips need be only a part of the doubt.
    slips = doubt * doubt
    possible, fits = np.ones(size, bool), np.ones((4, len(_CARE), size))
    for (seat, card), cards in zip(view.played, _replayed(deals, view), strict=True):
        legal = deals.legal()
        # A lead of a heart, or points on the first trick, may show more than a void.
        possible &= legal & cards != 0
        # The first trick says little that the guess has not seen.
        if seat != view.seat and doubt < 1 and deals.move > 3:
            options = policy.to_play(deals, legal | cards)
            fits[seat][:, options.choosing] *= _chances_of(card, options, net, slips)
        deals.play(cards)
    threatened = deals.holder[0] < NOBODY and deals.holder[0] != len(view.trick)
    deals.heedless = chance.uniform(4, size) < (_HEEDLESS_UNDER_THREAT if threatened else HEEDLESS)
    deals.heedless[len(view.trick)] = False
    first, second, third, fourth = fits[:, 0] + fits[:, 1] + fits[:, 2]
    # The root allows for what the guess has already made of the same play.
    return deals, np.sqrt(first * second * third * fourth) * np.where(possible, 1, 1e-30)


def _chances_of(card: str, options: policy.Options, net: Net, slips: float) -> Array:
    """By care and by deal with a choice. `slips` is the share of choices that follow no plan."""
    scores, played = options.scores(net), options.bit == BIT_OF[card]
    gaps = np.maximum.reduceat(scores, options.first).take(options.deal) - scores
    odds = odds_of(_CARE[:, None] * gaps)
    planned = odds[:, played] / [np.bincount(options.deal, each) for each in odds]
    chances: Array = (1 - slips) * planned + slips / np.bincount(options.deal)
    return chances


def drawn(weights: Array, size: int) -> Array:
    """How often each world comes up in so many draws, with as little luck as can be."""
    edges = weights.cumsum()
    marks = (np.arange(size) + 0.5) * (edges[-1] / size)
    return np.bincount(edges.searchsorted(marks), minlength=len(weights))


def _known(view: PlayView) -> list[np.uint64]:
    """By seat, the cards that it is known to have held after the pass."""
    played = view.played
    known = [set_of(card for by, card in played if by == seat) for seat in range(4)]
    known[view.seat] |= set_of(view.hand)
    known[(view.seat + STEPS[view.direction]) % 4] |= set_of(view.passed)
    known[played[0][0] if played else view.leader] |= set_of(["2C"])
    return known


def _replayed(deals: Deals, view: PlayView) -> list[Sets]:
    """Tells fresh deals of the seat's pass, and gives the cards to play in them."""
    sent = STEPS[view.direction] * ("QS" in view.passed)
    deals.queen_sent[(view.seat - deals.leader[0]) % 4] = sent
    return [np.full(len(deals.leader), set_of([card])) for _, card in view.played]


def _at_first(net: Net) -> Array:
    """All that can be said with nothing seen: strong hands are bold."""
    said: Array = guess.from_pass(np.zeros(1, np.uint64), "hold", net)[0].astype(float)
    return said


def _evidence(view: PlayView, rules: Rules, net: Net) -> Array:
    said: Array = guess.from_pass(np.array([set_of(view.received)]), view.direction, net)[0]
    table, moves = Deals(np.array(_known(view))[:, None], np.zeros((4, 1), bool), rules), []
    for cards in _replayed(table, view):
        moves.append(Moves.next_in(table, cards))
        table.play(cards)
    if moves:
        movers = np.array([(by - view.seat) % 4 for by, _ in view.played])
        said += (OPPONENTS[:, None] == movers) @ guess.from_moves(Moves.joined(moves), net)
    return said.astype(float)


def dealt(
    known: list[np.uint64], voids: list[set[str]], said: Array, seat: int, size: int, chance: Chance
) -> tuple[Sets, Array]:
    """Whole hands and boldness by seat, from all that hold the known cards and keep the voids.

    Each is as likely as the product of the odds that `said` gives it.
    """
    others = (seat + OPPONENTS) % 4
    held = guess.spread(np.array(known))
    hidden = np.flatnonzero(held.sum(axis=0) == 0)
    allowed = np.array([[DECK[card][1] not in voids[each] for each in others] for card in hidden])
    # By card, opponent and moods.
    logs = said[:, HOLDS].T[hidden, :, None] + said[:, HOLDS_IF_BOLD].T[hidden, :, None] * _MOODS.T
    logs = np.where(allowed.reshape(-1, 3, 1), logs, -1e9)
    tops = logs.max(axis=1, keepdims=True)
    odds = odds_of(tops - logs) * allowed.reshape(-1, 3, 1)
    ways = _ways(odds)

    a, b = 13 - held[others[:2]].sum(axis=1, dtype=np.intp)
    starts = (np.arange(len(_MOODS)) * _ROW + a + 1) * _ROW + b + 1
    own = said[:, IS_BOLD] + (said[:, HOLDS_IF_BOLD] * held[others]).sum(axis=1)
    favour = _MOODS @ own + tops.sum(axis=(0, 1))
    # In four parts, since a gap may be wider than `odds_of` reaches.
    quarter = odds_of((favour.max() - favour) / 4)
    edges = (ways[0].take(starts) * (quarter * quarter) * (quarter * quarter)).cumsum()
    moods = edges.searchsorted(edges[-1] * chance.uniform(size), side="right")

    hands, state = np.repeat(np.array(known)[:, None], size, axis=1), starts.take(moods)
    for i, draw in enumerate(chance.uniform(len(hidden), size)):
        draw = draw * ways[i].take(state)
        edge = odds[i, 0].take(moods) * ways[i + 1].take(state - _ROW)
        to_first = draw < edge
        to_second = (draw < edge + odds[i, 1].take(moods) * ways[i + 1].take(state - 1)) ^ to_first
        card = ONE << np.uint64(BITS[hidden[i]])
        hands[others[0]] |= card * to_first
        hands[others[1]] |= card * to_second
        state -= _ROW * to_first + to_second
    hands[others[2]] |= ALL ^ np.bitwise_or.reduce(hands, axis=0)
    bold = np.zeros((4, size), bool)
    bold[others] = _MOODS[moods].T
    return hands, bold


def _ways(odds: Array) -> Array:
    """The summed odds of all ways to share out the cards from the i-th on.

    Row i is indexed by the moods, by one more than the number that go to the first opponent, and
    by one more than the second's.
    """
    ways: Array = np.zeros((len(odds) + 1, len(_MOODS), _ROW, _ROW))
    ways[-1, :, 1, 1] = 1
    for i in reversed(range(len(odds))):
        rest, (first, second, third) = ways[i + 1], odds[i, :, :, None, None]
        ways[i, :, 1:, 1:] = (
            first * rest[:, :-1, 1:] + second * rest[:, 1:, :-1] + third * rest[:, 1:, 1:]
        )
    return ways.reshape(len(ways), -1)
