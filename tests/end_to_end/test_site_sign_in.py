"""Personal links as mail scanners, a second tab and `arena submit` over HTTPS use them."""

import csv
import http.server
import io
import sqlite3
import ssl
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest
import truststore._openssl
from helpers import ARENA, RecordingProgress, needs, write
from sites import QUICK, good_bot

from arena.common.errors import InputError
from arena.competition import invitations, site_client
from arena.competition.site_setup import CompetitionFolder
from arena.store.competition_database import MAX_SESSIONS_PER_PERSON, CompetitionDatabase
from arena.web import app
from arena.web.app_state import AppState

CUP = Path("cup")


@pytest.fixture
def web(home):
    """Return the application, with no process behind it, and the path of each person's link."""
    write("cup/config.yaml", QUICK)
    links = invitations.invite(CUP, ["Zoë Ng", "007"], "http://localhost", RecordingProgress())
    links += invitations.invite(CUP, ["Chief"], None, RecordingProgress(), organiser=True)
    paths = {name: link.removeprefix("http://localhost") for name, link in links}
    return app.create_app(AppState(CompetitionFolder(CUP.absolute()))), paths


def count_sign_ins():
    """Count the sessions, and the record's events of a link being opened."""
    with (
        CompetitionDatabase(CUP) as db,
        closing(sqlite3.connect("cup/site/site.sqlite")) as database,
    ):
        opened = sum("opened" in event.what for event in db.events())
        return database.execute("SELECT count(*) FROM sessions").fetchone()[0], opened


def test_a_scanner_or_a_prefetch_leaves_no_trace_and_a_browser_does(web):
    site, links = web
    link, browser = links["Zoë Ng"], site.test_client()
    assert "Set-Cookie" not in browser.head(link, follow_redirects=True).headers
    assert "Set-Cookie" not in browser.get(link, headers={"Sec-Purpose": "prefetch"}).headers
    site.test_client(use_cookies=False).get(link, follow_redirects=True)
    assert count_sign_ins() == (0, 0)
    assert "Zoë Ng" in browser.get(link, follow_redirects=True).text
    assert count_sign_ins() == (1, 1)
    for _ in range(MAX_SESSIONS_PER_PERSON):
        site.test_client(use_cookies=False).get(link)
    assert browser.get("/me").status_code == 200 and count_sign_ins() == (1, 1)


def test_a_cookie_that_comes_back_after_its_link_was_renewed_starts_no_session(web):
    site, links = web
    (browser := site.test_client()).get(links["007"])
    invitations.invite(CUP, ["007"], None, RecordingProgress(), renew=True)
    assert browser.get("/me").status_code == 403


def test_the_organisers_sheets_and_the_links_are_marked_as_utf_8_for_excel(web):
    site, links = web
    (browser := site.test_client()).get(links["Chief"])
    printed = subprocess.run([*ARENA, "invite", "cup", "Åsa", "008"], capture_output=True).stdout
    for sheet, column, cells in (
        (browser.get("/organiser/class.csv").data, "name", {"Zoë Ng", "007\t"}),
        (browser.get("/organiser/record.csv").data, "whom", {"Zoë Ng", "007\t"}),
        (printed, "name", {"Åsa", "008\t"}),
    ):
        assert sheet.startswith(b"\xef\xbb\xbf")
        assert cells <= {row[column] for row in csv.DictReader(io.StringIO(sheet[3:].decode()))}


@needs("openssl")
def test_submit_trusts_the_systems_certificates_when_python_has_none(home, monkeypatch):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(403)
            self.end_headers()
            self.wfile.write(b'{"error": "The site has answered."}')

    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(certify.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(home / "missing"))

    def upload_error(host):
        link = f"https://{host}:{server.server_port}/join/{'a' * 40}"
        with pytest.raises(InputError) as caught:
            site_client.SiteClient(link, RecordingProgress()).upload(
                str(write("bot.py", good_bot()))
            )
        return str(caught.value)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert "certificate verify failed" in upload_error("127.0.0.1")
            # On Linux, these are the files in which truststore looks for the system's roots.
            monkeypatch.setattr(truststore._openssl, "_CA_FILE_CANDIDATES", ["certificate.pem"])
            assert "Hostname mismatch" in upload_error("localhost") and not asked
            assert upload_error("127.0.0.1") == "The site has answered."
        finally:
            server.shutdown()
