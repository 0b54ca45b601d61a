"""The failures that arena expects. Each message names the cause and the fix."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class ArenaError(Exception):
    """The base of all errors that arena raises on purpose."""


class InputError(ArenaError):
    """Bad arguments, config or entry. Exit code 2."""


class HostError(ArenaError):
    """This machine failed, which is never a bot's fault. Exit code 1."""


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


def host_error(error: OSError) -> HostError:
    cause = error.strerror or str(error)
    where = f" ({error.filename})" if error.filename else ""
    remedy = _REMEDIES.get(error.errno or 0, "Mend that")
    return HostError(f"{cause}{where}. {remedy}, then run the same command again.")


def later_release(what: object) -> InputError:
    return InputError(f"{what} was written by a later arena. Upgrade hearts-arena.")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, with a space before it, or nothing."""
    choices = sorted(choices)
    longer = [choice for choice in choices if choice.startswith(f"{word}_")]
    nearest = longer or get_close_matches(word[:200], choices, n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
