"""Runs that go on only in their turns, so that a machine that drifts slows all of them alike."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

# A pause is charged to the bot that is to move, so two turns must stay well under `move_ms`.
TURN_S = 0.1


class Run:
    """A command of arena's, with the wall time that it has had."""

    def __init__(self, process: psutil.Popen, log: Path) -> None:
        self.process, self.log = process, log
        self.wall_s = 0.0
        self._workers: list[psutil.Process] = []

    def is_going(self) -> bool:
        if self.process.poll():
            sys.exit(self.log.read_text())
        return self.process.returncode is None

    def take_turn(self, seconds: float = TURN_S, look: Callable[[], None] = lambda: None) -> None:
        """`look` is called before the pause, which might catch the runner with its store locked."""
        started = time.perf_counter()
        self.resume()
        time.sleep(seconds)
        look()
        self.pause()
        self.wall_s += time.perf_counter() - started
        with suppress(psutil.NoSuchProcess):
            self._workers = self.process.children()
        self.pause()

    def pause(self) -> None:
        """Not the bots, which then simply wait for a request."""
        for process in (self.process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def resume(self) -> None:
        for process in (self.process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def started(
    command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator[Run]:
    """It waits for its first turn."""
    with log.open("w") as file:
        process = psutil.Popen(command, env=environment, stdout=file, stderr=subprocess.STDOUT)
    run = Run(process, log)
    try:
        run.pause()
        yield run
    finally:
        if process.poll() is None:
            process.terminate()
            run.resume()
            process.wait()


def ratio(rates: Sequence[float], base: Sequence[float], of: str) -> str:
    """The geometric mean over the rounds, with its 95% interval."""
    logs = np.log(np.divide(rates, base))
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    mean, low, high = np.exp(logs.mean() + np.array([0, -half, half]))
    return f"{mean:.3f} times {of} ({low:.3f} to {high:.3f})"
