"""Check the folders that bots can see for paths to hide, and for paths that bots can't read."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import join_words, one_line
from arena.store.run_folder import holds_run

_MAX_NAMES = 200_000


def scan(mounts: Sequence[Path]) -> tuple[list[Path], tuple[str, ...]]:
    """Return the runs, sockets, pipes and devices that a sandbox must hide, and any warnings.

    A mount is read-only, but reading is enough to reach a program through a socket or a pipe.
    """
    runs: list[Path] = []
    special: list[Path] = []
    to_visit, names = [mount.resolve() for mount in mounts], 0
    while to_visit and names <= _MAX_NAMES:
        path = to_visit.pop()
        if not os.path.isdir(path):
            special += [path] * (os.path.exists(path) and not os.path.isfile(path))
        elif holds_run(path):
            runs.append(path)
        else:
            with suppress(OSError), os.scandir(path) as entries:
                for entry in entries:
                    names += 1
                    if not (entry.is_symlink() or entry.is_file()):
                        to_visit.append(Path(entry.path))
    warnings = []
    if special:
        shown = join_words([one_line(str(path)) for path in sorted(special)], 3)
        warnings.append(f"mounts: bots can't reach a socket, pipe or device, such as {shown}.")
    if to_visit:
        warnings.append(
            f"mounts: only {_MAX_NAMES:,} files were looked at. Bots can reach any run, socket or "
            "pipe among the rest. Mount only the folders that they need."
        )
    return [*runs, *special], tuple(warnings)


def find_unreadable(mounts: Sequence[Path], python: Sequence[str]) -> tuple[str, ...]:
    """Return the packages that other users can't read. Raise InputError for an unreadable mount."""
    for mount in mounts:
        if not is_public(mount):
            raise InputError(
                f"mounts: under root, bots run as users of their own, who can't read {mount}. "
                "Open it to others with `chmod -R o+rX`."
            )
    paths = {Path(path).resolve() for path in python if path}
    return tuple(sorted(str(package) for path in paths for package in _unreadable_in(path)))


def _unreadable_in(path: Path) -> Iterator[Path]:
    for site in [path] if path.name.endswith("-packages") else path.glob("python3*/*-packages"):
        folders = [folder for folder in (site, *site.parents) if folder.is_relative_to(path)]
        with suppress(OSError):
            reachable = all(map(is_public, folders))
            for package in site.iterdir():
                is_code = package.name[0] not in "._" and not package.name.endswith("-info")
                if is_code and not (reachable and is_public(package)):
                    yield package


def is_public(path: Path) -> bool:
    """Return whether all users can read the path. One that does not exist counts as readable."""
    mode = path.stat().st_mode if os.path.exists(path) else 0o777
    needed = 0o005 if stat.S_ISDIR(mode) else 0o004
    return mode & needed == needed
