"""Adapt a bot's process to the referee's Player, with its time budget and its game log."""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena import protocol
from arena.common.errors import HostError
from arena.common.faults import Forfeit
from arena.common.limits import Limits
from arena.hearts.cards import NUMBERS
from arena.hearts.player import Message
from arena.hearts.rules import Rules
from arena.host.channel import Channel, Counters, Limit
from arena.host.clock import QUICK_MS
from arena.host.os import Usage, disk_usage
from arena.host.process import NotStarted, ProcessManager
from arena.host.sandbox import Program, Sandbox
from arena.protocol import NEWLINE, Reply, encode, encode_into

_HELLO_ID = 1


class Evidence(NamedTuple):
    """The last request, the last reply and the bot's output at the moment of a forfeit."""

    request: str
    reply: str
    output: str


class ProcessPlayer:
    """A player that starts its process when a game first needs it, and keeps it for later games."""

    def __init__(
        self,
        program: Program,
        rules: Rules,
        limits: Limits,
        sandbox: Sandbox,
        manager: ProcessManager,
        on_wait: Callable[[], None] = lambda: None,
    ) -> None:
        self._program = program
        self._rules = rules
        self._limits = limits
        self._sandbox = sandbox
        self._manager = manager
        self._on_wait = on_wait
        self._move_limit = Limit(limits.move_ms / 1000, "move_ms")
        self._startup_limit = Limit(limits.startup_ms / 1000, "startup_ms")
        self._has_budget = limits.deal_ms is not None or limits.bank_ms > 0
        # Use the faster, less exact clock only when limits are loose.
        self._quick = limits.deal_ms is None and limits.move_ms >= 20 * QUICK_MS
        self._channel: Channel | None = None
        self._pending: Forfeit | None = None  # Found between turns; raised later.
        self._reused = False
        self._queued = b""
        self._request = bytearray()
        """The last request. The buffer is reused, which is cheaper than allocating."""
        self._request_id = _HELLO_ID
        self._deal = 0
        self._turns_before_deal = 0
        self._drawn_ms = 0.0
        self._end_sent_at: Counters | None = None
        self._earlier_output = ""
        """What a process printed before it ended between games, for the next log."""
        self.evidence: Evidence | None = None
        self.think_times_s: list[float] = []
        """The time charged for each request of this game, even one that ended in a forfeit."""
        self.startup_s = 0.0
        """How long this game has waited for the process to start."""
        self.crash_between_games: Forfeit | None = None
        """The last crash of a process after its game was over, which is not a forfeit."""
        self.on_forfeit: Callable[[Forfeit], None] = lambda forfeit: None

    @property
    def alive(self) -> bool:
        """Whether there is a process, even a killed one whose fault is yet to be raised."""
        return self._channel is not None

    @property
    def usage(self) -> Usage:
        """The resource usage at the last sample."""
        return self._channel.watchdog.usage if self._channel else Usage()

    def lift_time_limits(self, on_wait: Callable[[], None]) -> None:
        """Wait as long as the bot takes, calling `on_wait`. The bot is told the usual limits."""
        self._on_wait = on_wait
        self._move_limit = self._move_limit._replace(seconds=math.inf)
        self._startup_limit = self._startup_limit._replace(seconds=math.inf)

    def scale_move_limit(self, factor: int) -> None:
        """Allow `factor` times `move_ms` for a move. The bot is told the usual limit."""
        self._move_limit = self._move_limit._replace(seconds=factor * self._limits.move_ms / 1000)

    def start_process(self) -> float:
        """Start the process and wait for its answer to hello. Return the seconds charged."""
        program, limits = self._program, self._limits
        try:
            process = self._manager.start(self._sandbox.launch(program, limits))
        except (OSError, NotStarted):
            self._require_files(confined=False)
            raise
        self._channel, began = Channel(process, limits, self._on_wait), time.perf_counter()
        hello = protocol.hello(self._rules, limits, program.options)
        self._request = bytearray(encode({"type": "hello", "id": _HELLO_ID} | hello) + b"\n")
        try:
            self._channel.ask(self._request, _HELLO_ID, self._startup_limit)
        except Forfeit as forfeit:
            self._raise_if_machine_fault(forfeit)
            raise forfeit.as_startup_fault(process.output.last_lines()) from None
        finally:
            self.startup_s += time.perf_counter() - began
        return self._channel.charged_s

    def start(self, message: Message) -> None:
        # Ids start again in each game, so that its messages don't depend on the games before it.
        self._request_id = _HELLO_ID
        self._deal = 0
        self._drawn_ms = self.startup_s = 0.0
        self.think_times_s = []
        self._queued = encode(message) + b"\n"
        self.drop_if_ended()
        self._reused = self._channel is not None
        if self._channel is None:
            self.start_process()
        else:
            self._channel.watchdog.new_game()

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        reply = self._ask(view)
        return protocol.pass_of(reply), protocol.note_of(reply)

    def choose_card(self, view: Message) -> tuple[int, str]:
        reply = self._ask(view)
        try:
            card = NUMBERS[reply.card]
        except (KeyError, TypeError):
            card = protocol.card_of(reply)
        return card, "" if reply.note is None else protocol.note_of(reply)

    def weigh(self, view: Message, choices: Sequence[str]) -> object:
        """Ask a coach to rate the choices, and return its `values` unchecked."""
        return self._ask({**view, "weigh": choices}).values

    def tell(self, message: Message) -> None:
        """Queue a notification to go with the next request, but send `game_end` at once."""
        self._queued += protocol.encode_notification(message)
        if message["type"] == "game_end" and self._channel:
            self._end_sent_at = self._channel.read_counters()
            self._channel.send(self._queued)
            self._queued = b""

    def finish(self) -> None:
        if self._pending:
            raise self._pending
        assert self._channel
        self._channel.expect_silence()
        # Check limits now: fast turns skip sampling, and a breach forfeits this game.
        if not self._channel.watchdog.quick_check():
            self._channel.audit(timed=False)

    def dismiss(self, forfeit: Forfeit) -> None:
        if self._channel:
            process = self._channel.process
            if not self._pending:
                self._raise_if_machine_fault(forfeit)
                process.read_stderr()
            self.evidence = Evidence(
                self._request.decode().strip(),
                protocol.quote(self._channel.framer.last_reply),
                process.output.text().rstrip(),
            )
        self.kill()
        self.on_forfeit(forfeit)

    def wait_until_idle(self) -> None:
        """Let the bot handle `game_end`, so that what it prints there stays with that game."""
        sent_at, self._end_sent_at = self._end_sent_at, None
        if self._channel and sent_at and not self._pending:
            self._channel.wait_until_idle(sent_at)

    def drop_if_ended(self) -> None:
        """Between games, discard a process that has ended. The next game starts another."""
        if self._channel and not self._pending and self._channel.process.has_ended():
            self._channel.read_unsolicited_output()
            # Drop it even if a surviving child could answer: that child would not be measured.
            self._drop(self._channel.process.describe_exit())

    def read_stderr(self) -> None:
        """Log what is waiting on stderr. Unlike stdout, it can be read in the middle of a turn."""
        if self._channel:
            self._channel.process.read_stderr()

    def take_log(self) -> str:
        """Return what the bot has printed since the last call, and what led to a forfeit."""
        earlier, self._earlier_output = self._earlier_output, ""
        if evidence := self.evidence:
            self.evidence = None
            return (
                f"{earlier}{evidence.output}\n\n[arena] The last request:\n{evidence.request}\n"
                f"[arena] The reply:\n{evidence.reply or '(none)'}\n"
            ).lstrip("\n")
        if self._channel is None:
            return earlier
        self.wait_until_idle()
        text = self._channel.process.output.text()
        self._channel.process.output.clear()
        return earlier + text

    def check_limits(self) -> None:
        """Check the limits outside the bot's turn. A fault is raised at the next request."""
        channel = self._channel
        if channel and not channel.busy and not self._pending and channel.process.meter.has_run():
            try:
                channel.audit(timed=False)
            except Forfeit as forfeit:
                self._pending = forfeit
                channel.process.read_stderr()
                self._manager.kill(channel.process)

    def kill(self) -> None:
        if self._channel:
            self._manager.kill(self._channel.process)
        self._channel = self._pending = None

    def close_stdin(self) -> None:
        if self._channel:
            self._channel.process.child.close_stdin()

    def wait_for_exit(self, deadline: float) -> bool:
        """After `close_stdin`, return whether the process ends by this `time.monotonic` value."""
        if self._channel is None or self._pending:
            return True
        ended = self._channel.process.has_ended(deadline - time.monotonic())
        self._channel.read_unsolicited_output()
        return ended

    def _drop(self, forfeit: Forfeit) -> None:
        """Discard a process that ended between games, and keep its output and its crash."""
        assert self._channel
        self._earlier_output = self._channel.process.output.text()
        if forfeit.cause != "exited_early":
            self.crash_between_games = forfeit
        self.kill()

    def _raise_if_machine_fault(self, forfeit: Forfeit) -> None:
        """Raise HostError if the machine, and not the bot, may have caused the forfeit."""
        assert self._channel
        process = self._channel.process
        if forfeit.kind in ("crash", "timeout"):
            process.raise_if_oom_killed()
        self._require_files(process.isolation.confined)

    def _require_files(self, confined: bool) -> None:
        """Raise HostError if the bot's files are gone. An unconfined bot may delete its own."""
        program = self._program
        folders = filter(None, [program.folder, self._sandbox.sdk, program.packages])
        lost = [folder for folder in folders if not os.path.isdir(folder)]
        if confined and not lost:
            file_count = disk_usage.measure(program.folder).file_count
            lost = [program.folder] if file_count < program.file_count else []
        if lost:
            raise HostError(
                f"Files that bots need were removed from {lost[0]} while they played. No forfeit "
                "was stored for that. Run the same command again, which makes them anew."
            )

    def _ask(self, view: Message) -> Reply:
        if self._pending:
            raise self._pending
        request_id = view["id"] = self._request_id = self._request_id + 1
        limit = self._next_limit(view) if self._has_budget else self._move_limit
        request = self._request
        encode_into(view, request)
        request.append(NEWLINE)
        data: bytes | bytearray = request
        if self._queued:
            data, self._queued = self._queued + request, b""
        channel = self._channel
        assert channel
        try:
            if self._quick:
                reply = channel.ask_quickly(data, request_id, limit)
            else:
                reply = channel.ask(data, request_id, limit)
        except Forfeit as forfeit:
            if forfeit.kind == "crash" and request_id == _HELLO_ID + 1 and self._reused:
                # Restart and retry: the process may have exited after its previous game.
                earlier = self.crash_between_games
                self._drop(forfeit)
                crash, self.crash_between_games = self.crash_between_games, earlier
                self.start_process()
                self._request = request
                reply = self._ask_again(data, request_id, limit)
                # Record the crash only now that the retry shows the request did not cause it.
                self.crash_between_games = crash
                return reply
            if channel.charged_s:
                self.think_times_s.append(channel.charged_s)
            raise
        self.think_times_s.append(channel.charged_s)
        return reply

    def _ask_again(self, data: bytes | bytearray, request_id: int, limit: Limit) -> Reply:
        assert self._channel
        try:
            return self._channel.ask(data, request_id, limit)
        finally:
            if self._channel.charged_s:
                self.think_times_s.append(self._channel.charged_s)

    def _next_limit(self, view: Message) -> Limit:
        """Return the limit for this request, and add the time that is left to `view`."""
        limits, limit = self._limits, self._move_limit
        if limits.bank_ms:
            self._drawn_ms += limits.bank_used_ms(1000 * s for s in self.think_times_s[-1:])
            left_ms = view["bank_left_ms"] = max(0, int(limits.bank_ms - self._drawn_ms))
            limit = Limit(limit.seconds + left_ms / 1000, limit.key, left_ms)
        if limits.deal_ms is None:
            return limit
        if view["deal"] != self._deal:
            self._deal, self._turns_before_deal = view["deal"], len(self.think_times_s)
        left_s = limits.deal_ms / 1000 - sum(self.think_times_s[self._turns_before_deal :])
        view["time_left_ms"] = max(0, int(1000 * left_s))
        lifted = limit.seconds == math.inf
        return limit if lifted or limit.seconds <= left_s else Limit(left_s, "deal_ms")
