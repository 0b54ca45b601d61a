"""Create personal links, and the sessions that begin with them. Only their hashes are stored."""

import hashlib
import itertools
import re
import secrets
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common.errors import HostError, InputError
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.common.text import join_words, one_line, to_nfc
from arena.competition.entry_store import EntryStore, require_competition
from arena.config import lineup, loading
from arena.config.competitions import CONFIG, ENTRIES
from arena.entries.entry import is_reserved, name_key, name_problem, tidy_name
from arena.entries.text_decoding import decode_text
from arena.store.competition_database import CompetitionDatabase, Person, create_database

JOIN = "/join/"
"""The path between the site's address and the secret in a personal link."""
SESSION_S = 30 * 24 * 3600
MAX_PEOPLE = 1000
_SECRET_BYTES = 20
_ADDRESS = re.compile(r"(https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?)(/.*)?", re.IGNORECASE)
# Matches a column separator. A comma and a space, as in `Lee, Ann`, can be part of a name.
_ANOTHER_COLUMN = re.compile(r"\t|[,;](\S|.*@)")
# A comment, Excel's note of its separator, or a Markdown fence. `#1 Fans` is a name.
_NOT_A_NAME = re.compile(r"#(?!\d)|sep=|```")
_HEADERS = ("name", "names")
_People = dict[str, Person]
"""Everyone who is invited, by `name_key`."""


class Invitation(NamedTuple):
    name: str
    link: str


def invite(
    competition: Path,
    names: Sequence[str],
    address: str | None,
    progress: Progress,
    *,
    renew: bool = False,
    organiser: bool = False,
    deliver: Callable[[list[Invitation]], None] = lambda invitations: None,
) -> list[Invitation]:
    """Invite all of these people or none. Existing links are kept unless `renew` is set.

    A link can't be shown again, so the links are stored only after `deliver` has written them.
    """
    require_competition(competition)
    if not (names or organiser):
        raise InputError("Name whom to invite, or give a file of names with --from.")
    given = [tidy_name(" ".join(to_nfc(name).split())) for name in names or ["organiser"]]
    names = _number_duplicates(given)
    address = address and _parse_address(address)
    store = EntryStore(competition, dry_run=True)
    if not (organiser or renew):
        _refuse_names_of_bots(competition, store, names)
    entries = store.names_in_use()
    create_database(competition)
    with CompetitionDatabase(competition) as db, ExitStack() as transaction:
        transaction.enter_context(db.transaction())
        address = address or db.get_value("address")
        if not address:
            raise InputError(
                "Give the address at which people will find the site, such as "
                "--url https://hearts.example.org, or --url http://127.0.0.1:8000 to try it out."
            )
        db.set_value("address", address)
        known = {name_key(person.name): person for person in db.people()}
        if renew:
            wanted = _names_to_renew(given, known, organiser, progress)
        else:
            _require_clear_owners(given, names, {k: entries[k] for k in entries.keys() - known})
            wanted = _names_to_add(names, known, entries, organiser, progress)
            for listed, name in zip(given, names, strict=True):
                if name != listed and name in wanted:
                    progress.warn(f"{listed} is listed more than once, so one of them is {name}.")
        invitations = [
            _create_link(db, n, known.get(name_key(n)), organiser, address) for n in wanted
        ]
        deliver(invitations)
        try:
            transaction.close()
        except HostError as error:
            raise HostError(
                f"The links just printed were not stored, so none works. {error}"
            ) from None
    return invitations


def read_names(path: Path) -> list[str]:
    """Read a file with one name on each line, as an editor or a spreadsheet saves one column."""
    try:
        with path.open("rb") as file:
            data = file.read(MB + 1)
    except OSError as error:
        raise InputError(f"Can't read the names in {path}: {error.strerror}.") from None
    text = decode_text(data)
    if len(data) > MB or "\0" in text:
        raise InputError(f"{path} is no list of names. Save it as text, a name a line, under 1 MB.")
    cells = (line.strip().rstrip(",;").strip() for line in text.splitlines())
    names = [re.sub(r'^"(.*)"$', lambda m: m[1].replace('""', '"'), cell) for cell in cells]
    names = [name for name in names if name.strip() and not _NOT_A_NAME.match(name)]
    if any(map(_ANOTHER_COLUMN.search, names)):
        raise InputError(f"{path} has several columns. Keep only the names, a name a line.")
    if any(name_key(name) in _HEADERS for name in names[1:]):
        raise InputError(
            f"{path} has lines above its header, from `{one_line(names[0])}` on. Keep only the "
            "names, a name a line."
        )
    if broken := [name for name in names if name.startswith('"') and name.count('"') % 2]:
        raise InputError(
            f"In {path}, the name `{one_line(broken[0])}` has no closing quote. Put each name on "
            "one line."
        )
    return names[1:] if names and name_key(names[0]) in _HEADERS else names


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
            db.record_once_a_minute(person.name, "opened their link")
    return person


def find_by_session(db: CompetitionDatabase, session: str) -> Person | None:
    return db.find_by_session(_hash(session), time.time())


def end_session(db: CompetitionDatabase, session: str) -> None:
    with db.transaction():
        db.end_session(_hash(session))


