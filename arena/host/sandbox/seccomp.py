"""Compile rules about system calls into a classic BPF program.

This avoids depending on libseccomp; the program is only a few hundred instructions.
"""

import errno
import struct
from collections.abc import Iterable
from typing import NamedTuple

from arena.host.sandbox.syscall_numbers import ARCHITECTURE, NEWEST, NUMBERS

_ERRNO = 0x00050000
"""The seccomp action that skips the call and reports the error number in its low bits."""
ASK = 0x7FC00000
"""The seccomp action that blocks the call until a process outside the sandbox answers it."""
_ALLOW = 0x7FFF0000
_ALL_BITS = 0xFFFFFFFF

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16


def fail(error_number: int) -> int:
    return _ERRNO | error_number


FAKE_SUCCESS = fail(0)
ABSENT = fail(errno.ENOSYS)
"""The seccomp action that fails the call as unimplemented, so that libraries use a fallback."""


class Condition(NamedTuple):
    """A test of one 32-bit half of a call's argument, since BPF registers have 32 bits."""

    offset: int
    mask: int
    comparison: int
    value: int
    expected: bool = True


class Rule(NamedTuple):
    call: str
    action: int
    conditions: tuple[Condition, ...] = ()
    """The rule applies only if all of these are true."""


def rules(calls: str, action: int, *conditions: Condition) -> list[Rule]:
    return [Rule(call, action, conditions) for call in calls.split()]


def equals(argument: int, value: int, mask: int = _ALL_BITS) -> Condition:
    return Condition(_ARGUMENTS + 8 * argument, mask, _IF_EQUAL, value)


def differs(argument: int, value: int, mask: int = _ALL_BITS) -> Condition:
    return equals(argument, value, mask)._replace(expected=False)


def has(argument: int, bits: int) -> Condition:
    return equals(argument, bits, bits)


def above(argument: int, value: int, upper_half: bool = False) -> Condition:
    return Condition(_ARGUMENTS + 8 * argument + 4 * upper_half, _ALL_BITS, _IF_ABOVE, value)


def compile_rules(all_rules: Iterable[Rule]) -> bytes:
    """Return the BPF program. Calls of another architecture, or above NEWEST, fail with ENOSYS."""
    code = [_op(_LOAD, _ARCHITECTURE), _op(_IF_EQUAL, ARCHITECTURE, 1), _op(_RETURN, ABSENT)]
    code += [_op(_LOAD, _NUMBER), _op(_IF_ABOVE, NEWEST, 0, 1), _op(_RETURN, ABSENT)]
    by_call: dict[int, list[bytes]] = {}
    for rule in all_rules:
        if rule.call in NUMBERS:
            by_call.setdefault(NUMBERS[rule.call], []).extend(_compile_rule(rule))
    for number, body in by_call.items():
        code += [_op(_IF_EQUAL, number, 0, len(body) + 1), *body, _op(_RETURN, _ALLOW)]
    return b"".join([*code, _op(_RETURN, _ALLOW)])


def _compile_rule(rule: Rule) -> list[bytes]:
    code = [_op(_RETURN, rule.action)]
    for each in rule.conditions:
        skips = (0, len(code)) if each.expected else (len(code), 0)
        test = _op(each.comparison, each.value, *skips)
        code = [_op(_LOAD, each.offset), _op(_AND, each.mask), test, *code]
    return code


def _op(opcode: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    """Encode one BPF instruction."""
    return struct.pack("HBBI", opcode, skip_if_true, skip_if_false, value)
