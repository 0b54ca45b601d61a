"""What one update costs, with its report, early and late in a season of 60 bots."""

import json
import random
import shutil
import statistics
from pathlib import Path

from msgspec.msgpack import encode
from msgspec.structs import replace

from arena.formats import schedule, stages
from arena.runs import copies
from arena.store.database import Store
from arena.store.folder import BOTS
from arena.store.plan import Delivery
from benchmarks import runs

_BOTS, _EARLY, _LATE, _TRIALS = 60, 10, 601, 3


def _resubmit(folder: Path, number: int) -> None:
    """Other options make a new version."""
    config = json.loads((folder / "config.yaml").read_text())
    config["bots"][number % _BOTS]["options"] = {"try": number}
    (folder / "config.yaml").write_text(json.dumps(config))


def _skip_ahead(folder: Path, updates: range) -> None:
    """Adds real stages and copies of bots, with the first stage's real games seated again."""
    run, rng = folder / "run", random.Random(0)
    with Store(run, write=True) as store:
        real = list(store.games(store.plan.stages[0].games))
        for number in updates:
            _resubmit(folder, number)
            plan, name = store.plan, f"bot-{number % _BOTS:02}"
            old = next(bot for bot in plan.active if plan.bots[bot].name == name)
            new = replace(plan.bots[old], folder=f"{name}.u{number}", options={"try": number})
            shutil.copytree(run / BOTS / plan.bots[old].folder, run / BOTS / new.folder)
            plan = stages.added(plan, store.stored(), [new], [old])
            store.replace_plan(plan, [copies.files_of(run, new)])
            store.add(
                Delivery(n, b, 0, encode(replace(rng.choice(real), id=n, block=b, bots=bots)), ())
                for block in schedule.blocks(plan, plan.stages[-1])
                for n, b, bots in block
            )


def measure(scratch: Path) -> None:
    """The quicker the bots, the more of an update is its report."""
    for bot in ("plain.py", "c"):
        print(f"With 60 copies of {bot}:", flush=True)
        (scratch / bot).mkdir()
        _measure(scratch / bot, runs.BOTS / bot)


def _measure(scratch: Path, bot: Path) -> None:
    """The timed updates are whole processes, and so is the one before them."""
    early, late = scratch / "early", scratch / "late"
    command = [*runs.config(early, bot, _BOTS), "--update"]
    fresh_s = runs.timed(command)
    shutil.copytree(early, late)
    commands = {each: [w.replace(str(early), str(each)) for w in command] for each in (early, late)}
    numbers = {early: _EARLY, late: _LATE}
    for folder, number in numbers.items():
        _skip_ahead(folder, range(1, number - 1))
    times: dict[Path, list[float]] = {early: [], late: []}
    for trial in range(-1, _TRIALS):
        for folder, number in numbers.items():
            _resubmit(folder, number + trial)
            times[folder].append(runs.timed(commands[folder]))
    print(f"A fresh round robin: {fresh_s:.1f} s")
    for folder, number in numbers.items():
        with Store(folder / "run") as store:
            games, each = store.plan.games, store.plan.updates[number - 1].games
        taken = ", ".join(f"{seconds:.1f}" for seconds in times[folder][1:])
        print(
            f"Update {number} and the next two, of {each} games: {taken} s; {games:,} in all. "
            f"The one before, with no digest kept: {times[folder][0]:.1f} s"
        )
    ratios = [b / a for a, b in zip(times[early][1:], times[late][1:], strict=True)]
    print(f"Late to early: {ratios[0]:.2f}; the median of three is {statistics.median(ratios):.2f}")
