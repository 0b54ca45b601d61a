"""Plays many deals in step, and writes the networks' inputs into arrays. Only training uses it."""

from typing import NamedTuple

import forecast
import inference
import numpy as np
from gradients import RecordingNet
from net import Array

from arena import sim
from arena.hearts.deal_rules import DealRules
from arena.sdk import Rules
from arena.sim import expert_network
from arena.sim.expert_network import BOLD
from arena.sim.network import write

SITUATION, CARD, TABLE, MOVE, PASS = 107, 51, 294, 231, 64
"""The number of inputs to each network."""


class Options(NamedTuple):
    """The cards to choose from in many deals, concatenated deal by deal, with their features."""

    legal: Array
    choosing: Array
    """The deals that have more than one such card. `deal` and `first` refer to these only."""
    deal: Array
    card: Array
    first: Array
    """The index of each deal's first card."""
    situations: Array
    cards: Array

    def scores(self, net: RecordingNet) -> Array:
        context = net.linear("mind", net.rectified("situation", self.situations))
        cards = net.rectified("card", self.cards, context.take(self.deal, axis=0))
        return net.linear("score", net.rectified("judgement", cards)).ravel()

    def best(self, scores: Array) -> Array:
        """Return each deal's card with the highest score."""
        is_best = scores == np.maximum.reduceat(scores, self.first).take(self.deal)
        cards = self.legal.copy()
        cards[self.choosing] = np.maximum.reduceat(self.card * is_best, self.first)
        return cards


class Deals:
    """A batch of deals that are all at the same move. Each array has a row for each deal."""

    def __init__(self, hands: Array, bold: Array, pass_step: int) -> None:
        self.states = _deal(hands, pass_step, Rules().for_deal())
        self.styles = BOLD * bold.astype(np.int64)

    @property
    def move(self) -> int:
        return sim.load(self.states[0]).move

    def details(self) -> "Details":
        return _details(self.states)

    def options(self, distinct: bool = True) -> Options:
        """Return the legal cards, or if `distinct` only the lowest of any that are equivalent."""
        return _options(self.states, self.styles, distinct)

    def play(self, cards: Array) -> None:
        self.states = _play(self.states, cards)

    def table_features(self, pass_step: int) -> Array:
        return _table_features(self.states, self.styles, pass_step)


class Details(NamedTuple):
    """The fields of a batch's states that training reads. Most have a column for each seat."""

    seat: Array
    holder: Array
    hands: Array
    passed: Array
    voids: Array
    taken: Array
    """The points of the hearts and the queen that each seat has taken."""
    score: Array


@sim.compiled
def move_features(states: Array, cards: Array) -> Array:
    features = np.empty((len(states), MOVE), np.float32)
    for row in range(len(states)):
        write(inference.move_features(sim.load(states[row]), cards[row]), features[row])
    return features


@sim.compiled
def pass_features(received: Array, pass_step: int) -> Array:
    """Return three rows for each deal, one for each opponent."""
    features = np.empty((3 * len(received), PASS), np.float32)
    for row in range(len(features)):
        write(inference.pass_features(received[row // 3], pass_step, row % 3), features[row])
    return features


@sim.compiled
def _deal(hands: Array, pass_step: int, rules: DealRules) -> Array:
    states = np.empty((len(hands), sim.STATE_SIZE), np.int64)
    for row, own in enumerate(hands):
        sim.save(sim.deal((own[0], own[1], own[2], own[3]), pass_step, rules), states[row])
    return states


@sim.compiled
def _play(states: Array, cards: Array) -> Array:
    after = np.empty_like(states)
    for row in range(len(states)):
        sim.save(sim.play(sim.load(states[row]), cards[row]), after[row])
    return after


@sim.compiled
def _details(states: Array) -> Details:
    one, four = np.empty((2, len(states)), np.int64), np.empty((5, len(states), 4), np.int64)
    for row in range(len(states)):
        state = sim.load(states[row])
        one[0, row], one[1, row] = state.seat, expert_network.points_holder(state.taken)
        by_seat = state.hands, state.passed, state.voids, sim.points_taken(state), sim.score(state)
        for field, values in enumerate(by_seat):
            for seat in range(4):
                four[field, row, seat] = values[seat]
    return Details(one[0], one[1], four[0], four[1], four[2], four[3], four[4])


@sim.compiled
def _table_features(states: Array, styles: Array, pass_step: int) -> Array:
    features = np.empty((len(states), TABLE), np.float32)
    for row, own in enumerate(styles):
        seats = own[0], own[1], own[2], own[3]
        write(forecast.table_features(sim.load(states[row]), seats, pass_step), features[row])
    return features


@sim.compiled
def _options(states: Array, styles: Array, distinct: bool) -> Options:
    size, deals, cards = len(states), 0, 0
    legal, choosing, first = np.empty((3, size), np.int64)
    deal, card = np.empty((2, 13 * size), np.int64)
    situations = np.empty((size, SITUATION), np.float32)
    features = np.empty((13 * size, CARD), np.float32)
    for row in range(size):
        turn = sim.turn_of(sim.load(states[row]), 0)
        style = styles[row, turn.seat]
        legal[row] = expert_network.distinct_cards(turn) if distinct else turn.legal
        if sim.count(legal[row]) > 1:
            choosing[deals], first[deals] = row, cards
            write(expert_network.situation_features(turn, style), situations[deals])
            for each in sim.each(legal[row]):
                deal[cards], card[cards] = deals, each
                write(expert_network.card_features(turn, style, each), features[cards])
                cards += 1
            deals += 1
    return Options(
        legal, choosing[:deals], deal[:cards], card[:cards], first[:deals], situations[:deals],
        features[:cards],
    )  # fmt: skip
