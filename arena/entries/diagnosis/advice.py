"""Suggest a likely fix for a failed bot, and find misspelt SDK methods."""

import ast
import threading
import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from arena.common.faults import CAUSES, Kind
from arena.common.text import one_line
from arena.entries.diagnosis.causes import find_cause
from arena.entries.diagnosis.symptoms import Symptoms
from arena.sdk import Bot, EventBot, PolicyBot

_MAX_SOURCE_BYTES = 500_000
# Bots are checked in threads, and two parses at once can end in a SystemError on Python 3.11.
_PARSE_LOCK = threading.Lock()
_BY_KIND = {
    "startup": 'Answer the first line, hello, with {"id":1} and a newline, and flush.',
    "timeout": "Answer every message that has an id with one line, in time, and flush it.",
    "crash": "Keep stdin and stdout open, and read until stdin closes. To find the cause of a "
    "crash, print to stderr.",
    "protocol": 'Write one JSON object a request, with that request\'s id: {"id":4,"card":"QS"} or '
    '{"id":2,"cards":["QS","AH","KH"]}. Print all else to stderr.',
    "illegal": 'Play a card from the request\'s "legal" list. Pass three different cards from its '
    '"hand".',
    "resource": 'Use less of what the message names. Hello\'s "limits" has each limit.',
}


def suggest_fix(kind: Kind, symptoms: Symptoms) -> str:
    match symptoms:
        case Symptoms(cause="no_card" | "no_cards", details={"given": "nothing"}):
            return "The function that chooses returned nothing. Is a `return` missing?"
        case Symptoms(cause="no_card", details={"given": "a list"}):
            return "Return one card, such as `view.legal[0]`, and not a list."
    if cause := find_cause(symptoms):
        return cause.text
    if symptoms.search("Traceback|Exception|Error|panic"):
        return "Fix the error that its stderr shows."
    if (kind, symptoms.cause) == ("startup", "exited_early"):
        return (
            "It ended before it answered. On the SDK, end the file with `run(YourBot)`; "
            "otherwise, read stdin line by line until it closes."
        )
    # For a crash or an exceeded limit at hello, give that kind's advice, not the startup advice.
    underlying: tuple[Kind, ...] = "crash", "resource"
    return _BY_KIND[next((each for each in underlying if symptoms.cause in CAUSES[each]), kind)]


def find_misspelt_methods(folder: Path) -> Iterator[str]:
    """Describe each method of a Python bot that looks like the SDK's, and that nothing calls."""
    for path in sorted(folder.glob("*.py"))[:20]:
        try:
            with path.open("rb") as file, _PARSE_LOCK, warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(file.read(_MAX_SOURCE_BYTES))))
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.ClassDef) and (bases := _sdk_bases(node)):
                defined = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
                hooks = _hooks(Bot).union(*map(_hooks, bases))
                yield from _describe_misspellings(defined, used, hooks)


def _describe_misspellings(defined: set[str], used: set[str], hooks: set[str]) -> Iterator[str]:
    for name in sorted(defined - hooks - used):
        unused = f"Nothing calls its method `{one_line(name)}`."
        if name in _hooks(EventBot):
            yield f"{unused} For events, derive from EventBot in place of Bot."
        else:
            for hook in get_close_matches(name[:80], sorted(hooks - defined), 1, 0.75):
                yield f"{unused} Did you mean `{hook}`?"


def _hooks(kind: type) -> set[str]:
    return {name for name, value in vars(kind).items() if callable(value) and name[0] != "_"}


def _sdk_bases(node: ast.ClassDef) -> list[type]:
    names = {getattr(base, "id", getattr(base, "attr", "")) for base in node.bases}
    return [kind for kind in (Bot, EventBot, PolicyBot) if kind.__name__ in names]
