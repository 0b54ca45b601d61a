"""Sorts a class's export by person. docs/importing.md has the forms, and their sources."""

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
_NOBODYS = re.compile(r"(?i)(readme|licen[cs]e)(\.\w+)?|index\.html|.*\.(csv|xlsx?|ods)")
_CLASSROOM_FOLDER = "-submissions"
_MOST_VERSIONS = 3
_MOST_FILES_READ = 100
# Tools that store no dates write 1970 or 1980. A zip's dates may be in any time zone.
_EARLIEST_DATE_S = 946_684_800
_MOST_AHEAD_S = 26 * 3600

_Items = dict[str, list[Member]]
"""What lies at the top of an export, each with all that is in it."""


@dataclass
class Work:
    """What one person handed in."""

    person: str
    """The same in every export of the class, and for nobody else."""
    name: str
    source: str
    id: str = ""
    late: bool | None = None
    order: int = 0
    members: list[Member] = field(default_factory=list)
    """Unchecked."""

    @property
    def dated(self) -> int:
        """The newest file's date in seconds since 1970, or 0 if none has a plausible one."""
        latest = time.time() + _MOST_AHEAD_S
        dates = (int(member.modified) for member in self.members)
        return max((date for date in dates if _EARLIEST_DATE_S < date < latest), default=0)


@dataclass(frozen=True)
class Export:
    form: str
    works: list[Work]
    passed_over: list[str]


def sort(name: str, members: list[Member], earlier: Iterable[HandIn]) -> Export:
    """`name` is that of the zip or folder which held these. `earlier` imports brought those."""
    items = _items(members)
    while wrapper := _wrapper(items):
        name, items = wrapper, _items(contents.members_under(items[wrapper], wrapper))
    passed_over = [item for item, held in items.items() if _is_nobodys(item, held)]
    items = {item: held for item, held in items.items() if item not in passed_over}
    form, works = "one file or folder a person", list[Work]()
    if _is_from_canvas(items):
        form, works = "Canvas", _from_canvas(_taken(items, _CANVAS))
    elif from_moodle := _taken(items, _MOODLE):
        form, works = "Moodle", _from_moodle(from_moodle)
    elif assignment := _assignment(name, items, earlier):
        form = "GitHub Classroom"
        for item in [item for item in items if item.startswith(assignment) and item != assignment]:
            login, files = (
                item.removeprefix(assignment),
                contents.members_under(items.pop(item), item),
            )
            works.append(Work(_by_name(item), login, item, login, members=files))
    return Export(form, [*works, *_from_names(items)], passed_over)


def is_one_bot(members: list[Member]) -> bool:
    """True if a bot's own files, and not people's, lie at the top."""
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
        # One person may keep an old version or two, and one of a class may have sent a bot.py.
        return (named and bots <= _MOST_VERSIONS) or (len(code) > 1 and mains == bots == 1)
    return False


def _items(members: list[Member]) -> _Items:
    items = defaultdict(list)
    for member in members:
        top = member.path.split("/")[0]
        if top == ".." or not (is_clutter(top) or top.startswith(".")):
            items[top].append(member)
    return dict(sorted(items.items()))


def _is_folder(item: str, held: list[Member]) -> bool:
    return any(member.path != item or member.ignored for member in held)


def _is_nobodys(item: str, held: list[Member]) -> bool:
    """Such as a roster. A name that leads out of the export is never anybody's."""
    if item in ("", ".."):
        return True
    exported = _CANVAS.fullmatch(item) or _MOODLE.fullmatch(item)
    return bool(_NOBODYS.fullmatch(item)) and not (exported or _is_folder(item, held))


def _wrapper(items: _Items) -> str | None:
    """The one folder that holds everybody, as after unzipping."""
    names = [item for item, held in items.items() if not _is_nobodys(item, held)]
    if len(names) != 1 or _MOODLE.fullmatch(names[0]):
        return None
    inner = contents.members_under(items[names[0]], names[0])
    checkout = any(member.path.split("/")[0] == ".git" for member in inner)
    if any(member.path.count("/") > 2 * contents.MAX_DEPTH for member in inner):
        return None
    return names[0] if _items(inner) and not (checkout or is_one_bot(inner)) else None


def _is_from_canvas(items: _Items) -> bool:
    """Not ann_2026_10_bot.py beside bob_2026_10_bot.py: an id is one person's."""
    matches = list(filter(None, map(_CANVAS.fullmatch, items)))
    people = {(match["id"], to_nfc(match["name"] or "")) for match in matches}
    # A file's own name may look like the other system's.
    rivals = max(len(items) // 2, sum(bool(_MOODLE.fullmatch(item)) for item in items))
    return len(matches) > rivals and len(people) == len(dict(people))


def _taken(items: _Items, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], list[Member]]]:
    """Takes out the items of this form."""
    matches = list(filter(None, map(pattern.fullmatch, items)))
    return [(match, items.pop(match[0])) for match in matches]


