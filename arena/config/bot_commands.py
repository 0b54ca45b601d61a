"""Reads a bot's commands as people on Windows type them, to mean the same on every system.

A backslash may part folders, or be an escape for YAML, the shell or the bot. It becomes a / only
where its word shows itself to be a path.
"""

import posixpath
import re
import shlex
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.entries.entry import Manifest
from arena.entries.languages import USUAL_COMMANDS
from arena.entries.languages.java import CLASS_PATH

_BARE = "\0"
"""Stands for a backslash outside quotes that may part folders. No YAML text holds one."""
_QUOTING_LINE = re.compile(r"""(?<![^\r\n]) *(?:(?:run:|build:|-)[ \t]*["\[]|")[^\r\n]*""")
_QUOTED = re.compile(r"""'[^']*'?|"(?:[^"\\]|\\.)*+"?""")
# Not a line end, a tab or a character's number, which are meant unless they name a file.
_NO_YAML_ESCAPE = re.compile(
    r'^"(?:\.+|[a-z]:)\\\w|^"[\w.\\-]{1,200}\.exe\b|'
    r"[\w:.]\\(?![nt]|x[\da-f]{2}|u[\da-f]{4})\w[\w.]",
    re.IGNORECASE,
)
_PATH = re.compile(r"[\w.-][\w .+*:;=,@/\\-]*")
# As in a regular expression: a\.b, a\d or a\w+.
_ESCAPE = re.compile(r"\\(?:\.(?!\.)| |[a-zA-Z][+*]?(?![\w.]))")
_OUTPUT = ("-o", "-d", "-B", "--output", "--build")


def with_literal_paths(yaml: str, files: Collection[str]) -> str:
    r"""In double quotes, YAML would take the \b of "src\bot.py" for a backspace."""
    known = {path.lower() for path in files}

    def literal(quoted: re.Match[str]) -> str:
        text = quoted[0].lower()
        words = [word for word in re.findall(r"[\w.\\-]+", text) if "\\" in word]
        named = any(posixpath.normpath(_slashed(word)) in known for word in words)
        if text.startswith("'") or not (named or _NO_YAML_ESCAPE.search(text)):
            return quoted[0]
        return re.sub(r"\\\\?([\w.*])", r"\\\\\1", quoted[0])

    return _QUOTING_LINE.sub(lambda line: _QUOTED.sub(literal, line[0]), yaml)


def split(text: str) -> list[str]:
    """As a shell would, but for the backslashes that `portable` is yet to judge."""
    marked = re.sub(r"\\(.)", lambda m: _BARE + m[1] if re.match(r"[\w.*]", m[1]) else m[0], text)
    pairs = zip(shlex.split(text), shlex.split(marked), strict=True)
    return [plain if plain == word.replace(_BARE, "\\") else word for plain, word in pairs]


def portable(manifest: Manifest, files: Collection[str]) -> Manifest:
    """`files` are the paths of the entry's."""
    known = sorted(path.lower() for path in files)
    build = _with_slashes(manifest.build, known, (*CLASS_PATH, *_OUTPUT))
    known = sorted([*known, *(posixpath.normpath(word.lower()) for word in build[1:])])
    run = _with_slashes(manifest.run, known, CLASS_PATH)
    return replace(manifest, build=_without_exe(build, known), run=_without_exe(run, known))


def _with_slashes(
    words: Sequence[str], known: list[str], options: Sequence[str]
) -> tuple[str, ...]:
    """A path is due as the program, and after each of these `options`."""
    return tuple(
        _slashed(word) if _is_path(word, known, before, options) else word.replace(_BARE, "")
        for before, word in zip([None, *words], words, strict=False)
    )


def _is_path(word: str, known: list[str], before: str | None, options: Sequence[str]) -> bool:
    typed = word.replace(_BARE, "\\")
    path = posixpath.normpath(_slashed(word).lower().rpartition("=")[2])
    if _holds(known, path) or not _PATH.fullmatch(typed):
        return _holds(known, path)
    # Outside quotes, nobody needs to escape a letter.
    if before is None or re.search(rf"{_BARE}\w", word):
        return True
    placed = before in options or typed.startswith((".\\", "..\\"))
    placed = placed or _holds(known, path.partition("/")[0])
    return placed and "/" not in typed and not _ESCAPE.search(typed)


def _holds(known: list[str], path: str) -> bool:
    """As a file or as a folder."""
    file, inner = (bisect_left(known, each) for each in (path, f"{path}/"))
    return path in known[file : file + 1] or "".join(known[inner : inner + 1]).startswith(
        f"{path}/"
    )


def _slashed(word: str) -> str:
    return re.sub(rf"[\\{_BARE}]+", "/", word)


def _without_exe(words: tuple[str, ...], known: list[str]) -> tuple[str, ...]:
    """A well-known program, such as python.exe, and not one that the entry holds or builds."""
    plain = "".join(words[:1]).lower().removesuffix(".exe")
    usual = plain in (*USUAL_COMMANDS, "py", "cmake") and not _holds(known, f"{plain}.exe")
    return (plain, *words[1:]) if usual and words[0].lower() != plain else words
