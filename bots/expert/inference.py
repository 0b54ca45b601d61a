"""Infers from the pass and the play who holds which card, and who is trying to shoot the moon.

One network reads each card that an opponent played, with the table at that time, and another reads
the pass. Their outputs are added up for each opponent, as logarithms of odds: of holding each card,
of holding it if bold, and of being bold.
"""

from typing import Any

import numpy as np
from net import Array, Weights

from arena import sim
from arena.sim.expert_network import NOBODY, points_holder
from arena.sim.network import card_flags, layer, relu

HOLDS, HOLDS_IF_BOLD, IS_BOLD, OUTPUTS = 0, 52, 104, 105
"""Where each part of the outputs begins, and their number."""


def log_odds(history: Array, weights: Weights, doubt: float) -> Array:
    """Return the outputs for the seats to the left, across and to the right.

    `history` has the saved state before each card, and now. `doubt` is the share of the evidence
    to ignore. What remains with no evidence is that strong hands are bold.
    """
    now, sums = sim.load(history[-1]), np.zeros((3, OUTPUTS))
    received = sim.turn_of(now, 0).received
    for opponent in range(3):
        for step, share in (0, doubt), (now.pass_step if received else 0, 1 - doubt):
            seen = relu(layer(pass_features(received, step, opponent), weights.passing))
            outputs = layer(seen, weights.pass_says)
            for nth in range(OUTPUTS):
                sums[opponent, nth] += share * outputs[nth]
    for move in range(len(history) - 1):
        state = sim.load(history[move])
        if state.seat != now.seat:
            card = sim.load(history[move + 1]).played ^ state.played
            seen = relu(layer(move_features(state, card), weights.move))
            outputs = layer(relu(layer(seen, weights.reading)), weights.move_says)
            for nth in range(OUTPUTS):
                sums[(state.seat - now.seat & 3) - 1, nth] += (1 - doubt) * outputs[nth]
    return sums


def pass_features(received: int, step: int, opponent: int) -> Any:
    """Return the inputs about one opponent: what it passed to us, if anything, and its place."""
    place = 3 * step + opponent
    return card_flags(received if opponent + 1 + step == 4 else 0), (
        place == 0, place == 1, place == 2, place == 3, place == 4, place == 5,
        place == 6, place == 7, place == 8, place == 9, place == 10, place == 11,
    )  # fmt: skip


def move_features(state: sim.State, card: int) -> Any:
    """Return the inputs about a card that was played, from the public state just before it."""
    unplayed, place, top = sim.ALL_CARDS ^ state.played, state.move & 3, sim.turn_of(state, 0).top
    above, ducks = unplayed & sim.above(card), unplayed & sim.below(top)
    discards, holder = place > 0 and not card & state.led, points_holder(state.taken)
    threat = holder >= 0 and holder != state.seat
    return (
        (card_flags(card), card_flags(above), card_flags(ducks), card_flags(unplayed)),
        (place == 0, place == 1, place == 2, place == 3),
        (discards, not discards and card > top, card & sim.HEARTS != 0, card & sim.SPADES != 0),
        (sim.rank(card) - 2) / 8,
        (sim.count(above) / 4, sim.count(unplayed & sim.below(card)) / 4),
        ((state.move >> 2) / 4, state.move < 4, state.move == 0),
        (state.table & sim.QUEEN_OF_SPADES != 0, sim.count(state.table & sim.HEARTS) / 2),
        state.played & sim.HEARTS == 0,
        (holder == NOBODY, holder == state.seat, threat),
        threat and holder == state.winning and place > 0,
        (holder >= 0) * sim.points(sim.at(state.taken, holder & 3)) / 16,
        min(max(sim.at(state.aggression, state.seat), -16), 32) / 16,
    )
