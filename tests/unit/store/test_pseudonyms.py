from helpers import plan_of
from msgspec.structs import replace

from arena.store import pseudonyms
from arena.store.plan import SkippedEntry


def test_only_an_anonymous_run_has_them_and_no_name_leads_to_its_own():
    plan = replace(plan_of(8), report="anonymous")
    assert pseudonyms.assign(plan_of(8)).pseudonyms == {}
    assert pseudonyms.assign(plan).pseudonyms != pseudonyms.assign(plan).pseudonyms


def test_names_keep_theirs_and_there_are_enough_for_all_who_come_later():
    first = pseudonyms.assign(replace(plan_of(8), report="anonymous"))
    late = [SkippedEntry(name, "", "") for name in ("Amber Otter", *map(str, range(2000)))]
    later = pseudonyms.assign(replace(first, skipped=tuple(late))).pseudonyms
    assert first.pseudonyms.items() <= later.items()
    assert len(set(later.values())) == 8 + 2001
