"""The CPU that `arena compare` takes for a game, beside the first release.

Two outsiders' copies of that release's `heuristic` play the default field. A machine's speed
drifts, so the two commands take turns, of lengths that let them end at about the same time.
"""

import itertools
import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from arena.store.database import RunStore
from benchmarks import runs, turns
from benchmarks.guards import SetUp, set_ups

BOTS = ("new.py", "old.py")
GAMES = 3600
# A pause is charged to the bot that is to move, so each must stay well under `move_ms`.
TURNS_S = (0.3, 0.1)
TURNS_PER_SAMPLE = 5
PARTS = ("runner", "workers", "bots and sandboxes")


class Comparison:
    """An `arena compare` that goes on only in its turns, with the CPU that it has used."""

    def __init__(self, set_up: SetUp, folder: Path, games: int, stack: ExitStack) -> None:
        self.name, self.folder = set_up.name, folder
        self._seen: dict[psutil.Process, tuple[int, float]] = {}
        """Each process's part, and its own CPU time when it was last seen."""
        self._turns = itertools.count()
        self._waited_s = 0.0
        environment = set_up.environment
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        bots = [str(folder.with_name(name)) for name in BOTS]
        # With no margin, equal bots are never found equivalent, and play all the games.
        words = f"--margin 0 --max-games {games} --seed verdict".split()
        places = ["--config", str(folder.with_name("config.yaml")), "--out", str(folder)]
        command = [*runs.ARENA, "compare", *bots, *words, *places]
        self._run = stack.enter_context(
            turns.started(command, folder.with_suffix(".log"), environment)
        )

    def take_turn(self, seconds: float) -> bool:
        """False once it has ended."""
        before = _reaped_s()
        if not self._run.is_going():
            self._waited_s += _reaped_s() - before
            return False
        self._run.take_turn(seconds)
        if next(self._turns) % TURNS_PER_SAMPLE == 0:
            self._sample()
        return True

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
        runner = self._run.process
        workers = runner.children() if (self.folder / "run.sqlite-wal").exists() else []
        for process in (runner, *runner.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                part = 0 if process == runner else 1 if process in workers else 2
                self._seen[process] = part, sum(process.cpu_times()[:2])


def _reaped_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def side_by_side(both: list[SetUp], scratch: Path, games: int) -> list[Comparison]:
    with ExitStack() as stack:
        started = [
            Comparison(set_up, scratch / f"run-{games}-{number}", games, stack)
            for number, set_up in enumerate(both)
        ]
        while sum(map(Comparison.take_turn, started, TURNS_S)):
            pass
    return started


def measure(scratch: Path) -> None:
    both = set_ups(scratch)[:2]
    for name in BOTS:
        shutil.copyfile(both[0].code / "bots/heuristic_bot.py", scratch / name)
    (scratch / "config.yaml").write_text("bots: [new.py, old.py]\nsandbox: required\n")
    # An installed arena has its bytecode compiled, so each gets one block to compile its own.
    side_by_side(both, scratch, 8)
    release, today = side_by_side(both, scratch, GAMES)
    with RunStore(release.folder) as then, RunStore(today.folder) as now:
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
