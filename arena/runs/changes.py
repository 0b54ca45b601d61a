"""How a config's line-up differs from the one that a run has."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.host.admission import inspect_entry
from arena.runs import entry_matching
from arena.store.plan import BotVersion, Plan, SkippedEntry


@dataclass
class Changes:
    plan: Plan
    known: dict[int, Entry] = field(default_factory=dict)
    """By the place of each bot that is still listed, or is back: what it is listed as now."""
    added: list[Entry] = field(default_factory=list)
    replaced: dict[int, Entry] = field(default_factory=dict)
    """Those of `known` that have other files or options."""
    same_files: set[int] = field(default_factory=set)
    removed: list[int] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)
    """Those of `known` that had been removed, and are back with the same files."""
    superseded: list[int] = field(default_factory=list)
    """Versions that entered while their bot's `returned` version was away."""
    still_broken: list[SkippedEntry] = field(default_factory=list)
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
        yield from (f"the bot {self.known[bot].name} is back" for bot in self.returned)
        for bot, entry in self.replaced.items():
            what = "options" if bot in self.same_files else "files"
            yield f"the {what} of {entry.name} have changed"
        yield from (f"the bot {old} is now called {new}" for old, new in self.renamed.items())
        yield from (f"the bot {self.plan.bots[bot].name} is gone" for bot in self.removed)


def between(plan: Plan, line_up: LineUp, private: Collection[Path], *, updating: bool) -> Changes:
    """Compare a line-up with the run's. Only `updating` retries what this machine once failed."""
    read = {entry.name: inspect_entry(entry, private, set()) for entry in line_up.everyone}
    digests = {name: each.hash for name, each in read.items()}
    place_of, found = entry_matching.places(plan, line_up.everyone, digests), Changes(plan)
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    for entry in line_up.everyone:
        place, now = place_of.get(entry.name), read[entry.name]
        if (removed := _removed_version(found, entry, now, place_of)) is not None:
            found.superseded += [] if place is None else [place]
            found.returned.append(place := removed)
        before = None if place is None else plan.bots[place]
        if before and isinstance(now, SkippedEntry) and before.name not in read:
            # A bot.yaml that can't be read gives no name.
            entry = replace(entry, name=before.name)
        if place is not None:
            found.known[place] = entry
        tried = broken.get(entry.name)
        if place is not None and before and _has_files_of(before, now):
            found.same_files.add(place)
            if before.options == entry.options:
                continue
        if tried and tried.hash == now.hash and not (updating and _may_work_now(tried, entry)):
            found.still_broken.append(tried)
        elif place is not None:
            found.replaced[place] = entry
        else:
            found.added.append(entry)
    listed = {*found.known, *found.superseded}
    found.removed = [n for n in plan.playing if n not in listed and not plan.bots[n].is_house]
    return found


def _removed_version(
    found: Changes, entry: Entry, now: BotVersion | SkippedEntry, place_of: dict[str, int]
) -> int | None:
    """Finds the place of the removed version that this entry brings back, if there is one.

    Only the same files do. A bot that was thrown out for cheating and enters other files must
    not bring its old games back with it.
    """
    plan, place = found.plan, place_of.get(entry.name)
    if not entry.ranked or (place is not None and _has_files_of(plan.bots[place], now)):
        return None
    # All versions of one name are one entrant's, so each name can go to only one entry.
    taken = {plan.bots[n].name for n in (*place_of.values(), *found.returned)}
    # These may be a new version that could not play, while the one before it stood.
    last_listed = {each.name: each.hash for each in plan.withdrawn}
    candidates = [
        (n, bot)
        for n in plan.restorable
        if entry_matching.is_same_bot(bot := plan.bots[n], entry)
        and (bot.name not in taken if place is None else bot.name == plan.bots[place].name)
    ]
    same = [n for n, bot in candidates if _has_files_of(bot, now)]
    same += [n for n, bot in candidates if last_listed.get(bot.name) == now.hash]
    return same[0] if same else None


def _has_files_of(before: BotVersion, now: BotVersion | SkippedEntry) -> bool:
    return before.hash == now.hash or _same_built_in(before, now)


def _same_built_in(before: BotVersion, now: BotVersion | SkippedEntry) -> bool:
    """Upgrading arena is no entrant's new version. The run plays on with its own copy."""
    return before.builtin and isinstance(now, BotVersion) and now.builtin and now.run == before.run


def _may_work_now(tried: SkippedEntry, entry: Entry) -> bool:
    return tried.hosts or tried.options != entry.options
