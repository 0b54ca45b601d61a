"""An entry's files: listing them from a file, folder or zip, copying and hashing them.

A listing is checked whole before anything is written.
"""

import hashlib
import os
import posixpath
import re
import shutil
import stat
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from arena.disk import is_clutter
from arena.errors import InputError
from arena.limits import MB
from arena.store.plan import STORE_FILE, FileMark
from arena.text import one_line

MAX_BYTES = 256 * MB
MAX_FILES = 20_000
MAX_DEPTH = 32
MANIFESTS = ("bot.yaml", "bot.yml")

# A folder with one of these is a virtual environment or a run.
_MARKS = ("pyvenv.cfg", STORE_FILE)
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
_MOST_LINK_HOPS = 40
_MOST_PATH_BYTES = 800


class BrokenEntry(InputError):
    """An entry that can't play. The message reads on from the bot's name and a colon."""

    def __init__(self, message: str, output: str = "") -> None:
        """`output` is the end of what its build printed."""
        super().__init__(message)
        self.message = message
        self.output = output


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    executable: bool
    link: str | None
    chunks: Callable[[], Iterator[bytes]]

    def head(self) -> bytes:
        """The first megabyte."""
        return next(self.chunks(), b"")


def is_program(start: bytes) -> bool:
    return start.startswith(_PROGRAM_STARTS)


@contextmanager
def listing(source: Path, private: Collection[Path] = ()) -> Iterator[list[Member]]:
    """An entry's files, less clutter, virtual environments, runs and `private` (real paths)."""
    name, linked, source = source.name, source.is_symlink(), Path(os.path.realpath(source))
    if linked and any(source.is_relative_to(path) for path in private):
        raise BrokenEntry("is a link to the config or the results. Enter the bot's own files.")
    if source.is_dir():
        yield _checked(_walk(source, lambda path: _is_left_out(path, private)))
    elif not name.lower().endswith(".zip"):
        yield _checked(iter([_on_disk(source, name)]))
    else:
        with _reading(source.name):
            if source.stat().st_size > MAX_BYTES:
                raise _too_large()
            archive = zipfile.ZipFile(source)
        with archive:
            yield _checked(iter(_unwrapped(_checked(_zipped(archive), follow_links=False))))


def write(members: list[Member], folder: Path) -> None:
    """Creates the folder, readable by the user that bots run as. A failure leaves nothing."""
    folder.mkdir(parents=True)
    try:
        for member in members:
            target = folder / member.path
            target.parent.mkdir(parents=True, exist_ok=True)
            if member.link is not None:
                target.symlink_to(member.link)
                continue
            with target.open("xb") as file:
                file.writelines(member.chunks())
            target.chmod(0o755 if member.executable else 0o644)
        for inner, _, _ in os.walk(folder):
            os.chmod(inner, 0o755)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, FileExistsError):
            raise BrokenEntry("has two names that differ only in case. Rename one.") from None
        raise


def everything_in(folder: Path) -> list[Member]:
    """All files of a folder that arena or a build wrote, under the same checks as an entry's."""
    return _checked(_walk(folder, lambda path: False))


def marks(members: list[Member]) -> list[FileMark]:
    found = []
    for member in members:
        link, part = None if member.link is None else os.fsencode(member.link), hashlib.sha256()
        for chunk in member.chunks() if link is None else [link]:
            part.update(chunk)
        found.append(FileMark(os.fsencode(member.path), part.digest(), member.executable, link))
    return found


def digest(files: list[FileMark]) -> str:
    """SHA-256 over paths and contents, so a folder and a zip of it have the same."""
    whole = hashlib.sha256()
    for file in files:
        whole.update(
            b"\0".join([b"file" if file.link is None else b"link", file.path, file.digest])
        )
    return whole.hexdigest()


def _is_left_out(path: Path, private: Collection[Path]) -> bool:
    marked = any(os.path.exists(path / mark) for mark in _MARKS)
    return is_clutter(path.name) or path in private or marked


def _walk(root: Path, left_out: Callable[[Path], bool]) -> Iterator[Member]:
    folders = [root]
    for folder in folders:
        if len(folder.parts) - len(root.parts) > MAX_DEPTH or len(folders) > MAX_FILES:
            raise _too_many()
        with _reading(folder.name):
            paths = [path for path in sorted(folder.iterdir()) if not left_out(path)]
            inner = {path for path in paths if path.is_dir() and not path.is_symlink()}
        folders.extend(sorted(inner))
        yield from (_on_disk(p, p.relative_to(root).as_posix()) for p in paths if p not in inner)


