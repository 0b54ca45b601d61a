"""Create personal links, and the sessions that begin with them. Only their hashes are stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from arena.common.errors import HostError, InputError
from arena.common.progress import Progress
from arena.common.text import join_words, one_line
from arena.competition import sync
from arena.competition.class_lists import typed
from arena.competition.roster import changes, enrolment, identity, people, table
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.config import lineup, loading
from arena.config.competitions import CONFIG, require_competition
from arena.entries.entry import is_reserved, name_key
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Person

JOIN = "/join/"
"""The path between the site's address and the secret in a personal link."""
SESSION_S = 30 * 24 * 3600
MAX_LINKS = 1000
_SECRET_BYTES = 20
_ADDRESS = re.compile(r"(https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?)(/.*)?", re.IGNORECASE)
_LIST_FILE = re.compile(r"(?i).+\.(csv|tsv|txt|xlsx?)")
_BY = "arena invite"


class Invitation(NamedTuple):
    name: str
    link: str


def invite(
    competition: Path,
    names: Sequence[str | Identity],
    address: str | None,
    progress: Progress,
    *,
    renew: bool = False,
    organiser: bool = False,
    add_doubtful: bool = False,
    deliver: Callable[[list[Invitation]], None] = lambda invitations: None,
) -> list[Invitation]:
    """Invite all of these people or none. With no names, invite whoever on the roster has no link.

    Existing links are kept unless `renew` is set. A link can't be shown again, so the links are
    stored only after `deliver` has written them.
    """
    require_competition(competition)
    given = [_identify(each) for each in names or (["organiser"] if organiser else [])]
    address = address and _parse_address(address)
    with sync.open_roster(competition) as db, ExitStack() as transaction:
        roster = transaction.enter_context(people.changing(db))
        uninvited = [] if given or renew else _list_uninvited(roster)
        if not (given or uninvited):
            raise InputError("Name whom to invite, or give a class list with --from.")
        address = address or db.get_value("address")
        if not address:
            raise InputError(
                "Give the address at which people will find the site, such as "
                "--url https://hearts.example.org, or --url http://127.0.0.1:8000 to try it out."
            )
        db.set_value("address", address)
        if not given:
            wanted = uninvited
        elif renew:
            wanted = _find_to_renew(roster, given, organiser, progress)
        elif organiser:
            wanted = _without_links(roster, _add_organisers(roster, given), progress)
        else:
            wanted = _add_entrants(roster, given, add_doubtful, progress)
        invitations = [_create_link(roster, person, address) for person in wanted]
        _check_limits(roster, progress)
        deliver(invitations)
        try:
            transaction.close()
        except HostError as error:
            raise HostError(
                f"The links just printed were not stored, so none works. {error}"
            ) from None
    return invitations


def find_by_link(db: CompetitionDatabase, secret: str) -> Person | None:
    return db.find_by_link(_hash(secret))


def new_session() -> str:
    """Generate the secret of a session, for a cookie."""
    return secrets.token_hex(_SECRET_BYTES)


def begin_session(db: CompetitionDatabase, secret: str, session: str) -> Person | None:
    """Sign in the holder of a link. Return None if the link has been renewed meanwhile."""
    with db.transaction():
        if person := find_by_link(db, secret):
            db.begin_session(person, _hash(session), time.time() + SESSION_S)
            db.record_once_a_minute(person, "opened their link")
    return person


def find_by_session(db: CompetitionDatabase, session: str) -> Person | None:
    return db.find_by_session(_hash(session), time.time())


def end_session(db: CompetitionDatabase, session: str) -> None:
    with db.transaction():
        db.end_session(_hash(session))


