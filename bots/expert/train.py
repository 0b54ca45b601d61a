"""Makes weights.npz by self-play: `python train.py [STEPS]`. The bot itself never runs this.

The policy is trained with a critic, which then learns to forecast its results (selfplay.py). Last,
the inference network learns to infer hands from the policy's play (train_inference.py).
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import multiprocessing
import sys
from collections.abc import Callable
from typing import Any

import net
import numpy as np
import selfplay
import train_inference
from gradients import Layers, SoapOptimiser, random_layers

from arena.sim.network import WEIGHT_SCALE

STEPS = 10_000
BATCHES_PER_STEP = 2
"""The batches in one step, each of which has a process of its own."""
RATE = 0.005

GradientFunction = Callable[[Layers, int, float], tuple[Layers, dict[str, float]]]


def optimise(
    layers: Layers, batch_gradient: GradientFunction, steps: int, rate: float = RATE
) -> Layers:
    optimiser, recent = SoapOptimiser(layers), []
    with multiprocessing.Pool(BATCHES_PER_STEP) as pool:
        for step in range(steps):
            seeds = range(BATCHES_PER_STEP * step, BATCHES_PER_STEP * (step + 1))
            results = pool.starmap(batch_gradient, [(layers, seed, step / steps) for seed in seeds])
            gradient = {
                name: np.sum([part[name] for part, _ in results], axis=0) for name in layers
            }
            optimiser.step(gradient, rate * min((step + 1) / 20, 1.01 - step / steps))
            recent += [figures for _, figures in results]
            if (step + 1) % 250 == 0 or step + 1 == steps:
                means = [f"{key} {np.mean([f[key] for f in recent]):.3f}" for key in recent[0]]
                sys.stderr.write(f"step {step + 1} of {steps}: {', '.join(means)}\n")
                recent.clear()
    return layers


def save(layers: Layers) -> None:
    whole: dict[str, Any] = {
        name: np.round(WEIGHT_SCALE * layer).astype(np.int16) for name, layer in layers.items()
    }
    np.savez_compressed(net.WEIGHTS, **whole)


def train(steps: int) -> None:
    rng = np.random.default_rng(1)
    both = random_layers(selfplay.POLICY, rng) | random_layers(selfplay.CRITIC, rng)
    both = optimise(both, selfplay.batch_gradient, steps)
    policy = {name: both[name] for name in selfplay.POLICY}
    save(policy)
    critic = {name: both[name] for name in selfplay.CRITIC}
    critic = optimise(critic, selfplay.forecast_gradient, -(-steps // 8), RATE / 4)
    rng = np.random.default_rng(2)
    inference = random_layers(train_inference.MOVES, rng)
    inference |= random_layers(train_inference.PASSES, rng)
    save(policy | critic | optimise(inference, train_inference.batch_gradient, -(-steps // 5)))


if __name__ == "__main__":
    train(int(sys.argv[1]) if sys.argv[1:] else STEPS)
