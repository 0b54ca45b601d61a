"""Runs small neural networks with exact sums, so that every machine makes the same choice.

Inputs and stored weights are multiples of 1/16 and 1/256, and each layer's output is rounded. No
sum then needs more than a float's 24 bits, so the order of adding makes no difference.
"""

import math
from pathlib import Path

import numpy as np
from deals import Array

WEIGHTS = Path(__file__).with_name("weights.npz")
WEIGHT_SCALE = 256
UNIT = 64
"""The scale of outputs: a difference of UNIT multiplies the odds by e."""

_ODDS = np.array([max(1, round(1e6 * math.exp(-gap / UNIT))) for gap in range(14 * UNIT)], float)
# Allocate and free a large block, so that glibc stops returning smaller ones to the kernel, which
# would cost a page fault for each 4 KB of every large array.
np.empty(30 << 20, np.uint8)


class Net:
    """A set of named layers. Each is a matrix whose last row is the bias."""

    def __init__(self, layers: dict[str, Array]) -> None:
        self.layers = layers

    def first(self, name: str, inputs: Array, plus: Array | None = None) -> Array:
        """Apply a layer that reads features."""
        layer = UNIT * self.layers[name]
        sums = inputs @ layer[:-1]
        sums += layer[-1] if plus is None else plus
        return _rectified(sums)

    def hidden(self, name: str, inputs: Array) -> Array:
        return _rectified(self._sums(name, inputs))

    def last(self, name: str, inputs: Array) -> Array:
        sums = self._sums(name, inputs)
        return np.rint(sums, out=sums)

    def _sums(self, name: str, inputs: Array) -> Array:
        sums: Array = inputs @ self.layers[name][:-1]
        sums += UNIT * self.layers[name][-1]
        return sums


def _rectified(sums: Array) -> Array:
    return np.rint(np.maximum(sums, np.zeros(sums.shape[1], np.float32), out=sums), out=sums)


def load() -> Net:
    with np.load(WEIGHTS) as file:
        return Net({name: file[name].astype(np.float32) / WEIGHT_SCALE for name in file})


def odds_of(gaps: Array) -> Array:
    """Return the odds of outputs that are `gaps` below the best. `exp` would vary by machine."""
    odds: Array = _ODDS.take(gaps.astype(np.intp), mode="clip") / _ODDS[0]
    return odds
