"""Write, move and delete files safely, and recognise clutter such as .DS_Store."""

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

LOCKS_OPEN_FILES = sys.platform == "win32"
"""Whether this system refuses to rename or delete an open file, or a folder containing one."""
_RETRY_S = 2
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.draft", re.DOTALL)
_MAX_DRAFT_STEM = 42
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
    """Tell whether this is the name of a conflict copy made by a file sync tool."""
    return bool(_CONFLICT_COPY.search(name))


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def relative_path(base: Path, path: Path) -> str:
    """Return `path` relative to `base`, with slashes. A path on another drive stays absolute."""
    try:
        return os.path.relpath(path, base).replace(os.sep, "/")
    except ValueError:
        return path.as_posix()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Add `path` to a disk-full error, since errors from writing an open file have no filename."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_SPACE and not error.filename:
            error.filename = str(path)
        raise


def draft_path(path: Path) -> Path:
    """Return a new hidden temporary path beside `path`, which `remove_drafts` recognises."""
    return path.with_name(f".{path.name[:_MAX_DRAFT_STEM]}.{os.urandom(4).hex()}.draft")


def remove_drafts(folder: Path, name: str = "") -> None:
    """Delete the drafts that killed processes left in `folder`: all, or those of one file.

    The caller must be the only one who writes those files, as under a lock.
    """
    for path in folder.glob(".*.draft"):
        if (match := _DRAFT.fullmatch(path.name)) and name[:_MAX_DRAFT_STEM] in ("", match[1]):
            with suppress(OSError):
                remove(path)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield the path of a hidden draft, which atomically replaces `path` if the block succeeds.

    A `durable` file is flushed to disk first, so it survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_path(path)
    try:
        with writing(path):
            yield draft
            if durable:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
        retry_if_locked(lambda: draft.replace(path))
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
            retry_if_locked(draft.unlink)


def retry_if_locked(action: Callable[[], object]) -> None:
    """Retry a rename or deletion on Windows, where a virus scanner briefly locks each new file."""
    deadline = time.monotonic() + _RETRY_S
    while LOCKS_OPEN_FILES and time.monotonic() < deadline:
        try:
            action()
            return
        except OSError as error:
            # ENOTEMPTY: a deleted file stays in its folder until its last handle is closed.
            if error.errno not in (errno.EACCES, errno.ENOTEMPTY):
                raise
            # Clear the read-only attribute, which blocks this action only on Windows.
            locked = error.filename2 or error.filename
            if os.path.lexists(locked) and not os.lstat(locked).st_mode & stat.S_IWRITE:
                os.chmod(locked, stat.S_IRWXU)
            else:
                time.sleep(0.02)
    action()


def remove(path: Path) -> None:
    retry_if_locked(lambda: path.unlink(missing_ok=True))


def remove_folder(path: Path) -> None:
    retry_if_locked(lambda: shutil.rmtree(path))


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, and copy it only to reach another drive.

    `shutil.move` also copies when the disk is full, and then leaves half of it at the target.
    """
    try:
        retry_if_locked(lambda: source.rename(target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


def run_despite_locked_files(actions: Iterable[Callable[[], object]]) -> None:
    """Run every action, even if a file is open in Excel, then raise the first PermissionError."""
    first_error = None
    for action in actions:
        try:
            action()
        except PermissionError as error:
            first_error = first_error or error
    if first_error:
        raise first_error


def sync_folder(folder: Path) -> None:
    """Flush the folder's list of names to the disk, on systems and drives that allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def make_private(path: Path) -> None:
    """Keep other accounts out of a file or folder, on drives that have permissions."""
    with suppress(PermissionError):
        path.chmod(path.stat().st_mode & stat.S_IRWXU)


def write_user_path(path: Path, content: bytes, private: bool = False) -> None:
    """Write to a path that the user named. A link, pipe or device is written to, not replaced."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        with writing(path):
            path.write_bytes(content)
    else:
        remove_drafts(path.parent, name=path.name)
        with replacing(path) as draft:
            draft.touch(0o600 if private else 0o666)
            draft.write_bytes(content)
