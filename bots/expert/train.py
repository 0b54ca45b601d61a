"""Makes weights.npz by self-play: `python train.py [BATCHES]`. The bot itself never runs this.

The method is REINFORCE. Each shuffle is played several times, and a choice is judged by how its
seat did against the same seat in the other plays of that shuffle.
"""

import sys

import numpy as np
import policy
import worlds
from deals import ONE, STEPS, Array, Deals, Sets, exchanged

from arena.sdk import Rules

BATCHES = 3000
SHUFFLES, REPEATS = 256, 8
RATE = 0.04
# In points: the worth of keeping choices open, and what a bold seat gets on top for a moon.
TEMPERATURE = 0.12
MOON_BONUS = 12


class Batch:
    """Plays by the policy, and keeps what the gradient needs."""

    def __init__(self, weights: Array, rng: np.random.Generator) -> None:
        self._weights, self._rng = weights, rng
        self._choices: list[tuple[policy.Options, Array, Array, Array]] = []

    def choose(self, options: policy.Options, seats: Array) -> Sets:
        scores = policy.scores_of(options, self._weights)
        scores -= np.maximum.reduceat(scores, options.first).take(options.deal)
        odds = np.exp(scores)
        chances = odds / np.add.reduceat(odds, options.first).take(options.deal)
        noise = -np.log(self._rng.standard_exponential(len(scores), np.float32) + 1e-20)
        cards = options.best(1000 * (scores + noise))
        chosen = options.bit == np.bitwise_count(cards - ONE).take(options.deal)
        mean = np.add.reduceat(chances * scores, options.first).take(options.deal)
        self._choices.append((options, seats, chosen - chances, chances * (mean - scores)))
        return cards

    def gradient(self, advantage: Array) -> Array:
        entries, pulls = [], []
        for options, seats, surprise, spread in self._choices:
            gain = advantage[seats, np.arange(len(seats)) % advantage.shape[1]]
            pull = surprise * gain.take(options.deal) + TEMPERATURE * spread
            felt = np.flatnonzero(abs(pull) > 1e-3)
            entries.append(options.entries.take(felt, axis=0))
            pulls.append(pull.take(felt))
        pull = np.concatenate(pulls)
        gradient = np.zeros(policy.SIZE, np.float32)
        for table in np.concatenate(entries).T.copy():
            sums = np.bincount(table - table.min(), pull)
            gradient[table.min() :][: len(sums)] += sums
        return gradient


def play(batch: Batch, direction: str, chance: worlds.Chance) -> tuple[Array, Array, Array]:
    """Points, moons and boldness, by seat and deal."""
    deck = np.array([16 * suit + rank for suit in range(4) for rank in range(13)], np.uint64)
    shuffled = ONE << deck[chance.uniform(52, SHUFFLES).argsort(axis=0)]
    hands = shuffled.reshape(4, 13, SHUFFLES).sum(axis=1)
    bold = worlds.boldness(hands, chance).repeat(REPEATS, axis=1)
    hands = hands.repeat(REPEATS, axis=1)
    passes = np.zeros(hands.size, np.uint64)
    for _ in range(0 if direction == "hold" else 3):
        options = policy.to_pass(hands.ravel(), passes, bold.ravel(), direction)
        passes = passes | batch.choose(options, np.arange(4).repeat(hands.shape[1]))
    deals = Deals(exchanged(hands, passes.reshape(4, -1), direction), bold, Rules())
    while deals.move < 52:
        forced = not 0 < deals.move < 48
        deals.play(deals.legal() if forced else batch.choose(policy.to_play(deals), deals.turn))
    return *deals.result(), bold


def train(batches: int) -> None:
    rng, chance = np.random.default_rng(1), worlds.Chance(1)
    weights, momentum, squares = np.zeros((3, policy.SIZE), np.float32)
    for number in range(1, batches + 1):
        batch = Batch(weights, rng)
        points, shot, bold = play(batch, list(STEPS)[number % 4], chance)
        reward = (points.mean(axis=0) - points + MOON_BONUS * (shot & bold)).reshape(4, -1, REPEATS)
        advantage = reward - reward.mean(axis=2, keepdims=True)
        gradient = batch.gradient(advantage.reshape(4, -1).astype(np.float32))
        # Adam, with a large epsilon so that entries that are seldom seen move little.
        momentum += 0.3 * (gradient - momentum)
        squares += max(0.01, 1 / number) * (gradient**2 - squares)
        rate = RATE * min(1, 1.5 * (1.02 - number / batches))
        weights += rate * momentum / (np.sqrt(squares) + 3)
        if number % 200 == 0 or number == batches:
            whole = np.round(policy.UNIT * weights).astype(np.int16)
            np.savez_compressed(policy.WEIGHTS, weights=whole)
            moons = f"{shot[bold].mean():.1%} of bold hands, {shot[~bold].mean():.1%} of others"
            sys.stderr.write(f"batch {number}: {bold.mean():.0%} bold; moons in {moons}\n")


if __name__ == "__main__":
    train(int(sys.argv[1]) if sys.argv[1:] else BATCHES)
