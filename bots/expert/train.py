"""Makes weights.npz by self-play: `python train.py [STEPS]`. The bot itself never runs this.

The policy learns to play beside a critic, which then learns to forecast it (selfplay.py). Last, the
guess learns to read it (watching.py).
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
import watching
from learning import Climber, Layers, fresh

STEPS = 10_000
LESSONS_A_STEP = 2
"""Each has a process of its own."""
RATE = 0.005

Lesson = Callable[[Layers, int, float], tuple[Layers, dict[str, float]]]


def taught(layers: Layers, lesson: Lesson, steps: int, rate: float = RATE) -> Layers:
    climber, recent = Climber(layers), []
    with multiprocessing.Pool(LESSONS_A_STEP) as pool:
        for step in range(steps):
            seeds = range(LESSONS_A_STEP * step, LESSONS_A_STEP * (step + 1))
            results = pool.starmap(lesson, [(layers, seed, step / steps) for seed in seeds])
            gradient = {
                name: np.sum([part[name] for part, _ in results], axis=0) for name in layers
            }
            climber.step(gradient, rate * min((step + 1) / 20, 1.01 - step / steps))
            recent += [figures for _, figures in results]
            if (step + 1) % 250 == 0 or step + 1 == steps:
                means = [f"{key} {np.mean([f[key] for f in recent]):.3f}" for key in recent[0]]
                sys.stderr.write(f"step {step + 1} of {steps}: {', '.join(means)}\n")
                recent.clear()
    return layers


def save(layers: Layers) -> None:
    whole: dict[str, Any] = {
        name: np.round(net.GRAIN * layer).astype(np.int16) for name, layer in layers.items()
    }
    np.savez_compressed(net.WEIGHTS, **whole)


def train(steps: int) -> None:
    rng = np.random.default_rng(1)
    both = taught(fresh(selfplay.POLICY, rng) | fresh(selfplay.CRITIC, rng), selfplay.lesson, steps)
    policy = {name: both[name] for name in selfplay.POLICY}
    save(policy)
    critic = {name: both[name] for name in selfplay.CRITIC}
    critic = taught(critic, selfplay.forecasting, -(-steps // 8), RATE / 4)
    rng = np.random.default_rng(2)
    guess = fresh(watching.MOVES, rng) | fresh(watching.PASSES, rng)
    save(policy | critic | taught(guess, watching.lesson, -(-steps // 5)))


if __name__ == "__main__":
    train(int(sys.argv[1]) if sys.argv[1:] else STEPS)
