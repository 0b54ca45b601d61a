"""Define the languages that arena knows: how to recognise, build, mount and start a bot in each.

Any other language works through a bot.yaml, using the tools in the system's folders.
"""

from pathlib import PurePath

from arena.common.errors import InputError, did_you_mean
from arena.entries.languages.c import C, Cpp
from arena.entries.languages.csharp import CSharp
from arena.entries.languages.go import Go
from arena.entries.languages.java import Java
from arena.entries.languages.javascript import JavaScript
from arena.entries.languages.language import Files as Files
from arena.entries.languages.language import Language as Language
from arena.entries.languages.language import Toolchain as Toolchain
from arena.entries.languages.python import Python
from arena.entries.languages.rust import Rust

PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (PYTHON, JavaScript(), C(), Cpp(), Java(), Rust(), Go(), CSharp())
USUAL_COMMANDS = (*(name for each in LANGUAGES for name in each.programs), "make", "sh", "bash")


def find_by_name(word: str) -> Language:
    for language in LANGUAGES:
        if word.lower() in (language.name, *language.aliases):
            return language
    *names, last = (language.name for language in LANGUAGES)
    hint = did_you_mean(word.lower(), [*names, last])
    raise InputError(f"--lang must be {', '.join(names)} or {last}.{hint}")


def source_language(name: str) -> Language | None:
    suffix = PurePath(name).suffix.lower()
    return next((each for each in LANGUAGES if suffix in each.suffixes), None)


def script_language(name: str) -> Language | None:
    """Return the language that runs a file of this name without a build."""
    language = source_language(name)
    return language if language and not language.compiled else None
