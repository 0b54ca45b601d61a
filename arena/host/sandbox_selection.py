"""Choose the sandbox on Linux: the first that a probe process can start in."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.host.guard_check import GuardReport
from arena.host.os import is_root
from arena.host.os.linux import cgroups
from arena.host.sandbox import AnySandbox, bubblewrap, landlock, syscall_numbers
from arena.host.sandbox.interface import Sandbox, Unavailable
from arena.host.sandbox.visible_files import View

_STILL_ROOT = "Root can't become another user here. Run arena as an ordinary user."
_ROOT_ONLY = (
    "Only root can read {}, as after an installation under `umask 077`. Open it to others with "
    "`chmod -R o+rX`, or run arena as an ordinary user."
)
_Probe = Callable[[Sandbox], GuardReport]
_Selection = tuple[AnySandbox, GuardReport, str]


def select_sandbox(folder: Path, sdk: str, view: View, private: str, probe: _Probe) -> _Selection:
    """Return the best sandbox, its report and why better ones failed, or raise Unavailable.

    `private` is a part of the bots' Python that only its owner can read, if there is one.
    """
    if not syscall_numbers.ARCHITECTURE:
        raise Unavailable("the sandbox needs an x86-64 or ARM64 processor.")
    try:
        return _select(folder, sdk, view, private, probe)
    except Unavailable:
        if not view.hidden:
            raise
        # Retry with nothing hidden: paths from somebody else's run must not disable the sandbox.
        _select(folder, sdk, view._replace(hidden=()), private, probe)
    raise InputError(
        "The sandbox fails when it hides the entries and the runs. Keep those out of the system's "
        "and Python's folders. If somebody else made this run, ask for an unchanged copy."
    )


def _select(folder: Path, sdk: str, view: View, private: str, probe: _Probe) -> _Selection:
    order = [(bubblewrap, ""), (landlock, "")]
    if is_root():
        order += [(bubblewrap, _STILL_ROOT), (landlock, _STILL_ROOT)]
        if private:
            # Prefer bubblewrap as root to Landlock: the cause is file modes, which chmod fixes.
            order.insert(1, (bubblewrap, _ROOT_ONLY.format(one_line(private))))
    # Also try without a control group, since one that can be created can't always be joined.
    parents, reasons = dict.fromkeys([cgroups.find_parent(), None]), dict[object, str]()
    for kind, root_reason in order:
        failure = ""
        fallback_reason = reasons[bubblewrap] if kind is landlock else ""
        variants = (kind.list_variants(folder, sdk, view, each, root_reason) for each in parents)
        try:
            for sandbox in chain.from_iterable(variants):
                try:
                    return sandbox, probe(sandbox), fallback_reason
                except Unavailable as error:
                    failure = str(error)
            reasons[kind] = kind.explain_failure(failure)
        except Unavailable as error:
            reasons[kind] = str(error)
    raise Unavailable(" ".join(reasons.values()))
