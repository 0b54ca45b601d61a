from helpers import plan_of
from msgspec.structs import replace

from arena.store import pseudonyms
from arena.store.plan import SkippedEntry


def test_only_an_anonymous_run_has_pseudonyms_and_they_are_random():
    plan = replace(plan_of(8), report="anonymous")
    assert pseudonyms.assign(plan_of(8)).pseudonyms == {}
    assert pseudonyms.assign(plan).pseudonyms != pseudonyms.assign(plan).pseudonyms


def test_pseudonyms_are_stable_and_there_are_enough_for_later_entries():
    first = pseudonyms.assign(replace(plan_of(8), report="anonymous"))
    late = [SkippedEntry(name, "", "") for name in ("Amber Otter", *map(str, range(2000)))]
    later = pseudonyms.assign(replace(first, skipped=tuple(late))).pseudonyms
    assert first.pseudonyms.items() <= later.items()
    assert len(set(later.values())) == 8 + 2001
