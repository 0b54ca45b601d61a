"""Writes files so that each appears whole or not at all, and knows the clutter beside them."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.common.errors import NO_SPACE

PINS_OPEN_FILES = sys.platform == "win32"
"""True where neither an open file nor a folder that holds one can be renamed or deleted."""
_PATIENCE_S = 2
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.draft", re.DOTALL)
_DRAFT_STEM = 42
_CLUTTER = frozenset(
    ".git .hg .svn .venv .idea .vscode .mypy_cache .pytest_cache .ruff_cache .ipynb_checkpoints "
    "__pycache__ __MACOSX .DS_Store Thumbs.db desktop.ini".split()
)
# As named by Dropbox, Nextcloud and Seafile; ownCloud and Syncthing; Google Drive; and OneDrive.
_CONFLICT_COPY = re.compile(
    r"(?i:\S \([^()]*(conflict|konflikt|conflit)[^()]*\)"
    r"|(_|\.sync-)conflict-\d{8}-\d{6}|\[conflict( \d+)?\])"
    r"|-(DESKTOP-[A-Z0-9]{7}|LAPTOP-[A-Z0-9]{8})\b"
)


def is_conflict_copy(name: str) -> bool:
    """Says whether a sync tool gives such a name to the losing side of a conflict."""
    return bool(_CONFLICT_COPY.search(name))


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def path_from(base: Path, path: Path) -> str:
    """As it is stored and shown on every system. No relative path leads to another drive."""
    try:
        return os.path.relpath(path, base).replace(os.sep, "/")
    except ValueError:
        return path.as_posix()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names `path` in an error for lack of space, since writing to an open file names no file."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_SPACE and not error.filename:
            error.filename = str(path)
        raise


def draft_of(path: Path) -> Path:
    """Returns a new hidden name beside `path`, which `remove_drafts` recognises."""
    return path.with_name(f".{path.name[:_DRAFT_STEM]}.{os.urandom(4).hex()}.draft")


def remove_drafts(folder: Path, of: str = "") -> None:
    """Deletes the drafts that killed processes left in `folder`: all, or those `of` one file.

    The caller must be the only one who writes those files, as under a lock.
    """
    for path in folder.glob(".*.draft"):
        if (found := _DRAFT.fullmatch(path.name)) and of[:_DRAFT_STEM] in ("", found[1]):
            with suppress(OSError):
                remove(path)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yields a hidden draft's path, which takes the place of `path` if the block ends well.

    A `durable` file is on the disk before that, and so survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with writing(path):
            yield draft
            if durable:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
        patiently(lambda: draft.replace(path))
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        if error.filename2 == str(draft):
            error.filename2 = str(path)
        raise
    finally:
        with suppress(OSError):
            patiently(draft.unlink)


def patiently(step: Callable[[], object]) -> None:
    """Renames or deletes. A virus scanner or an indexer holds each new file for a moment."""
    deadline = time.monotonic() + _PATIENCE_S
    while PINS_OPEN_FILES and time.monotonic() < deadline:
        try:
            step()
            return
        except OSError as error:
            # A file that is deleted while it is held stays in its folder until it is let go.
            if error.errno not in (errno.EACCES, errno.ENOTEMPTY):
                raise
            # Windows also refuses for a file's read-only mark, which other systems ignore here.
            refused = error.filename2 or error.filename
            if os.path.lexists(refused) and not os.lstat(refused).st_mode & stat.S_IWRITE:
                os.chmod(refused, stat.S_IRWXU)
            else:
                time.sleep(0.02)
    step()


def remove(path: Path) -> None:
    """A file, if it is there."""
    patiently(lambda: path.unlink(missing_ok=True))


def remove_folder(path: Path) -> None:
    """With all that is in it."""
    patiently(lambda: shutil.rmtree(path))


def move(source: Path, target: Path) -> None:
    """Renames a file or folder, and copies it only to reach another drive.

    `shutil.move` also copies when the disk is full, and then leaves half of it at the target.
    """
    try:
        patiently(lambda: source.rename(target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


def as_far_as_allowed(steps: Iterable[Callable[[], object]]) -> None:
    """A file that is open in Excel holds up no other. The first refusal is raised at the end."""
    refusal = None
    for step in steps:
        try:
            step()
        except PermissionError as error:
            refusal = refusal or error
    if refusal:
        raise refusal


def sync_folder(folder: Path) -> None:
    """Puts the names in it on the disk. Some systems and drives can't be asked to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_where_asked(path: Path, content: bytes) -> None:
    """For a path that the user named: a link, pipe or device is written to, never replaced."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        with writing(path):
            path.write_bytes(content)
    else:
        remove_drafts(path.parent, of=path.name)
        write(path, content)
