import errno
import io
from dataclasses import replace as with_fields
from datetime import timedelta
from pathlib import Path

import pytest
from helpers import Heard, write
from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.competition import invitations, organiser_actions, uploads
from arena.competition.uploads import Refused, SentFile
from arena.config.settings import SubmissionTerms
from arena.store.competition_database import CompetitionDatabase

DUE = times.parse("2020-03-01 23:59 +01:00")
TERMS = SubmissionTerms(DUE, submissions_per_day=2, upload_mb=1, stored_mb=2)
ANN, BOB, CHIEF = 1, 2, 3


@pytest.fixture
def desk(home):
    write("cup/config.yaml", "bots: [entries/*]")
    invitations.invite(Path("cup"), ["Ann", "Bob"], "http://localhost", Heard())
    invitations.invite(Path("cup"), [], None, Heard(), organiser=True)
    with CompetitionDatabase(Path("cup")) as opened:
        yield opened


def send(desk, who=ANN, hours=0, size=1, names=("bot.py",), terms=TERMS, then=None):
    """So many hours from the deadline. `then` is what becomes of it."""
    files = [SentFile(name, io.BytesIO(b"x" * size), size) for name in names]
    upload = uploads.accept(desk, terms, desk.person(who), files, DUE + timedelta(hours=hours))
    if then:
        desk.put(replace(upload, state=then, counts=then != "failed"))
    return upload


def refusal(desk, *words, **how):
    before = desk.uploads(), sorted(desk.folder.glob("uploads/*"))
    with pytest.raises(Refused) as caught:
        send(desk, *words, **how)
    assert (desk.uploads(), sorted(desk.folder.glob("uploads/*"))) == before
    assert any(str(caught.value) in each.what for each in desk.events(10))
    return str(caught.value)


def test_the_deadline_holds_to_the_second_and_one_person_can_have_a_later_one(desk):
    send(desk)
    assert "was 2020-03-01 23:59 +01:00" in refusal(desk, hours=1 / 3600)
    organiser_actions.extend(desk, desk.person(CHIEF), ANN, "2020-03-02 12:00", TERMS)
    send(desk, hours=12)
    assert "was 2020-03-02 12:00 +01:00" in refusal(desk, hours=13)
    assert "was 2020-03-01" in refusal(desk, BOB, hours=1)
    send(desk, hours=48, terms=with_fields(TERMS, deadline=DUE + timedelta(days=3)))
    organiser_actions.extend(desk, desk.person(CHIEF), ANN, "", TERMS, "has handed in")
    assert desk.person(ANN).deadline == "2020-03-02T12:00:00+01:00"
    assert desk.events()[0].what == "ended the later deadline: has handed in"
    for until in ("soon", "2020-02-01"):
        with pytest.raises(InputError, match="later than everybody's"):
            organiser_actions.extend(desk, desk.person(CHIEF), BOB, until, TERMS)


def test_the_quota_is_for_any_24_hours_and_spares_what_failed(desk):
    for hours, then in ((-30, "filed"), (-29, "failed"), (-28, "failed"), (-20, None)):
        send(desk, hours=hours, then=then)
    said = refusal(desk, hours=-7)
    assert "next can come at 2020-03-01 17:59 +01:00, or at once if" in said
    send(desk, BOB, hours=-7)
    send(desk, hours=-6)


def test_failing_uploads_and_waiting_ones_have_limits_too(desk):
    terms = with_fields(TERMS, submissions_per_day=100)
    for _ in range(uploads.MOST_AN_HOUR):
        send(desk, hours=-2, terms=terms, then="failed")
    assert "30 uploads in an hour" in refusal(desk, hours=-1.5, terms=terms)
    for _ in range(uploads.MOST_UNCHECKED):
        send(desk, terms=terms)
    assert "wait for their check" in refusal(desk, terms=terms)


def test_sizes(desk):
    assert "limit of 1 MB" in refusal(desk, size=(1 << 20) + 1)
    assert "empty" in refusal(desk, size=0)
    assert "limit of 100 files" in refusal(desk, names=["a.py"] * 101)
    for _ in range(2):
        send(desk, size=1 << 20, then="failed")
    assert "limit of 2 MB in all" in refusal(desk)


def test_a_files_name_leads_nowhere_and_keeps_its_suffix(desk):
    names = ["../../x.py", r"C:\Users\ann\Bot.java", "..", "é" * 300 + ".py", "X.py", "a\0\n (1).c"]
    upload = send(desk, names=names)
    assert upload.files == ("x.py", "Bot.java", "_", "é" * 45 + ".py", "X-2.py", "a_ (1).c")
    assert sorted(path.name for path in desk.files_of(upload).iterdir()) == sorted(upload.files)


