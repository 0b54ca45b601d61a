"""Split a class's export into one submission per person. docs/importing.md lists the formats."""

import itertools
import os
import posixpath
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from arena.common.disk import is_clutter
from arena.common.text import to_nfc
from arena.entries import archives, bot_detection, contents, discovery, languages, sources
from arena.entries.contents import Member
from arena.store.plan import HandIn

_CANVAS = re.compile(
    r"(?:(?!LATE_|anon_\w{5}_\d+_)(?P<name>.*?)_)?(?P<late>(?:LATE|late)_)?"
    r"(?P<id>\d{1,20}|anon_[a-zA-Z0-9]{5})_"
    r"(?:(?P<order>\d{1,18})_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d{1,20}))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)",
    re.DOTALL,
)
# Canvas adds -2 to a name that its user has uploaded before, and a browser adds (2).
_COPY_NUMBER = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\))+(?=(?:\.tar)?\.\w+$|$)")
_NOT_A_SUBMISSION = re.compile(r"(?i)(readme|licen[cs]e)(\.\w+)?|index\.html|.*\.(csv|xlsx?|ods)")
_CLASSROOM_FOLDER = "-submissions"
_MAX_VERSIONS = 3
_MAX_FILES_READ = 100
# Tools that store no dates write 1970 or 1980. A zip's dates may be in any time zone.
_EARLIEST_DATE_S = 946_684_800
_MAX_AHEAD_S = 26 * 3600

_Items = dict[str, list[Member]]
"""The files and folders at the top of an export, each with all its members."""
_Matches = list[tuple[re.Match[str], list[Member]]]


@dataclass
class Submission:
    """What one person handed in."""

    person: str
    """The person's unique id, which is the same in every export of the class."""
    name: str
    source: str
    id: str = ""
    late: bool | None = None
    order: int = 0
    members: list[Member] = field(default_factory=list)
    """The files, which have not been validated."""
    has_namesake: bool = False

    @property
    def dated(self) -> int:
        """The newest file's date in seconds since 1970, or 0 if none has a plausible one."""
        latest = time.time() + _MAX_AHEAD_S
        dates = (int(member.modified) for member in self.members)
        return max((date for date in dates if _EARLIEST_DATE_S < date < latest), default=0)


@dataclass(frozen=True)
class Export:
    form: str
    submissions: list[Submission]
    ignored: list[str]


def parse(name: str, members: list[Member], earlier: Iterable[HandIn]) -> Export:
    """Split the zip or folder `name` into submissions. `earlier` comes from past imports."""
    items = _group_by_top_level(members)
    while wrapper := _find_wrapper(items):
        name, items = wrapper, _group_by_top_level(contents.members_under(items[wrapper], wrapper))
    ignored = [item for item, contained in items.items() if _is_unowned(item, contained)]
    items = {item: contained for item, contained in items.items() if item not in ignored}
    form, submissions = "one file or folder a person", list[Submission]()
    if _is_from_canvas(items):
        form, submissions = "Canvas", _from_canvas(_pop_matching(items, _CANVAS))
    elif from_moodle := _pop_matching(items, _MOODLE):
        form, submissions = "Moodle", _from_moodle(from_moodle)
    elif assignment := _classroom_prefix(name, items, earlier):
        form = "GitHub Classroom"
        for item in [item for item in items if item.startswith(assignment) and item != assignment]:
            login, files = item.removeprefix(assignment), items.pop(item)
            files = contents.members_under(files, item)
            submissions.append(Submission(_by_name(item), login, item, login, members=files))
    return Export(form, [*submissions, *_from_names(items)], ignored)


