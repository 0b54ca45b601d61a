"""Measure time, memory and descriptors as a run grows, and how fast games can be stored."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
from msgspec.msgpack import encode

from arena.common.limits import MB
from arena.scheduling import stages
from arena.store.games import FinishedGame
from arena.store.run_database import RunStore, create, is_run
from benchmarks import runs

CHECKPOINTS = (1_000, 10_000, 100_000)


def measure(scratch: Path) -> None:
    """Play games of one deal, which have all the fixed costs of a game and few others."""
    games = CHECKPOINTS[-1] * 51 // 50
    command = runs.write_config(
        scratch / "long", runs.BOTS / "c", 4, games_per_bot=games, workers=2, rules={"target": 1}
    )
    run = scratch / "long" / "run"
    print(f"{'games':>8}{'ms a game':>11}{'runner MB':>11}{'workers MB':>12}{'descriptors':>13}")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        runner = psutil.Process(child.pid)
        before = _wait_for(run, 1, child)
        for checkpoint in CHECKPOINTS:
            now = _wait_for(run, checkpoint, child)
            workers = [
                each for each in runner.children() if "arena.workers.worker" in str(each.cmdline())
            ]
            print(
                f"{now[0]:8,}{1000 * (now[1] - before[1]) / (now[0] - before[0]):11.2f}"
                f"{runner.memory_info().rss / MB:11.1f}"
                f"{sum(each.memory_info().rss for each in workers) / MB:12.1f}"
                f"{sum(each.num_fds() for each in (runner, *workers)):13}",
                flush=True,
            )
            before = now
    _measure_runner(scratch)


def _wait_for(run: Path, games: int, child: "subprocess.Popen[bytes]") -> tuple[int, float]:
    while child.poll() is None:
        if is_run(run):
            with RunStore(run) as reader:
                played = reader.counts()[0]
            if played >= games:
                return played, time.perf_counter()
            time.sleep(min(5, (games - played) / 10_000))
        time.sleep(0.05)
    sys.exit("The run ended early.")


def _measure_runner(scratch: Path) -> None:
    """Measure the runner's own CPU for each full game, and the store's rate alone."""
    folder, games = scratch / "full", 3000
    command = runs.write_config(folder, runs.BOTS / "plain.py", 4, games_per_bot=games, workers=2)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        readings = []
        for checkpoint in (100, games - 300):
            played, now = _wait_for(folder / "run", checkpoint, child)
            readings.append((played, now, sum(psutil.Process(child.pid).cpu_times()[:2])))
    played_games, taken_s, cpu_s = (end - start for start, end in zip(*readings, strict=True))
    print(
        f"The runner takes in and stores {played_games / cpu_s:,.0f} full games a second of its "
        f"CPU. A core plays {played_games / taken_s / 2:,.0f} with plain Python bots, so one run "
        f"feeds {2 * taken_s / cpu_s:,.0f} cores."
    )
    with RunStore(folder / "run") as reader:
        plan, data = stages.resize(reader.plan, 10**6), encode(reader.game(1))
    (scratch / "store").mkdir()
    create(scratch / "store", plan)
    started = time.perf_counter()
    with RunStore(scratch / "store", write=True) as writer:
        for first in range(1, 100_001, 20):
            writer.add(
                FinishedGame(game, game // 4, 0, data, ()) for game in range(first, first + 20)
            )
    rate = 100_000 / (time.perf_counter() - started)
    print(f"The store alone takes {rate:,.0f} full games a second, in batches of 20.")
