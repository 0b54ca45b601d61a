"""Define the errors that arena raises on purpose. Each message names the cause and the fix."""

import errno
import os
import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches


class ArenaError(Exception):
    """The base of all errors that arena raises on purpose."""


class InputError(ArenaError):
    """An argument, config or entry is invalid. The exit code is 2."""


class HostError(ArenaError):
    """This machine failed, which is never a bot's fault. The exit code is 1."""


NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The codes with which a write fails because its data does not fit."""
_REMEDIES = {
    errno.ENOSPC: "Free some disk space",
    errno.EDQUOT: "Free some of your disk quota",
    errno.EFBIG: "Raise the limit on file size (ulimit -f)",
    errno.EMFILE: "Raise the limit on open files (ulimit -n 1024)",
    errno.ENFILE: "Close other programs",
    errno.ENOMEM: "Free some memory or use fewer workers",
    errno.EAGAIN: "Raise the limit on processes (ulimit -u) or use fewer workers",
    errno.EACCES: "Check its permissions",
    errno.EROFS: "Choose a folder that can be written",
    errno.ENOLCK: "Its drive can't lock files, as some network drives can't. Use a local disk",
}
_WINDOWS = sys.platform == "win32"
_CLOSE_IT = "Close the program that has it open, such as Excel"
_SHORTEN = "Windows limits a path to 260 characters. Use a folder with a shorter path"
_RENAME = 'Choose a name that Windows allows: none of <>:"|?* and no device such as CON'
_MAX_FOLDER_LENGTH = 247
_DEVICE = re.compile(r"\\\\\.\\\w+")
_REMEDIES_ON_WINDOWS = _REMEDIES | {
    errno.EFBIG: "Use a drive that takes larger files",
    errno.EMFILE: "Use fewer workers",
    errno.EAGAIN: "Close other programs or use fewer workers",
    # Windows also gives EACCES for a file that is in use, and for the folder containing it.
    errno.EACCES: "Close any program that has it or a file in it open, such as Excel. If none "
    "has, check its permissions",
}
# Python folds most of Windows's own codes into EACCES, ENOENT and EINVAL.
_BY_WINDOWS_CODE = {
    19: _REMEDIES[errno.EROFS],  # WRITE_PROTECT
    21: "Connect its drive",  # NOT_READY
    **dict.fromkeys((32, 33, 1224), _CLOSE_IT),  # SHARING_, LOCK_VIOLATION, USER_MAPPED_FILE
    39: _REMEDIES[errno.ENOSPC],  # HANDLE_DISK_FULL
    **dict.fromkeys((53, 64, 67), "Connect its network drive"),  # BAD_NETPATH and similar
    123: _RENAME,  # INVALID_NAME
    206: _SHORTEN,  # FILENAME_EXCED_RANGE
    225: "See what your virus scanner says of it",  # VIRUS_INFECTED
    1295: _REMEDIES[errno.EDQUOT],  # DISK_QUOTA_EXCEEDED
    1455: _REMEDIES[errno.ENOMEM],  # COMMITMENT_LIMIT
}


def host_error(error: OSError) -> HostError:
    cause = (error.strerror or str(error)).rstrip(".")
    # If a copy runs out of space, report its target (filename2), whose disk is the full one.
    path = error.filename2 if error.errno in NO_SPACE and error.filename2 else error.filename
    where = f" ({path})" if path else ""
    remedy = _remedy_on_windows(error) if _WINDOWS else _REMEDIES.get(error.errno or 0)
    return HostError(f"{cause}{where}. {remedy or 'Fix that'}, then run the same command again.")


def describe_error(error: Exception) -> str:
    """Return an error's message, with the cause and the remedy if it is the system's."""
    return str(host_error(error) if isinstance(error, OSError) else error)


def _remedy_on_windows(error: OSError) -> str | None:
    """Choose the advice by Windows's error code or, since `open` gives none, by the path."""
    code, path = getattr(error, "winerror", None) or 0, str(error.filename or "")
    if code in _BY_WINDOWS_CODE:
        return _BY_WINDOWS_CODE[code]
    absolute = path and os.path.abspath(path)
    if error.errno == errno.ENOENT and len(absolute) > _MAX_FOLDER_LENGTH:
        return _SHORTEN
    forbidden = set(os.path.splitdrive(path)[1]) & set('<>:"|?*')
    if (error.errno == errno.EINVAL and forbidden) or _DEVICE.fullmatch(absolute):
        return _RENAME
    return _REMEDIES_ON_WINDOWS.get(error.errno or 0)


def later_release_error(what: object) -> InputError:
    return InputError(f"{what} was written by a later arena. Upgrade hearts-arena.")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest choice, with a leading space, or ""."""
    choices = sorted(choices)
    longer = [choice for choice in choices if choice.startswith(f"{word}_")]
    nearest = longer or get_close_matches(word[:200], choices, n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
