"""What a whole process tree holds beside its resident memory: in the kernel, and on the disk."""

import errno
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress

from arena.host.os import disk_usage
from arena.host.os.linux import process_usage, procfs
from arena.host.os.linux.process_usage import Holdings
from arena.host.os.usage import SHARED_MAP_BYTES, Enclosure

_NAME_BYTES = 4096
_LOW_DRIVE_BYTES = 2 << 30
_OF_THE_HOST = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class Belongings:
    def __init__(self, enclosure: Enclosure) -> None:
        self._enclosure = enclosure
        self._by_task: dict[str, Holdings] = {}
        self._most_free: dict[str, int] = {}

    def update(self, mapped_kb: Mapping[str, int], cpu_s: float) -> bool:
        """Takes a task of each process, with what it maps. False if one can't be looked into."""
        self._by_task = {task: self._by_task.get(task) or Holdings() for task in mapped_kb}
        all_seen = True
        for task, kb in mapped_kb.items():
            try:
                self._by_task[task].update(task, kb, cpu_s)
            except (FileNotFoundError, ProcessLookupError):
                continue
            except OSError as error:
                if error.errno in _OF_THE_HOST:
                    raise
                # One that has just ended is closed too.
                all_seen = all_seen and not procfs.memory_kb(task)
        return all_seen

    def shared_map_bytes(self) -> int:
        """Unmapping a part of one frees nothing, so what is mapped is only the least they hold."""
        maps = (item for each in self._by_task.values() for item in each.maps.items())
        sizes = dict(sorted(maps)).values()
        if not (sizes and self._enclosure.confined):
            return sum(sizes)
        if group := self._enclosure.group:
            return max(sum(sizes), group.shared_bytes() - self.scratch_bytes(sum(sizes)))
        return SHARED_MAP_BYTES * len(sizes)

    def opaque_maps(self) -> int:
        """How many shared maps count at their most, for lack of a control group."""
        if self._enclosure.group or not self._enclosure.confined:
            return 0
        return len(set().union(*(each.maps for each in self._by_task.values())))

    def buffer_bytes(self) -> int:
        everything = self._by_task.values()
        pipes = len(set().union(*(each.pipes for each in everything))) * process_usage.PIPE_BYTES
        sockets = (
            len(set().union(*(each.sockets for each in everything))) * process_usage.socket_bytes()
        )
        if self._enclosure.namespaces and self._by_task:
            sockets = max(sockets, process_usage.network_bytes(next(iter(self._by_task))))
        return pipes + sockets

    def scratch_bytes(self, enough: int) -> int:
        """With a page for each file's name. It may stop counting beyond `enough`."""
        if folder := self._enclosure.scratch:
            size, names = disk_usage.census(
                folder, disk_usage.Census(enough, enough // _NAME_BYTES)
            )
            return size + _NAME_BYTES * names + self.unlinked_bytes(folder, folder)
        for task in self._by_task if self._enclosure.namespaces else ():
            with suppress(*procfs.GONE):
                return sum(_used_bytes(f"{task}/root/{folder}") for folder in ("tmp", "dev/shm"))
        return 0

    def unlinked_bytes(self, folder: str, inside: str) -> int:
        """In the files that it has removed from a folder, which it calls `inside`, and still holds.

        Nothing shows the size of one that is only mapped, or is on its way through a socket. So
        when the drive runs low, a tree that may have one is held to all that the drive has lost.
        """
        everything = self._by_task.values()
        seen = sum(_sizes_in(inside, (each.unlinked for each in everything)))
        with suppress(FileNotFoundError):
            free = shutil.disk_usage(folder).free
            most_free = self._most_free[folder] = max(free, self._most_free.get(folder, 0))
            can_send = self._enclosure.namespaces and any(each.sockets for each in everything)
            mapped = _sizes_in(inside, (each.mapped_files for each in everything))
            if free < _LOW_DRIVE_BYTES and (can_send or mapped):
                return max(seen, most_free - free)
        return seen


def _sizes_in(folder: str, files: Iterable[Mapping[int, tuple[str, int]]]) -> list[int]:
    by_inode = {inode: file for each in files for inode, file in each.items()}
    return [size for path, size in by_inode.values() if path.startswith(f"{folder}/")]


def _used_bytes(file_system: str) -> int:
    status = os.statvfs(file_system)
    names = status.f_files - status.f_ffree
    return (status.f_blocks - status.f_bfree) * status.f_frsize + _NAME_BYTES * names
