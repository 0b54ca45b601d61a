"""Tell from its names which system made a download, and read it. docs/importing.md lists them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from arena.common.errors import InputError
from arena.competition.lms import (
    blackboard,
    brightspace,
    canvas,
    classroom,
    download,
    gradescope,
    moodle,
    plain,
)
from arena.competition.lms.download import Attempt, Download, Items
from arena.entries import archives, bot_detection, contents, discovery, languages
from arena.entries.contents import Member
from arena.store.plan import HandIn

_BY_NAMES = {
    "Moodle": (moodle.NAME, moodle.read),
    "Blackboard": (blackboard.NAME, blackboard.read),
    "Brightspace": (brightspace.NAME, brightspace.read),
}
"""The systems whose names are like nothing else. Canvas's names need a closer look."""
_NOT_A_SUBMISSION = re.compile(r"(?i)(readme|licen[cs]e)(\.\w+)?|index\.html|.*\.(csv|xlsx?|ods)")
_MAX_VERSIONS = 3


def read(name: str, members: list[Member], earlier: Iterable[HandIn]) -> Download:
    """Split the zip or folder `name` into attempts. `earlier` comes from past imports."""
    items = download.group_by_top_level(members)
    while wrapper := _find_wrapper(items):
        inner = contents.members_under(items[wrapper], wrapper)
        name, items = wrapper, download.group_by_top_level(inner)
    ignored = [item for item, contained in items.items() if _is_unowned(item, contained)]
    items = {item: contained for item, contained in items.items() if item not in ignored}
    system, attempts = _read_system(name, items, earlier)
    return Download(system, [*attempts, *plain.read(items)], ignored, system == "Gradescope")


def is_one_bot(members: list[Member]) -> bool:
    """Tell whether the top level contains a single bot's files rather than many submissions."""
    top = {m.path: m for m in members if not ("/" in m.path or m.ignored or m.problem)}
    code = [PurePosixPath(path) for path in top if languages.source_language(path)]
    if gradescope.METADATA in top or any(map(_is_exported, top)):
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


def _read_system(name: str, items: Items, earlier: Iterable[HandIn]) -> tuple[str, list[Attempt]]:
    """Remove the items that a course system has named, and return the system and their attempts."""
    if gradescope.METADATA in items:
        return "Gradescope", gradescope.read(items)
    if len(items) > 1 and all(map(gradescope.NAME.fullmatch, items)):
        raise InputError(
            f"Nothing was imported: these folders are Gradescope's, and {gradescope.METADATA} is "
            "missing, which says whose each is. Give the whole zip that Gradescope makes."
        )
    # Go by most of the names, since one person's file can be named like another system's.
    counts = {
        key: sum(map(bool, map(each.fullmatch, items))) for key, (each, _) in _BY_NAMES.items()
    }
    system = max(counts, key=counts.__getitem__)
    if canvas.count_own(items) > counts[system]:
        return "Canvas", canvas.read(items)
    if counts[system] > (0 if system == "Moodle" else len(items) // 2):
        return system, _BY_NAMES[system][1](items)
    if prefix := classroom.find_prefix(name, items, earlier):
        return "Classroom 50 or GitHub Classroom", classroom.read(items, prefix)
    return "one file or folder a person", []


def _is_exported(item: str) -> bool:
    patterns = canvas.NAME, *(pattern for pattern, _ in _BY_NAMES.values())
    return any(pattern.fullmatch(item) for pattern in patterns)


def _is_unowned(item: str, contained: list[Member]) -> bool:
    """Tell whether an item is not a submission, such as a class list or a path that leads out."""
    if item in ("", ".."):
        return True
    is_owned = _is_exported(item) or download.is_folder(item, contained)
    return bool(_NOT_A_SUBMISSION.fullmatch(item)) and not is_owned


def _find_wrapper(items: Items) -> str | None:
    """Return the single top-level folder that contains all submissions, if there is one."""
    names = [item for item, contained in items.items() if not _is_unowned(item, contained)]
    if len(names) != 1 or moodle.NAME.fullmatch(names[0]) or brightspace.NAME.fullmatch(names[0]):
        return None
    inner = contents.members_under(items[names[0]], names[0])
    checkout = any(member.path.split("/")[0] == ".git" for member in inner)
    if any(member.path.count("/") > 2 * contents.MAX_DEPTH for member in inner):
        return None
    has_items = download.group_by_top_level(inner)
    return names[0] if has_items and not (checkout or is_one_bot(inner)) else None