def test_a_disk_that_fills_while_it_is_written_leaves_nothing(desk, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(uploads.shutil, "copyfileobj", full)
    assert "disk is full" in refusal(desk)


def test_the_record_keeps_one_of_a_run_of_refusals_and_finds_a_persons_own(desk, monkeypatch):
    monkeypatch.setattr("arena.store.competition_database.now", lambda: "2020-03-02T00:59:00+01:00")
    for who in (ANN, ANN, BOB, ANN):
        refusal(desk, who, hours=1)
    assert [each.who for each in desk.events(about="Ann")] == ["Ann", "arena invite"]


def test_an_eager_entrant_goes_behind_one_who_came_later(desk):
    send(desk, then="failed")
    sent = [send(desk), send(desk), send(desk, BOB)]
    assert uploads.queue(desk) == [sent[2], sent[0], sent[1]]


def test_a_withdrawal_ends_what_waits_and_closes_the_door_until_it_is_lifted(desk):
    send(desk)
    organiser_actions.withdraw(desk, desk.person(CHIEF), ANN)
    assert uploads.queue(desk) == [] and "withdrawn" in refusal(desk)
    organiser_actions.readmit(desk, desk.person(CHIEF), ANN)
    assert [each.number for each in uploads.queue(desk)] == [1] and send(desk).number == 2


def test_a_failed_upload_is_checked_again_with_its_own_time(desk):
    chief, upload = desk.person(CHIEF), send(desk, hours=-1, then="failed")
    organiser_actions.check_again(desk, chief, ANN, 1)
    assert [each.at for each in uploads.queue(desk)] == [upload.at]
    with pytest.raises(InputError, match="Only a failed or late upload"):
        organiser_actions.check_again(desk, chief, ANN, 1)


def test_a_final_waits_for_every_deadline_and_then_fixes_the_entries(desk):
    chief, still_open = desk.person(CHIEF), with_fields(TERMS, deadline=None)
    desk.keep_memo("run", "cup")
    assert "once somebody has handed in" in organiser_actions.why_no_final(desk, TERMS, times.now())
    send(desk)
    assert "after the deadline" in organiser_actions.why_no_final(desk, TERMS, DUE)
    organiser_actions.extend(desk, chief, BOB, "2999-01-01", TERMS)
    with pytest.raises(InputError, match=r"Bob until 2999-01-01 23:59:59 [+]01:00"):
        organiser_actions.call_final(desk, chief, 4, 12, TERMS)
    organiser_actions.call_final(desk, chief, 4, 12, still_open)
    assert "final has been called" in refusal(desk, BOB, terms=still_open)
    with pytest.raises(InputError, match="Set it aside first"):
        organiser_actions.withdraw(desk, chief, ANN)
    organiser_actions.set_final_aside(desk, chief)
    send(desk, BOB, terms=still_open)
    organiser_actions.call_final(desk, chief, 4, 12, still_open)
    assert [each.run for each in desk.finals()] == ["cup-final", "cup-final-2"]


def test_an_extension_past_a_clock_change_keeps_the_deadlines_zone(desk):
    terms = SubmissionTerms(times.parse("2027-03-26 23:59 Europe/Berlin"))
    copied = times.to_text(terms.deadline).replace("03-26", "03-29")
    for typed in (copied, "2027-03-29 23:59", "2027-03-29 21:59 UTC"):
        organiser_actions.extend(desk, desk.person(CHIEF), ANN, typed, terms)
        assert desk.person(ANN).deadline == "2027-03-29T23:59:00+02:00"
        own = uploads.deadline_of(desk.person(ANN), terms)
        assert times.to_text(own) == "2027-03-29 23:59 Europe/Berlin"


def test_an_upload_that_came_while_the_deadline_was_unknown_is_judged_by_its_own_time(desk):
    files = [SentFile("bot.py", io.BytesIO(b"x"), 1)]
    upload = uploads.accept(desk, TERMS, desk.person(ANN), files, DUE + timedelta(hours=2), False)
    later = with_fields(TERMS, deadline=DUE + timedelta(hours=2))
    assert not uploads.refuse_if_late(desk, later, upload)
    assert uploads.refuse_if_late(desk, TERMS, upload)
    assert (desk.upload(1).state, desk.upload(1).counts) == ("late", False)
    assert "upload 1 came after the deadline" in desk.events()[0].what
    organiser_actions.extend(desk, desk.person(CHIEF), ANN, "2020-03-02 12:00", TERMS)
    organiser_actions.check_again(desk, desk.person(CHIEF), ANN, 1)
    assert not uploads.refuse_if_late(desk, TERMS, *uploads.queue(desk))


def test_nobody_is_told_to_wait_for_checks_that_the_config_holds_up(desk):
    terms = with_fields(TERMS, submissions_per_day=5)
    for _ in range(uploads.MOST_UNCHECKED):
        send(desk, terms=terms)
    assert "Wait for one" in refusal(desk, terms=terms)
    assert uploads.Account(desk, terms, desk.person(ANN), DUE, False).obstacle() is None


def test_calling_the_final_retries_only_uploads_that_the_machine_kept_from_counting(desk):
    def failed(who, machine_fault):
        upload = send(desk, who)
        desk.put(replace(upload, state="failed", counts=False, machine_fault=machine_fault))
        return upload.id

    failed(ANN, True)
    send(desk, ANN, then="passed")
    failed(BOB, True)
    latest = failed(BOB, True)
    failed(BOB, False)
    organiser_actions.call_final(desk, desk.person(CHIEF), 0, 0, TERMS)
    (waiting,) = desk.uploads("waiting")
    assert waiting.id == latest
    desk.put(replace(waiting, state="failed"))
    uploads.retry_machine_faults(desk)
    assert desk.uploads("waiting") == []
