"""Samples worlds: guesses at the hidden hands and the opponents' styles, at the inferred odds."""

from typing import NamedTuple

import inference
import numpy as np
from inference import HOLDS, HOLDS_IF_BOLD, IS_BOLD
from net import Array, Weights, chance_of, odds_of, score_cards

from arena import sim
from arena.sim.expert_network import BOLD, IGNORES_MOON, points_holder

# The share of opponents assumed not to defend against a moon. It is higher during a moon threat,
# since real shooters are better than the policy, and real defenders often worse.
IGNORING, _IGNORING_UNDER_THREAT = 0.2, 0.6
_CARE = 0.5, 0.18
"""The inverse temperatures of opponents who follow the policy closely, and loosely."""
_COMBINATIONS = 8
"""The ways in which three opponents can be bold or not, numbered by a bit for each."""


class Worlds(NamedTuple):
    """A row for each world, with a column for each seat."""

    hands: Array
    styles: Array
    weights: Array


def draw(worlds: Worlds, draws: int) -> Worlds:
    """Draw worlds by weight, by systematic resampling. The new weights say how often each came."""
    edges = worlds.weights.cumsum()
    marks = (np.arange(draws) + 0.5) * (edges[-1] / draws)
    counts = np.bincount(edges.searchsorted(marks), minlength=len(edges))
    drawn = np.flatnonzero(counts)
    return Worlds(worlds.hands[drawn], worlds.styles[drawn], counts[drawn])


@sim.compiled
def sample(hidden: sim.Sampler, weights: Weights, size: int, doubt: float, seed: int) -> Worlds:
    """Sample worlds at this turn. At a `doubt` of 1, only what the rules give away counts.

    Inference treats cards independently. A world's weight adds how well whole hands fit the play.
    """
    now, history = hidden.state, hidden.history
    worlds = Worlds(np.zeros((size, 4), np.int64), np.zeros((size, 4), np.int64), np.ones(size))
    draw_hands(hidden, inference.log_odds(history, weights, doubt), seed, worlds)
    holder = points_holder(now.taken)
    ignoring = _IGNORING_UNDER_THREAT if holder >= 0 and holder != now.seat else IGNORING
    for step in range(1, 4 if now.move >= 0 else 0):
        seat = now.seat + step & 3
        if doubt < 1:
            _weigh_by_play(history, seat, weights, doubt, worlds)
        for world in range(size):
            if _uniform(sim.random_number(seed, world), step) < ignoring:
                worlds.styles[world, seat] |= IGNORES_MOON
    return worlds


def draw_hands(hidden: sim.Sampler, log_odds: Array, seed: int, worlds: Worlds) -> None:
    """Fill in each world's hands and bold seats, in proportion to the product of their odds."""
    now, samplers, favours = hidden.state, [], np.empty(_COMBINATIONS)
    for bold in range(_COMBINATIONS):
        odds, favours[bold] = _card_odds(hidden, log_odds, bold)
        samplers.append(sim.with_odds(hidden, odds))
    best, total, edges = favours.max(), 0.0, np.empty(_COMBINATIONS)
    for bold in range(_COMBINATIONS):
        # Divide the gap by 4 and take the 4th power, since it may exceed the range of `odds_of`.
        root = odds_of((best - favours[bold]) / 4)
        total = edges[bold] = total + samplers[bold].weight * (root * root) * (root * root)
    for world in range(len(worlds.hands)):
        world_seed, bold = sim.random_number(seed, world), 0
        while edges[bold] <= total * _uniform(world_seed, 0):
            bold += 1
        hands = sim.sample(samplers[bold], world_seed).hands
        for step in range(4):
            seat = now.seat + step & 3
            worlds.hands[world, seat] = sim.at(hands, seat)
            worlds.styles[world, seat] = BOLD * (2 * bold >> step & 1)


def _card_odds(hidden: sim.Sampler, log_odds: Array, bold: int) -> tuple[Array, float]:
    """Return each card's odds relative to its likeliest seat, and the log odds that they omit."""
    now, odds, favour = hidden.state, np.zeros((3, 52)), 0.0
    for opponent in range(3):
        favour += (bold >> opponent & 1) * log_odds[opponent, IS_BOLD]
    for card in range(52):
        best = -np.inf
        for opponent in range(3):
            if_bold = (bold >> opponent & 1) * log_odds[opponent, HOLDS_IF_BOLD + card]
            favour += if_bold * (sim.at(now.hands, now.seat + opponent + 1 & 3) >> card & 1)
            odds[opponent, card] = log_odds[opponent, HOLDS + card] + if_bold
            if hidden.possible[opponent] >> card & 1:
                best = max(best, odds[opponent, card])
        favour += best if best > -np.inf else 0
        for opponent in range(3):
            odds[opponent, card] = odds_of(max(0.0, best - odds[opponent, card]))
    return odds, favour


def _weigh_by_play(
    history: Array, seat: int, weights: Weights, doubt: float, worlds: Worlds
) -> None:
    """Multiply each world's weight by how well one seat's hand in it explains that seat's cards."""
    # Many worlds share a hand, so remember the last result for each value of a hash.
    keys, fits = np.full(4096, -1), np.empty(4096)
    gaps = np.empty(13)
    for world in range(len(worlds.hands)):
        hand, style = worlds.hands[world, seat], worlds.styles[world, seat]
        key = 2 * hand + style
        slot = sim.random_number(key, 0) & 4095
        if keys[slot] != key:
            keys[slot], fits[slot] = key, _fit(history, seat, hand, style, weights, doubt, gaps)
        # Take the square root, since inference has already used the same cards as evidence.
        worlds.weights[world] *= np.sqrt(fits[slot])


def _fit(
    history: Array, seat: int, hand: int, style: int, weights: Weights, doubt: float, gaps: Array
) -> float:
    """Return how likely a seat was to play as it did, if it holds this hand now."""
    close = loose = careless = 1.0
    # Square the doubt, since _CARE already allows for loose play.
    slips = doubt * doubt
    # Skip the first trick, which adds little to what inference has already used.
    for move in range(len(history) - 2, 3, -1):
        state = sim.load(history[move])
        if state.seat == seat:
            card = sim.load(history[move + 1]).played ^ state.played
            hand |= card
            turn = sim.turn_of(sim.with_hands(state, (hand, hand, hand, hand)), 0)
            size, nth = sim.count(turn.legal), sim.count(turn.legal & card - 1)
            if size > 1:
                score_cards(turn, style, turn.legal, weights, gaps)
                close *= (1 - slips) * chance_of(nth, gaps, size, _CARE[0]) + slips / size
                loose *= (1 - slips) * chance_of(nth, gaps, size, _CARE[1]) + slips / size
                careless /= size
    return close + loose + careless


def _uniform(seed: int, position: int) -> float:
    return (sim.random_number(seed, position) >> 10) / 2**53
