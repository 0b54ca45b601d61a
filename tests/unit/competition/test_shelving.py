from pathlib import Path

import pytest
from helpers import RecordingProgress, write
from msgspec.structs import replace
from sites import good

from arena.common import times
from arena.competition import entry_store, invitations, organiser_actions, packing, sync_uploads
from arena.competition.lms import importing
from arena.config import loading
from arena.entries.entry import Entry
from arena.store.competition_database import CompetitionDatabase, Upload

CUP = Path("cup")
PLUS, SHARP, ANN, CHIEF = 1, 2, 3, 4


@pytest.fixture
def db(home):
    write("cup/config.yaml", "bots: [entries/*]")
    invitations.invite(CUP, ["C++", "C#", "Ann"], "http://localhost", RecordingProgress())
    invitations.invite(CUP, [], None, RecordingProgress(), organiser=True)
    with CompetitionDatabase(CUP) as opened:
        yield opened


def passed(db, person):
    number = db.next_id(Upload)
    upload = Upload(number, person, number, times.now().isoformat(), str(number), (), 1, 0)
    source = write(db.upload_folder(upload) / "bot.py", good(number))
    packing.pack(Entry("bot", source), db.packed_path(upload), ())
    db.put(replace(upload, state="passed"))
    db.set_check(upload, {"ok": True})
    return db.packed_path(upload).read_bytes()


def shelved(db):
    """By name, each entry's file."""
    with entry_store.open_entry_store(CUP) as store:
        sync_uploads.sync(db, store)
    return {
        e.name: e.source for e in loading.load(CUP / "config.yaml", allow_empty=True).line_up.bots
    }


def imported(mark):
    write("class/Ann/bot.py", good(mark))
    return [
        row.outcome
        for row in importing.import_class(Path("class"), CUP, False, RecordingProgress()).rows
    ]


def test_only_the_latest_of_several_is_filed(db):
    _, latest = passed(db, ANN), passed(db, ANN)
    assert shelved(db)["Ann"].read_bytes() == latest
    assert [each.state for each in db.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_entrys_file_name_goes_to_nobody_else(db):
    passed(db, PLUS)
    first = shelved(db)["C++"]
    organiser_actions.withdraw(db, db.person(CHIEF), PLUS)
    passed(db, SHARP)
    now = shelved(db)
    assert list(now) == ["C#"] and now["C#"] != first


def withdrawn_and_restored(db, meanwhile=lambda: None):
    organiser_actions.withdraw(db, db.person(CHIEF), ANN)
    assert shelved(db) == {}
    organiser_actions.readmit(db, db.person(CHIEF), ANN)
    meanwhile()
    return shelved(db)["Ann"]


def test_a_withdrawn_upload_returns_whether_or_not_it_had_been_filed(db):
    for _ in range(2):
        latest = passed(db, ANN)
        assert withdrawn_and_restored(db).read_bytes() == latest
        assert withdrawn_and_restored(db).read_bytes() == latest
    assert [each.state for each in db.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_import_returns_and_a_later_import_replaces_it(db):
    imported("first")
    first = shelved(db)["Ann"].read_bytes()
    assert withdrawn_and_restored(db).read_bytes() == first
    assert imported("second") == ["replaced"]


def test_an_entry_that_the_organiser_has_mended_returns_as_mended(db):
    passed(db, ANN)
    shelved(db)["Ann"].unlink()
    write("cup/entries/Ann/bot.py", good("mended"))
    shelved(db)
    assert (withdrawn_and_restored(db) / "bot.py").read_text() == good("mended")


def test_a_restored_entry_overwrites_no_file_that_has_taken_its_place(db):
    write("cup/entries/Ann.py", good("first"))
    entry = withdrawn_and_restored(db, lambda: write("cup/entries/Ann.py", good("second")))
    assert entry.read_text() == good("second")
    assert [path.read_text() for path in (CUP / "replaced").iterdir()] == [good("first")]


@pytest.mark.parametrize("imported_first", [False, True])
def test_an_import_undoes_no_upload_and_no_withdrawal(db, imported_first):
    if imported_first:
        imported("first")
    uploaded = passed(db, ANN)
    shelved(db)
    assert imported("second") == ["unchanged"]
    assert shelved(db)["Ann"].read_bytes() == uploaded
    organiser_actions.withdraw(db, db.person(CHIEF), ANN)
    shelved(db)
    assert imported("third") == ["unchanged"]
    write("cup/entries/Ann.py", good("dropped in"))
    assert shelved(db) == {}


def test_an_upload_that_the_organiser_removes_by_hand_says_so_and_stays_out(db):
    passed(db, ANN)
    shelved(db)["Ann"].unlink()
    assert shelved(db) == {} and db.upload(1).state == "overtaken"
    assert "replaced or removed" in db.events()[0].what


def test_an_upload_of_the_very_files_that_were_imported_stands_too(db):
    imported(1)
    uploaded = passed(db, ANN)
    assert (CUP / "entries/Ann.zip").read_bytes() == uploaded
    shelved(db)
    assert imported("other") == ["unchanged"]


def test_a_deleted_upload_holds_nobody_up(db):
    passed(db, ANN)
    shelved(db)
    passed(db, PLUS)
    passed(db, SHARP)
    for number in (1, 2):
        db.packed_path(db.upload(number)).unlink()
    assert sorted(shelved(db)) == ["Ann", "C#"]
    assert [each.state for each in db.uploads()] == ["filed", "waiting", "filed"]
