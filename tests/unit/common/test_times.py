import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from arena.common import times
from arena.common.errors import InputError

DUE = datetime(2027, 3, 1, 22, 59, tzinfo=UTC)


@pytest.fixture
def in_new_york(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 23:59 +01:00",
        "2027-03-01T23:59:00+01:00",
        " 2027-3-1  23:59 +0100 ",
        "2027-03-01, 23:59 UTC+1",
        "2027-03-01 23:59 Europe/Berlin",
        "2027-03-01T22:59:00.000Z",
        "2027-03-01 22:59 utc",
        "1 March 2027 23:59 Europe/Berlin",
        "2027-03-01T17:59-05:00",
        "2027-03-01 19:29 -03:30",
    ],
)
def test_each_spelling_of_a_time_parses_to_the_same_moment(text):
    assert times.parse(text) == DUE
    assert times.parse(times.to_text(times.parse(text))) == DUE


def test_a_date_with_an_offset_ends_at_that_offsets_midnight():
    assert times.parse("2027-03-01 -05:00") == datetime(2027, 3, 2, 4, 59, 59, tzinfo=UTC)


@pytest.mark.posix
def test_a_time_with_no_zone_takes_the_local_offset_of_its_date(in_new_york):
    assert times.parse("2027-03-01 17:59") == DUE
    assert times.to_text(times.parse("2027-01-15 12:00")) == "2027-01-15 12:00 -05:00"
    assert times.to_text(times.parse("2027-07-15")) == "2027-07-15 23:59:59 -04:00"
    given = timezone(timedelta(hours=1))
    assert times.parse("2027-03-01 23:59", given) == DUE


@pytest.mark.posix
def test_the_machines_zone_follows_its_clock_changes(in_new_york):
    zone = times.parse("2027-03-01 17:59").tzinfo
    assert times.to_text(times.parse("2027-03-20 17:59", zone)) == "2027-03-20 17:59 -04:00"
    for hour, offset in ((5, "-04:00"), (6, "-05:00")):
        moment = datetime(2027, 11, 7, hour, 30, tzinfo=UTC).astimezone(zone)
        assert times.to_text(moment) == f"2027-11-07 01:30 {offset}"


@pytest.mark.parametrize("hour", range(4))
def test_a_time_in_the_hour_that_repeats_is_read_back_as_the_same_moment(hour):
    zone = times.parse("2027-03-01 23:59 Europe/Berlin").tzinfo
    moment = datetime(2027, 10, 31, hour, 30, tzinfo=UTC)
    for write in (times.to_text, times.format_without_zone):
        assert times.parse(write(moment.astimezone(zone)), zone).timestamp() == moment.timestamp()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("friday", "is no date"),
        ("2027-02-30", "is no date"),
        ("2027-13-01", "is no date"),
        ("2027-03-01 24:30", "is no date"),
        ("2027-03-0123:59", "is no date"),
        ("Friday 2027-03-01", "is no date"),
        ("2027-03-01 23:59 CEST +02:00", "is no date"),
        ("01/03/2027", "could be 1 March or 3 January"),
        ("03.04.2027 12:00 UTC", "could be 3 April or 4 March"),
        ("03/04/2027-10:00 UTC", "could be 3 April or 4 March"),
        ("03/04/2027/23:59", "could be 3 April or 4 March"),
        ("1 March 2027-23:59", "is no date"),
        ("2027-03-01-23:59", "could end in a time of day or in the offset -23:59"),
        ("2027-03-01-12:00", "could end in a time of day or in the offset -12:00"),
        ("2027-03-01 17:00-18:00", "`-18:00`, which is no known time zone"),
        ("1 March", "has no year"),
        ("March 2027", "has no day"),
        ("2027-03-01 23", "has no minute"),
        ("13/03/27", "needs a year of four digits"),
        ("9999-12-31 23:59 -10:00", "from 2000 to 2999"),
        ("2027-03-01 10:00 12:00", "has two times of day"),
        ("2027-03-01 11:59 pm", "`pm`, which is no known time zone"),
        ("2027-03-01 23:59 IST", "`IST`, which is no known time zone"),
        ("2027-03-01 23:59 Europe", "no known time zone"),
        ("2027-03-01 23:59 +25", "no known time zone"),
        ("2027-03-01 23:59 ../../etc/passwd", "is no date"),
        ("2027-03-01 " * 30, "is too long"),
    ],
)
def test_an_invalid_time_is_refused_with_the_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        times.parse(text)


def test_blank_text_parses_to_none():
    assert times.parse(" ") is None
