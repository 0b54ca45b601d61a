"""Personal links, and the sessions that begin with them. Only hashes of secrets are stored."""

import hashlib
import re
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.competition import filing
from arena.competition.create import CONFIG
from arena.config import lineup, loading
from arena.entries.decoding import text_of
from arena.entries.entry import is_reserved, name_key, name_problem, tidy_name
from arena.errors import InputError, did_you_mean
from arena.limits import MB
from arena.progress import Progress
from arena.store.desk import Desk, Person, furnish
from arena.text import composed, listing, one_line

JOIN = "/join/"
"""A link is the site's address, this, and the secret."""
SESSION_S = 30 * 24 * 3600
MAX_PEOPLE = 1000
_SECRET_BYTES = 20
_ADDRESS = re.compile(r"(https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?)(/.*)?", re.IGNORECASE)
# A comma and a space may well be in one name.
_ANOTHER_COLUMN = re.compile(r"\t|[,;](\S|.*@)")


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
) -> list[Invitation]:
    """All or none. Whoever has a link keeps it, unless it is to be renewed."""
    filing.require_competition(competition, "")
    names = _tidied(names or ["organiser"] * organiser)
    address = address and _site_address(address)
    if not (organiser or renew):
        _refuse_names_of_bots(competition, names, progress)
    furnish(competition)
    with Desk(competition) as desk, desk.changing():
        address = address or desk.memo("address")
        if not address:
            raise InputError(
                "Give the address at which people will find the site, such as "
                "--url https://hearts.example.org, or --url http://127.0.0.1:8000 to try it out."
            )
        desk.keep_memo("address", address)
        known = {name_key(person.name): person for person in desk.people()}
        wanted = _to_be_linked(names, known, renew, organiser, progress)
        return [_linked(desk, n, known.get(name_key(n)), organiser, address) for n in wanted]


def names_in(path: Path) -> list[str]:
    """A name a line, as an editor or a spreadsheet saves one column."""
    try:
        with path.open("rb") as file:
            data = file.read(MB + 1)
    except OSError as error:
        raise InputError(f"Can't read the names in {path}: {error.strerror}.") from None
    text = text_of(data)
    if len(data) > MB or "\0" in text:
        raise InputError(f"{path} is no list of names. Save it as text, a name a line, under 1 MB.")
    cells = (line.strip().rstrip(",;").strip() for line in text.splitlines())
    names = [re.sub(r'^"(.*)"$', lambda m: m[1].replace('""', '"'), cell) for cell in cells]
    names = [name for name in names if name.strip() and not name.startswith(("#", "sep="))]
    if any(map(_ANOTHER_COLUMN.search, names)):
        raise InputError(f"{path} has several columns. Keep only the names, a name a line.")
    return names[1:] if names and name_key(names[0]) in ("name", "names") else names


def holder_of_link(desk: Desk, secret: str) -> Person | None:
    return desk.holder_of_link(_hashed(secret))


def begin_session(desk: Desk, secret: str) -> str | None:
    """Its own secret. None if the link has been renewed meanwhile."""
    session = secrets.token_hex(_SECRET_BYTES)
    with desk.changing():
        if not (person := holder_of_link(desk, secret)):
            return None
        desk.begin_session(person, _hashed(session), time.time() + SESSION_S)
        desk.record_sparingly(person.name, "opened their link")
    return session


def holder_of_session(desk: Desk, session: str) -> Person | None:
    return desk.holder_of_session(_hashed(session), time.time())


def end_session(desk: Desk, session: str) -> None:
    with desk.changing():
        desk.end_session(_hashed(session))


def _hashed(secret: str) -> str:
    """The secrets are random and long, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _linked(
    desk: Desk, name: str, known: Person | None, organiser: bool, address: str
) -> Invitation:
    secret = secrets.token_hex(_SECRET_BYTES)
    if known:
        person = replace(known, link=_hashed(secret), address=address)
        desk.end_sessions(person)
    else:
        person = Person(desk.next_id(Person), name, organiser, _hashed(secret), address)
    desk.put(person)
    role = "an organiser" if organiser else "an entrant"
    desk.record("arena invite", "renewed the link" if known else f"invited {role}", person.name)
    return Invitation(person.name, f"{address}{JOIN}{secret}")


def _tidied(given: Sequence[str]) -> list[str]:
    if not given:
        raise InputError("Name whom to invite, or give a file of names with --from.")
    names = [tidy_name(" ".join(composed(name).split())) for name in given]
    for name in names:
        if problem := name_problem(name):
            raise InputError(f"Nobody was invited: {problem}")
    uses = Counter(map(name_key, names))
    if twice := sorted({name for name in names if uses[name_key(name)] > 1}):
        raise InputError(
            f"These names stand twice: {listing(twice)}. Each person needs a name of their own, "
            "such as Ann Lee (2)."
        )
    return names


def _site_address(text: str) -> str:
    found = _ADDRESS.fullmatch(text.strip())
    if not found:
        raise InputError(
            f"--url must be an address such as https://hearts.example.org, not `{one_line(text)}`."
        )
    if found[4] not in (None, "/"):
        raise InputError(
            "The site needs a host name or a port of its own, since it would share its cookies "
            f"with all else there. Give --url with no path, such as {found[1]}."
        )
    return found[1].lower()


def _refuse_names_of_bots(competition: Path, names: list[str], progress: Progress) -> None:
    """An entry that was imported or submitted is its namesake's. Any other bot is nobody's."""
    taken, entries = set(), (competition / filing.ENTRIES).resolve()
    drawer = filing.Drawer(competition, dry_run=True)
    with suppress(InputError):
        line_up = loading.load(competition / CONFIG, awaiting=True).line_up
        for bot in line_up.everyone if line_up else ():
            if bot.baseline or bot.source.parent.resolve() != entries or not drawer.named(bot.name):
                taken.add(name_key(bot.name))
    if clashing := [name for name in names if is_reserved(name) or name_key(name) in taken]:
        raise InputError(
            f"These are the names of built-in bots or the config's own: {listing(clashing)}. "
            "Invite those people under other names."
        )
    if owners := [name for name in names if drawer.named(name)]:
        progress.say(f"An entry of their name is there already, and is theirs: {listing(owners)}.")


def _to_be_linked(
    names: list[str], known: dict[str, Person], renew: bool, organiser: bool, progress: Progress
) -> list[str]:
    old = [known[name_key(name)] for name in names if name_key(name) in known]
    new = [name for name in names if name_key(name) not in known]
    for person in old:
        if person.organiser != organiser:
            role = "an organiser: add" if person.organiser else "an entrant: leave out"
            raise InputError(f"{person.name} is {role} --organiser, or choose another name.")
    if renew and new:
        hint = did_you_mean(new[0], [person.name for person in known.values()])
        raise InputError(f"Not invited yet, so --renew has nothing to end: {listing(new)}.{hint}")
    if renew:
        return names
    already = (
        f"Invited already: {listing([person.name for person in old])}. A link can't be shown "
        "again; --renew gives a new one and ends the old."
    )
    if not new:
        raise InputError(already)
    entrants = sum(not person.organiser for person in known.values()) + len(new) * (not organiser)
    if len(known) + len(new) > MAX_PEOPLE:
        raise InputError(f"That passes the limit of {MAX_PEOPLE:,} people. Split the competition.")
    if entrants > lineup.MAX_BOTS:
        progress.warn(f"A run takes {lineup.MAX_BOTS} bots at most, and {entrants} are invited.")
    if old:
        progress.warn(already)
    return new
