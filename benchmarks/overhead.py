"""Time arena beside the bare loop, in turns on one core, from start-up to the written report."""

import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from scipy import stats

from arena.host.os import pin_to_core, usable_cores
from benchmarks import bare_loop, runs, turns

GAMES = 2400
ROUNDS = 4
# The bare loop runs at a constant rate, so a fifth of the time is enough to measure it.
_ARENAS_TURN_S = 4 * turns.TURN_S


def side_by_side(bot: Path, command: Sequence[str], folder: Path) -> tuple[float, float]:
    """Return the deals a second of arena with `bot`, and of the bare loop with its `command`."""
    arena = runs.write_config(folder, bot, 4, games_per_bot=GAMES, workers=1)
    with (
        pin_to_core(),
        bare_loop.Table(command) as table,
        turns.start(arena, folder / "log") as run,
    ):
        while run.is_running():
            table.play_for(turns.TURN_S)
            run.take_turn(_ARENAS_TURN_S)
    return runs.deals_played(folder) / run.wall_s, table.deals / table.wall_s


def measure(scratch: Path) -> None:
    bot = runs.BOTS / "plain.py"
    play = partial(side_by_side, bot, [sys.executable, str(bot)])
    folders = [scratch / f"round-{number}" for number in range(ROUNDS)]
    rounds = []
    # The bare loop plays in the process that times it, so give each round its own process.
    with ProcessPoolExecutor(usable_cores(), get_context("fork")) as pool:
        for own, bare_rate in pool.map(play, folders):
            rounds.append((own, bare_rate))
            both = f"arena {own:.1f}, bare loop {bare_rate:.1f} deals/s, {own / bare_rate:.3f}"
            print(f"round {len(rounds)} of {ROUNDS}: {both}", flush=True)
    rates, base = zip(*rounds, strict=True)
    print(f"arena: {stats.gmean(rates):.1f} deals/s, {turns.ratio(rates, base, 'the bare loop')}")
