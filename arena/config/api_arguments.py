"""Check the arguments of the API's functions against their annotations.

msgspec checks each single value. Unions, lists and dicts are taken apart here, since msgspec
supports no union with `os.PathLike`, and its errors don't name a dict's key.
"""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from arena.common.errors import InputError
from arena.config import python_values

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_MISMATCH = object()
_MAX_PRINTABLE_INT = 10**4000
_TYPE_NAMES = {
    os.PathLike: "a path",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Sequence: "a list",
    Mapping: "a dict",
    NoneType: "None",
}


def check_arguments(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Wrap a function to convert its arguments to built-in types, or raise InputError.

    An argument annotated `Any` accepts any value that a config could contain.
    """
    signature, hints = inspect.signature(function), get_type_hints(function)

    @functools.wraps(function)
    def call(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        try:
            bound = signature.bind(*args, **keywords)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _convert(value, hints[name], name)
        return function(*bound.args, **bound.kwargs)

    return call


def _convert(value: object, hint: Any, location: str) -> object:
    if hint is Any:
        python_values.build_tree(value, location)
        return value
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    kinds = {get_origin(choice) or choice: get_args(choice) for choice in choices}
    if os.PathLike in kinds:
        # If paths are accepted, validate a string as a path.
        kinds.pop(str, None)
    plain = python_values.to_builtin(value)
    for kind, params in kinds.items():
        # Don't convert 1.0 to 1 where text is also accepted: as seeds, they differ.
        if kind is int and str in kinds and not isinstance(plain, int):
            continue
        if (converted := _convert_to(kind, params, plain, location)) is not _MISMATCH:
            return converted
    *others, last = (_TYPE_NAMES.get(kind) or f"an instance of {kind.__name__}" for kind in kinds)
    expected = f"{', '.join(others)} or {last}" if others else last
    raise InputError(f"{location} takes {expected}, not {python_values.describe(value)}.")


def _convert_to(kind: type, params: tuple[Any, ...], value: Any, location: str) -> object:
    if kind is os.PathLike:
        return _convert_path(value, location)
    if kind in (bool, int, float, str, NoneType):
        return _convert_scalar(value, kind)
    if kind is Sequence:
        return _convert_list(value, params[0], location)
    if kind is Mapping and isinstance(value, Mapping):
        keys = [_convert(key, params[0], f"A key of {location}") for key in value]
        locations = {key: f"{location}[{python_values.short_repr(key)}]" for key in keys}
        return {key: _convert(value[key], params[1], locations[key]) for key in keys}
    is_duck_typed = kind not in _TYPE_NAMES and _has_methods_of(kind, value)
    return value if isinstance(value, kind) or is_duck_typed else _MISMATCH


def _convert_path(value: object, location: str) -> object:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        return _MISMATCH
    with suppress(UnicodeError):
        if b"\0" not in os.fsencode(text):
            return value
    shown = python_values.short_repr(text)
    raise InputError(f"{location} takes a path with no NUL or surrogate, not {shown}.")


def _convert_scalar(value: object, kind: type) -> object:
    with suppress(msgspec.ValidationError, ArithmeticError, ValueError):
        if kind in (int, float) and isinstance(value, float | Fraction | Decimal):
            value = int(value) if kind is int and value == int(value) else float(value)
        if kind is bool and isinstance(value, int | None):
            return msgspec.convert(value or 0, bool, strict=False)
        if not isinstance(value, int) or abs(value) < _MAX_PRINTABLE_INT:
            return msgspec.convert(value, kind)
    return _MISMATCH


def _convert_list(value: object, hint: Any, location: str) -> object:
    single = isinstance(value, str | Mapping) or python_values.is_bytes(value)
    if single or not isinstance(value, Collection):
        return _MISMATCH
    # Sort a set: its order varies between processes, and a seed must give the same games.
    items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
    if hint is Any:
        # Checking the whole list first refuses a huge range before it is iterated.
        python_values.build_tree(items, location)
    return [_convert(item, hint, f"{location}[{n}]") for n, item in enumerate(items)]


def _has_methods_of(kind: type, value: object) -> bool:
    methods = (name for name in vars(kind) if not name.startswith("_"))
    return not isinstance(value, type) and all(callable(getattr(value, m, None)) for m in methods)
