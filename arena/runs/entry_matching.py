"""Which bot of a run each entry is. A mistake here would void games, or hand them to a stranger."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from arena.entries.entry import Entry, name_key
from arena.store.plan import BotVersion, Plan, SkippedEntry

_Who = TypeVar("_Who")


class _Marks(NamedTuple):
    name: str
    wanted: str
    """Where two entries claim one name, a bot plays as `NAME (its file)`. This is that NAME."""
    source: str
    hash: str
    options: str
    author: str
    id: str


# The surest first. Each gives nothing where it does not apply.
_CLUES: list[Callable[[_Marks], Hashable]] = [
    lambda bot: bot.source and (bot.name, bot.source),
    lambda bot: bot.source and (bot.wanted, bot.source, bot.options),
    lambda bot: bot.hash and (bot.wanted, bot.hash, bot.options),
    lambda bot: (bot.wanted, bot.author, bot.id),
    lambda bot: bot.name,
    lambda bot: bot.source and (bot.source, bot.options),
]


def places(plan: Plan, entries: Sequence[Entry], hashes: Mapping[str, str]) -> dict[str, int]:
    """By an entry's name, the place of the bot that it is, or is a new version of."""
    found = {plan.bots[place].name: place for place in plan.field}
    listed = {entry.name for entry in entries}
    own = {entry.name for entry in entries if entry.builtin}
    bots = {place: plan.bots[place] for place in plan.active}
    bots = {place: bot for place, bot in bots.items() if bot.name in own or not bot.is_house}
    old = {n: _marks(bot, _wanted(bot, listed), bot.hash) for n, bot in bots.items()}
    new = {e.name: _marks(e, e.wanted or e.name, hashes[e.name]) for e in entries if e.ranked}
    for clue in _CLUES:
        before, now = _alone(old, clue), _alone(new, clue)
        for key in before.keys() & now.keys():
            place, name = before[key], now[key]
            free = name not in found and place not in found.values()
            if free and not _strangers(old[place], new[name]):
                found[name] = place
    return found


def is_same_bot(bot: BotVersion, entry: Entry) -> bool:
    """Says whether an entry has the name or the path of a bot that left, and no other owner."""
    same_path = bool(bot.hand_in.source) and bot.hand_in.source == entry.hand_in.source
    return (same_path or bot.name == entry.name) and not are_strangers(bot, entry)


def are_strangers(one: BotVersion | SkippedEntry, other: Entry) -> bool:
    return _strangers(_marks(one, "", ""), _marks(other, "", ""))


def _strangers(one: _Marks, other: _Marks) -> bool:
    """An author may be spelt anew, so that alone says nothing where the file is the same."""
    if one.id and other.id:
        return one.id != other.id
    named = bool(one.author and other.author)
    return named and one.author != other.author and one.source != other.source


def _wanted(bot: BotVersion, listed: set[str]) -> str:
    stem = re.sub(r" \(.*\)$", "", bot.name)
    return stem if stem in listed and bot.name not in listed else bot.name


def _marks(bot: Entry | BotVersion | SkippedEntry, wanted: str, digest: str) -> _Marks:
    what = bot.hand_in.source, digest, repr(bot.options)
    return _Marks(bot.name, wanted, *what, name_key(bot.author), bot.hand_in.id)


def _alone(
    everyone: dict[_Who, _Marks], clue: Callable[[_Marks], Hashable]
) -> dict[Hashable, _Who]:
    """By what the clue gives, those who share it with nobody."""
    keys = {who: clue(marks) for who, marks in everyone.items()}
    uses = Counter(keys.values())
    return {key: who for who, key in keys.items() if key and uses[key] == 1}
