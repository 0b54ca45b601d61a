"""Provide many games against compiled opponents as one Gymnasium vector environment."""

import secrets
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from arena import sim
from arena.common.errors import InputError
from arena.config import python_values
from arena.env import vector_games
from arena.env.episode_options import (
    ILLEGAL_ACTION_ADVICE,
    EpisodeOptions,
    check_seat,
    require_choice,
    three_opponents,
)
from arena.env.vector_games import Array
from arena.sdk import DECK
from arena.sdk.encoding import SIZE

MAX_ENVS = 65_536
_BOTS = {"random": sim.random_policy, "duck": sim.ducking_policy}
"""The built-in bots that a compiled policy plays exactly like."""


class VectorSeats(VectorEnv[Any, Any, Any]):
    """`num_envs` games, in each of which the agent has one seat.

    `opponents` are three policies of `arena.sim`, or one for all three. The other arguments are
    those of `SingleSeat`. The step after an episode's end ignores its action, and begins the next.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(
        self,
        num_envs: int = 1,
        opponents: object = "duck",
        rules: object = None,
        episode: str = "deal",
        reward: str = "points",
        render_mode: None = None,
        seat: int = 0,
    ) -> None:
        require_choice(render_mode, "render_mode", [None])
        if not (isinstance(num_envs, int | np.integer) and 1 <= num_envs <= MAX_ENVS):
            shown = python_values.short_repr(num_envs)
            raise InputError(f"num_envs must be from 1 to {MAX_ENVS:,}, not {shown}.")
        options = EpisodeOptions(rules, episode, reward)
        self.num_envs = int(num_envs)
        self.single_action_space = spaces.Discrete(52)
        self.single_observation_space = options.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        left, across, right = map(_parse_opponent, three_opponents(opponents))
        self._opponents = left, across, right
        self._settings = vector_games.pack_settings(options, check_seat(seat))
        self._games = np.zeros(self.num_envs, vector_games.GAME)
        self._games["seed"] = secrets.randbits(62) + np.arange(self.num_envs)
        self._masks: Array | None = None
        self._warned = False

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin an episode in every game. Game n gets `seed + n`, or the nth of a list of seeds."""
        if options:
            raise InputError("The vector environment's reset takes no options.")
        if seed is not None:
            self._games["seed"], self._games["episode"] = self._parse_seeds(seed), 0
            super().reset(seed=int(self._games["seed"][0]))
        self._games["over"] = True
        observations, _, _, _, info = self._step(np.zeros(self.num_envs, np.int64))
        return observations, info

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._require_episode()
        cards = np.asarray(actions)
        if cards.shape != (self.num_envs,) or cards.dtype.kind not in "iu":
            raise InputError(
                f"step takes {self.num_envs} whole numbers, one for each game, not an array of "
                f"{cards.dtype} with the shape {cards.shape}."
            )
        cards = cards.astype(np.int64)
        if cards.view(np.uint64).max() > 51:
            for card in cards[((cards < 0) | (cards > 51)) & ~self._games["over"]]:
                raise InputError(
                    f"An action is a card's place in arena.sdk.DECK, 0 to 51, not {card}."
                )
        return self._step(cards)

    def action_masks(self) -> Array:
        """Return a row for each game, with True for each action that is legal now."""
        return self._require_episode() > 0

    def _require_episode(self) -> Array:
        if self._masks is None:
            raise InputError("No episode has begun. Call reset() first.")
        return self._masks

    def _step(self, cards: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        size, games = self.num_envs, self._games
        observations, masks = np.empty((size, SIZE), np.float32), np.empty((size, 52), np.int8)
        rewards, places = np.empty(size), np.zeros((size, 4))
        # If an opponent raises an error, the games are in no state to go on.
        self._masks = None
        outputs = observations, masks, rewards, places
        vector_games.step(games, cards, self._settings, *self._opponents, *outputs)
        self._masks, over = masks, games["over"].copy()
        info = {"action_mask": masks.copy(), "_action_mask": np.ones(size, bool)}
        if over.any():
            info |= {"totals": games["totals"].copy(), "places": places}
            info |= {"_totals": over.copy(), "_places": over.copy()}
            if games["forfeited"].any():
                info |= self._describe_faults(cards)
        return observations, rewards, over, np.zeros(size, bool), info

    def _describe_faults(self, cards: Array) -> dict[str, Array]:
        forfeited, faults = self._games["forfeited"].copy(), np.full(self.num_envs, None)
        for number in np.flatnonzero(forfeited):
            legal = " ".join(sim.names(sim.legal(sim.load(self._games["state"][number]))))
            faults[number] = f"Game {number} chose {DECK[cards[number]]}, where {legal} were legal"
            if not self._warned:
                self._warned = True
                warnings.warn(f"{faults[number]}. {ILLEGAL_ACTION_ADVICE}", stacklevel=4)
        return {"fault": faults, "_fault": forfeited}

    def _parse_seeds(self, seed: object) -> Array:
        seeds = np.asarray(seed)
        if seeds.dtype.kind in "iu" and seeds.shape in ((), (self.num_envs,)) and seeds.min() >= 0:
            spread = seeds.astype(np.int64) + (0 if seeds.shape else np.arange(self.num_envs))
            return spread & 2**63 - 1
        raise InputError(
            f"seed takes a whole number from 0 up, or a list of {self.num_envs} such numbers, not "
            f"{python_values.short_repr(seed)}."
        )


def _parse_opponent(given: object) -> sim.Policy:
    if isinstance(given, sim.Policy):
        return given
    if isinstance(given, str) and given in _BOTS:
        return _BOTS[given]
    raise InputError(
        'The vector environment\'s opponents are "random", "duck", arena.sim.expert_policy or a '
        f"function with @arena.sim.policy above it, not {python_values.short_repr(given)}. For any "
        'other bot, give make_vec vectorization_mode="sync", which is far slower.'
    )
