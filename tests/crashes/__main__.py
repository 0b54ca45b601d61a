"""Kills each step, and fills its disk, at every write. Then repeats it and checks the result.

cd tests && python -m crashes [STEP...] [--sample N] [--kind KIND]
"""

import argparse
import importlib
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from crashes import harness
from crashes.steps import STEPS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of {', '.join(STEPS)}")
    parser.add_argument("--sample", type=int, metavar="N", help="try only N points of each kind")
    parser.add_argument("--kind", action="append", choices=harness.KINDS)
    options = parser.parse_args()
    if unknown := set(options.steps) - set(STEPS):
        parser.error(f"there is no step {unknown.pop()}")
    if "CRASH_STATE" not in os.environ:
        return _start_with_library()
    importlib.import_module("preload")
    tempfile.gettempdir()
    root = Path(os.environ["CRASH_STATE"]).parent
    kinds = options.kind or harness.KINDS
    failures = sum(_try_step(name, root, kinds, options.sample) for name in options.steps or STEPS)
    return 1 if failures else 0


def _start_with_library():
    with tempfile.TemporaryDirectory(prefix="crashes-") as folder:
        root = Path(folder).resolve()
        source, library = Path(__file__).with_name("inject.c"), root / "inject.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        (root / "temp").mkdir()
        environment = os.environ | {
            "LD_PRELOAD": str(library),
            "CRASH_STATE": str(harness.new_state(root)),
            "TMPDIR": str(root / "temp"),
            "OPENBLAS_NUM_THREADS": "1",
        }
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, "-m", "crashes", *sys.argv[1:]]
        return subprocess.run(command, env=environment).returncode


def _try_step(name, root, kinds, sample):
    """Try a step's faults, print each failure and the totals, and return the number of failures."""
    trial, failures = harness.Trial(STEPS[name], root), 0
    for kind in kinds:
        calls = trial.calls(kind)
        points = _order_points(calls, random.Random(f"{name} {kind}"))
        tried = failed = 0
        for point in points[:sample]:
            call, problems = trial.attempt(kind, point)
            # How games are batched varies, and with it the number of the last point.
            tried += bool(call)
            if problems:
                failed += 1
                print(f"  FAILED {name} {kind} {point} ({call}): {'; '.join(problems[:4])}")
        print(f"{name:16} {kind:10} points {len(points):4}  tried {tried:4}  failed {failed:4}")
        sys.stdout.flush()
        failures += failed
    return failures


def _order_points(calls, rng):
    """Order the points so that a sample takes every sort of call before it repeats one."""
    points = rng.sample(range(1, len(calls) + 1), len(calls))
    seen, turns = Counter(), {}
    for point in points:
        call, path = calls[point - 1].split(" ", 1)
        path = re.sub(r"\b(bots|built|feedback|logs|scratch)/[^/]+|(sdk)/.*", r"\1\2", path)
        sort = call, re.sub(r"\w+\.csv|[0-9a-f]{8}|\d+", "", path)
        turns[point] = seen[sort]
        seen[sort] += 1
    return sorted(points, key=turns.get)


if __name__ == "__main__":
    sys.exit(main())
