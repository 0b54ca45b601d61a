"""Convert a bot argument (class, instance, path or name) into a set-up Bot or a Player."""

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
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config import lineup, python_values
from arena.config.settings import Conditions, ExecutionConfig
from arena.devtools.temp_workspace import open_temp_workspace
from arena.entries import builtin
from arena.entries.entry import Entry
from arena.hearts.player import Message, Player, StandIn
from arena.hearts.record import Fault
from arena.hearts.rules import Rules
from arena.host.entry_installation import admit
from arena.host.process import ProcessManager
from arena.protocol import as_sent
from arena.sdk import Bot, running
from arena.store.plan import SkippedEntry
from arena.testing.loading import CONTEXT_ATTRIBUTE, BotContext, NeedsProcess, load, startup_error
from arena.workers.in_process_player import InProcessPlayer, load_builtin

_SETUP_ATTRIBUTE = "_arena_setup"
"""The attribute that stores a bot's name, and the rules and options that it was set up for."""
_PLAYER_ATTRIBUTE = "_arena_seated_by"
"""The attribute that stores the id of the Player that started the bot's latest game."""


class Forfeited(ArenaError):
    """A bot has done what would cost it a game in a tournament."""

    @classmethod
    def by(cls, name: str, fault: Fault) -> "Forfeited":
        when = f"trick {fault.trick}" if fault.trick else "before the first trick"
        return cls(f"Deal {fault.deal}, {when}: {name} in seat {fault.seat} {fault.full_message}")


@dataclass(frozen=True)
class BotSpec:
    """A parsed bot argument: its name, the bot or its entry, and its options."""

    name: str
    bot: Bot | type[Bot] | Entry
    options: dict[str, Any] | None
    """The options, or None if none are given, in which case a bot that is set up keeps its own."""


def parse_bot(given: object, what: str, options: object = None) -> BotSpec:
    """Parse a bot argument in any accepted form. `what` is the argument's name, for errors."""
    name = None
    if isinstance(given, Mapping) and "bot" in given and {*given} <= {"bot", "options", "name"}:
        options = given.get("options") if options is None else options
        given, name = given["bot"], given.get("name")
    if not isinstance(options, Mapping | None):
        raise InputError(f"options takes a dict, not {python_values.describe(options)}.")
    typed = None if options is None else lineup.convert_options(options)
    if isinstance(given, str | os.PathLike):
        entry = lineup.resolve_bot(given)
        return BotSpec(str(name or entry.name), entry, typed)
    if hasattr(given, "as_bot"):
        # A policy of arena.sim, which is not imported here.
        name, given = name or getattr(given, "__name__", None), given.as_bot()
    if callable(given) and not isinstance(given, type | Bot):
        given = given()
    if isinstance(given, Bot):
        known = vars(given).get(_SETUP_ATTRIBUTE, [type(given).__name__])[0]
        return BotSpec(str(name or known), given, typed)
    if isinstance(given, type) and issubclass(given, Bot):
        return BotSpec(str(name or given.__name__), given, typed)
    raise InputError(
        f"{what} takes a class that derives from arena.sdk.Bot, an instance, a function that makes "
        "one, a path, a built-in bot's name, or a dict with that as `bot` and any `options` and "
        f"`name`; not {python_values.describe(given)}."
    )


def set_up(spec: BotSpec, rules: Rules) -> tuple[Bot, BotContext | None]:
    """Return the bot, set up, with its context if it is from a file.

    A bot that is already set up for these rules and options is not set up again.
    """
    context: BotContext | None = getattr(spec.bot, CONTEXT_ATTRIBUTE, None)
    if isinstance(spec.bot, Entry):
        bot, context = load(spec.bot)
    else:
        bot = spec.bot() if isinstance(spec.bot, type) else spec.bot
    _, old_rules, old_options = vars(bot).get(_SETUP_ATTRIBUTE, ("", None, {}))
    options = old_options if spec.options is None else spec.options
    if (old_rules, old_options) != (rules, options):
        with _convert_exit(spec), context or nullcontext():
            running.handle(bot, as_sent(protocol.hello(rules, Limits(), options)))
        vars(bot)[_SETUP_ATTRIBUTE] = spec.name, rules, options
    return bot, context


