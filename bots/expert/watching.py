"""Teaches the guess by letting seat 0 watch the policy play, with the true hands as the answer.

The players are careless in varying degrees, so that the guess is not too sure of a stranger.
"""

import guess
import net
import numpy as np
import policy
import selfplay
from deals import CLUBS, STEPS, Array, Deals, Sets
from guess import HOLDS, HOLDS_IF_BOLD, IS_BOLD, Moves, spread
from learning import Layers, Taped

from arena.sdk import Rules

MOVES = {"move": (231, 160), "reading": (160, 128), "move_says": (128, 105)}
PASSES = {"pass": (64, 64), "pass_says": (64, 105)}
DEALS = 192
_MOST_CARELESS = 15
"""Such a player's scores are divided by this."""
_MODESTY = 0.003
"""Draws all odds towards even, also those that the true hands have no bearing on."""


class Watched:
    """Deals as seat 0 saw them, with the truth by trick, deal and opponent."""

    def __init__(self, direction: str, rng: np.random.Generator) -> None:
        care = _MOST_CARELESS ** -rng.random((4, DEALS)) / net.UNIT

        def choose(options: policy.Options, seats: Array) -> Sets:
            own_care = care[seats[options.choosing], options.choosing % DEALS].take(options.deal)
            return selfplay.drawn(options, own_care * options.scores(selfplay.trained()), rng)

        dealt, bold = selfplay.shuffled(DEALS, rng)
        passes = selfplay.passes_of(dealt, bold, direction, choose)
        deals = Deals.after_pass(dealt, passes, direction, bold, Rules())
        self.passed, self.received = passes[0], passes[-STEPS[direction]]
        moves, seats, truth = [], [], []
        for _ in selfplay.tricks(deals, rng):
            truth.append(
                [deals.by_seat(rows)[1:].T for rows in (deals.hands, deals.voids, deals.bold)]
            )
            for _ in range(4):
                cards = choose(policy.to_play(deals, deals.legal()).options(), deals.turn)
                moves.append(Moves.next_in(deals, cards))
                seats.append(deals.turn)
                deals.play(cards)
        self.hands, self.voids, self.bold = map(np.array, zip(*truth, strict=True))
        places = np.array(seats).reshape(13, 4, DEALS).argsort(axis=1)[:12, 1:]
        rows = (4 * np.arange(12)[:, None, None] + places) * DEALS + np.arange(DEALS)
        self.moves = Moves.joined(moves).chosen(rows.transpose(0, 2, 1).ravel())


def lesson(layers: Layers, seed: int, progress: float) -> tuple[Layers, dict[str, float]]:
    """A gradient, and figures to watch."""
    direction = list(STEPS)[seed % 4]
    seen = Watched(direction, np.random.default_rng([seed, 1]))
    gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
    reader = Taped(layers, gradient)
    by_trick = guess.from_moves(seen.moves, reader).reshape(12, DEALS, 3, -1)
    said = np.concatenate([guess.from_pass(seen.received, direction, reader)[None], by_trick])
    for trick in range(12):
        said[trick + 1] += said[trick]

    def cards(sets: Sets) -> Array:
        return spread(sets.ravel()).reshape(*sets.shape, 52).astype(np.float32)

    held, bold = cards(seen.hands), seen.bold[..., None]
    hidden = seen.hands & ~seen.passed[:, None]
    everyones = hidden.sum(axis=2, keepdims=True)
    allowed = cards(everyones & ~(seen.voids * CLUBS))
    logs = said[..., HOLDS] + bold * said[..., HOLDS_IF_BOLD]
    chances = _shared_out(np.exp(logs.clip(-20, 20)) * allowed, np.bitwise_count(hidden))
    found = cards(hidden)
    boldness = said[..., IS_BOLD] + np.einsum("...c,...c", held, said[..., HOLDS_IF_BOLD])
    surprise = (seen.bold - 1 / (1 + np.exp(-boldness.clip(-20, 20))))[..., None]
    missed = found - chances
    pull = np.concatenate([missed, bold * missed + surprise * held, surprise], axis=3)
    pull[..., HOLDS] -= _MODESTY * said[..., HOLDS] * cards(everyones)
    pull[..., HOLDS_IF_BOLD] -= _MODESTY / 10 * said[..., HOLDS_IF_BOLD] * cards(everyones)
    for trick in reversed(range(12)):
        pull[trick] += pull[trick + 1]
    reader.back(pull[1:].reshape(-1, pull.shape[3]), "move_says", "reading", "move")
    reader.back(pull[0].reshape(-1, pull.shape[3]), "pass_says", "pass")
    true = chances[7][found[7] > 0]
    figures = {"true holder at trick 8": true.mean(), "its log loss": -np.log(true + 1e-6).mean()}
    return gradient, figures | {"error in boldness": abs(surprise).mean()}


def _shared_out(odds: Array, room: Array) -> Array:
    """Chances that give each card to one opponent, and each opponent about as many as fit."""
    for _ in range(8):
        odds *= (room / (odds @ np.ones(52, np.float32) + np.float32(1e-9)))[..., None]
        odds /= (odds[:, :, 0] + odds[:, :, 1] + odds[:, :, 2] + np.float32(1e-9))[:, :, None]
    return odds
