"""Measure steps per second for arena.env and for OpenSpiel's RL environment for Hearts."""

import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from open_spiel.python import rl_environment

from arena import sim
from arena.env import SingleSeat, env
from benchmarks.turns import ratio

ROUNDS, TURN_S = 20, 0.25
_SINGLE = "arena, SingleSeat against random"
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


def _single_seat(rng: random.Random, seat: SingleSeat) -> _Deal:
    def deal() -> int:
        info, over, steps = seat.reset()[1], False, 0
        while not over:
            _, _, over, _, info = seat.step(rng.choice(np.flatnonzero(info["action_mask"])))
            steps += 1
        return steps

    return deal


def _vector(size: int, opponents: object) -> _Deal:
    """Return a function that takes 16 steps in every game. One that only resets does not count."""
    games: Any = gymnasium.make_vec("arena.env:Hearts-v0", size, opponents=opponents)
    noise = np.random.default_rng(0).integers(1, 128, (16, size, 52), np.int8)
    games.reset()

    def steps() -> int:
        taken = 0
        for preferences in noise:
            masks = games.action_masks()
            taken += size - int(games.step((masks * preferences).argmax(axis=1))[2].sum())
        return taken

    return steps


def measure(scratch: Path) -> None:
    rng = random.Random(0)
    deals = {
        "OpenSpiel, rl_environment": _openspiel(rng),
        "arena, env": _four_seats(rng, observe_all=False),
        "arena, env, all four observed at each step": _four_seats(rng, observe_all=True),
        "arena, SingleSeat against the default field": _single_seat(rng, SingleSeat()),
        _SINGLE: _single_seat(rng, SingleSeat("random")),
        "arena, a vector of 16 against random": _vector(16, "random"),
        "arena, a vector of 256 against random": _vector(256, "random"),
        "arena, a vector of 1,024 against random": _vector(1024, "random"),
        "arena, a vector of 256 against expert_policy": _vector(256, sim.expert_policy),
    }
    rates: dict[str, list[float]] = {name: [] for name in deals}
    for _ in range(ROUNDS):
        for name, deal in deals.items():
            began, steps = time.perf_counter(), deal()
            while (taken_s := time.perf_counter() - began) < TURN_S:
                steps += deal()
            rates[name].append(steps / taken_s)
    for name, rounds in rates.items():
        base, of = next(iter(rates.values())), "OpenSpiel's"
        if "vector" in name:
            base, of = rates[_SINGLE], "SingleSeat's against random"
        beside = ratio(rounds, base, of) if rounds is not base else ""
        print(f"{name:46} {np.mean(rounds):9,.0f} steps a second  {beside}")
