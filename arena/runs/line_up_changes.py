"""Find how a config's line-up differs from the one that a run has."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.host.entry_installation import inspect_entry
from arena.runs import entry_matching
from arena.store.plan import BotVersion, Plan, SkippedEntry


@dataclass
class Changes:
    """The differences between the bots of a run's `plan` and a config's `line_up`."""

    plan: Plan
    line_up: LineUp
    known: dict[int, Entry] = field(default_factory=dict)
    """The current entry of each bot that is still listed or is back, by bot index."""
    added: list[Entry] = field(default_factory=list)
    replaced: dict[int, Entry] = field(default_factory=dict)
    """The `known` bots whose files or options have changed."""
    same_files: set[int] = field(default_factory=set)
    removed: list[int] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)
    """The `known` bots that were removed, and are back with the same files."""
    superseded: list[int] = field(default_factory=list)
    """The versions that entered while their bot's `returned` version was removed."""
    still_broken: list[SkippedEntry] = field(default_factory=list)
    """The entries and new versions that failed before, and have not changed."""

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
            if entry.name in skipped:
                yield f"the files of {entry.name} have changed"
            else:
                yield f"the bot {entry.name} is new"
        yield from (f"the bot {self.known[bot].name} is back" for bot in self.returned)
        for bot, entry in self.replaced.items():
            what = "options" if bot in self.same_files else "files"
            yield f"the {what} of {entry.name} have changed"
        yield from (f"the bot {old} is now called {new}" for old, new in self.renamed.items())
        yield from (f"the bot {self.plan.bots[bot].name} is gone" for bot in self.removed)


def compare(
    plan: Plan,
    line_up: LineUp,
    private: Collection[Path],
    *,
    updating: bool,
    retry_all: bool = False,
) -> Changes:
    """Compare a line-up with the run's.

    `updating` retries the entries that failed for a machine fault, and `retry_all` all that failed.
    """
    inspected = {entry.name: inspect_entry(entry, private, set()) for entry in line_up.everyone}
    digests = {name: each.hash for name, each in inspected.items()}
    index_of = entry_matching.match_entries(plan, line_up.everyone, digests)
    changes = Changes(plan, line_up)
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    for entry in line_up.everyone:
        index, now = index_of.get(entry.name), inspected[entry.name]
        if (removed := _find_removed_version(changes, entry, now, index_of)) is not None:
            changes.superseded += [] if index is None else [index]
            changes.returned.append(index := removed)
        before = None if index is None else plan.bots[index]
        if before and isinstance(now, SkippedEntry) and before.name not in inspected:
            # Keep the old name, since an unreadable bot.yaml provides none.
            entry = replace(entry, name=before.name)
        if index is not None:
            changes.known[index] = entry
        failed = broken.get(entry.name)
        if index is not None and before and _has_same_files(before, now):
            changes.same_files.add(index)
            if before.options == entry.options:
                continue
        retry = updating and failed and (failed.machine_fault or failed.options != entry.options)
        if failed and failed.hash == now.hash and not (retry or retry_all):
            changes.still_broken.append(failed)
        elif index is not None:
            changes.replaced[index] = entry
        else:
            changes.added.append(entry)
    listed = {*changes.known, *changes.superseded}
    changes.removed = [n for n in plan.playing if n not in listed and not plan.bots[n].is_house]
    return changes


def _find_removed_version(
    changes: Changes, entry: Entry, now: BotVersion | SkippedEntry, index_of: dict[str, int]
) -> int | None:
    """Return the index of the removed version that this entry restores, if there is one.

    The files must be identical. A bot removed for cheating that submits other files must not
    bring its old games back with it.
    """
    plan, index = changes.plan, index_of.get(entry.name)
    if not entry.ranked or (index is not None and _has_same_files(plan.bots[index], now)):
        return None
    # Match each name to one entry only, since all versions with a name belong to one entrant.
    taken = {plan.bots[n].name for n in (*index_of.values(), *changes.returned)}
    # Also match the last listed files, which may be a rejected version that never played.
    last_listed = {each.name: each.hash for each in plan.withdrawn}
    candidates = [
        (n, bot)
        for n in plan.restorable
        if entry_matching.is_same_bot(bot := plan.bots[n], entry)
        and (bot.name not in taken if index is None else bot.name == plan.bots[index].name)
    ]
    same = [n for n, bot in candidates if _has_same_files(bot, now)]
    same += [n for n, bot in candidates if last_listed.get(bot.name) == now.hash]
    return same[0] if same else None


def _has_same_files(before: BotVersion, now: BotVersion | SkippedEntry) -> bool:
    # Upgrading arena makes no new version of a built-in bot. The run keeps its own copy.
    same_built_in = isinstance(now, BotVersion) and now.builtin and now.run == before.run
    return before.hash == now.hash or (before.builtin and same_built_in)
