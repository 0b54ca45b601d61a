"""An entry's files: listing a folder's, checking, copying and hashing them.

A listing is checked whole before anything is written.
"""

import hashlib
import itertools
import os
import posixpath
import shutil
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from arena.common.disk import writing
from arena.common.errors import InputError
from arena.common.limits import MB
from arena.common.text import one_line
from arena.entries import windows_paths
from arena.store.plan import STORE_FILE, FileRecord

MAX_BYTES = 256 * MB
MAX_FILES = 20_000
MAX_DEPTH = 32
MAX_PATH_BYTES = 800
MANIFESTS = ("bot.yaml", "bot.yml")
NO_PART = ("pyvenv.cfg", STORE_FILE)
"""A folder with one of these is a virtual environment or a run."""

_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
_SHELL_SCRIPTS = (".sh", ".bash", ".zsh")
_MOST_LINK_HOPS = 40
# Unless long paths are turned on. A file's may have 12 characters more than a folder's.
_MOST_WINDOWS_PATH = 247
# A local build that is left out may be several times as large as any entry.
_LISTED_PER_KEPT = 8


class BrokenEntry(InputError):
    """An entry that can't play. The message reads on from the bot's name and a colon."""

    def __init__(self, message: str, output: str = "", hosts: bool = False) -> None:
        """`output` is the end of what its build printed. `hosts`: this machine lacks something."""
        super().__init__(message)
        self.message = message
        self.output = output
        self.hosts = hosts


@dataclass(frozen=True)
class Member:
    path: str
    size: int = 0
    executable: bool = False
    """False in any folder on Windows, which has no run bits."""
    link: str | None = None
    chunks: Callable[[], Iterator[bytes]] = lambda: iter(())
    problem: str = ""
    """Why no entry may hold it. In a class's export, that must stop only its owner."""
    ignored: bool = False
    """True of a folder and of clutter. They only show that somebody has handed something in."""
    modified: float = 0
    """When it was last changed, in seconds since 1970, or 0 if that is not known."""

    def head(self) -> bytes:
        """The first megabyte."""
        return next(self.chunks(), b"")


def is_program(start: bytes) -> bool:
    return start.startswith(_PROGRAM_STARTS)


def is_made_to_run(path: str, start: bytes) -> bool:
    """By its name and its first bytes, which every system keeps."""
    return is_program(start) or path.lower().endswith(_SHELL_SCRIPTS)


def write(members: list[Member], folder: Path) -> None:
    """Creates the folder, readable by the user that bots run as. A failure leaves nothing."""
    if windows_paths.WINDOWS and (obstacle := windows_obstacle(members)):
        raise BrokenEntry(obstacle)
    folder.mkdir(parents=True)
    try:
        for member in members:
            _put(member, folder / member.path)
        # Links come last, so nothing is written through one by a second name, such as LONGNA~1.
        for member in members:
            if member.link is not None:
                _link(member.path, member.link, folder)
        for inner, _, _ in os.walk(folder):
            os.chmod(inner, 0o755)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, FileExistsError):
            raise BrokenEntry("has two names that differ only in case. Rename one.") from None
        raise


def windows_obstacle(members: list[Member]) -> str:
    """The first name among them that Windows can't have, with its fix."""
    for member in members:
        for why in filter(None, map(windows_paths.objection, (member.link or "").split("/"))):
            return f"{why}. Put a copy of the file in place of the link {one_line(member.path)}."
    return next(windows_paths.obstacles(member.path for member in members), "")


