"""Measure steps per second for arena.env and for OpenSpiel's RL environment for Hearts."""

import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from open_spiel.python import rl_environment

from arena.env import SingleSeat, env
from benchmarks.turns import ratio

ROUNDS, TURN_S = 20, 0.25
_Deal = Callable[[], int]
"""A function that plays one deal with random legal actions, and returns its steps."""


def _openspiel(rng: random.Random) -> _Deal:
    table = rl_environment.Environment("hearts")

    def deal() -> int:
        step, steps = table.reset(), 0
        while not step.last():
            observation = step.observations
            step = table.step(
                [rng.choice(observation["legal_actions"][observation["current_player"]])]
            )
            steps += 1
        return steps

    return deal


def _four_seats(rng: random.Random, observe_all: bool) -> _Deal:
    table = env()

    def deal() -> int:
        table.reset()
        steps = 0
        for agent in table.agent_iter():
            observation, _, over, _, _ = table.last()
            for other in table.agents if observe_all else ():
                if other != agent:
                    table.observe(other)
            table.step(None if over else rng.choice(np.flatnonzero(observation["action_mask"])))
            steps += not over
        return steps

    return deal


def _single_seat(rng: random.Random) -> _Deal:
    seat = SingleSeat()

    def deal() -> int:
        info, over, steps = seat.reset()[1], False, 0
        while not over:
            _, _, over, _, info = seat.step(rng.choice(np.flatnonzero(info["action_mask"])))
            steps += 1
        return steps

    return deal


def measure(scratch: Path) -> None:
    rng = random.Random(0)
    deals = {
        "OpenSpiel, rl_environment": _openspiel(rng),
        "arena, env": _four_seats(rng, observe_all=False),
        "arena, env, all four observed at each step": _four_seats(rng, observe_all=True),
        "arena, SingleSeat against the default field": _single_seat(rng),
    }
    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in deals}
    for _ in range(ROUNDS):
        for name, deal in deals.items():
            began, steps = time.perf_counter(), [deal()]
            while (taken_s := time.perf_counter() - began) < TURN_S:
                steps.append(deal())
            rates[name].append((sum(steps) / taken_s, len(steps) / taken_s))
    base = [steps for steps, _ in next(iter(rates.values()))]
    for index, (name, rounds) in enumerate(rates.items()):
        steps_s, deals_s = np.mean(rounds, axis=0)
        beside = ratio([steps for steps, _ in rounds], base, "OpenSpiel's steps") if index else ""
        print(f"{name:44} {steps_s:7,.0f} steps a second, {deals_s:5,.0f} deals  {beside}")
