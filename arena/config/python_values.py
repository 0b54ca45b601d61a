"""Reads Python's values into the tree that YAML is read into, so that one reader judges both."""

import math
import os
import re
import reprlib
from collections.abc import KeysView, Mapping, Sequence, ValuesView
from datetime import date
from decimal import Decimal
from numbers import Real

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.config.yaml_tree import Extent, Node

_NO_CHARACTER = re.compile("[\0\ud800-\udfff]")
# Python refuses to spell a number of thousands of digits.
_MOST_BITS = 2000


def tree(value: object, name: str) -> Node:
    """Each node's place is spelt from `name`, as in `config['rules']['target']`."""
    extent = Extent("a value that is used twice")

    def node(value: object, place: str, depth: int) -> Node:
        value = plain(value)
        text = _text(value, place)
        # What is too large or holds itself has no one place at fault.
        extent.grow(name, 1, len(text or ""), depth)
        order = extent.values
        if text is not None:
            quoted = isinstance(value, str | os.PathLike | date)
            return Node(order, text=text, quoted=quoted, place=place)
        if isinstance(value, Mapping):
            pairs = []
            for key, item in value.items():
                inner = f"{place}[{shown(plain(key))}]"
                pairs.append((node(key, inner, depth + 1), node(item, inner, depth + 1)))
            return Node(order, pairs=tuple(pairs), place=place)
        if isinstance(value, Sequence | KeysView | ValuesView) and not is_bytes(value):
            items = (node(item, f"{place}[{n}]", depth + 1) for n, item in enumerate(value))
            return Node(order, items=tuple(items), place=place)
        raise InputError(
            f"{place} takes text, a finite number, True, False, None, a list or a dict, "
            f"not {described(value)}."
        )

    return node(value, name, 1)


def plain(value: object) -> object:
    """Python's own number or list for one of NumPy's or pandas's, which are slow to import."""
    if type(value).__name__ == "datetime64":
        # Its `tolist` may give a count of nanoseconds.
        return str(value)
    if type(value).__name__ == "longdouble":
        # Its `tolist` gives the same again.
        return float(str(value))
    if isinstance(value, type) or not hasattr(value, "tolist") or is_bytes(value):
        return value
    return value.tolist()


def is_bytes(value: object) -> bool:
    return isinstance(value, bytes | bytearray | memoryview)


def shown(value: object) -> str:
    """Short, and on one line, whatever it is."""
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        return "a number of hundreds of digits"
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 60
    try:
        return one_line(brief.repr(value), 80)
    except ValueError:
        return "..."


def described(value: object) -> str:
    return "None" if value is None else f"{shown(value)} ({type(value).__name__})"


def _text(value: object, place: str) -> str | None:
    """As a file would spell it. None if it is no single value that a file could hold."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(int(value)) if value.bit_length() <= _MOST_BITS else None
    if isinstance(value, Real | Decimal):
        return repr(float(value)) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        return None
    if _NO_CHARACTER.search(text):
        raise InputError(f"{place} takes text with no NUL or surrogate, not {described(value)}.")
    # `str` would give the name of an enum's member, and not its text.
    return str.__str__(text)
