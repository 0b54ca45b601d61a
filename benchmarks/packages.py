"""Compare the disk use of ten entries with scikit-learn and of one. It needs a package index.

No two of the ten ask for the same set of packages, so only their common wheels can be shared.
"""

import os
import time
from pathlib import Path

from arena import api
from arena.common.limits import MB
from arena.competition import create

_EXTRAS = "six attrs toolz tabulate tomli idna sortedcontainers more-itertools cachetools".split()


def measure(scratch: Path) -> None:
    used = []
    for entries in (1, 10):
        home = scratch / str(entries)
        os.environ["XDG_CACHE_HOME"] = str(home / "cache")
        for number, extra in enumerate(["", *_EXTRAS][:entries]):
            bot = home / f"entries/bot-{number}"
            bot.mkdir(parents=True)
            (bot / "bot.py").write_text(f"import sklearn.tree\n{create.read_example()}")
            (bot / "requirements.txt").write_text(f"scikit-learn\n{extra}")
        config = home / "cup.yaml"
        config.write_text("bots: [entries/*]\nrules: {target: 1}\nsandbox: required")
        started = time.perf_counter()
        run = api.run(config, out=home / "run", games=1)
        assert run.faults.empty and not run.skipped
        blocks = {each.st_ino: each.st_blocks for each in map(os.lstat, home.rglob("*"))}
        used.append(512 * sum(blocks.values()) / MB)
        taken_s = time.perf_counter() - started
        print(f"{entries:2} entries: {used[-1]:,.0f} MB for cache and run, in {taken_s:.0f} s")
    print(f"Ten take {used[1] / used[0]:.2f} times the disk of one.")
