"""Writes files so that each appears whole or not at all, and knows the clutter beside them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CLUTTER = frozenset(
    ".git .hg .svn .venv .idea .vscode .mypy_cache .pytest_cache .ruff_cache .ipynb_checkpoints "
    "__pycache__ __MACOSX .DS_Store Thumbs.db desktop.ini".split()
)


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yields a hidden draft's path, which takes the place of `path` if the block ends well.

    A `durable` file is on the disk before that, and so survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:48]}.{os.urandom(4).hex()}")
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
        if durable:
            sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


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
        path.write_bytes(content)
    else:
        write(path, content)
