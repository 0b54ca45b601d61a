"""Loads the networks' weights, and turns their outputs into odds that agree on every machine."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena import sim
from arena.sim import expert_network, network

Array = NDArray[Any]
Weights = Any
"""A record with each layer of the policy, the forecast and the inference as a field."""
WEIGHTS = Path(__file__).with_name("weights.npz")

_STEPS = network.OUTPUT_SCALE
_ODDS = np.array([max(1, round(1e6 * math.exp(-gap / _STEPS))) for gap in range(14 * _STEPS)]) / 1e6


def load() -> Weights:
    with np.load(WEIGHTS) as layers:
        return network.pack(dict(layers))[0]


def odds_of(gap: float) -> float:
    """Return the odds of an output that is `gap` below the best. `exp` would vary by machine."""
    odds: float = _ODDS[min(int(gap * _STEPS), len(_ODDS) - 1)]
    return odds


@sim.compiled
def score_cards(turn: sim.Turn, style: int, cards: int, weights: Weights, gaps: Array) -> None:
    """Write into `gaps` how far the policy scores each of these cards below its favourite."""
    context, best, size = expert_network.read_situation(turn, style, weights), -np.inf, 0
    while cards:
        gaps[size] = expert_network.score_card(turn, style, sim.first(cards), context, weights)
        best, size, cards = max(best, gaps[size]), size + 1, cards & cards - 1
    for nth in range(size):
        gaps[nth] = best - gaps[nth]


def chance_of(nth: int, gaps: Array, size: int, care: float) -> float:
    """Return the chance that the nth of `size` scored cards is chosen. With no `care`, any is."""
    total = 0.0
    for each in range(size):
        total += odds_of(care * gaps[each])
    return odds_of(care * gaps[nth]) / total
