"""Parse YAML into a tree of untyped text with line numbers.

PyYAML's own loaders guess types (`off`, `010`, `1.10`) and keep the last of two equal keys. So this
uses only its parser's events, and `arena.config.value_reader` decides what the text means.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.entries.text_decoding import decode_text

MAX_BYTES = 512 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000


@dataclass(frozen=True)
class Node:
    line: int
    """The line number or, in a tree built from Python values, the node's position in order."""
    text: str | None = None
    items: "tuple[Node, ...] | None" = None
    pairs: "tuple[tuple[Node, Node], ...] | None" = None
    quoted: bool = False
    source: str = ""
    """The text of a double-quoted scalar before its escapes were applied."""
    location: str = ""
    """The node's name in messages, in a tree built from Python values."""

    @property
    def where(self) -> str:
        return self.location or f"line {self.line}"

    @property
    def empty(self) -> bool:
        return self.text == "" and not self.quoted


@dataclass
class TreeSize:
    """The size of a growing tree, which raises InputError when it exceeds a limit."""

    repeat: str
    """What messages call a repeated part, such as "an alias"."""
    values: int = 0
    characters: int = 0
    deepest: int = 0

    def grow(self, where: str, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise InputError(f"{where}: is nested deeper than the limit of {MAX_DEPTH} levels.")
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise InputError(
                f"{where}: exceeds the limit of {MAX_VALUES:,} values or {MAX_BYTES // 1024} KB of "
                f"text, counting {self.repeat} at its full size."
            )


def parse(data: bytes, label: str) -> Node:
    """Parse a file. `data` may be truncated to the first MAX_BYTES + 1 bytes."""
    if len(data) > MAX_BYTES:
        raise InputError(f"{label}: is larger than the limit of {MAX_BYTES // 1024} KB.")
    # Replace no-break spaces, which are common in text copied from a web page.
    source = decode_text(data).replace("\xa0", " ")
    lines = [line.rstrip(" \t") for line in re.split("\r\n|\r|\n", source)]
    # Replace tabs between a key and its value: they are legal YAML, but PyYAML rejects them.
    text = "\n".join(re.sub(r"^( *(?:- +)?[\w-]+:| *-)\t+", r"\1 ", line) for line in lines)
    try:
        return _Builder(text, label).document()
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        raise InputError(f"{label}:{line + 1}: {_explain(error, lines[line])}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{label}:{line}: holds a control character. Save it as text.") from None
    except (ValueError, OverflowError):
        raise InputError(f"{label}: holds a \\U escape that is no character. Remove it.") from None


def _explain(error: yaml.MarkedYAMLError, line: str) -> str:
    problem = error.problem or "bad syntax"
    if re.match(r" *\t", line):
        return "a tab is used as an indent. Indent with spaces."
    if "'\\t'" in problem:
        return "YAML allows no tab here. Use a space."
    if line.startswith("```"):
        return "``` belongs to the page that this was copied from. Remove the line."
    if "escape" in problem:
        return "a backslash in double quotes starts an escape. Write / or use single quotes."
    if "alias" in (error.context or ""):
        return "a value that starts with * needs quotes, as in '*.py'."
    origin = f" (from line {error.context_mark.line + 1})" if error.context_mark else ""
    return (
        f"this is not YAML: {one_line(problem)}{origin}. Check the indents and brackets, and put "
        "quotes round text that has a colon or starts with a symbol."
    )


class _Builder:
    def __init__(self, text: str, label: str) -> None:
        self._text = text
        self._label = label
        self._events: Iterator[yaml.Event] = yaml.parse(text, Loader=yaml.BaseLoader)
        self._anchors: dict[str, tuple[Node, int, int, int]] = {}
        self._total = TreeSize("an alias")

    def document(self) -> Node:
        roots = [
            self._node(event, 1) for event in self._events if isinstance(event, yaml.NodeEvent)
        ]
        filled = [root for root in roots if not root.empty]
        if len(filled) > 1:
            raise self._error(filled[1].line, "a second document starts here. Remove the ---.")
        return filled[0] if filled else Node(1, pairs=())

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, "a value that starts with * needs quotes, as in '*.py'.")
            node, values, characters, height = self._anchors[event.anchor]
            self._grow(line, values, characters, depth + height)
            return replace(node, line=line)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise self._error(line, "tags are not supported. Quote a value that starts with !.")
        total = self._total
        values, characters, deepest = total.values, total.characters, total.deepest
        total.deepest = 0
        self._grow(line, 1, 0, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, line)
        else:
            children = []
            while isinstance(child := next(self._events), yaml.NodeEvent):
                children.append(self._node(child, depth + 1))
            if isinstance(event, yaml.SequenceStartEvent):
                node = Node(line, items=tuple(children))
            else:
                node = Node(line, pairs=_merge_pairs(children))
        if event.anchor:
            size = total.values - values, total.characters - characters, total.deepest - depth
            self._anchors[event.anchor] = node, *size
        total.deepest = max(total.deepest, deepest)
        return node

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Node:
        self._grow(line, 0, len(event.value), 0)
        try:
            text = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise self._error(line, "this escape is no character. Use single quotes.")
        source = ""
        if event.style == '"' and event.start_mark and event.end_mark:
            source = self._text[event.start_mark.index + 1 : event.end_mark.index - 1]
        return Node(line, text=text, quoted=bool(event.style or event.tag), source=source)

    def _grow(self, line: int, values: int, characters: int, depth: int) -> None:
        self._total.grow(f"{self._label}:{line}", values, characters, depth)

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self._label}:{line}: {message}")


def _merge_pairs(children: list[Node]) -> tuple[tuple[Node, Node], ...]:
    """Pair keys with values, and apply `<<: *defaults`."""
    own: list[tuple[Node, Node]] = []
    inherited: list[tuple[Node, Node]] = []
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key.text == "<<" and not key.quoted and value.pairs is not None:
            inherited.extend(value.pairs)
        else:
            own.append((key, value))
    keys = {key.text for key, _ in own}
    return (*own, *(pair for pair in inherited if pair[0].text not in keys))
