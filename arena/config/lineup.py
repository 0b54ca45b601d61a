"""Turns a config's `bots` and `field` into named entries."""

import glob
import itertools
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.config import manifests, yamlfile
from arena.config.schema import Reader
from arena.config.yamlfile import Node
from arena.entries import builtin
from arena.entries.entry import Entry, name_problem, tidy_name
from arena.entries.finding import is_aside, is_entry, not_found
from arena.errors import InputError
from arena.text import one_line

MAX_BOTS = 256
_MOST_MATCHES = 10_000


def locate(text: str, base: Path) -> Entry | None:
    """The file or folder of this name, else the built-in."""
    for spelling in (text, text.replace("\\", "/")):
        path = Path(os.path.abspath(base / os.path.expanduser(spelling)))
        if os.path.exists(path):
            return _at(path)
    if (name := text.strip().lower()) in builtin.NAMES:
        return built_in(name)
    return None


def named(text: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> Entry:
    """A bot from the command line or the API."""
    found = locate(os.fspath(text), Path.cwd()) if os.fspath(text) else None
    if found is None:
        raise InputError(not_found(os.fspath(text), Path.cwd()))
    try:
        # Through JSON as the bot will get them; `item` takes a NumPy number to a plain one.
        plain = json.dumps(dict(options or {}), allow_nan=False, default=lambda value: value.item())
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"The options of {found.name} must be fit for JSON.") from None
    reader = Reader(f"the options of {found.name}")
    typed = reader.typed(yamlfile.parse(plain.encode(), reader.label))
    reader.finish()
    return replace(found, options=typed)


def all_named(texts: Sequence[str]) -> list[Entry]:
    """Bots from the command line, where a shell's glob may have caught other files too."""
    clutter = [
        text for text in texts if os.path.exists(text) and is_aside(Path(text), os.path.isdir(text))
    ]
    wanted = [text for text in texts if text not in clutter] or texts
    return [named(text) for text in wanted]


def built_in(name: str) -> Entry:
    return Entry(name, builtin.path_of(name), builtin=True)


def read_bots(reader: Reader, node: Node, base: Path, warnings: list[str]) -> list[Entry]:
    listed: list[tuple[str, Entry, Node]] = []
    for item in reader.sequence(node):
        for each in _read_item(reader, item, base, warnings):
            listed.append((unicodedata.normalize("NFC", each.name), each, item))
        if len(listed) > MAX_BOTS:
            reader.problem(item, f"that passes the limit of {MAX_BOTS} bots. Split the tournament.")
            break
    uses = Counter(key for key, _, _ in listed)
    renamed = {each.source for key, each, item in listed if item.pairs and uses[key] == 1}
    found: dict[str, tuple[Entry, Node]] = {}
    for key, each, item in listed:
        # A clash within a glob is settled by listing one of its bots under another name.
        if uses[key] > 1 and each.source in renamed and glob.has_magic(item.text or ""):
            continue
        if key in found:
            other, there = found[key]
            reader.problem(
                item,
                f"two bots are named `{each.name}`: {_origin(other, base)} (line {there.line}) "
                f"and {_origin(each, base)}. Name one with `{{name: ..., path: ...}}`.",
            )
        found.setdefault(key, (each, item))
    if node.items == ():
        reader.problem(node, "bots is empty. List at least one, such as `- heuristic`.")
    return [each for each, _ in found.values()]


def read_field(reader: Reader, node: Node, base: Path, warnings: list[str]) -> list[Entry]:
    items = reader.sequence(node)[:4]
    groups = [_read_item(reader, item, base, warnings) for item in items]
    found = [each for group in groups for each in group]
    if len(found) != 3 and all(groups):
        reader.problem(node, "field must list three bots, such as [heuristic, heuristic, moon].")
    return as_field(found)


def default_field() -> list[Entry]:
    return as_field([built_in(name) for name in ("heuristic", "heuristic", "moon")])


def as_field(entries: list[Entry]) -> list[Entry]:
    return [replace(e, name=f"field-{n}", ranked=False) for n, e in enumerate(entries, start=1)]


def house_bots(present: int, taken: list[str]) -> list[Entry]:
    """Copies of `heuristic` to fill a table."""
    names = (name for n in itertools.count(1) if (name := f"house-{n}") not in taken)
    filler = replace(built_in("heuristic"), is_house=True)
    return [replace(filler, name=next(names)) for _ in range(4 - present)]


def _read_item(reader: Reader, item: Node, base: Path, warnings: list[str]) -> list[Entry]:
    fields = {"path": item}
    if item.pairs is not None:
        fields = reader.mapping(item, "a bot", ("path", "name", "options"))
        if "path" not in fields:
            reader.problem(item, "this bot has no `path`. Write {name: bold, path: mybot.py}.")
            return []
    found = _find(reader, fields["path"], base, warnings)
    if options := fields.get("options"):
        if options.pairs is None:
            reader.problem(options, "options must be a mapping, such as {risk: 0.8}.")
        else:
            found = [replace(each, options=reader.typed(options)) for each in found]
    if "name" in fields and (name := tidy_name(reader.text(fields["name"], "name"))):
        if problem := name_problem(name):
            reader.problem(fields["name"], problem)
        found = [replace(each, name=name) for each in found]
    return found


def _find(reader: Reader, node: Node, base: Path, warnings: list[str]) -> list[Entry]:
    text = reader.path(node, "a bot")
    if not text:
        return []
    if one := locate(text, base):
        return [one]
    if not glob.has_magic(text):
        reader.problem(node, not_found(text, base))
        return []
    pattern = os.path.expanduser(text.replace("\\", "/"))
    matches = list(itertools.islice(glob.iglob(pattern, root_dir=base), _MOST_MATCHES))
    found: list[Entry] = []
    for match in sorted(matches):
        path = Path(os.path.abspath(base / match))
        if is_aside(path, path.is_dir()) or path.name == os.path.basename(reader.label):
            continue
        if not is_entry(path):
            lack = (
                "a folder needs a bot.yaml"
                if path.is_dir()
                else "it is no .py, .js, zip or program"
            )
            warnings.append(f"{one_line(match)} is left out: {lack}.")
        elif len(found) <= MAX_BOTS:
            found.append(_at(path))
    if not found:
        reader.problem(
            node,
            f"`{one_line(text)}` matches no bot. Paths start at the config's folder, and a bot is "
            "a .py or .js file, a program, a zip, or a folder with a bot.yaml.",
        )
    return found


def _at(path: Path) -> Entry:
    return Entry(manifests.identify(path).name, path)


def _origin(each: Entry, base: Path) -> str:
    return "the built-in" if each.builtin else one_line(os.path.relpath(each.source, base))
