"""Define the rows of a competition's database.

An entrant is a person who is in no team, or a team. An entrant has one entry in play. Each entry
has submissions, of which the last that was accepted counts.
"""

import enum
from typing import Literal

import msgspec

from arena.store.plan import HandIn, StoredStruct

Source = Literal["import", "site", "submit", "entries", "replaced"]
"""How a submission arrived. `entries` means that somebody put its file into that folder, and
`replaced` that it was in that one before the competition had a roster."""
Origin = Literal["list", "import", "submit", "entries"]
"""How arena knows of a person: from a class list or an invitation, or else by a submission."""

State = Literal[
    "waiting", "checking", "late", "failed", "passed", "filed", "overtaken", "withdrawn"
]
"""An upload's state. `passed` becomes `filed` once in the entries, and `overtaken` if replaced."""
UNCHECKED: tuple[State, ...] = ("waiting", "checking")


class NameQuality(enum.IntEnum):
    """How good a person's name is. A better name from a list or a download replaces it."""

    ANONYMOUS = 0
    SHORT = 1
    """A login, a file's name, or Canvas's `doejo` for Jo Doe."""
    FULL = 2
    CHOSEN = 3
    """The organiser gave it with `--rename`."""


class Person(StoredStruct, frozen=True):
    """A person or a team on the roster."""

    id: int
    """arena's own id, which never changes and is never used again."""
    name: str
    organiser: bool = False
    link: str = ""
    """The hash of their link's secret, if they are invited to the site."""
    address: str = ""
    """The site's address in this person's link."""
    deadline: str = ""
    """The person's own deadline, if it is later than everybody's."""
    withdrawn: bool = False
    ids: tuple[str, ...] = ()
    """Their ids in other systems, each as `kind:value`, such as `canvas:12`."""
    email: str = ""
    author: str = ""
    """Who their entry is from. That is their own name, unless the row is named after a bot."""
    name_quality: NameQuality = NameQuality.FULL
    other_names: tuple[str, ...] = ()
    """Earlier names and other spellings, by which lists and submissions still find them."""
    origin: Origin = "list"
    may_be: tuple[int, ...] = ()
    """The ids of the people whom this row may duplicate, which only the organiser can tell."""
    is_team: bool = False
    stood_alone: bool = False
    """Whether a team was an entrant before it had members, as a download's group may be."""
    former_members: tuple[int, ...] = ()
    """The members that a team had when it was removed or merged."""
    team: int = 0
    entry: str = ""
    """The key of the entry that plays for this entrant, if they have one."""
    merged_into: int = 0
    removed: bool = False

    @property
    def is_current(self) -> bool:
        return not (self.merged_into or self.removed)

    @property
    def is_entrant(self) -> bool:
        return self.is_current and not (self.organiser or self.team)


class EntryRecord(StoredStruct, frozen=True):
    """One bot with all its versions. After a merge, an entrant may own some that do not play."""

    id: int
    key: str
    """The permanent key by which labels and runs know the entry. See `entry_key`."""
    owner: int
    file: str = ""
    """The name that its file has in `entries/`, or last had."""
    placed: str = ""
    """The hash of the files that arena last wrote or saw there."""
    taken_out: bool = False
    """Whether somebody has deleted its file, which withdraws the entry."""


class Submission(StoredStruct, frozen=True):
    """One version of an entry, as it arrived."""

    source: Source
    hand_in: HandIn
    hash: str
    file: str = ""
    """The path of its zip within `site/`. Empty if an earlier release did not keep the files."""
    command: str = ""
    """What runs it, or "" if there is no plain way to run it."""
    problem: str = ""
    """Why its zip is empty, if its files could not be stored."""
    sender: str = ""
    """Whose files a download says these are, as `kind:value`."""
    order: int = 0
    """A number that is higher for a later hand-in, if the download says which is later."""
    dated: int = 0
    """The date of the downloaded files, in seconds since 1970, or 0 if that is not known."""
    upload: int = 0
    """The id of the upload, if it came through the site."""
    accepted: bool = False
    """Whether it became the one that counts. Otherwise it is only kept."""
    person: int = 0
    """The entrant for whom it was filed, who may since have joined a team or been merged."""
    entry: str = ""
    id: int = 0

    @property
    def has_canvas_order(self) -> bool:
        """Whether `order` is Canvas's count of uploads. The other systems give times."""
        return bool(self.order) and self.sender.startswith(("canvas", "anonymous"))


class Upload(StoredStruct, frozen=True):
    id: int
    person: int
    """The entrant: the sender, or the sender's team."""
    number: int
    """The upload's number among that entrant's uploads, from 1."""
    at: str
    folder: str
    files: tuple[str, ...]
    size: int
    """The size in bytes. Once the upload has passed, its unpacked size is added."""
    recent_uploads: int = msgspec.field(name="eagerness")
    """How many uploads that person had sent in the hour before."""
    state: State = "waiting"
    counts: bool = True
    """Whether it counts towards the day's quota."""
    hash: str = ""
    pace_s: float = 0.0
    """The seconds that the bot took in its check to start, and to think in one game."""
    provisional: bool = False
    """Whether the upload arrived while the config was invalid, so it may still become `late`."""
    machine_fault: bool = False
    """Whether the last check failed because something is missing on the site's machine."""
    earlier: tuple[int, ...] = ()
    """The entrants whose upload this was before a merge or a team took it over, in order."""

    @property
    def is_accepted(self) -> bool:
        return self.state in ("passed", "filed", "overtaken")


class FinalRequest(StoredStruct, frozen=True):
    id: int
    top: int
    """How many entrants qualify, or 0 for all."""
    games: int
    """The number of games for each bot, or 0 for as many as the config gives."""
    run: str
    """The name of the final's folder in `results`."""
    state: Literal["ordered", "played", "set aside"] = "ordered"


class Event(StoredStruct, frozen=True):
    at: str
    who: str
    """The person's name, or "" for the site's automatic actions."""
    what: str
    whom: str = ""
