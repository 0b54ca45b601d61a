"""Provide all four seats as a PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.env.episodes import LEGAL, RENDER_MODES, Episodes
from arena.sdk import PassView

_AGENTS = [f"player_{seat}" for seat in range(4)]
_SEATS = {agent: seat for seat, agent in enumerate(_AGENTS)}


def env(
    rules: object = None,
    episode: str = "deal",
    reward: str = "points",
    render_mode: str | None = None,
) -> "FourSeats":
    """Return an AEC environment. `episode` is `deal` or `game`; `reward` is `points` or `score`."""
    return FourSeats(Episodes(rules, episode, reward, render_mode), render_mode)


# PettingZoo has no type information.
class FourSeats(AECEnv):  # type: ignore[misc]
    metadata = {"name": "hearts_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        super().__init__()
        self._episodes, self.render_mode = episodes, render_mode
        self.possible_agents = [*_AGENTS]
        self.agents: list[str] = []
        self.agent_selection = _AGENTS[0]
        self.action_spaces = {agent: spaces.Discrete(52) for agent in _AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=episodes.options.observation_space(),
                action_mask=spaces.Box(0, 1, (52,), np.int8),
            )
            for agent in _AGENTS
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Space[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._episodes.begin(seed, options)
        self.agents = [*_AGENTS]
        self.rewards = dict.fromkeys(_AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0.0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _AGENTS}
        self.agent_selection = _AGENTS[self._episodes.game.turn]

    def observe(self, agent: str) -> dict[str, Any]:
        observation = self._episodes.observe(_SEATS[agent])
        return {"observation": observation, "action_mask": observation[LEGAL].astype(np.int8)}

    def view(self, agent: str) -> PassView:
        """Return the view that `observe` encodes, in the form that an SDK bot receives."""
        return self._episodes.view(_SEATS[agent])

    def step(self, action: Any) -> None:
        episodes = self._episodes
        if episodes.over and self.agents:
            self._was_dead_step(action)
            return
        episodes.act(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards = dict(zip(_AGENTS, episodes.collect_rewards(), strict=True))
        self._accumulate_rewards()
        self.agent_selection = _AGENTS[episodes.game.turn]
        if episodes.over:
            self.terminations = dict.fromkeys(_AGENTS, True)
            self.infos = {agent: episodes.result() for agent in _AGENTS}

    def render(self) -> str | None:
        return self._episodes.render_text() if self.render_mode else None

    def close(self) -> None:
        """Do nothing, since there is nothing to release."""
