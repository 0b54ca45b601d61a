"""Distinguish possible entries from the other files in a folder."""

import os
import posixpath
import re
from pathlib import Path, PurePath

from arena.common.disk import is_clutter, is_conflict_copy
from arena.common.errors import did_you_mean
from arena.common.text import join_paths, one_line
from arena.entries import archives, builtin, contents, languages, windows_paths
from arena.store import labels
from arena.store.run_folder import RESULTS, holds_run

_IGNORED_SUFFIXES = (".md", ".txt", ".rst", ".pdf", ".html", ".pyc", ".log", ".csv", ".png", ".jpg")
_DOCUMENTS = tuple(".md .rst .pdf .html .doc .docx .odt .rtf .pptx .png .jpg .jpeg .mp4".split())
# Why a file with one of these suffixes can't play as it is.
_UNPLAYABLE = {
    ".ipynb": "is a notebook, which can't be run as a bot. Export it as a .py file that ends with "
    "`run(YourBot)`, and hand that in.",
    ".rar .7z .dmg .sit": "is a kind of archive that arena can't open. Make a zip.",
    ".gz .bz2 .xz .zst": "is compressed in a way that arena can't open. Make a zip.",
    ".exe .dll .bat .cmd .ps1 .msi": "is for Windows. Hand in the source, which is built here.",
    ".lnk .url .webloc .gdoc": "is only a shortcut. Hand in the files that it points to.",
    ".class .o": "is what a compiler made. Hand in the source, which is built here.",
    ".h .hpp .csproj .sln .toml .mod": "is only a part of a program. Hand in the whole folder.",
    ".ts .kt .scala .rb .pl .php .lua .hs .ml .swift .jl .r .m .sh .zig .dart": "is in a language "
    "that arena does not know by itself. Add a bot.yaml that says how to build and run it.",
    ".doc .docx .odt .rtf .pages": "is a document. Hand in the source file itself, such as bot.py.",
}
_REASONS = {
    suffix: reason for suffixes, reason in _UNPLAYABLE.items() for suffix in suffixes.split()
}
_NUMBERED_COPY = re.compile(r"( ?\(\d+\)| - Copy( \(\d+\))?| copy( \d+)?| \(copy\))(?=\.|$)")


def is_ignorable(path: PurePath, is_folder: bool) -> bool:
    """Tell whether a file or folder can be ignored without a warning."""
    name = path.name.lower()
    if is_clutter(path.name) or name.startswith(".") or name.endswith("~"):
        return True
    # Notepad saves bot.py as bot.py.txt.
    return not (is_folder or languages.script_language(path.stem)) and (
        name.endswith(_IGNORED_SUFFIXES) or name in ("readme", "license", "__init__.py")
    )


def is_stray_copy(path: Path) -> bool:
    """Tell whether a sync tool or a file manager made this file as a copy of an entry.

    Two entrants may hand in `bot.zip` and `bot (1).zip`, so a numbered name counts as a copy only
    if arena filed the original itself. An entry with its own label is never a copy.
    """
    original = path.with_name(_NUMBERED_COPY.sub("", path.name) or path.name)
    label = labels.read(original) if original != path else None
    is_copy = is_conflict_copy(path.name) or bool(label and not label.dropped)
    return is_copy and not labels.path_of(path).exists()


def is_document(path: str) -> bool:
    """Tell whether a file is for people, as a report is, and not for the bot."""
    name = posixpath.basename(path).lower()
    has_document_name = name.startswith((".", "readme", "license")) or name.endswith(_DOCUMENTS)
    return has_document_name or path.startswith(".")


def is_manifest(name: str) -> bool:
    """Tell whether a name is bot.yaml, even with the extra suffix of a Windows editor."""
    stem, suffix = posixpath.splitext(name.lower())
    has_extra_suffix = suffix in (".txt", ".yaml", ".yml") and stem in contents.MANIFESTS
    return has_extra_suffix or name.lower() in contents.MANIFESTS


def is_program(name: str, start: bytes) -> bool:
    """Tell whether a file is a program, by its first bytes or, on Windows, by its name."""
    return contents.is_program(start) or (windows_paths.WINDOWS and name.lower().endswith(".exe"))


def is_entry(path: Path) -> bool:
    """Tell whether a file or folder declares itself a bot, whether or not it works."""
    try:
        if path.is_dir():
            return any(name.lower() in contents.MANIFESTS for name in os.listdir(path))
        if languages.script_language(path.name) or path.suffix.lower() == ".zip":
            return True
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return is_program(path.name, file.read(4))
    except PermissionError:
        return True


def may_be_entry(path: Path) -> bool:
    """Tell whether a file or folder is a bot, or was probably handed in as one."""
    if is_entry(path):
        return True
    if path.is_dir():
        return not (path.name == RESULTS.name or holds_run(path) or (path / "pyvenv.cfg").exists())
    source = languages.source_language(path.name) or languages.script_language(path.stem)
    return bool(source) or archives.is_archive(path.name) or path.suffix.lower() in _REASONS


def explain_no_bot(paths: list[str]) -> str:
    """Explain why an entry with these files, none of which is a program, can't play."""
    if not paths:
        return "it holds no file. Hand in the bot's source."
    for suffix, reason in _REASONS.items():
        if matching := [path for path in paths if path.lower().endswith(suffix)]:
            return f"{one_line(matching[0])} {reason}"
    return (
        f"it holds no program, only {join_paths(paths)}. Hand in the bot's source, with a bot.yaml "
        "if that is in no usual language."
    )


def explain_not_found(text: str, base: Path) -> str:
    folder, _ = os.path.split(text.replace("\\", "/"))
    try:
        siblings = [os.path.join(folder, name) for name in os.listdir(base / folder)[:1000]]
    except OSError:
        siblings = []
    nearest = one_line(did_you_mean(text, [*siblings, *builtin.NAMES]))
    return f"`{one_line(text)}` is no file, folder or built-in bot." + (
        nearest or f" The built-in bots are {', '.join(builtin.NAMES)}."
    )
