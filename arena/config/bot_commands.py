"""Parse a bot's commands, so that Windows spellings mean the same on every system.

A backslash may separate folders, or be an escape for YAML, the shell or the bot. It becomes a /
only in a word that is evidently a path.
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

_MARK = "\0"
"""A placeholder for an unquoted backslash that may separate folders. YAML never contains a NUL."""
_QUOTING_LINE = re.compile(r"""(?<![^\r\n]) *(?:(?:run:|build:|-)[ \t]*["\[]|")[^\r\n]*""")
_QUOTED = re.compile(r"""'[^']*'?|"(?:[^"\\]|\\.)*+"?""")
# Excludes \n, \t and character codes, which are real escapes unless the word names a file.
_NO_YAML_ESCAPE = re.compile(
    r'^"(?:\.+|[a-z]:)\\\w|^"[\w.\\-]{1,200}\.exe\b|'
    r"[\w:.]\\(?![nt]|x[\da-f]{2}|u[\da-f]{4})\w[\w.]",
    re.IGNORECASE,
)
_PATH = re.compile(r"[\w.-][\w .+*:;=,@/\\-]*")
# Matches escapes typical of a regular expression: a\.b, a\d or a\w+.
_ESCAPE = re.compile(r"\\(?:\.(?!\.)| |[a-zA-Z][+*]?(?![\w.]))")
_OUTPUT_FLAGS = ("-o", "-d", "-B", "--output", "--build")


def escape_paths(yaml: str, files: Collection[str]) -> str:
    r"""Escape double-quoted paths, where YAML would read the \b of "src\bot.py" as a backspace."""
    known = {path.lower() for path in files}

    def literal(quoted: re.Match[str]) -> str:
        text = quoted[0].lower()
        words = [word for word in re.findall(r"[\w.\\-]+", text) if "\\" in word]
        names_file = any(posixpath.normpath(_slashes(word)) in known for word in words)
        if text.startswith("'") or not (names_file or _NO_YAML_ESCAPE.search(text)):
            return quoted[0]
        return re.sub(r"\\\\?([\w.*])", r"\\\\\1", quoted[0])

    return _QUOTING_LINE.sub(lambda line: _QUOTED.sub(literal, line[0]), yaml)


def split(text: str) -> list[str]:
    """Split as a shell would, but mark the backslashes that `make_portable` must decide on."""
    marked = re.sub(r"\\(.)", lambda m: _MARK + m[1] if re.match(r"[\w.*]", m[1]) else m[0], text)
    pairs = zip(shlex.split(text), shlex.split(marked), strict=True)
    return [plain if plain == word.replace(_MARK, "\\") else word for plain, word in pairs]


def make_portable(manifest: Manifest, files: Collection[str]) -> Manifest:
    """Rewrite the commands to run on every system. `files` are the paths in the entry."""
    known = sorted(path.lower() for path in files)
    build = _with_slashes(manifest.build, known, (*CLASS_PATH, *_OUTPUT_FLAGS))
    known = sorted([*known, *(posixpath.normpath(word.lower()) for word in build[1:])])
    run = _with_slashes(manifest.run, known, CLASS_PATH)
    return replace(manifest, build=_without_exe(build, known), run=_without_exe(run, known))


def _with_slashes(words: Sequence[str], known: list[str], flags: Sequence[str]) -> tuple[str, ...]:
    """Give paths forward slashes. A path is expected as the program, and after `flags`."""
    return tuple(
        _slashes(word) if _is_path(word, known, previous, flags) else word.replace(_MARK, "")
        for previous, word in zip([None, *words], words, strict=False)
    )


def _is_path(word: str, known: list[str], previous: str | None, flags: Sequence[str]) -> bool:
    typed = word.replace(_MARK, "\\")
    path = posixpath.normpath(_slashes(word).lower().rpartition("=")[2])
    if _contains(known, path) or not _PATH.fullmatch(typed):
        return _contains(known, path)
    # Assume a path for the program, or for an unquoted backslash before a letter (never needed).
    if previous is None or re.search(rf"{_MARK}\w", word):
        return True
    is_expected = previous in flags or typed.startswith((".\\", "..\\"))
    is_expected = is_expected or _contains(known, path.partition("/")[0])
    return is_expected and "/" not in typed and not _ESCAPE.search(typed)


def _contains(known: list[str], path: str) -> bool:
    """Tell whether `path` is a file or a folder among the sorted paths in `known`."""
    file, child = (bisect_left(known, each) for each in (path, f"{path}/"))
    is_folder = child < len(known) and known[child].startswith(f"{path}/")
    return is_folder or path in known[file : file + 1]


def _slashes(word: str) -> str:
    return re.sub(rf"[\\{_MARK}]+", "/", word)


def _without_exe(words: tuple[str, ...], known: list[str]) -> tuple[str, ...]:
    """Strip .exe from a well-known program, unless the entry contains or builds that file."""
    plain = "".join(words[:1]).lower().removesuffix(".exe")
    usual = plain in (*USUAL_COMMANDS, "py", "cmake") and not _contains(known, f"{plain}.exe")
    return (plain, *words[1:]) if usual and words[0].lower() != plain else words
