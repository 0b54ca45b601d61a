"""What the guards cost honest bots: forfeits and speed, beside the first release.

A machine's speed drifts by more than is to be measured. So the set-ups run together on one core
and take turns of a tenth of a second, and each is timed only in its own turns. Other cores play
other rounds.
"""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from arena.host.os import pin_to_core, usable_cores
from benchmarks import runs, turns
from benchmarks.release import CHECKOUT, unpacked

ROUNDS = 18
GAMES = 336
# The bots start and warm up in the first games, and must still be alive for the last reading.
READ_AT = (32, GAMES - 16)


class SetUp(NamedTuple):
    name: str
    code: Path
    search_path: str

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"PYTHONPATH": str(self.code), "PATH": self.search_path}


class Reading(NamedTuple):
    games: int
    wall_s: float
    cpu_s: float


class Gauge:
    """Reads a run's games and times between its turns."""

    def __init__(self, set_up: SetUp, run: turns.Run, folder: Path) -> None:
        self.set_up, self.run, self.folder = set_up, run, folder
        self._games = 0
        self._readings: list[Reading] = []

    def take_turn(self) -> None:
        if not (due := READ_AT[len(self._readings) :]):
            self.run.take_turn()
            return
        self.run.take_turn(look=self._count_games)
        if due[0] <= self._games < GAMES:
            tree = [self.run.process, *self.run.process.children(recursive=True)]
            cpu_s = sum(sum(process.cpu_times()[:4]) for process in tree)
            self._readings.append(Reading(self._games, self.run.wall_s, cpu_s))

    def _count_games(self) -> None:
        """By plain SQL, which every release's store answers. It has a log while games are added."""
        if (self.folder / "run.sqlite-wal").exists():
            with closing(sqlite3.connect(self.folder / "run.sqlite")) as database:
                (self._games,) = database.execute("SELECT count(*) FROM games").fetchone()

    def rates(self) -> tuple[float, float]:
        """Games a second of wall time, and of CPU time."""
        if len(self._readings) < len(READ_AT):
            sys.exit(f"{self.set_up.name}: the games ended before the last reading.")
        games, wall_s, cpu_s = np.subtract(self._readings[1], self._readings[0])
        return games / wall_s, games / cpu_s

    def seats(self) -> list[dict[str, str]]:
        with (self.folder / "games.csv").open(newline="") as file:
            return list(csv.DictReader(file))


def set_ups(scratch: Path) -> list[SetUp]:
    release, links = unpacked(scratch / "release"), scratch / "links"
    links.mkdir()
    for folder in os.get_exec_path():
        for program in Path(folder).absolute().glob("*"):
            if program.name != "bwrap":
                with suppress(FileExistsError):
                    (links / program.name).symlink_to(program)
    if not shutil.which("bwrap"):
        sys.exit("The release needs bubblewrap for its sandbox. Install it.")
    all_three = [
        SetUp("the release", release, os.environ["PATH"]),
        SetUp("this checkout", CHECKOUT, os.environ["PATH"]),
        SetUp("this checkout, no bwrap", CHECKOUT, str(links)),
    ]
    for each in all_three:
        ask = [sys.executable, "-P", "-c", "import arena; print(arena.__file__)"]
        found = subprocess.check_output(ask, env=each.environment, text=True).strip()
        if not Path(found).is_relative_to(each.code):
            sys.exit(f"{each.name} would run {found}.")
    return all_three


def table(scratch: Path) -> list[dict[str, str]]:
    bots = [{"name": f"numpy-{n}", "path": str(runs.BOTS / "on_numpy.py")} for n in (1, 2)]
    for language in ("java", "javascript"):
        folder = str(scratch / language)
        runs.timed([*runs.ARENA, "new", folder, "--lang", language])
        bots.append({"name": language, "path": folder})
    return bots


def play_round(order: list[SetUp], config: Path) -> dict[SetUp, Gauge]:
    together = {}
    with pin_to_core(), ExitStack() as stack:
        for place, set_up in enumerate(order):
            folder = config.with_name(f"run-{place}")
            command = [*runs.ARENA, "run", str(config), "--out", str(folder)]
            run = turns.started(command, folder.with_suffix(".log"), set_up.environment)
            together[set_up] = Gauge(set_up, stack.enter_context(run), folder)
        while going := [gauge for gauge in together.values() if gauge.run.is_going()]:
            for gauge in going:
                gauge.take_turn()
    return together


def measure(scratch: Path) -> None:
    # Under root, bots run as users of their own, who must reach the links.
    scratch.chmod(0o755)
    all_three, bots = set_ups(scratch), table(scratch)
    settings = {"bots": bots, "games_per_bot": GAMES, "sandbox": "required", "workers": 1}

    def numbered(number: int) -> dict[SetUp, Gauge]:
        config = scratch / f"round-{number}" / "config.yaml"
        config.parent.mkdir()
        config.write_text(json.dumps(settings | {"seed": f"guards-{number}"}))
        first = number % len(all_three)
        played = play_round(all_three[first:] + all_three[:first], config)
        rates = ", ".join(f"{played[each].rates()[0]:.2f}" for each in all_three)
        print(f"round {number + 1} of {ROUNDS}: {rates} games/s", flush=True)
        return played

    with ThreadPoolExecutor(usable_cores()) as pool:
        rounds = list(pool.map(numbered, range(ROUNDS)))
    release = all_three[0]
    for set_up in all_three:
        seats = [seat for each in rounds for seat in each[set_up].seats()]
        forfeits = sum(bool(seat["fault"]) for seat in seats)
        print(f"{set_up.name}: {len(seats) // 4:,} games, {forfeits:,} forfeits")
        for index, clock in enumerate(("wall time", "CPU time")):
            own, base = ([each[who].rates()[index] for each in rounds] for who in (set_up, release))
            beside = f", {turns.ratio(own, base, release.name)}" if set_up != release else ""
            print(f"  by {clock:<10}{stats.gmean(own):7.2f} games/s{beside}")
    for number, each in enumerate(rounds, 1):
        if len({(run.folder / "games.csv").read_bytes() for run in each.values()}) > 1:
            sys.exit(f"games.csv differs between the set-ups in round {number}.")
    print("games.csv is the same in all set-ups.")
