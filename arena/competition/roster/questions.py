"""Word the questions about people whom arena can't tell apart."""

from collections.abc import Iterable, Sequence

from arena.common import shell
from arena.common.errors import InputError
from arena.competition.roster import identity
from arena.competition.roster.identity import Identity
from arena.competition.roster.matching import Match
from arena.competition.roster.people import Roster
from arena.store.competition_records import NameQuality, Person

_MAX_QUESTIONS = 20


def about_unmatched(roster: Roster, people: Iterable[Person]) -> str:
    """Return a question about each of these who may be somebody else, with a command for yes."""
    pairs = {
        (person.id, other.id): (person, other)
        for person in people
        for other in (roster.people[id] for id in person.may_be)
        if person.is_current and other.is_current and not roster.is_withdrawn(person)
    }
    if not pairs:
        return ""
    questions = [
        f"  Is {describe(person)} the same as {describe(other)}? {_answer(roster, other, person)}"
        for person, other in pairs.values()
    ]
    heading = "arena can't tell who these are, so each has a row of its own, marked `unmatched`."
    return f"{heading}\n{_shorten(questions)}"


def refuse_doubts(roster: Roster, found: Sequence[tuple[Identity, Match]]) -> None:
    """Raise InputError if anybody in a list may be on the roster under another name."""
    doubtful = [(each, match) for each, match in found if match.doubts]
    others = [person for _, match in doubtful for person in match.doubts]
    if any(person.name_quality == NameQuality.ANONYMOUS for person in others):
        raise InputError(
            "Nothing was changed: the roster has anonymous hand-ins, and arena can't tell whose "
            "they are. Once the course system shows the names, import its download again, and then "
            "give this list."
        )
    questions = []
    for each, match in doubtful:
        names = " or ".join(map(describe, match.doubts))
        if match.person:
            answer = _answer(roster, match.doubts[0], match.person)
            questions.append(f"  {each.name} is {match.person.name}. Also {names}? {answer}")
        else:
            questions.append(f"  Is {describe(each)} the same as {names}?")
    if questions:
        raise InputError(
            "Nothing was changed: arena can't tell whether these are on the roster already.\n"
            f"{_shorten(questions)}\n"
            "For the same person, make your list agree with the roster, or correct the roster's "
            "name with `arena roster --rename`. Otherwise add --add-doubtful: each then gets a "
            "row, and `arena roster --merge` can still join two."
        )


def roster_command(roster: Roster, *arguments: str) -> str:
    """Return an `arena roster` command for this competition, ready to paste."""
    return shell.format_command("arena", "roster", roster.db.competition, *arguments)


def describe(who: Identity | Person) -> str:
    """Return a name with the ids and the address that tell it from another."""
    details = ", ".join(filter(None, [*identity.shown_ids(who), who.email]))
    return f"{who.name} [{details}]" if details else who.name


def _answer(roster: Roster, keep: Person, other: Person) -> str:
    if "canvas" in map(identity.kind_of, identity.conflicts(keep.ids, other.ids)):
        return "If that is a group, give Canvas's group set to `arena roster --from`."
    return f"If so: {roster_command(roster, '--merge', keep.name, other.name)}"


def _shorten(questions: list[str]) -> str:
    shown = questions[:_MAX_QUESTIONS]
    if len(questions) > len(shown):
        shown.append(f"  And {len(questions) - len(shown):,} more.")
    return "\n".join(shown)
