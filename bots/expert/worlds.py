"""Samples worlds: deals of the hidden cards that the rules allow, at the inferred odds."""

import itertools
import math

import inference
import numpy as np
import policy
from deals import ALL, BIT_OF, BITS, NOBODY, ONE, STEPS, Array, Deals, Sets, set_of
from inference import HOLDS, HOLDS_IF_BOLD, IS_BOLD, OPPONENTS, Moves
from net import Net, odds_of

from arena.sdk import DECK, PassView, PlayView, Rules

# The share of opponents assumed not to defend against a moon. It is higher during a moon threat,
# since real shooters are better than the policy, and real defenders often worse.
IGNORES_MOON, _IGNORES_MOON_UNDER_THREAT = 0.2, 0.6
_INVERSE_TEMPERATURES = np.array([0.5, 0.18, 0])
"""The inverse temperatures of opponents who follow the policy closely, loosely or not at all."""
_ROW = 15
_HANDS_AT_ONCE = 700
_TOP_BIT = ONE << np.uint64(63)
_BOLDNESS = np.array(list(itertools.product((False, True), repeat=3)))
"""The eight combinations of bold flags for the three opponents."""


class RandomStream:
    """Random numbers from PCG64's raw output, the one stream NumPy promises never to change."""

    def __init__(self, seed: int) -> None:
        self._source = np.random.PCG64(seed)

    def uniform(self, *shape: int) -> Array:
        raw: Array = self._source.random_raw(math.prod(shape))
        return (raw >> np.uint64(32)).reshape(shape) / 2**32


def before_pass(view: PassView, net: Net, size: int, chance: RandomStream) -> tuple[Sets, Array]:
    """Sample whole hands and boldness, by seat."""
    known = [set_of(view.hand if seat == view.seat else ()) for seat in range(4)]
    return sample_hands(known, [set()] * 4, _prior_logits(net), view.seat, size, chance)


def history(view: PlayView, rules: Rules) -> list[Deals]:
    """Return the state before each move, and now. Other seats hold only their known cards."""
    table = Deals(np.array(_known(view))[:, None], np.zeros((4, 1), bool), rules)
    sent = STEPS[view.direction] * ("QS" in view.passed)
    table.queen_sent[(view.seat - table.leader[0]) % 4] = sent
    tables = []
    for _, card in view.played:
        tables.append(table.select(np.zeros(1, np.intp)))
        table.play(_as_set(card))
    return [*tables, table]


def sample(
    view: PlayView, tables: list[Deals], net: Net, size: int, doubt: float, chance: RandomStream
) -> tuple[Deals, Array]:
    """Sample worlds at this turn, with a weight for each. At a `doubt` of 1, only voids count.

    Inference treats cards independently. The weight adds how well a whole hand fits the play.
    """
    played = view.played
    logits = np.rint(doubt * _prior_logits(net) + (1 - doubt) * _evidence(view, tables, net))
    gone = np.array([set_of(card for _, card in played)])
    logits[:, HOLDS_IF_BOLD] *= 1 - inference.to_bit_rows(gone)
    hands, bold = sample_hands(_known(view), view.voids, logits, view.seat, size, chance)
    possible, fits = np.ones(size, bool), np.full((4, size), float(len(_INVERSE_TEMPERATURES)))
    for seat in range(4):
        if seat != view.seat:
            moves = [(tables[nth], card) for nth, (by, card) in enumerate(played) if by == seat]
            # Deduplicate the hands, which many worlds share. The unused top bit stores `bold`.
            keys, inverse = np.unique(hands[seat] | bold[seat] * _TOP_BIT, return_inverse=True)
            can, fit = _fit(moves, keys & ALL, keys >= _TOP_BIT, net, doubt)
            possible &= can.take(inverse)
            fits[seat] = fit.take(inverse)
    deals = tables[-1].select(np.zeros(size, np.intp))
    deals.hands = np.roll(hands, -view.leader, axis=0) & deals.unplayed
    deals.bold = np.roll(bold, -view.leader, axis=0)
    threatened = deals.holder[0] < NOBODY and deals.holder[0] != len(view.trick)
    share = _IGNORES_MOON_UNDER_THREAT if threatened else IGNORES_MOON
    deals.ignores_moon = chance.uniform(4, size) < share
    deals.ignores_moon[len(view.trick)] = False
    # Take the square root, since inference has already used the same plays as evidence.
    return deals, np.sqrt(fits[0] * fits[1] * fits[2] * fits[3]) * np.where(possible, 1, 1e-30)


