"""Plays by a small network, which learn.py trains. docs/training.md walks through both."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.sdk import DECK, ENCODING, PolicyBot, run

Array = NDArray[Any]
WEIGHTS = Path(__file__).with_name("weights.npz")

_RANK, _SUIT = np.arange(52) % 13, np.arange(52) // 13
_QUEEN = DECK.index("QS")
_POINTS = (_SUIT == 2) + 13.0 * (np.arange(52) == _QUEEN)
# A set of cards times one of these counts, for each card, those of its suit that are in the set.
_SAME_SUIT = (_SUIT[:, None] == _SUIT).astype(np.float32)
_BELOW = _SAME_SUIT * (_RANK[:, None] < _RANK)
_ABOVE = _BELOW.T


def features(observations: Array, row: Array, card: Array) -> Array:
    """Return the network's inputs for each `row` of the observations and `card` in it.

    One network scores every card, so what it learns of one king holds for the others too.
    """

    def part(name: str) -> Array:
        return observations[:, ENCODING[name]]

    hand, unseen = part("hand"), part("unseen")
    table = part("trick").reshape(-1, 4, 52)
    trick = table.sum(axis=1)
    first = (table * part("leader")[:, :, None]).sum(axis=1)
    follows = (first @ _SAME_SUIT)[row, card]
    on_table, passing = trick.sum(axis=1)[row], part("passing")[row, 0]
    leads = (on_table == 0) * (1 - passing)
    others_void = part("voids").reshape(-1, 4, 4)[:, 1:].sum(axis=1)
    columns = [
        passing,
        leads,
        follows,
        1 - passing - leads - follows,  # It is a discard.
        follows * ((trick @ _ABOVE)[row, card] == 0),  # It would be winning the trick.
        on_table == 3,
        (trick @ _POINTS)[row].clip(0, 4) / 2,
        hand.sum(axis=1)[row] / 13,
        _RANK[card] / 6 - 1,
        _SUIT[card] == 2,
        _SUIT[card] == 3,
        card == _QUEEN,
        card > _QUEEN,
        unseen[row, _QUEEN],
        hand[row, _QUEEN],
        others_void[row, _SUIT[card]],
        *((cards @ way)[row, card] / 3 for cards in (hand, unseen) for way in (_BELOW, _ABOVE)),
        np.ones(len(row)),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def scores(weights: dict[str, Array], inputs: Array) -> tuple[Array, Array]:
    """Return each card's score, and the hidden layer, which training needs."""
    hidden = np.maximum(inputs @ weights["hidden"], 0)
    return hidden @ weights["out"], hidden


class Learner(PolicyBot):
    def setup(self) -> None:
        if not WEIGHTS.exists():
            raise SystemExit("I have no weights.npz yet. Run learn.py first.")
        with np.load(WEIGHTS) as saved:
            self.weights = dict(saved)

    def act(self, observation: Any, mask: list[bool]) -> int:
        legal = np.flatnonzero(mask)
        inputs = features(np.asarray(observation)[None], np.zeros_like(legal), legal)
        return int(legal[scores(self.weights, inputs)[0].argmax()])


if __name__ == "__main__":
    run(Learner)
