"""How a config's line-up differs from the one that a run has."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.settings import LineUp
from arena.entries import sources
from arena.entries.entry import Entry
from arena.host.admission import examine
from arena.runs import identity
from arena.store.plan import Contestant, Plan, Skipped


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
    read = {entry.name: examine(entry, private, set()) for entry in line_up.everyone}
    digests = {name: each.hash for name, each in read.items()}
    place_of, found = identity.places(plan, line_up.everyone, digests), Changes(plan)
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    for entry in line_up.everyone:
        place, now = place_of.get(entry.name), read[entry.name]
        before = None if place is None else plan.bots[place]
        if before and isinstance(now, Skipped) and before.name not in read:
            # A bot.yaml that can't be read gives no name.
            entry = replace(entry, name=before.name)
        if place is not None:
            found.known[place] = entry
        tried, hashes = broken.get(entry.name), {now.hash}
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
    found.removed = [n for n in plan.playing if n not in found.known and not plan.bots[n].is_house]
    return found


def _same_built_in(before: Contestant, now: Contestant | Skipped) -> bool:
    """Upgrading arena is no entrant's new version. The run plays on with its own copy."""
    return before.builtin and isinstance(now, Contestant) and now.builtin and now.run == before.run


def _may_work_now(tried: Skipped, entry: Entry) -> bool:
    return tried.hosts or tried.options != entry.options


def _passed_over(plan: Plan, entry: Entry, tried: Skipped | None, hashes: set[str]) -> bool:
    if tried:
        return not tried.hash
    return entry.optional or any(each.hash in hashes for each in plan.skipped)
