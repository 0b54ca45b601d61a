"""Trains the inference network: seat 0 watches the policy play, and the true hands are labels.

The players' moves have varying noise, so that the network is not overconfident about other bots.
"""

import inference
import net
import numpy as np
import policy
import selfplay
from deals import CLUBS, STEPS, Array, Deals, Sets
from gradients import Layers, RecordingNet
from inference import HOLDS, HOLDS_IF_BOLD, IS_BOLD, Moves, to_bit_rows

from arena.sdk import Rules

MOVES = {"move": (231, 160), "reading": (160, 128), "move_says": (128, 105)}
PASSES = {"pass": (64, 64), "pass_says": (64, 105)}
DEALS = 192
_MAX_TEMPERATURE = 15
"""The softmax temperature of the noisiest player."""
_REGULARISATION = 0.003
"""The L2 penalty on all log odds, including those that get no gradient from the true hands."""


class ObservedDeals:
    """Deals as seat 0 saw them, with the true hidden state by trick, deal and opponent."""

    def __init__(self, direction: str, rng: np.random.Generator) -> None:
        care = _MAX_TEMPERATURE ** -rng.random((4, DEALS)) / net.UNIT

        def choose(options: policy.Options, seats: Array) -> Sets:
            scale = care[seats[options.choosing], options.choosing % DEALS].take(options.deal)
            return selfplay.sample_cards(options, scale * options.scores(selfplay.trained()), rng)

        dealt, bold = selfplay.deal_hands(DEALS, rng)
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
        self.moves = Moves.joined(moves).select(rows.transpose(0, 2, 1).ravel())


def batch_gradient(layers: Layers, seed: int, progress: float) -> tuple[Layers, dict[str, float]]:
    """Return a gradient and figures to log."""
    direction = list(STEPS)[seed % 4]
    seen = ObservedDeals(direction, np.random.default_rng([seed, 1]))
    gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
    reader = RecordingNet(layers, gradient)
    by_trick = inference.from_moves(seen.moves, reader).reshape(12, DEALS, 3, -1)
    logits = np.concatenate([inference.from_pass(seen.received, direction, reader)[None], by_trick])
    for trick in range(12):
        logits[trick + 1] += logits[trick]

    def cards(sets: Sets) -> Array:
        return to_bit_rows(sets.ravel()).reshape(*sets.shape, 52).astype(np.float32)

    held, bold = cards(seen.hands), seen.bold[..., None]
    hidden = seen.hands & ~seen.passed[:, None]
    all_hidden = hidden.sum(axis=2, keepdims=True)
    allowed = cards(all_hidden & ~(seen.voids * CLUBS))
    logs = logits[..., HOLDS] + bold * logits[..., HOLDS_IF_BOLD]
    chances = _normalise(np.exp(logs.clip(-20, 20)) * allowed, np.bitwise_count(hidden))
    true_cards = cards(hidden)
    boldness = logits[..., IS_BOLD] + np.einsum("...c,...c", held, logits[..., HOLDS_IF_BOLD])
    error = (seen.bold - 1 / (1 + np.exp(-boldness.clip(-20, 20))))[..., None]
    missed = true_cards - chances
    grad = np.concatenate([missed, bold * missed + error * held, error], axis=3)
    grad[..., HOLDS] -= _REGULARISATION * logits[..., HOLDS] * cards(all_hidden)
    grad[..., HOLDS_IF_BOLD] -= (
        _REGULARISATION / 10 * logits[..., HOLDS_IF_BOLD] * cards(all_hidden)
    )
    for trick in reversed(range(12)):
        grad[trick] += grad[trick + 1]
    reader.backward(grad[1:].reshape(-1, grad.shape[3]), "move_says", "reading", "move")
    reader.backward(grad[0].reshape(-1, grad.shape[3]), "pass_says", "pass")
    true = chances[7][true_cards[7] > 0]
    figures = {"true holder at trick 8": true.mean(), "its log loss": -np.log(true + 1e-6).mean()}
    return gradient, figures | {"error in boldness": abs(error).mean()}


def _normalise(odds: Array, room: Array) -> Array:
    """Scale odds to probabilities that sum to 1 per card, and to about `room` per opponent."""
    for _ in range(8):
        odds *= (room / (odds @ np.ones(52, np.float32) + np.float32(1e-9)))[..., None]
        odds /= (odds[:, :, 0] + odds[:, :, 1] + odds[:, :, 2] + np.float32(1e-9))[:, :, None]
    return odds
