"""Plays each plan out in sampled deals ("worlds"), and values the results."""

import math
from typing import NamedTuple

import forecast
import numpy as np
from forecast import Styles
from net import Array, Weights
from worlds import Worlds

from arena import sim
from arena.sdk import PassView, Rules
from arena.sim.expert_network import best_card, points_holder

# How far two totals typically drift apart in one deal, and how fast the highest total rises.
_DRIFT_PER_DEAL = 12
_RISE_PER_DEAL = 8.5
_DEALS_IN_A_FORECAST = 0.6
"""The remaining variance, in deals, when a playout stops early."""
_LAST_FORECAST = 28
_MOVES_PER_EFFORT, _MOVES_PER_FORECAST = 8, 3
MILLION = 10**6
_MEMO_SLOTS = 1 << 13

Points = tuple[float, float, float, float]


class Goal(NamedTuple):
    """What a playout's result is worth to a seat, and where the playout ends."""

    seat: int
    totals: Points
    target: int
    most_deals_left: int
    greed: float
    """The weight of winning outright, against each place being one better."""
    end: int
    """The move at which playouts stop."""

    @classmethod
    def of(cls, view: PassView, move: int, rules: Rules, greed: float) -> "Goal":
        a, b, c, d = map(float, view.totals)
        left = rules.max_deals - view.deal
        return cls(view.seat, (a, b, c, d), rules.target, left, float(greed), horizon(move, rules))


def horizon(move: int, rules: Rules) -> int:
    """Return the move at which playouts stop. Early in a deal, that is after two more tricks.

    The forecast takes over there. It is quicker and less noisy, but knows only the usual scoring.
    """
    usual = rules.moon != "off" and not rules.jack_of_diamonds and not rules.no_tricks
    end = max(move, 0) // 4 * 4 + 12
    return end if usual and end <= _LAST_FORECAST else 52


def count_playouts(effort: int, move: int, rules: Rules) -> int:
    """Return the number of playouts for this effort: fewer where each is longer."""
    moves = min(horizon(move, rules) + _MOVES_PER_FORECAST, 48) - max(move, 0)
    return min(max(effort * _MOVES_PER_EFFORT // max(moves, 1), effort // 3), effort)


def new_memo() -> Array:
    """Return a table for `play_until`, in which a slot has a turn's hash and the card chosen."""
    return np.zeros((_MEMO_SLOTS, 2), np.int64)


@sim.compiled
def play_plans(
    now: sim.State, plans: Array, worlds: Worlds, goal: Goal, weights: Weights, memo: Array
) -> Array:
    """Return the utilities and the scores, by plan and world. A plan is its cards and its style.

    They are in whole millionths, since the order in which NumPy adds floats varies by machine.
    """
    values = np.empty((2, len(plans), len(worlds.hands)), np.int64)
    for world in range(len(worlds.hands)):
        hands, styles = worlds.hands[world], worlds.styles[world]
        start = sim.with_hands(now, (hands[0], hands[1], hands[2], hands[3]))
        for plan in range(len(plans)):
            state, cards, styles[now.seat] = start, plans[plan, 0], plans[plan, 1]
            while cards:
                state, cards = sim.play(state, sim.first(cards)), cards & cards - 1
            seats = styles[0], styles[1], styles[2], styles[3]
            state = play_until(goal.end, state, seats, weights, memo)
            utility, score = value_of(final_points(state, seats, weights), goal)
            values[0, plan, world], values[1, plan, world] = MILLION * utility, MILLION * score
    return values


def play_until(
    end: int, state: sim.State, styles: Styles, weights: Weights, memo: Array
) -> sim.State:
    """Play the policy's favourite cards up to a move. Many turns recur, so remember them."""
    while state.move < end:
        turn, style = sim.turn_of(state, 0), sim.at(styles, state.seat)
        card = turn.legal
        if sim.count(card) > 1:
            key = _hash(turn, style)
            slot = key % _MEMO_SLOTS
            if memo[slot, 0] != key:
                memo[slot, 0], memo[slot, 1] = key, best_card(turn, style, weights)
            card = memo[slot, 1]
        state = sim.play(state, card)
    return state


def _hash(turn: sim.Turn, style: int) -> int:
    """Hash all that the policy reads from a turn."""
    key, holder = sim.random_number(turn.hand, style), points_holder(turn.taken)
    for cards in turn.unseen, turn.table, turn.top, turn.passed & sim.QUEEN_OF_SPADES:
        key = sim.random_number(key, cards)
    small = 16 * (turn.move < 0) + 4 * turn.seat + turn.winning
    for seat in range(4):
        key = sim.random_number(key, sim.at(turn.voids, seat))
        if holder > -2:
            small = 16 * small + (min(max(sim.at(turn.aggression, seat), 0), 32) >> 2)
    points = sim.points(sim.at(turn.taken, holder & 3)) if holder >= 0 else 0
    return sim.random_number(key, (8 * small + holder + 2) * 32 + points)


def final_points(state: sim.State, styles: Styles, weights: Weights) -> Points:
    """Return each seat's points from the deal, or their forecast if it is not over."""
    if not sim.is_over(state):
        return forecast.points(state, styles, weights)
    a, b, c, d = sim.score(state)
    return float(a), float(b), float(c), float(d)


def value_of(points: Points, goal: Goal) -> tuple[float, float]:
    """Return the utility of adding these points to the totals, and the expected game score then."""
    highest = -np.inf
    for seat in range(4):
        highest = max(highest, goal.totals[seat] + points[seat])
    to_go = goal.target - highest
    deals_left = min(to_go / _RISE_PER_DEAL + 0.7, goal.most_deals_left) if to_go > 0 else 0.0
    deals_left += _DEALS_IN_A_FORECAST * (goal.end < 52)
    spread = max(_DRIFT_PER_DEAL * math.sqrt(deals_left), 0.1)
    own, placed, winning, lead = points[goal.seat], 0.0, 1.0, 0.0
    for step in range(1, 4):
        other = goal.seat + step & 3
        margin = goal.totals[other] + points[other] - goal.totals[goal.seat] - own
        # Build the sigmoid from correctly rounded operations, so that all machines agree.
        ahead = 0.5 + 0.5 * margin / math.sqrt(margin * margin + 1.5 * spread * spread)
        placed, winning, lead = placed + ahead / 3, winning * ahead, lead + points[other] - own
    # Add a small term for points, so that the bot still avoids them in a nearly decided game.
    utility = 6 * ((1 - goal.greed) * placed + goal.greed * winning) - 3 + 0.004 * lead / 3
    return utility, 6 * placed - 3
