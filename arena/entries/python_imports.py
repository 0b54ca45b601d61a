"""Find the modules that a Python bot imports from outside itself, without running it."""

import re
import sys
from collections import defaultdict
from pathlib import Path

from arena.entries import contents
from arena.entries.contents import Member

_IMPORT = re.compile(
    rb"(?m)(?:^|[:;])[ \t]{0,80}(?:from ([\w.]{1,200}) import\b|import ([\w., ]{1,200}))"
)
_SIMULATOR = re.compile(rb"\barena\.sim\b|\bfrom arena import [\w\s,(]{0,200}\bsim\b")
_BY_NAME = re.compile(rb"importlib|__import__|runpy|subprocess")
"""Ways in which a file may load another that no import statement names."""


def uses_simulator(members: list[Member], run: tuple[str, ...]) -> bool:
    """Return whether the bot imports `arena.sim`. A training script beside it does not count."""
    scripts = _scripts(members)
    if not any(_SIMULATOR.search(each.head()) for each in scripts):
        return False
    reached = _follow_imports(scripts, run)[0]
    return any(_SIMULATOR.search(m.head()) or _BY_NAME.search(m.head()) for m in reached)


def find_third_party(folder: Path, run: tuple[str, ...]) -> list[str]:
    """List what the bot's main file imports, directly or through the bot's other files.

    The standard library and the SDK are left out.
    """
    modules = _follow_imports(_scripts(contents.list_folder(folder)), run)[1]
    return sorted(modules.difference(sys.stdlib_module_names, ["arena"]))


def _scripts(members: list[Member]) -> list[Member]:
    return [each for each in members if each.path.lower().endswith(".py")]


def _follow_imports(scripts: list[Member], run: tuple[str, ...]) -> tuple[list[Member], set[str]]:
    """Return the files that the main one reaches, and the modules from outside that they import.

    If `run` names no file, every file counts.
    """
    own = defaultdict(list)
    for script in scripts:
        for part in script.path[: -len(".py")].split("/"):
            own[part].append(script)
    started = {word.removeprefix("./") for word in run}
    unread = {each.path: each for each in scripts if each.path in started}
    unread = unread or {each.path: each for each in scripts}
    read: set[str] = set()
    modules: set[str] = set()
    while unread:
        path, script = unread.popitem()
        read.add(path)
        imported = _find_imports(script) - modules
        modules |= imported
        unread |= {m.path: m for name in imported for m in own.get(name, ()) if m.path not in read}
    return [each for each in scripts if each.path in read], modules.difference(own)


def _find_imports(script: Member) -> set[str]:
    """Return the first part of each imported name, such as `os` of `os.path`."""
    clauses = (b"".join(groups) for groups in _IMPORT.findall(script.head()))
    return {word.decode() for each in clauses for word in re.findall(rb"(?:^|,)[ .]*(\w+)", each)}
