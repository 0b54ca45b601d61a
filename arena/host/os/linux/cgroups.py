"""Read the limits of the control groups that contain arena, and create a group for each bot.

Versions 1 and 2 both work. A bot's group is nested in arena's own, so arena's limits cover it too.
"""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from arena.host.os.linux import procfs

_SELF = "/proc/self"
_CONTROLLERS = ("memory", "pids")
_LEAF = "arena"
_PREFIX = "arena-bot-"
_STALE_S = 60
_OOM_KILLS = re.compile(rb"^oom_kill (\d+)$", re.MULTILINE)


class ControlGroup(NamedTuple):
    """One bot's control group. In version 2, `memory` and `pids` are the same folder."""

    memory: Path
    pids: Path

    @property
    def join_files(self) -> list[Path]:
        """The files to which a single-threaded process must write 0 to join the group."""
        if self.memory == self.pids:
            return [self.memory / "cgroup.procs"]
        return [self.memory / "tasks", self.pids / "tasks"]

    def used_bytes(self) -> int:
        return _read_number(self.memory, "memory.current", "memory.usage_in_bytes") or 0

    def shared_bytes(self) -> int:
        """Return the memory used by shared maps and in-memory files."""
        return _sum_fields(self.memory, "shmem", "memory.stat")

    def tasks(self) -> int:
        return _read_number(self.pids, "pids.current") or 0

    def oom_kills(self) -> int:
        """Count the OOM kills in this group, whether the group or the machine ran out of memory."""
        # This runs after every game, so read only the file for this cgroup version.
        name = "memory.events" if self.memory == self.pids else "memory.oom_control"
        match = _OOM_KILLS.search(procfs.read(f"{self.memory}/{name}"))
        return int(match[1]) if match else 0

    def hit_memory_limit(self) -> bool:
        """Return True if the group reached its own memory limit."""
        if self.memory == self.pids:
            return _sum_fields(self.memory, "oom", "memory.events") > 0
        # Allow 2% slack: the peak is counted in batches of pages, and can stop short of the limit.
        peak = _read_number(self.memory, "memory.max_usage_in_bytes") or 0
        return peak >= 0.98 * (_read_number(self.memory, "memory.limit_in_bytes") or 0)

    def remove(self) -> bool:
        """Try to remove the group. Return False while a process is still dying in it."""
        for folder in self:
            with suppress(OSError):
                folder.rmdir()
        return not any(folder.exists() for folder in self)


class ParentCgroup(Struct, frozen=True):
    """The folders in which this user can create control groups."""

    memory: str
    pids: str

    def create_group(self, max_bytes: int, max_tasks: int) -> ControlGroup:
        name = _PREFIX + os.urandom(8).hex()
        group = ControlGroup(Path(self.memory, name), Path(self.pids, name))
        unified = self.memory == self.pids
        limit = "memory.max" if unified else "memory.limit_in_bytes"
        swap = group.memory / ("memory.swap.max" if unified else "memory.memsw.limit_in_bytes")
        try:
            for folder in set(group):
                folder.mkdir()
            (group.pids / "pids.max").write_text(str(max_tasks))
            (group.memory / limit).write_text(str(max_bytes))
            if swap.exists():
                swap.write_text("0" if unified else str(max_bytes))
        except OSError:
            group.remove()
            raise
        return group


def find_parent() -> ParentCgroup | None:
    """Find where this user can create groups that limit both memory and processes, if anywhere."""
    try:
        memory, pids = (_ancestors(controller)[0] for controller in _CONTROLLERS)
        if memory == pids:
            memory = pids = _enable_controllers(memory)
        parent = ParentCgroup(str(memory), str(pids))
        parent.create_group(1 << 30, 1).remove()
    except (OSError, IndexError):
        return None
    # Remove the groups that killed workers left behind. rmdir fails on a group still in use.
    for stale in (*memory.glob(f"{_PREFIX}*"), *pids.glob(f"{_PREFIX}*")):
        with suppress(OSError):
            if time.time() - stale.stat().st_mtime > _STALE_S:
                stale.rmdir()
    return parent


def _enable_controllers(own: Path) -> Path:
    """Enable the controllers for child groups in version 2, and return the parent's folder.

    A group with processes can't have limited children, so arena first moves into a leaf. It does
    so only if it is the group's only process, as under `systemd-run`.
    """
    if own.name == _LEAF:
        own = own.parent
    control = own / "cgroup.subtree_control"
    if not {*_CONTROLLERS} <= {*control.read_text().split()}:
        offered = (own / "cgroup.controllers").read_text().split()
        alone = (own / "cgroup.procs").read_text().split() == [str(os.getpid())]
        if not (alone and {*_CONTROLLERS} <= {*offered}):
            raise PermissionError
        (own / _LEAF).mkdir(exist_ok=True)
        (own / _LEAF / "cgroup.procs").write_text("0")
        control.write_text(" ".join(f"+{each}" for each in _CONTROLLERS))
    return own


def core_quotas() -> Iterator[int]:
    """Yield the CPU quota, in cores, of each group that contains this process."""
    for folder in _ancestors("cpu"):
        text = _read_text(folder, "cpu.max") or " ".join(
            _read_text(folder, f"cpu.cfs_{name}_us") for name in ("quota", "period")
        )
        if quota := re.fullmatch(r"(\d+)\s+(\d+)\s*", text):
            yield math.ceil(int(quota[1]) / int(quota[2]))


def memory() -> Iterator[tuple[int, int]]:
    """Yield each enclosing group's memory limit, and how much of it is free or can be freed."""
    for folder in _ancestors("memory"):
        if limit := _read_number(folder, "memory.max", "memory.limit_in_bytes"):
            used = _read_number(folder, "memory.current", "memory.usage_in_bytes") or 0
            cache = _sum_fields(folder, "(?:total_)?(?:in)?active_file", "memory.stat")
            yield limit, limit - max(0, used - cache)


def tasks_left() -> Iterator[int]:
    for folder in _ancestors("pids"):
        if limit := _read_number(folder, "pids.max"):
            yield limit - (_read_number(folder, "pids.current") or 0)


def _ancestors(controller: str) -> list[Path]:
    """Return this process's group and its ancestors, as far as they are mounted."""
    groups = [line.split(":", 2) for line in procfs.read_lines(f"{_SELF}/cgroup")]
    own = {name: path for _, names, path in groups for name in names.split(",")}
    for line in procfs.read_lines(f"{_SELF}/mountinfo"):
        mount, _, file_system = line.partition(" - ")
        (_, _, _, root, mount_point, *_), (kind, *_, options) = mount.split(), file_system.split()
        is_version_1 = kind == "cgroup" and controller in options.split(",")
        if is_version_1 or (kind == "cgroup2" and controller not in own):
            path = Path(own.get(controller if is_version_1 else "", "/"))
            if path.is_relative_to(root):
                inner = path.relative_to(root)
                return [mount_point / each for each in (inner, *inner.parents)]
    return []


def _read_text(folder: Path, *names: str) -> str:
    """Read the first of these files that exists."""
    return next(filter(None, (procfs.read(f"{folder}/{name}") for name in names)), b"").decode()


def _read_number(folder: Path, *names: str) -> int | None:
    text = _read_text(folder, *names).strip()
    return int(text) if text.isdigit() else None


def _sum_fields(folder: Path, key: str, file: str) -> int:
    """Sum the fields that match `key`. In version 1, a `total_` field overrides the plain one."""
    fields = re.findall(rf"(?m)^({key}) (\d+)$", _read_text(folder, file))
    return sum({name.removeprefix("total_"): int(value) for name, value in fields}.values())
