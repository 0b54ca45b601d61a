"""What probably mends a bot, judged by its symptoms and its source."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from arena.faults import Forfeit
from arena.sdk import Bot
from arena.text import one_line

_MOST_SOURCE_BYTES = 500_000
# Bots are checked in threads, and two parses at once can end in a SystemError on Python 3.11.
_PARSING = threading.Lock()
# The first pattern that a dead bot's last output matches.
_BY_OUTPUT = {
    "ModuleNotFoundError": "Only what is entered comes along. For several files, enter a folder "
    "with a bot.yaml. Copy a package into it, or ask the organiser to install it.",
    "Read-only file system": "A bot can write only to /tmp. What it prints goes to its log.",
    "EOFError": "A bot has no keyboard, so it can't call input(). Stdin carries arena's messages.",
    "Traceback|Exception|Error": "Mend the error that its stderr shows.",
}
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


def likely_fix(forfeit: Forfeit) -> str:
    match forfeit:
        case Forfeit(cause="no_card" | "no_cards", details={"given": "nothing"}):
            return "The function that chooses returned nothing. Is a `return` missing?"
        case Forfeit(cause="no_card", details={"given": "a list"}):
            return "Return one card, such as `view.legal[0]`, and not a list."
    for pattern, fix in _BY_OUTPUT.items():
        if re.search(pattern, forfeit.output):
            return fix
    if (forfeit.kind, forfeit.cause) == ("startup", "exited_early"):
        return (
            "It ended before it answered. On the SDK, end the file with `run(YourBot)`; "
            "otherwise, read stdin line by line until it closes."
        )
    return _BY_KIND[forfeit.kind]


def misspelt_methods(folder: Path) -> Iterator[str]:
    """Methods of a Python bot that look like the SDK's, and that nothing calls."""
    hooks = {name for name, value in vars(Bot).items() if callable(value) and name[0] != "_"}
    for path in sorted(folder.glob("*.py"))[:20]:
        try:
            with path.open("rb") as file, _PARSING, warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(file.read(_MOST_SOURCE_BYTES))))
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.ClassDef) and any(map(_is_bot, node.bases)):
                own = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
                for name in sorted(own - hooks - used):
                    for hook in get_close_matches(name[:80], sorted(hooks - own), 1, 0.75):
                        yield f"Nothing calls its method `{one_line(name)}`. Did you mean `{hook}`?"


def _is_bot(base: ast.expr) -> bool:
    return getattr(base, "id", getattr(base, "attr", "")) == "Bot"
