"""Measure how fast the site answers 50 readers and scores an upload: 60 bots, 100,000 games.

`python -m benchmarks.site FOLDER` keeps the prepared competition there for the next time. It is
always a copy that is measured.
"""

import argparse
import csv
import http.client
import io
import itertools
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common.progress import Progress
from arena.competition import invitations
from arena.config.competitions import CONFIG, ENTRIES
from arena.entries import contents
from arena.runs import bot_copies
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import UNCHECKED
from arena.store.games import StoredGame
from arena.store.plan import BotVersion
from arena.store.run_database import RunStore, is_run
from arena.store.run_folder import BOTS
from benchmarks import long_history, readers, runs

_GAMES, _REAL_GAMES = 100_000, 800
_READERS, _SIGNED_IN = 50, 20
_PAGE_POLL_S, _READING_S = 2.5, 20
_UPLOADS = 3
_TARGET_MS, _TARGET_S = 200, 60
# Each upload brings 288 games, which is about what two cores play in this time.
_OTHERS_EVERY_S = 10
_TIMEOUT_S = 600
_LADDER = "results/cup"
_NAMES = [
    f"{colour}-{bird}"
    for colour in ("amber", "grey", "jade", "red", "silver", "white")
    for bird in "crow finch heron kite lark owl robin swift tern wren".split()
]
_BOT = """\
# {mark}
from arena.sdk import Bot, rank, run


class Simple(Bot):
    def play(self, view):
        return {card}

    def pass_cards(self, view):
        return sorted(view.hand, key=rank)[-3:]


run(Simple)
"""
_CARDS = (
    "min(view.legal, key=rank)",
    "self.rng.choice(view.legal)",
    "(max if len(view.trick) == 3 else min)(view.legal, key=rank)",
)


def _style(name: str) -> int:
    return _NAMES.index(name) % len(_CARDS)


def _source(name: str, mark: object) -> str:
    """Return a bot's source. Another `mark` makes a new version."""
    return _BOT.format(mark=f"{name}, {mark}", card=_CARDS[_style(name)])


def _wait_for(condition: Callable[[], object], what: str, every_s: float = 0.25) -> None:
    deadline = time.monotonic() + _TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Waited {_TIMEOUT_S} s in vain for {what}.")
        time.sleep(every_s)


def _count_games(folder: Path) -> int:
    if not is_run(folder / _LADDER):
        return 0
    with RunStore(folder / _LADDER) as store:
        return store.counts().games


@contextmanager
def _run_arena(folder: Path, *arguments: str) -> Iterator[Callable[[], str]]:
    """Run arena in the folder, and yield a function that reads its output. It must not exit."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen([*runs.ARENA, *arguments], cwd=folder, stdout=log, stderr=log)

        def read_output() -> str:
            text = Path(log.name).read_text()
            if process.poll() is not None:
                sys.exit(text)
            return text

        try:
            yield read_output
        finally:
            process.terminate()
            process.wait()


def prepare(folder: Path) -> None:
    """Build the competition. The ladder's first games and its last update are really played."""
    (folder / ENTRIES).mkdir(parents=True)
    (folder / CONFIG).write_text(f"name: cup\nbots: [{ENTRIES}/*]\nreport: public\n")
    for name in _NAMES:
        (folder / ENTRIES / f"{name}.py").write_text(_source(name, "first"))
    invitations.invite(folder, _NAMES, "http://127.0.0.1:8000", Progress())
    with _run_arena(folder, "run", CONFIG, "--update") as read_output:
        _wait_for(lambda: read_output() and _count_games(folder) >= _REAL_GAMES, "the first games")
    with RunStore(folder / _LADDER, write=True) as store:
        _age(folder, store)
    (folder / ENTRIES / f"{_NAMES[-1]}.py").write_text(_source(_NAMES[-1], "last"))
    runs.time_command(
        [*runs.ARENA, "run", str(folder / CONFIG), "--update", "--out", str(store.folder)]
    )


