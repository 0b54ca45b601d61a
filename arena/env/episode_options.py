"""Check the options that all environments share, and derive what follows from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.common.errors import InputError
from arena.config import python_values
from arena.config.loading import load_rules
from arena.sdk import ENCODING
from arena.sdk.encoding import POINTS_UNIT, SIZE, TOTALS_UNIT
from arena.stats.outcomes import metric_range

ILLEGAL_ACTION_ADVICE = "That ends its episode. Choose among the actions that the mask allows."


class EpisodeOptions:
    def __init__(self, rules: object, episode: str, reward: str) -> None:
        self.rules = load_rules(rules)
        self.one_deal = require_choice(episode, "episode", ("deal", "game")) == "deal"
        self.by_points = require_choice(reward, "reward", ("points", "score")) == "points"
        self.worst_deal = int(metric_range("points", self.rules)[0])
        """The most points that a deal can add to a total."""

    def observation_space(self) -> "spaces.Space[Any]":
        low, high = np.zeros(SIZE, np.float32), np.ones(SIZE, np.float32)
        highest, lowest = metric_range("points", self.rules)
        for name, scale in (
            ("points", 1 / POINTS_UNIT),
            ("totals", (1 if self.one_deal else self.rules.max_deals) / TOTALS_UNIT),
        ):
            low[ENCODING[name]], high[ENCODING[name]] = lowest * scale, highest * scale
        return spaces.Box(low, high, dtype=np.float32)


def forfeit_total(total: int, one_deal: bool, target: int, worst_deal: int) -> int:
    """Return the points that an illegal action is charged: the most that the episode could give."""
    return (0 if one_deal else max(target - 1, total)) + worst_deal


def three_opponents(opponents: object) -> Sequence[object]:
    named = opponents if isinstance(opponents, list | tuple) else [opponents] * 3
    if len(named) != 3:
        raise InputError(f"opponents takes three bots, or one for all three, not {len(named)}.")
    return named


def check_seat(seat: int) -> int:
    if seat not in range(4):
        raise InputError(f"seat must be from 0 to 3, not {python_values.short_repr(seat)}.")
    return int(seat)


def require_choice(value: object, what: str, choices: Sequence[str | None]) -> object:
    if value not in choices:
        listed = " or ".join(map(repr, choices))
        raise InputError(f"{what} takes {listed}, not {python_values.short_repr(value)}.")
    return value
