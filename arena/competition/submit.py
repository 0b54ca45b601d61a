"""Submit a bot to a folder: pack it, check the packed copy, and store that."""

import zipfile
from pathlib import Path
from typing import NamedTuple

from arena.common import times
from arena.common.disk import write_user_path
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import one_line
from arena.competition import packing, submit_to_folder
from arena.competition.submit_to_folder import Filed
from arena.config import competitions, lineup, loading
from arena.config.competitions import CONFIG
from arena.devtools.check import check_all
from arena.devtools.check_result import CheckResult
from arena.devtools.temp_workspace import open_temp_workspace
from arena.entries import sources, windows_paths
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry, is_reserved


class Receipt(NamedTuple):
    check: CheckResult
    author: str
    files: list[str]
    filed: Filed | None
    """Where the entry was stored, or None if the check failed."""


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
    """Check and store a bot. `to` is a competition folder, or the zip to write."""
    only_zip = to.suffix.lower() == ".zip" and not to.is_dir()
    if not only_zip:
        competitions.require_competition(to, ", or FILE.zip to write only the zip")
        deadline = loading.load(to / CONFIG, with_bots=False, other_machine=True).terms.deadline
        if deadline and times.now() > deadline:
            raise InputError(
                f"The deadline was {times.to_text(deadline)}, so nothing was submitted. If the "
                "organiser will still take it, give them the file that --to NAME.zip writes."
            )
    elif not to.parent.is_dir():
        raise InputError(f"There is no folder {to.parent}. Make it, or choose another for --to.")
    windows_paths.check_creatable(to)
    source = lineup.resolve_bot(bot)
    execution = competitions.choose_execution(
        config or (None if only_zip else to / CONFIG), [source], progress
    )
    if not competitions.find_competition(source.source):
        # Trust the bot: it is the sender's own, and their machine may have no sandbox.
        execution = execution.with_trust()
    if not config:
        execution = execution.as_untrusted()
    if author and not (name or only_zip or source.builtin) and is_reserved(source.name):
        name = f"{source.name} ({one_line(author.strip(), 60)})"
    named_by_file = source.name == sources.default_name(source.source) and not name
    if named_by_file and not only_zip and windows_paths.name_problem(f"{source.name}.zip"):
        # Record the bot's name in bot.yaml, because the zip needs a different file name.
        name = source.name
    with open_temp_workspace(execution, [source], progress) as workspace:
        packed, private = workspace.folder / "entry.zip", {*workspace.private, to.resolve()}
        try:
            manifest = packing.pack(source, packed, private, name, author)
        except BrokenEntry as error:
            raise InputError(f"{source.name}: {error}") from None
        entry = Entry(manifest.name or (to.stem if only_zip else source.name), packed)
        (result,) = check_all(workspace, [entry])
        if result.failure:
            filed = None
        elif only_zip:
            write_user_path(to, packed.read_bytes())
            filed = Filed(to, [])
        else:
            filed = submit_to_folder.hand_in(packed, entry.name, manifest, to, take_over)
        with zipfile.ZipFile(packed) as archive:
            return Receipt(result, manifest.author, archive.namelist(), filed)
