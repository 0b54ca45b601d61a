import errno
import io
from dataclasses import replace as with_fields
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from helpers import RecordingProgress, write
from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.competition import invitations, organiser_actions, uploads
from arena.competition.uploads import Refused, SentFile
from arena.config.settings import SubmissionTerms
from arena.store.competition_database import CompetitionDatabase

DUE = times.parse("2020-03-01 23:59 +01:00")
TERMS = SubmissionTerms(DUE, submissions_per_day=2, upload_mb=1, stored_mb=2)
ANN, BOB, ORGANISER = 1, 2, 3


@pytest.fixture
def db(home):
    write("cup/config.yaml", "bots: [entries/*]")
    invitations.invite(Path("cup"), ["Ann", "Bob"], "http://localhost", RecordingProgress())
    invitations.invite(Path("cup"), [], None, RecordingProgress(), organiser=True)
    with CompetitionDatabase(Path("cup")) as opened:
        yield opened


def send(db, who=ANN, hours=0, size=1, names=("bot.py",), terms=TERMS, final_state=None):
    """Upload files `hours` after the deadline, then set the upload's state to `final_state`."""
    files = [SentFile(name, io.BytesIO(b"x" * size), size) for name in names]
    at = DUE + timedelta(hours=hours)
    upload = uploads.accept(uploads.UploadAllowance(db, terms, db.person(who), at), files)
    if final_state:
        db.put(replace(upload, state=final_state, counts=final_state != "failed"))
    return upload


def error_message(db, *args, **options):
    before = db.uploads(), sorted(db.folder.glob("uploads/*"))
    with pytest.raises(Refused) as caught:
        send(db, *args, **options)
    assert (db.uploads(), sorted(db.folder.glob("uploads/*"))) == before
    assert any(str(caught.value) in each.what for each in db.events(10))
    return str(caught.value)


def test_the_deadline_holds_to_the_second_and_one_person_can_have_a_later_one(db):
    send(db)
    assert "was 2020-03-01 23:59 +01:00" in error_message(db, hours=1 / 3600)
    organiser_actions.extend(db, db.person(ORGANISER), ANN, "2020-03-02 12:00", TERMS)
    send(db, hours=12)
    assert "was 2020-03-02 12:00 +01:00" in error_message(db, hours=13)
    assert "was 2020-03-01" in error_message(db, BOB, hours=1)
    send(db, hours=48, terms=with_fields(TERMS, deadline=DUE + timedelta(days=3)))
    organiser_actions.extend(db, db.person(ORGANISER), ANN, "", TERMS, "has handed in")
    assert db.person(ANN).deadline == "2020-03-02T12:00:00+01:00"
    assert db.events()[0].what == "ended the later deadline: has handed in"
    for until, cause in (("soon", "is no date"), ("2020-02-01", "later than everybody's")):
        with pytest.raises(InputError, match=cause):
            organiser_actions.extend(db, db.person(ORGANISER), BOB, until, TERMS)


def test_the_quota_is_for_any_24_hours_and_ignores_failed_uploads(db):
    for hours, final_state in ((-30, "filed"), (-29, "failed"), (-28, "failed"), (-20, None)):
        send(db, hours=hours, final_state=final_state)
    message = error_message(db, hours=-7)
    assert "next can come at 2020-03-01 17:59 +01:00, or at once if" in message
    send(db, BOB, hours=-7)
    send(db, hours=-6)


def test_failing_uploads_and_waiting_ones_have_limits_too(db):
    terms = with_fields(TERMS, submissions_per_day=100)
    for _ in range(uploads.MAX_PER_HOUR):
        send(db, hours=-2, terms=terms, final_state="failed")
    assert "30 uploads in an hour" in error_message(db, hours=-1.5, terms=terms)
    for _ in range(uploads.MAX_UNCHECKED):
        send(db, terms=terms)
    assert "wait for their check" in error_message(db, terms=terms)


def test_uploads_that_are_empty_or_over_a_size_limit_are_refused(db):
    assert "limit of 1 MB" in error_message(db, size=(1 << 20) + 1)
    assert "empty" in error_message(db, size=0)
    assert "limit of 100 files" in error_message(db, names=["a.py"] * 101)
    for _ in range(2):
        send(db, size=1 << 20, final_state="failed")
    assert "limit of 2 MB in all" in error_message(db)


def test_a_files_name_is_sanitised_and_keeps_its_suffix(db):
    names = ["../../x.py", r"C:\Users\ann\Bot.java", "..", "é" * 300 + ".py", "X.py", "a\0\n (1).c"]
    upload = send(db, names=names)
    assert upload.files == ("x.py", "Bot.java", "_", "é" * 45 + ".py", "X-2.py", "a_ (1).c")
    assert sorted(path.name for path in db.upload_folder(upload).iterdir()) == sorted(upload.files)


