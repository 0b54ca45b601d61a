"""Holds the arguments of the API's functions to their annotations.

msgspec can't do it: it takes neither NumPy's numbers nor a union of `str` and `os.PathLike`.
"""

import functools
import inspect
import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from arena.common.errors import InputError
from arena.config import python_values

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_UNFIT = object()
_TOO_LONG_TO_SPELL = 10**4000
_WORDS = {
    os.PathLike: "a path",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Sequence: "a list",
    Mapping: "a dict",
    NoneType: "None",
}


def checked(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """A wrong type is an InputError, and the function gets Python's own numbers and lists.

    `Any` stands for whatever a config could hold.
    """
    signature, hints = inspect.signature(function), get_type_hints(function)

    @functools.wraps(function)
    def call(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        try:
            given = signature.bind(*args, **keywords)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        for name, value in given.arguments.items():
            given.arguments[name] = _taken(value, hints[name], name)
        return function(*given.args, **given.kwargs)

    return call


def _taken(value: object, hint: Any, place: str) -> object:
    if hint is Any:
        python_values.tree(value, place)
        return value
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    kinds = {get_origin(choice) or choice: get_args(choice) for choice in choices}
    if os.PathLike in kinds:
        # Text is then a path, and is held to what a path can be.
        kinds.pop(str, None)
    plain = python_values.plain(value)
    for kind, inner in kinds.items():
        # Where text would do, as for a seed, 1.0 and 1 are not the same.
        if kind is int and str in kinds and not isinstance(plain, int):
            continue
        if (taken := _as(kind, inner, plain, place)) is not _UNFIT:
            return taken
    *others, last = (_WORDS.get(kind) or f"an instance of {kind.__name__}" for kind in kinds)
    wanted = f"{', '.join(others)} or {last}" if others else last
    raise InputError(f"{place} takes {wanted}, not {python_values.described(value)}.")


def _as(kind: type, inner: tuple[Any, ...], value: Any, place: str) -> object:
    if kind is os.PathLike:
        return _path(value, place)
    if kind is bool:
        return bool(value) if isinstance(value, int | None) and value in (0, 1, None) else _UNFIT
    if kind in (int, float):
        return _number(value, whole=kind is int)
    if kind is Sequence:
        return _list(value, inner[0], place)
    if kind is Mapping and isinstance(value, Mapping):
        keys = [_taken(key, inner[0], f"A key of {place}") for key in value]
        return {k: _taken(value[k], inner[1], f"{place}[{python_values.shown(k)}]") for k in keys}
    stands_in = kind not in _WORDS and _has_methods_of(kind, value)
    return value if isinstance(value, kind) or stands_in else _UNFIT


def _path(value: object, place: str) -> object:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        return _UNFIT
    with suppress(UnicodeError):
        if b"\0" not in os.fsencode(text):
            return value
    raise InputError(
        f"{place} takes a path with no NUL or surrogate, not {python_values.shown(text)}."
    )


def _number(value: object, whole: bool) -> object:
    if isinstance(value, int | float | Fraction | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            if not whole:
                return float(value)
            number = math.floor(value)
            if abs(number) < _TOO_LONG_TO_SPELL and number == value:
                return number
    return _UNFIT


def _list(value: object, hint: Any, place: str) -> object:
    single = isinstance(value, str | Mapping) or python_values.is_bytes(value)
    if single or not isinstance(value, Collection):
        return _UNFIT
    # A set's order changes from one process to the next, and a seed must give the same games.
    items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
    if hint is Any:
        # Taken whole, a vast range is refused before it is walked.
        python_values.tree(items, place)
    return [_taken(item, hint, f"{place}[{n}]") for n, item in enumerate(items)]


def _has_methods_of(kind: type, value: object) -> bool:
    methods = (name for name in vars(kind) if not name.startswith("_"))
    return not isinstance(value, type) and all(callable(getattr(value, m, None)) for m in methods)
