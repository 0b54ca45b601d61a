"""The site loses nothing to SIGKILL or a full disk, and goes on afterwards."""

import http.client
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from helpers import ARENA, ROOT, cli, processes_of, rows, wait_for, write
from sites import QUICK, Site, good_bot

from arena.common.limits import MB
from arena.store.run_database import RunStore, is_run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandboxed")]

# A sitecustomize. While the file `trap` holds a pattern and a number, a process of the site halts
# at that rename or removal of a file, until the trap is gone. A draft is renamed and then removed,
# so the moments just before and just after each file appears can be hit, however short they are.
TRAP = """
import collections, json, os, re, sys, time

here, seen = os.path.dirname(__file__), collections.Counter()

def step(event, arguments):
    if event not in ("os.rename", "os.remove"):
        return
    try:
        with open(f"{here}/trap") as file:
            serial, pattern, nth = json.load(file)
    except OSError:
        return
    if re.search(pattern, str(arguments[0])):
        seen[serial] += 1
        if seen[serial] == nth:
            open(f"{here}/caught-{serial}", "w").close()
            until = time.monotonic() + 60
            while os.path.exists(f"{here}/trap") and time.monotonic() < until:
                time.sleep(0.01)

sys.addaudithook(step)
"""
# Each kind of write has a pattern for its path, and its minimum number of steps.
WRITES = {
    "upload": (r"/uploads/.*/\.bot\.py", 2),
    "verdict": (r"/uploads/.*/\.entry\.zip", 2),
    "filing": (r"entries/.*\.zip", 4),
    "results": (r"results/cup/\.\w+\.csv", 16),
    "rendering": (r"site/work/\.", 2),
}
KILLS = [
    *(("web", moment) for moment in ("upload", "check", "filing", "play", "results")),
    *(("ladder", moment) for moment in ("filing", "play", "results")),
    *(("all", moment) for moment in ("upload", "verdict", "filing", "play", "results")),
    ("check", "check"),
    ("check", "verdict"),
    ("renderer", "rendering"),
    ("worker", "play"),
]
SEEDS = 2
# This move depends on the clock, so a game that was played twice would differ.
BY_THE_CLOCK = "import time; time.sleep(0.001); return view.legal[time.time_ns() % len(view.legal)]"
BROKEN = "raise ValueError"


def games_in(site):
    if not is_run(site.ladder):
        return {}
    with RunStore(site.ladder) as store:
        return {game.id: game for game in store.games()}


def is_in_mid_play(site):
    """Tell whether some of the latest stage's games are stored, and several are not."""
    if not is_run(site.ladder):
        return False
    with RunStore(site.ladder) as store:
        stored, games = store.stored_mask(), store.plan.stages[-1].games
    return 0 < sum(stored[games.start : games.stop]) < len(games) - 3


def assert_filed_uploads_are_entries(site):
    """Check that each filed upload is its person's entry, unless a later upload has replaced it."""
    with site.db() as db:
        for upload in db.uploads("filed"):
            entry = (site.folder / f"entries/{db.person(upload.person).name}.zip").read_bytes()
            since = db.uploads_of(upload.person)[upload.number - 1 :]
            assert entry in [
                db.packed_path(each).read_bytes() for each in since if each.is_accepted
            ]


def descendants(process, word=""):
    matches = []
    with suppress(psutil.Error):
        matches = [each for each in process.children(True) if word in " ".join(each.cmdline())]
    return matches


def processes(site, victim):
    web, children = psutil.Process(site.process.pid), site.children()
    if victim == "worker":
        return (
            descendants(children["ladder"], "arena.workers.worker")[:1]
            if "ladder" in children
            else []
        )
    if victim in ("web", "all"):
        return [web, *(web.children(True) if victim == "all" else ())]
    return [process for role, process in children.items() if role.startswith(victim)]


class Entrants:
    """Entrants who keep uploading, whether or not the site is up."""

    def __init__(self, site, seed, pairs):
        self._site, self._rng = site, random.Random(seed)
        self._guests = [site.guest(f"team{n:02}") for n in range(2 * pairs)]
        self._done, self._pair = threading.Event(), 0
        self.sent, self.acknowledged, self.unanswered = set(), {}, 0

    def next_pair(self):
        """Switch to the next pair of entrants, so that later versions do not hide every loss."""
        self._pair += 1

    @contextmanager
    def uploading(self):
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(self._keep_uploading)
            try:
                yield
            finally:
                self._done.set()
                outcome.result()

    def _keep_uploading(self):
        for serial in itertools.count():
            n = 2 * self._pair + self._rng.randrange(2)
            source = good_bot(serial, BROKEN if serial % 5 == 3 else BY_THE_CLOCK)
            self.sent.add(source)
            try:
                response = self._guests[n].upload(source)
            except (OSError, http.client.HTTPException):
                self.unanswered += 1
            else:
                assert response.status in (201, 429), response.text
                if response.status == 201:
                    key = f"team{n:02}", response.json["number"]
                    assert self.acknowledged.setdefault(key, source) == source
            if self._done.wait(self._rng.uniform(1, 2.5)):
                return


