"""Turns rules about system calls into a classic BPF program.

libseccomp would add a system library to install, for the sake of a few hundred instructions.
"""

import errno
import struct
from collections.abc import Iterable
from typing import NamedTuple

from arena.host.sandbox.syscall_numbers import ARCHITECTURE, NEWEST, NUMBERS

PRETEND = 0x00050000
"""The call does nothing, and succeeds."""
ASK = 0x7FC00000
"""The call waits for the answer of a process outside the sandbox."""
_ALLOW = 0x7FFF0000
_ALL_BITS = 0xFFFFFFFF

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16


def fail(code: int) -> int:
    return PRETEND | code


ABSENT = fail(errno.ENOSYS)
"""As on a kernel that lacks the call, for which libraries have a fallback."""


class Condition(NamedTuple):
    """On one half of an argument, which is all that BPF can hold."""

    offset: int
    mask: int
    comparison: int
    value: int
    expected: bool = True


class Rule(NamedTuple):
    call: str
    answer: int
    conditions: tuple[Condition, ...] = ()
    """All must hold."""


def rules(calls: str, answer: int, *conditions: Condition) -> list[Rule]:
    return [Rule(call, answer, conditions) for call in calls.split()]


def equals(argument: int, value: int, mask: int = _ALL_BITS) -> Condition:
    return Condition(_ARGUMENTS + 8 * argument, mask, _IF_EQUAL, value)


def differs(argument: int, value: int, mask: int = _ALL_BITS) -> Condition:
    return equals(argument, value, mask)._replace(expected=False)


def has(argument: int, bits: int) -> Condition:
    return equals(argument, bits, bits)


def above(argument: int, value: int, upper_half: bool = False) -> Condition:
    return Condition(_ARGUMENTS + 8 * argument + 4 * upper_half, _ALL_BITS, _IF_ABOVE, value)


def program(wanted: Iterable[Rule]) -> bytes:
    """Calls with another processor's numbers, and those that are too new, are absent."""
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, ARCHITECTURE, 1), _step(_RETURN, ABSENT)]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_ABOVE, NEWEST, 0, 1), _step(_RETURN, ABSENT)]
    by_call: dict[int, list[bytes]] = {}
    for rule in wanted:
        if rule.call in NUMBERS:
            by_call.setdefault(NUMBERS[rule.call], []).extend(_steps_of(rule))
    for number, body in by_call.items():
        steps += [_step(_IF_EQUAL, number, 0, len(body) + 1), *body, _step(_RETURN, _ALLOW)]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _steps_of(rule: Rule) -> list[bytes]:
    steps = [_step(_RETURN, rule.answer)]
    for each in rule.conditions:
        skips = (0, len(steps)) if each.expected else (len(steps), 0)
        test = _step(each.comparison, each.value, *skips)
        steps = [_step(_LOAD, each.offset), _step(_AND, each.mask), test, *steps]
    return steps


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
