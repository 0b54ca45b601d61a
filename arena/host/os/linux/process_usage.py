"""Measure a process's non-resident usage: shared maps, buffers and unlinked files."""

import errno
import math
import os
import re
import stat
import time
from contextlib import suppress
from functools import cache

from arena.host.os.disk_usage import file_bytes
from arena.host.os.linux import procfs

PIPE_BYTES = 16 * os.sysconf("SC_PAGE_SIZE")
_MAPS_AGE_S, _QUIET_MAPS_AGE_S = 0.5, 2.0
_QUIET_CPU_S = 0.05
# The read limit for /proc/PID/maps. It fits the kernel's maximum number of anonymous maps.
_MAX_MAPS_BYTES = 4 << 20
_UNNAMED = re.compile(rb" \(deleted\)\n|\[anon_shmem:")
# A fast pre-filter for _UNNAMED: few other lines have these endings.
_ENDINGS = (b")\n", b"]\n")
_MAP = re.compile(rb"(\w+)-(\w+) \S+ (\w+) \S+ (\d+) +(.*)")
_SHARED = (b"/dev/zero", b"[anon_shmem:")
_QUEUES = re.compile(rb" ([0-9A-F]{8}):([0-9A-F]{8}) \w\w:")


class ProcessUsage:
    """One process's maps, pipes, sockets and unlinked files, by inode so that each counts once."""

    def __init__(self) -> None:
        self.maps: dict[int, int] = {}
        self.pipes: set[int] = set()
        self.sockets: set[int] = set()
        self.unlinked: dict[int, tuple[str, int]] = {}
        """The former path and the size of each unlinked file."""
        self.mapped_files: dict[int, tuple[str, int]] = {}
        """The unlinked files that are mapped, with their mapped size. They may be larger."""
        self._maps_read = 0, 0.0, -math.inf

    def update(self, task: str, mapped_kb: int, cpu_s: float) -> None:
        """Inspect the process again, or raise OSError. `cpu_s` is its whole tree's CPU time."""
        if self._maps_are_due(mapped_kb, cpu_s):
            self._read_maps(task)
            self._maps_read = mapped_kb, cpu_s, time.monotonic()
        self.pipes, self.sockets, self.unlinked = set(), set(), dict(self.mapped_files)
        folder = os.open(f"{task}/fd", os.O_RDONLY)
        try:
            for name in os.listdir(folder):
                with suppress(FileNotFoundError):
                    self._add_descriptor(name, folder)
        finally:
            os.close(folder)

    def _maps_are_due(self, mapped_kb: int, cpu_s: float) -> bool:
        """Return whether to re-read the maps, which is the slowest part of a sample.

        The total mapped size doesn't reveal a same-size replacement, an unlinked file or a writable
        private map. Hiding much that way takes CPU, so a mostly idle tree is re-read less often.
        Maps that count against the limit are always read again, since they may have been freed.
        """
        read_kb, read_cpu_s, read_at = self._maps_read
        age_s = _QUIET_MAPS_AGE_S if cpu_s - read_cpu_s < _QUIET_CPU_S else _MAPS_AGE_S
        is_charged = bool(self.maps or self.mapped_files)
        return is_charged or mapped_kb != read_kb or time.monotonic() - read_at > age_s

    def _add_descriptor(self, name: str, folder: int) -> None:
        file = os.stat(name, dir_fd=folder)
        if stat.S_ISFIFO(file.st_mode):
            self.pipes.add(file.st_ino)
        elif stat.S_ISSOCK(file.st_mode):
            self.sockets.add(file.st_ino)
        elif stat.S_ISREG(file.st_mode) and not file.st_nlink:
            self.unlinked[file.st_ino] = os.readlink(name, dir_fd=folder), file_bytes(file)

    def _read_maps(self, task: str) -> None:
        self.maps, self.mapped_files = {}, {}
        with open(f"{task}/maps", "rb") as file:
            lines = file.readlines(_MAX_MAPS_BYTES)
        if sum(map(len, lines)) >= _MAX_MAPS_BYTES:
            raise OSError(errno.EFBIG, "too many maps")
        candidates = [line for line in lines if line.endswith(_ENDINGS)]
        for match in filter(None, map(_MAP.match, filter(_UNNAMED.search, candidates))):
            start, end, offset = (int(each, 16) for each in match.groups()[:3])
            inode, path, size = int(match[4]), match[5], offset + end - start
            if path.startswith(_SHARED):
                self.maps[inode] = max(size, self.maps.get(inode, 0))
                continue
            if inode in self.mapped_files:
                size = max(size, self.mapped_files[inode][1])
            else:
                # Use the file's real size if possible. Only root may stat map_files.
                with suppress(OSError):
                    mapped = f"/proc/{os.path.basename(task)}/map_files/{start:x}-{end:x}"
                    size = file_bytes(os.stat(mapped))
            self.mapped_files[inode] = os.fsdecode(path), size


@cache
def socket_bytes() -> int:
    """Return a socket's maximum memory use: its buffer, plus one message of the same size."""
    return 2 * int(procfs.read("/proc/sys/net/core/wmem_default") or 1 << 18)


def network_bytes(task: str) -> int:
    """Return the socket memory in a task's network namespace, even that with no descriptor."""
    counts = re.search(rb"used (\d+)", procfs.read(f"{task}/net/sockstat"))
    if not (sockets := int(counts[1]) if counts else 0):
        return 0
    queued = 0
    # Add the queues of TCP sockets, the only kind whose buffers grow automatically.
    for version in ("", "6"):
        if re.search(rb"TCP6?: inuse [1-9]", procfs.read(f"{task}/net/sockstat{version}")):
            with suppress(*procfs.GONE), open(f"{task}/net/tcp{version}", "rb") as file:
                queued += sum(int(n, 16) for both in _QUEUES.findall(file.read()) for n in both)
    return sockets * socket_bytes() + queued
