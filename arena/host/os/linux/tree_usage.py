"""Measure a process tree's non-resident usage: kernel memory and disk space."""

import errno
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress

from arena.host.os import disk_usage
from arena.host.os.linux import procfs
from arena.host.os.linux.process_usage import PIPE_BYTES, ProcessUsage, network_bytes, socket_bytes
from arena.host.os.usage import SHARED_MAP_BYTES, Isolation

_BYTES_PER_FILE = 4096
_LOW_DRIVE_BYTES = 2 << 30
_MACHINE_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class TreeUsage:
    """The total `ProcessUsage` of a tree's processes, and its scratch space."""

    def __init__(self, isolation: Isolation) -> None:
        self._isolation = isolation
        self._by_task: dict[str, ProcessUsage] = {}
        self._max_free: dict[str, int] = {}

    def update(self, mapped_kb: Mapping[str, int], cpu_s: float) -> bool:
        """Inspect each process, given as a task and its mapped size. Return False if one fails."""
        self._by_task = {task: self._by_task.get(task) or ProcessUsage() for task in mapped_kb}
        all_inspected = True
        for task, kb in mapped_kb.items():
            try:
                self._by_task[task].update(task, kb, cpu_s)
            except (FileNotFoundError, ProcessLookupError):
                continue
            except OSError as error:
                if error.errno in _MACHINE_ERRORS:
                    raise
                # A process that has just ended can't be inspected either, and that is harmless.
                all_inspected = all_inspected and not procfs.memory_kb(task)
        return all_inspected

    def shared_map_bytes(self) -> int:
        """Return the memory in shared maps. After a partial unmap, map sizes understate it."""
        maps = (item for each in self._by_task.values() for item in each.maps.items())
        sizes = dict(sorted(maps)).values()
        if not (sizes and self._isolation.confined):
            return sum(sizes)
        if group := self._isolation.group:
            return max(sum(sizes), group.shared_bytes() - self.scratch_bytes(sum(sizes)))
        return SHARED_MAP_BYTES * len(sizes)

    def opaque_maps(self) -> int:
        """Count the shared maps that are charged their maximum size for lack of a control group."""
        if self._isolation.group or not self._isolation.confined:
            return 0
        return _count_distinct(each.maps for each in self._by_task.values())

    def buffer_bytes(self) -> int:
        processes = self._by_task.values()
        pipes = _count_distinct(each.pipes for each in processes) * PIPE_BYTES
        sockets = _count_distinct(each.sockets for each in processes) * socket_bytes()
        if self._isolation.namespaces and self._by_task:
            sockets = max(sockets, network_bytes(next(iter(self._by_task))))
        return pipes + sockets

    def scratch_bytes(self, threshold: int) -> int:
        """Return the scratch space used, with a page per file. Counting may stop at `threshold`."""
        if folder := self._isolation.scratch:
            limit = disk_usage.DiskUsage(threshold, threshold // _BYTES_PER_FILE)
            size, file_count = disk_usage.measure(folder, limit)
            return size + _BYTES_PER_FILE * file_count + self.unlinked_bytes(folder, folder)
        for task in self._by_task if self._isolation.namespaces else ():
            with suppress(*procfs.GONE):
                return sum(_used_bytes(f"{task}/root/{folder}") for folder in ("tmp", "dev/shm"))
        return 0

    def unlinked_bytes(self, folder: str, folder_inside: str) -> int:
        """Return the size of the files that the tree has unlinked from `folder` but keeps open.

        `folder_inside` is that folder's path in the sandbox. A file that is only mapped, or is in
        transit through a socket, can't be measured. So when the drive runs low, a tree that may
        have such a file is charged the whole drop in the drive's free space.
        """
        processes = self._by_task.values()
        measured = sum(_sizes_in(folder_inside, (each.unlinked for each in processes)))
        with suppress(FileNotFoundError):
            free = shutil.disk_usage(folder).free
            max_free = self._max_free[folder] = max(free, self._max_free.get(folder, 0))
            can_send = self._isolation.namespaces and any(each.sockets for each in processes)
            mapped = _sizes_in(folder_inside, (each.mapped_files for each in processes))
            if free < _LOW_DRIVE_BYTES and (can_send or mapped):
                return max(measured, max_free - free)
        return measured


def _count_distinct(inodes: Iterable[Iterable[int]]) -> int:
    return len(set().union(*inodes))


def _sizes_in(folder: str, files: Iterable[Mapping[int, tuple[str, int]]]) -> list[int]:
    by_inode = {inode: file for each in files for inode, file in each.items()}
    return [size for path, size in by_inode.values() if path.startswith(f"{folder}/")]


def _used_bytes(file_system: str) -> int:
    status = os.statvfs(file_system)
    file_count = status.f_files - status.f_ffree
    return (status.f_blocks - status.f_bfree) * status.f_frsize + _BYTES_PER_FILE * file_count
