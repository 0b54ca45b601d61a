"""Runs a real `arena serve` on 127.0.0.1, and visits it without a browser."""

import csv
import http.client
import io
import json
import random
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import psutil
from helpers import ARENA, RecordingProgress, arena_frames, cli, processes_of, rows, wait_for, write
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from arena.competition import create, invitations
from arena.hearts import shuffle
from arena.store.competition_database import CompetitionDatabase
from arena.store.run_folder import is_running

QUICK = "name: cup\nbots: [entries/*]\ngames_per_bot: 12\nrules: {target: 20}\n"
_CHECKS_SEEDS = [1, *(shuffle.bot_seed("arena check", n, n % 4) for n in range(8))]
IS_BEING_CHECKED = "self.rng.getstate()[1][1] in " + str(
    [random.Random(seed).getstate()[1][1] for seed in _CHECKS_SEEDS]
)
"""An expression for `good_bot` that is true in the check, so that a bot can misbehave later."""


def good_bot(mark="", before=""):
    """Return a working bot's source.

    Another `mark` gives another hash; `before` runs ahead of each move.
    """
    line = "        return min(view.legal, key=rank)\n"
    return f"# {mark}\n" + create.read_example().replace(
        line, f"        {before or 'pass'}\n{line}"
    )


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.body.decode("utf-8-sig"))))


class Guest:
    """An HTTP client that follows no redirect. Given a `link`, it signs in with that."""

    def __init__(self, site, link=None):
        self.site, self.link, self.headers = site, link, {}
        if link:
            self.secret = link.rpartition("/")[2]
            response = self.get(urlsplit(link).path)
            assert response.status == 303, response.text
            self.headers = {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}
            page = self.get(response.headers["Location"]).text
            self.token = re.search(r'name="token" value="(\w+)"', page)[1]

    def ask(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.site.port, timeout=60)
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **fields):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.ask("POST", path, urlencode({"token": self.token} | fields), form)

    def post_file(self, path, name, content, **fields):
        file = FileStorage(io.BytesIO(content.encode()), "file.csv")
        boundary, body = encode_multipart({"token": self.token, name: file} | fields)
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.ask("POST", path, body, headers)

    def api(self, method, path, body=None):
        return self.ask(method, f"/api{path}", body, {"Authorization": f"Bearer {self.secret}"})

    def upload(self, source, name="bot.py"):
        data = source.encode() if isinstance(source, str) else source
        return self.api("POST", f"/uploads?{urlencode({'name': name})}", data)

    def wait_for_the_final(self):
        """Wait until the final's grades are ready.

        The record on the same page says "is over" before that, so this matches more text.
        """
        wait_for(lambda: "is over. Its folder" in self.get("/organiser").text)

    def upload_and_wait(self, source, name="bot.py"):
        """Upload a bot, and return its status once the check is over."""
        response = self.upload(source, name)
        assert response.status == 201, response.text
        path = f"/uploads/{response.json['number']}"
        wait_for(lambda: self.api("GET", path).json["done"], 120)
        return self.api("GET", path).json


class Site:
    """A running site. On exit it stops, and fails the test if arena printed a traceback."""

    def __init__(self, folder, config=QUICK, flags=("-j", "1"), command=ARENA):
        self.folder, self.port, self.process = Path(folder).absolute(), 0, None
        self._args = [*map(str, command), "serve", str(self.folder), *flags]
        self._log = self.folder.with_name(f"{self.folder.name}.log")
        self.ladder = self.folder / "results/cup"
        if config:
            self.configure(config)

    def configure(self, config):
        write(self.folder / "draft", config).replace(self.folder / "config.yaml")

    def start(self):
        """Start the site, on the same port if it has run before."""
        before = self.log.count("Serving")
        with self._log.open("a") as log:
            args = [*self._args, "--port", str(self.port)]
            self.process = subprocess.Popen(args, stdout=log, stderr=log, cwd=self.folder.parent)
        wait_for(lambda: self.log.count("Serving") > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.port = int(re.findall(r"Serving http://127.0.0.1:(\d+)", self.log)[-1])
        return self

    __enter__ = start

    def stop(self):
        children = self.children().values()
        self.process.terminate()
        try:
            return self.process.wait(90)
        finally:
            for process in (self.process, *children):
                with suppress(psutil.Error):
                    process.kill()

    def stop_and_verify(self):
        """Stop the site, and check that it leaves no process and that its ladder verifies."""
        self.process.terminate()
        self.process.wait(90)
        wait_for(lambda: not processes_of(self.folder), 20)
        assert "totals and CSV files" in " ".join(cli("verify", self.ladder).stdout.split())

    def __exit__(self, *error):
        self.stop()
        print(self.log)
        assert not arena_frames(self.log)

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def children(self):
        """Return the site's child processes by role: `ladder`, `renderer` or `check N`."""
        by_role = {}
        with suppress(psutil.Error):
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error, IndexError, TypeError, ValueError):
                    role, *_, last = json.loads(child.cmdline()[-1])[1]
                    by_role[f"check {last}" if role == "check" else role] = child
        return by_role

    def link(self, name, **options):
        return invitations.invite(self.folder, [name], self.url, RecordingProgress(), **options)[
            0
        ].link

    def guest(self, name=None, **options):
        return Guest(self, name and self.link(name, **options))

    def db(self):
        return CompetitionDatabase(self.folder)

    def standings(self, path="/standings.csv"):
        """Return the standings by bot, waiting while the site can't show them yet."""
        (response,) = wait_for(lambda: [a for a in [Guest(self).get(path)] if a.status != 503])
        return {row["bot"]: row for row in response.rows}

    def wait_for_games(self, *names, seconds=120):
        """Wait until these bots are on the ladder, nothing is pending and all files are written."""

        def is_up_to_date():
            with self.db() as db:
                if db.uploads("waiting", "checking", "passed"):
                    return False
                filed = {each.person: each.hash for each in db.uploads("filed")}
            if not (self.ladder / "report.html").exists():
                return False
            shown, written = self.standings("/ladder/standings.csv"), self.ladder / "standings.csv"
            return (
                all(each in (self.ladder / "versions.csv").read_text() for each in filed.values())
                and set(names) <= set(shown)
                and [row["score"] for row in shown.values()] == [r["score"] for r in rows(written)]
                and " played ·" in Guest(self).get("/ladder").text
                and not is_running(self.ladder)
            )

        wait_for(is_up_to_date, seconds)
