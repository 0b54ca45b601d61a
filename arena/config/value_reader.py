"""Convert YAML nodes to values of the expected type, and collect every problem."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from arena.common.errors import InputError, did_you_mean
from arena.common.text import one_line
from arena.config.yaml_tree import Node

_NUMBER = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([eE][-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([,_ ][0-9]{3})+")
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}|0o[0-7]{1,30}|0x[0-9a-fA-F]{1,30}")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_PROBLEMS = 50
_MAX_PATH_CHARACTERS = 800


def normalize_keyword(text: str) -> str:
    return re.sub(r"[-\s]+", "_", text.strip().lower())


def parse_integer(text: str) -> int | None:
    """Parse an integer such as `240`, `1e3` or `1,000`, or return None."""
    text = text.strip()
    if _GROUPED.fullmatch(text):
        text = re.sub("[,_ ]", "", text)
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == number.to_integral_value() else None


class Reader:
    """A validator of nodes. For a bad value, a method records a problem and returns a default."""

    def __init__(self, label: str = "") -> None:
        """Start with no problems. `label` names the file, if the nodes are from one."""
        self.label = label
        self._problems: list[tuple[int, str]] = []

    def problem(self, node: Node, message: str) -> None:
        where = node.location or f"{self.label}:{node.line}"
        self._problems.append((node.line, f"{where}: {message}"))

    def finish(self) -> None:
        """Raise all problems at once, in the order of their lines."""
        lines = [text for _, text in sorted(set(self._problems))]
        if len(lines) > _MAX_PROBLEMS:
            lines[_MAX_PROBLEMS:] = [f"... and {len(lines) - _MAX_PROBLEMS} more problems."]
        if lines:
            raise InputError("\n".join(lines))

    def mapping(
        self,
        node: Node | None,
        what: str,
        keys: Sequence[str],
        section_of: Mapping[str, str] | None = None,
    ) -> dict[str, Node]:
        """Return the non-empty values by key. `section_of` says where a nested key belongs."""
        if node is None:
            return {}
        if node.pairs is None:
            self.problem(node, f"{what} must be lines of `key: value`, such as `{keys[0]}: ...`.")
            return {}
        values: dict[str, Node] = {}
        seen: dict[str, Node] = {}
        for key, value in node.pairs:
            name = normalize_keyword(key.text or "")
            if name not in keys:
                hint = did_you_mean(name, keys) or f" The keys are {', '.join(keys)}."
                if section_of and name in section_of:
                    hint = f" Put it under `{section_of[name]}`."
                self.problem(key, f"{what} has no key {_quote(key)}.{hint}")
            elif name in seen:
                self.problem(key, f"{name} is already set on {seen[name].where}. Keep one.")
            else:
                seen[name] = key
                if not value.empty:
                    values[name] = value
        return values

    def sequence(self, node: Node | None) -> tuple[Node, ...]:
        """Return a list's items. A single value counts as a list of one."""
        if node is None:
            return ()
        return (node,) if node.items is None else node.items

    def text(self, node: Node, what: str) -> str:
        if node.text is None or not node.text.strip():
            self.problem(node, f"{what} must be text, not {_quote(node)}. Put it in quotes.")
            return ""
        return node.text

    def path(self, node: Node, what: str) -> str:
        text = self.text(node, what)
        if len(text) > _MAX_PATH_CHARACTERS:
            self.problem(node, f"{what} exceeds the limit of {_MAX_PATH_CHARACTERS} characters.")
            return ""
        # Undo accidental escapes: YAML reads the \a of "bots\a.py" as a control character.
        return node.source if node.source and not text.isprintable() else text

    def integer(self, node: Node, what: str, low: int, high: int) -> int:
        number = parse_integer(node.text or "")
        if number is None or not low <= number <= high:
            self.problem(
                node, f"{what} must be a whole number from {low:,} to {high:,}, not {_quote(node)}."
            )
            return low
        return number

    def number(self, node: Node, what: str, low: int, high: int) -> float:
        text = (node.text or "").strip()
        if not (_NUMBER.fullmatch(text) and low <= float(text) <= high):
            self.problem(
                node, f"{what} must be a number from {low:,} to {high:,}, not {_quote(node)}."
            )
            return math.nan
        return float(text)

    def choice(self, node: Node, what: str, choices: Sequence[str]) -> str:
        word = normalize_keyword(node.text or "")
        if "off" in choices and _FLAGS.get(word) is False:
            return "off"
        if word not in choices:
            self.problem(
                node,
                f"{what} must be {', '.join(choices[:-1])} or {choices[-1]}, not {_quote(node)}."
                + did_you_mean(word, choices),
            )
            return choices[0]
        return word

    def flag(self, node: Node, what: str) -> bool:
        word = normalize_keyword(node.text or "")
        if word not in _FLAGS:
            self.problem(node, f"{what} must be true or false, not {_quote(node)}.")
        return _FLAGS.get(word, False)

    def typed(self, node: Node) -> Any:
        """Convert a value that has no schema to JSON types, by YAML 1.2's core rules."""
        if node.items is not None:
            return [self.typed(item) for item in node.items]
        if node.text is not None:
            return node.text if node.quoted else self._scalar(node, node.text)
        values = {}
        for key, value in node.pairs or ():
            name = self.text(key, "a key")
            if name in values:
                self.problem(key, f"{_quote(key)} is set twice. Keep one.")
            values[name] = self.typed(value)
        return values

    def _scalar(self, node: Node, text: str) -> Any:
        if text in ("", "~", "null", "Null", "NULL"):
            return None
        if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
            return _FLAGS[text.lower()]
        number: float
        if _INTEGER.fullmatch(text):
            number = int(text, 0 if text[:2] in ("0o", "0x") else 10)
            fits = -(2**63) <= number < 2**63
        elif _NUMBER.fullmatch(text):
            number = float(text)
            fits = math.isfinite(number)
        elif re.fullmatch(r"[-+]?(\.inf|\.Inf|\.INF|[0-9]+)|\.nan|\.NaN|\.NAN", text):
            number, fits = 0, False
        else:
            return text
        if not fits:
            self.problem(node, f"{_quote(node)} does not fit a 64-bit number. Put it in quotes.")
        return number


def to_json(node: Node, label: str = "") -> Any:
    """Convert a tree that has no schema to JSON types, or raise InputError with all problems."""
    reader = Reader(label)
    value = reader.typed(node)
    reader.finish()
    return value


def _quote(node: Node) -> str:
    if node.text is None:
        return "a list" if node.items is not None else "a mapping"
    return f"`{one_line(node.text, 60)}`" if node.text.strip() else "nothing"
