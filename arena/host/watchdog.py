"""Enforce a process tree's limits on memory, processes, scratch space and CPU out of turn."""

from contextlib import suppress

from arena.common.faults import Forfeit
from arena.common.limits import MB, Limits
from arena.host.os import SHARED_MAP_BYTES, Isolation, Meter, Usage

# The out-of-turn allowance refills by this share of thinking time, and of its full size each game.
# Compilers and garbage collectors stay within that; thinking ahead does not.
_REFILL_SHARE = 0.1
# Where CPU time is counted in steps, one turn gets a whole step and the next few none. So turn time
# that no CPU time has matched yet is carried forward, up to this many steps.
_STEPS_KEPT = 16


class Watchdog:
    def __init__(self, meter: Meter, isolation: Isolation, limits: Limits) -> None:
        self._meter = meter
        self._isolation = isolation
        self._limits = limits
        self._allowance_s = limits.out_of_turn_ms / 1000
        self._unmatched_s = 0.0
        self.usage = Usage()

    def inspect(self, timed: bool = True) -> Usage:
        """Sample the tree in the bot's own turn. Raise Forfeit if it is over a limit."""
        return self._enforce(self._meter.sample(timed))

    def quick_check(self) -> bool:
        """Return whether the tree has hardly changed and is within its limits. If not, sample it.

        This cheap check mixes fresh and stale figures, so it must never cause a forfeit.
        """
        with suppress(Forfeit):
            if usage := self._meter.quick_sample(self.usage):
                self._enforce(usage)
                return True
        return False

    def _enforce(self, usage: Usage) -> Usage:
        meter, limits, self.usage = self._meter, self._limits, usage
        if usage.tasks - self._isolation.spare_tasks > limits.processes:
            raise Forfeit.from_cause("processes", most=limits.processes)
        if usage.uninspectable and self._isolation.confined:
            raise Forfeit.from_cause("hiding")
        cap = limits.memory_mb * MB
        left = cap - usage.non_resident_bytes
        if usage.peak_bytes > cap or (
            usage.resident_bytes > left and meter.proportional_bytes(left) > left
        ):
            raise self._memory_forfeit(usage)
        self.check_oom_and_scratch()
        return usage

    def check_oom_and_scratch(self) -> None:
        """Check for an OOM kill and for scratch space. Both can be read after the process exits."""
        limits, group = self._limits, self._isolation.group
        if group and group.oom_kills() and group.hit_memory_limit():
            raise self._memory_forfeit(Usage())
        if self._meter.scratch_bytes(limits.scratch_mb * MB) > limits.scratch_mb * MB:
            raise Forfeit.from_cause("scratch", most=limits.scratch_mb)

    def _memory_forfeit(self, usage: Usage) -> Forfeit:
        cap, maps = self._limits.memory_mb, usage.opaque_maps
        if usage.non_resident_bytes <= cap * MB // 10:
            return Forfeit.from_cause("memory", most=cap)
        if maps * SHARED_MAP_BYTES > usage.non_resident_bytes // 2:
            each_mb = SHARED_MAP_BYTES // MB
            return Forfeit.from_cause("opaque_maps", most=cap, maps=maps, each=each_mb)
        return Forfeit.from_cause("unseen_memory", most=cap, unseen=usage.non_resident_bytes // MB)

    def audit(self, unmeasured_turns_s: float, timed: bool = True) -> Usage:
        """Check the limits as `inspect` does, and count CPU since the last sample as out of turn.

        Quick turns are not sampled, so their wall time, which bounds their CPU time, is subtracted.
        """
        before_s = self.usage.cpu_s
        usage = self.inspect(timed)
        self._charge_out_of_turn(usage.cpu_s - before_s, unmeasured_turns_s)
        return usage

    def audit_in_turn(self, unmeasured_turns_s: float) -> tuple[Usage, float]:
        """Audit a bot that is thinking. Return the sample, and the CPU that it used meanwhile.

        That CPU time belongs to the turn. It can be large if the referee is descheduled mid-sample.
        """
        before_s, since_sample_s = self.usage.cpu_s, self._meter.cpu_since_sample_s()
        usage = self.inspect()
        meanwhile_s = max(0.0, usage.cpu_since_sample_s - since_sample_s)
        self._charge_out_of_turn(usage.cpu_s - before_s, unmeasured_turns_s + meanwhile_s)
        return usage, max(0.0, meanwhile_s - usage.cpu_step_s)

    def _charge_out_of_turn(self, cpu_s: float, unmeasured_turns_s: float) -> None:
        unmatched_s = self._unmatched_s + unmeasured_turns_s - cpu_s
        self._unmatched_s = min(max(0.0, unmatched_s), _STEPS_KEPT * self.usage.cpu_step_s)
        self._allowance_s += min(0.0, unmatched_s)
        self.refill_allowance(unmeasured_turns_s)
        if self._allowance_s < 0:
            raise Forfeit.from_cause("out_of_turn", most=self._limits.out_of_turn_ms)

    def refill_allowance(self, thinking_s: float) -> None:
        full_s = self._limits.out_of_turn_ms / 1000
        self._allowance_s = min(full_s, self._allowance_s + _REFILL_SHARE * thinking_s)

    def new_game(self) -> None:
        self.refill_allowance(self._limits.out_of_turn_ms / 1000)
