"""Give every bot of a line-up a unique name. A clash that a glob caused never stops the run."""

import itertools
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.common.disk import relative_path
from arena.common.text import one_line, to_nfc
from arena.config.schema import Reader
from arena.config.yaml_tree import Node
from arena.entries import sources
from arena.entries.entry import MAX_NAME_CHARACTERS, Entry

_GUESSED, _DECLARED, _IMPORTED, _LISTED = range(4)


class Mention(NamedTuple):
    entry: Entry
    item: Node
    globbed: bool

    @property
    def key(self) -> str:
        return to_nfc(self.entry.name)

    @property
    def priority(self) -> int:
        """The bot's priority. Of two bots with one name, the higher priority keeps it."""
        if not self.globbed:
            return _LISTED
        return _IMPORTED if self.entry.imported else _GUESSED if self.entry.optional else _DECLARED


def assign_names(
    reader: Reader, mentions: list[Mention], reserved: list[str], base: Path, notices: list[str]
) -> list[Entry]:
    """Return the entries with unique names, and add a line to `notices` for each renamed one."""
    mentions = _drop_duplicates(mentions)
    priorities = defaultdict(list, {name: [_LISTED] for name in reserved})
    for each in mentions:
        priorities[each.key].append(each.priority)
    by_name: dict[str, Mention] = {}
    for each in mentions:
        entry = each.entry
        if each.globbed and sum(priority >= each.priority for priority in priorities[each.key]) > 1:
            name = _choose_new_name(entry, {*priorities, *by_name})
            origin = _describe_origin(entry, base)
            notices.append(f"{origin} plays as {name}, since another bot is {entry.name}.")
            each = each._replace(entry=replace(entry, name=name, requested_name=entry.name))
        if other := by_name.get(each.key):
            reader.problem(
                each.item,
                f"two bots are named `{entry.name}`: {_describe_origin(other.entry, base)} ("
                f"{other.item.where}) and {_describe_origin(entry, base)}. Name one with "
                "`{name: ..., path: ...}`.",
            )
        by_name.setdefault(each.key, each)
    return [each.entry for each in by_name.values()]


def _drop_duplicates(mentions: list[Mention]) -> list[Mention]:
    """Drop a glob's match if the file is also listed by itself, or by an earlier glob."""
    uses = Counter(each.key for each in mentions)
    baselines = {(each.key, each.entry.source) for each in mentions if each.entry.baseline}
    listed = {each.entry.source for each in mentions if not each.globbed}
    seen = set()
    kept = []
    for each in mentions:
        source = each.entry.source
        is_repeat = each.globbed and (source in listed or (uses[each.key] > 1 and source in seen))
        if each.entry.baseline or not (is_repeat or (each.key, source) in baselines):
            kept.append(each)
        seen.add(source)
    return kept


def _choose_new_name(entry: Entry, taken: set[str]) -> str:
    stem = one_line(sources.default_name(entry.source), 30)
    preferred = [stem] if to_nfc(stem) != to_nfc(entry.name) else [one_line(entry.source.name, 30)]
    labels = itertools.chain(preferred, map(str, itertools.count(2)))
    names = (f"{entry.name[: MAX_NAME_CHARACTERS - len(label) - 3]} ({label})" for label in labels)
    return next(name for name in names if to_nfc(name) not in taken)


def _describe_origin(each: Entry, base: Path) -> str:
    return "the built-in" if each.builtin else one_line(relative_path(base, each.source))
