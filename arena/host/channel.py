"""Send requests to one running bot, and read and time its replies.

A worker has one thread for all its bots, so no read or write may block, and no buffer may grow
without bound. This has three consequences.

Timing. An immediate, well-formed reply costs three system calls, and is timed by the
QuickClock with no sample taken. Anything else goes to `_await`, which samples the bot every tick
for the Clock and the watchdog. The wall time of unsampled turns is added up, so that the next audit
can tell their CPU from CPU that was used out of turn.

The other bots. While one bot thinks, nothing else checks the others. So `_await` calls `on_wait`
every tick, which audits the bots that are not `busy`. Each bot is also audited after the last card.

Pending faults. A fault that `on_wait` finds can't be raised in another bot's turn. The faulty bot's
process is killed at once, and its ProcessPlayer raises the Forfeit when the referee next needs it.
After any Forfeit the process is killed, so a late reply can never answer a later request.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from operator import sub
from time import perf_counter, sleep
from typing import NamedTuple

from arena import protocol
from arena.common.faults import Forfeit
from arena.common.limits import MB, Limits
from arena.host.clock import QUICK_MS, Clock, QuickClock, UnsampledTime, hard_deadline_s
from arena.host.os import Usage, thread_queued_s
from arena.host.process import Process
from arena.host.watchdog import Watchdog
from arena.protocol import Framer, Reply, quick_reply

_QUICK_S = QUICK_MS / 1000
_TICK_S = 0.02
_EXIT_TIMEOUT_S = 1.0
_IDLE_TIMEOUT_S = 0.5
_MAX_PAUSE_S = 0.001
# A bot that has printed this much has filled a pipe, and may be waiting for it to be read.
_FLOOD_BYTES = 65536
# Heavy output counts as ended after a silence of this length, or of half the time limit if shorter.
_FLOOD_GAP_S = 0.25
# Stop waiting for a bot to go idle once it has stayed busy after this many games in a row.
_MAX_BUSY_STREAK = 3


class Limit(NamedTuple):
    seconds: float
    key: str
    """The name of the setting in `limits` that this comes from."""
    bank_ms: int | None = None
    """The part that comes from the time bank, if there is a bank."""


class Counters(NamedTuple):
    """The wall clock and a bot's counters at one moment."""

    wall_s: float
    cpu_s: float
    queued_s: float


class _PipeClosed(Exception):
    """The bot's stdin or stdout has closed. The argument names the pipe."""


