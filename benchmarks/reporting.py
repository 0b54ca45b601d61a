"""Measure the page's size, and the time and memory of `arena report`, with 60 bots."""

import itertools
import os
import random
import subprocess
import time
from pathlib import Path

from msgspec.msgpack import encode
from msgspec.structs import replace

from arena.common.limits import MB
from arena.scheduling import schedule, stages
from arena.store.games import FinishedGame
from arena.store.run_database import RunStore, create
from benchmarks import runs


def measure(scratch: Path) -> None:
    """Fill a real schedule with copies of real games and their notes, and time its report."""
    runs.time_command(runs.write_config(scratch / "real", Path("moon"), 60, games_per_bot=24))
    with RunStore(scratch / "real" / "run") as reader:
        plan, real = reader.plan, list(reader.games())
    rng = random.Random(0)
    for games in (5_000, 50_000):
        folder = scratch / str(games)
        folder.mkdir()
        longer = stages.resize(
            plan, schedule.blocks_for(schedule.format_of(plan), 60, games * 4 // 60)
        )
        create(folder, longer)
        with RunStore(folder, write=True) as writer:
            writer.add(
                FinishedGame(
                    n, b, 0, encode(replace(rng.choice(real), id=n, block=b, bots=bots)), ()
                )
                for n, b, bots, _ in itertools.chain.from_iterable(schedule.blocks(longer))
            )
        started = time.perf_counter()
        child = subprocess.Popen([*runs.ARENA, "report", str(folder)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        assert not status
        taken_s = time.perf_counter() - started
        print(
            f"{longer.games:7,} games: {taken_s:5.1f} s ({1000 * taken_s / longer.games:.2f} ms a "
            f"game), {usage.ru_maxrss / 1024:,.0f} MB of memory, a page of "
            f"{(folder / 'report.html').stat().st_size / MB:.1f} MB",
            flush=True,
        )
