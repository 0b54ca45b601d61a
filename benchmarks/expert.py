"""`expert` against its first release, how well it foresees moons, and where it puts hidden cards.

A run would deal twins the same games twice, so these are played in-process, each shuffle by both
sides. It takes about 45 minutes on two cores.
"""

import functools
import importlib
import os
import sys
import zlib
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from arena import testing
from arena.sdk import PlayView, Rules, points
from arena.stats.intervals import mean_with_bounds
from arena.stats.outcomes import Floats, score_of
from benchmarks.release import CHECKOUT, unpacked

SHUFFLES = 120
_NEW_SEATS = ((0, 2), (0, 1), (0, 3))
_POOL, _WORLDS = 400, 100

Row = dict[str, Any]


def first_release(scratch: Path) -> Path:
    return unpacked(scratch / "first-release", "bots/expert")


def measure(scratch: Path) -> None:
    old = first_release(scratch)
    jobs = [(old, block, swapped) for block in range(1, SHUFFLES + 1) for swapped in (False, True)]
    with ProcessPoolExecutor() as pool:
        played = list(pool.map(_game, *zip(*jobs, strict=True)))
    blocks = pd.DataFrame([game for game, _ in played]).groupby("block").sum()
    print(f"{len(played)} games, {blocks['deals'].sum():,} deals")
    lead = ratio_by_block(blocks["ahead"].to_numpy(), blocks["deals"].to_numpy())
    score = blocks["score"].to_numpy() / 2
    print(f"The new two are {interval(lead)} points a deal ahead, and {interval(score)} in score")
    print(f"Moons: {blocks['own moons'].sum()} by the new, {blocks['moons'].sum()} in all")
    seen = pd.DataFrame([row for _, rows in played for row in rows])
    guess, voids = seen["guess"].mean(), seen["voids"].mean()
    print(f"At trick 8 a card's true holder gets {guess:.3f}, and {voids:.3f} from voids alone")
    print(on_moons(seen.dropna(subset="real")))


def on_moons(threats: pd.DataFrame) -> str:
    """`threats` has a `block`, and the `expected` and `real` moons of each position."""
    sums = threats.astype({"real": float}).groupby("block")[["real", "expected"]].sum()
    ratio = ratio_by_block(sums["real"].to_numpy(), sums["expected"].to_numpy())
    expected, real = sums["expected"].sum() / len(threats), sums["real"].sum() / len(threats)
    return (
        f"With one of them holding all the points at tricks 6 to 8, in {len(threats):,} positions "
        f"it expected {expected:.1%} moons. {real:.1%} came: {interval(ratio, '')} times as many"
    )


def threat(view: PlayView, card: str, moon: int | None, opponents: Collection[int]) -> list[Row]:
    """A row if one of these seats has all the points at tricks 6 to 8. `moon` is who shot it."""
    takers = [*{trick.winner for trick in view.tricks if any(map(points, trick.cards))}]
    if not (5 <= len(view.tricks) <= 7 and len(takers) == 1 and takers[0] in opponents):
        return []
    expert, search = _parts("expert", "search")
    deals = _worlds(view, expert.OPTIONS["doubt"])
    deals.play(np.full(_WORLDS, expert.set_of([card])))
    search.play_out(deals, _net())
    return [{"expected": deals.result()[1][takers[0]].mean(), "real": moon == takers[0]}]


def ratio_by_block(sums: Floats, bases: Floats) -> Floats:
    """A ratio of sums, as a value for each block that has that mean and the right variance."""
    ratio = sums.sum() / bases.sum()
    values: Floats = ratio + (sums - ratio * bases) / bases.mean()
    return values


def interval(values: Floats, sign: str = "+") -> str:
    mean, low, high = (f"{each:{sign}.2f}" for each in mean_with_bounds(values))
    return f"{mean} ({low} to {high})"


@functools.cache
def _parts(*names: str) -> list[Any]:
    sys.path.append(str(CHECKOUT / "bots" / "expert"))
    return [importlib.import_module(name) for name in names]


def _game(old: Path, block: int, swapped: bool) -> tuple[Row, list[Row]]:
    new = [seat for seat in range(4) if (seat in _NEW_SEATS[block % 3]) != swapped]
    (expert,) = _parts("expert")
    asked: list[tuple[PlayView, str]] = []

    class Watched(expert.Expert):  # type: ignore[name-defined, misc]
        def play(self, view: PlayView) -> str:
            card: str = super().play(view)
            asked.append((view, card))
            return card

    bots = [Watched() if seat in new else old for seat in range(4)]
    game = testing.play(bots, seed="new against old", block=block)
    signs = np.array([0.5 if seat in new else -0.5 for seat in range(4)])
    moons = [deal["moon"] for deal in game["deals"] if deal["moon"] is not None]
    figures = {
        "block": block,
        "deals": len(game["deals"]),
        "ahead": -signs @ game["totals"],
        "score": signs @ [score_of(place) for place in game["places"]],
        "moons": len(moons),
        "own moons": sum(seat in new for seat in moons),
    }
    rows = []
    for view, card in asked:
        deal = game["deals"][view.deal - 1]
        rows += threat(view, card, deal["moon"], {0, 1, 2, 3}.difference(new))
        if len(view.tricks) == 7:
            doubts = {"guess": expert.OPTIONS["doubt"], "voids": 1}
            rows.append({name: _true_holders(view, deal, doubt) for name, doubt in doubts.items()})
    return figures, [row | {"block": block} for row in rows]


@functools.cache
def _net() -> Any:
    return _parts("net")[0].load()


def _worlds(view: PlayView, doubt: float) -> Any:
    (worlds,) = _parts("worlds")
    chance = worlds.RandomStream(zlib.crc32(repr(view.played).encode()))
    tables = worlds.history(view, Rules())
    deals, weights = worlds.sample(view, tables, _net(), _POOL, doubt, chance)
    return deals.select(np.arange(_POOL).repeat(worlds.resample(weights, _WORLDS)))


def _true_holders(view: PlayView, deal: Row, doubt: float) -> float:
    """The mean chance that it gives an unseen card's true holder."""
    deals, set_of = _worlds(view, doubt), _parts("deals")[0].set_of
    hands = deals.by_seat(deals.hands)
    hits = [
        hands[(trick["leader"] + place) % 4] & set_of([card]) != 0
        for trick in deal["tricks"]
        for place, card in enumerate(trick["cards"])
        if card in view.unseen
    ]
    return float(np.mean(hits))
