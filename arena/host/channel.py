"""Requests and replies with one running bot.

- No read or write blocks, and no buffer grows without bound.
- A reply that comes at once and flawless costs three system calls. Anything else goes to `_await`,
  which runs the clock and the watchdog.
- After a Forfeit the process must be killed, so a late reply can never answer a later request.
"""

import fcntl
import math
import os
import select
import signal
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from arena import protocol
from arena.faults import Forfeit
from arena.host.clock import Clock
from arena.host.os import Usage
from arena.host.process import Process
from arena.host.watchdog import Watchdog
from arena.limits import MB, Limits
from arena.protocol import Framer, Reply

QUICK_MS = 10
"""A reply within this time is charged its wall time, with no sample taken."""
_QUICK_S = QUICK_MS / 1000
# Python takes a buffer this small from its own pool. The rest of a longer reply is read after it.
_QUICK_BYTES = 448
_TICK_S = 0.02
_EXIT_PATIENCE_S = 1.0
_SHUTDOWN_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL)


class Limit(NamedTuple):
    seconds: float
    key: str
    """Which of the limits it comes from."""


class Channel:
    def __init__(self, process: Process, limits: Limits, patrol: Callable[[], None]) -> None:
        """`patrol` is called during long waits, so that the other bots stay watched."""
        self.process = process
        self.watchdog = Watchdog(process, limits)
        self.busy = False
        self.charged_s = 0.0
        """For the last request."""
        self.framer = Framer(process.output.add)
        self._limits = limits
        self._patrol = patrol
        self._reply_waiting = [(process.stdout, select.POLLIN)]
        self._unsent = b""
        self._unmeasured_s = 0.0

    def ask_quickly(self, data: bytes, request_id: int, limit: Limit) -> Reply:
        """For limits well above QUICK_MS."""
        if self._unsent or self.framer.mid_line:
            return self.ask(data, request_id, limit)
        process = self.process
        chunk = b""
        started = time.monotonic()
        try:
            sent = os.write(process.stdin, data)
        except (BlockingIOError, BrokenPipeError):
            sent = 0
        if sent == len(data) and process.poller.poll(QUICK_MS) == self._reply_waiting:
            self.framer.heard = chunk = os.read(process.stdout, _QUICK_BYTES)
            reply = protocol.quick_reply(chunk, request_id)
            if reply is not None and (elapsed_s := time.monotonic() - started) < _QUICK_S:
                self._unmeasured_s += elapsed_s
                self.charged_s = elapsed_s
                return reply
        self._unsent, self.framer.heard, written = data[sent:], b"", 0
        # A bot that logs and then answers is still quick.
        while not (reply := self.framer.feed(chunk, request_id)):
            if self._unsent or time.monotonic() - started >= _QUICK_S:
                break
            chunk, size = self._collect(1)
            written += size
        elapsed_s = time.monotonic() - started
        self._unmeasured_s += elapsed_s
        self.charged_s = min(elapsed_s, _QUICK_S)
        if reply:
            return reply
        clock = Clock(limit.seconds, self.audit(), self.charged_s)
        return self._await(clock, request_id, limit.key, written)

    def ask(self, data: bytes, request_id: int, limit: Limit) -> Reply:
        """Runs the fair clock from the first moment."""
        usage = self.audit() if self.watchdog.usage.tasks else Usage()
        self._unsent += data
        self.framer.heard = b""
        return self._await(Clock(limit.seconds, usage), request_id, limit.key, 0)

    def tell(self, data: bytes) -> None:
        """Sends what fits now and the rest with the next request, which also finds a dead bot."""
        self._unsent += data
        with suppress(BlockingIOError, BrokenPipeError):
            self._unsent = self._unsent[os.write(self.process.stdin, self._unsent) :]

    def audit(self) -> Usage:
        unmeasured_s, self._unmeasured_s = self._unmeasured_s, 0.0
        return self.watchdog.audit(unmeasured_s)

    def expect_silence(self) -> None:
        """Logs what the bot has written since its last reply, which must not hold another."""
        for descriptor, _ in self.process.poller.poll(0):
            if descriptor == self.process.stderr:
                self.process.read_stderr()
            else:
                self.framer.feed(self.process.read(descriptor) or b"", None)

    def _await(self, clock: Clock, request_id: int, limit: str, written: int) -> Reply:
        self.busy = True
        try:
            reply = None
            while True:
                wait_s = min(_TICK_S, max(clock.left_s, 0.001))
                until = time.monotonic() + wait_s
                while (reply is None or self._unsent) and (left_s := until - time.monotonic()) > 0:
                    chunk, size = self._collect(math.ceil(1000 * left_s))
                    written += size
                    reply = self.framer.feed(chunk, None if reply else request_id) or reply
                    if written > self._limits.output_mb * MB:
                        raise Forfeit.because("output", most=self._limits.output_mb)
                clock.tick(self.watchdog.inspect(), _TICK_S)
                # The reply may have come while this process itself was kept waiting.
                if reply is None and (clock.out_of_time or clock.past_deadline):
                    reply = self.framer.feed(self._collect(0)[0], request_id)
                if reply and not self._unsent and not clock.out_of_cpu:
                    self.charged_s = clock.charged_s + min(0.0, clock.left_s)
                    self.watchdog.earn(clock.cpu_s)
                    return reply
                if clock.out_of_time or clock.past_deadline:
                    raise self._timeout(clock, limit)
                if self.process.has_ended() and not self.process.poller.poll(0):
                    raise self._crash("stdout")
                self._patrol()
        finally:
            self.busy = False

    def _collect(self, wait_ms: int) -> tuple[bytes, int]:
        """Writes what is unsent, waits, and returns new stdout and the size of all new output."""
        process = self.process
        if self._unsent:
            try:
                self._unsent = self._unsent[os.write(process.stdin, self._unsent) :]
            except BlockingIOError:
                pass
            except BrokenPipeError:
                raise self._crash("stdin") from None
        chunk, size = b"", 0
        for descriptor, _ in process.poller.poll(min(wait_ms, 1) if self._unsent else wait_ms):
            if descriptor == process.stderr:
                size += process.read_stderr()
            elif (data := process.read(descriptor)) is None:
                raise self._crash("stdout")
            else:
                chunk = data
        return chunk, size + len(chunk)

    def _crash(self, pipe: str) -> Forfeit:
        process = self.process
        ended = process.has_ended(_EXIT_PATIENCE_S)
        if process.signal in _SHUTDOWN_SIGNALS:
            # A shutdown signals every process. Let the runner get its signal before this forfeit.
            time.sleep(0.25)
        self.framer.overhear(process.read(process.stdout) or b"")
        if ended:
            return process.how_it_ended()
        return Forfeit.because("closed_pipe", process.output.ending(), pipe=pipe)

    def _timeout(self, clock: Clock, limit: str) -> Forfeit:
        because = partial(Forfeit.because, limit=limit, most=getattr(self._limits, limit))
        if self.framer.partial.strip():
            return because("no_newline", line=protocol.quote(self.framer.partial))
        if self.framer.buried:
            return because("buried_reply", line=protocol.quote(self.framer.buried))
        if clock.out_of_cpu or self.watchdog.usage.runnable:
            return because("computing")
        return because("not_reading" if self._unsent or self._unread_bytes() else "asleep")

    def _unread_bytes(self) -> bool:
        with suppress(OSError):
            return any(fcntl.ioctl(self.process.stdin, termios.FIONREAD, bytes(4)))
        return False
