"""Hand a Python function to Numba together with everything that it uses.

Numba compiles only functions that are marked for it, and treats global variables as constants.
So `link` copies a function, and in the copy's globals it replaces each plain function by a linked
one. That is why the rules in `arena.hearts`, and a user's helpers, need no decorator.

`content_key` hashes the same code and constants. It names the compiled code in the cache, so a
change to any helper or constant, in any file, compiles the function again.
"""

import builtins
import dis
import hashlib
import random
import sys
from collections.abc import Iterator
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arena.sim import dispatcher
from arena.sim.errors import CompileError

Path = tuple[str, ...]
"""A name with the attributes that follow it, such as `sim.play`."""
REPLACEMENTS: dict[object, object] = {}
"""The functions that can't be compiled as they are, with what Numba is to call in their place."""

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "llvmlite", "scipy"} - {"__main__"}
_linked: dict[tuple[str, bool], Any] = {}


class Compilable:
    """A wrapper of a function, which compiled code sees as `for_numba()`."""

    __wrapped__: Any

    def for_numba(self) -> object:
        raise NotImplementedError


def link(function: FunctionType, inline: bool, variant: tuple[object, ...] = ()) -> Any:
    """Return Numba's dispatcher for a function, with the values that its globals have now.

    Each `variant` gets a dispatcher of its own.
    """
    code, key = function.__code__, content_key(function, *variant)
    if (key, inline) not in _linked:
        namespace: dict[str, Any] = {"__name__": __name__}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, namespace, None, function.__defaults__, cells)
        # The name becomes that of the machine code, and of the cache's files.
        copy.__qualname__ = f"{code.co_name.strip('<>')[:24]}_{key}"
        options = {"forceinline": inline, "boundscheck": not _is_ours(function)}
        # Only a variant is called from Python. Leaving that out elsewhere saves compile time.
        options |= {"no_cpython_wrapper": not variant, "no_cfunc_wrapper": True}
        # Store it first, so that a recursive function finds itself.
        _linked[key, inline] = dispatcher.create(copy, **options)
        for path, value in _used_by(function).items():
            scope = namespace
            for name in path[:-1]:
                scope = vars(scope.setdefault(name, ModuleType(name)))
            scope[path[-1]] = _for_numba(value)
        for name, cell in zip(code.co_freevars, cells, strict=True):
            cell.cell_contents = namespace.get(name)
    return _linked[key, inline]


def content_key(*values: object) -> str:
    """Hash values. For a function, that covers all the code and constants that it reaches."""
    text = "\0".join(_describe(values, set()))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _for_numba(value: Any) -> Any:
    if isinstance(value, Compilable):
        return value.for_numba()
    if isinstance(value, FunctionType) and not _is_from_library(value):
        return REPLACEMENTS.get(value) or link(value, inline=True)
    return value


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    """Yield text that is the same in every process for an equal value."""
    if isinstance(value, np.ndarray | np.void):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple):
        yield f"{type(value).__name__} {getattr(value, '_fields', len(value))}"
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_exceptiontable.hex()} {value.co_argcount}"
        yield f"{value.co_names} {value.co_varnames} {value.co_freevars}"
        yield from _describe(value.co_consts, seen)
    elif _is_from_library(value):
        yield f"{getattr(value, '__module__', '')}.{value.__name__}"
    elif isinstance(value, FunctionType):
        yield f"{value.__qualname__} {_is_ours(value)}"
        if id(value) not in seen:
            seen.add(id(value))
            yield from _describe((value.__code__, value.__defaults__), seen)
            yield from _describe(tuple(_used_by(value).values()), seen)
    elif hasattr(value, "__wrapped__"):
        yield from _describe((type(value).__name__, value.__wrapped__), seen)
    elif isinstance(value, type):
        yield f"{value.__module__}.{value.__qualname__} {getattr(value, '_fields', '')}"
        for constants in "_field_defaults", "__members__":
            yield from _describe(tuple(getattr(value, constants, {}).items()), seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        yield repr(value)


def _used_by(function: FunctionType) -> dict[Path, Any]:
    """Return what a function reads from outside itself, looking into modules but not libraries."""
    code, used = function.__code__, {}
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for (name, *attributes), line in _find_paths(code, code.co_freevars):
        if name not in cells and name not in function.__globals__:
            if hasattr(builtins, name):
                continue
            raise CompileError.at(code.co_filename, line, f"`{name}` is not defined.")
        path = [name]
        value = cells[name].cell_contents if name in cells else function.__globals__[name]
        while attributes and isinstance(value, ModuleType) and not _is_from_library(value):
            path.append(attributes.pop(0))
            if not hasattr(value, path[-1]):
                raise CompileError.at(code.co_filename, line, f"There is no `{'.'.join(path)}`.")
            value = getattr(value, path[-1])
        if _is_unseeded(value, attributes):
            raise CompileError.at(
                code.co_filename,
                line,
                "Compiled code would draw these random numbers with no seed. Use "
                "`sim.random_card(cards, turn.random)`, or `turn.random % 100` for a number.",
            )
        used[tuple(path)] = value
    return used


@cache
def _find_paths(code: CodeType, outer: tuple[str, ...]) -> list[tuple[list[str], int]]:
    """Return each global or `outer` variable that code reads, with its attributes and its line."""
    paths: list[tuple[list[str], int]] = []
    path = None
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_DEREF" and step.argval in outer):
            path = [step.argval]
            paths.append((path, (step.positions and step.positions.lineno) or 0))
        elif path and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            path = None
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return paths + [found for each in inner for found in _find_paths(each, outer)]


def _is_unseeded(value: object, attributes: list[str]) -> bool:
    """Return True for Python's or NumPy's global generator. Numba has its own copy of each."""
    if value is np and attributes[:1] == ["random"]:
        return True
    owner = type(getattr(value, "__self__", None))
    is_numpys = "numpy.random" in (owner.__module__[:12], getattr(value, "__name__", ""))
    return value is random or owner is random.Random or is_numpys


def _is_from_library(value: object) -> bool:
    """Return True for a module or function that Numba knows by itself, if at all."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _LIBRARIES
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] in _LIBRARIES


def _is_ours(function: FunctionType) -> bool:
    """Return True for arena's own code. In other code, a bad index must raise an error."""
    return str(function.__module__).startswith("arena.")
