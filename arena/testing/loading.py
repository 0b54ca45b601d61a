"""Load a Python bot's file into this process as if it were the main script."""

import io
import itertools
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from arena.common.errors import InputError
from arena.config import entry_loading
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry
from arena.entries.languages import PYTHON
from arena.sdk import Bot, running

CONTEXT_ATTRIBUTE = "_arena_context"
"""The attribute in which `bind_context` stores a bot's context."""
_IMPORTS_ARENA = re.compile(rb"\b(from arena[\w.]{0,40} import|import [\w., ]{0,200}\barena)\b")
_HOOKS = "setup", "game_start", "pass_cards", "play", "deal_end", "game_end"


class NeedsProcess(InputError):
    """The entry can't be loaded into this process, though it may well be a bot."""


class _Loaded(BaseException):
    """Raised to stop the bot's script at its `run` call, which normally never returns."""


class _AbortingStdin(io.RawIOBase):
    """A stdin that raises _Loaded when read, so that a script reading it can't block."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> NoReturn:
        raise _Loaded


def load(entry: Entry) -> tuple[Bot, "BotContext"]:
    """Return a new bot, which is yet to be set up, and the context to enter when calling it."""
    script, context = _find_script(entry)
    caught: list[Bot | type[Bot]] = []

    def catch(bot: Bot | type[Bot]) -> NoReturn:
        caught.append(bot)
        raise _Loaded

    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BufferedReader(_AbortingStdin()))
    running.run_hooks.append(catch)
    try:
        with context, suppress(_Loaded):
            code = compile(script.read_bytes(), script, "exec", dont_inherit=True)
            exec(code, vars(context.main))
    except SystemExit as stop:
        # A bare `except` around `run` may treat _Loaded as a crash, and exit.
        if stop.code and not caught:
            raise startup_error(entry.name, stop) from stop
    finally:
        running.run_hooks.pop()
        sys.stdin = stdin
    if not caught:
        raise _needs_process(entry, "never calls the SDK's `run(YourBot)`")
    with context:
        return caught[0]() if isinstance(caught[0], type) else caught[0], context


def bind_context(context: "BotContext", bot: Bot) -> None:
    """Make a bot's methods enter its context. A subclass is used, so that copies work too."""

    def hook(name: str) -> Callable[..., Any]:
        @wraps(getattr(bot, name))
        def in_context(self: Bot, *args: Any, **keywords: Any) -> Any:
            with context:
                return getattr(super(subclass, self), name)(*args, **keywords)

        return in_context

    base, hooks = type(bot), {name: hook(name) for name in _HOOKS if hasattr(bot, name)}
    namespace = {"__module__": base.__module__, CONTEXT_ATTRIBUTE: context, **hooks}
    subclass: Any = type(base.__name__, (base,), namespace)
    object.__setattr__(bot, "__class__", subclass)


def startup_error(name: str, stop: SystemExit) -> InputError:
    return InputError(f"{name} stopped as it started: {stop.code}")


def _find_script(entry: Entry) -> tuple[Path, "BotContext"]:
    source = entry.source
    try:
        with entry_loading.open_entry(source) as (members, manifest):
            sources = [member for member in members if member.path.endswith(".py")]
            on_the_sdk = any(_IMPORTS_ARENA.search(member.head()) for member in sources)
    except BrokenEntry as error:
        raise InputError(f"{entry.name}: {error.message}") from None
    argv = [*itertools.dropwhile(lambda word: not word.endswith(".py"), manifest.run)]
    if not (argv and on_the_sdk and manifest.run[0] in (*PYTHON.programs, "py")):
        raise _needs_process(entry, "is no Python script on arena's SDK")
    if not source.is_dir():
        if source.suffix != ".py":
            raise _needs_process(entry, "is no folder or .py file")
        return source, BotContext(source.parent, source, argv)
    # The bot's own folder may be a subfolder of `source`.
    pattern = os.path.normpath(argv[0]).replace(os.sep, "/")
    folders = (Path(folder) for folder, _, _ in os.walk(source))
    for folder in (each for each in folders if (each / pattern).is_file()):
        if all(os.path.lexists(folder / member.path) for member in sources):
            return folder / pattern, BotContext(folder, folder / pattern, argv)
    raise _needs_process(entry, f"has no file {pattern} to load")


def _needs_process(entry: Entry, reason: str) -> NeedsProcess:
    return NeedsProcess(
        f"{entry.name} {reason}, so it can't be asked directly. `play` can still seat it, and "
        "`arena check` tries it out."
    )


class BotContext:
    """A context manager that gives a bot its own working folder, arguments, path and modules.

    They are in place only while the bot is called, so that two bots may each have a helper.py.
    """

    def __init__(self, folder: Path, script: Path, argv: list[str]) -> None:
        self.main = ModuleType("__main__")
        self.main.__file__ = str(script)
        self._folder = str(folder)
        self._state = self._folder, argv, [str(script.parent), *sys.path]
        self._modules = {"__main__": self.main}
        code = [*script.parent.glob("*.py"), *(p.parent for p in script.parent.glob("*/*.py"))]
        self._top_names = {path.stem for path in code} - {"arena", *sys.stdlib_module_names}
        self._top_names -= {path.stem for path in code if _is_shadowed(path)}
        self._names = {name for name in sys.modules if name.partition(".")[0] in self._top_names}
        self._names |= {"__main__", *self._top_names}
        self._depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            self._swap()
            self._known = len(sys.modules)
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if not self._depth:
            new = max(0, len(sys.modules) - self._known)
            self._names.update(filter(self._is_own, itertools.islice(reversed(sys.modules), new)))
            self._swap()

    def _swap(self) -> None:
        (folder, argv, path), self._state = self._state, (os.getcwd(), sys.argv, sys.path)
        os.chdir(folder)
        sys.argv, sys.path = argv, path
        saved = {name: sys.modules.pop(name) for name in self._names & sys.modules.keys()}
        sys.modules.update(self._modules)
        self._modules = saved

    def _is_own(self, name: str) -> bool:
        """Return whether a module belongs to the bot, even if the bot has extended `sys.path`."""
        top = name.partition(".")[0]
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
        inside = file.startswith(self._folder + os.sep) and "site-packages" not in file
        return top in self._top_names or (inside and top not in ("arena", *sys.stdlib_module_names))


def _is_shadowed(path: Path) -> bool:
    """Return True for a folder without __init__.py that a loaded module of that name shadows."""
    loaded = getattr(sys.modules.get(path.stem), "__file__", None)
    return bool(loaded) and path.is_dir() and not (path / "__init__.py").exists()