def _age(folder: Path, store: RunStore) -> None:
    """Fill the ladder with copied games, from bots of the same styles so that scores differ."""
    rng, real = random.Random(0), list(store.games())

    def styles(bots: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(_style(store.plan.bots[bot].name) for bot in bots)

    alike: defaultdict[tuple[int, ...], list[StoredGame]] = defaultdict(list)
    for game in real:
        alike[styles(game.bots)].append(game)

    def rewritten(number: int, bot: BotVersion) -> BotVersion:
        (copy,) = (store.folder / BOTS / bot.folder).glob("*.py")
        for path in (copy, folder / ENTRIES / f"{bot.name}.py"):
            path.write_text(_source(bot.name, number))
        return replace(bot, hash=contents.digest(bot_copies.list_files(store.folder, bot)))

    for number, name in enumerate(itertools.cycle(_NAMES)):
        long_history.fill_last_stage(store, lambda bots: rng.choice(alike[styles(bots)] or real))
        if store.plan.games >= _GAMES:
            return
        long_history.enter_again(store, name, number, partial(rewritten, number))


class _UploadTimes(NamedTuple):
    """The seconds from an upload to each of its steps."""

    checked: float
    filed: float
    scored: float

    def __str__(self) -> str:
        return f"{self.scored:.1f} s (checked at {self.checked:.1f}, filed at {self.filed:.1f})"


class _Site:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.port = folder, port
        links = invitations.invite(folder, _NAMES, None, Progress(), renew=True)
        self._secrets = {name: link.rpartition("/")[2] for name, link in links}
        self.cookies = [*map(self._cookie, _NAMES[:_SIGNED_IN]), *[""] * (_READERS - _SIGNED_IN)]
        _wait_for(self.standings, "the ladder")
        # The standings show no versions, so detect a new version by a drop in the bot's games.
        by_games = sorted(_NAMES, key=self.standings().__getitem__)
        self._others = itertools.cycle(by_games[: len(_NAMES) // 2])
        self._timed = reversed(by_games)

    def ask(self, path: str, body: str | None = None, name: str = "") -> tuple[str, str]:
        """Send a request, and return the response's text and cookie."""
        headers = {"Authorization": f"Bearer {self._secrets[name]}"} if name else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, _TIMEOUT_S)) as connection:
            connection.request("POST" if body else "GET", path, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        if response.status == 503 and path == "/standings.csv":
            # The site has just started, and is still computing the standings.
            return "", ""
        if response.status >= 400:
            sys.exit(f"The site answered {response.status}: {text}")
        return text, response.headers.get("Set-Cookie", "").partition(";")[0]

    def _cookie(self, name: str) -> str:
        """Sign in. A session starts only when its cookie comes back."""
        cookie = self.ask(invitations.JOIN + self._secrets[name])[1]
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, _TIMEOUT_S)) as connection:
            connection.request("GET", "/me", headers={"Cookie": cookie})
            connection.getresponse().read()
        return cookie

    def standings(self) -> dict[str, int]:
        """Return each bot's number of games."""
        rows = csv.DictReader(io.StringIO(self.ask("/standings.csv")[0]))
        return {row["bot"]: int(row["games"]) for row in rows}

    def _upload(self, name: str) -> Callable[[], str]:
        """Upload a new version, and return a function that gives its state."""
        answer = self.ask("/api/uploads?name=bot.py", _source(name, time.time()), name)[0]
        number: int = json.loads(answer)["number"]

        def state() -> str:
            with CompetitionDatabase(self.folder) as db:
                (person,) = (each for each in db.people() if each.name == name)
                upload = db.uploads_of(person.id)[number - 1]
            if upload.state == "failed":
                sys.exit(f"The upload of {name} has failed its check.")
            return upload.state

        return state

    def time_an_upload(self) -> _UploadTimes:
        name = next(self._timed)
        before, began = self.standings()[name], time.monotonic()
        state = self._upload(name)

        def until(condition: Callable[[], bool], what: str) -> float:
            _wait_for(condition, what)
            return time.monotonic() - began

        return _UploadTimes(
            until(lambda: state() not in UNCHECKED, "a check"),
            until(lambda: state() == "filed", "an upload to be filed"),
            until(lambda: 0 < self.standings().get(name, 0) < before, "a first score"),
        )

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Upload for other entrants in turn, so that the games do not run out."""
        stop = threading.Event()

        def upload() -> None:
            while not stop.is_set():
                self._upload(next(self._others))
                stop.wait(_OTHERS_EVERY_S)

        with ThreadPoolExecutor() as pool:
            stored, uploading = _count_games(self.folder), pool.submit(upload)
            try:
                _wait_for(lambda: _count_games(self.folder) > stored, "the games to begin", 1)
                yield
            finally:
                stop.set()
            uploading.result()


def _read(
    site: _Site, path: str, pause_s: float, uploads: int = 0
) -> tuple[float, list[_UploadTimes]]:
    """Print the readers' latency. Return its 95th percentile in ms, and the uploads' times."""
    stored, began = _count_games(site.folder), time.monotonic()
    with readers.run_readers(site.port, path, pause_s, site.cookies) as times_s:
        waits = [site.time_an_upload() for _ in range(uploads)]
        time.sleep(max(0, began + _READING_S - time.monotonic()))
        taken_s, stored = time.monotonic() - began, _count_games(site.folder) - stored
    if uploads and not stored:
        sys.exit("No game was stored meanwhile, so the figures mean nothing.")
    median, p95 = (1000 * statistics.quantiles(times_s, n=20)[n] for n in (9, 18))
    rhythm = f"every {pause_s} s" if pause_s else "with no pause"
    print(
        f"  {path}, {rhythm}: median {median:.1f} ms, 95th percentile {p95:.1f} ms, longest "
        f"{1000 * max(times_s):.0f} ms, {len(times_s) / taken_s:.0f} requests a second; "
        f"{stored:,} games stored in {taken_s:.0f} s"
    )
    for wait in waits:
        print(f"    From an upload to its first score: {wait}")
    sys.stdout.flush()
    return p95, waits


def measure(scratch: Path, kept: Path | None = None) -> None:
    folder = scratch / "cup"
    if not (kept and kept.exists()):
        prepare(folder)
        if kept:
            shutil.copytree(folder, kept, symlinks=True)
    else:
        shutil.copytree(kept, folder, symlinks=True)
    with RunStore(folder / _LADDER) as store:
        print(
            f"{store.plan.entrants} bots, with {store.counts().games:,} games in "
            f"{len(store.plan.stages)} stages. {_SIGNED_IN} of {_READERS} readers are signed in.",
            flush=True,
        )
    with _run_arena(folder, "serve", ".", "--port", "0") as read_output:
        _wait_for(lambda: "Writing the results" in read_output(), "the site")
        _measure(
            _Site(folder, int(re.findall(r"Serving http://127.0.0.1:(\d+)", read_output())[0]))
        )


def _measure(site: _Site) -> None:
    modes = {_PAGE_POLL_S: "At the page's rhythm", 0: "With no pause"}
    print(f"With nothing playing; the page has {len(site.ask('/')[0]) // 1000} KB:")
    _read(site, "/site.css", 0)
    idle_ms = {pause_s: _read(site, "/", pause_s)[0] for pause_s in modes}
    alone = site.time_an_upload()
    print(f"  With no reader, from an upload to its first score: {alone}")
    print("While others upload and play:", flush=True)
    with site.playing():
        busy = {pause_s: _read(site, "/", pause_s, _UPLOADS) for pause_s in modes}
        _read(site, "/site.css", 0)
    for pause_s, (p95, waits) in busy.items():
        longest_s = max(wait.scored for wait in waits)
        print(
            f"{modes[pause_s]}: the 95th percentile is {p95:.0f} ms (target {_TARGET_MS}), "
            f"{p95 / idle_ms[pause_s]:.1f} times that with nothing playing. The slowest first "
            f"score took {longest_s:.0f} s (target {_TARGET_S}), {longest_s / alone.scored:.1f} "
            "times that on the quiet site."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site")
    parser.add_argument("folder", type=Path, help="the prepared competition, or where to keep it")
    with tempfile.TemporaryDirectory(prefix="arena-benchmark-") as temporary:
        measure(Path(temporary), parser.parse_args().folder)
