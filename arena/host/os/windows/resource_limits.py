"""Read the limits on this process and its children. A shell on Windows sets none."""

import sys

import psutil

from arena.host.os.windows import win32_api

MAX_WORKERS = 60
"""The limit on workers, since one Windows wait call accepts a limited number of pipes."""
_NO_ERROR_WINDOWS = 0x1 | 0x2


def hard_limit(name: str) -> int:
    return sys.maxsize


def prepare_inherited_settings() -> None:
    """Turn off error dialogs, so that a bot with a missing DLL exits without awaiting a click."""
    win32_api.set_error_mode(win32_api.get_error_mode() | _NO_ERROR_WINDOWS)


def tasks_left() -> tuple[int, int]:
    return sys.maxsize, sys.maxsize


def memory_bytes() -> tuple[int, int]:
    machine = psutil.virtual_memory()
    return machine.total, machine.available
