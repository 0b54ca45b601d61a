"""Gives every bot of a line-up a name of its own. What a glob found never stops the run."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.common.disk import path_from
from arena.common.text import composed, one_line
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
        return composed(self.entry.name)

    @property
    def claim(self) -> int:
        """Of two bots of one name, that with the higher claim keeps it."""
        if not self.globbed:
            return _LISTED
        return _IMPORTED if self.entry.imported else _GUESSED if self.entry.optional else _DECLARED


def settled(
    reader: Reader, mentions: list[Mention], reserved: Iterable[str], base: Path, said: list[str]
) -> list[Entry]:
    """Adds to `said` a sentence for each bot that gets another name."""
    mentions = _once_each(mentions)
    claims = defaultdict(list, {name: [_LISTED] for name in reserved})
    for each in mentions:
        claims[each.key].append(each.claim)
    found: dict[str, Mention] = {}
    for each in mentions:
        entry = each.entry
        if each.globbed and sum(claim >= each.claim for claim in claims[each.key]) > 1:
            name = _other_name(entry, {*claims, *found})
            said.append(
                f"{_origin(entry, base)} plays as {name}, since another bot is {entry.name}."
            )
            each = each._replace(entry=replace(entry, name=name, wanted=entry.name))
        if other := found.get(each.key):
            reader.problem(
                each.item,
                f"two bots are named `{entry.name}`: {_origin(other.entry, base)} ("
                f"{other.item.where}) and {_origin(entry, base)}. Name one with "
                "`{name: ..., path: ...}`.",
            )
        found.setdefault(each.key, each)
    return [each.entry for each in found.values()]


def _once_each(mentions: list[Mention]) -> list[Mention]:
    """Drops what a glob finds of a file that is also listed by itself, or by an earlier glob."""
    uses = Counter(each.key for each in mentions)
    baselines = {(each.key, each.entry.source) for each in mentions if each.entry.baseline}
    listed = {each.entry.source for each in mentions if not each.globbed}
    seen = set()
    kept = []
    for each in mentions:
        source = each.entry.source
        again = each.globbed and (source in listed or (uses[each.key] > 1 and source in seen))
        if each.entry.baseline or not (again or (each.key, source) in baselines):
            kept.append(each)
        seen.add(source)
    return kept


def _other_name(entry: Entry, taken: set[str]) -> str:
    stem = one_line(sources.default_name(entry.source), 30)
    marks = [stem] if composed(stem) != composed(entry.name) else [one_line(entry.source.name, 30)]
    for mark in itertools.chain(marks, map(str, itertools.count(2))):
        name = f"{entry.name[: MAX_NAME_CHARACTERS - len(mark) - 3]} ({mark})"
        if composed(name) not in taken:
            return name
    raise AssertionError


def _origin(each: Entry, base: Path) -> str:
    return "the built-in" if each.builtin else one_line(path_from(base, each.source))
