"""Convert Python values to the tree that YAML is parsed into, so one reader checks both."""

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
from arena.config.yaml_tree import Node, TreeSize

_INVALID_CHARACTER = re.compile("[\0\ud800-\udfff]")
# Python refuses to print a number of thousands of digits.
_MAX_BITS = 2000


def build_tree(value: object, name: str) -> Node:
    """Build a value's tree. Locations start with `name`, as in `config['rules']['target']`."""
    size = TreeSize("a value that is used twice")

    def node(value: object, location: str, depth: int) -> Node:
        value = to_builtin(value)
        text = _scalar_text(value, location)
        # Report size errors at the root: an oversized or recursive value has no single location.
        size.grow(name, 1, len(text or ""), depth)
        order = size.values
        if text is not None:
            quoted = isinstance(value, str | os.PathLike | date)
            return Node(order, text=text, quoted=quoted, location=location)
        if isinstance(value, Mapping):
            pairs = []
            for key, item in value.items():
                inner = f"{location}[{short_repr(to_builtin(key))}]"
                pairs.append((node(key, inner, depth + 1), node(item, inner, depth + 1)))
            return Node(order, pairs=tuple(pairs), location=location)
        if isinstance(value, Sequence | KeysView | ValuesView) and not is_bytes(value):
            items = (node(item, f"{location}[{n}]", depth + 1) for n, item in enumerate(value))
            return Node(order, items=tuple(items), location=location)
        raise InputError(
            f"{location} takes text, a finite number, True, False, None, a list or a dict, "
            f"not {describe(value)}."
        )

    return node(value, name, 1)


def to_builtin(value: object) -> object:
    """Convert a NumPy or pandas value to a built-in one, without their slow imports."""
    if type(value).__name__ == "datetime64":
        # Avoid `tolist`, which may return a count of nanoseconds.
        return str(value)
    if type(value).__name__ == "longdouble":
        # Avoid `tolist`, which returns another longdouble.
        return float(str(value))
    if isinstance(value, type) or not hasattr(value, "tolist") or is_bytes(value):
        return value
    return value.tolist()


def is_bytes(value: object) -> bool:
    return isinstance(value, bytes | bytearray | memoryview)


def short_repr(value: object) -> str:
    """Return a short, one-line repr of any value."""
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        return "a number of hundreds of digits"
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 60
    try:
        return one_line(brief.repr(value), 80)
    except ValueError:
        return "..."


def describe(value: object) -> str:
    return "None" if value is None else f"{short_repr(value)} ({type(value).__name__})"


def _scalar_text(value: object, location: str) -> str | None:
    """Return a scalar's text as written in YAML, or None if the value is not a valid scalar."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(int(value)) if value.bit_length() <= _MAX_BITS else None
    if isinstance(value, Real | Decimal):
        return repr(float(value)) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        return None
    if _INVALID_CHARACTER.search(text):
        raise InputError(f"{location} takes text with no NUL or surrogate, not {describe(value)}.")
    # `str` would give the name of an enum's member, and not its text.
    return str.__str__(text)
