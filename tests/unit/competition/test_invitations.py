import errno
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import RecordingProgress, write

from arena.common.errors import HostError, InputError
from arena.competition import invitations, site_client
from arena.store.competition_database import MAX_SESSIONS_PER_PERSON, CompetitionDatabase

CUP, URL = Path("cup"), "https://hearts.example.org"


@pytest.fixture(autouse=True)
def cup(home):
    write("cup/entries/x.py", "")
    listed = "{path: duck, name: Teacher}, {path: entries/x.py, name: Cy}"
    write("cup/config.yaml", f"bots: [entries/*, {listed}]")


def invite(*names, url=URL, **options):
    return dict(invitations.invite(CUP, names, url, RecordingProgress(), **options))


def error_message(*names, **options):
    with pytest.raises(InputError) as caught:
        invite(*names, **options)
    return str(caught.value)


def link_owner(link):
    with CompetitionDatabase(CUP) as db:
        person = invitations.find_by_link(db, link.rpartition("/")[2])
    return person and person.name


def test_a_longer_list_invites_only_the_new_and_keeps_the_address():
    first = invite(" Zoe\u0308  Ng ", url="HTTPS://Hearts.example.org/")
    second = invite("zoë ng", "Bob", url=None)
    assert list(second) == ["Bob"] and second["Bob"].startswith(f"{URL}/join/")
    assert link_owner(first["Zoë Ng"]) == "Zoë Ng"


def advised_name(message):
    assert "renew" not in message
    return re.search(r'invite "(.+)"', message)[1]


def test_a_late_joiner_whose_name_is_taken_is_led_to_an_account_of_their_own():
    first = invite("Ann Lee")["Ann Lee"]
    for number in (2, 3):
        name = advised_name(error_message("ann lee"))
        assert link_owner(invite(name)[name]) == f"Ann Lee ({number})"
    invitations.invite(CUP, ["Ann Lee", "Bob"], URL, progress := RecordingProgress())
    assert advised_name(*progress.warnings) == "Ann Lee (4)"
    assert link_owner(first) == "Ann Lee"


def test_the_suggested_name_is_never_an_organisers_account_or_a_similar_name():
    invite("Chief", organiser=True)
    assert (
        "--organiser" not in error_message("Chief")
        and advised_name(error_message("Chief")) == "Chief (2)"
    )
    invite("Ann Lee")
    assert "Ann Lee" not in error_message("Anne Lee", renew=True)


def test_namesakes_in_a_list_get_an_account_each_and_the_same_list_adds_nobody():
    listed = ["Ann Lee", "Bob", "ann lee", "Ann Lee (2)"]
    links = invite(*listed)
    assert [*map(link_owner, links.values())] == ["Ann Lee", "Bob", "ann lee (3)", "Ann Lee (2)"]
    assert "Invited already" in error_message(*listed)
    assert list(invite("Bob", *listed)) == ["Bob (2)"]
    assert [*map(link_owner, links.values())] == list(links)


@pytest.mark.parametrize("entries", [["Ann"], ["Ann (2)"], ["Ann (701)", "Ann (702)"]])
def test_it_is_not_guessed_which_namesake_has_handed_in_an_entry(entries):
    for name in entries:
        write(f"cup/entries/{name}.py", "")
    message = error_message("Ann", "Ann")
    assert "can't tell whether" in message and all(name in message for name in entries)
    assert list(invite(*entries)) == entries


def test_the_name_advised_for_a_namesake_is_not_used_by_an_entry():
    write("cup/entries/Ann (2).py", "")
    invite("Ann", add_doubtful=True)
    assert advised_name(error_message("Ann")) == "Ann (3)"


def test_links_that_could_not_be_printed_are_not_stored():
    def raise_disk_full(links):
        raise OSError(errno.ENOSPC, "No space left on device")

    link = invite("Ann")["Ann"]
    for name, renew in (("Bob", False), ("Ann", True)):
        with pytest.raises(OSError, match="No space"):
            invite(name, renew=renew, deliver=raise_disk_full)
    assert link_owner(link) == "Ann" and link_owner(invite("Bob")["Bob"]) == "Bob"


def signed_in(db, link):
    session = invitations.new_session()
    assert invitations.begin_session(db, link[-40:], session)
    return session


def test_renewing_ends_the_link_and_its_sessions_and_nobody_elses():
    links = invite("Ann", "Bob")
    with CompetitionDatabase(CUP) as db:
        ann, bob = (signed_in(db, link) for link in links.values())
        new = invite("ann", renew=True)["Ann"]
        assert (link_owner(links["Ann"]), link_owner(new)) == (None, "Ann")
        assert invitations.find_by_session(db, ann) is None
        assert invitations.find_by_session(db, bob).name == "Bob"
        assert invitations.find_by_session(db, new[-40:]) is None
        assert invitations.find_by_link(db, bob) is None


