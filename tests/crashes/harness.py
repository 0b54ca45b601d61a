"""Injects a fault at one of a step's writes, repeats the step, and compares with a clean result.

This process has imported arena and has inject.c preloaded. It forks for every command.
"""

import ctypes
import mmap
import os
import re
import shutil
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crashes import snapshots

KINDS = {"kill": (1, "disk"), "full": (2, "disk"), "full-temp": (2, "temp")}
"""Each kind of fault, with its mode in inject.c and the folder that it is injected under."""
_TIMEOUT_S = 600
_PR_SET_CHILD_SUBREAPER = 36


class State(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int) for name in ("mode", "at", "count", "command")),
        ("folder", ctypes.c_char * 4096),
        ("calls", ctypes.c_char * 200 * 4096),
    ]


@dataclass(frozen=True)
class Step:
    prepare: Callable[[], object]
    """A function that fills the current folder, which starts empty."""
    act: Callable[[], object]
    check: Callable[[], str] = lambda: ""
    """A function that says what is wrong after the repeat, where comparing files can't tell."""
    adjust: Callable[[snapshots.Snapshot], snapshots.Snapshot] = lambda files: files
    """A function that removes from a snapshot what may differ by design."""


class Outcome(NamedTuple):
    code: int
    output: str


class Trial:
    """One step, prepared in `root`, with the results of doing it once and twice undisturbed."""

    def __init__(self, step, root):
        self._step, self._root, self._disk = step, root, root / "disk"
        with (root / "state").open("r+b") as file:
            self._state = State.from_buffer(mmap.mmap(file.fileno(), 0))
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._clear("disk", "prepared", "temp")
        self._disk.mkdir()
        prepared = self._call(step.prepare)
        assert prepared.code == 0, prepared.output
        self._disk.rename(root / "prepared")
        self._reset()
        self._outcomes, self._results, self._repeats = [], [], {}
        for _ in range(2):
            self._outcomes.append(self._call(step.act))
            self._results.append(self._snapshot())
        assert self._outcomes[0].code == 0, self._outcomes[0].output

    def calls(self, kind):
        """List the calls at which this kind of fault can be injected. The first is point 1."""
        self._reset()
        self._call(self._step.act, kind)
        differences = snapshots.differences(self._results[0], self._snapshot())
        assert not differences, f"Two undisturbed results differ: {differences}"
        return [call.value.decode() for call in self._state.calls[1 : self._state.count + 1]]

    def attempt(self, kind, point):
        """Inject a fault. Return the call that it hit, if any, and all that is wrong afterwards."""
        self._reset()
        first = self._call(self._step.act, kind, point)
        call = self._state.calls[point].value.decode() if self._state.count >= point else ""
        problems = self._unexpected_messages(first)
        if kind != "kill" and first.code and not self._names_full_disk(kind, first):
            problems.append(f"does not name the full disk: {first.code} {first.output[-300:]!r}")
        # Many faults leave the very same files, and one repeat from there is enough.
        key = snapshots.fingerprint(self._disk) or object()
        if key not in self._repeats:
            self._repeats[key] = self._repeat()
        return call, problems + self._repeats[key]

    def _repeat(self):
        again, result = self._call(self._step.act), self._snapshot()
        # The fault may have come when the work was done, and then the step was taken twice.
        problems = min((snapshots.differences(each, result) for each in self._results), key=len)
        if again.code not in (0, self._outcomes[1].code):
            problems.insert(0, f"the repeat fails: {again.output[-300:]!r}")
        os.chdir(self._disk)
        return [*problems, *self._unexpected_messages(again), *filter(None, [self._step.check()])]

    def _unexpected_messages(self, outcome):
        usual = {line for each in self._outcomes for line in _warnings(each.output)}
        problems = [f"says: {line}" for line in _warnings(outcome.output) - usual]
        if "Traceback (most" in outcome.output:
            problems.append(f"a traceback: {outcome.output[-400:]!r}")
        return problems

    def _names_full_disk(self, kind, outcome):
        """Tell whether the error names the disk that is full.

        Paths on the competition's disk may be relative. Redirected output goes there too.
        """
        error = outcome.output.rpartition("Error: ")[2]
        named = re.search(r"No space left on device \((.+?)\)|(\S+?):? (the disk )?is full", error)
        if outcome.code != 1 or not named:
            return False
        path = named[1] or named[2]
        return (self._disk / path).is_relative_to(self._root / KINDS[kind][1])

    def _snapshot(self):
        return self._step.adjust(snapshots.take(self._disk))

    def _clear(self, *names):
        os.chdir(self._root)
        for name in names:
            shutil.rmtree(name, ignore_errors=True)
        os.makedirs("temp", exist_ok=True)

    def _reset(self):
        self._clear("disk", "temp")
        shutil.copytree("prepared", "disk", symlinks=True)

    def _call(self, action, kind=None, point=0):
        """Call `action` in a new process, and wait for all processes that it leaves behind."""
        log = self._root / "output"
        sys.stdout.flush()
        if not (child := os.fork()):
            self._run_in_child(action, kind, point, log)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(ChildProcessError):
            while True:
                os.wait()
        self._state.mode = 0
        return Outcome(code, log.read_text(errors="replace"))

    def _run_in_child(self, action, kind, point, log):
        code, state = 1, self._state
        try:
            signal.alarm(_TIMEOUT_S)
            os.chdir(self._disk)
            with log.open("w") as file:
                for descriptor in (1, 2):
                    os.dup2(file.fileno(), descriptor)
            if kind:
                state.folder = os.fsencode(self._root / KINDS[kind][1])
                state.at, state.count, state.command = point, 0, os.getpid()
                state.mode = KINDS[kind][0]
            action()
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
        except BaseException:
            traceback.print_exc()
        finally:
            with suppress(OSError):
                sys.stderr.flush()
                sys.stdout.flush()
            os._exit(code)


def _warnings(output):
    return {snapshots.without_numbers(line) for line in re.findall("(?m)^Warning: .*", output)}


def new_state(root: Path):
    """Create the file that inject.c maps, and return its path."""
    (root / "state").write_bytes(bytes(State()))
    return root / "state"
