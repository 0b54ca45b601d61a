"""The CPU that `arena compare` takes for a game, beside the first release.

Two outsiders' copies of that release's `heuristic` play the default field. A machine's speed
drifts, so the two commands take turns, of lengths that let them end at about the same time.
"""

import itertools
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from arena.store.database import Store
from benchmarks import runs
from benchmarks.guards import SetUp, set_ups

GAMES = 3600
# A pause is charged to the bot that is to move, so each must stay well under `move_ms`.
TURNS_S = (0.3, 0.1)
TURNS_PER_SAMPLE = 5
PARTS = ("runner", "workers", "bots and sandboxes")


class Comparison:
    """An `arena compare` that goes on only in its turns."""

    def __init__(self, set_up: SetUp, folder: Path, games: int) -> None:
        self.name, self.folder = set_up.name, folder
        self.over = False
        self._seen: dict[psutil.Process, tuple[int, float]] = {}
        """Each process's part, and its own CPU time when it was last seen."""
        self._workers: list[psutil.Process] = []
        self._turns = itertools.count()
        self._waited_s = 0.0
        environment = set_up.environment
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        # With no margin, equal bots are never found equivalent, and play all the games.
        words = f"new.py old.py --margin 0 --max-games {games} --seed verdict --config config.yaml"
        command = [*runs.ARENA, "compare", *words.split(), "--out", folder.name]
        with folder.with_suffix(".log").open("w") as log:
            self._process = psutil.Popen(
                command, cwd=folder.parent, env=environment, stdout=log, stderr=subprocess.STDOUT
            )

    def take_turn(self, seconds: float) -> None:
        self._resume()
        time.sleep(seconds)
        ended, status, usage = os.wait4(self._process.pid, os.WNOHANG)
        if ended:
            self.over, self._waited_s = True, usage.ru_utime + usage.ru_stime
            if status:
                sys.exit(f"{self.name}: {self.folder.with_suffix('.log').read_text()}")
            return
        # Not the bots, which simply wait for a request.
        for process in (self._process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        if next(self._turns) % TURNS_PER_SAMPLE == 0:
            self._sample()

    def stop(self) -> None:
        if not self.over:
            self._process.terminate()
            self._resume()
            self._process.wait()

    @property
    def parts_s(self) -> list[float]:
        return [sum(s for part, s in self._seen.values() if part == n) for n in range(len(PARTS))]

    @property
    def cpu_s(self) -> float:
        """The greater of two sums, neither of which can be too high.

        The kernel's lacks a bot that was killed with its sandbox. The samples lack whatever ended
        between two of them.
        """
        return max(self._waited_s, sum(self.parts_s))

    def _sample(self) -> None:
        # Once the store has a log, the runner's children are workers.
        if (self.folder / "run.sqlite-wal").exists():
            self._workers = self._process.children()
        for process in (self._process, *self._process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                part = 0 if process == self._process else 1 if process in self._workers else 2
                self._seen[process] = part, sum(process.cpu_times()[:2])

    def _resume(self) -> None:
        for process in (self._process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.resume()


def side_by_side(both: list[SetUp], scratch: Path, games: int) -> list[Comparison]:
    with ExitStack() as stack:
        started = []
        for number, set_up in enumerate(both):
            started.append(Comparison(set_up, scratch / f"run-{games}-{number}", games))
            stack.callback(started[-1].stop)
        while not all(each.over for each in started):
            for each, turn_s in zip(started, TURNS_S, strict=True):
                if not each.over:
                    each.take_turn(turn_s)
    return started


def measure(scratch: Path) -> None:
    both = set_ups(scratch)[:2]
    for name in ("new.py", "old.py"):
        shutil.copyfile(both[0].code / "bots/heuristic_bot.py", scratch / name)
    (scratch / "config.yaml").write_text("bots: [new.py, old.py]\nsandbox: required\n")
    # An installed arena has its bytecode compiled, so each gets one block to compile its own.
    side_by_side(both, scratch, 8)
    release, today = side_by_side(both, scratch, GAMES)
    with Store(release.folder) as then, Store(today.folder) as now:
        if (now.counts().games, now.counts().forfeits) != (GAMES, 0):
            sys.exit(f"It was to play {GAMES:,} games with no forfeit, and has {now.counts()}.")
        for one, other in itertools.zip_longest(then.games(), now.games()):
            if not (one and other and (one.bots, one.record) == (other.bots, other.record)):
                sys.exit(f"Game {(one or other).id} differs between the two.")
    print(f"All {GAMES:,} games are the same in both, in every move and note.")
    for each in (release, today):
        parts = zip(PARTS, each.parts_s, strict=True)
        sampled = ", ".join(f"{name} {1000 * part_s / GAMES:.1f}" for name, part_s in parts)
        print(f"{each.name:<14}{1000 * each.cpu_s / GAMES:5.1f} ms of CPU a game ({sampled})")
    print(f"The release takes {release.cpu_s / today.cpu_s:.2f} times as much.")
