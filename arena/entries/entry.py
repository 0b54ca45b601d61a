"""Define an entry, its manifest, and the rules for bots' names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.common.text import one_line, to_nfc
from arena.entries import builtin as built_in
from arena.store.plan import BotVersion, HandIn, SkippedEntry

MAX_NAME_CHARACTERS = 80


@dataclass(frozen=True)
class Manifest:
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    name: str = ""
    author: str = ""
    remarks: tuple[str, ...] = ()
    """Sentences that say how the entry was interpreted, beyond what its bot.yaml says."""
    warning: str = ""
    """A warning, if the entry contains other programs that could be the intended bot."""


@dataclass(frozen=True)
class Entry:
    name: str
    source: Path
    options: dict[str, Any] = field(default_factory=dict)
    builtin: bool = False
    ranked: bool = True
    is_house: bool = False
    baseline: bool = False
    author: str = ""
    hand_in: HandIn = HandIn()
    imported: bool = False
    optional: bool = False
    """Whether the run continues without this entry if it is broken through its own fault."""
    problem: str = ""
    """Why the entry is broken, where only the competition's folder records that."""
    reused_version: BotVersion | None = None
    """The bot version to reuse, if this entry comes from an earlier run."""
    requested_name: str = ""
    """The entry's own name, if it plays under another because of a clash or in a field."""
    version: int = 1
    """The number of this version among the versions of this name in a run."""


def tidy_name(name: str) -> str:
    """Return the display name. An overlong name stays long enough for `name_problem` to reject."""
    return one_line(name.strip(), 10 * MAX_NAME_CHARACTERS)


def name_key(name: str) -> str:
    """Return a key for comparing names, ignoring case, spacing and Unicode form."""
    return " ".join(to_nfc(name).casefold().split())


def entry_key(bot: Entry | BotVersion | SkippedEntry) -> str:
    """Return the key by which a competition's roster knows a bot.

    An entry's key is the `name_key` of its first name. So a bot that played before it was on the
    roster, and has no key of its own, is still found.
    """
    return bot.hand_in.entry or name_key(bot.name)


def is_reserved(name: str) -> bool:
    return name.lower() in built_in.NAMES or bool(re.fullmatch(r"(house|field)-\d+", name))


def name_problem(name: str) -> str | None:
    if not name or name[0] in "=+-@":
        return f"the name `{name}` can't be empty or start with =, +, - or @. Choose another."
    if len(name) > MAX_NAME_CHARACTERS:
        return f"the name `{name[:20]}...` exceeds the limit of {MAX_NAME_CHARACTERS} characters."
    return None
