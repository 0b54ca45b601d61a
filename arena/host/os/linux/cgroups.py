"""Linux's control groups, in both versions: the limits around arena, and a group for each bot.

A bot's group lies inside arena's own, so that whatever limits arena limits its bots too.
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
_KILLS = re.compile(rb"^oom_kill (\d+)$", re.MULTILINE)


class ControlGroup(NamedTuple):
    """One bot's. In version 2, `memory` and `pids` are one folder."""

    memory: Path
    pids: Path

    @property
    def doors(self) -> list[Path]:
        """A process with one thread enters by writing 0 to each."""
        if self.memory == self.pids:
            return [self.memory / "cgroup.procs"]
        return [self.memory / "tasks", self.pids / "tasks"]

    def held_bytes(self) -> int:
        return _number(self.memory, "memory.current", "memory.usage_in_bytes") or 0

    def shared_bytes(self) -> int:
        """In shared maps, and in files that live in memory."""
        return _field(self.memory, "shmem", "memory.stat")

    def tasks(self) -> int:
        return _number(self.pids, "pids.current") or 0

    def kills(self) -> int:
        """Processes that the kernel has ended for lack of memory, the group's or the machine's."""
        # It is read after every game, so it goes straight to its version's file.
        name = "memory.events" if self.memory == self.pids else "memory.oom_control"
        found = _KILLS.search(procfs.read(f"{self.memory}/{name}"))
        return int(found[1]) if found else 0

    def ran_out(self) -> bool:
        """True if it was the group's own limit that they met."""
        if self.memory == self.pids:
            return _field(self.memory, "oom", "memory.events") > 0
        # The peak is kept in batches of pages, and can stop just short of the limit.
        peak = _number(self.memory, "memory.max_usage_in_bytes") or 0
        return peak >= 0.98 * (_number(self.memory, "memory.limit_in_bytes") or 0)

    def remove(self) -> bool:
        """False while a process is still dying in it."""
        for folder in self:
            with suppress(OSError):
                folder.rmdir()
        return not any(folder.exists() for folder in self)


class Nest(Struct, frozen=True):
    """Where this user can make control groups."""

    memory: str
    pids: str

    def new_group(self, most_bytes: int, most_tasks: int) -> ControlGroup:
        name = _PREFIX + os.urandom(8).hex()
        group = ControlGroup(Path(self.memory, name), Path(self.pids, name))
        unified = self.memory == self.pids
        limit = "memory.max" if unified else "memory.limit_in_bytes"
        swap = group.memory / ("memory.swap.max" if unified else "memory.memsw.limit_in_bytes")
        try:
            for folder in set(group):
                folder.mkdir()
            (group.pids / "pids.max").write_text(str(most_tasks))
            (group.memory / limit).write_text(str(most_bytes))
            if swap.exists():
                swap.write_text("0" if unified else str(most_bytes))
        except OSError:
            group.remove()
            raise
        return group


def nest() -> Nest | None:
    """None unless this user can have groups for both memory and processes."""
    try:
        memory, pids = (_lineage(controller)[0] for controller in _CONTROLLERS)
        if memory == pids:
            memory = pids = _with_controllers(memory)
        found = Nest(str(memory), str(pids))
        found.new_group(1 << 30, 1).remove()
    except (OSError, IndexError):
        return None
    # Those of a worker that was killed. The kernel removes none that has a process.
    for stale in (*memory.glob(f"{_PREFIX}*"), *pids.glob(f"{_PREFIX}*")):
        with suppress(OSError):
            if time.time() - stale.stat().st_mtime > _STALE_S:
                stale.rmdir()
    return found


def _with_controllers(own: Path) -> Path:
    """In version 2 a group with processes can't have limited children, so arena steps into a leaf.

    It does so only in a group that it has to itself, such as `systemd-run` makes.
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


def cores() -> Iterator[int]:
    """The quota of each group around this process."""
    for folder in _lineage("cpu"):
        text = _text(folder, "cpu.max") or " ".join(
            _text(folder, f"cpu.cfs_{name}_us") for name in ("quota", "period")
        )
        if quota := re.fullmatch(r"(\d+)\s+(\d+)\s*", text):
            yield math.ceil(int(quota[1]) / int(quota[2]))


def memory() -> Iterator[tuple[int, int]]:
    """For each group around this process: its limit, and what is free or can be made so."""
    for folder in _lineage("memory"):
        if limit := _number(folder, "memory.max", "memory.limit_in_bytes"):
            used = _number(folder, "memory.current", "memory.usage_in_bytes") or 0
            cache = _field(folder, "(?:total_)?(?:in)?active_file", "memory.stat")
            yield limit, limit - max(0, used - cache)


def tasks_left() -> Iterator[int]:
    for folder in _lineage("pids"):
        if limit := _number(folder, "pids.max"):
            yield limit - (_number(folder, "pids.current") or 0)


def _lineage(controller: str) -> list[Path]:
    """This process's group and those around it, as far as they are mounted."""
    groups = [line.split(":", 2) for line in procfs.lines_of(f"{_SELF}/cgroup")]
    own = {name: path for _, names, path in groups for name in names.split(",")}
    for line in procfs.lines_of(f"{_SELF}/mountinfo"):
        where, _, what = line.partition(" - ")
        (_, _, _, root, top, *_), (kind, *_, options) = where.split(), what.split()
        first = kind == "cgroup" and controller in options.split(",")
        if first or (kind == "cgroup2" and controller not in own):
            path = Path(own.get(controller if first else "", "/"))
            if path.is_relative_to(root):
                inner = path.relative_to(root)
                return [top / each for each in (inner, *inner.parents)]
    return []


def _text(folder: Path, *names: str) -> str:
    """Of the first of these files that there is."""
    return next(filter(None, (procfs.read(f"{folder}/{name}") for name in names)), b"").decode()


def _number(folder: Path, *names: str) -> int | None:
    text = _text(folder, *names).strip()
    return int(text) if text.isdigit() else None


def _field(folder: Path, key: str, *names: str) -> int:
    """The sum of the fields that match, each by its last mention: version 1's totals come last."""
    found = re.findall(rf"(?m)^({key}) (\d+)$", _text(folder, *names))
    return sum({name.removeprefix("total_"): int(value) for name, value in found}.values())
