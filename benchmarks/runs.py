"""Run arena as its users do: as a whole process, with the sandbox on."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from arena.store.run_database import RunStore

BOTS = Path(__file__).with_name("bots")
ARENA = [sys.executable, "-P", "-m", "arena"]


def write_config(folder: Path, bot: Path, copies: int, **more: Any) -> list[str]:
    """Write a config in a new folder, and return the command that runs it into `run` there."""
    folder.mkdir()
    bots = [{"name": f"bot-{number:02}", "path": str(bot)} for number in range(copies)]
    (folder / "config.yaml").write_text(json.dumps({"bots": bots, "sandbox": "required", **more}))
    return [*ARENA, "run", str(folder / "config.yaml"), "--out", str(folder / "run")]


def time_command(command: list[str]) -> float:
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - started


def deals_played(folder: Path) -> int:
    with RunStore(folder / "run") as store:
        if store.counts().forfeits:
            sys.exit(f"A bot forfeited in {folder.name}, so its rate means nothing.")
        return sum(len(game.record.deals) for game in store.games())


def deals_per_second(folder: Path, bot: Path, copies: int, **more: Any) -> float:
    taken_s = time_command(write_config(folder, bot, copies, **more))
    return deals_played(folder) / taken_s
