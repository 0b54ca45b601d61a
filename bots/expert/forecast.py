"""What a deal will come to, as a network judges it between two tricks with all hands in sight."""

import holdings
import numpy as np
from deals import ALL, HEARTS, ONE, QUEEN, SPADES, Array, Deals, points_in, suits_of
from net import Net

POINTS_A_UNIT = 8


def table_of(deals: Deals, step: int = 0) -> Array:
    """A row of features for each deal. `step` is that of a pass that is still to come."""
    size, hands = len(deals.leader), deals.hands.T.copy()
    suits = holdings.facts_of(suits_of(hands), suits_of(hands ^ deals.unplayed[:, None]))
    holders = deals.holder == np.arange(5)[:, None]
    rows = [
        deals.hands & QUEEN != 0,
        np.bitwise_count(deals.hands & SPADES & ~(QUEEN | QUEEN - ONE)),
        points_in(deals.taken) / 8,
        deals.bold & (holders[:4] | holders[4]),
        deals.bold & holders[:4],
        holders,
        holders[:4] * deals.points_out / 8,
        deals.daring.clip(0, 32) / 16,
        np.full((size, 3), np.arange(1, 4) == step).T,
        [deals.unplayed & HEARTS == HEARTS, deals.unplayed == ALL],
    ]
    known = np.concatenate(rows, dtype=np.float32).T
    table: Array = np.concatenate([suits.reshape(size, -1), known], axis=1)
    return table


def margins(tables: Array, net: Net) -> Array:
    """By row and from the leader on: how many fewer points than the mean each will score."""
    seen = net.hidden("outlook", net.first("table", tables))
    return POINTS_A_UNIT * net.last("forecast", seen)
