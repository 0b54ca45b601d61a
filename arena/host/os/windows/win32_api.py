"""Declare the Windows API functions that are missing from Python's `_winapi`."""

import ctypes
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, UINT
from typing import Any

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_SECURITY = ctypes.WinDLL("advapi32", use_last_error=True)


def _declare(name: str, result: Any, *arguments: Any, library: Any = _KERNEL) -> Callable[..., int]:
    """Declare a function with its types, without which ctypes would cut a handle to 32 bits."""
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function  # type: ignore[no-any-return]


def checked(result: int) -> int:
    """Return a call's result, or raise OSError if it is zero, which means failure."""
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


create_job = _declare("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
set_job = _declare("SetInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD)
query_job = _declare("QueryInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID)
assign_to_job = _declare("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
terminate_job = _declare("TerminateJobObject", BOOL, HANDLE, UINT)
create_port = _declare("CreateIoCompletionPort", HANDLE, HANDLE, HANDLE, ctypes.c_size_t, DWORD)
read_port = _declare("GetQueuedCompletionStatus", BOOL, HANDLE, LPVOID, LPVOID, LPVOID, DWORD)

query_cycles = _declare("QueryProcessCycleTime", BOOL, HANDLE, LPVOID)
take_snapshot = _declare("CreateToolhelp32Snapshot", ctypes.c_ssize_t, DWORD, DWORD)
first_process = _declare("Process32FirstW", BOOL, HANDLE, LPVOID)
next_process = _declare("Process32NextW", BOOL, HANDLE, LPVOID)

get_error_mode = _declare("GetErrorMode", UINT)
set_error_mode = _declare("SetErrorMode", UINT, UINT)
free = _declare("LocalFree", HANDLE, HANDLE)
get_security = _declare(
    "GetNamedSecurityInfoW", DWORD, LPCWSTR, DWORD, DWORD, *[LPVOID] * 5, library=_SECURITY
)
open_token = _declare("OpenProcessToken", BOOL, HANDLE, DWORD, LPVOID, library=_SECURITY)
query_token = _declare(
    "GetTokenInformation", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID, library=_SECURITY
)
is_same_account = _declare("EqualSid", BOOL, LPVOID, LPVOID, library=_SECURITY)
check_membership = _declare("CheckTokenMembership", BOOL, HANDLE, LPVOID, LPVOID, library=_SECURITY)