def copy_shared_instances(specs: Sequence[BotSpec]) -> Iterator[BotSpec]:
    """Copy an instance that has several seats, since one object can't follow two hands."""
    for seat, spec in enumerate(specs):
        if _is_among(spec, specs[:seat]):
            try:
                spec = replace(spec, bot=copy.deepcopy(spec.bot))
            except Exception as error:
                raise _shared_instance_error(spec.name) from error
        yield spec


def _is_among(spec: BotSpec, others: Sequence[BotSpec]) -> bool:
    return isinstance(spec.bot, Bot) and any(spec.bot is other.bot for other in others)


def _shared_instance_error(name: str) -> InputError:
    return InputError(
        f"One instance of {name} can't play in two seats at once. Give its class, its path, or a "
        f"function that makes one, such as `lambda: {name}(model)`."
    )


def create_players(specs: Sequence[BotSpec], rules: Rules, stack: ExitStack) -> list[Player]:
    """Return a Player for each bot. Any bot processes run until `stack` closes."""
    players: dict[int, Player] = {}
    entries: dict[int, Entry] = {}
    for seat, spec in enumerate(specs):
        if _is_among(spec, specs[:seat]):
            raise _shared_instance_error(spec.name)
        try:
            players[seat] = _in_process_player(spec, rules) or LocalPlayer(spec, rules)
        except NeedsProcess:
            assert isinstance(spec.bot, Entry)
            entries[seat] = replace(spec.bot, options=spec.options or {})
    if entries:
        players |= zip(entries, _process_players([*entries.values()], rules, stack), strict=True)
    return [players[seat] for seat in range(len(specs))]


def _in_process_player(spec: BotSpec, rules: Rules) -> Player | None:
    """Return a fast Player for a cheap built-in bot, for which a LocalPlayer costs too much."""
    entry = spec.bot
    if isinstance(entry, Entry) and entry.builtin and entry.name in builtin.SIMPLE_BOTS:
        hello = protocol.hello(rules, Limits(), spec.options or {})
        with _convert_exit(spec):
            if bot := load_builtin(entry.name):
                return InProcessPlayer(bot, hello, lambda: None)
    return None


def _process_players(entries: list[Entry], rules: Rules, stack: ExitStack) -> Iterator[Player]:
    execution = ExecutionConfig(Conditions(rules))
    workspace = stack.enter_context(open_temp_workspace(execution, entries, Progress()))
    manager = stack.enter_context(ProcessManager())
    for bot in admit(workspace, entries):
        if isinstance(bot, SkippedEntry):
            raise InputError(f"{bot.name}: {bot.full_reason}")
        for failure in workspace.install_and_test([bot]):
            raise InputError(f"{failure.name}: {failure.full_reason}")
        yield workspace.player(workspace.program(bot), manager)


@contextmanager
def _convert_exit(spec: BotSpec) -> Iterator[None]:
    try:
        yield
    except SystemExit as stop:
        raise startup_error(spec.name, stop) from stop


class _RandomState:
    """A bot's own state for the global random generators of Python and NumPy."""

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


class LocalPlayer(StandIn):
    """A Player for any SDK bot in this process. Messages are encoded as for its own process."""

    def __init__(self, spec: BotSpec, rules: Rules) -> None:
        self._name, self._random_state, self._id = spec.name, _RandomState(), 1
        with self._random_state:
            self._bot, context = set_up(spec, rules)
        self._context = context or nullcontext()
        # Clear the note, as the reply to hello does when the bot runs in its own process.
        self._bot.note = ""

    def start(self, message: Message) -> None:
        self._id, vars(self._bot)[_PLAYER_ATTRIBUTE] = 1, id(self)
        self.tell(message)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        reply = self._ask(view)
        return protocol.pass_of(reply), protocol.note_of(reply)

    def choose_card(self, view: Message) -> tuple[int, str]:
        reply = self._ask(view)
        return protocol.card_of(reply), protocol.note_of(reply)

    def tell(self, message: Message) -> None:
        self._respond(message)

    def _ask(self, view: Message) -> protocol.Reply:
        self._id += 1
        line = self._respond(view | {"id": self._id})
        reply = protocol.quick_reply(line, self._id)
        reply = reply or protocol.Framer(lambda _: None).feed(line, self._id)
        assert reply
        return reply

    def _respond(self, message: Message) -> bytes:
        if vars(self._bot).get(_PLAYER_ATTRIBUTE) != id(self):
            raise _shared_instance_error(self._name)
        with self._random_state, self._context:
            return running.respond(self._bot, as_sent(message))
