"""List zip and tar archives under the same limits, without extracting any member to its path."""

import bz2
import gzip
import lzma
import os
import re
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from arena.common.disk import is_clutter, writing
from arena.common.limits import MB
from arena.common.text import one_line
from arena.entries import contents
from arena.entries.contents import MANIFESTS, MAX_PATH_BYTES, BrokenEntry, Member, reading

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_UNREADABLE = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip"}
# Python parses a tar's extended header in time quadratic in its size.
_MAX_HEADER_WORK = 32_768**2
# Each extended header takes two reads, and a typical member has at most one such header.
_MAX_READS_PER_MEMBER = 32
# Python copies a tar's global fields for each member.
_MAX_GLOBAL_FIELDS = 32
_RARE_HEADERS = "the tar archive has oversized or rare headers. Make a zip."

_Listed = tuple[str, Callable[[str], Member] | None]
"""A name as the archive has it, and a function that builds its Member (None for a tar's folder)."""


def is_archive(name: str) -> bool:
    return bool(_SUFFIX.search(name))


def strip_suffix(name: str) -> str:
    """Return a name without its suffix, which for an archive may be double, as in .tar.gz."""
    return _SUFFIX.sub("", name) if is_archive(name) else os.path.splitext(name)[0]


def list_members(file: IO[bytes], name: str, stack: ExitStack, entries: int = 1) -> list[Member]:
    """List an archive, whatever its suffix. The members are readable until `stack` closes."""
    with reading(name):
        if file.seek(0, os.SEEK_END) > entries * contents.MAX_BYTES:
            raise contents.too_large(entries)
        file.seek(0)
        start = file.read(tarfile.BLOCKSIZE)
        file.seek(0)
        if not start:
            raise BrokenEntry(f"{one_line(name)} is empty, as after a failed upload. Zip it again.")
        if kind := _UNREADABLE.get(start[:4]):
            raise BrokenEntry(f"{one_line(name)} is really a {kind} archive. Make an ordinary zip.")
        openers = (opener for magic, opener in _COMPRESSIONS.items() if start.startswith(magic))
        if start[257:262] == b"ustar" and not start.startswith(b"PK\3\4"):
            names = _list_tar(file, stack, entries)
        elif decompress := next(openers, None):
            stream = stack.enter_context(decompress(file))
            names = _list_tar(spool(_read_chunks(stream), stack, entries), stack, entries)
        else:
            names = _list_zip(stack.enter_context(zipfile.ZipFile(file)), entries)
    return list(_build_members(names))


def spool(chunks: Iterable[bytes], stack: ExitStack, entries: int = 1) -> IO[bytes]:
    """Write the chunks to an unnamed temporary file, which allows random access."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    stack.callback(_discard, file)
    with writing(Path(tempfile.gettempdir())):
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > entries * contents.MAX_BYTES:
                raise contents.too_large(entries)
        file.seek(0)
    return file


def _discard(file: IO[bytes]) -> None:
    """Close a file, ignoring errors: on a full disk they would hide the original error."""
    with suppress(OSError):
        file.close()


def _build_members(names: list[_Listed]) -> Iterator[Member]:
    names = [(name.replace("\\", "/"), make) for name, make in names]
    locations = {name.rpartition("/")[::2] for name, _ in names}
    excluded = {folder for folder, file in locations if file in contents.EXCLUSION_MARKERS}
    excluded -= {"", ".", *(folder for folder, file in locations if file.lower() in MANIFESTS)}
    for name, make in names:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        path = "/".join(parts)
        folders = (name.rsplit("/", depth)[0] for depth in range(1, contents.MAX_DEPTH + 1))
        is_excluded = any(map(is_clutter, parts)) or not excluded.isdisjoint(folders)
        if name.startswith("/") or ".." in parts or "\0" in name or re.match("[A-Za-z]:", name):
            problem = f"{one_line(name)} lies outside the zip. Zip the bot's folder again."
            yield Member(path or name, problem=problem)
        elif not parts:
            continue
        elif not make or name.endswith("/") or is_excluded:
            yield Member(path, ignored=True)
        else:
            try:
                with reading(name):
                    member = make(path)
            except BrokenEntry as error:
                member = Member(path, problem=error.message)
            yield member


def _build_file(
    path: str, size: int, mode: int, opener: Callable[[], IO[bytes] | None], modified: float
) -> Member:
    def chunks(step: int = MB) -> Iterator[bytes]:
        with reading(path):
            file = opener()
            assert file
            with file:
                yield from _read_chunks(file, step)

    executable = bool(mode & 0o100) or contents.is_program(next(chunks(4), b""))
    return Member(path, size, executable, None, chunks, modified=modified)


def _read_chunks(file: IO[bytes], step: int = MB) -> Iterator[bytes]:
    return iter(partial(file.read, step), b"")


def _list_zip(archive: zipfile.ZipFile, entries: int) -> list[_Listed]:
    def member(info: zipfile.ZipInfo, path: str) -> Member:
        # The zipfile module can't bound the memory that bzip2 and LZMA unpack into.
        is_supported = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if info.flag_bits & 1 or not is_supported:
            raise BrokenEntry("the zip has a password or rare compression. Make an ordinary zip.")
        mode = info.external_attr >> 16
        if not stat.S_ISLNK(mode):
            opener = partial(archive.open, info)
            return _build_file(path, info.file_size, mode, opener, _timestamp(info))
        with archive.open(info) as file:
            target = os.fsdecode(file.read(MAX_PATH_BYTES + 1))
        return Member(path, info.file_size, bool(mode & 0o100), target)

    if len(archive.infolist()) > contents.max_names(entries):
        raise contents.too_many(entries)
    return [(_zip_name(info), partial(member, info)) for info in archive.infolist()]


def _timestamp(info: zipfile.ZipInfo) -> float:
    """Read a zip's date as local time, since it has no zone. Return 0 for an impossible one."""
    try:
        return datetime(*info.date_time).timestamp()
    except (ValueError, OSError, OverflowError):
        return 0


