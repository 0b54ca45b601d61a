"""Measure what one update costs, with its report, early and late in a season of 60 bots."""

import json
import random
import shutil
import statistics
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from arena.store.run_database import RunStore
from benchmarks import long_history, runs

_BOTS, _EARLY, _LATE, _TRIALS = 60, 10, 601, 3


def _resubmit(folder: Path, number: int) -> None:
    """Give a bot other options, which makes a new version."""
    config = json.loads((folder / "config.yaml").read_text())
    config["bots"][number % _BOTS]["options"] = {"try": number}
    (folder / "config.yaml").write_text(json.dumps(config))


def _skip_ahead(folder: Path, updates: range) -> None:
    """Add real stages and copies of bots, filled with copies of the first stage's games."""
    rng = random.Random(0)
    with RunStore(folder / "run", write=True) as store:
        real = list(store.games(store.plan.stages[0].games))
        for number in updates:
            _resubmit(folder, number)
            changed = partial(replace, options={"try": number})
            long_history.enter_again(store, f"bot-{number % _BOTS:02}", number, changed)
            long_history.fill_last_stage(store, lambda _: rng.choice(real))


def measure(scratch: Path) -> None:
    """Measure with two kinds of bot. The quicker they are, the more of an update is its report."""
    for bot in ("plain.py", "c"):
        print(f"With 60 copies of {bot}:", flush=True)
        (scratch / bot).mkdir()
        _measure(scratch / bot, runs.BOTS / bot)


def _measure(scratch: Path, bot: Path) -> None:
    """Time early and late updates, and the one before each, as whole processes."""
    early, late = scratch / "early", scratch / "late"
    command = [*runs.write_config(early, bot, _BOTS), "--update"]
    fresh_s = runs.time_command(command)
    shutil.copytree(early, late)
    commands = {each: [w.replace(str(early), str(each)) for w in command] for each in (early, late)}
    numbers = {early: _EARLY, late: _LATE}
    for folder, number in numbers.items():
        _skip_ahead(folder, range(1, number - 1))
    times: dict[Path, list[float]] = {early: [], late: []}
    for trial in range(-1, _TRIALS):
        for folder, number in numbers.items():
            _resubmit(folder, number + trial)
            times[folder].append(runs.time_command(commands[folder]))
    print(f"A fresh round robin: {fresh_s:.1f} s")
    for folder, number in numbers.items():
        with RunStore(folder / "run") as store:
            games, each = store.plan.games, store.plan.stages[number].game_count
        taken = ", ".join(f"{seconds:.1f}" for seconds in times[folder][1:])
        print(
            f"Update {number} and the next two, of {each} games: {taken} s; {games:,} in all. "
            f"The one before, with no cached aggregates: {times[folder][0]:.1f} s"
        )
    ratios = [b / a for a, b in zip(times[early][1:], times[late][1:], strict=True)]
    print(f"Late to early: {ratios[0]:.2f}; the median of three is {statistics.median(ratios):.2f}")