def _files(item: str, held: list[Member], name: str) -> list[Member]:
    """A folder's contents, or the file under this name."""
    if not _is_folder(item, held):
        return [replace(member, path=name if name.strip(".") else item) for member in held]
    return [*contents.members_under(held, item), *(m for m in held if m.path == item and m.problem)]


def _from_moodle(items: list[tuple[re.Match[str], list[Member]]]) -> list[Work]:
    works: dict[str, Work] = {}
    # Text that was typed into the page counts only for somebody who sent no file.
    for match, held in sorted(items, key=lambda item: item[0]["kind"] != "file"):
        person = f"moodle:{match['id'] or match['name']}"
        work = works.setdefault(person, Work(person, match["name"], match[0], match["id"] or ""))
        if match["kind"] == "file" or not work.members:
            work.members += _files(match[0], held, match["file"])
    return list(works.values())


def _from_canvas(items: list[tuple[re.Match[str], list[Member]]]) -> list[Work]:
    works: dict[str, Work] = {}
    for match, held in sorted(items, key=lambda item: int(item[0]["order"] or 0)):
        person = f"canvas:{match['id']}"
        work = works.setdefault(person, Work(person, match["name"] or match["id"], "", match["id"]))
        work.source = "; ".join(filter(None, [work.source, match[0]]))
        work.late, work.order = bool(match["late"]), int(match["order"] or 0)
        work.members += _files(match[0], held, match["file"] or match["page"])
    return [replace(work, members=_as_uploaded(work.members)) for work in works.values()]


def _as_uploaded(members: list[Member]) -> list[Member]:
    """Takes the copy numbers off. Of two versions of one file, the later is kept."""
    readable = [
        m for m in members[:_MOST_FILES_READ] if not (m.problem or archives.is_archive(m.path))
    ]
    try:
        text = b"\n".join(member.head() for member in readable)
    except contents.BrokenEntry:
        return members
    uses = Counter(_COPY_NUMBER.sub("", member.path) for member in members)
    kept = {}
    for member in members:
        plain = _COPY_NUMBER.sub("", member.path)
        code = (
            languages.source_language(plain)
            or archives.is_archive(plain)
            or discovery.is_manifest(plain)
        )
        # The number is the entrant's own in weights-2.json if the code says so, or in a series.
        meant = os.fsencode(member.path) in text or (uses[plain] > 1 and not code)
        path = member.path if meant or not posixpath.basename(plain).split(".")[0] else plain
        kept[path] = replace(member, path=path)
    return list(kept.values())


def _assignment(name: str, items: _Items, earlier: Iterable[HandIn]) -> str:
    """What the name of each of Classroom's repositories starts with, before its owner's login."""
    folders = [item for item, held in items.items() if _is_folder(item, held)]
    stated = name.removesuffix(_CLASSROOM_FOLDER) + "-"
    if name.endswith(_CLASSROOM_FOLDER) and any(item.startswith(stated) for item in folders):
        return stated
    # A few repositories may have more in common than the whole class had.
    for each in earlier:
        known = each.source.removesuffix(each.id)
        if each.id and known.endswith("-") and any(item.startswith(known) for item in folders):
            return known
    cloned = [i for i in folders if any(m.path.split("/")[1:2] == [".git"] for m in items[i])]
    words = zip(*(item.split("-")[:-1] for item in cloned), strict=False)
    shared = itertools.takewhile(lambda each: len(set(each)) == 1, words)
    return "".join(f"{each[0]}-" for each in shared) if len(cloned) > 1 else ""


def _from_names(items: _Items) -> Iterator[Work]:
    """Files of one stem are one person's, unless each could be a bot."""
    alike = defaultdict(list)
    for item, held in items.items():
        alike[to_nfc(item if _is_folder(item, held) else sources.strip_suffix(item))].append(item)
    for name, own in alike.items():
        bots = [item for item in own if _could_be_a_bot(item, items[item])]
        if len(bots) > 1:
            for item in bots:
                yield Work(
                    f"file:{item}", name, item, item, members=_files(item, items[item], item)
                )
        else:
            kept = [item for item in own if not discovery.is_document(item) or item in bots] or own
            files = [member for item in kept for member in _files(item, items[item], item)]
            yield Work(_by_name(name), name, [*bots, *kept][0], members=files)


def _could_be_a_bot(item: str, held: list[Member]) -> bool:
    packed = _is_folder(item, held) or archives.is_archive(item)
    return packed or bool(languages.source_language(item))


def by_name_alone(person: str) -> bool:
    """True of a `Work.person` that no system has given an id."""
    return person.startswith(("name:", "file:"))


def _by_name(name: str) -> str:
    return f"name:{to_nfc(name)}"
