"""SIGKILL in the middle of an update."""

import random
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, edit_store, processes_of, run, unpack, wait_for, write

from arena import api
from arena.runs.verify import verify
from arena.store.run_database import FORMAT, RunStore

pytestmark = pytest.mark.slow

# Runs an update, and kills itself just before the nth SQL statement or change to a file that
# matches a pattern. So a moment is the same on a fast machine and a slow one.
SELF_KILLING_UPDATE = """
import os, re, signal, sqlite3, sys
from arena import api

pattern, left, connect = re.compile(sys.argv[1]), int(sys.argv[2]), sqlite3.connect

def step(what):
    global left
    left -= bool(pattern.match(what))
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

def watched(*words, **options):
    database = connect(*words, **options)
    database.set_trace_callback(step)
    return database

sqlite3.connect = watched
sys.addaudithook(lambda event, _: event in ("os.mkdir", "os.rename") and step(event))
api.run(sys.argv[3], out=sys.argv[4], update=True, workers=2)
"""


def kill_update(pattern, nth, config, folder):
    args = [sys.executable, "-c", SELF_KILLING_UPDATE, pattern, str(nth), config, folder]
    result = subprocess.run(args, capture_output=True, text=True, timeout=120)
    assert result.returncode == -signal.SIGKILL, (pattern, nth, result.stderr)
    wait_for(lambda: not processes_of(Path.cwd()))


def games_in(folder):
    with RunStore(Path(folder)) as store:
        return {game.id: game for game in store.games()}


def enter(name, mark):
    """Write an entry that plays by the clock, so a game that was played twice would differ."""
    source = sample_bots.on_play(
        "reply['card'] = m['legal'][time.time_ns() // 1000 % len(m['legal'])]"
    )
    write(f"entries/{name}.py", f"{source}# {mark}")


@pytest.mark.parametrize("seed", range(3))
def test_killed_and_superseded_updates_lose_no_game_and_count_none_twice(seed, home):
    rng, names = random.Random(seed), ["ant", "bee", "cat", "dog", "eel", "fox"]
    for name in names:
        enter(name, 0)
    format = "gauntlet\nfield: [duck, duck, duck]" if seed == 2 else "round_robin"
    config = f"bots: [entries/*]\nrules: {{target: 1}}\ngames_per_bot: 48\nformat: {format}"
    run(config)
    kept = games_in("results/cup")
    moments = [
        ("INSERT OR IGNORE", rng.randint(20, 40)),
        ("os.mkdir", rng.randint(1, 12)),
        ("INSERT OR IGNORE", rng.randint(5, 40)),
        ("UPDATE plan|INSERT INTO files|COMMIT", rng.randint(1, 3)),
        ("COMMIT", rng.randint(2, 4)),
        ("os.rename", rng.randint(12, 40)),
    ]
    for turn, (pattern, nth) in enumerate(moments, start=1):
        enter("ant" if turn <= 3 else rng.choice(names[1:5]), turn)
        if turn == 4:
            Path("entries/fox.py").unlink()
        kill_update(pattern, nth, "cup.yaml", "results/cup")
        now = games_in("results/cup")
        assert {number: now[number] for number in kept} == kept
        kept = now
        assert [
            p for p in verify(Path("results/cup"), RecordingProgress()).problems if ".csv" not in p
        ] == []

    result = run(config, update=True)
    now = games_in("results/cup")
    assert ({number: now[number] for number in kept}, result.complete) == (kept, True)
    with RunStore(result.folder) as store:
        assert store.plan.called_off
    deals = Counter((game.record.deals[0].hands, game.bots) for game in now.values())
    assert set(deals.values()) == {1}
    active = result.games.merge(result.versions.query("active")[["bot", "version"]])
    counted = active.query("counts").groupby("bot").size()
    assert result.standings.set_index("bot")["games"].to_dict() == counted.to_dict()
    assert (len(counted), counted.min() >= 48) == (5, True)
    verification = verify(result.folder, RecordingProgress())
    assert (verification.problems, verification.files_checked) == ([], True)


def test_a_kill_at_any_step_of_the_migration_leaves_a_whole_run_of_one_format(home):
    unpack("format-1-each-kind", home)
    config = Path("round-robin.yaml")
    config.write_text(config.read_text().replace("bots: [", "bots: [entries/*, "))
    enter("late", 0)
    before, stored = list(api.load("round-robin").records()), games_in("round-robin")
    for statement in ("PRAGMA user_version =", "INSERT INTO files", "COMMIT"):
        kill_update(statement, 1, config, "round-robin")
        assert list(api.load("round-robin").records()) == before
        assert edit_store("round-robin", "PRAGMA user_version") == [(1,)]
        assert verify(Path("round-robin"), RecordingProgress()).problems == []
    kill_update("INSERT OR IGNORE", 1, config, "round-robin")
    assert edit_store("round-robin", "PRAGMA user_version") == [(FORMAT,)]
    assert games_in("round-robin") == stored
    result = api.run(
        config, out="round-robin", update=True, workers=1, progress=RecordingProgress()
    )
    assert (result.complete, result.games["stage"].max()) == (True, 2)
    assert verify(result.folder, RecordingProgress()).problems == []
