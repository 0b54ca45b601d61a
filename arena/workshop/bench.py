"""A workspace in a scratch folder, where bots are copied, built and started just as in a run."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.config.settings import Venue
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry
from arena.errors import InputError
from arena.faults import with_output
from arena.host import privacy
from arena.host.admission import admit
from arena.host.os import space
from arena.host.process import Nursery
from arena.host.sandbox import Program
from arena.host.workspace import Workspace
from arena.progress import Progress
from arena.store.plan import Contestant, Skipped


@contextmanager
def bench(
    venue: Venue, entries: Iterable[Entry], progress: Progress, within: Path | None = None
) -> Iterator[Workspace]:
    """The sources of `entries` are kept from each other's sight."""
    for warning in venue.warnings:
        progress.warn(warning)
    scratch = tempfile.mkdtemp(prefix="arena-", dir=within)
    try:
        yield Workspace.at(venue, Path(scratch), None, privacy.sources_of(entries, venue), progress)
    finally:
        space.remove_tree(scratch)


def built(workspace: Workspace, entry: Entry, nursery: Nursery) -> Program:
    """Raises InputError if the entry can't be read or built."""
    return installed(workspace, admitted(workspace, entry), nursery)


def admitted(workspace: Workspace, entry: Entry) -> Contestant:
    """Copy and hash an entry, or raise InputError if it can't be read."""
    (bot,) = admit(workspace, [entry])
    if isinstance(bot, Skipped):
        raise InputError(f"{entry.name}: {bot.reason}")
    return bot


def installed(workspace: Workspace, bot: Contestant, nursery: Nursery) -> Program:
    """Build an admitted bot, or raise InputError if that fails."""
    try:
        return workspace.install(bot, nursery, lambda: None)
    except BrokenEntry as error:
        raise InputError(f"{bot.name}: {with_output(error.message, error.output)}") from None