def _put(member: Member, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if member.link is None:
            with writing(target), target.open("xb") as file:
                file.writelines(member.chunks())
            target.chmod(0o755 if member.executable else 0o644)
    except FileNotFoundError:
        if windows_paths.WINDOWS and len(os.path.abspath(target)) > _MOST_WINDOWS_PATH:
            raise BrokenEntry(
                f"the path to {one_line(member.path, 60)} is too long for Windows. Shorten it, or "
                "turn on LongPathsEnabled."
            ) from None
        raise


def _link(path: str, target: str, folder: Path) -> None:
    # Windows follows no link that has a / in it. If it makes none, the check below says so.
    with suppress(OSError) if windows_paths.WINDOWS else nullcontext():
        (folder / path).symlink_to(target.replace("/", os.sep))
    if not (folder / path).is_symlink():
        raise BrokenEntry(
            f"{one_line(path)} is a link, which Windows does not let you make here. Put a copy of "
            "the file in its place, or turn on Developer Mode."
        )


def everything_in(folder: Path) -> list[Member]:
    """All files of a folder that arena or a build wrote, under the same checks as an entry's."""
    return checked(sound(walk(folder, lambda path: False)))


def marks(members: list[Member]) -> list[FileRecord]:
    found = []
    for member in members:
        link, part = None if member.link is None else os.fsencode(member.link), hashlib.sha256()
        for chunk in member.chunks() if link is None else [link]:
            part.update(chunk)
        found.append(FileRecord(os.fsencode(member.path), part.digest(), member.executable, link))
    return found


def digest(files: list[FileRecord]) -> str:
    """SHA-256 over paths and contents, so a folder and a zip of it have the same."""
    whole = hashlib.sha256()
    for file in files:
        whole.update(
            b"\0".join([b"file" if file.link is None else b"link", file.path, file.digest])
        )
    return whole.hexdigest()


def inside(members: Iterable[Member], folder: str) -> list[Member]:
    """Those in this folder, with their paths from there."""
    start = f"{folder}/" if folder else ""
    held = (member for member in members if member.path.startswith(start))
    return [replace(member, path=member.path.removeprefix(start)) for member in held]


def walk(root: Path, left_out: Callable[[Path], bool], entries: int = 1) -> list[Member]:
    """Unchecked, unless it is far more than so many `entries` may hold."""
    found: list[Member] = []
    folders, size = [(root, "")], 0
    for folder, prefix in folders:
        try:
            if prefix.count("/") > MAX_DEPTH:
                raise too_many()
            with reading(folder.name), os.scandir(folder) as scan:
                items = list(itertools.islice(scan, most_names(entries) + 1))
        except BrokenEntry as error:
            found.append(Member(prefix.rstrip("/") or ".", problem=error.message))
            continue
        if len(found) + len(items) > most_names(entries):
            raise too_many(entries, _most_of(found, lambda member: 1) if found else "")
        for item in items:
            path, name = folder / item.name, prefix + item.name
            if left_out(path):
                found.append(Member(name, ignored=True))
            elif item.is_dir(follow_symlinks=False) and not (_barred(name) or is_link(path)):
                found.append(Member(name, ignored=True))
                folders.append((path, f"{name}/"))
            else:
                found.append(on_disk(path, name))
                size += found[-1].size
        if size > _LISTED_PER_KEPT * entries * MAX_BYTES:
            raise too_large(entries, _most_of(found, lambda member: member.size))
    return found


def is_link(path: Path) -> bool:
    """True too of a junction, which Python takes for a plain folder."""
    with suppress(OSError):
        return _is_link(path.lstat())
    return False


def _is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def _barred(name: str) -> str:
    """WSL can make a file of any name, but Windows would open a device or another file for it."""
    return next(windows_paths.obstacles([name]), "") if windows_paths.WINDOWS else ""


def on_disk(path: Path, name: str) -> Member:
    if problem := _barred(name):
        return Member(name, problem=problem)
    try:
        with reading(name):
            status = path.lstat()
            link = _target_of(path) if _is_link(status) else None
    except BrokenEntry as error:
        return Member(name, problem=error.message)
    if link is None and not stat.S_ISREG(status.st_mode):
        return special(name)

    def chunks() -> Iterator[bytes]:
        with reading(name), path.open("rb") as file:
            # Never more than was counted, even if the file grows.
            for start in range(0, status.st_size, MB):
                yield file.read(min(MB, status.st_size - start))

    # On Windows, Python makes up a run bit from the suffix.
    executable = bool(status.st_mode & 0o100) and not windows_paths.WINDOWS
    if link is not None:
        return Member(name, status.st_size, executable, link)
    return Member(name, status.st_size, executable, None, chunks, modified=status.st_mtime)


def _target_of(link: Path) -> str:
    target = os.readlink(link)
    return target.removeprefix("\\\\?\\").replace("\\", "/") if windows_paths.WINDOWS else target


def special(name: str) -> Member:
    return Member(name, problem=f"{one_line(name)} is a pipe, socket or device. Remove it.")


def sound(found: Iterable[Member]) -> list[Member]:
    """The files and links, in order. Raises the first problem."""
    members = sorted((m for m in found if not m.ignored), key=lambda member: member.path)
    for member in members:
        if member.problem:
            raise BrokenEntry(member.problem)
        if member.path.count("/") > 2 * MAX_DEPTH:
            raise too_many()
    return members


def require_room(members: list[Member]) -> None:
    if sum(member.size for member in members) > MAX_BYTES:
        raise too_large(most=_most_of(members, lambda member: member.size))
    if len(members) > MAX_FILES:
        raise too_many(most=_most_of(members, lambda member: 1))


def checked(found: list[Member]) -> list[Member]:
    """Holds sound members to the limits, and to a tree that stays within its folder."""
    require_room(found)
    members: dict[str, Member] = {}
    for member in found:
        if member.path.count("/") > MAX_DEPTH:
            raise too_many()
        path = os.fsencode(member.path)
        if len(path) > MAX_PATH_BYTES or max(map(len, path.split(b"/"))) > 255:
            raise BrokenEntry(f"the name {one_line(member.path, 60)} is too long. Shorten it.")
        if member.path in members:
            raise BrokenEntry(f"holds {one_line(member.path)} twice. Zip the bot's folder again.")
        members[member.path] = member
    # Folded, because on macOS `A` leads through a link that is called `a`.
    links = {path.casefold(): m.link for path, m in members.items() if m.link is not None}
    for member in members.values():
        folder = member.path
        while folder := posixpath.dirname(folder):
            if folder in members or folder.casefold() in links:
                raise BrokenEntry(f"holds {one_line(folder)} twice. Zip the bot's folder again.")
        if member.link is not None and _leaves(member.path, links):
            raise BrokenEntry(
                f"{one_line(member.path)} is a link to {one_line(member.link)}, which leaves the "
                "entry. Put a copy of the file in its place."
            )
    return [members[path] for path in sorted(members)]


def _most_of(members: list[Member], weight: Callable[[Member], int]) -> str:
    """The file or folder at the top that weighs most."""
    weights: Counter[str] = Counter()
    for member in members:
        weights["".join(member.path.partition("/")[:2])] += weight(member)
    return one_line(weights.most_common(1)[0][0], 60)


def _leaves(path: str, links: dict[str, str]) -> bool:
    """Follows a path step by step as the kernel would. A loop or a malformed link counts as out."""
    here: list[str] = []
    ahead = path.split("/")
    hops = 0
    while ahead:
        step = ahead.pop(0)
        if step == "..":
            if not here:
                return True
            here.pop()
        elif (target := links.get("/".join([*here, step]).casefold())) is not None:
            hops += 1
            malformed = not 0 < len(os.fsencode(target)) <= MAX_PATH_BYTES or "\0" in target
            if malformed or PurePath(target).anchor or hops > _MOST_LINK_HOPS:
                return True
            ahead[:0] = target.split("/")
        elif step not in ("", "."):
            here.append(step)
    return False


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (BrokenEntry, MemoryError):
        raise
    except (PermissionError, FileNotFoundError) as error:
        # Windows says the same of a file that another program holds open.
        in_use = windows_paths.WINDOWS and isinstance(error, PermissionError)
        fix = " If a program has it open, close that." * in_use
        raise BrokenEntry(f"can't read {one_line(name)}: {error.strerror}.{fix}") from None
    except Exception as error:
        # A damaged archive raises errors of many kinds, among them OSError for a bad offset.
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise BrokenEntry(
            f"{one_line(name)} is damaged ({one_line(str(error), 80)}). Zip or download it again."
        ) from None


def most_names(entries: int) -> int:
    """In a listing, where folders and what will be left out count too."""
    return 2 * MAX_FILES * entries


def too_large(entries: int = 1, most: str = "") -> BrokenEntry:
    offer = " The organiser can offer large data under `mounts`." * (entries == 1)
    limit = f"{entries * MAX_BYTES // MB:,} MB"
    return BrokenEntry(f"is larger than the limit of {limit}. {_way_out(entries, most)}{offer}")


def too_many(entries: int = 1, most: str = "") -> BrokenEntry:
    limit = f"{entries * MAX_FILES:,} files in {MAX_DEPTH} levels of folders"
    return BrokenEntry(f"passes the limit of {limit}. {_way_out(entries, most)}")


def _way_out(entries: int, most: str) -> str:
    advice = "Leave out what the bot does not need." if entries == 1 else "Take it in parts."
    return f"The largest part is {most}. {advice}" if most else advice
