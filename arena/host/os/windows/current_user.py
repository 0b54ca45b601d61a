"""Check this user's ownership of files and their privileges, on Windows."""

import _winapi
import ctypes
from ctypes import byref, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID
from pathlib import Path

from arena.host.os.windows import win32_api
from arena.host.os.windows.win32_api import checked

_SE_FILE_OBJECT, _OWNER_INFORMATION = 1, 1
_TOKEN_QUERY, _TOKEN_USER = 0x8, 1
# A nominal limit: a Windows process may have millions of handles.
_OPEN_FILE_LIMIT = 8192


def is_own_file(path: Path) -> bool:
    """Return True if this user or one of their groups owns a file, or the drive has no owners."""
    owner, descriptor, member = LPVOID(), LPVOID(), BOOL()
    query = str(path), _SE_FILE_OBJECT, _OWNER_INFORMATION
    if win32_api.get_security(*query, byref(owner), None, None, None, byref(descriptor)):
        return False
    try:
        if owner:
            win32_api.check_membership(None, owner, byref(member))
        return bool(member or (owner and _is_this_user(owner)))
    finally:
        win32_api.free(descriptor)


def _is_this_user(account: LPVOID) -> bool:
    # Windows returns a pointer to the user's id, and then the id itself.
    token, info = HANDLE(), (LPVOID * 32)()
    checked(win32_api.open_token(_winapi.GetCurrentProcess(), _TOKEN_QUERY, byref(token)))
    try:
        checked(win32_api.query_token(token, _TOKEN_USER, info, sizeof(info), byref(DWORD())))
        return bool(win32_api.is_same_account(account, info[0]))
    finally:
        _winapi.CloseHandle(token.value or 0)


def is_root() -> bool:
    """Return True in a terminal that was started as administrator."""
    return bool(ctypes.windll.shell32.IsUserAnAdmin())


def reset_modes(folder: Path, owner: int | None) -> None:
    """Do nothing, since files have no modes here, and builds have no users of their own."""


def raise_fd_limit() -> int:
    return _OPEN_FILE_LIMIT