def _zip_name(info: zipfile.ZipInfo) -> str:
    try:
        # Many tools write UTF-8 names without setting the flag that says so.
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


class _HeaderReader:
    """A file that limits what tarfile reads while it lists an archive.

    While listing, tarfile reads only headers, and must read each before parsing it. So the limits
    apply whichever internal methods a Python version uses.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self._file = file
        self._work = 0
        self.is_listing = True
        self.reads = 0
        """The number of reads since the last member."""
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not self.is_listing:
            return self._file.read(size)
        self.reads += 1
        self._work += max(0, size - tarfile.BLOCKSIZE) ** 2
        if size < 0 or self._work > _MAX_HEADER_WORK or self.reads > _MAX_READS_PER_MEMBER:
            raise BrokenEntry(_RARE_HEADERS)
        self.last_read = self._file.read(size)
        return self.last_read


def _list_tar(file: IO[bytes], stack: ExitStack, entries: int) -> list[_Listed]:
    reader = _HeaderReader(file)
    archive = stack.enter_context(tarfile.open(fileobj=cast(IO[bytes], reader), mode="r:"))  # noqa: SIM115
    regular_files: dict[str, tarfile.TarInfo] = {}

    def member(info: tarfile.TarInfo, path: str) -> Member:
        if info.issym():
            return Member(path, len(info.linkname), True, info.linkname)
        if info.islnk():
            # Treat a hard link as a copy or, if its target is missing, as an escaping symlink.
            if info.linkname not in regular_files:
                return Member(path, link=f"/{info.linkname.lstrip('/')}")
            return member(regular_files[info.linkname], path)
        if not info.isreg():
            return contents.special_file_member(path)
        opener = partial(archive.extractfile, info)
        return _build_file(path, info.size, info.mode, opener, info.mtime)

    names: list[_Listed] = []
    for info in archive:
        if len(names) == contents.max_names(entries):
            raise contents.too_many(entries)
        is_rare = info.size < 0 or info.type == tarfile.GNUTYPE_SPARSE
        if is_rare or len(archive.pax_headers) > _MAX_GLOBAL_FIELDS:
            raise BrokenEntry(_RARE_HEADERS)
        reader.reads = 0
        if info.isreg():
            regular_files[info.name] = info
        names.append((info.name, None if info.isdir() else partial(member, info)))
    # Detect a damaged header: tarfile treats it as the archive's end, and drops later files.
    if any(reader.last_read):
        raise tarfile.ReadError("a header can't be read")
    reader.is_listing = False
    return names
