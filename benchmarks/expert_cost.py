"""Measure the strength and CPU of `expert`, and of a review, beside those of its NumPy version."""

import shutil
import subprocess
from pathlib import Path

import psutil

from arena import api

ROOT = Path(__file__).parents[1]
NUMPY_VERSION = "9876a74"
GAMES, REVIEWED_GAMES = 240, 20


def measure(scratch: Path) -> None:
    archive = scratch / "numpy.tar"
    command = ["git", "archive", "--output", str(archive), f"{NUMPY_VERSION}:bots/expert"]
    subprocess.run(command, cwd=ROOT, check=True)
    shutil.unpack_archive(archive, scratch / "numpy-expert")
    bots: dict[str, str | Path] = {"expert": "expert", "numpy-expert": scratch / "numpy-expert"}
    config = {"bots": [*bots.values(), "duck"], "format": "gauntlet", "field": ["heuristic"] * 3}
    run = api.run(config, out=scratch / "run", games=GAMES, seed="expert's cost")
    table = run.standings.merge(run.timing).set_index("bot")
    figures = [
        "score",
        "score_low",
        "score_high",
        "points_per_deal",
        "forfeits",
        "mean_ms",
        "max_ms",
    ]
    print(table.loc[[*bots], figures].round(2).to_string())
    print(f"{table['mean_ms']['numpy-expert'] / table['mean_ms']['expert']:.2f} times less CPU")
    print(run.differences.round(2).to_string(index=False), flush=True)

    cpu_s = {}
    for name, coach in bots.items():
        before_s = _machine_cpu_s()
        api.review(
            run.folder, "duck", coach=coach, games=REVIEWED_GAMES, out=scratch / f"by {name}"
        )
        cpu_s[name] = (_machine_cpu_s() - before_s) / REVIEWED_GAMES
        print(f"A review by {name} takes {cpu_s[name]:.2f} s of CPU for a game")
    print(f"{cpu_s['numpy-expert'] / cpu_s['expert']:.2f} times less CPU")


def _machine_cpu_s() -> float:
    """Return the whole machine's busy time, since a sandbox's processes are nobody's children."""
    times = psutil.cpu_times()
    return times.user + times.system
