"""Forecasts a deal's result between two tricks, with a network that sees all hands."""

from typing import Any

from net import Weights

from arena import sim
from arena.sim.expert_network import BOLD, NOBODY, all_suit_features, points_holder
from arena.sim.network import layer, relu

POINTS_PER_UNIT = 8
_MEAN_POINTS = 6.5
_HIGH_SPADES = sim.mask("KS AS")

Styles = tuple[int, int, int, int]


def points(state: sim.State, styles: Styles, weights: Weights) -> tuple[float, float, float, float]:
    """Return the points that each seat can expect from the deal."""
    seen = relu(layer(table_features(state, styles, 0), weights.table))
    margins = layer(relu(layer(seen, weights.outlook)), weights.forecast)
    # The network's outputs begin with the leader's.
    return (
        _MEAN_POINTS - POINTS_PER_UNIT * margins[0 - state.seat & 3],
        _MEAN_POINTS - POINTS_PER_UNIT * margins[1 - state.seat & 3],
        _MEAN_POINTS - POINTS_PER_UNIT * margins[2 - state.seat & 3],
        _MEAN_POINTS - POINTS_PER_UNIT * margins[3 - state.seat & 3],
    )


def table_features(state: sim.State, styles: Styles, step: int) -> Any:
    """Return the network's inputs. `step` is that of a pass that is still to come, or 0."""
    holder = points_holder(state.taken)
    return (
        _seat_features(state, styles, holder, state.seat),
        _seat_features(state, styles, holder, state.seat + 1 & 3),
        _seat_features(state, styles, holder, state.seat + 2 & 3),
        _seat_features(state, styles, holder, state.seat + 3 & 3),
        (holder == NOBODY, step == 1, step == 2, step == 3),
        (state.played & sim.HEARTS == 0, state.played == 0),
    )


def _seat_features(state: sim.State, styles: Styles, holder: int, seat: int) -> Any:
    hand, taken = sim.at(state.hands, seat), sim.points(sim.at(state.taken, seat))
    bold, has_all_points = sim.at(styles, seat) & BOLD != 0, holder == seat
    return (
        all_suit_features(hand, sim.ALL_CARDS & ~(hand | state.played)),
        (hand & sim.QUEEN_OF_SPADES != 0, sim.count(hand & _HIGH_SPADES), taken / 8),
        (bold & (has_all_points | (holder == NOBODY)), bold & has_all_points),
        (has_all_points, has_all_points * taken / 8),
        min(max(sim.at(state.aggression, seat), 0), 32) / 16,
    )
