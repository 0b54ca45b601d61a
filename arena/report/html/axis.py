"""Place values along a plot's axis in percent, so that the browser can fit it to any screen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    """Each tick is a value and its label."""
    logarithmic: bool = False

    @classmethod
    def around(cls, values: Iterable[float], style: str = "g") -> Self:
        """Return an axis whose round ticks enclose the values. `style` is a format: `+g`, `%`."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        rough = (high - low or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        ticks = [round(number * step, 9) for number in range(first, last + 1)]
        return cls(ticks[0], ticks[-1], tuple((tick, _label(tick, style)) for tick in ticks))

    @classmethod
    def for_games(cls, games: int) -> Self:
        ticks = cls.around([0, max(games, 5)], ",.0f").ticks
        return cls(0, max(games, 1), tuple(tick for tick in ticks if tick[0] <= games))

    @classmethod
    def for_times(cls, limit_ms: float) -> Self:
        powers = range(-2, math.floor(math.log10(limit_ms)) + 1)
        ticks = [(10.0**power, f"{10.0**power:,g}") for power in powers[:: 1 + len(powers) // 7]]
        return cls(0.01, 2 * limit_ms, tuple(ticks), logarithmic=True)

    def at(self, value: float) -> float:
        """Return a value's position in percent, clamped to the axis."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return round(100 * math.log(value / self.low) / math.log(self.high / self.low), 2)
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def _label(value: float, style: str) -> str:
    if not value:
        return "0"
    return f"{100 * value:{style[:-1]}g}%" if style.endswith("%") else f"{value:{style}}"
