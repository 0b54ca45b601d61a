"""Print a bot's answers for `arena replay --ask`."""

import codecs
import sys
from collections import defaultdict
from collections.abc import Iterator

from rich.text import Text

from arena.cli.cards import echo_styled, format_cards
from arena.cli.check_output import show_evidence
from arena.cli.terminal import echo, echo_err, read_line
from arena.common.errors import InputError
from arena.common.text import count, printable
from arena.devtools.replay_ask import Choice, Rerun
from arena.hearts.record import BEFORE_GAME
from arena.report import formatting
from arena.store.game_pack import GamePack, PackedGame


def find_own_seat(pack: GamePack, game: PackedGame, name: str) -> int:
    """Return the seat of the feedback folder's owner, or else of the bot called `name`."""
    for known in (pack.owner, name):
        if known in game.names:
            return game.names.index(known)
    seats = ", ".join(f"{seat} is {each}" for seat, each in enumerate(game.names))
    raise InputError(f"Say whose requests to ask with --seat: {seats}.")


class Printer:
    """The terminal's implementation of `replay_ask.Console`, which also prints the summary."""

    def __init__(
        self, pack: GamePack, game: PackedGame, seat: int, name: str, deal: int | None
    ) -> None:
        self._name, self._only_deal, self._limits = name, deal, pack.limits
        self._stored_fault = next((f for f in game.record.faults if f.seat == seat), None)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pending = ""
        echo(f"Asking {name} as seat {seat} ({game.names[seat]}) of game {game.id}.")
        sys.stdout.flush()

    def echo(self, output: bytes) -> None:
        text = self._pending + self._decode(output)
        # A trailing CR may be the first half of a Windows line ending.
        self._pending = "\r" * text.endswith("\r")
        text = text.removesuffix("\r").replace("\r\n", "\n")
        print(printable(text), end="", file=sys.stderr, flush=True)

    def read_line(self) -> str:
        return read_line("")

    def overdue(self, deal: int, move: int, limit_ms: int) -> None:
        echo_err(
            f"{_format_move(deal, move)}: no answer within {limit_ms:,} ms, which in a run is a "
            "forfeit. Still waiting; Ctrl-C stops."
        )

    def choice(self, choice: Choice) -> None:
        if choice.before == choice.now or self._only_deal not in (None, choice.deal):
            return
        table: list[str | Text] = [", after ", format_cards(choice.trick)] if choice.trick else []
        before = format_cards(choice.before) if choice.before else "a forfeit"
        note = f"  ({choice.note})" if choice.note else ""
        where = _format_move(choice.deal, choice.move)
        echo_styled(where, *table, ": was ", before, ", now ", format_cards(choice.now), note)

    def show_summary(self, rerun: Rerun) -> None:
        shown = [choice for choice in rerun.choices if self._only_deal in (None, choice.deal)]
        differing = sum(choice.before != choice.now for choice in shown)
        overruns = list(self._overruns(rerun))
        choices = count(len(shown), "choice")
        if self._only_deal:
            choices += f" in deal {self._only_deal}"
        if self._only_deal and not shown:
            echo(f"\nIt made no choice in deal {self._only_deal}.")
            if self._stored_fault and self._stored_fault.deal <= self._only_deal:
                echo("The stand-in played that deal in the stored game, so no bot is asked for it.")
        elif shown:
            echo(f"\n{differing} of {choices} differ." if differing else f"\nThe same {choices}.")
        for overrun in overruns:
            echo(overrun)
        fault, stored = rerun.fault, self._stored_fault
        if rerun.evidence and rerun.evidence.output.endswith("BdbQuit"):
            echo("You left the debugger.")
        elif fault:
            again = " again" if stored and stored[:4] == fault[:4] else ""
            where = formatting.moment(fault)
            echo(f"{self._name} forfeits{again} {where}. {fault.kind}: {fault.message}")
            if rerun.evidence:
                show_evidence(rerun.evidence, with_output=False)
        elif stored and not overruns:
            echo(f"The stored forfeit ({stored.kind} {formatting.moment(stored)}) did not recur.")
            if stored.kind in ("startup", "timeout", "resource"):
                echo(
                    "Such a fault may depend on the machine or on earlier games: try `arena check`."
                )

    def _overruns(self, rerun: Rerun) -> Iterator[str]:
        by_deal: defaultdict[int, float] = defaultdict(float)
        timings = [("Starting", rerun.hello_ms, "startup_ms")]
        for choice in rerun.choices:
            by_deal[choice.deal] += choice.think_ms
        if self._limits.bank_ms:
            used_ms = self._limits.bank_used_ms(choice.think_ms for choice in rerun.choices)
            timings.append(("Beyond limits.move_ms, its slow moves", used_ms, "bank_ms"))
        else:
            timings += [
                (_format_move(c.deal, c.move), c.think_ms, "move_ms") for c in rerun.choices
            ]
        timings += [(f"Deal {deal}", taken_ms, "deal_ms") for deal, taken_ms in by_deal.items()]
        for what, taken_ms, key in timings:
            if (limit_ms := getattr(self._limits, key)) and taken_ms > limit_ms:
                yield (
                    f"{what} took {taken_ms:,.0f} ms. The limit is {limit_ms:,} (limits.{key}), so "
                    "in a run that is a forfeit."
                )


def _format_move(deal: int, move: int) -> str:
    if move == BEFORE_GAME:
        return "Hello"
    return f"Deal {deal}, " + ("pass" if move < 0 else f"trick {move // 4 + 1}")
