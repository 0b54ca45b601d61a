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


def uses_simulator(members: list[Member]) -> bool:
    """Return whether any of an entry's Python files imports `arena.sim`."""
    return any(_SIMULATOR.search(m.head()) for m in members if m.path.lower().endswith(".py"))


def find_third_party(folder: Path, run: tuple[str, ...]) -> list[str]:
    """List what the bot's main file imports, directly or through the bot's other files.

    The standard library and the SDK are left out. If `run` names no file, every file counts.
    """
    scripts = [m for m in contents.list_folder(folder) if m.path.lower().endswith(".py")]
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
    return sorted(modules.difference(own, sys.stdlib_module_names, ["arena"]))


def _find_imports(script: Member) -> set[str]:
    """Return the first part of each imported name, such as `os` of `os.path`."""
    clauses = (b"".join(groups) for groups in _IMPORT.findall(script.head()))
    return {word.decode() for each in clauses for word in re.findall(rb"(?:^|,)[ .]*(\w+)", each)}
