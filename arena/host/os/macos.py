"""Count running threads on macOS, where psutil reports every live process as running."""

import ctypes
import struct
from functools import cache

_PROC_PIDTASKINFO = 4
# struct proc_taskinfo of <sys/proc_info.h>. Only pti_numrunning, its last field but one, is read.
_TASK_INFO = struct.Struct("=48x40xi4x")


def count_running_threads(pid: int) -> int:
    """Count a process's threads that are on a core or waiting for one; 0 if it has ended."""
    info = ctypes.create_string_buffer(_TASK_INFO.size)
    _libproc().proc_pidinfo(pid, _PROC_PIDTASKINFO, ctypes.c_uint64(0), info, _TASK_INFO.size)
    return int(_TASK_INFO.unpack(info.raw)[0])


@cache
def _libproc() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libproc.dylib")
