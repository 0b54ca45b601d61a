"""Generated archives and exports give no traceback, and write nothing outside their folder."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, write
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_bots import PACKERS, tarred, zipped

from arena.common.errors import InputError
from arena.competition.lms.importing import import_class
from arena.config import lineup, loading
from arena.host.entry_installation import inspect_entry
from arena.store.plan import SkippedEntry

WORDS = ["a", "A", "..", ".", "", "bot.yaml", "b.py", "é", "in.zip", "Cargo.toml", "bot.c", "\\"]
PATHS = st.lists(st.sampled_from(WORDS), max_size=4).map("/".join).filter(bool)
LINKS = st.builds(str.__add__, st.sampled_from(["->", "=>"]), PATHS)
TEXTS = st.sampled_from(["run: x", "", "stdin main() {", "[package]"]) | LINKS
FLAT = st.dictionaries(PATHS, TEXTS, max_size=5)


@settings(max_examples=500)
@given(
    st.sampled_from(list(PACKERS)),
    st.dictionaries(PATHS, TEXTS | FLAT.map(zipped) | FLAT.map(tarred), max_size=5),
    st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), max_size=3),
)
def test_any_archive_is_unpacked_within_its_folder_or_refused(name, members, damage):
    data = bytearray(PACKERS[name](members))
    for offset, byte in damage:
        data[offset % len(data)] = byte
    with tempfile.TemporaryDirectory() as folder:
        entry = lineup.resolve_bot(write(Path(folder, name), bytes(data)))
        outcome = inspect_entry(entry, (), set(), Path(folder, "run/bots"))
        inside = Path(folder, "run/bots/b").resolve()
        assert outcome.reason if isinstance(outcome, SkippedEntry) else outcome.run
        for path in Path(folder).rglob("*"):
            real = Path(os.path.realpath(path))
            assert path.name == name or real in inside.parents or real.is_relative_to(inside)


PIECES = (
    "a|A|_|1|_1_|_2_|LATE_|_assignsubmission_file|_onlinetext|/|/|..|.|\\|-|-2|.py|.zip|bot|=| "
)
PIECES += "|\n|é|e\u0308|duck|.git|-submissions|bot.yaml|" + "long" * 30
NAMES = st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=1), min_size=1, max_size=7)
CONTENTS = st.sampled_from(
    ["stdin", "", "->..", "->a", sample_bots.zipped({"../a": "", "b.py": ""})]
)


@settings(max_examples=250)
@given(st.dictionaries(NAMES.map("".join).filter(bool), CONTENTS, max_size=4), st.booleans())
def test_any_export_is_refused_or_filed_inside_entries_with_one_entry_a_person(members, as_tar):
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        cup = Path(folder, "deep/er/cup")
        write(cup / "config.yaml", "bots: [entries/*]")
        source = write(
            Path(folder, "a.zip"), (sample_bots.tarred if as_tar else sample_bots.zipped)(members)
        )
        try:
            rows = import_class(source, cup, False, RecordingProgress()).rows
        finally:
            for path in Path(folder).rglob("*"):
                own = any(path.is_relative_to(cup / name) for name in ("entries", "site"))
                inside = own and not path.is_symlink()
                assert inside or path in (source, cup, *cup.parents, cup / "config.yaml")
        try:
            bots = loading.load(cup / "config.yaml").line_up.bots
            again = import_class(source, cup, False, RecordingProgress()).rows
        except InputError as error:
            pytest.fail(str(error))
        assert sorted(each.name for each in bots) == sorted(row.name for row in rows)
        assert {row.outcome for row in again} <= {"unchanged", "unusable"}
        assert [row.name for row in again] == [row.name for row in rows]
        assert loading.load(cup / "config.yaml").line_up.bots == bots
