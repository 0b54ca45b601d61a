"""Read the checkouts that Classroom 50 and GitHub Classroom make, named as `hw1-jodoe/`."""

from collections.abc import Iterable
from contextlib import suppress

from arena.competition.lms import download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries import contents
from arena.entries.contents import BrokenEntry, Member
from arena.store.competition_records import NameQuality
from arena.store.plan import HandIn

_FOLDER_SUFFIX = "-submissions"


def find_prefix(name: str, items: Items, earlier: Iterable[HandIn]) -> str:
    """Return what precedes the login in the repositories' names, or "" if these are none.

    `name` is the download's own, and `earlier` comes from past imports.
    """
    folders = [item for item, contained in items.items() if download.is_folder(item, contained)]
    stated = name.removesuffix(_FOLDER_SUFFIX) + "-"
    if name.endswith(_FOLDER_SUFFIX) and any(item.startswith(stated) for item in folders):
        return stated
    # Prefer an earlier import's prefix: a few repositories may share a longer one by chance.
    for known in dict.fromkeys(each.source.removesuffix(each.id) for each in earlier if each.id):
        if known.endswith("-") and any(item.startswith(known) for item in folders):
            return known
    cloned = [item for item in folders if any(map(_marks_checkout, items[item]))]
    return download.shared_prefix(cloned, "-") if len(cloned) > 1 else ""


def read(items: Items, prefix: str) -> list[Attempt]:
    attempts = []
    for item in [item for item in items if item.startswith(prefix) and item != prefix]:
        login = item.removeprefix(prefix)
        files = contents.members_under(without_results(items.pop(item)), item)
        sender = Identity(login, NameQuality.SHORT, make_ids(name=item, github=login))
        attempts.append(Attempt((sender,), item, login, files))
    return attempts


def without_results(contained: list[Member]) -> list[Member]:
    """Leave out the autograder's results, which Classroom 50 writes into each checkout."""
    return [member for member in contained if not _is_result(member)]


def _marks_checkout(member: Member) -> bool:
    return member.path.split("/")[1:2] == [".git"] or _is_result(member)


def _is_result(member: Member) -> bool:
    name = member.path.partition("/")[2]
    with suppress(BrokenEntry):
        return name in ("result.json", "results.json") and b"classroom50/" in member.head()
    return False
