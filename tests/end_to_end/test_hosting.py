"""docs/hosting.md as it is written, with an nginx of the test's own in front of a real site."""

import gzip
import http.client
import os
import socket
import ssl
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from helpers import RecordingProgress, cli, examples, needs, wait_for, write
from sites import QUICK, Guest, Response, Site, good_bot

from arena.common.limits import MB
from arena.competition import invitations
from arena.config.settings import MAX_UPLOAD_MB

pytestmark = pytest.mark.slow
PAGE = "docs/hosting.md"
HOST = "hearts.example.org"
# What a distribution's nginx.conf does, with all files in the test's folder.
NGINX_CONF = """
daemon off;
master_process off;
pid nginx.pid;
error_log logs/error.log info;
events {}
http {
    access_log logs/access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include arena.conf;
}
"""


def replace_all(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


class Proxy:
    def __init__(self, folder, site):
        self.folder, self.certificate = folder, folder / "fullchain.pem"
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self.plain_port, self.port = a.getsockname()[1], b.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        (block,) = examples(PAGE, "nginx")
        changes = {
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "http://127.0.0.1:8000": site.url,
            f"https://{HOST}": self.url,
            f"/etc/letsencrypt/live/{HOST}": folder,
            "/var/log/nginx": folder / "logs",
            HOST: "127.0.0.1",
        }
        write(folder / "arena.conf", replace_all(block, changes))
        write(folder / "nginx.conf", NGINX_CONF)
        (folder / "logs").mkdir()
        certify = (
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 "
            "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        )
        subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
        self._trust = ssl.create_default_context(cafile=self.certificate)

    @contextmanager
    def running(self):
        command = ["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "logs/error.log"]
        with subprocess.Popen(command) as nginx:
            try:
                wait_for(lambda: (self.folder / "nginx.pid").exists() or nginx.poll() is not None)
                assert nginx.poll() is None, self.logs
                yield self
            finally:
                nginx.terminate()

    @property
    def logs(self):
        return "".join(path.read_text() for path in (self.folder / "logs").iterdir())

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self._trust)

    def ask(self, path, headers=None, body=None, plain_port=None):
        plain = plain_port and http.client.HTTPConnection("127.0.0.1", plain_port, timeout=60)
        with closing(plain or self.connect()) as connection:
            return send_request(connection, path, headers, body)


def send_request(connection, path, headers=None, body=None):
    connection.request("POST" if body else "GET", path, body, headers or {})
    response = connection.getresponse()
    return Response(response.status, response.headers, response.read())


@needs("nginx", "openssl")
def test_the_site_works_behind_nginx_and_no_secret_reaches_its_logs(home, sandboxed):
    site = Site("cup", f"{QUICK}upload_mb: 3\n")
    with site:
        proxy = Proxy(home / "nginx", site)
        ((_, link),) = invitations.invite(site.folder, ["Owl"], proxy.url, RecordingProgress())
        path, secret = link.removeprefix(proxy.url), link.rpartition("/")[2]
        with proxy.running():
            joined = proxy.ask(path)
            assert (joined.status, joined.headers["Location"]) == (303, "/me")
            cookie, *attributes = joined.headers["Set-Cookie"].split("; ")
            assert "Secure" in attributes
            assert "max-age" in joined.headers["Strict-Transport-Security"]
            assert "Owl" in proxy.ask("/me", {"Cookie": cookie}).text

            accept_gzip = {"Accept-Encoding": "gzip"}
            for each in ("/site.js", "/site.css", "/rules"):
                zipped = proxy.ask(each, accept_gzip)
                assert gzip.decompress(zipped.body) == Guest(site).get(each).body
            known = {"If-None-Match": zipped.headers["ETag"]}
            assert proxy.ask("/rules", accept_gzip | known).status == 304

            # A class that opens the page at once, from one address, and then keeps it open.
            def read(_):
                with closing(proxy.connect()) as tab:
                    statuses = {
                        send_request(tab, each).status for each in ("/", "/site.css", "/site.js")
                    }
                    for _ in range(2):
                        time.sleep(2.5)
                        statuses.add(send_request(tab, "/").status)
                return statuses

            with ThreadPoolExecutor(60) as pool:
                assert list(pool.map(read, range(60))) == [{200}] * 60

            # It is arena that refuses these, and not nginx.
            bearer = {"Authorization": f"Bearer {secret}"}
            largest = {"Content-Length": str(MAX_UPLOAD_MB * MB + 64 * 1024)}
            assert "upload_mb" in proxy.ask("/api/uploads", bearer | largest, b"x").json["error"]
            assert "upload_mb" in proxy.ask("/api/uploads", bearer, bytes(4 * MB)).json["error"]
            assert proxy.ask("/api/uploads", largest, b"x").status == 403

            write("owl/bot.py", good_bot())
            write("owl/weights.bin", os.urandom(2 * MB))
            refused = cli("submit", "owl", "--to", link, code=2)
            assert "CERTIFICATE_VERIFY_FAILED" in refused.stderr
            trusting = os.environ | {"SSL_CERT_FILE": str(proxy.certificate)}
            cli("submit", "owl", "--to", link, env=trusting)

            moved = proxy.ask(path, plain_port=proxy.plain_port)
            assert (moved.status, moved.headers["Location"]) == (301, link)
            plain = f"http://127.0.0.1:{proxy.plain_port}{path}"
            refused = cli("submit", "owl", "--to", plain, code=2, env=trusting)
            assert "nowhere else" in " ".join(refused.stderr.split())
            with site.db() as db:
                assert [upload.is_accepted for upload in db.uploads()] == [True]

            assert site.stop() == 0
            for mangled in (path, f"/{path}", path.upper(), f"/{secret}", f"/?to={link}"):
                assert proxy.ask(mangled).status == 502
            # A browser asks for this from the error's page.
            assert proxy.ask("/favicon.ico", {"Referer": link}).status == 502
            assert proxy.ask(path, plain_port=proxy.port).status == 400
            assert proxy.ask(path, {"Cookie": "x" * 20_000}).status == 400
            assert proxy.ask(path, {"Content-Length": str(1000 * MB)}, b"x").status == 413
            with closing(proxy.connect()) as connection:
                assert any(send_request(connection, path).status == 503 for _ in range(10_000))
    for status in (301, 303, 400, 413, 502, 503):
        assert f" /join/... {status} " in proxy.logs
    assert " /rules 200 " in proxy.logs
    assert secret not in (proxy.logs + site.log).lower()


def run_commands(commands, site):
    """Run the page's commands. The site's own start and stop stand in for systemd's."""
    for line in commands.replace("\\\n", "").splitlines():
        if line == "sudo systemctl stop arena":
            assert site.stop() == 0
        elif line == "sudo systemctl start arena":
            site.start()
        else:
            changes = {"sudo ": "", "/srv/arena": site.folder.parent}
            subprocess.run(replace_all(line, changes), shell=True, check=True)


@needs("tar")
def test_a_backup_restores_to_a_site_that_serves_keeps_its_links_and_verifies(home, sandboxed):
    back_up, restore = (block for block in examples(PAGE, "sh") if "sudo tar" in block)
    # A bot's own `work` folder is none of those that may be left out.
    write("winter-cup/entries/wren/bot.py", good_bot("wren"))
    write("winter-cup/entries/wren/work/tool.sh", "#!/bin/sh\n", executable=True)
    Path("winter-cup/entries/wren/tool").symlink_to("work/tool.sh")
    with Site("winter-cup") as site:
        owl = site.guest("Owl")
        owl.upload_and_wait(good_bot("owl"))
        site.wait_for_games("Owl", "wren")
        before = site.standings()
        run_commands(back_up, site)
        late = site.link("Late")
        run_commands(restore, site)

        listed = subprocess.check_output(["tar", "-tf", "backup.tar.gz"], text=True).splitlines()
        assert {name for name in listed if name.endswith("/work/")} == {
            "winter-cup/entries/wren/work/",
            "winter-cup/results/cup/bots/wren/work/",
        }
        tool = site.ladder / "bots/wren/tool"
        assert tool.is_symlink() and os.access(tool, os.X_OK)
        assert stat.S_IMODE((site.folder / "site").stat().st_mode) == 0o700
        site.wait_for_games("Owl", "wren")
        assert site.standings() == before
        assert owl.get("/me").status == 200
        assert Guest(site).get(late.removeprefix(site.url)).status == 403
        assert Guest(site, owl.link).upload_and_wait(good_bot("again"))["number"] == 2
        site.wait_for_games("Owl", "wren")
    cli("verify", site.ladder)


@needs("systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(home):
    (unit,) = examples(PAGE, "ini")
    write("arena.service", replace_all(unit, {"/opt/arena/bin": Path(sys.executable).parent}))
    command = ["systemd-analyze", "verify", "--man=no", home / "arena.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    # A line that it does not understand is only a warning.
    assert result.returncode == 0 and "arena.service" not in result.stderr, result.stderr
