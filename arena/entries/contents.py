"""List, check, copy and hash an entry's files. All are checked before any is written."""

import errno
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
EXCLUSION_MARKERS = ("pyvenv.cfg", STORE_FILE)
"""The files that mark a folder as a virtual environment or a run, which entries leave out."""

_PROGRAM_MAGIC = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
_SHELL_SCRIPTS = (".sh", ".bash", ".zsh")
_MAX_LINK_HOPS = 40
# Windows's limit on a folder's path, unless long paths are enabled. A file's is 12 more.
_MAX_WINDOWS_PATH = 247
# A listing may exceed the size limit by this factor, since build output is excluded later.
_LISTING_SIZE_FACTOR = 8


class BrokenEntry(InputError):
    """An entry can't play. The message follows the bot's name and a colon."""

    def __init__(self, message: str, output: str = "", machine_fault: bool = False) -> None:
        """Keep the end of the build's `output`, and whether this machine is at fault."""
        super().__init__(message)
        self.message = message
        self.output = output
        self.machine_fault = machine_fault


@dataclass(frozen=True)
class Member:
    path: str
    size: int = 0
    executable: bool = False
    """Whether it has an executable bit. Always False for a file in a folder on Windows."""
    link: str | None = None
    chunks: Callable[[], Iterator[bytes]] = lambda: iter(())
    problem: str = ""
    """Why this file is not allowed. Raised later, so that a class export fails only its owner."""
    ignored: bool = False
    """Whether it is a folder or clutter, which only shows that something was handed in."""
    modified: float = 0
    """When it was last changed, in seconds since 1970, or 0 if that is not known."""

    def head(self) -> bytes:
        """Return the first megabyte."""
        return next(self.chunks(), b"")


def is_program(start: bytes) -> bool:
    return start.startswith(_PROGRAM_MAGIC)


def looks_executable(path: str, start: bytes) -> bool:
    """Tell whether a file is a program by its name and first bytes, ignoring its mode."""
    return is_program(start) or path.lower().endswith(_SHELL_SCRIPTS)


def write(members: list[Member], folder: Path) -> None:
    """Write the members to a new folder that the bots' user can read. Remove it on failure."""
    if windows_paths.WINDOWS and (problem := find_windows_problem(members)):
        raise BrokenEntry(problem)
    folder.mkdir(parents=True)
    try:
        for member in members:
            _write_member(member, folder / member.path)
        # Create symlinks last, so that no write follows one through an alias such as LONGNA~1.
        for member in members:
            if member.link is not None:
                _create_link(member.path, member.link, folder)
        for inner, _, _ in os.walk(folder):
            os.chmod(inner, 0o755)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, FileExistsError):
            raise BrokenEntry("has two names that differ only in case. Rename one.") from None
        raise


def find_windows_problem(members: list[Member]) -> str:
    """Explain the first name that Windows does not allow, with its fix, or return ""."""
    for member in members:
        for reason in filter(None, map(windows_paths.name_problem, (member.link or "").split("/"))):
            return f"{reason}. Put a copy of the file in place of the link {one_line(member.path)}."
    return next(windows_paths.find_problems(member.path for member in members), "")


