"""Read a download that has one file, archive or folder for each person, named after them."""

from collections import defaultdict
from collections.abc import Iterator

from arena.common.text import to_nfc
from arena.competition.lms import classroom, download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries import archives, discovery, languages, sources
from arena.store.competition_records import NameQuality


def read(items: Items) -> Iterator[Attempt]:
    """Group items by name. Files of one stem are one person's, unless each could be a bot."""
    by_stem = defaultdict(list)
    for item, contained in items.items():
        stem = item if download.is_folder(item, contained) else sources.strip_suffix(item)
        by_stem[to_nfc(stem)].append(item)
    for name, own in by_stem.items():
        files = {i: download.files_of(i, classroom.without_results(items[i]), i) for i in own}
        bots = [i for i in own if download.is_folder(i, items[i]) or is_source_or_archive(i)]
        if len(bots) > 1:
            for item in bots:
                sender = Identity(name, NameQuality.SHORT, make_ids(file=item))
                yield Attempt((sender,), item, item, files[item])
        else:
            kept = [item for item in own if not discovery.is_document(item) or item in bots] or own
            source = [*bots, *kept][0]
            sender = Identity(name, NameQuality.SHORT, make_ids(name=name, file=source))
            yield Attempt((sender,), source, members=[m for item in kept for m in files[item]])


def is_source_or_archive(name: str) -> bool:
    return archives.is_archive(name) or bool(languages.source_language(name))
