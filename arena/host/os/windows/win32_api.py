"""The calls of Windows that Python's own `_winapi` lacks, with their types."""

import ctypes
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, UINT
from typing import Any

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_SECURITY = ctypes.WinDLL("advapi32", use_last_error=True)


def _call(name: str, result: Any, *arguments: Any, library: Any = _KERNEL) -> Callable[..., int]:
    """Without its types, ctypes would cut a handle down to 32 bits."""
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function  # type: ignore[no-any-return]


def checked(result: int) -> int:
    """For a call that fails by returning nothing. Raises OSError."""
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


create_job = _call("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
set_job = _call("SetInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD)
query_job = _call("QueryInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID)
assign_to_job = _call("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
terminate_job = _call("TerminateJobObject", BOOL, HANDLE, UINT)
create_port = _call("CreateIoCompletionPort", HANDLE, HANDLE, HANDLE, ctypes.c_size_t, DWORD)
take_from_port = _call("GetQueuedCompletionStatus", BOOL, HANDLE, LPVOID, LPVOID, LPVOID, DWORD)

query_cycles = _call("QueryProcessCycleTime", BOOL, HANDLE, LPVOID)
take_snapshot = _call("CreateToolhelp32Snapshot", ctypes.c_ssize_t, DWORD, DWORD)
first_process = _call("Process32FirstW", BOOL, HANDLE, LPVOID)
next_process = _call("Process32NextW", BOOL, HANDLE, LPVOID)

get_error_mode = _call("GetErrorMode", UINT)
set_error_mode = _call("SetErrorMode", UINT, UINT)
free = _call("LocalFree", HANDLE, HANDLE)
get_security = _call(
    "GetNamedSecurityInfoW", DWORD, LPCWSTR, DWORD, DWORD, *[LPVOID] * 5, library=_SECURITY
)
open_token = _call("OpenProcessToken", BOOL, HANDLE, DWORD, LPVOID, library=_SECURITY)
query_token = _call(
    "GetTokenInformation", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID, library=_SECURITY
)
is_same_account = _call("EqualSid", BOOL, LPVOID, LPVOID, library=_SECURITY)
check_membership = _call("CheckTokenMembership", BOOL, HANDLE, LPVOID, LPVOID, library=_SECURITY)
