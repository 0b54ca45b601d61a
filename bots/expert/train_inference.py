"""Trains the inference network: seat 0 watches the policy play, and the true hands are labels.

The players' moves have varying noise, so that the network is not overconfident about other bots.
"""

import batches
import numpy as np
import selfplay
from batches import Deals
from gradients import Layers, RecordingNet
from inference import HOLDS_IF_BOLD, IS_BOLD, OUTPUTS
from net import Array

from arena.sim.expert_network import BOLD

MOVES = {"move": (batches.MOVE, 160), "reading": (160, 128), "move_says": (128, OUTPUTS)}
PASSES = {"passing": (batches.PASS, 64), "pass_says": (64, OUTPUTS)}
DEALS = 192
_MAX_TEMPERATURE = 15
"""The softmax temperature of the noisiest player."""
_REGULARISATION = 0.003
"""The L2 penalty on all log odds, including those that get no gradient from the true hands."""
_HOLDS, _IF_BOLD = slice(HOLDS_IF_BOLD), slice(HOLDS_IF_BOLD, IS_BOLD)


class ObservedDeals:
    """Deals as seat 0 saw them, with the true hidden state by trick, deal and opponent."""

    def __init__(self, pass_step: int, rng: np.random.Generator) -> None:
        care = _MAX_TEMPERATURE ** -rng.random((DEALS, 4))
        deals, moves, seats, truth = Deals(*selfplay.deal_hands(DEALS, rng), pass_step), [], [], []
        while deals.move < 52:
            now = deals.details()
            if selfplay.begins_trick(deals, rng):
                truth.append([rows[:, 1:] for rows in (now.hands, now.voids, deals.styles & BOLD)])
            options = deals.options(distinct=False)
            scale = care[options.choosing, now.seat[options.choosing]].take(options.deal)
            cards = selfplay.sample_cards(options, scale * options.scores(selfplay.trained()), rng)
            if deals.move >= 0:
                moves.append(batches.move_features(deals.states, cards))
                seats.append(now.seat)
            deals.play(cards)
        self.passed, self.received = now.passed[:, 0], now.passed[:, -pass_step].copy()
        self.hands, self.voids, self.bold = map(np.array, zip(*truth, strict=True))
        places = np.array(seats).reshape(13, 4, DEALS).argsort(axis=1)[:12, 1:]
        rows = (4 * np.arange(12)[:, None, None] + places) * DEALS + np.arange(DEALS)
        self.moves = np.concatenate(moves)[rows.transpose(0, 2, 1).ravel()]


def batch_gradient(layers: Layers, seed: int, progress: float) -> tuple[Layers, dict[str, float]]:
    """Return a gradient and figures to log."""
    pass_step = seed % 4
    seen = ObservedDeals(pass_step, np.random.default_rng([seed, 1]))
    gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
    reader = RecordingNet(layers, gradient)
    passes = reader.rectified("passing", batches.pass_features(seen.received, pass_step))
    moves = reader.rectified("reading", reader.rectified("move", seen.moves))
    outputs = reader.linear("pass_says", passes), reader.linear("move_says", moves)
    logits = np.concatenate(outputs).reshape(13, DEALS, 3, OUTPUTS)
    for trick in range(12):
        logits[trick + 1] += logits[trick]

    def cards(sets: Array) -> Array:
        bits = np.unpackbits(sets[..., None].view(np.uint8), axis=-1, count=52, bitorder="little")
        return bits.astype(np.float32)

    held, bold = cards(seen.hands), seen.bold[..., None] != 0
    hidden = seen.hands & ~seen.passed[:, None]
    all_hidden = hidden.sum(axis=2, keepdims=True)
    allowed = cards(all_hidden & ~seen.voids)
    logs = logits[..., _HOLDS] + bold * logits[..., _IF_BOLD]
    chances = _normalise(np.exp(logs.clip(-20, 20)) * allowed, np.bitwise_count(hidden))
    true_cards = cards(hidden)
    boldness = logits[..., IS_BOLD] + np.einsum("...c,...c", held, logits[..., _IF_BOLD])
    error = (bold[..., 0] - 1 / (1 + np.exp(-boldness.clip(-20, 20))))[..., None]
    missed = true_cards - chances
    grad = np.concatenate([missed, bold * missed + error * held, error], axis=3)
    grad[..., _HOLDS] -= _REGULARISATION * logits[..., _HOLDS] * cards(all_hidden)
    grad[..., _IF_BOLD] -= _REGULARISATION / 10 * logits[..., _IF_BOLD] * cards(all_hidden)
    for trick in reversed(range(12)):
        grad[trick] += grad[trick + 1]
    reader.backward(grad[1:].reshape(-1, grad.shape[3]), "move_says", "reading", "move")
    reader.backward(grad[0].reshape(-1, grad.shape[3]), "pass_says", "passing")
    true = chances[7][true_cards[7] > 0]
    figures = {"true holder at trick 8": true.mean(), "its log loss": -np.log(true + 1e-6).mean()}
    return gradient, figures | {"error in boldness": abs(error).mean()}


def _normalise(odds: Array, room: Array) -> Array:
    """Scale odds to probabilities that sum to 1 per card, and to about `room` per opponent."""
    for _ in range(8):
        odds *= (room / (odds @ np.ones(52, np.float32) + np.float32(1e-9)))[..., None]
        odds /= (odds[:, :, 0] + odds[:, :, 1] + odds[:, :, 2] + np.float32(1e-9))[:, :, None]
    return odds
