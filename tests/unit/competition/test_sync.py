import zipfile
from pathlib import Path

import pytest
from helpers import RecordingProgress, write
from msgspec.structs import replace
from sites import good_bot

from arena.common import times
from arena.competition import invitations, organiser_actions, packing, sync
from arena.competition.lms import importing
from arena.competition.roster import commands, people
from arena.config import loading
from arena.entries import sources
from arena.entries.entry import Entry
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Upload

CUP = Path("cup")
PLUS, SHARP, ANN, ORGANISER = 1, 2, 3, 4


@pytest.fixture
def db(home):
    write("cup/config.yaml", "bots: [entries/*]")
    invitations.invite(CUP, ["C++", "C#", "Ann"], "http://localhost", RecordingProgress())
    invitations.invite(CUP, [], None, RecordingProgress(), organiser=True)
    with CompetitionDatabase(CUP) as opened:
        yield opened


def add_passed_upload(db, person):
    number = db.next_id(Upload)
    upload = Upload(number, person, number, times.now().isoformat(), str(number), (), 1, 0)
    source = write(db.upload_folder(upload) / "bot.py", good_bot(number))
    packing.pack(Entry("bot", source), db.packed_path(upload), ())
    db.put(replace(upload, state="passed", hash=sources.digest(db.packed_path(upload))))
    db.set_check(upload, {"ok": True})
    return db.packed_path(upload).read_bytes()


def sync_entries(db):
    """Sync the uploads into the entries, and return each entry's file by name."""
    sync.sync(db)
    return {
        e.name: e.source for e in loading.load(CUP / "config.yaml", allow_empty=True).line_up.bots
    }


def import_version(mark):
    write("class/Ann/bot.py", good_bot(mark))
    return [
        row.outcome
        for row in importing.import_class(Path("class"), CUP, False, RecordingProgress()).rows
    ]


def test_only_the_latest_of_several_is_filed(db):
    _, latest = add_passed_upload(db, ANN), add_passed_upload(db, ANN)
    assert sync_entries(db)["Ann"].read_bytes() == latest
    assert [each.state for each in db.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_entrys_file_name_goes_to_nobody_else(db):
    add_passed_upload(db, PLUS)
    first = sync_entries(db)["C++"]
    organiser_actions.withdraw(db, db.person(ORGANISER), PLUS)
    add_passed_upload(db, SHARP)
    now = sync_entries(db)
    assert list(now) == ["C#"] and now["C#"] != first


def withdrawn_and_restored(db, meanwhile=lambda: None):
    organiser_actions.withdraw(db, db.person(ORGANISER), ANN)
    assert sync_entries(db) == {}
    organiser_actions.readmit(db, db.person(ORGANISER), ANN)
    meanwhile()
    return sync_entries(db)["Ann"]


def test_a_withdrawn_upload_returns_whether_or_not_it_had_been_filed(db):
    for _ in range(2):
        latest = add_passed_upload(db, ANN)
        assert withdrawn_and_restored(db).read_bytes() == latest
        assert withdrawn_and_restored(db).read_bytes() == latest
    assert [each.state for each in db.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_import_returns_and_a_later_import_replaces_it(db):
    import_version("first")
    first = sync_entries(db)["Ann"].read_bytes()
    assert withdrawn_and_restored(db).read_bytes() == first
    assert import_version("second") == ["replaced"]


def test_an_entry_that_the_organiser_has_edited_is_restored_with_the_edit(db):
    add_passed_upload(db, ANN)
    sync_entries(db)["Ann"].unlink()
    write("cup/entries/Ann/bot.py", good_bot("fixed"))
    sync_entries(db)
    assert zipfile.ZipFile(withdrawn_and_restored(db)).read("bot.py").decode() == good_bot("fixed")


def test_a_restored_entry_overwrites_no_file_that_has_taken_its_place(db):
    write("cup/entries/Ann.py", good_bot("first"))
    entry = withdrawn_and_restored(db, lambda: write("cup/entries/Ann.py", good_bot("second")))
    assert entry.read_text() == good_bot("second")
    assert [path.read_text() for path in (CUP / "replaced").iterdir()] == [good_bot("first")]


@pytest.mark.parametrize("imported_first", [False, True])
def test_an_import_undoes_no_upload_and_no_withdrawal(db, imported_first):
    if imported_first:
        import_version("first")
    uploaded = add_passed_upload(db, ANN)
    sync_entries(db)
    assert import_version("second") == ["unchanged"]
    assert sync_entries(db)["Ann"].read_bytes() == uploaded
    organiser_actions.withdraw(db, db.person(ORGANISER), ANN)
    sync_entries(db)
    assert import_version("third") == ["unchanged"]
    write("cup/entries/Ann.py", good_bot("dropped in"))
    assert sync_entries(db) == {}


def test_an_upload_that_the_organiser_removes_by_hand_is_logged_and_stays_out(db):
    add_passed_upload(db, ANN)
    sync_entries(db)["Ann"].unlink()
    assert sync_entries(db) == {} and db.upload(1).state == "overtaken"
    assert "replaced or removed" in db.events()[0].what


def test_an_upload_identical_to_the_import_is_not_replaced_by_a_later_import(db):
    import_version(1)
    uploaded = add_passed_upload(db, ANN)
    assert (CUP / "entries/Ann.zip").read_bytes() == uploaded
    sync_entries(db)
    assert import_version("other") == ["unchanged"]


@pytest.mark.parametrize("others", [[], ["C#"]])
def test_whoever_leaves_a_team_takes_back_the_uploads_that_they_brought(db, others):
    uploaded = add_passed_upload(db, ANN)
    with people.changing(db) as roster:
        for name in (*others, "Ann"):
            commands.set_team(roster, "Owls", name)
        commands.set_team(roster, "-", "Ann")
    assert [each.person for each in db.uploads()] == [ANN]
    assert sync_entries(db)["Ann"].read_bytes() == uploaded


def test_a_deleted_upload_does_not_block_the_others(db):
    add_passed_upload(db, ANN)
    sync_entries(db)
    add_passed_upload(db, PLUS)
    add_passed_upload(db, SHARP)
    for number in (1, 2):
        db.packed_path(db.upload(number)).unlink()
    assert sorted(sync_entries(db)) == ["Ann", "C#"]
    assert [each.state for each in db.uploads()] == ["filed", "waiting", "filed"]