class Channel:
    def __init__(self, process: Process, limits: Limits, on_wait: Callable[[], None]) -> None:
        """Attach to a process. Long waits call `on_wait`, so that other bots are still checked."""
        self.process = process
        self.watchdog = Watchdog(process.meter, process.isolation, limits)
        self.busy = False
        self.charged_s = 0.0
        """The time charged for the last request, even after a Forfeit, or 0 if it was unsent."""
        self.framer = Framer(process.output.add)
        self._limits = limits
        self._on_wait = on_wait
        self._child = process.child
        self._quick_clock = QuickClock(process.meter)
        self._unsent = b""
        self._unmeasured_s = 0.0
        self._busy_streak = 0

    def ask_quickly(self, data: bytes | bytearray, request_id: int, limit: Limit) -> Reply:
        """Like `ask`, but sample the bot only if it is slow. `limit` must be far above QUICK_MS."""
        if self._unsent or self.framer.mid_line:
            return self.ask(data, request_id, limit)
        quick_clock = self._quick_clock
        started = quick_clock.start()
        sent, chunk = self._child.exchange(data, QUICK_MS)
        reply = quick_reply(chunk, request_id)
        if reply is not None and (elapsed_s := perf_counter() - started) < _QUICK_S:
            self.framer.last_reply = chunk
            self._unmeasured_s += elapsed_s
            self.charged_s = quick_clock.stop(elapsed_s)
            return reply
        self._unsent, self.framer.last_reply, written = bytes(data[sent:]), b"", 0
        # On failure, ignore the referee's own queue time: a dead process's CPU time is unreadable.
        with self._charge_on_failure(lambda: max(quick_clock.measure(perf_counter() - started))):
            # Keep reading, so that a bot that logs before it replies stays on the fast path.
            while not (reply := self.framer.feed(chunk, request_id)):
                if self._unsent or perf_counter() - started >= _QUICK_S:
                    break
                chunk, size = self._collect(1)
                written += size
            elapsed_s = perf_counter() - started
            self._unmeasured_s += elapsed_s
            if reply:
                self.charged_s = quick_clock.stop(elapsed_s)
                # Check the limit: the bot may have run for long while the referee was descheduled.
                if self.charged_s > limit.seconds:
                    spent = Clock(limit.seconds, Usage(), UnsampledTime(self.charged_s))
                    raise self._timeout_forfeit(spent, limit, 0)
                return reply
            cpu_s, unqueued_s = quick_clock.measure(elapsed_s)
            unmeasured_s, self._unmeasured_s = self._unmeasured_s, 0.0
            usage, meanwhile_s = self.watchdog.audit_in_turn(unmeasured_s)
            clock = Clock(limit.seconds, usage, UnsampledTime(cpu_s + meanwhile_s, unqueued_s))
        return self._await(clock, request_id, limit, written)

    def ask(self, data: bytes | bytearray, request_id: int, limit: Limit) -> Reply:
        """Send a request and return the reply, timed by the sampling Clock from the start."""
        self.charged_s = 0.0
        usage = self.audit() if self.watchdog.usage.tasks else Usage()
        self._unsent += data
        self.framer.last_reply = b""
        return self._await(Clock(limit.seconds, usage), request_id, limit, 0)

    def send(self, data: bytes) -> None:
        """Send what fits now. The next request sends the rest, and detects a dead bot."""
        self._unsent += data
        with suppress(BrokenPipeError):
            self._unsent = self._unsent[self._child.write(self._unsent) :]

    def audit(self, timed: bool = True) -> Usage:
        """Check the bot's limits out of turn. A clock can start only from a `timed` sample."""
        unmeasured_s, self._unmeasured_s = self._unmeasured_s, 0.0
        self._quick_clock.reset()
        return self.watchdog.audit(unmeasured_s, timed)

    def expect_silence(self) -> None:
        """Log the bot's output since its last reply. Raise Forfeit if it contains another reply."""
        self.framer.feed(self.process.read(0)[0], None)

    def read_counters(self) -> Counters:
        """Read the counters from which `wait_until_idle` works out the bot's own time."""
        return Counters(perf_counter(), *self.process.meter.cpu_and_queued_s())

    def wait_until_idle(self, sent_at: Counters) -> None:
        """After a message that needs no reply, log the bot's output until it waits for input.

        That time counts as the bot's turn, as if the next request had followed at once. As in any
        turn, time spent waiting for the core is not charged.
        """
        timeout_s = min(_IDLE_TIMEOUT_S, self._limits.move_ms / 1000)
        if self._busy_streak >= _MAX_BUSY_STREAK:
            timeout_s = 0.0
        pause_s = 0.0001
        while not (idle := self.process.is_idle()):
            wall_s, cpu_s, queued_s = map(sub, self.read_counters(), sent_at)
            if max(cpu_s, wall_s - queued_s) >= timeout_s or wall_s > hard_deadline_s(timeout_s):
                break
            sleep(pause_s)
            # Cap the back-off, since the core is idle for the remainder of the last pause.
            pause_s = min(2 * pause_s, _MAX_PAUSE_S)
            self.read_unsolicited_output()
        self.read_unsolicited_output()
        self._busy_streak = 0 if idle else self._busy_streak + 1
        self._unmeasured_s += min(perf_counter() - sent_at.wall_s, timeout_s)

    def read_unsolicited_output(self) -> None:
        """Log all waiting output of a bot that has no request to answer."""
        self.framer.log_output(self.process.read(0)[0])

    def _await(self, clock: Clock, request_id: int, limit: Limit, written: int) -> Reply:
        def charge_so_far() -> float:
            # Read only the CPU time: a full sample would delay killing a bot over its limits.
            last, since_s = self.watchdog.usage, self.process.meter.cpu_since_sample_s()
            clock.tick(last._replace(cpu_s=last.cpu_s + since_s), _TICK_S)
            return clock.charged_s

        with self._charge_on_failure(charge_so_far):
            reply, printed_at, referee_queued_s = None, -math.inf, thread_queued_s()
            while True:
                wait_s = min(_TICK_S, max(clock.left_s, 0.001))
                until, before = perf_counter() + wait_s, written
                while (reply is None or self._unsent) and (left_s := until - perf_counter()) > 0:
                    chunk, size = self._collect(math.ceil(1000 * left_s))
                    written += size
                    reply = self.framer.feed(chunk, None if reply else request_id) or reply
                    if written > self._limits.output_mb * MB:
                        raise Forfeit.from_cause("output", most=self._limits.output_mb)
                # Don't charge the bot for the referee's queueing and sampling after a reply.
                read_at = perf_counter() - (thread_queued_s() - referee_queued_s)
                usage = self.watchdog.inspect()
                answered = reply and not self._unsent
                clock.tick(usage, _TICK_S, perf_counter() - read_at if answered else 0.0)
                referee_queued_s = thread_queued_s()
                # Read once more: the reply may have arrived while the referee was descheduled.
                if reply is None and (clock.out_of_time or clock.past_deadline):
                    chunk, size = self._collect(0)
                    written += size
                    reply = self.framer.feed(chunk, request_id)
                if written > before:
                    printed_at = perf_counter()
                if reply and not self._unsent and not clock.out_of_cpu:
                    self.charged_s = clock.charged_s + min(0.0, clock.left_s)
                    self.watchdog.refill_allowance(clock.cpu_s)
                    return reply
                if clock.out_of_time or clock.past_deadline:
                    gap_s = min(_FLOOD_GAP_S, limit.seconds / 2)
                    printing = perf_counter() - printed_at < gap_s or self._child.has_output()
                    raise self._timeout_forfeit(clock, limit, written if printing else 0)
                if self.process.has_ended() and not self._child.has_output():
                    raise _PipeClosed("stdout")
                self._on_wait()

    @contextmanager
    def _charge_on_failure(self, charge: Callable[[], float]) -> Iterator[None]:
        """Mark the channel as busy, and set `charged_s` to `charge()` if the bot fails."""
        self.busy = True
        try:
            yield
        except Forfeit:
            self.charged_s = charge()
            raise
        except _PipeClosed as closed:
            # Charge first, so that the wait for the exit code is not part of the turn.
            self.charged_s = charge()
            raise self._crash_forfeit(*closed.args) from None
        finally:
            self.busy = False

    def _collect(self, wait_ms: int) -> tuple[bytes, int]:
        """Write what is unsent and wait. Return new stdout, and the size of all new output."""
        process = self.process
        if self._unsent:
            try:
                self._unsent = self._unsent[process.child.write(self._unsent) :]
            except BrokenPipeError:
                raise _PipeClosed("stdin") from None
        chunk, size = process.read(min(wait_ms, 1) if self._unsent else wait_ms)
        if process.child.closed_stdout:
            raise _PipeClosed("stdout")
        return chunk, size

    def _crash_forfeit(self, pipe: str) -> Forfeit:
        process = self.process
        ended = process.has_ended(_EXIT_TIMEOUT_S)
        if process.child.was_told_to_stop():
            # A shutdown signals every process. Let the runner get its signal before this forfeit.
            sleep(0.25)
        self.read_unsolicited_output()
        self.watchdog.check_oom_and_scratch()
        if ended:
            return process.describe_exit()
        return Forfeit.from_cause("closed_pipe", process.output.last_lines(), pipe=pipe)

    def _timeout_forfeit(self, clock: Clock, limit: Limit, printed: int) -> Forfeit:
        """Build a timeout Forfeit. `printed` is the turn's output size, or 0 if output stopped."""
        limit_ms = getattr(self._limits, limit.key)
        timeout = partial(Forfeit.from_cause, limit=limit.key, most=limit_ms)
        if limit.bank_ms is not None:
            timeout = partial(timeout, bank=limit.bank_ms)
        if self.framer.partial.strip():
            return timeout("no_newline", line=protocol.quote(self.framer.partial))
        if self.framer.misplaced_reply:
            return timeout("buried_reply", line=protocol.quote(self.framer.misplaced_reply))
        if printed >= _FLOOD_BYTES and not clock.out_of_cpu:
            return timeout("flooding", printed=printed // 1024)
        if not clock.out_of_time:
            waited_s = round(hard_deadline_s(limit.seconds))
            return timeout("starved", waited=waited_s, used=round(1000 * clock.charged_s))
        if clock.out_of_cpu or self.watchdog.usage.runnable:
            return timeout("computing")
        unread = self._unsent or self._child.has_unread_input()
        return timeout("not_reading" if unread else "asleep")
