"""Measure how strong the built-in bots are, and how well `expert` foresees moons."""

import functools
import importlib
import sys
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from arena import api, sim
from arena.hearts.rules import ALL_POINTS
from arena.sdk import PlayView, Rules, points
from arena.stats.intervals import mean_with_bounds
from arena.stats.outcomes import Floats

ROOT = Path(__file__).parents[1]
ISMCTS = {"path": str(ROOT / "bots" / "openspiel_bot.py"), "options": {"simulations": 1500}}
SEARCH = str(ROOT / "bots" / "search_bot.py")
_POOL, _WORLDS = 400, 100
# The field, the games for each entrant, and the entrants beside `expert`.
GAUNTLETS: dict[str, tuple[Any, int, list[str]]] = {
    "three heuristic": ("heuristic", 96, [SEARCH, "heuristic", "moon", "duck", "random"]),
    "three moon": ("moon", 48, []),
    "three duck": ("duck", 48, []),
    "three ISMCTS": (ISMCTS, 48, []),
}


def measure(scratch: Path) -> None:
    for title, (field, games, others) in GAUNTLETS.items():
        config = {"bots": ["expert", *others], "format": "gauntlet", "field": [field] * 3}
        run = api.run(config, out=scratch / title, games=games, seed=f"ladder {title}")
        print(f"\nAgainst {title}, {games} games each, {len(run.faults)} faults")
        print(f"expert is {_format_interval(_lead_by_block(run))} points a deal ahead")
        print(_describe_moons(_threats(run)))
        figures = [
            f"{name}{end}" for name in ("score", "win_rate") for end in ("", "_low", "_high")
        ]
        table = run.standings.merge(run.timing)[
            ["bot", *figures, "points_per_deal", "mean_ms", "max_ms"]
        ]
        print(table.round(2).to_string(index=False), flush=True)


def _threats(run: api.Run) -> pd.DataFrame:
    blocks, rows = dict(zip(run.games["game"], run.games["block"], strict=True)), []
    for each in run.decisions("expert"):
        if each["trick"]:
            others = {0, 1, 2, 3} - {each["seat"]}
            new = _predict_moon(
                PlayView(each["view"]), each["choice"], each["outcome"]["moon"], others
            )
            rows += [row | {"block": blocks[each["game"]]} for row in new]
    return pd.DataFrame(rows)


def _lead_by_block(run: api.Run) -> Floats:
    """Return `expert`'s lead over the mean of its opponents, in points a deal."""
    games = run.games.assign(table=run.games.groupby("game")["total"].transform("sum"))
    own = games[games["bot"] == "expert"].groupby("block")[["total", "table", "deals"]].sum()
    ahead, deals = ((own["table"] - 4 * own["total"]) / 3).to_numpy(), own["deals"].to_numpy()
    return _ratio_by_block(ahead, deals)


def _describe_moons(threats: pd.DataFrame) -> str:
    """Compare the `expected` and `real` moons of the positions in `threats`, by `block`."""
    sums = threats.astype({"real": float}).groupby("block")[["real", "expected"]].sum()
    ratio = _ratio_by_block(sums["real"].to_numpy(), sums["expected"].to_numpy())
    expected, real = sums["expected"].sum() / len(threats), sums["real"].sum() / len(threats)
    return (
        f"With one of them holding all the points at tricks 6 to 8, in {len(threats):,} positions "
        f"it expected {expected:.1%} moons. {real:.1%} came: "
        f"{_format_interval(ratio, '')} times as many"
    )


def _predict_moon(
    view: PlayView, card: str, moon: int | None, opponents: Collection[int]
) -> list[dict[str, Any]]:
    """Return a row if one opponent has all the points at tricks 6 to 8. `moon` is who shot it."""
    takers = [*{trick.winner for trick in view.tricks if any(map(points, trick.cards))}]
    if not (5 <= len(view.tricks) <= 7 and len(takers) == 1 and takers[0] in opponents):
        return []
    expert, search, worlds = _import_from_expert("expert", "search", "worlds")
    hidden, seed = sim.sampler(view, Rules()), zlib.crc32(repr(view.played).encode())
    drawn = worlds.draw(
        worlds.sample(hidden, _weights(), _POOL, expert.OPTIONS["doubt"], seed), _WORLDS
    )
    memo, moons = search.new_memo(), 0
    for hands, styles, weight in zip(*(column.tolist() for column in drawn), strict=True):
        state = sim.play(sim.with_hands(hidden.state, tuple(hands)), sim.mask(card))
        end = _play_until()(52, state, tuple(styles), _weights(), memo)
        moons += weight * (sim.points(end.taken[takers[0]]) == ALL_POINTS)
    return [{"expected": moons / _WORLDS, "real": moon == takers[0]}]


def _ratio_by_block(sums: Floats, bases: Floats) -> Floats:
    """Express a ratio of sums as one value per block, preserving its mean and variance."""
    ratio = sums.sum() / bases.sum()
    values: Floats = ratio + (sums - ratio * bases) / bases.mean()
    return values


def _format_interval(values: Floats, sign: str = "+") -> str:
    mean, low, high = (f"{each:{sign}.2f}" for each in mean_with_bounds(values))
    return f"{mean} ({low} to {high})"


@functools.cache
def _import_from_expert(*names: str) -> list[Any]:
    sys.path.append(str(ROOT / "bots" / "expert"))
    return [importlib.import_module(name) for name in names]


@functools.cache
def _weights() -> Any:
    return _import_from_expert("net")[0].load()


@functools.cache
def _play_until() -> Any:
    return sim.compiled(_import_from_expert("search")[0].play_until)