def _hash(secret: str) -> str:
    """Hash a secret. The secrets are random and long, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _create_link(roster: Roster, person: Person, address: str) -> Invitation:
    """Give a person a new link, and end any that they had, also under a merged name."""
    secret, had_link = secrets.token_hex(_SECRET_BYTES), roster.has_link(person)
    for id in roster.merged_ids(person) if had_link else ():
        roster.db.end_sessions(roster.update(roster.people[id], link=""))
    roster.update(person, link=_hash(secret), address=address)
    role = "an organiser" if person.organiser else "an entrant"
    roster.db.record(_BY, "renewed the link" if had_link else f"invited {role}", person.name)
    return Invitation(person.name, f"{address}{JOIN}{secret}")


def _parse_address(text: str) -> str:
    if not (match := _ADDRESS.fullmatch(text.strip())):
        raise InputError(
            f"--url must be an address such as https://hearts.example.org, not `{one_line(text)}`."
        )
    if match[4] not in (None, "/"):
        raise InputError(
            "The site needs a host name or a port of its own, since it would share its cookies "
            f"with all else there. Give --url with no path, such as {match[1]}."
        )
    return match[1].lower()


def _identify(given: str | Identity) -> Identity:
    if isinstance(given, Identity):
        return given
    if _LIST_FILE.fullmatch(given):
        raise InputError(f"{one_line(given)} looks like a file. To invite its people, add --from.")
    return typed.identify(given)


def _list_uninvited(roster: Roster) -> list[Person]:
    rows = (row for row in table.list_rows(roster) if row.status not in ("unmatched", "withdrawn"))
    return [row.person for row in rows if not row.is_invited]


def _add_organisers(roster: Roster, given: list[Identity]) -> list[Person]:
    organisers = []
    for each in enrolment.number_namesakes(given):
        name = changes.typed_name(each.name)
        person = roster.named(name) or roster.add(name, organiser=True, email=each.email)
        if not person.organiser:
            raise InputError(f"{person.name} is an entrant already. {_namesake_hint(roster, name)}")
        organisers.append(person)
    return organisers


def _add_entrants(
    roster: Roster, given: list[Identity], add_doubtful: bool, progress: Progress
) -> list[Person]:
    """Put these people on the roster, and return those who need a link."""
    typed_names = [changes.typed_name(each.name) for each in given if not identity.ids_of(each)]
    for name in typed_names:
        if (person := roster.named(name)) and person.organiser:
            raise InputError(
                f"{person.name} is an organiser already. {_namesake_hint(roster, name)}"
            )
    _refuse_names_of_bots(roster, typed_names)
    enrolled = enrolment.add_list(roster, given, add_doubtful, _BY, progress)
    everyone = [roster.people[id] for id in dict.fromkeys(each.id for each in enrolled)]
    wanted = _without_links(roster, everyone, progress)
    guessed = {
        each.id for each in enrolled if each.match.person and not identity.ids_of(each.given)
    }
    if owners := [p.name for p in wanted if p.id in guessed and roster.entrant_of(p).entry]:
        progress.say(
            f"An entry of their name is there already, so give each of these links only to whoever "
            f"handed it in: {join_words(owners)}. {_namesake_hint(roster, owners[0])}"
        )
    return wanted


def _without_links(roster: Roster, everyone: list[Person], progress: Progress) -> list[Person]:
    """Return those who have no link yet. Raise InputError if there is nobody."""
    if old := [person for person in everyone if roster.has_link(person)]:
        already = (
            f"Invited already, and their links still work: {join_words([p.name for p in old])}. "
            f"{_namesake_hint(roster, old[0].name)}"
        )
        if len(old) == len(everyone):
            raise InputError(already)
        progress.warn(already)
    return [person for person in everyone if not roster.has_link(person)]


def _namesake_hint(roster: Roster, name: str) -> str:
    free = roster.free_name(named.name if (named := roster.named(name)) else name)
    return f'For another person of the same name, add a number: invite "{free}".'


def _refuse_names_of_bots(roster: Roster, names: list[str]) -> None:
    """Refuse the name of a built-in or configured bot. The name of an entrant's is allowed."""
    taken = set()
    with suppress(InputError):
        line_up = loading.load(roster.db.competition / CONFIG, allow_empty=True).line_up
        for bot in line_up.everyone if line_up else ():
            if bot.baseline or not (bot.hand_in.entry and roster.named(bot.name)):
                taken.add(name_key(bot.name))
    if clashing := [name for name in names if is_reserved(name) or name_key(name) in taken]:
        raise InputError(
            f"These are the names of built-in bots or the config's own: {join_words(clashing)}. "
            "Invite those people under other names."
        )


def _find_to_renew(
    roster: Roster, given: list[Identity], organiser: bool, progress: Progress
) -> list[Person]:
    """Return these people, each of whom must have a link to replace."""
    found = []
    for each, match in enrolment.find(roster, enrolment.number_namesakes(given)):
        person = (
            match.person if identity.ids_of(each) and not organiser else roster.named(each.name)
        )
        if not person and each.has_namesake:
            raise InputError(
                f"No link was renewed: a name is listed twice, and nobody is {each.name}."
            )
        found.append((each.name, person if person and roster.has_link(person) else None))
    if new := [name for name, person in found if not person]:
        raise InputError(
            f"Not invited yet, so --renew has nothing to end: {join_words(new)}. For a new person, "
            "leave out --renew. Otherwise give the name as `arena roster` has it."
        )
    wanted = {person.id: person for _, person in found if person}
    for person in wanted.values():
        if person.organiser != organiser:
            role = "an organiser: add" if person.organiser else "an entrant: leave out"
            raise InputError(f"{person.name} is {role} --organiser to renew that person's link.")
        start = f"{name_key(person.name)} ("
        if others := [p.name for p in roster.current() if name_key(p.name).startswith(start)]:
            progress.warn(f"The link of {person.name} must not go to {join_words(others)}.")
    return list(wanted.values())


def _check_limits(roster: Roster, progress: Progress) -> None:
    invited = [person for person in roster.current() if person.link]
    if len(invited) > MAX_LINKS:
        raise InputError(f"That exceeds the limit of {MAX_LINKS:,} links. Split the competition.")
    entrants = len({roster.entrant_of(person).id for person in invited if not person.organiser})
    if entrants > lineup.MAX_BOTS:
        progress.warn(f"A run takes {lineup.MAX_BOTS} bots at most, and {entrants} are invited.")
