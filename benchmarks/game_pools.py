"""Play real games once, and draw simulated comparisons and races from them."""

import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq

from arena import api
from arena.entries import builtin
from arena.stats.comparison import pair_rows, to_differences
from arena.stats.game_results import Conditions, GameResults, result_row
from arena.stats.outcomes import Floats, charged_points
from arena.store.run_database import RunStore
from benchmarks.runs import BOTS


@dataclass(frozen=True)
class Pool:
    """Real games of two bots on the same shuffles, as `result_row`s by game and bot."""

    rows: Floats
    conditions: Conditions
    forfeited: Floats | None = None
    """Games that the first bot forfeited at the start, which replace a share of the others."""
    forfeit_rate: float = 0
    tied: bool = False
    """Whether the bots swap their results at random, which makes them exactly equal."""

    def draw(self, rng: np.random.Generator, blocks: range, shared: bool = False) -> Floats:
        """Draw blocks, with the field's six orders in turn. The seats' shuffles may be `shared`."""
        cycles = rng.integers(len(self.rows) // 24, size=(len(blocks), 1 if shared else 4))
        chosen = 6 * cycles + np.array(blocks)[:, None] % 6
        rows = self.rows[(4 * chosen + np.arange(4)).ravel()]
        if self.forfeited is not None:
            lost = rng.random(len(rows)) < self.forfeit_rate
            rows[lost] = rng.choice(self.forfeited, lost.sum())
        if self.tied:
            swapped = rng.random(len(rows)) < 0.5
            rows[swapped] = rows[swapped, ::-1]
        return np.asarray(rows)

    def truth(self, metric: str) -> float:
        if self.tied:
            return 0
        if self.forfeited is None:
            return float(self.leads(metric).mean())
        rate = self.forfeit_rate
        new, old = (1 - rate) * self.rows.mean(axis=0) + rate * self.forfeited.mean(axis=0)
        return float(old[4] / old[5] - new[4] / new[5])

    def leads(self, metric: str) -> Floats:
        return to_differences(GameResults(metric, self.conditions, 2), self.rows).leads

    def with_forfeits(self, forfeited: Floats, points: float) -> "Pool":
        """Let the first bot forfeit just so often that its true lead on points is this."""
        at_rate = partial(replace, self, forfeited=forfeited)
        rate = brentq(lambda rate: at_rate(forfeit_rate=rate).truth("points") - points, 0, 1)
        return at_rate(forfeit_rate=rate)


class Games:
    """Real games of `heuristic` and other bots, in a gauntlet."""

    def __init__(self, folder: Path, bots: dict[str, Any], games_each: int, **more: Any) -> None:
        entries = [{"name": "heuristic", "path": "heuristic"}]
        entries += [{"name": name, **bot} for name, bot in bots.items()]
        config = {"bots": entries, "format": "gauntlet", "games_per_bot": games_each, **more}
        run = api.run(config | {"seed": "the shuffles of the benchmark of verdicts"}, out=folder)
        with RunStore(run.folder) as store:
            names, games = [bot.name for bot in store.plan.bots], list(store.games())
        self.conditions = Conditions.from_plan(store.plan)
        self._games = {name: [g for g in games if n in g.bots] for n, name in enumerate(names)}

    def paired(self, new: str, old: str = "heuristic") -> Pool:
        """Return the games as a comparison counts them."""
        pairs = enumerate(zip(self._games[new], self._games[old], strict=True))
        return Pool(
            np.array([pair_rows(*pair, number % 4) for number, pair in pairs]), self.conditions
        )

    def whole(self, *names: str) -> Pool:
        """Return the games as a race counts them, with all their deals."""
        records = [enumerate(game.record for game in self._games[name]) for name in names]
        rows = [
            [result_row(r, n % 4, charged_points(r, n % 4)) for n, r in each] for each in records
        ]
        return Pool(np.array(rows).swapaxes(0, 1), self.conditions)


def flawed_bots(folder: Path, flaws: dict[str, tuple[str, float]]) -> dict[str, Any]:
    """Make a bot's folder for flawed.py, and return a config's entry for each flaw."""
    folder.mkdir()
    shutil.copy(BOTS / "flawed.py", folder)
    shutil.copy(builtin.path_of("heuristic"), folder)
    (folder / "bot.yaml").write_text("run: python flawed.py")
    return {
        name: {"path": str(folder), "options": {"flaw": flaw, "rate": rate}}
        for name, (flaw, rate) in flaws.items()
    }