@contextmanager
def wait_for_moment(moment, site, traps, serial, rng):
    if moment in WRITES:
        pattern, steps = WRITES[moment]
        trap = json.dumps([serial, pattern, rng.randint(1, steps)])
        write(traps / "draft", trap).replace(traps / "trap")
        wait_for((traps / f"caught-{serial}").exists, 120)
    elif moment == "check":
        wait_for(lambda: any(descendants(each, "bot.py") for each in processes(site, "check")), 120)
    else:
        wait_for(lambda: is_in_mid_play(site) and processes(site, "worker"), 120)
    try:
        yield
    finally:
        (traps / "trap").unlink(missing_ok=True)


def kill(victims):
    """Kill the processes, and tell whether any of them was still running."""
    hit = False
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
            hit = True
    return hit


@pytest.mark.parametrize("seed", range(SEEDS))
def test_kills_lose_no_upload_and_play_no_game_twice(seed, home):
    """The seeds share the kills out among them."""
    rng, kills, traps = random.Random(seed), KILLS[seed % SEEDS :: SEEDS], home / "traps"
    rng.shuffle(kills)
    write(traps / "sitecustomize.py", TRAP)
    (home / "scratch").mkdir()
    path = os.pathsep.join(filter(None, [str(traps), os.environ.get("PYTHONPATH")]))
    command = ["env", f"PYTHONPATH={path}", f"TMPDIR={home / 'scratch'}", *ARENA]
    config = QUICK.replace("target: 20", "target: 1") + "submissions_per_day: 30\n"
    with Site(home / "cup", config, ["-j", "2"], command) as site:
        entrants, kept, serials = Entrants(site, seed, len(kills) + 1), {}, itertools.count()
        with entrants.uploading():
            for victim, moment in kills:
                hit = False
                while not hit:
                    with wait_for_moment(moment, site, traps, next(serials), rng):
                        hit = kill(processes(site, victim))
                print(f"Killed {victim} during {moment}.")
                entrants.next_pair()
                assert_filed_uploads_are_entries(site)
                now = games_in(site)
                assert {number: now.get(number) for number in kept} == kept
                kept = now
                if victim in ("web", "all"):
                    site.process.wait(30)
                    site.start()
        site.wait_for_games()
        site.stop_and_verify()
        wait_for(lambda: not processes_of(home), 20)

        with site.db() as db:
            uploads = {
                (db.person(each.person).name, each.number): (
                    (db.upload_folder(each) / "bot.py").read_text(),
                    each.is_accepted,
                    db.get_check(each),
                )
                for each in db.uploads()
            }
    print(f"{len(entrants.acknowledged)} acknowledged, {entrants.unanswered} unanswered.")
    # One may have been stored whose answer never came.
    sources = {key: source for key, (source, _, _) in uploads.items()}
    assert {key: sources.get(key) for key in entrants.acknowledged} == entrants.acknowledged
    assert len(entrants.sent & {*sources.values()}) == len(sources) > len(kills) / 2
    for source, is_good, check in uploads.values():
        assert check
        assert is_good == (BROKEN not in source), check

    last_good = {name: source for (name, _), source in sources.items() if BROKEN not in source}
    with RunStore(site.ladder) as store:
        bots = [store.plan.bots[index] for index in store.plan.active]
    assert last_good == {
        bot.name: (site.ladder / "bots" / bot.folder / "bot.py").read_text()
        for bot in bots
        if not bot.is_house
    }
    games = games_in(site)
    assert {number: games.get(number) for number in kept} == kept
    deals = Counter((game.record.deals[0].hands, game.bots) for game in games.values())
    assert set(deals.values()) == {1}
    assert len(rows(site.ladder / "games.csv")) == 4 * len(games)
    assert min(int(row["games"]) for row in rows(site.ladder / "standings.csv")) >= 12
    assert rows(site.ladder / "faults.csv") == []


def with_a_small_disk(test):
    """Only a mount namespace has the disk, so a second pytest runs the test inside one."""

    def outer(home, request):
        if disk := os.environ.get("ARENA_TEST_SMALL_DISK"):
            return test(home, Path(disk))
        disk = home / "small"
        args = ["bwrap", "--dev-bind", "/", "/", "--size", 32 * MB, "--tmpfs", disk]
        args += ["--setenv", "ARENA_TEST_SMALL_DISK", disk, sys.executable, "-m", "pytest"]
        args += ["-p", "no:cacheprovider", "--basetemp", home / "inner"]
        args += [f"{__file__}::{request.node.name}"]
        result = subprocess.run(
            [*map(str, args)], cwd=ROOT, capture_output=True, text=True, timeout=600
        )
        assert "1 passed" in result.stdout, result.stdout + result.stderr
        return None

    return outer


