"""Chooses the sandbox on Linux: the first that a trial process can start in."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.host.guard_check import Proof
from arena.host.os import is_root
from arena.host.os.linux import cgroups
from arena.host.sandbox import (
    AnySandbox,
    Sandbox,
    Unavailable,
    bubblewrap,
    landlock,
    syscall_numbers,
)
from arena.host.sandbox.visible_files import View

_STILL_ROOT = "Root can't become another user here. Run arena as an ordinary user."
_CLOSED = (
    "Only root can read {}, as after an installation under `umask 077`. Open it to others with "
    "`chmod -R o+rX`, or run arena as an ordinary user."
)
_Prover = Callable[[Sandbox], Proof]


class Selection(NamedTuple):
    sandbox: AnySandbox
    proof: Proof
    passed_over: str
    """Why no better one works."""


def choose(folder: Path, sdk: str, view: View, closed: str, prove: _Prover) -> Selection:
    """`closed` is a part of the bots' Python that only its owner can read, if there is one.

    Raises Unavailable if no sandbox works.
    """
    if not syscall_numbers.ARCHITECTURE:
        raise Unavailable("the sandbox needs an x86-64 or ARM64 processor.")
    try:
        return _first_working(folder, sdk, view, closed, prove)
    except Unavailable:
        if not view.hidden:
            raise
        # What is hidden may come from somebody else's run, which must not switch the sandbox off.
        _first_working(folder, sdk, view._replace(hidden=()), closed, prove)
    raise InputError(
        "The sandbox fails when it hides the entries and the runs. Keep those out of the system's "
        "and Python's folders. If somebody else made this run, ask for an unchanged copy."
    )


def _first_working(folder: Path, sdk: str, view: View, closed: str, prove: _Prover) -> Selection:
    order = [(bubblewrap, ""), (landlock, "")]
    if is_root():
        order += [(bubblewrap, _STILL_ROOT), (landlock, _STILL_ROOT)]
        if closed:
            # That is no fault of bubblewrap's, and one command mends it.
            order.insert(1, (bubblewrap, _CLOSED.format(one_line(closed))))
    # A control group that can be made can't always be entered.
    nests, reasons = dict.fromkeys([cgroups.nest(), None]), dict[object, str]()
    for kind, as_root in order:
        ways = (way for nest in nests for way in kind.ways(folder, sdk, view, nest, as_root))
        try:
            sandbox, shown = _first_proved(ways, prove, kind.remedy)
            return Selection(sandbox, shown, reasons[bubblewrap] if kind is landlock else "")
        except Unavailable as error:
            reasons[kind] = str(error)
    raise Unavailable(" ".join(reasons.values()))


def _first_proved(
    ways: Iterable[AnySandbox], prove: _Prover, remedy: Callable[[str], str]
) -> tuple[AnySandbox, Proof]:
    complaint = ""
    for sandbox in ways:
        try:
            return sandbox, prove(sandbox)
        except Unavailable as error:
            complaint = str(error)
    raise Unavailable(remedy(complaint))