def _write_member(member: Member, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if member.link is None:
            with writing(target), target.open("xb") as file:
                file.writelines(member.chunks())
            target.chmod(0o755 if member.executable else 0o644)
    except FileNotFoundError:
        if windows_paths.WINDOWS and len(os.path.abspath(target)) > _MAX_WINDOWS_PATH:
            raise BrokenEntry(
                f"the path to {one_line(member.path, 60)} is too long for Windows. Shorten it, or "
                "turn on LongPathsEnabled."
            ) from None
        raise


def _create_link(path: str, target: str, folder: Path) -> None:
    # Windows can't follow a target containing /. The check below reports a failure to link.
    with suppress(OSError) if windows_paths.WINDOWS else nullcontext():
        (folder / path).symlink_to(target.replace("/", os.sep))
    if not (folder / path).is_symlink():
        raise BrokenEntry(
            f"{one_line(path)} is a link, which Windows does not let you make here. Put a copy of "
            "the file in its place, or turn on Developer Mode."
        )


def list_folder(folder: Path) -> list[Member]:
    """List and check all files of a folder that arena or a build wrote."""
    return check_tree(validate(walk(folder, lambda path: False)))


def hash_files(members: list[Member]) -> list[FileRecord]:
    records = []
    for member in members:
        link, sha = None if member.link is None else os.fsencode(member.link), hashlib.sha256()
        for chunk in member.chunks() if link is None else [link]:
            sha.update(chunk)
        records.append(FileRecord(os.fsencode(member.path), sha.digest(), member.executable, link))
    return records


def digest(files: list[FileRecord]) -> str:
    """Hash paths and contents with SHA-256, so that a folder and its zip have the same hash."""
    sha = hashlib.sha256()
    for file in files:
        kind = b"file" if file.link is None else b"link"
        sha.update(b"\0".join([kind, file.path, file.digest]))
    return sha.hexdigest()


def members_under(members: Iterable[Member], folder: str) -> list[Member]:
    """Return the members in this folder, with paths relative to it."""
    prefix = f"{folder}/" if folder else ""
    contained = (member for member in members if member.path.startswith(prefix))
    return [replace(member, path=member.path.removeprefix(prefix)) for member in contained]


def walk(root: Path, is_excluded: Callable[[Path], bool], entries: int = 1) -> list[Member]:
    """List a folder unchecked. Raise if it far exceeds the limits for this many `entries`."""
    members: list[Member] = []
    folders, size = [(root, "")], 0
    for folder, prefix in folders:
        try:
            if prefix.count("/") > MAX_DEPTH:
                raise too_many()
            with reading(folder.name), os.scandir(folder) as scan:
                items = list(itertools.islice(scan, max_names(entries) + 1))
        except BrokenEntry as error:
            members.append(Member(prefix.rstrip("/") or ".", problem=error.message))
            continue
        if len(members) + len(items) > max_names(entries):
            raise too_many(entries, _largest_part(members, lambda member: 1) if members else "")
        for item in items:
            path, name = folder / item.name, prefix + item.name
            if is_excluded(path):
                members.append(Member(name, ignored=True))
            elif item.is_dir(follow_symlinks=False) and not (_name_problem(name) or is_link(path)):
                members.append(Member(name, ignored=True))
                folders.append((path, f"{name}/"))
            else:
                members.append(member_from_disk(path, name))
                size += members[-1].size
        if size > _LISTING_SIZE_FACTOR * entries * MAX_BYTES:
            raise too_large(entries, _largest_part(members, lambda member: member.size))
    return members


def is_link(path: Path) -> bool:
    """Tell whether a path is a symlink or a junction, which Python treats as a plain folder."""
    with suppress(OSError):
        return _is_link(path.lstat())
    return False


def _is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def _name_problem(name: str) -> str:
    """Explain a name that WSL can create, but for which Windows opens a device or another file."""
    return next(windows_paths.find_problems([name]), "") if windows_paths.WINDOWS else ""


def member_from_disk(path: Path, name: str) -> Member:
    if problem := _name_problem(name):
        return Member(name, problem=problem)
    try:
        with reading(name):
            status = path.lstat()
            link = _read_link(path) if _is_link(status) else None
    except BrokenEntry as error:
        return Member(name, problem=error.message)
    if link is None and not stat.S_ISREG(status.st_mode):
        return special_file_member(name)

    def chunks() -> Iterator[bytes]:
        with reading(name), path.open("rb") as file:
            # Read no more than the recorded size, even if the file grows.
            for start in range(0, status.st_size, MB):
                yield file.read(min(MB, status.st_size - start))

    # Ignore the executable bit on Windows, where Python derives it from the suffix.
    executable = bool(status.st_mode & 0o100) and not windows_paths.WINDOWS
    if link is not None:
        return Member(name, status.st_size, executable, link)
    return Member(name, status.st_size, executable, None, chunks, modified=status.st_mtime)


def _read_link(link: Path) -> str:
    target = os.readlink(link)
    return target.removeprefix("\\\\?\\").replace("\\", "/") if windows_paths.WINDOWS else target


def special_file_member(name: str) -> Member:
    return Member(name, problem=f"{one_line(name)} is a pipe, socket or device. Remove it.")


def validate(listed: Iterable[Member]) -> list[Member]:
    """Return the files and links, sorted. Raise BrokenEntry for the first that has a problem."""
    members = sorted((m for m in listed if not m.ignored), key=lambda member: member.path)
    for member in members:
        if member.problem:
            raise BrokenEntry(member.problem)
        if member.path.count("/") > 2 * MAX_DEPTH:
            raise too_many()
    return members


def check_size(members: list[Member]) -> None:
    if sum(member.size for member in members) > MAX_BYTES:
        raise too_large(largest=_largest_part(members, lambda member: member.size))
    if len(members) > MAX_FILES:
        raise too_many(largest=_largest_part(members, lambda member: 1))


def check_tree(listed: list[Member]) -> list[Member]:
    """Check that valid members are within the limits, and that no symlink escapes their folder."""
    check_size(listed)
    members: dict[str, Member] = {}
    for member in listed:
        if member.path.count("/") > MAX_DEPTH:
            raise too_many()
        path = os.fsencode(member.path)
        if len(path) > MAX_PATH_BYTES or max(map(len, path.split(b"/"))) > 255:
            raise BrokenEntry(f"the name {one_line(member.path, 60)} is too long. Shorten it.")
        if member.path in members:
            raise BrokenEntry(f"holds {one_line(member.path)} twice. Zip the bot's folder again.")
        members[member.path] = member
    # Ignore case, because on macOS the path `A` follows a symlink named `a`.
    links = {path.casefold(): m.link for path, m in members.items() if m.link is not None}
    for member in members.values():
        folder = member.path
        while folder := posixpath.dirname(folder):
            if folder in members or folder.casefold() in links:
                raise BrokenEntry(f"holds {one_line(folder)} twice. Zip the bot's folder again.")
        if member.link is not None and _escapes_root(member.path, links):
            raise BrokenEntry(
                f"{one_line(member.path)} is a link to {one_line(member.link)}, which leaves the "
                "entry. Put a copy of the file in its place."
            )
    return [members[path] for path in sorted(members)]


def _largest_part(members: list[Member], weight: Callable[[Member], int]) -> str:
    """Return the top-level file or folder with the greatest total weight."""
    weights: Counter[str] = Counter()
    for member in members:
        weights["".join(member.path.partition("/")[:2])] += weight(member)
    return one_line(weights.most_common(1)[0][0], 60)


def _escapes_root(path: str, links: dict[str, str]) -> bool:
    """Follow a path as the kernel would. A loop or a malformed link counts as an escape."""
    resolved: list[str] = []
    remaining = path.split("/")
    hops = 0
    while remaining:
        step = remaining.pop(0)
        if step == "..":
            if not resolved:
                return True
            resolved.pop()
        elif (target := links.get("/".join([*resolved, step]).casefold())) is not None:
            hops += 1
            malformed = not 0 < len(os.fsencode(target)) <= MAX_PATH_BYTES or "\0" in target
            if malformed or PurePath(target).anchor or hops > _MAX_LINK_HOPS:
                return True
            remaining[:0] = target.split("/")
        elif step not in ("", "."):
            resolved.append(step)
    return False


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn an error from reading `name` into BrokenEntry, unless the machine is at fault."""
    try:
        yield
    except (BrokenEntry, MemoryError):
        raise
    except (PermissionError, FileNotFoundError) as error:
        # Windows also raises PermissionError for a file that another program has open.
        in_use = windows_paths.WINDOWS and isinstance(error, PermissionError)
        fix = " If a program has it open, close that." * in_use
        raise BrokenEntry(f"can't read {one_line(name)}: {error.strerror}.{fix}") from None
    except Exception as error:
        # A damaged archive raises errors of many kinds, among them OSError for a bad offset.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise BrokenEntry(
            f"{one_line(name)} is damaged ({one_line(str(error), 80)}). Zip or download it again."
        ) from None


def max_names(entries: int) -> int:
    """Return the limit on names in a listing, where folders and excluded files count too."""
    return 2 * MAX_FILES * entries


def too_large(entries: int = 1, largest: str = "") -> BrokenEntry:
    offer = " The organiser can offer large data under `mounts`." * (entries == 1)
    limit = f"{entries * MAX_BYTES // MB:,} MB"
    return BrokenEntry(f"is larger than the limit of {limit}. {_advice(entries, largest)}{offer}")


def too_many(entries: int = 1, largest: str = "") -> BrokenEntry:
    limit = f"{entries * MAX_FILES:,} files in {MAX_DEPTH} levels of folders"
    return BrokenEntry(f"exceeds the limit of {limit}. {_advice(entries, largest)}")


def _advice(entries: int, largest: str) -> str:
    advice = "Leave out what the bot does not need." if entries == 1 else "Take it in parts."
    return f"The largest part is {largest}. {advice}" if largest else advice
