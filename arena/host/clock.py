"""Measure a bot's own time in a turn.

A bot is charged the greater of two times: the CPU time of all its processes, and the wall time
minus their run-queue time and hypervisor steal time. So extra threads gain nothing, sleeping is
charged, and a busy host or opponent costs nothing.
"""

# On Windows, time.monotonic may move only 64 times a second.
from time import perf_counter
from typing import NamedTuple

from arena.host.os import Meter, Usage, thread_queued_s

QUICK_MS = 10
"""A reply within this time is timed by a QuickClock, with no sample taken."""
BRIEF_S = 0.0005
"""A reply within this time is charged its wall time."""
# Reuse a reading of the counters for this long: one per request would slow very quick bots.
_READING_TTL_S = 0.005

# A grace period for a bot that is waiting for the core now, since the kernel counts a wait only
# once it has ended.
_UNCOUNTED_QUEUE_S = 0.1
# The resolution of the kernel's count of a core's busy time.
_CORE_STEP_S = 0.01


def hard_deadline_s(limit_s: float) -> float:
    """Return the maximum wall time of a turn, however little CPU the bot gets."""
    return 10 * limit_s + 2


class UnsampledTime(NamedTuple):
    """The part of a turn that passed before its first sample."""

    cpu_s: float = 0.0
    unqueued_s: float = 0.0


_NO_TIME = UnsampledTime()


class QuickClock:
    """A clock for the first QUICK_MS of each of a bot's turns, which reads a few kernel counters.

    After brief turns, a turn may start from a slightly old reading. All queue time since that
    reading is subtracted, so the error is in the bot's favour.
    """

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._cpu_s = self._queued_s = self._referee_queued_s = 0.0
        self._expires = 0.0
        self._brief_turns_s = 0.0
        """The wall time of turns since the reading, which bounds their CPU time."""

    def start(self) -> float:
        """Begin a turn, and return the time on `perf_counter`."""
        if (now := perf_counter()) < self._expires:
            return now
        self._cpu_s, self._queued_s = self._meter.cpu_and_queued_s()
        self._referee_queued_s, self._brief_turns_s = thread_queued_s(), 0.0
        now = perf_counter()
        self._expires = now + _READING_TTL_S
        return now

    def reset(self) -> None:
        """Make the next turn re-read the counters. This is required after every meter sample."""
        self._expires = 0.0

    def stop(self, wall_s: float) -> float:
        """End a turn that took this much wall time, and return what the bot is charged."""
        if wall_s < BRIEF_S:
            self._brief_turns_s += wall_s
            return wall_s
        # Subtract the referee's own queue time, during which the reply may have sat in the pipe.
        return max(self.measure(wall_s, late_s=thread_queued_s() - self._referee_queued_s))

    def measure(self, wall_s: float, late_s: float = 0.0) -> UnsampledTime:
        """Return the turn's times so far. As in Clock, a pause of the machine is not charged."""
        cpu_s, queued_s = self._meter.cpu_and_queued_s()
        self.reset()
        unqueued_s = wall_s - late_s - max(0.0, queued_s - self._queued_s)
        return UnsampledTime(
            min(max(0.0, cpu_s - self._cpu_s - self._brief_turns_s), wall_s),
            min(max(0.0, unqueued_s), 2 * QUICK_MS / 1000),
        )


class Clock:
    """A clock for one turn, which works from samples of the bot's whole process tree."""

    def __init__(self, limit_s: float, usage: Usage, unsampled: UnsampledTime = _NO_TIME) -> None:
        self._limit_s = limit_s
        self._first = self._last = usage
        self._unsampled = unsampled
        self._wall_s = 0.0
        self._ticked_at = perf_counter()

    def tick(self, usage: Usage, expected_s: float, late_s: float = 0.0) -> None:
        """Add the time since the last tick, minus `late_s`, the referee's delay after the reply.

        Time beyond twice `expected_s` means that the machine was paused, and is not charged.
        """
        now = perf_counter()
        self._wall_s += min(max(0.0, now - self._ticked_at - late_s), 2 * expected_s)
        self._ticked_at, self._last = now, usage

    @property
    def cpu_s(self) -> float:
        """The CPU time since the first sample, minus one clock step, which may be an overcount."""
        return max(0.0, self._last.cpu_s - self._first.cpu_s - self._last.cpu_step_s)

    @property
    def charged_s(self) -> float:
        unqueued_s = self._wall_s - (self._last.queued_s - self._first.queued_s)
        unsampled = self._unsampled
        return max(unsampled.cpu_s + self.cpu_s, unsampled.unqueued_s + unqueued_s - self._stolen_s)

    @property
    def _stolen_s(self) -> float:
        """The bot's share of the time that a hypervisor stole from its core.

        It is proportional to the bot's share of the core's work. The rest was stolen while the bot
        slept, or while it queued, and queue time is already subtracted.
        """
        first, last = self._first, self._last
        worked_s = last.core_worked_s - first.core_worked_s
        share = self.cpu_s / max(self.cpu_s, worked_s, _CORE_STEP_S)
        # Clamp at 0, since an offline core reports no counters.
        return max(0.0, share * (last.core_stolen_s - first.core_stolen_s))

    @property
    def left_s(self) -> float:
        return self._limit_s - self.charged_s

    @property
    def out_of_cpu(self) -> bool:
        return self._unsampled.cpu_s + self.cpu_s > self._limit_s

    @property
    def out_of_time(self) -> bool:
        # Allow for uncounted queue time only on a system that reports queue time.
        maybe_queued = self._last.runnable and self._last.queued_s > 0
        return self.out_of_cpu or self.left_s < (-_UNCOUNTED_QUEUE_S if maybe_queued else 0)

    @property
    def past_deadline(self) -> bool:
        return self._wall_s > hard_deadline_s(self._limit_s)
