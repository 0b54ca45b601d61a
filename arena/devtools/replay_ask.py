"""Send one seat's requests from a stored game to a bot again, for `arena replay --ask`.

The game always follows the stored moves, whatever the bot now answers, so no opponent is run.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from msgspec import structs

from arena.common.faults import Forfeit
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config.settings import Conditions, ExecutionConfig
from arena.devtools.temp_workspace import build_entry, open_temp_workspace
from arena.entries.entry import Entry
from arena.hearts.cards import NAMES, NUMBERS, mask_of, names_of
from arena.hearts.game import Game, check_pass
from arena.hearts.player import Message, Player
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, PASSING, Fault
from arena.hearts.referee import play_game
from arena.hearts.scripted_player import ScriptedPlayer
from arena.host.os.debugger_input import open_debugger_socket
from arena.host.player import Evidence, ProcessPlayer
from arena.host.process import ProcessManager
from arena.store.game_pack import GamePack, PackedGame

_POLL_MS = 20


@dataclass(frozen=True)
class Choice:
    """One decision, as it was stored and as the bot makes it now."""

    deal: int
    move: int
    trick: list[str]
    before: list[str]
    """The cards chosen in the stored game, or none if the bot forfeited here."""
    now: list[str]
    note: str
    think_ms: float


@dataclass
class Rerun:
    hello_ms: float = 0
    choices: list[Choice] = field(default_factory=list)
    fault: Fault | None = None
    evidence: Evidence | None = None


class Console(Protocol):
    """The terminal that shows the bot's output and choices, and reads debugger commands."""

    def echo(self, output: bytes) -> None:
        """Show what the bot has printed."""

    def read_line(self) -> str:
        """Return a command for the debugger, or "" at the end of the input."""

    def choice(self, choice: Choice) -> None: ...

    def overdue(self, deal: int, move: int, limit_ms: int) -> None:
        """Report that the run's time limit was exceeded, and that arena keeps waiting."""


def ask(
    pack: GamePack,
    game: PackedGame,
    seat: int,
    entry: Entry,
    execution: ExecutionConfig,
    console: Console,
    progress: Progress,
) -> Rerun:
    execution = replace(execution, conditions=Conditions(pack.rules, pack.limits))
    entry = replace(entry, options=pack.options.get(game.names[seat], {}) | entry.options)
    with (
        open_temp_workspace(execution, [entry], progress) as workspace,
        ProcessManager(console.echo) as manager,
        open_debugger_socket() as (arena_end, link),
    ):

        def on_wait() -> None:
            with suppress(BlockingIOError):
                arena_end.recv(1)
                # Show the debugger's prompt first. It was sent on stderr, and may still be unread.
                player.read_stderr()
                arena_end.send((console.read_line() or "continue\n").encode(errors="replace"))
                rerun_player.debugged = True
            rerun_player.wait()

        program = build_entry(workspace, entry, manager)
        hooks = {"PYTHONBREAKPOINT": "arena.sdk.debugger.set_trace", "ARENA_DEBUGGER": str(link)}
        program = structs.replace(program, environment=program.environment | hooks, handles=(link,))
        player = workspace.player(program, manager)
        rerun_player = _RerunPlayer(player, game, seat, console, pack.limits)
        player.lift_time_limits(on_wait)
        players: list[Player] = [ScriptedPlayer(game.record, each) for each in range(4)]
        players[seat] = rerun_player
        same_deals = Game(pack.rules, lambda number: game.record.deals[number - 1].hands)
        with suppress(_RerunEnded):
            play_game(same_deals, players, game.seeds)
        player.wait_until_idle()
        return rerun_player.rerun


class _RerunEnded(Exception):
    """The bot has forfeited, or the stored game has no more requests for it."""


class _RerunPlayer:
    """A Player that asks the bot and records its answer, but then makes the stored choice."""

    def __init__(
        self, player: ProcessPlayer, game: PackedGame, seat: int, console: Console, limits: Limits
    ) -> None:
        self._player, self._seat, self._console, self._limits = player, seat, console, limits
        self._script = ScriptedPlayer(game.record, seat)
        self._deal, self._move, self._waited_ms = 1, BEFORE_GAME, 0
        self.tell = player.tell
        self.debugged = False
        self.rerun = Rerun()

    def start(self, message: Message) -> None:
        self._player.start(message)
        self.rerun.hello_ms = 0 if self.debugged else self._waited_ms
        try:
            self._script.start(message)
        except Forfeit:
            raise _RerunEnded from None

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        self._deal, self._move, self._waited_ms = view["deal"], PASSING, 0
        cards, note = self._player.choose_pass(view)
        check_pass(cards, mask_of(NUMBERS[name] for name in view["hand"]))
        return self._compare(view, cards, note, lambda: self._script.choose_pass(view)[0]), ""

    def choose_card(self, view: Message) -> tuple[int, str]:
        self._deal, self._move = view["deal"], 4 * len(view["tricks"]) + len(view["trick"])
        self._waited_ms = 0
        card, note = self._player.choose_card(view)
        if NAMES[card] not in view["legal"]:
            return card, ""  # The referee will report which rule the card breaks.
        return self._compare(view, [card], note, lambda: self._script.choose_card(view)[:1])[0], ""

    def finish(self) -> None:
        self._move = AFTER_GAME
        self._player.check_limits()
        self._player.finish()

    def dismiss(self, forfeit: Forfeit) -> None:
        self._player.dismiss(forfeit)
        self.rerun.fault = Fault.from_forfeit(forfeit, self._seat, self._deal, self._move)
        self.rerun.evidence = self._player.evidence
        raise _RerunEnded

    def wait(self) -> None:
        """Add one poll interval to the wait, and notify the console if that exceeds the limit."""
        before_ms, self._waited_ms = self._waited_ms, self._waited_ms + _POLL_MS
        limits = self._limits
        bank_used_ms = limits.bank_used_ms(choice.think_ms for choice in self.rerun.choices)
        move_ms = limits.move_ms + max(0, int(limits.bank_ms - bank_used_ms))
        limit_ms = limits.startup_ms if self._move == BEFORE_GAME else move_ms
        if before_ms <= limit_ms < self._waited_ms and not self.debugged:
            self._console.overdue(self._deal, self._move, limit_ms)

    def _compare(
        self, view: Message, now: Sequence[int], note: str, stored: Callable[[], Sequence[int]]
    ) -> Sequence[int]:
        before: Sequence[int] = ()
        with suppress(Forfeit):
            before = stored()
        self._player.check_limits()
        old, new = names_of(mask_of(before)), names_of(mask_of(now))
        think_ms = 0 if self.debugged else 1000 * self._player.think_times_s[-1]
        choice = Choice(self._deal, self._move, [*view.get("trick", ())], old, new, note, think_ms)
        self.debugged = False
        self.rerun.choices.append(choice)
        self._console.choice(choice)
        if not before:
            raise _RerunEnded
        return before
