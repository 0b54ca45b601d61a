"""Hand a Python function to Numba together with everything that it uses.

Numba compiles only functions that are marked for it, and treats global variables as constants.
So `link` copies a function, and in the copy's globals it replaces each plain function by a linked
one. That is why the rules in `arena.hearts`, and a user's helpers, need no decorator.

`content_key` hashes the same code and constants. It names the compiled code in the cache, so a
change to any helper or constant, in any file, compiles the function again. `watch` notices such a
change while the program runs.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arena.sim import dispatcher, references

REPLACEMENTS: dict[object, object] = {}
"""The functions that can't be compiled as they are, with what Numba is to call in their place."""

_OWN_CODE = hashlib.sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
)
"""A part of every key, since this package also teaches Numba operations that no function names."""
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
        options = {"forceinline": inline, "boundscheck": not references.is_ours(function)}
        # Only a variant is called from Python. Leaving that out elsewhere saves compile time.
        options |= {"no_cpython_wrapper": not variant, "no_cfunc_wrapper": True}
        # Store it first, so that a recursive function finds itself.
        _linked[key, inline] = dispatcher.create(copy, **options)
        for path, read in references.find(function).items():
            scope = namespace
            for name in path[:-1]:
                scope = vars(scope.setdefault(name, ModuleType(name)))
            scope[path[-1]] = _for_numba(read())
        for name, cell in zip(code.co_freevars, cells, strict=True):
            cell.cell_contents = namespace.get(name)
    return _linked[key, inline]


def content_key(*values: object) -> str:
    """Hash values. For a function, that covers all the code and constants that it reaches."""
    text = "\0".join(_describe(values, set()))
    return hashlib.sha256(_OWN_CODE.digest() + text.encode(errors="replace")).hexdigest()[:20]


def watch(*functions: object) -> Callable[[], bool]:
    """Return a quick test that the user's variables that these functions reach are unchanged."""
    readers: list[Callable[[], Any]] = []
    pending, seen = [*functions], set()
    for value in pending:
        function: Any = value.__wrapped__ if isinstance(value, Compilable) else value
        is_code = isinstance(function, FunctionType) and not references.is_from_library(function)
        if is_code and function not in seen:
            seen.add(function)
            found = references.find(function).values()
            pending += (read() for read in found)
            readers += () if references.is_ours(function) else found
    before = [(read, read()) for read in readers]
    arrays = [(each, each.tobytes()) for _, each in before if isinstance(each, np.ndarray)]

    def is_unchanged() -> bool:
        same = all(read() is value for read, value in before)
        return same and all(array.tobytes() == content for array, content in arrays)

    return is_unchanged


def _for_numba(value: Any) -> Any:
    if isinstance(value, Compilable):
        return value.for_numba()
    if isinstance(value, FunctionType) and not references.is_from_library(value):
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
    elif references.is_from_library(value):
        yield f"{getattr(value, '__module__', '')}.{value.__name__}"
    elif isinstance(value, FunctionType):
        yield f"{value.__qualname__} {references.is_ours(value)}"
        if id(value) not in seen:
            seen.add(id(value))
            yield from _describe((value.__code__, value.__defaults__), seen)
            yield from _describe(tuple(read() for read in references.find(value).values()), seen)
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
