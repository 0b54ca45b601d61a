"""Define the limits on a bot's time and resources. docs/limits.md explains each."""

from collections.abc import Iterable
from typing import NamedTuple

MB = 1 << 20
SCRATCH = "{scratch}"
"""A placeholder for the program's scratch folder, in the value of an environment variable."""


class Limits(NamedTuple):
    move_ms: int = 1000
    startup_ms: int = 10_000
    memory_mb: int = 1024
    deal_ms: int | None = None
    out_of_turn_ms: int = 1000
    processes: int = 128
    scratch_mb: int = 64
    output_mb: int = 8
    build_ms: int = 120_000
    stack_mb: int = 64
    packages_mb: int = 1024
    bank_ms: int = 0

    def bank_used_ms(self, moves_ms: Iterable[float]) -> float:
        """Return the time that these moves of one game take from the time bank."""
        return sum(max(0.0, move_ms - self.move_ms) for move_ms in moves_ms)
