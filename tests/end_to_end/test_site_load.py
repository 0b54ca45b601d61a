"""The site under load: a rush before the deadline, a slow bot, and games on a cluster."""

import io
import threading
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from end_to_end.test_cluster import scheduler, worker
from helpers import needs, rows, wait_for
from sites import IS_BEING_CHECKED, QUICK, Site, good_bot

from arena.common import times
from arena.store.run_database import RunStore, is_run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandboxed")]

SHORT = "name: cup\nbots: [entries/*]\ngames_per_bot: 12\nrules: {target: 1}\n"


def games_by_name(site):
    if not is_run(site.ladder):
        return Counter()
    with RunStore(site.ladder) as store:
        return Counter(store.plan.bots[bot].name for game in store.games() for bot in game.bots)


def test_sixty_uploads_just_before_the_deadline_all_reach_the_ladder(home):
    names = [f"team{n:02}" for n in range(60)]
    with Site(home / "cup", SHORT, ["-j", "2"]) as site:
        guests, latecomer = {name: site.guest(name) for name in names}, site.guest("latecomer")
        deadline, together = times.now() + timedelta(seconds=5), threading.Barrier(60)
        site.configure(f"{SHORT}deadline: {times.to_text(deadline)}\n")

        def upload(name):
            together.wait(30)
            return guests[name].upload(good_bot(name)).status

        with ThreadPoolExecutor(60) as threads:
            assert list(threads.map(upload, names)) == [201] * 60
        wait_for(lambda: times.now() > deadline)
        for guest in (latecomer, guests["team00"]):
            response = guest.upload(good_bot("too late"))
            assert (response.status, "uploads are closed" in response.json["error"]) == (403, True)

        site.wait_for_games(*names, seconds=400)
        standings = site.standings()
        site.stop_and_verify()
        with site.db() as db:
            uploads, events = db.uploads(), db.events()
            kept = {
                db.person(each.person).name: (db.upload_folder(each) / "bot.py").read_text()
                for each in uploads
            }
    assert (len(uploads), kept) == (60, {name: good_bot(name) for name in names})
    assert {name: (site.ladder / "bots" / name / "bot.py").read_text() for name in names} == kept
    assert sorted(standings) == names
    assert min(int(row["games"]) for row in standings.values()) >= 12
    passed = [datetime.fromisoformat(each.at) for each in events if "1 passed" in each.what]
    assert len(passed) == 60
    assert sum(moment > deadline for moment in passed) > 30
    assert {each.who for each in events if "refused" in each.what} == {"latecomer", "team00"}


def test_nobody_waits_behind_a_slow_bot(home):
    config = (
        "name: cup\nbots: [entries/*, heuristic, duck, random]\ngames_per_bot: 48\n"
        "rules: {target: 1}\nlimits: {move_ms: 400}\n"
    )
    with Site(home / "cup", config, ["-j", "1"]) as site:
        sloth, hare, swift = map(site.guest, ("sloth", "hare", "swift"))

        def state_of_sloth():
            with site.db() as db:
                return db.upload(1).state

        assert sloth.upload(good_bot(before="import time; time.sleep(0.12)")).status == 201
        wait_for(lambda: state_of_sloth() == "checking")
        hare.upload_and_wait(good_bot("hare"))
        wait_for(lambda: games_by_name(site)["hare"])
        assert state_of_sloth() == "checking"

        # The one worker is now busy with the sloth's games, which were planned first.
        wait_for(lambda: games_by_name(site)["sloth"], 120)
        swift.upload_and_wait(good_bot("swift"))
        wait_for(lambda: int(site.standings().get("swift", {"games": 0})["games"]), 120)
        assert games_by_name(site)["sloth"] < 24
        site.stop_and_verify()
    assert rows(site.ladder / "faults.csv") == []


def test_an_upload_reaches_the_ladder_by_a_cluster(home):
    with (
        scheduler(home / "scheduler") as (address, _),
        Site(home / "cup", QUICK, ["--cluster", address]) as site,
    ):
        site.guest("owl").upload_and_wait(good_bot())
        wait_for(lambda: "Waiting for" in site.log)
        assert not games_by_name(site)
        with worker(home / "far", address):
            site.wait_for_games("owl")
            assert site.standings()["owl"]["games"] == "12"
            site.stop_and_verify()
    assert rows(site.ladder / "faults.csv") == []


def test_nobody_waits_behind_a_bot_that_only_starts_slowly_and_crashes(home):
    config = "name: cup\nbots: [entries/*, heuristic, duck, random]\ngames_per_bot: 48\n"
    with Site(home / "cup", config + "rules: {target: 1}\n", ["-j", "1"]) as site:
        site.wait_for_games("duck")
        source = "import time; time.sleep(3)\n" + good_bot(before=f"assert {IS_BEING_CHECKED}")
        assert site.guest("sloth").upload_and_wait(source)["check"]["ok"]
        wait_for(lambda: games_by_name(site)["sloth"], 120)
        site.guest("swift").upload_and_wait(good_bot("swift"))
        wait_for(lambda: games_by_name(site)["swift"] >= 12, 120)
        assert games_by_name(site)["sloth"] < 12


@needs("bwrap")
def test_the_ladder_does_not_wait_for_a_build_that_the_check_has_made(home):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("source.py", good_bot(before="print(open('built').read())"))
        build = "sh -c 'cp source.py bot.py; date +%s.%N >built'"
        archive.writestr("bot.yaml", f"build: {build}\nrun: python bot.py")
    with Site(home / "cup") as site:
        owl = site.guest("owl")
        ladder = wait_for(lambda: site.children().get("ladder"))
        ladder.suspend()
        try:
            assert owl.upload_and_wait(packed.getvalue(), "bot.zip")["check"]["ok"]
            checked_at = time.time()
        finally:
            ladder.resume()
        site.wait_for_games("owl")
        assert float(owl.get("/me/ladder/logs/1").text.split()[-1]) < checked_at
        assert not list(site.folder.glob("site/work/*/*"))
        site.stop_and_verify()
