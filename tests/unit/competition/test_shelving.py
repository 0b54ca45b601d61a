from pathlib import Path

import pytest
from helpers import Heard, write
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
def desk(home):
    write("cup/config.yaml", "bots: [entries/*]")
    invitations.invite(CUP, ["C++", "C#", "Ann"], "http://localhost", Heard())
    invitations.invite(CUP, [], None, Heard(), organiser=True)
    with CompetitionDatabase(CUP) as opened:
        yield opened


def passed(desk, person):
    number = desk.next_id(Upload)
    upload = Upload(number, person, number, times.now().isoformat(), str(number), (), 1, 0)
    source = write(desk.files_of(upload) / "bot.py", good(number))
    packing.pack(Entry("bot", source), desk.packed(upload), ())
    desk.put(replace(upload, state="passed"))
    desk.keep_check(upload, {"ok": True})
    return desk.packed(upload).read_bytes()


def shelved(desk):
    """By name, each entry's file."""
    with entry_store.opened(CUP) as drawer:
        sync_uploads.bring_up_to_date(desk, drawer)
    return {
        e.name: e.source for e in loading.load(CUP / "config.yaml", allow_empty=True).line_up.bots
    }


def imported(mark):
    write("class/Ann/bot.py", good(mark))
    return [row.outcome for row in importing.import_class(Path("class"), CUP, False, Heard()).rows]


def test_only_the_latest_of_several_is_filed(desk):
    _, latest = passed(desk, ANN), passed(desk, ANN)
    assert shelved(desk)["Ann"].read_bytes() == latest
    assert [each.state for each in desk.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_entrys_file_name_goes_to_nobody_else(desk):
    passed(desk, PLUS)
    first = shelved(desk)["C++"]
    organiser_actions.withdraw(desk, desk.person(CHIEF), PLUS)
    passed(desk, SHARP)
    now = shelved(desk)
    assert list(now) == ["C#"] and now["C#"] != first


def withdrawn_and_restored(desk, meanwhile=lambda: None):
    organiser_actions.withdraw(desk, desk.person(CHIEF), ANN)
    assert shelved(desk) == {}
    organiser_actions.readmit(desk, desk.person(CHIEF), ANN)
    meanwhile()
    return shelved(desk)["Ann"]


def test_a_withdrawn_upload_returns_whether_or_not_it_had_been_filed(desk):
    for _ in range(2):
        latest = passed(desk, ANN)
        assert withdrawn_and_restored(desk).read_bytes() == latest
        assert withdrawn_and_restored(desk).read_bytes() == latest
    assert [each.state for each in desk.uploads()] == ["overtaken", "filed"]


def test_a_withdrawn_import_returns_and_a_later_import_replaces_it(desk):
    imported("first")
    first = shelved(desk)["Ann"].read_bytes()
    assert withdrawn_and_restored(desk).read_bytes() == first
    assert imported("second") == ["replaced"]


def test_an_entry_that_the_organiser_has_mended_returns_as_mended(desk):
    passed(desk, ANN)
    shelved(desk)["Ann"].unlink()
    write("cup/entries/Ann/bot.py", good("mended"))
    shelved(desk)
    assert (withdrawn_and_restored(desk) / "bot.py").read_text() == good("mended")


def test_a_restored_entry_overwrites_no_file_that_has_taken_its_place(desk):
    write("cup/entries/Ann.py", good("first"))
    entry = withdrawn_and_restored(desk, lambda: write("cup/entries/Ann.py", good("second")))
    assert entry.read_text() == good("second")
    assert [path.read_text() for path in (CUP / "replaced").iterdir()] == [good("first")]


@pytest.mark.parametrize("imported_first", [False, True])
def test_an_import_undoes_no_upload_and_no_withdrawal(desk, imported_first):
    if imported_first:
        imported("first")
    uploaded = passed(desk, ANN)
    shelved(desk)
    assert imported("second") == ["unchanged"]
    assert shelved(desk)["Ann"].read_bytes() == uploaded
    organiser_actions.withdraw(desk, desk.person(CHIEF), ANN)
    shelved(desk)
    assert imported("third") == ["unchanged"]
    write("cup/entries/Ann.py", good("dropped in"))
    assert shelved(desk) == {}


def test_an_upload_that_the_organiser_removes_by_hand_says_so_and_stays_out(desk):
    passed(desk, ANN)
    shelved(desk)["Ann"].unlink()
    assert shelved(desk) == {} and desk.upload(1).state == "overtaken"
    assert "replaced or removed" in desk.events()[0].what


def test_an_upload_of_the_very_files_that_were_imported_stands_too(desk):
    imported(1)
    uploaded = passed(desk, ANN)
    assert (CUP / "entries/Ann.zip").read_bytes() == uploaded
    shelved(desk)
    assert imported("other") == ["unchanged"]


def test_a_deleted_upload_holds_nobody_up(desk):
    passed(desk, ANN)
    shelved(desk)
    passed(desk, PLUS)
    passed(desk, SHARP)
    for number in (1, 2):
        desk.packed(desk.upload(number)).unlink()
    assert sorted(shelved(desk)) == ["Ann", "C#"]
    assert [each.state for each in desk.uploads()] == ["filed", "waiting", "filed"]
