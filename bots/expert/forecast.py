"""Forecasts a deal's result between two tricks, with a network that sees all hands."""

import numpy as np
import suit_features
from deals import ALL, HEARTS, ONE, QUEEN, SPADES, Array, Deals, points_in, suits_of
from net import Net

POINTS_PER_UNIT = 8


def table_features(deals: Deals, step: int = 0) -> Array:
    """Return a row of features for each deal. `step` is the seat offset of an upcoming pass."""
    size, hands = len(deals.leader), deals.hands.T.copy()
    suits = suit_features.features_of(suits_of(hands), suits_of(hands ^ deals.unplayed[:, None]))
    holders = deals.holder == np.arange(5)[:, None]
    rows = [
        deals.hands & QUEEN != 0,
        np.bitwise_count(deals.hands & SPADES & ~(QUEEN | QUEEN - ONE)),
        points_in(deals.taken) / 8,
        deals.bold & (holders[:4] | holders[4]),
        deals.bold & holders[:4],
        holders,
        holders[:4] * deals.points_out / 8,
        deals.aggression.clip(0, 32) / 16,
        np.full((size, 3), np.arange(1, 4) == step).T,
        [deals.unplayed & HEARTS == HEARTS, deals.unplayed == ALL],
    ]
    known = np.concatenate(rows, dtype=np.float32).T
    table: Array = np.concatenate([suits.reshape(size, -1), known], axis=1)
    return table


def margins(tables: Array, net: Net) -> Array:
    """Return how many points below the mean each seat will score: a row per deal, leader first."""
    seen = net.hidden("outlook", net.first("table", tables))
    return POINTS_PER_UNIT * net.last("forecast", seen)
