"""Quote commands for the user's shell, and expand the arguments that the shell does not."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator

_WINDOWS = sys.platform == "win32"
# PowerShell splits a word that begins with one dash at its first dot or colon.
_BARE = re.compile(r"(?!-[^-].*[.:])[\w./\\:=+-]+")
# PowerShell treats curly quotes as straight quotes.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('[$`"“”„]')
_SINGLE_QUOTE = re.compile("['‘’‚‛]")


def format_command(*words: object) -> str:
    """Quote a command to paste. On Windows it suits cmd too, unless it has single quotes."""
    return " ".join(map(_for_powershell if _WINDOWS else shlex.quote, map(str, words)))


def replay_command(folder: object, game: int, deal: int) -> str:
    return format_command("arena", "replay", folder, game, "--deal", deal)


def _for_powershell(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    # Replace a trailing backslash, which would escape the closing quote.
    word = re.sub(r"\\$", "/", word)
    if _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


def expand_arguments(words: Iterable[str]) -> Iterator[str]:
    """Expand `~` and wildcards on Windows, whose shells leave that to the program.

    typer would also expand `$` and `%` in a seed or a name, and treat `bot[1].zip` as a pattern.
    """
    for word in words:
        word = os.path.expanduser(word) if _WINDOWS and re.match(r"~([/\\]|$)", word) else word
        wild = _WINDOWS and ("*" in word or "?" in word)
        yield from (wild and sorted(glob.glob(word))) or [word]
