"""All that is known of a failure."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from arena.common.faults import Details
from arena.common.guards import Gaps
from arena.common.limits import Limits
from arena.entries import contents, languages
from arena.entries.contents import BrokenEntry
from arena.store.plan import BotVersion

UNSTARTED = "unstarted"
"""Beside the causes of a forfeit: the command names nothing that can be started."""
BUILD = "build"

_MOST_FILES_READ = 500
_MOST_SOURCE_BYTES = 200_000


class Cause(NamedTuple):
    text: str
    """Whole sentences, which end with the fix."""
    hosts: bool = False
    """True of what this machine lacks, which the organiser can mend and the entrant can't."""


@dataclass(frozen=True)
class Symptoms:
    folder: Path
    bot: BotVersion
    limits: Limits
    command: tuple[str, ...]
    """The one that failed, as the entry wrote it."""
    cause: str
    output: str = ""
    details: Details = field(default_factory=dict)
    gaps: Gaps = field(default_factory=dict)
    """Of the machine that it failed on, where those are known."""
    closed: tuple[str, ...] = ()
    """The packages there that the bot's user can't read."""
    search_path: str = ""
    """The bot's PATH, if it has just failed on this machine."""

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The start of each file, by path. Links are not followed."""
        found = {}
        with suppress(BrokenEntry):
            members = sorted(contents.everything_in(self.folder), key=lambda m: m.path.count("/"))
            for member in members[:_MOST_FILES_READ]:
                most = _MOST_SOURCE_BYTES if languages.of_source(member.path) else 512
                found[member.path] = member.head()[:most]
        return found

    @cached_property
    def sources(self) -> dict[str, bytes]:
        return {path: text for path, text in self.files.items() if languages.of_source(path)}

    @cached_property
    def involved(self) -> dict[str, bytes]:
        """The files that the command or the output names."""
        words = {*self.command, *re.findall(r"[\w./-]+", self.output)}
        words.update(re.findall(r'File "([^"]+)"', self.output))
        paths = set(map(self.within, words))
        return {path: start for path, start in self.files.items() if path in paths}

    def within(self, path: str) -> str:
        """From the bot's folder, if it lies there."""
        path = os.path.normpath(path).replace(os.sep, "/")
        return path.removeprefix(f"{self.folder.as_posix()}/").removeprefix("/bot/")

    def said(self, pattern: str) -> str | None:
        """The pattern's last match in the output, or the group of it that matched."""
        matches = list(re.finditer(pattern, self.output))
        return matches[-1][matches[-1].lastindex or 0] if matches else None
