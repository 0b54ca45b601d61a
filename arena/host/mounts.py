"""What is wrong with the folders that bots are shown: what they must not reach, and can't."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import listing, one_line
from arena.store.folder import holds_run

MOST_NAMES = 200_000


def survey(mounts: Sequence[Path]) -> tuple[list[Path], tuple[str, ...]]:
    """The runs, sockets, pipes and devices that a sandbox must hide, and the warnings that are due.

    Reading is all that a mount allows, but a socket or a pipe needs no more to reach a program.
    """
    barred: list[Path] = []
    special: list[Path] = []
    waiting, names = [mount.resolve() for mount in mounts], 0
    while waiting and names <= MOST_NAMES:
        path = waiting.pop()
        if not os.path.isdir(path):
            special += [path] * (os.path.exists(path) and not os.path.isfile(path))
        elif holds_run(path):
            barred.append(path)
        else:
            with suppress(OSError), os.scandir(path) as entries:
                for entry in entries:
                    names += 1
                    if not (entry.is_symlink() or entry.is_file()):
                        waiting.append(Path(entry.path))
    warnings = []
    if special:
        shown = listing([one_line(str(path)) for path in sorted(special)], 3)
        warnings.append(f"mounts: bots can't reach a socket, pipe or device, such as {shown}.")
    if waiting:
        warnings.append(
            f"mounts: only {MOST_NAMES:,} files were looked at. Bots can reach any run, socket or "
            "pipe among the rest. Mount only the folders that they need."
        )
    return [*barred, *special], tuple(warnings)


def closed(mounts: Sequence[Path], python: Sequence[str]) -> tuple[str, ...]:
    """For bots that run as other users: the packages in `python`'s paths that they can't read."""
    for mount in mounts:
        if not is_open(mount):
            raise InputError(
                f"mounts: under root, bots run as users of their own, who can't read {mount}. "
                "Open it to others with `chmod -R o+rX`."
            )
    paths = {Path(path).resolve() for path in python if path}
    return tuple(sorted(str(package) for path in paths for package in _closed_in(path)))


def _closed_in(path: Path) -> Iterator[Path]:
    for site in [path] if path.name.endswith("-packages") else path.glob("python3*/*-packages"):
        way = [folder for folder in (site, *site.parents) if folder.is_relative_to(path)]
        with suppress(OSError):
            reachable = all(map(is_open, way))
            for package in site.iterdir():
                is_code = package.name[0] not in "._" and not package.name.endswith("-info")
                if is_code and not (reachable and is_open(package)):
                    yield package


def is_open(path: Path) -> bool:
    """To all users. So is what does not exist."""
    mode = path.stat().st_mode if os.path.exists(path) else 0o777
    needed = 0o005 if stat.S_ISDIR(mode) else 0o004
    return mode & needed == needed