def test_a_disk_that_fills_while_it_is_written_leaves_nothing(db, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(uploads.shutil, "copyfileobj", raise_disk_full)
    assert "disk is full" in error_message(db)


def test_the_audit_log_merges_repeated_refusals_and_filters_by_person(db, monkeypatch):
    monkeypatch.setattr(
        "arena.common.times.now", lambda: datetime.fromisoformat("2020-03-02T00:59:00+01:00")
    )
    for who in (ANN, ANN, BOB, ANN):
        error_message(db, who, hours=1)
    assert [each.who for each in db.events(about=[1])] == ["Ann", "arena invite"]


def test_an_entrant_with_earlier_uploads_queues_behind_one_with_none(db):
    send(db, final_state="failed")
    sent = [send(db), send(db), send(db, BOB)]
    assert uploads.queue(db) == [sent[2], sent[0], sent[1]]


def test_a_withdrawal_suspends_waiting_uploads_and_refuses_new_ones_until_readmission(db):
    send(db)
    organiser_actions.withdraw(db, db.person(ORGANISER), ANN)
    assert uploads.queue(db) == [] and "withdrawn" in error_message(db)
    organiser_actions.readmit(db, db.person(ORGANISER), ANN)
    assert [each.number for each in uploads.queue(db)] == [1] and send(db).number == 2


def test_a_failed_upload_is_checked_again_with_its_own_time(db):
    organiser, upload = db.person(ORGANISER), send(db, hours=-1, final_state="failed")
    organiser_actions.check_again(db, organiser, ANN, 1)
    assert [each.at for each in uploads.queue(db)] == [upload.at]
    with pytest.raises(InputError, match="Only a failed or late upload"):
        organiser_actions.check_again(db, organiser, ANN, 1)


def test_a_final_waits_for_every_deadline_and_then_freezes_the_entries(db):
    organiser, still_open = db.person(ORGANISER), with_fields(TERMS, deadline=None)
    db.set_value("run", "cup")
    assert "once somebody has handed in" in organiser_actions.why_no_final(db, TERMS, times.now())
    send(db)
    assert "after the deadline" in organiser_actions.why_no_final(db, TERMS, DUE)
    organiser_actions.extend(db, organiser, BOB, "2999-01-01", TERMS)
    with pytest.raises(InputError, match=r"Bob until 2999-01-01 23:59:59 [+]01:00"):
        organiser_actions.call_final(db, organiser, 4, 12, TERMS)
    organiser_actions.call_final(db, organiser, 4, 12, still_open)
    assert "final has been called" in error_message(db, BOB, terms=still_open)
    with pytest.raises(InputError, match="Set it aside first"):
        organiser_actions.withdraw(db, organiser, ANN)
    organiser_actions.set_final_aside(db, organiser)
    send(db, BOB, terms=still_open)
    organiser_actions.call_final(db, organiser, 4, 12, still_open)
    assert [each.run for each in db.finals()] == ["cup-final", "cup-final-2"]


def test_an_extension_past_a_clock_change_keeps_the_deadlines_zone(db):
    terms = SubmissionTerms(times.parse("2027-03-26 23:59 Europe/Berlin"))
    copied = times.to_text(terms.deadline).replace("03-26", "03-29")
    for typed in (copied, "2027-03-29 23:59", "2027-03-29 21:59 UTC"):
        organiser_actions.extend(db, db.person(ORGANISER), ANN, typed, terms)
        assert db.person(ANN).deadline == "2027-03-29T23:59:00+02:00"
        own = uploads.deadline_of(db.person(ANN), terms)
        assert times.to_text(own) == "2027-03-29 23:59 Europe/Berlin"


def test_an_upload_that_came_while_the_deadline_was_unknown_is_judged_by_its_own_time(db):
    files = [SentFile("bot.py", io.BytesIO(b"x"), 1)]
    at = DUE + timedelta(hours=2)
    upload = uploads.accept(uploads.UploadAllowance(db, TERMS, db.person(ANN), at, False), files)
    later = with_fields(TERMS, deadline=DUE + timedelta(hours=2))
    assert not uploads.refuse_if_late(db, later, upload)
    assert uploads.refuse_if_late(db, TERMS, upload)
    assert (db.upload(1).state, db.upload(1).counts) == ("late", False)
    assert "upload 1 came after the deadline" in db.events()[0].what
    organiser_actions.extend(db, db.person(ORGANISER), ANN, "2020-03-02 12:00", TERMS)
    organiser_actions.check_again(db, db.person(ORGANISER), ANN, 1)
    assert not uploads.refuse_if_late(db, TERMS, *uploads.queue(db))


def test_nobody_is_told_to_wait_for_checks_that_the_config_holds_up(db):
    terms = with_fields(TERMS, submissions_per_day=5)
    for _ in range(uploads.MAX_UNCHECKED):
        send(db, terms=terms)
    assert "Wait for one" in error_message(db, terms=terms)
    assert uploads.UploadAllowance(db, terms, db.person(ANN), DUE, False).find_refusal() is None


def test_calling_the_final_retries_only_uploads_that_the_machine_kept_from_counting(db):
    def failed(who, machine_fault):
        upload = send(db, who)
        db.put(replace(upload, state="failed", counts=False, machine_fault=machine_fault))
        return upload.id

    failed(ANN, True)
    send(db, ANN, final_state="passed")
    failed(BOB, True)
    latest = failed(BOB, True)
    failed(BOB, False)
    organiser_actions.call_final(db, db.person(ORGANISER), 0, 0, TERMS)
    (waiting,) = db.uploads("waiting")
    assert waiting.id == latest
    db.put(replace(waiting, state="failed"))
    uploads.retry_machine_faults(db)
    assert db.uploads("waiting") == []
