"""Keep the user's cache of packages, which all entries and runs share.

Each wheel is unpacked once, into a folder that is named after its version and its hash. An entry's
packages are a folder of hard links to those files. Every folder is created atomically.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path

from arena.common import disk
from arena.common.errors import describe_error
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.common.text import join_words
from arena.common.user_cache import user_cache
from arena.entries.languages import Toolchain
from arena.host.os import disk_usage
from arena.host.packages import installer
from arena.host.packages.installer import NoSolution, NotInstalled, Unreachable, Wheel
from arena.store import locking
from arena.store.plan import BotVersion

Pins = dict[str, str]
"""Maps `name==version` to a digest of its wheels' hashes, or to "" if a run stored none."""
_Solver = Callable[[Sequence[str]], dict[str, Wheel]]
_ON_EVERY_INDEX = ("pip", "numpy")
_MAX_NAMES_TRIED = 5


def get_pins(bot: BotVersion) -> Pins:
    """Return the packages that the bot was admitted with."""
    return dict(zip_longest(bot.packages, bot.wheel_digests[: len(bot.packages)], fillvalue=""))


class PackageCache:
    def __init__(
        self, python: Toolchain, index: str | None, max_mb: int, progress: Progress
    ) -> None:
        program = python.commands["python"]
        self._installer = installer.Installer(python, index)
        self._max_mb = max_mb
        self._progress = progress
        # Include the indexes in the key: each may have different files for one name and version.
        indexes = self._installer.indexes.values()
        self._key_parts = [os.path.realpath(program), python.version, *indexes]
        self._key_parts += ["untrusted"] * (not python.trusted)
        self._unreachable: Unreachable | None = None

    @cached_property
    def _root(self) -> Path:
        """The cache's folder. It is found only when needed, as a user may have no home."""
        try:
            cache = user_cache()
        except RuntimeError:
            raise Unreachable(
                "this user has no home to keep them in. Set XDG_CACHE_HOME."
            ) from None
        return cache / "packages" / _key(self._key_parts)

    def folder_for(self, pins: Pins) -> Path:
        return self._root / "sets" / _key([*map(_folder_name, pins, pins.values())])

    def resolve(self, lines: Sequence[str]) -> tuple[Pins, list[str]]:
        """Return the pins, and a message about any skipped lines. Raise NotInstalled on failure."""
        self._check_size(1)
        saved = self._root / "resolved" / _key(lines)
        try:
            # Fail at once after an earlier failure, so that each entry does not wait again.
            if self._unreachable:
                raise self._unreachable
            with self._locked(), self._scratch() as cache:
                # Limit the size here too: uv may download a whole wheel to read its dependencies.
                poll = partial(self._check_download, cache, 0)
                wheels, unmet = _solve_leniently(
                    lines,
                    partial(self._installer.resolve, cache=cache, poll=poll),
                    partial(self._require_working_index, lines, cache),
                )
                pins = {pin: _key(wheel.hashes) for pin, wheel in wheels.items()}
                self._check_size(sum(wheel.size for wheel in wheels.values()), pins)
                disk.write(saved, "\n".join(map(" ".join, pins.items())))
        except Unreachable as error:
            if not isinstance(error, installer.IndexRefused):
                self._unreachable = error
            if not os.path.exists(saved):
                raise
            self._progress.say("The package index can't be reached, so the last versions stay.")
            return dict(line.partition(" ")[::2] for line in saved.read_text().splitlines()), []
        return pins, unmet

    def install(self, pins: Pins) -> None:
        """Create the `folder_for` these versions, or raise NotInstalled."""
        with self._locked():
            folders = {pin: self._root / "wheels" / _folder_name(pin, pins[pin]) for pin in pins}
            used = 0
            for pin, folder in folders.items():
                if not folder.exists():
                    self._unpack(pin, folder, used, pins)
                used += _size(folder)
                self._check_size(used, pins)
            if not self.folder_for(pins).exists():
                with self._draft(self.folder_for(pins)) as draft:
                    for folder in folders.values():
                        _link(folder, draft)

    def find_missing(self, modules: Sequence[str]) -> list[str]:
        """Return the modules that are not already installed in the bots' Python."""
        return [name for name in modules if name not in self._installer.installed_modules]

    def _require_working_index(self, lines: Sequence[str], cache: Path) -> None:
        """Check the index with several names, since an organiser's own may have few packages."""
        fetched = sorted(folder.name for folder in self._root.glob("wheels/*"))
        names = [*_ON_EVERY_INDEX, *lines[:_MAX_NAMES_TRIED], *fetched[:_MAX_NAMES_TRIED]]
        poll = partial(self._check_download, cache, 0)
        unique = [*dict.fromkeys(map(_package_name, names))]
        self._installer.require_working_index(unique, cache, poll)

    def _unpack(self, pin: str, folder: Path, used: int, pins: Pins) -> None:
        """Unpack one wheel, and stop as soon as its size plus `used` exceeds the limit."""
        self._progress.say(f"Installing {pin.replace('==', ' ')}.")
        with self._draft(folder) as draft:
            cache = draft.with_name("download")
            poll = partial(self._check_download, cache, used, pins)
            self._installer.unpack(pin, draft, cache, poll)
            self._check_size(used + _size(draft), pins)

    def _check_download(self, cache: Path, used: int, pins: Iterable[str] = ()) -> None:
        # The pins are not known until uv has resolved them, but it names folders after packages.
        downloaded = (name for _, folders, _ in os.walk(cache) for name in folders)
        self._check_size(used + _size(cache), pins or downloaded)

    def _check_size(self, size: int, pins: Iterable[str] = ()) -> None:
        if size <= self._max_mb * MB:
            return
        fix = "Ask for fewer, or ask the organiser to raise that limit."
        names = {*map(_package_name, pins)}
        if "torch" in names and any(name.startswith("nvidia-") for name in names):
            fix = (
                "The index has only PyTorch's build for GPUs. The organiser can add the index of "
                "its CPU build to `package_index`: see PyTorch in docs/packages.md."
            )
        raise NotInstalled(f"they take more than {self._max_mb:,} MB (limits.packages_mb). {fix}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            remedy = "Set XDG_CACHE_HOME to a local folder."
            with locking.locked(self._root / "lock", remedy=remedy):
                # Any draft that exists now was left by a killed run.
                for stale in self._root.glob("draft-*"):
                    disk_usage.remove_tree(str(stale))
                yield
        except (OSError, locking.NoLocks) as error:
            why = describe_error(error)
            raise Unreachable(f"arena can't keep them on this machine. {why}") from None

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(
            prefix="draft-", dir=self._root, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)

    @contextmanager
    def _draft(self, folder: Path) -> Iterator[Path]:
        """Yield a temporary folder that on success becomes `folder`, readable by bots' users."""
        with self._scratch() as scratch:
            draft = scratch / "files"
            draft.mkdir()
            yield draft
            for inner, _, names in os.walk(draft):
                os.chmod(inner, 0o755)
                for path in (Path(inner, name) for name in names):
                    path.chmod(0o555 if path.stat().st_mode & 0o100 else 0o444)
            folder.parent.mkdir(exist_ok=True)
            disk.retry_if_locked(lambda: draft.rename(folder))


def _solve_leniently(
    lines: Sequence[str], solve: _Solver, check_index: Callable[[], None]
) -> tuple[dict[str, Wheel], list[str]]:
    """Resolve the lines that can be met, and describe the rest.

    `pip freeze` on Windows lists packages that don't exist for Linux, and that the bot never uses.
    """
    try:
        return solve(lines), []
    except NoSolution as error:
        check_index()
        problems = dict(_find_unsolvable(lines, error, solve))
    usable = [line for line in lines if line not in problems]
    try:
        wheels = solve(usable) if usable else {}
    except NoSolution as error:
        raise NotInstalled(f"their versions conflict. {error}") from None
    unmet = (
        f"The index has no wheel for this machine that meets {join_words([*problems], 4)}. Check "
        "the name and the version."
    )
    # Quote uv's reason for the first line only.
    return wheels, [f"{unmet} {error}" for error in problems.values()][:1]


def _find_unsolvable(
    lines: Sequence[str], error: NoSolution, solve: _Solver
) -> Iterator[tuple[str, NoSolution]]:
    """Bisect lines that fail together, and yield those that fail by themselves."""
    if len(lines) == 1:
        yield lines[0], error
        return
    for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
        try:
            solve(half)
        except NoSolution as inner:
            yield from _find_unsolvable(half, inner, solve)


def _package_name(line: str) -> str:
    return re.split(r"[^\w.-]", line)[0]


def _folder_name(pin: str, digest: str) -> str:
    """Name a wheel's folder. The digest is hashed again, as it may be from a stranger's run."""
    return f"{pin}-{_key([digest])}" if digest else pin


def _key(words: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:16]


def _size(folder: Path) -> int:
    """Return the folder's size. Each file counts once, since uv's cache has several links to it."""
    sizes = {}
    for inner, _, names in os.walk(folder):
        for path in (os.path.join(inner, name) for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                # Fall back to the path on file systems without inode numbers.
                sizes[status.st_ino or path] = status.st_size
    return sum(sizes.values())


def _link(package: Path, target: Path) -> None:
    """Hard-link a package's files into `target`. If two packages have a file, the first wins."""
    for inner, folders, names in os.walk(package):
        if inner == str(package):
            # Skip standard library names, or an old backport would shadow the real module.
            for each in (folders, names):
                each[:] = [n for n in each if n.removesuffix(".py") not in sys.stdlib_module_names]
        folder = target / os.path.relpath(inner, package)
        folder.mkdir(exist_ok=True)
        for name in names:
            with suppress(FileExistsError):
                os.link(os.path.join(inner, name), folder / name)
