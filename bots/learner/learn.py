"""Trains learner.py by policy gradient, and saves its weights beside it. Needs the extra `env`.

It plays each shuffle several times, choosing by chance, and moves towards the choices of the tries
that took fewer points than the others did. That comparison takes out the luck of the cards.
"""

import argparse
import sys
import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from learner import WEIGHTS, Array, features, scores

from arena import sim
from arena.sdk import ENCODING

HIDDEN = 64
SHUFFLES, TRIES = 16, 4
RATE = 0.02
OPPONENTS = [sim.expert_policy, sim.expert_policy, sim.ducking_policy]
RULES = {"moon": "off"}
"""The network has no feature for a moon, so moons would only add noise."""


def play(
    envs: VectorEnv[Any, Any, Any], weights: dict[str, Array], rng: np.random.Generator
) -> tuple[dict[str, Array], float]:
    """Play a deal in each game. Return the gradient of the reward, and the mean reward."""
    seeds: Any = rng.integers(2**31, size=SHUFFLES).repeat(TRIES).tolist()
    all_observations = envs.reset(seed=seeds)[0]
    playing, rewards, steps = np.arange(envs.num_envs), np.zeros(envs.num_envs), []
    while len(playing):
        observations = all_observations[playing]
        row, card = np.nonzero(observations[:, ENCODING["legal"]])
        inputs = features(observations, row, card)
        logits = np.full((len(playing), 52), -np.inf)
        logits[row, card], hidden = scores(weights, inputs)
        # The best after adding Gumbel noise is a draw from the softmax.
        actions = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        error = (card == actions[row]) - (odds / odds.sum(axis=1, keepdims=True))[row, card]
        steps.append((playing[row], inputs, hidden, error))
        # A game whose deal is over has begun another, in which any legal card will do.
        all_actions = all_observations[:, ENCODING["legal"]].argmax(axis=1)
        all_actions[playing] = actions
        all_observations, reward, over, _, _ = envs.step(all_actions)
        rewards[playing] += reward[playing]
        playing = playing[~over[playing]]
    deal, inputs, hidden, error = map(np.concatenate, zip(*steps, strict=True))
    advantages = rewards - rewards.reshape(-1, TRIES).mean(axis=1).repeat(TRIES)
    score_gradient = advantages[deal] * error
    back = score_gradient[:, None] * weights["out"] * (hidden > 0)
    return {"hidden": inputs.T @ back, "out": score_gradient @ hidden}, rewards.mean()


def train(deals: int, seed: int) -> dict[str, Array]:
    rng = np.random.default_rng(seed)
    envs = gymnasium.make_vec(
        "arena.env:Hearts-v0", SHUFFLES * TRIES, opponents=OPPONENTS, rules=RULES
    )
    width = features(envs.reset()[0], np.array([0]), np.array([0])).shape[1]
    weights = {"hidden": rng.normal(0, 0.3, (width, HIDDEN)), "out": rng.normal(0, 0.01, HIDDEN)}
    mean = {name: np.zeros_like(each) for name, each in weights.items()}
    square = {name: np.zeros_like(each) for name, each in weights.items()}
    rounds, began, recent = -(-deals // envs.num_envs), time.monotonic(), []
    for done in range(1, rounds + 1):
        gradient, reward = play(envs, weights, rng)
        # Adam, at a rate that falls to nothing.
        for name, slope in gradient.items():
            mean[name] += 0.1 * (slope - mean[name])
            square[name] += max(0.01, 1 / done) * (slope**2 - square[name])
            weights[name] += RATE * (1 - done / rounds) * mean[name] / (square[name] ** 0.5 + 1e-8)
        recent.append(reward)
        if 10 * done // rounds > 10 * (done - 1) // rounds:
            seconds, points, recent = time.monotonic() - began, -np.mean(recent), []
            sys.stderr.write(
                f"{done * envs.num_envs:,} deals, {seconds:.0f} s: {points:.2f} points\n"
            )
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Trains the bot in this folder.")
    parser.add_argument("--deals", type=int, default=200_000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.deals < 1 or arguments.seed < 0:
        parser.error("--deals must be 1 or more, and --seed 0 or more")
    trained = train(arguments.deals, arguments.seed)
    np.savez(WEIGHTS, hidden=trained["hidden"], out=trained["out"])
    sys.stderr.write(f"Wrote {WEIGHTS}\n")
