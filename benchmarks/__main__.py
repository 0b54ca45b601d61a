"""Run benchmarks with `python -m benchmarks [NAME ...]`, from the checkout."""

import argparse
import importlib
import platform
import tempfile
from pathlib import Path

from arena.host.os import usable_cores

NAMES = (
    "overhead",
    "speed",
    "growth",
    "reporting",
    "simulation",
    "seasons",
    "verdicts",
    "racing",
    "points",
    "updates",
    "pairing",
    "ladder",
    "reviews",
    "rehearsal",
    "meetings",
    "packages",
    "site",
    "stepping",
    "simulator",
    "expert_cost",
    "dependence",
    "marks",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; default: the first two"
)
names = parser.parse_args().names or NAMES[:2]
if unknown := set(names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}. Choose from {', '.join(NAMES)}.")
print(f"Python {platform.python_version()}, {platform.platform()}, {usable_cores()} cores")
for name in names:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
    with tempfile.TemporaryDirectory(prefix="arena-benchmark-") as scratch:
        module.measure(Path(scratch))
