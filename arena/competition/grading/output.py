"""Write a grading's files, for the teacher's account alone and without losing any other file."""

import hashlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.common import disk
from arena.common.progress import Progress
from arena.store import run_folder


class OutputFile(NamedTuple):
    content: bytes
    description: str
    """A few words on what the file holds."""
    cautions: tuple[str, ...] = ()


def write_all(files: dict[Path, OutputFile], run: Path, progress: Progress) -> None:
    writers = (partial(_write, path, each.content, run, progress) for path, each in files.items())
    disk.run_despite_locked_files(writers)


def _write(path: Path, content: bytes, run: Path, progress: Progress) -> None:
    """Write a file. One of that name is moved aside, unless it is as a grading wrote it."""
    written = run / run_folder.WORK / "written"
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if not (written / digest).exists():
            progress.say(f"The earlier {path.name} is now {run_folder.move_aside(path)}.")
    disk.write(written / hashlib.sha256(content).hexdigest(), b"")
    disk.write_user_path(path, content, private=True)
