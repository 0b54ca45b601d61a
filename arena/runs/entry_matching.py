"""Match entries to a run's bots. A mistake would discard games, or credit them to someone else."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from arena.config.competitions import was_handed_in
from arena.entries.entry import Entry, entry_key, name_key
from arena.store.plan import BotVersion, Plan, SkippedEntry

_Id = TypeVar("_Id")


class _Identity(NamedTuple):
    name: str
    requested_name: str
    """The name without the `(file name)` suffix that is added to resolve a name clash."""
    source: str
    hash: str
    options: str
    author: str
    id: str
    entry: str
    """The key on a competition's roster, if the bot has one."""


_Rule = Callable[[_Identity], Hashable]
# Each rule gives a key to match by, or a false value if it does not apply. Most reliable first.
_RULES: list[_Rule] = [
    lambda bot: bot.entry,
    lambda bot: bot.source and (bot.name, bot.source),
    lambda bot: bot.source and (bot.requested_name, bot.source, bot.options),
    lambda bot: bot.hash and (bot.requested_name, bot.hash, bot.options),
    lambda bot: (bot.requested_name, bot.author, bot.id),
    lambda bot: bot.name,
    lambda bot: bot.source and (bot.source, bot.options),
]


def match_entries(
    plan: Plan, entries: Sequence[Entry], hashes: Mapping[str, str]
) -> dict[str, int]:
    """Map each entry's name to the index of the bot that it is, or is a new version of."""
    matches = {plan.bots[index].name: index for index in plan.field}
    listed = {entry.name for entry in entries}
    built_in = {entry.name for entry in entries if entry.builtin}
    bots = {index: plan.bots[index] for index in plan.active}
    bots = {index: bot for index, bot in bots.items() if bot.name in built_in or not bot.is_house}
    old = {n: _identify(bot, _base_name(bot, listed), bot.hash) for n, bot in bots.items()}
    new = {
        e.name: _identify(e, e.requested_name or e.name, hashes[e.name])
        for e in entries
        if e.ranked
    }
    keys = {each.entry for each in new.values()}
    for index, bot in bots.items():
        # A bot that played before it was on the roster has the key that its name gave it.
        if was_handed_in(bot) and entry_key(bot) in keys:
            old[index] = old[index]._replace(entry=entry_key(bot))
    for rule in _RULES:
        before, now = _unique_keys(old, rule), _unique_keys(new, rule)
        for key in before.keys() & now.keys():
            index, name = before[key], now[key]
            free = name not in matches and index not in matches.values()
            if free and not _owners_differ(old[index], new[name]):
                matches[name] = index
    return matches


def is_same_bot(bot: BotVersion, entry: Entry) -> bool:
    """Tell whether an entry has a removed bot's key, or its name or path and no other owner."""
    if was_handed_in(bot) and entry_key(bot) == entry.hand_in.entry:
        return True
    same_path = bool(bot.hand_in.source) and bot.hand_in.source == entry.hand_in.source
    return (same_path or bot.name == entry.name) and not have_other_owners(bot, entry)


def have_other_owners(one: BotVersion | SkippedEntry, other: Entry) -> bool:
    return _owners_differ(_identify(one, "", ""), _identify(other, "", ""))


def _owners_differ(one: _Identity, other: _Identity) -> bool:
    """Tell whether the owners differ. A changed author of the same file may be a respelling."""
    if one.entry and other.entry:
        return one.entry != other.entry
    if one.id and other.id:
        return one.id != other.id
    named = bool(one.author and other.author)
    return named and one.author != other.author and one.source != other.source


def _base_name(bot: BotVersion, listed: set[str]) -> str:
    stem = re.sub(r" \(.*\)$", "", bot.name)
    return stem if stem in listed and bot.name not in listed else bot.name


def _identify(bot: Entry | BotVersion | SkippedEntry, wanted: str, digest: str) -> _Identity:
    what = bot.hand_in.source, digest, repr(bot.options)
    return _Identity(
        bot.name, wanted, *what, name_key(bot.author), bot.hand_in.id, bot.hand_in.entry
    )


def _unique_keys(everyone: dict[_Id, _Identity], rule: _Rule) -> dict[Hashable, _Id]:
    """Map each key that the rule gives for exactly one bot to that bot."""
    keys = {who: rule(identity) for who, identity in everyone.items()}
    uses = Counter(keys.values())
    return {key: who for who, key in keys.items() if key and uses[key] == 1}
