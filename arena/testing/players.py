"""Turns whatever a script names as a bot into one that is set up, or into a referee's Player."""

import copy
import os
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from arena import protocol
from arena.common.errors import ArenaError, InputError
from arena.common.faults import Forfeit
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config import lineup, python_values
from arena.config.settings import Conditions, ExecutionConfig
from arena.devtools.temp_workspace import bench
from arena.entries import builtin
from arena.entries.entry import Entry
from arena.hearts.player import Message, Player
from arena.hearts.record import Fault
from arena.hearts.rules import Rules
from arena.host.admission import admit
from arena.host.process import Nursery
from arena.protocol import as_sent
from arena.sdk import Bot, running
from arena.store.plan import SkippedEntry
from arena.testing.loading import HOME, Home, NeedsProcess, load, stopped
from arena.workers.in_process_player import ResidentPlayer, installed

_GREETING = "_arena_greeting"
"""The attribute in which a bot keeps its name, and the rules and options that it was set up for."""
_SEATED_BY = "_arena_seated_by"
"""The attribute that tells which Player has begun its latest game."""


class Forfeited(ArenaError):
    """A bot has done what would cost it a game in a tournament."""

    @classmethod
    def by(cls, name: str, fault: Fault) -> "Forfeited":
        when = f"trick {fault.trick}" if fault.trick else "before the first trick"
        return cls(f"Deal {fault.deal}, {when}: {name} in seat {fault.seat} {fault.full_message}")


@dataclass(frozen=True)
class Guest:
    """A bot as a script names it."""

    name: str
    bot: Bot | type[Bot] | Entry
    options: dict[str, Any] | None
    """None if they are not given, so that a bot that is ready keeps its own."""


def guest(given: object, what: str, options: object = None) -> Guest:
    name = None
    if isinstance(given, Mapping) and "bot" in given and {*given} <= {"bot", "options", "name"}:
        given, name = given["bot"], (spec := given).get("name")
        options = spec.get("options") if options is None else options
    if not isinstance(options, Mapping | None):
        raise InputError(f"options takes a dict, not {python_values.described(options)}.")
    typed = None if options is None else lineup.typed_options(options)
    if isinstance(given, str | os.PathLike):
        entry = lineup.named(given)
        return Guest(str(name or entry.name), entry, typed)
    if callable(given) and not isinstance(given, type | Bot):
        given = given()
    if isinstance(given, Bot):
        known = vars(given).get(_GREETING, [type(given).__name__])[0]
        return Guest(str(name or known), given, typed)
    if isinstance(given, type) and issubclass(given, Bot):
        return Guest(str(name or given.__name__), given, typed)
    raise InputError(
        f"{what} takes a class that derives from arena.sdk.Bot, an instance, a function that makes "
        "one, a path, a built-in bot's name, or a dict with that as `bot` and any `options` and "
        f"`name`; not {python_values.described(given)}."
    )


def set_up(who: Guest, rules: Rules) -> tuple[Bot, Home | None]:
    """With its home, if it is from a file. One that is ready for all this is not set up again."""
    home: Home | None
    if isinstance(who.bot, Entry):
        bot, home = load(who.bot)
    else:
        bot, home = (
            who.bot() if isinstance(who.bot, type) else who.bot,
            getattr(who.bot, HOME, None),
        )
    _, *before = vars(bot).get(_GREETING, ("", None, {}))
    options = before[1] if who.options is None else who.options
    if before != [rules, options]:
        with _starting(who), home or nullcontext():
            running.handle(bot, as_sent(protocol.hello(rules, Limits(), options)))
        vars(bot)[_GREETING] = who.name, rules, options
    return bot, home


def with_copies(guests: Sequence[Guest]) -> Iterator[Guest]:
    """An instance that has several seats is copied, since one object can't follow two hands."""
    for seat, who in enumerate(guests):
        if _is_among(who, guests[:seat]):
            try:
                who = replace(who, bot=copy.deepcopy(who.bot))
            except Exception as error:
                raise _shared(who.name) from error
        yield who


def _is_among(who: Guest, others: Sequence[Guest]) -> bool:
    return isinstance(who.bot, Bot) and any(who.bot is other.bot for other in others)