def fill(disk, leave_free=0):
    with open(disk / "ballast", "ab", buffering=0) as ballast:
        with pytest.raises(OSError, match="No space"):
            for _ in range(64):
                ballast.write(bytes(MB))
        ballast.truncate(ballast.tell() - leave_free)


def upload_by_form(guest, name, data):
    field = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'.format
    head = field("token", "") + guest.token + "\r\n" + field("files", f'; filename="{name}"')
    headers = {"Content-Type": "multipart/form-data; boundary=edge", "Accept": "text/html"}
    return guest.ask("POST", "/me/uploads", head.encode() + data + b"\r\n--edge--\r\n", headers)


def assert_refused_in_every_way(site, guest, bot):
    def stored():
        with site.db() as db:
            return len(db.uploads()), sorted((db.folder / "uploads").rglob("*"))

    before = stored()
    for response in (
        upload_by_form(guest, bot.name, bot.read_bytes()),
        guest.upload(bot.read_bytes(), bot.name),
    ):
        assert (response.status, "disk is full" in response.text) == (507, True), response.text
    output = cli("submit", bot, "--to", guest.link, code=2).stderr
    assert "disk is full" in " ".join(output.split())
    assert stored() == before


def assert_pages_answer(site):
    pages = ["/", "/rules", "/replays", "/standings.csv", "/starters/python.zip"]
    pages += ["/ladder/bot?name=owl", "/ladder/games/1", "/ladder/report"]
    assert {page: site.guest().get(page).status for page in pages} == dict.fromkeys(pages, 200)


@with_a_small_disk
def test_the_competitions_disk_fills_up_in_mid_play_and_is_freed(home, disk):
    with Site(disk) as site:
        owl, wren, lark = map(site.guest, ("owl", "wren", "lark"))
        organiser = site.guest("boss", organiser=True)
        bot = write(home / "wren.py", good_bot("wren"))
        owl.upload_and_wait(good_bot("owl"))
        site.wait_for_games("owl")
        # There is room for this upload, but what is left is kept for the games.
        fill(disk, leave_free=MB)
        assert_refused_in_every_way(site, wren, bot)
        (disk / "ballast").unlink()

        lark.upload_and_wait(good_bot("lark", "import time; time.sleep(0.008)"))
        wait_for(lambda: is_in_mid_play(site) and len(games_in(site)) > 12)
        wait_for(lambda: fill(disk) or "The games have stopped" in site.log)
        kept = games_in(site)
        fill(disk)
        assert_refused_in_every_way(site, wren, bot)
        assert_pages_answer(site)
        assert "disk is full" in organiser.get("/organiser").text

        (disk / "ballast").unlink()
        # With no upload to wake it.
        site.wait_for_games("owl", "lark")
        assert upload_by_form(wren, bot.name, bot.read_bytes()).status == 303
        site.wait_for_games("owl", "lark", "wren")
        assert "disk is full" not in organiser.get("/organiser").text
        site.stop_and_verify()
    games = games_in(site)
    assert {number: games.get(number) for number in kept} == kept
    assert rows(site.ladder / "faults.csv") == []
    assert [*disk.rglob(".*." + "[0-9a-f]" * 8)] == [], "drafts are left"


@with_a_small_disk
def test_the_temporary_folder_fills_up_and_is_freed(home, disk):
    with zipfile.ZipFile(large := home / "wren.zip", "w") as archive:
        archive.writestr("bot.py", good_bot("wren"))
        archive.writestr("weights.bin", random.Random(0).randbytes(4 * MB))
    with Site(home / "cup", command=["env", f"TMPDIR={disk}", *ARENA]) as site:
        owl, wren, lark = map(site.guest, ("owl", "wren", "lark"))
        owl.upload_and_wait(good_bot("owl"))
        site.wait_for_games("owl")
        # A form is copied once more as it is read, and in 6 MB only the first copy fits. The other
        # sizes end the disk at each page of the 64 KB that the server reads at a time.
        for room in (6 * MB, *range(2 * MB, 2 * MB + 64 * 1024, 4096)):
            fill(disk, leave_free=room)
            response = upload_by_form(wren, large.name, large.read_bytes())
            assert (response.status, "disk is full" in response.text) == (507, True), response.text
            wait_for(lambda room=room: shutil.disk_usage(disk).free >= room)
        fill(disk)
        assert_refused_in_every_way(site, wren, large)
        assert_pages_answer(site)
        assert os.listdir(disk) == ["ballast"]

        # A small upload needs no such room.
        assert lark.upload_and_wait(good_bot("lark"))["check"]["ok"]

        (disk / "ballast").unlink()
        cli("submit", large, "--to", wren.link)
        site.wait_for_games("owl", "wren", "lark")
        site.stop_and_verify()
    assert os.listdir(disk) == []
