"""A real `arena serve` on 127.0.0.1, and people who visit it without a browser."""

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

from arena.competition import create, invitations
from arena.hearts import shuffle
from arena.store.competition_database import CompetitionDatabase
from arena.store.run_folder import is_running

QUICK = "name: cup\nbots: [entries/*]\ngames_per_bot: 12\nrules: {target: 20}\n"
_CHECKS_SEEDS = [1, *(shuffle.bot_seed("arena check", n, n % 4) for n in range(8))]
IN_ITS_CHECK = "self.rng.getstate()[1][1] in " + str(
    [random.Random(seed).getstate()[1][1] for seed in _CHECKS_SEEDS]
)
"""An expression for `good`, so that a bot can pass its check and misbehave later."""


def good(mark="", before=""):
    """A bot's source. Another `mark` gives another hash; `before` runs ahead of each move."""
    line = "        return min(view.legal, key=rank)\n"
    return f"# {mark}\n" + create.read_example().replace(
        line, f"        {before or 'pass'}\n{line}"
    )


class Answer(NamedTuple):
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
    """With a `link`, somebody who has opened it. Follows no redirect."""

    def __init__(self, site, link=None):
        self.site, self.link, self.headers = site, link, {}
        if link:
            self.secret = link.rpartition("/")[2]
            answer = self.get(urlsplit(link).path)
            assert answer.status == 303, answer.text
            self.headers = {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}
            page = self.get(answer.headers["Location"]).text
            self.token = re.search(r'name="token" value="(\w+)"', page)[1]

    def ask(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.site.port, timeout=60)
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **fields):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.ask("POST", path, urlencode({"token": self.token} | fields), form)

    def api(self, method, path, body=None):
        return self.ask(method, f"/api{path}", body, {"Authorization": f"Bearer {self.secret}"})

    def upload(self, source, name="bot.py"):
        data = source.encode() if isinstance(source, str) else source
        return self.api("POST", f"/uploads?{urlencode({'name': name})}", data)

    def wait_for_the_final(self):
        """The record, on the same page, says that it is over before its grades are drawn."""
        wait_for(lambda: "is over. Its folder" in self.get("/organiser").text)

    def checked(self, source, name="bot.py"):
        """Uploads it, and returns its status once the check is over."""
        answer = self.upload(source, name)
        assert answer.status == 201, answer.text
        path = f"/uploads/{answer.json['number']}"
        wait_for(lambda: self.api("GET", path).json["done"], 120)
        return self.api("GET", path).json


class Site:
    """Leaving it stops the site, and fails the test if arena printed a traceback."""

    def __init__(self, folder, config=QUICK, flags=("-j", "1"), command=ARENA):
        self.folder, self.port, self.process = Path(folder).absolute(), 0, None
        self._words = [*map(str, command), "serve", str(self.folder), *flags]
        self._log = self.folder.with_name(f"{self.folder.name}.log")
        self.ladder = self.folder / "results/cup"
        if config:
            self.configure(config)

    def configure(self, config):
        write(self.folder / "draft", config).replace(self.folder / "config.yaml")

    def start(self):
        """Again on the same port, if it has run before."""
        before = self.log.count("Serving")
        with self._log.open("a") as log:
            words = [*self._words, "--port", str(self.port)]
            self.process = subprocess.Popen(words, stdout=log, stderr=log, cwd=self.folder.parent)
        wait_for(lambda: self.log.count("Serving") > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.port = int(re.findall(r"Serving http://127.0.0.1:(\d+)", self.log)[-1])
        return self

    __enter__ = start

    def stop(self):
        family = self.children().values()
        self.process.terminate()
        try:
            return self.process.wait(90)
        finally:
            for process in (self.process, *family):
                with suppress(psutil.Error):
                    process.kill()

    def stop_and_verify(self):
        """It must clear up unaided, and leave a ladder whose CSV files are sound."""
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
        """The web process's children, as `ladder`, `renderer`, and `check` with a number."""
        found = {}
        with suppress(psutil.Error):
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error, IndexError, TypeError, ValueError):
                    role, *_, last = json.loads(child.cmdline()[-1])[1]
                    found[f"check {last}" if role == "check" else role] = child
        return found

    def link(self, name, **how):
        return invitations.invite(self.folder, [name], self.url, RecordingProgress(), **how)[0].link

    def guest(self, name=None, **how):
        return Guest(self, name and self.link(name, **how))

    def db(self):
        return CompetitionDatabase(self.folder)

    def standings(self, path="/standings.csv"):
        """Waits while the site says that it can't show them yet."""
        (answer,) = wait_for(lambda: [a for a in [Guest(self).get(path)] if a.status != 503])
        return {row["bot"]: row for row in answer.rows}

    def wait_for_games(self, *names, seconds=120):
        """Until these are on the ladder, nothing waits, and every game and file is in."""

        def settled():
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

        wait_for(settled, seconds)