def _hash(secret: str) -> str:
    """Hash a secret. The secrets are random and long, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _create_link(
    db: CompetitionDatabase, name: str, known: Person | None, organiser: bool, address: str
) -> Invitation:
    secret = secrets.token_hex(_SECRET_BYTES)
    if known:
        person = replace(known, link=_hash(secret), address=address)
        db.end_sessions(person)
    else:
        person = Person(db.next_id(Person), name, organiser, _hash(secret), address)
    db.put(person)
    role = "an organiser" if organiser else "an entrant"
    db.record("arena invite", "renewed the link" if known else f"invited {role}", person.name)
    return Invitation(person.name, f"{address}{JOIN}{secret}")


def _number_duplicates(given: list[str]) -> list[str]:
    """Number repeated names, as in `Ann Lee (2)`. The same list always gives the same names."""
    taken, seen, names = set(map(name_key, given)), set(), []
    for listed in given:
        name = _free_name(listed, taken) if name_key(listed) in seen else listed
        if problem := name_problem(name):
            raise InputError(f"Nobody was invited: {problem}")
        seen.add(name_key(name))
        taken.add(name_key(name))
        names.append(name)
    return names


def _free_name(name: str, taken: Collection[str]) -> str:
    options = (f"{name} ({number})" for number in itertools.count(2))
    return next(option for option in options if name_key(option) not in taken)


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


def _refuse_names_of_bots(competition: Path, store: EntryStore, names: list[str]) -> None:
    """Refuse the name of a built-in or configured bot. An existing entry's name is allowed."""
    taken, entries = set(), (competition / ENTRIES).resolve()
    with suppress(InputError):
        line_up = loading.load(competition / CONFIG, allow_empty=True).line_up
        for bot in line_up.everyone if line_up else ():
            is_entry = bot.source.parent.resolve() == entries and store.find_by_name(bot.name)
            if bot.baseline or not is_entry:
                taken.add(name_key(bot.name))
    if clashing := [name for name in names if is_reserved(name) or name_key(name) in taken]:
        raise InputError(
            f"These are the names of built-in bots or the config's own: {join_words(clashing)}. "
            "Invite those people under other names."
        )


def _require_clear_owners(given: list[str], names: list[str], unclaimed: dict[str, str]) -> None:
    """Raise InputError if an existing entry could belong to several people of the same name."""
    for listed in {listed for listed, name in zip(given, names, strict=True) if listed != name}:
        if entries := sorted(name for name in unclaimed.values() if _is_namesake(name, listed)):
            raise InputError(
                f"Nobody was invited: {listed} is listed more than once, and arena can't tell who "
                f"handed in {join_words(entries)}. List the owner of each entry under that entry's "
                f"name, and any other person as {_free_name(listed, unclaimed)}."
            )


def _is_namesake(other: str, name: str) -> bool:
    """Tell whether `other` is this name, with or without a number or an id in brackets."""
    return bool(re.fullmatch(rf"{re.escape(name_key(name))}( \(.+\))?", name_key(other)))


def _names_to_renew(
    names: list[str], known: _People, organiser: bool, progress: Progress
) -> list[str]:
    """Check that each of these people has a link to replace, and return their names."""
    if new := [name for name in names if name_key(name) not in known]:
        raise InputError(
            f"Not invited yet, so --renew has nothing to end: {join_words(new)}. For a new person, "
            "leave out --renew. Otherwise give the name as the organiser's page has it."
        )
    names = _number_duplicates(names)
    for name in names:
        if not (person := known.get(name_key(name))):
            raise InputError(f"No link was renewed: a name is listed twice, and nobody is {name}.")
        if person.organiser != organiser:
            role = "an organiser: add" if person.organiser else "an entrant: leave out"
            raise InputError(f"{person.name} is {role} --organiser to renew that person's link.")
        if others := [p.name for p in known.values() if p != person and _is_namesake(p.name, name)]:
            progress.warn(f"The link of {person.name} must not go to {join_words(others)}.")
    return names


def _names_to_add(
    names: list[str], known: _People, entries: Collection[str], organiser: bool, progress: Progress
) -> list[str]:
    """Return the names that have no account yet, with a hint about duplicate names."""
    old = [known[name_key(name)] for name in names if name_key(name) in known]
    new = [name for name in names if name_key(name) not in known]

    def namesake_hint(name: str) -> str:
        free = _free_name(name, {*known, *entries, *map(name_key, names)})
        return f'For another person of the same name, add a number: invite "{free}".'

    for person in old:
        if person.organiser != organiser:
            role = "an organiser" if person.organiser else "an entrant"
            raise InputError(f"{person.name} is {role} already. {namesake_hint(person.name)}")
    entrants = sum(not person.organiser for person in known.values()) + len(new) * (not organiser)
    if len(known) + len(new) > MAX_PEOPLE:
        raise InputError(f"That exceeds the limit of {MAX_PEOPLE:,} people. Split the competition.")
    if old:
        already = (
            f"Invited already, and their links still work: {join_words([p.name for p in old])}. "
            f"{namesake_hint(old[0].name)}"
        )
        if not new:
            raise InputError(already)
        progress.warn(already)
    if entrants > lineup.MAX_BOTS:
        progress.warn(f"A run takes {lineup.MAX_BOTS} bots at most, and {entrants} are invited.")
    if owners := [name for name in new if name_key(name) in entries and not organiser]:
        progress.say(
            f"An entry of their name is there already, so give each of these links only to whoever "
            f"handed it in: {join_words(owners)}. {namesake_hint(owners[0])}"
        )
    return new