def _on_disk(path: Path, name: str) -> Member:
    with _reading(name):
        status = path.lstat()
        link = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
    if link is None and not stat.S_ISREG(status.st_mode):
        raise BrokenEntry(f"{one_line(name)} is a pipe, socket or device. Remove it.")

    def chunks() -> Iterator[bytes]:
        with _reading(name), path.open("rb") as file:
            # Never more than was counted, even if the file grows.
            for start in range(0, status.st_size, MB):
                yield file.read(min(MB, status.st_size - start))

    return Member(name, status.st_size, bool(status.st_mode & 0o100), link, chunks)


def _zipped(archive: zipfile.ZipFile) -> Iterator[Member]:
    def chunks(info: zipfile.ZipInfo) -> Iterator[bytes]:
        with _reading(info.filename), archive.open(info) as file:
            yield from iter(lambda: file.read(MB), b"")

    if len(archive.infolist()) > 2 * MAX_FILES:
        raise _too_many()
    named = [(_zip_name(info), info) for info in archive.infolist()]
    places = {name.rpartition("/")[::2] for name, _ in named}
    marked = {folder for folder, file in places if file in _MARKS and folder}
    marked -= {folder for folder, file in places if file.lower() in MANIFESTS}
    for name, info in named:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts or re.match("[A-Za-z]:", name):
            raise BrokenEntry(f"{one_line(name)} lies outside the zip. Zip the bot's folder again.")
        if not parts or name.endswith("/") or any(map(is_clutter, parts)):
            continue
        if any(name.rsplit("/", depth)[0] in marked for depth in range(1, MAX_DEPTH + 1)):
            continue
        # The standard library can't bound the memory that bzip2 and LZMA unpack into.
        if info.flag_bits & 1 or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise BrokenEntry("the zip has a password or rare compression. Make an ordinary zip.")
        mode = info.external_attr >> 16
        with _reading(name), archive.open(info) as file:
            start = file.read(_MOST_PATH_BYTES + 1 if stat.S_ISLNK(mode) else 4)
        link = os.fsdecode(start) if stat.S_ISLNK(mode) else None
        runs = bool(mode & 0o100) or is_program(start)
        yield Member("/".join(parts), info.file_size, runs, link, partial(chunks, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    try:
        # Many tools write UTF-8 names without setting the flag that says so.
        return name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _unwrapped(members: list[Member]) -> list[Member]:
    """Takes off the folder or folders that hold everything else."""
    while members and all(m.path.startswith(members[0].path.split("/")[0] + "/") for m in members):
        members = [replace(member, path=member.path.split("/", 1)[1]) for member in members]
    return members


def _checked(found: Iterator[Member], follow_links: bool = True) -> list[Member]:
    members: dict[str, Member] = {}
    size = 0
    for member in found:
        size += member.size
        if size > MAX_BYTES:
            raise _too_large()
        if len(members) == MAX_FILES or member.path.count("/") > MAX_DEPTH:
            raise _too_many()
        path = os.fsencode(member.path)
        if len(path) > _MOST_PATH_BYTES or max(map(len, path.split(b"/"))) > 255:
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
        if follow_links and member.link is not None and _leaves(member.path, links):
            raise BrokenEntry(
                f"{one_line(member.path)} is a link to {one_line(member.link)}, which leaves the "
                "entry. Put a copy of the file in its place."
            )
    return [members[path] for path in sorted(members)]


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
            malformed = not 0 < len(os.fsencode(target)) <= _MOST_PATH_BYTES or "\0" in target
            if malformed or target.startswith("/") or hops > _MOST_LINK_HOPS:
                return True
            ahead[:0] = target.split("/")
        elif step not in ("", "."):
            here.append(step)
    return False


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (BrokenEntry, MemoryError):
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise BrokenEntry(f"can't read {one_line(name)}: {error.strerror}.") from None
    except Exception as error:
        # A damaged zip raises errors of many kinds, among them OSError for a bad offset.
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise BrokenEntry(
            f"{one_line(name)} is damaged ({one_line(str(error), 80)}). Zip the bot again."
        ) from None


def _too_large() -> BrokenEntry:
    return BrokenEntry(
        f"is larger than the limit of {MAX_BYTES // MB} MB. The organiser can offer large data "
        "under `mounts`."
    )


def _too_many() -> BrokenEntry:
    return BrokenEntry(
        f"passes the limit of {MAX_FILES:,} files in {MAX_DEPTH} levels of folders. Leave out "
        "what the bot does not need."
    )