def is_one_bot(members: list[Member]) -> bool:
    """Tell whether the top level contains a single bot's files rather than many submissions."""
    top = {m.path: m for m in members if not ("/" in m.path or m.ignored or m.problem)}
    code = [PurePosixPath(path) for path in top if languages.source_language(path)]
    if any(map(_CANVAS.fullmatch, top)) or any(map(_MOODLE.fullmatch, top)):
        return False
    if any(discovery.is_manifest(path) or path in ("Cargo.toml", "go.mod") for path in top):
        return True
    named = any(path.stem.lower() in bot_detection.USUAL_NAMES for path in code)
    with suppress(contents.BrokenEntry):
        mains = sum(len(each.mains(top)) for each in languages.LANGUAGES)
        bots = mains + sum(map(archives.is_archive, top))
        # Allow for a few old versions of one bot. With more, a bot.py is just one student's file.
        return (named and bots <= _MAX_VERSIONS) or (len(code) > 1 and mains == bots == 1)
    return False


def _group_by_top_level(members: list[Member]) -> _Items:
    items = defaultdict(list)
    for member in members:
        top = member.path.split("/")[0]
        if top == ".." or not (is_clutter(top) or top.startswith(".")):
            items[top].append(member)
    return dict(sorted(items.items()))


def _is_folder(item: str, contained: list[Member]) -> bool:
    return any(member.path != item or member.ignored for member in contained)


def _is_unowned(item: str, contained: list[Member]) -> bool:
    """Tell whether an item is not a submission, such as a roster or a path outside the export."""
    if item in ("", ".."):
        return True
    exported = _CANVAS.fullmatch(item) or _MOODLE.fullmatch(item)
    return bool(_NOT_A_SUBMISSION.fullmatch(item)) and not (exported or _is_folder(item, contained))


def _find_wrapper(items: _Items) -> str | None:
    """Return the single top-level folder that contains all submissions, if there is one."""
    names = [item for item, contained in items.items() if not _is_unowned(item, contained)]
    if len(names) != 1 or _MOODLE.fullmatch(names[0]):
        return None
    inner = contents.members_under(items[names[0]], names[0])
    checkout = any(member.path.split("/")[0] == ".git" for member in inner)
    if any(member.path.count("/") > 2 * contents.MAX_DEPTH for member in inner):
        return None
    return names[0] if _group_by_top_level(inner) and not (checkout or is_one_bot(inner)) else None


