"""Hands a bot in: packs it, checks the packed copy, and files that."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from arena import times
from arena.competition import filing, packing
from arena.competition.filing import Filed
from arena.config import competitions, lineup, loading
from arena.config.competitions import CONFIG
from arena.disk import write_where_asked
from arena.entries import portability, sources
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry, is_reserved
from arena.errors import InputError
from arena.progress import Progress
from arena.text import one_line
from arena.workshop.bench import bench
from arena.workshop.check import check_all
from arena.workshop.checkup import Checkup


@dataclass(frozen=True)
class Receipt:
    checkup: Checkup
    author: str
    files: list[str]
    filed: Filed | None
    """None if the check failed."""


def submit(
    bot: str,
    to: Path,
    progress: Progress,
    *,
    name: str,
    author: str,
    take_over: bool,
    config: Path | None,
) -> Receipt:
    """`to` is a competition folder, or the zip to write."""
    only_zip = to.suffix.lower() == ".zip" and not to.is_dir()
    if not only_zip:
        filing.require_competition(to, ", or FILE.zip to write only the zip")
        _require_in_time(to / CONFIG)
    elif not to.parent.is_dir():
        raise InputError(f"There is no folder {to.parent}. Make it, or choose another for --to.")
    portability.require_possible(to)
    source = lineup.named(bot)
    venue = competitions.venue_for(
        config or (None if only_zip else to / CONFIG), [source], progress
    )
    if not competitions.containing(source.source):
        # It is the sender's own bot, and their machine may have no sandbox.
        venue = venue.trusting()
    if not config:
        venue = venue.borrowed()
    if author and not (name or only_zip or source.builtin) and is_reserved(source.name):
        name = f"{source.name} ({one_line(author.strip(), 60)})"
    by_its_file = source.name == sources.default_name(source.source)
    if by_its_file and not (name or only_zip) and portability.objection(f"{source.name}.zip"):
        # The zip must be filed under another name, so a bot.yaml has to keep the bot's.
        name = source.name
    with bench(venue, [source], progress) as workspace:
        packed, private = workspace.folder / "entry.zip", {*workspace.private, to.resolve()}
        try:
            manifest = packing.pack(source, packed, private, name, author)
        except BrokenEntry as error:
            raise InputError(f"{source.name}: {error}") from None
        entry = Entry(manifest.name or (to.stem if only_zip else source.name), packed)
        (checkup,) = check_all(workspace, [entry])
        if checkup.failure:
            filed = None
        elif only_zip:
            write_where_asked(to, packed.read_bytes())
            filed = Filed(to, [])
        else:
            filed = filing.file_entry(packed, entry.name, manifest, to, take_over)
        with zipfile.ZipFile(packed) as archive:
            return Receipt(checkup, manifest.author, archive.namelist(), filed)


def _require_in_time(config: Path) -> None:
    deadline = loading.load(config, with_bots=False, elsewhere=True).terms.deadline
    if deadline and times.present() > deadline:
        raise InputError(
            f"The deadline was {times.spelt(deadline)}, so nothing was submitted. If the organiser "
            "will still take it, give them the file that --to NAME.zip writes."
        )
