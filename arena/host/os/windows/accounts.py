"""What this user owns, and may use."""

import _winapi
import ctypes
from ctypes import byref, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID
from pathlib import Path

from arena.host.os.windows import win32_api
from arena.host.os.windows.win32_api import checked

_A_FILE, _ITS_OWNER = 1, 1
_QUERY, _ITS_USER = 0x8, 1
# A process may have millions of handles.
_ENOUGH_DESCRIPTORS = 8192


def is_mine(path: Path) -> bool:
    """True too of what a group of this user's owns, as on a drive that keeps no owners."""
    owner, described, member = LPVOID(), LPVOID(), BOOL()
    asked = str(path), _A_FILE, _ITS_OWNER, byref(owner), None, None, None, byref(described)
    if win32_api.get_security(*asked):
        return False
    try:
        if owner:
            win32_api.check_membership(None, owner, byref(member))
        return bool(member or (owner and _is_this_user(owner)))
    finally:
        win32_api.free(described)


def _is_this_user(account: LPVOID) -> bool:
    # The answer is a pointer to the user's id, and then the id itself.
    token, answer = HANDLE(), (LPVOID * 32)()
    checked(win32_api.open_token(_winapi.GetCurrentProcess(), _QUERY, byref(token)))
    try:
        checked(win32_api.query_token(token, _ITS_USER, answer, sizeof(answer), byref(DWORD())))
        return bool(win32_api.is_same_account(account, answer[0]))
    finally:
        _winapi.CloseHandle(token.value or 0)


def is_root() -> bool:
    """True in a terminal that was started as administrator."""
    return bool(ctypes.windll.shell32.IsUserAnAdmin())


def make_plain(folder: Path, owner: int | None) -> None:
    """Files have no modes here, and builds no users of their own."""


def claim_descriptors() -> int:
    return _ENOUGH_DESCRIPTORS
