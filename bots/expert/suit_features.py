"""Computes features of a seat's cards in one suit, relative to those that the others still hold.

Cards that are gone make no difference, so a suit is a pattern of up to 13 bits from low to high: 1
for the seat's card and 0 for another's, under a leading 1 that marks the length.
"""

import numpy as np
from deals import Array

_RANKS = np.arange(13)
_TERNARY = ((np.arange(1 << 13)[:, None] >> _RANKS & 1) @ 3**_RANKS).astype(np.int32)


def _patterns() -> Array:
    """Return the patterns, indexed by a ternary digit for each rank: gone, another's or own."""
    patterns = np.ones(1, np.uint16)
    for _ in _RANKS:
        patterns = np.stack([patterns, 2 * patterns, 2 * patterns + 1], axis=1).ravel()
    return patterns


def _features() -> Array:
    codes = np.arange(1 << 14)[:, None]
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
    quarters = [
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
    return np.stack(quarters, axis=1).astype(np.float32) / 4


_PATTERNS, _FEATURES = _patterns(), _features()
WIDTH = _FEATURES.shape[1]


def features_of(own: Array, out: Array) -> Array:
    """Return a row of WIDTH features for each pair of 13-bit holdings."""
    codes = 2 * _TERNARY.take(own) + _TERNARY.take(out)
    features: Array = _FEATURES.take(_PATTERNS.take(codes), axis=0)
    return features
