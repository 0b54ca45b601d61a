"""Reduce an entry's source to fingerprints that survive new names, comments and layout.

Pygments splits the source into tokens. Each run of `RUN_LENGTH` tokens is one fingerprint.
"""

import ast
import functools
import re
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Name, Number, String, is_token_subtype

from arena.devtools.starters import TEMPLATES
from arena.entries import bot_detection, builtin, contents, sources
from arena.entries.languages import LANGUAGES
from arena.entries.text_decoding import decode_text

RUN_LENGTH = 12
MAX_CHARACTERS = 200_000
"""How much of one entry's source is compared."""
_MAX_FILES = 300
# A longer line is data, such as a model's weights.
_MAX_LINE_CHARACTERS = 500
# Pygments needs quadratic time for some text that is no program, such as unclosed comments.
_MAX_CPU_S = 3
_LEXERS = {
    suffix: lexer
    for lexer, suffixes in {
        "python": ".py",
        "javascript": ".js .mjs .cjs",
        "c": ".c",
        "cpp": ".cc .cpp .cxx .h .hh .hpp",
        "java": ".java",
        "rust": ".rs",
        "go": ".go",
        "csharp": ".cs",
        "typescript": ".ts",
        "kotlin": ".kt",
        "scala": ".scala",
        "ruby": ".rb",
        "haskell": ".hs",
        "lua": ".lua",
        "julia": ".jl",
    }.items()
    for suffix in suffixes.split()
}
# Formatters add and remove these.
_LAYOUT = re.compile(r"[\s(),;:{}\\]+")
_ARENA_FOLDERS = ("arena", "bots", "bundled")


class Code(NamedTuple):
    fingerprints: frozenset[int]
    imports: frozenset[str]
    """The built-in bots that it imports without having their files."""


def read(source: Path) -> Code:
    """Read the files that an entry's author wrote. An unreadable entry has none."""
    texts: dict[str, str] = {}
    with suppress(contents.BrokenEntry), ExitStack() as stack:
        files = bot_detection.own_files(sources.list_checked(source, stack))
        paths = [path for path in files if PurePosixPath(path).suffix.lower() in _LEXERS]
        left = MAX_CHARACTERS
        # The smallest come first, so that one generated file does not hide the others.
        for path in sorted(paths, key=lambda path: files[path].size)[:_MAX_FILES]:
            lines = decode_text(files[path].head()).splitlines() if left else []
            text = "\n".join(line for line in lines if len(line) <= _MAX_LINE_CHARACTERS)
            texts[path] = text[:left]
            left -= len(texts[path])
    return Code(_fingerprint_all(texts), frozenset(_find_imports(texts)))


@functools.cache
def starter_fingerprints() -> frozenset[int]:
    """Return the fingerprints of the starter bots, in all languages."""
    return frozenset().union(*(read(TEMPLATES / each.name).fingerprints for each in LANGUAGES))


def _fingerprint_all(texts: dict[str, str]) -> frozenset[int]:
    found, deadline = set[int](), time.thread_time() + _MAX_CPU_S
    for path, text in texts.items():
        lexer = get_lexer_by_name(_LEXERS[PurePosixPath(path).suffix.lower()])
        in_time = takewhile(lambda _: time.thread_time() < deadline, lexer.get_tokens(text))
        tokens = list(_normalise(in_time))
        found.update(map(hash, zip(*(tokens[n:] for n in range(RUN_LENGTH)), strict=False)))
    return frozenset(found)


def _normalise(tokens: Iterable[tuple[Any, str]]) -> Iterator[str]:
    """Yield the tokens, with one word each for all names, all numbers and all strings."""
    previous = ""
    for kind, value in tokens:
        if is_token_subtype(kind, Comment) or is_token_subtype(kind, String.Doc):
            continue
        if is_token_subtype(kind, Name) and not is_token_subtype(kind, Name.Builtin):
            token = "name"
        elif is_token_subtype(kind, Number) or is_token_subtype(kind, String):
            token = "number" if is_token_subtype(kind, Number) else "string"
        else:
            token = _LAYOUT.sub("", value)
        # Pygments gives a string in several parts.
        if token and not token == previous == "string":
            yield (previous := token)


def _find_imports(texts: dict[str, str]) -> Iterator[str]:
    """Yield each built-in bot that Python source imports, by name or from arena's folders."""
    own = {part for path in texts for part in PurePosixPath(path).with_suffix("").parts}
    python = (text for path, text in texts.items() if path.lower().endswith(".py"))
    outside = [name.split(".") for text in python for name in _list_imported(text)]
    outside = [parts for parts in outside if parts[0] not in own]
    for name in builtin.NAMES:
        module = builtin.path_of(name).stem
        if any(module in parts and parts[0] in (module, *_ARENA_FOLDERS) for parts in outside):
            yield name


def _list_imported(source: str) -> Iterator[str]:
    """Yield the dotted name of everything that the source imports, if Python can parse it."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (package + alias.name for alias in node.names)
