"""What is entered, what it is called, and how it is built and run."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.common.text import composed, one_line
from arena.entries import builtin as built_in
from arena.store.plan import BotVersion, HandIn

MAX_NAME_CHARACTERS = 80


@dataclass(frozen=True)
class Manifest:
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    name: str = ""
    author: str = ""
    remarks: tuple[str, ...] = ()
    """How the entry was understood, where its bot.yaml does not say it all."""
    doubt: str = ""
    """The remark, if any, on other programs in the entry that may have been meant."""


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
    """If it is broken through its own fault, the run goes on without it."""
    problem: str = ""
    """Why it is broken, where only the competition's folder knows."""
    earlier: BotVersion | None = None
    """How it was frozen in the run that it comes from, which holds here too."""
    wanted: str = ""
    """The name that it claimed, if another entry has that or it plays in a field."""
    version: int = 1
    """Among those of its name in a run."""


def tidy_name(name: str) -> str:
    """The name as every output shows it. Leaves room for `name_problem` to see a long one."""
    return one_line(name.strip(), 10 * MAX_NAME_CHARACTERS)


def name_key(name: str) -> str:
    """The same for all spellings that a person would take for one name."""
    return " ".join(composed(name).casefold().split())


def is_reserved(name: str) -> bool:
    return name.lower() in built_in.NAMES or bool(re.fullmatch(r"(house|field)-\d+", name))


def name_problem(name: str) -> str | None:
    if not name or name[0] in "=+-@":
        return f"the name `{name}` can't be empty or start with =, +, - or @. Choose another."
    if len(name) > MAX_NAME_CHARACTERS:
        return f"the name `{name[:20]}...` passes the limit of {MAX_NAME_CHARACTERS} characters."
    return None
