"""Run commands in alternating turns, so that a machine's drifting speed affects all alike."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

# A pause is charged to the bot that is to move, so two turns must stay well under `move_ms`.
TURN_S = 0.1


class Run:
    """An arena process that runs only in its turns, with the wall time that it has had."""

    def __init__(self, process: psutil.Popen, log: Path) -> None:
        self.process, self.log = process, log
        self.wall_s = 0.0
        self._workers: list[psutil.Process] = []

    def is_running(self) -> bool:
        if self.process.poll():
            sys.exit(self.log.read_text())
        return self.process.returncode is None

    def take_turn(self, seconds: float = TURN_S) -> None:
        started = time.perf_counter()
        self.resume()
        time.sleep(seconds)
        self.pause()
        self.wall_s += time.perf_counter() - started
        with suppress(psutil.NoSuchProcess):
            self._workers = self.process.children()
        self.pause()

    def pause(self) -> None:
        """Suspend the runner and its workers. The bots then simply wait for a request."""
        for process in (self.process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def resume(self) -> None:
        for process in (self.process, *self._workers):
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def start(command: Sequence[str], log: Path) -> Iterator[Run]:
    """Start a command, paused until its first turn."""
    with log.open("w") as file:
        process = psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT)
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
    """Describe the geometric mean of the rounds' ratios, with its 95% interval."""
    logs = np.log(np.divide(rates, base))
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    mean, low, high = np.exp(logs.mean() + np.array([0, -half, half]))
    return f"{mean:.3f} times {of} ({low:.3f} to {high:.3f})"
