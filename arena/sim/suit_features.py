"""Compute features of a seat's cards in one suit, relative to those that the others still hold.

Cards that are gone make no difference, so a suit is a pattern of up to 13 bits from low to high: 1
for the seat's card and 0 for another's, under a leading 1 that marks the length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.hearts.cards import CLUBS
from arena.sim.network import Vector, quarters

Array = NDArray[Any]
_RANKS = np.arange(13, dtype=np.int16)


def suit_features(own: int, out: int, suit: int) -> Vector:
    """Return 16 features of a suit, numbered from 0, given the seat's cards and the others'."""
    own = own >> 13 * suit & CLUBS
    live = own | out >> 13 * suit & CLUBS
    low, high = _SQUEEZED[live & 127, own & 127], _SQUEEZED[live >> 7, own >> 7]
    pattern = 1 << live.bit_count() | np.int64(high) << (live & 127).bit_count() | np.int64(low)
    return quarters(_FEATURES[pattern].quarters)


def _squeeze() -> Array:
    """Return, for seven ranks' live and own cards, the own ones with the gaps closed up."""
    bits = np.arange(128)[:, None] >> np.arange(7) & 1
    squeezed: Array = (bits << bits.cumsum(axis=1) - bits) @ bits.T
    return squeezed.astype(np.uint8)


def _features() -> Array:
    """Return a record of features for each pattern."""
    codes = np.arange(1 << 14, dtype=np.int16)[:, None]
    live = codes >> _RANKS > 1
    own = live & (codes >> _RANKS & 1 == 1)
    held, out = own.sum(axis=1), (live & ~own).sum(axis=1)
    under = (live & ~own).cumsum(axis=1)
    over = out[:, None] - under
    from_low = own.cumsum(axis=1) - 1
    from_high = held[:, None] - 1 - from_low

    def total(values: Array, where: Array = own) -> Array:
        sums: Array = (values * (own & where)).sum(axis=1)
        return sums

    # Count the losers if the suit is led from the top until the longest opposing holding runs out.
    losers = total(over > from_high // 2, from_high < (out[:, None] + 3) // 3 + (out[:, None] > 1))
    columns = [
        held,
        4 * (held == 0),
        4 * (held == 1),
        out,
        4 * (out == 0),
        4 * total(under == 0, from_low == 0) * (out > 0),
        *(total(under, from_low == nth).clip(0, 5 + 2 * nth) for nth in range(3)),
        *(total(over, from_high == nth).clip(0, 5 + 2 * nth) for nth in range(2)),
        total(over == 0),
        2 * total(under == 0).clip(0, 4),
        2 * losers,
        total((under - 2 * from_low - 1).clip(0, 4)).clip(0, 10),
        total(over > 0),
    ]
    return np.stack(columns, axis=1).astype(np.uint8).view([("quarters", np.uint8, 16)]).ravel()


_SQUEEZED, _FEATURES = _squeeze(), _features()