def _is_from_canvas(items: _Items) -> bool:
    """Tell whether the file names are Canvas's. An id shared by two people, like a year, is not."""
    matches = list(filter(None, map(_CANVAS.fullmatch, items)))
    people = {(match["id"], to_nfc(match["name"] or "")) for match in matches}
    # Require more Canvas matches than Moodle matches, since a file name can match both.
    threshold = max(len(items) // 2, sum(bool(_MOODLE.fullmatch(item)) for item in items))
    return len(matches) > threshold and len(people) == len(dict(people))


def _pop_matching(items: _Items, pattern: re.Pattern[str]) -> _Matches:
    """Remove and return the items whose names match."""
    matches = list(filter(None, map(pattern.fullmatch, items)))
    return [(match, items.pop(match[0])) for match in matches]


def _files(item: str, contained: list[Member], name: str) -> list[Member]:
    """Return the item's contents if it is a folder, or else the file renamed to `name`."""
    if not _is_folder(item, contained):
        return [replace(member, path=name if name.strip(".") else item) for member in contained]
    broken = [member for member in contained if member.path == item and member.problem]
    return [*contents.members_under(contained, item), *broken]


def _from_moodle(items: _Matches) -> list[Submission]:
    submissions: dict[str, Submission] = {}
    # Text that was typed into the page counts only for somebody who sent no file.
    for match, contained in sorted(items, key=lambda item: item[0]["kind"] != "file"):
        person = f"moodle:{match['id'] or match['name']}"
        submission = submissions.setdefault(
            person, Submission(person, match["name"], match[0], match["id"] or "")
        )
        if match["kind"] == "file" or not submission.members:
            submission.members += _files(match[0], contained, match["file"])
    return list(submissions.values())


def _from_canvas(items: _Matches) -> list[Submission]:
    submissions: dict[str, Submission] = {}
    for match, contained in sorted(items, key=lambda item: int(item[0]["order"] or 0)):
        person = f"canvas:{match['id']}"
        submission = submissions.setdefault(
            person, Submission(person, match["name"] or match["id"], "", match["id"])
        )
        submission.source = "; ".join(filter(None, [submission.source, match[0]]))
        submission.late, submission.order = bool(match["late"]), int(match["order"] or 0)
        submission.members += _files(match[0], contained, match["file"] or match["page"])
    return [replace(s, members=_strip_copy_numbers(s.members)) for s in submissions.values()]


def _strip_copy_numbers(members: list[Member]) -> list[Member]:
    """Take the copy numbers off the names. Of two versions of one file, keep the later."""
    first = members[:_MAX_FILES_READ]
    readable = [m for m in first if not (m.problem or archives.is_archive(m.path))]
    try:
        text = b"\n".join(member.head() for member in readable)
    except contents.BrokenEntry:
        return members
    uses = Counter(_COPY_NUMBER.sub("", member.path) for member in members)
    kept = {}
    for member in members:
        plain = _COPY_NUMBER.sub("", member.path)
        is_code = _is_source_or_archive(plain) or discovery.is_manifest(plain)
        # Keep the number in weights-2.json if the code uses that name or the file is in a series.
        intended = os.fsencode(member.path) in text or (uses[plain] > 1 and not is_code)
        path = member.path if intended or not posixpath.basename(plain).split(".")[0] else plain
        kept[path] = replace(member, path=path)
    return list(kept.values())


def _classroom_prefix(name: str, items: _Items, earlier: Iterable[HandIn]) -> str:
    """Return the prefix that precedes the login in GitHub Classroom's repository names."""
    folders = [item for item, contained in items.items() if _is_folder(item, contained)]
    stated = name.removesuffix(_CLASSROOM_FOLDER) + "-"
    if name.endswith(_CLASSROOM_FOLDER) and any(item.startswith(stated) for item in folders):
        return stated
    # Prefer an earlier import's prefix: a few repositories may share a longer one by chance.
    for each in earlier:
        known = each.source.removesuffix(each.id)
        if each.id and known.endswith("-") and any(item.startswith(known) for item in folders):
            return known
    cloned = [i for i in folders if any(m.path.split("/")[1:2] == [".git"] for m in items[i])]
    words = zip(*(item.split("-")[:-1] for item in cloned), strict=False)
    shared = itertools.takewhile(lambda each: len(set(each)) == 1, words)
    return "".join(f"{each[0]}-" for each in shared) if len(cloned) > 1 else ""


def _from_names(items: _Items) -> Iterator[Submission]:
    """Group items by name. Files of one stem are one person's, unless each could be a bot."""
    by_stem = defaultdict(list)
    for item, contained in items.items():
        stem = item if _is_folder(item, contained) else sources.strip_suffix(item)
        by_stem[to_nfc(stem)].append(item)
    for name, own in by_stem.items():
        bots = [i for i in own if _is_folder(i, items[i]) or _is_source_or_archive(i)]
        if len(bots) > 1:
            for item in bots:
                files = _files(item, items[item], item)
                yield Submission(f"file:{item}", name, item, item, members=files)
        else:
            kept = [item for item in own if not discovery.is_document(item) or item in bots] or own
            files = [member for item in kept for member in _files(item, items[item], item)]
            yield Submission(_by_name(name), name, [*bots, *kept][0], members=files)


def _is_source_or_archive(name: str) -> bool:
    return archives.is_archive(name) or bool(languages.source_language(name))


def has_no_id(person: str) -> bool:
    """Tell whether no course system has given this `Submission.person` an id."""
    return person.startswith(("name:", "file:"))


def _by_name(name: str) -> str:
    return f"name:{to_nfc(name)}"