def _shared(name: str) -> InputError:
    return InputError(
        f"One instance of {name} can't play in two seats at once. Give its class, its path, or a "
        f"function that makes one, such as `lambda: {name}(model)`."
    )


def seated(guests: Sequence[Guest], rules: Rules, held: ExitStack) -> list[Player]:
    """Those that need a process have it as long as `held` lasts."""
    players: dict[int, Player] = {}
    outside: dict[int, Entry] = {}
    for seat, who in enumerate(guests):
        if _is_among(who, guests[:seat]):
            raise _shared(who.name)
        try:
            players[seat] = _resident(who, rules) or LocalPlayer(who, rules)
        except NeedsProcess:
            assert isinstance(who.bot, Entry)
            outside[seat] = replace(who.bot, options=who.options or {})
    if outside:
        players.update(zip(outside, _processes([*outside.values()], rules, held), strict=True))
    return [players[seat] for seat in range(len(guests))]


def _resident(who: Guest, rules: Rules) -> Player | None:
    """A cheap built-in bot needs none of a LocalPlayer's care, which costs more than its move."""
    entry = who.bot
    if isinstance(entry, Entry) and entry.builtin and entry.name in builtin.CHEAP:
        hello = protocol.hello(rules, Limits(), who.options or {})
        with _starting(who):
            if bot := installed(entry.name):
                return ResidentPlayer(bot, hello, lambda: None)
    return None


def _processes(entries: list[Entry], rules: Rules, held: ExitStack) -> Iterator[Player]:
    workspace = held.enter_context(bench(ExecutionConfig(Conditions(rules)), entries, Progress()))
    nursery = held.enter_context(Nursery())
    for bot in admit(workspace, entries):
        for failure in [bot] if isinstance(bot, SkippedEntry) else workspace.try_out([bot]):
            raise InputError(f"{failure.name}: {failure.full_reason}")
        assert not isinstance(bot, SkippedEntry)
        yield workspace.player(workspace.program(bot), nursery)


@contextmanager
def _starting(who: Guest) -> Iterator[None]:
    try:
        yield
    except SystemExit as stop:
        raise stopped(who.name, stop) from stop


class _Generators:
    """A bot's own state of the generators that a whole process shares."""

    def __init__(self) -> None:
        self._python, self._numpy = random.getstate(), None

    def swap(self) -> None:
        state, self._python = self._python, random.getstate()
        random.setstate(state)
        if numpy := sys.modules.get("numpy.random"):
            own, self._numpy = self._numpy, numpy.get_state(legacy=False)
            numpy.set_state(own or self._numpy)

    __enter__ = swap

    def __exit__(self, *error: object) -> None:
        self.swap()


class LocalPlayer:
    """Any bot on the SDK, in this process. It is sent and read as its process would be."""

    def __init__(self, who: Guest, rules: Rules) -> None:
        self._name, self._generators, self._id = who.name, _Generators(), 1
        with self._generators:
            self._bot, home = set_up(who, rules)
        self._home = home or nullcontext()
        # Its answer to hello would have taken it.
        self._bot.note = ""

    def start(self, message: Message) -> None:
        self._id, vars(self._bot)[_SEATED_BY] = 1, id(self)
        self.tell(message)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        reply = self._ask(view)
        return protocol.pass_of(reply), protocol.note_of(reply)

    def choose_card(self, view: Message) -> tuple[int, str]:
        reply = self._ask(view)
        return protocol.card_of(reply), protocol.note_of(reply)

    def tell(self, message: Message) -> None:
        self._respond(message)

    def finish(self) -> None:
        pass

    def dismiss(self, forfeit: Forfeit) -> None:
        pass

    def _ask(self, view: Message) -> protocol.Reply:
        self._id += 1
        line = self._respond(view | {"id": self._id})
        reply = protocol.quick_reply(line, self._id)
        reply = reply or protocol.Framer(lambda _: None).feed(line, self._id)
        assert reply
        return reply

    def _respond(self, message: Message) -> bytes:
        if vars(self._bot).get(_SEATED_BY) != id(self):
            raise _shared(self._name)
        with self._generators, self._home:
            return running.respond(self._bot, as_sent(message))
