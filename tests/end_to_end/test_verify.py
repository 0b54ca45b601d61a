import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import sample_bots
from helpers import cli, count_stored_games, rows, run, wait_for, write

from arena import api
from arena.common.errors import InputError
from arena.runs.kinds import tournament
from arena.store.run_database import RunStore

CONFIG = "bots: [owl, duck]\ngames_per_bot: 1\nrules: {target: 1}"


def test_a_run_that_was_zipped_and_unzipped_names_what_it_lost(home):
    sample_bots.save({"bot.yaml": "run: ./bin/go", "data/a.txt": "a"}, home, "owl")
    write("owl/bin/go", "#!/usr/bin/env python3\n" + sample_bots.python(), executable=True)
    (home / "owl/alias").symlink_to("data/a.txt")
    (home / "owl/shelf").symlink_to("data")
    folder = run(CONFIG).folder
    assert "Verified 12 of 12" in cli("verify", folder).stdout
    shutil.unpack_archive(shutil.make_archive("sent", "zip", folder), "received")
    write("received/bots/duck/.DS_Store", "")
    assert cli("verify", "received", code=1).stdout.splitlines() == [
        "bots/duck is not the bot that was entered: .DS_Store was added.",
        "bots/owl is not the bot that was entered: alias is no longer a link to data/a.txt and "
        "shelf is no longer a link to data. A zip loses links: copy the run with tar, or with "
        "`zip -y` and unzip.",
        "This copy of bots/owl has lost the execute permission of bin/go, as unzipping may do. "
        "When the bot plays again, its programs and scripts get theirs back.",
        "FAILED: 2 problems in received.",
    ]
    with pytest.raises(InputError, match="DS_Store was added"):
        run(CONFIG, out="received", games=24)


@pytest.mark.slow
def test_a_slow_report_does_not_overwrite_newer_figures(home, monkeypatch):
    folder, analyse = run(CONFIG.replace("owl, ", "")).folder, tournament.analyse
    has_read, may_write = threading.Event(), threading.Event()

    def slow_analyse(*args):
        analysis = analyse(*args)
        if not has_read.is_set():
            has_read.set()
            may_write.wait(60)
        return analysis

    monkeypatch.setattr(tournament, "analyse", slow_analyse)
    # The store is open for writing, as it is during a run.
    with ThreadPoolExecutor() as threads, RunStore(folder, write=True):
        report = threads.submit(api.report, folder)
        assert has_read.wait(60)
        longer = threads.submit(api.run, "cup.yaml", games=24, workers=1)
        wait_for(lambda: count_stored_games() == 24)
        wait([longer], timeout=2)
        may_write.set()
    assert (len(report.result().games), len(longer.result().games)) == (4 * 12, 4 * 24)
    assert len(rows(folder / "games.csv")) == 4 * 24
