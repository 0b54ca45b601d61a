"""How a config's line-up differs from the one that a run has."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from arena.config.settings import LineUp
from arena.entries import sources
from arena.entries.entry import Entry
from arena.host.admission import examine
from arena.store.plan import Contestant, Plan, Skipped

_Key = TypeVar("_Key")


@dataclass
class Changes:
    plan: Plan
    known: dict[int, Entry] = field(default_factory=dict)
    """By the place of each bot that is playing and still listed: what it is listed as now."""
    added: list[Entry] = field(default_factory=list)
    replaced: dict[int, Entry] = field(default_factory=dict)
    """Those of `known` that have other files or options."""
    same_files: set[int] = field(default_factory=set)
    removed: list[int] = field(default_factory=list)
    still_broken: list[Skipped] = field(default_factory=list)
    """Entries and new versions that have been tried as they are."""

    @property
    def renamed(self) -> dict[str, str]:
        names = ((self.plan.bots[bot].name, entry.name) for bot, entry in self.known.items())
        return {old: new for old, new in names if old != new}

    @property
    def entering(self) -> list[Entry]:
        return sorted([*self.added, *self.replaced.values()], key=lambda entry: entry.name)

    def sentences(self) -> Iterator[str]:
        skipped = {each.name for each in self.plan.skipped}
        for entry in self.added:
            mended = entry.name in skipped
            yield (
                f"the files of {entry.name} have changed"
                if mended
                else f"the bot {entry.name} is new"
            )
        for bot, entry in self.replaced.items():
            what = "options" if bot in self.same_files else "files"
            yield f"the {what} of {entry.name} have changed"
        yield from (f"the bot {old} is now called {new}" for old, new in self.renamed.items())
        yield from (f"the bot {self.plan.bots[bot].name} is gone" for bot in self.removed)


def between(
    plan: Plan, line_up: LineUp, private: Collection[Path], *, early: bool, updating: bool
) -> Changes:
    """An `early` run took fewer forms of entry, and took each whole.

    Only `updating` takes in what such a run passed over, and what this machine once failed.
    """
    place_of = _places(plan, line_up.everyone)
    found = Changes(plan, {place_of[e.name]: e for e in line_up.everyone if e.name in place_of})
    found.removed = [n for n in plan.playing if n not in found.known and not plan.bots[n].is_house]
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    for entry in line_up.everyone:
        place, tried = place_of.get(entry.name), broken.get(entry.name)
        before = None if place is None else plan.bots[place]
        now = examine(entry, private, set()) if before or tried else None
        hashes = {now.hash} if now else set()
        if early and not (before and before.hash in hashes):
            hashes.add(sources.digest(entry.source, private))
        if place is not None and before and (before.hash in hashes or _same_built_in(before, now)):
            found.same_files.add(place)
            if before.options == entry.options:
                continue
        if tried and tried.hash in hashes and not (updating and _may_work_now(tried, entry)):
            found.still_broken.append(tried)
        elif place is not None:
            found.replaced[place] = entry
        elif updating or plan.is_open or not (early and _passed_over(plan, entry, tried, hashes)):
            found.added.append(entry)
    return found


def _places(plan: Plan, entries: Sequence[Entry]) -> dict[str, int]:
    """By an entry's name: the bot that it renames, or else the one of that name."""
    by_name = {plan.bots[place].name: place for place in plan.playing}
    by_origin = _alone({place: _origin(plan.bots[place]) for place in plan.active})
    listed = {entry.name for entry in entries}
    found = {}
    for origin, name in _alone({e.name: _origin(e) for e in entries if e.ranked}).items():
        if origin in by_origin:
            old = plan.bots[by_origin[origin]].name
            # Where two entries claim one name, a bot plays as `NAME (its file)`.
            clash = name.startswith(f"{old} (") or old.startswith(f"{name} (")
            if clash or (old not in listed and name not in by_name):
                found[name] = by_origin[origin]
    free = set(by_name.values()) - set(found.values())
    for entry in entries:
        place = by_name.get(entry.name)
        if place is not None and place in free and (entry.builtin or not plan.bots[place].is_house):
            found.setdefault(entry.name, place)
    return found


def _origin(bot: Entry | Contestant) -> str:
    """Its file, owner and options. Nothing if it is built in, or was entered in format 1."""
    return bot.hand_in.source and repr(
        (bot.hand_in.source, bot.hand_in.id, bot.author, bot.options)
    )


def _alone(origins: dict[_Key, str]) -> dict[str, _Key]:
    """Turned round, less those that are unknown or shared."""
    uses = Counter(origins.values())
    return {origin: key for key, origin in origins.items() if origin and uses[origin] == 1}


def _same_built_in(before: Contestant, now: Contestant | Skipped | None) -> bool:
    """Upgrading arena is no entrant's new version. The run plays on with its own copy."""
    return before.builtin and isinstance(now, Contestant) and now.builtin and now.run == before.run


def _may_work_now(tried: Skipped, entry: Entry) -> bool:
    return tried.hosts or tried.options != entry.options


def _passed_over(plan: Plan, entry: Entry, tried: Skipped | None, hashes: set[str]) -> bool:
    if tried:
        return not tried.hash
    return entry.optional or any(each.hash in hashes for each in plan.skipped)
