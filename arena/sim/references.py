"""Find what a function reads from outside itself, and refuse what would compile wrongly."""

import builtins
import dis
import random
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arena.sim.errors import ABOUT_MASKS, CompileError

Name = tuple[str, ...]
"""A variable with the attributes that follow it, such as `sim.play`."""

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "llvmlite", "scipy"} - {"__main__"}
_CARD_OR_SUIT = re.compile(r"\W*([2-9TJQKA]?[CDHS]\W*)+")


def find(function: FunctionType) -> dict[Name, Callable[[], Any]]:
    """Map each outside name to a function that reads it. Look into modules, but not libraries."""
    code, found = function.__code__, {}
    if code.co_kwonlyargcount:
        raise CompileError.in_function(code, "has arguments after a `*`, which can't be compiled.")
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for (first, *attributes), line in _read_names(code, code.co_freevars):
        name, refuse = [first], partial(CompileError.at, code.co_filename, line)
        read: Callable[[], Any] = partial(function.__globals__.get, first)
        if first in cells:
            read = partial(getattr, cells[first], "cell_contents")
        elif first not in function.__globals__:
            if hasattr(builtins, first):
                continue
            raise refuse(f"`{first}` is not defined.")
        while isinstance(module := read(), ModuleType) and not is_from_library(module):
            if not attributes:
                raise refuse(f"Compiled code can't pass a module on. Write `{first}.NAME` in full.")
            name.append(attributes.pop(0))
            if not hasattr(module, name[-1]):
                raise refuse(f"There is no `{'.'.join(name)}`.")
            read = partial(getattr, module, name[-1])
        if _is_unseeded(read(), attributes):
            raise refuse(
                "Compiled code would draw these random numbers with no seed. Use "
                "`sim.random_card(cards, turn.random)`, or `turn.random % 100` for a number."
            )
        found[tuple(name)] = read
    return found


def is_from_library(value: object) -> bool:
    """Return True for a module or function that Numba knows by itself, if at all."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _LIBRARIES
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] in _LIBRARIES


def is_ours(function: FunctionType) -> bool:
    """Return True for arena's own code, whose constants and indexes need no checks."""
    return str(function.__module__).startswith("arena.")


@cache
def _read_names(code: CodeType, outer: tuple[str, ...]) -> list[tuple[list[str], int]]:
    """Return each global or `outer` variable that code reads, with its attributes and its line."""
    names: list[tuple[list[str], int]] = []
    name, steps = None, [s for s in dis.get_instructions(code) if s.opname != "EXTENDED_ARG"]
    for number, step in enumerate(steps):
        line = (step.positions and step.positions.lineno) or 0
        if step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_DEREF" and step.argval in outer):
            name = [step.argval]
            names.append((name, line))
        elif name and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            name.append(step.argval)
        else:
            name = None
        # To Numba, a number simply differs from any text, so `card == "QS"` would be always false.
        if step.opname in ("COMPARE_OP", "CONTAINS_OP") and _is_card_text(steps[number - 1]):
            raise CompileError.at(code.co_filename, line, ABOUT_MASKS)
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return names + [found for each in inner for found in _read_names(each, outer)]


def _is_card_text(step: dis.Instruction) -> bool:
    is_text = step.opname == "LOAD_CONST" and isinstance(step.argval, str | tuple)
    return is_text and bool(_CARD_OR_SUIT.fullmatch(str(step.argval)[:200]))


def _is_unseeded(value: object, attributes: list[str]) -> bool:
    """Return True for Python's or NumPy's global generator. Numba has its own copy of each."""
    if value is np and attributes[:1] == ["random"]:
        return True
    owner = type(getattr(value, "__self__", None))
    is_numpys = "numpy.random" in (owner.__module__[:12], getattr(value, "__name__", ""))
    return value is random or owner is random.Random or is_numpys