def test_a_session_ends_with_age_or_to_make_room(monkeypatch):
    secret = invite("Ann")["Ann"][-40:]
    with CompetitionDatabase(CUP) as db:
        sessions = [signed_in(db, secret) for _ in range(MAX_SESSIONS_PER_PERSON + 1)]
        alive = [bool(invitations.find_by_session(db, each)) for each in sessions]
        assert alive == [False] + [True] * MAX_SESSIONS_PER_PERSON
        later = invitations.time.time() + invitations.SESSION_S + 1
        monkeypatch.setattr(invitations.time, "time", lambda: later)
        assert invitations.find_by_session(db, sessions[-1]) is None


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([], {}, "Name whom to invite"),
        (["New", "=cmd()"], {}, "can't be empty or start with"),
        (["New", "x" * 81], {}, "limit of 80 characters"),
        (["x" * 80] * 2, {}, "limit of 80 characters"),
        (["Ann", "Ann"], {"renew": True}, "listed twice"),
        (["New", "Duck"], {}, "built-in bots or the config's own: Duck"),
        (["New", "teacher"], {}, "the config's own: teacher"),
        (["Cy"], {}, "the config's own: Cy"),
        (["New", "Chief"], {}, "Chief is an organiser"),
        (["Chief"], {"renew": True}, "Chief is an organiser"),
        (["Ann"], {"organiser": True, "renew": True}, "Ann is an entrant"),
        (["Ann", "Anm"], {"renew": True}, "nothing to end: Anm. For a new person"),
        (["New"], {"url": "hearts.example.org"}, "such as https://"),
        (["New"], {"url": f"{URL}/cup"}, f"with no path, such as {URL}."),
    ],
)
def test_a_refusal_invites_and_renews_nobody(names, options, message):
    link = invite("Ann")["Ann"]
    invite("Chief", organiser=True)
    assert message in error_message(*names, **options)
    with CompetitionDatabase(CUP) as db:
        assert [person.name for person in db.people()] == ["x", "Ann", "Chief"]
        assert link_owner(link) == "Ann"


def test_the_first_invitation_needs_an_address():
    assert "--url" in error_message("Ann", url=None)


def test_a_folder_that_is_not_arenas_or_is_a_later_arenas_is_left_alone():
    page = write("cup/site/index.html", "mine")
    assert "move it away" in error_message("Ann")
    page.unlink()
    invite("Ann")
    with closing(sqlite3.connect("cup/site/site.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    assert "Upgrade" in error_message("Bob")
    write("cup/site/site.sqlite", "not a database" * 100)
    with pytest.raises(HostError, match="Restore it from a backup"):
        invite("Bob")


@pytest.mark.parametrize(
    ("address", "warned"),
    [
        ("http://hearts.example.org", True),
        ("http://127.0.0.1.example.org:8000", True),
        ("https://hearts.example.org", False),
        ("http://127.0.0.1:8000", False),
        ("http://LOCALHOST", False),
        ("http://[::1]:8000", False),
    ],
)
def test_the_client_warns_of_plain_http_to_another_machine(address, warned):
    site_client.SiteClient(f"<{address}/join/{'a' * 40}> ", progress := RecordingProgress())
    assert ["plain HTTP" in text for text in progress.warnings] == [True] * warned


@pytest.mark.parametrize("text", [f"example.org/join/{'a' * 40}", URL, f"{URL}:x/join/{'a' * 40}"])
def test_a_malformed_link_is_not_echoed_in_the_error(text):
    assert site_client.is_link(text) and not site_client.is_link("./join/winter_competition_2027")
    with pytest.raises(InputError, match="no personal link") as caught:
        site_client.SiteClient(text, RecordingProgress())
    assert "aaaa" not in str(caught.value)


def test_events_are_found_by_whom_they_are_about_and_not_by_their_text(tmp_path):
    write(tmp_path / "config.yaml", "bots: [entries/*]\n")
    invitations.invite(tmp_path, ['Zoë "Z"', "Bo"], "http://localhost", RecordingProgress())
    with CompetitionDatabase(tmp_path) as db:
        db.record("Bo", 'Zoë "Z"')
        assert [event.whom for event in db.events(about=[1])] == ['Zoë "Z"']
        assert [len(db.events(about=ids)) for ids in ([2], [3], [])] == [2, 0, 3]