def _fit(
    moves: list[tuple[Deals, str]], hands: Sets, bold: Array, net: Net, doubt: float
) -> tuple[Array, Array]:
    """Return, for each whole hand, whether a seat could have made these moves, and how likely."""
    possible, fits = np.ones(len(hands), bool), np.ones((len(_INVERSE_TEMPERATURES), len(hands)))
    at_once = math.ceil(_HANDS_AT_ONCE / len(hands))
    for start in range(0, len(moves), at_once):
        turns = []
        for table, card in moves[start : start + at_once]:
            deals = table.with_hands(hands, bold)
            legal = deals.legal()
            # Check legality: a heart lead, or points on the first trick, reveals more than voids.
            possible &= legal & _as_set(card) != 0
            # Skip the first trick, which adds little to what inference has already used.
            if doubt < 1 and deals.move > 3:
                turns.append((policy.to_play(deals, legal | _as_set(card)), BIT_OF[card]))
        # Square the doubt, since _INVERSE_TEMPERATURES already models loose play.
        for chances in _chances_of(turns, net, doubt * doubt) if turns else ():
            fits *= chances
    return possible, fits[0] + fits[1] + fits[2]


def _chances_of(turns: list[tuple[policy.Observation, int]], net: Net, slips: float) -> Array:
    """Return the chance of each turn's card, by temperature and hand.

    `slips` is the share of choices that are made at random.
    """
    seen, bits = zip(*turns, strict=True)
    options = policy.Observation.joined(seen).options()
    chosen = np.repeat(bits, len(options.legal) // len(turns)).take(options.choosing)
    scores, played = options.scores(net), options.bit == chosen.take(options.deal)
    gaps = np.maximum.reduceat(scores, options.first).take(options.deal) - scores
    odds = odds_of(_INVERSE_TEMPERATURES[:, None] * gaps)
    planned = odds[:, played] / [np.bincount(options.deal, each) for each in odds]
    chances = np.ones((len(_INVERSE_TEMPERATURES), len(options.legal)))
    chances[:, options.choosing] = (1 - slips) * planned + slips / np.bincount(options.deal)
    return chances.reshape(len(_INVERSE_TEMPERATURES), len(turns), -1).swapaxes(0, 1)


def resample(weights: Array, size: int) -> Array:
    """Return how often each world is drawn in `size` draws, by systematic resampling."""
    edges = weights.cumsum()
    marks = (np.arange(size) + 0.5) * (edges[-1] / size)
    return np.bincount(edges.searchsorted(marks), minlength=len(weights))


def _known(view: PlayView) -> list[np.uint64]:
    """Return the cards that each seat is known to have held after the pass."""
    played = view.played
    known = [set_of(card for by, card in played if by == seat) for seat in range(4)]
    known[view.seat] |= set_of(view.hand)
    known[(view.seat + STEPS[view.direction]) % 4] |= set_of(view.passed)
    known[played[0][0] if played else view.leader] |= set_of(["2C"])
    return known


def _as_set(card: str) -> Sets:
    return np.array([1 << BIT_OF[card]], np.uint64)


def _prior_logits(net: Net) -> Array:
    """Return the log odds before any evidence, which encode that strong hands are bold."""
    logits: Array = inference.from_pass(np.zeros(1, np.uint64), "hold", net)[0].astype(float)
    return logits


def _evidence(view: PlayView, tables: list[Deals], net: Net) -> Array:
    logits: Array = inference.from_pass(np.array([set_of(view.received)]), view.direction, net)[0]
    moves = [Moves.next_in(tables[nth], _as_set(card)) for nth, (_, card) in enumerate(view.played)]
    if moves:
        movers = np.array([(by - view.seat) % 4 for by, _ in view.played])
        logits += (OPPONENTS[:, None] == movers) @ inference.from_moves(Moves.joined(moves), net)
    return logits.astype(float)


def sample_hands(
    known: list[np.uint64],
    voids: list[set[str]],
    logits: Array,
    seat: int,
    size: int,
    chance: RandomStream,
) -> tuple[Sets, Array]:
    """Sample whole hands and boldness by seat, keeping the known cards and the voids.

    A sample's probability is proportional to the product of its odds in `logits`.
    """
    others = (seat + OPPONENTS) % 4
    held = inference.to_bit_rows(np.array(known))
    hidden = np.flatnonzero(held.sum(axis=0) == 0)
    allowed = np.array([[DECK[card][1] not in voids[each] for each in others] for card in hidden])
    # Indexed by card, opponent and combination of bold flags.
    logs = (
        logits[:, HOLDS].T[hidden, :, None]
        + logits[:, HOLDS_IF_BOLD].T[hidden, :, None] * _BOLDNESS.T
    )
    logs = np.where(allowed.reshape(-1, 3, 1), logs, -1e9)
    tops = logs.max(axis=1, keepdims=True)
    odds = odds_of(tops - logs) * allowed.reshape(-1, 3, 1)
    ways = _ways(odds)

    a, b = 13 - held[others[:2]].sum(axis=1, dtype=np.intp)
    starts = (np.arange(len(_BOLDNESS)) * _ROW + a + 1) * _ROW + b + 1
    own = logits[:, IS_BOLD] + (logits[:, HOLDS_IF_BOLD] * held[others]).sum(axis=1)
    favour = _BOLDNESS @ own + tops.sum(axis=(0, 1))
    # Divide the gap by 4 and raise the odds to the 4th power: it may exceed the range of `odds_of`.
    quarter = odds_of((favour.max() - favour) / 4)
    edges = (ways[0].take(starts) * (quarter * quarter) * (quarter * quarter)).cumsum()
    combos = edges.searchsorted(edges[-1] * chance.uniform(size), side="right")

    hands, state = np.repeat(np.array(known)[:, None], size, axis=1), starts.take(combos)
    for i, draw in enumerate(chance.uniform(len(hidden), size)):
        draw = draw * ways[i].take(state)
        edge = odds[i, 0].take(combos) * ways[i + 1].take(state - _ROW)
        to_first = draw < edge
        to_second = (draw < edge + odds[i, 1].take(combos) * ways[i + 1].take(state - 1)) ^ to_first
        card = ONE << np.uint64(BITS[hidden[i]])
        hands[others[0]] |= card * to_first
        hands[others[1]] |= card * to_second
        state -= _ROW * to_first + to_second
    hands[others[2]] |= ALL ^ np.bitwise_or.reduce(hands, axis=0)
    bold = np.zeros((4, size), bool)
    bold[others] = _BOLDNESS[combos].T
    return hands, bold


def _ways(odds: Array) -> Array:
    """Return the summed odds of all ways to share out the cards from the i-th on.

    Row i is indexed by the combination of bold flags, by 1 + the number of cards that go to the
    first opponent, and by 1 + the number that go to the second.
    """
    ways: Array = np.zeros((len(odds) + 1, len(_BOLDNESS), _ROW, _ROW))
    ways[-1, :, 1, 1] = 1
    for i in reversed(range(len(odds))):
        rest, (first, second, third) = ways[i + 1], odds[i, :, :, None, None]
        ways[i, :, 1:, 1:] = (
            first * rest[:, :-1, 1:] + second * rest[:, 1:, :-1] + third * rest[:, 1:, 1:]
        )
    return ways.reshape(len(ways), -1)
