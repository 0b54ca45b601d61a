"""Gives Linux, macOS and Windows one interface. Outside this package and the sandboxes, arena makes
no system call that one of them lacks, and `make lint` checks that.
"""

import sys

from arena.host.os import disk_usage
from arena.host.os.debugger_input import debugger_link
from arena.host.os.helper_processes import start_helper
from arena.host.os.signals import end_on_closed_pipe, exit_when_stopped, interrupt_when_stopped
from arena.host.os.usage import SHARED_MAP_BYTES, Enclosure, Usage

if sys.platform == "win32":
    from arena.host.os.windows import children, guard_probe, resource_limits
    from arena.host.os.windows.accounts import claim_descriptors, is_mine, is_root, make_plain
    from arena.host.os.windows.children import Child, Janitor
    from arena.host.os.windows.meter import Meter
    from arena.host.os.windows.programs import find_program, has_run_bit
else:
    from arena.host.os.posix import children, guard_probe, resource_limits
    from arena.host.os.posix.accounts import claim_descriptors, is_mine, is_root, make_plain
    from arena.host.os.posix.children import Child, Janitor
    from arena.host.os.posix.programs import find_program, has_run_bit

if sys.platform == "linux":
    from arena.host.os.linux.cpu_affinity import adopt_orphans, own_core, usable_cores
    from arena.host.os.linux.meter import Meter
    from arena.host.os.linux.procfs import kills_for_memory
    from arena.host.os.linux.run_queue_time import thread_queued_s
else:
    from arena.host.os.portable import (
        adopt_orphans,
        kills_for_memory,
        own_core,
        thread_queued_s,
        usable_cores,
    )

    if sys.platform != "win32":
        from arena.host.os.portable import Meter

__all__ = [
    "SHARED_MAP_BYTES",
    "Child",
    "Enclosure",
    "Janitor",
    "Meter",
    "Usage",
    "adopt_orphans",
    "children",
    "claim_descriptors",
    "debugger_link",
    "disk_usage",
    "end_on_closed_pipe",
    "exit_when_stopped",
    "find_program",
    "guard_probe",
    "has_run_bit",
    "interrupt_when_stopped",
    "is_mine",
    "is_root",
    "kills_for_memory",
    "make_plain",
    "own_core",
    "resource_limits",
    "start_helper",
    "thread_queued_s",
    "usable_cores",
]
