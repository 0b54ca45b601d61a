"""Give Linux, macOS and Windows one interface.

Outside this package and the sandboxes, arena makes only system calls that all three support, and
`make lint` checks that.
"""

import sys

from arena.host.os.helper_processes import start_helper
from arena.host.os.signals import end_on_closed_pipe, exit_when_stopped, interrupt_when_stopped
from arena.host.os.usage import SHARED_MAP_BYTES, Isolation, Usage

if sys.platform == "win32":
    from arena.host.os.windows import children, guard_probe, resource_limits
    from arena.host.os.windows.children import Child, OrphanReaper
    from arena.host.os.windows.current_user import is_own_file, is_root, raise_fd_limit, reset_modes
    from arena.host.os.windows.meter import Meter
    from arena.host.os.windows.program_lookup import find_program, is_executable
else:
    from arena.host.os.posix import children, guard_probe, resource_limits
    from arena.host.os.posix.children import Child, OrphanReaper
    from arena.host.os.posix.current_user import is_own_file, is_root, raise_fd_limit, reset_modes
    from arena.host.os.posix.program_lookup import find_program, is_executable

if sys.platform == "linux":
    from arena.host.os.linux.cpu_affinity import adopt_orphans, pin_to_core, usable_cores
    from arena.host.os.linux.meter import Meter
    from arena.host.os.linux.procfs import count_oom_kills
    from arena.host.os.linux.run_queue_time import thread_queued_s
else:
    from arena.host.os.psutil_fallback import (
        adopt_orphans,
        count_oom_kills,
        pin_to_core,
        thread_queued_s,
        usable_cores,
    )

    if sys.platform != "win32":
        from arena.host.os.psutil_fallback import Meter

__all__ = [
    "SHARED_MAP_BYTES",
    "Child",
    "Isolation",
    "Meter",
    "OrphanReaper",
    "Usage",
    "adopt_orphans",
    "children",
    "count_oom_kills",
    "end_on_closed_pipe",
    "exit_when_stopped",
    "find_program",
    "guard_probe",
    "interrupt_when_stopped",
    "is_executable",
    "is_own_file",
    "is_root",
    "pin_to_core",
    "raise_fd_limit",
    "reset_modes",
    "resource_limits",
    "start_helper",
    "thread_queued_s",
    "usable_cores",
]
