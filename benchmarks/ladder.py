"""How strong the built-in bots are. It takes about 45 minutes on two cores."""

from pathlib import Path
from typing import Any

import pandas as pd

from arena import api
from arena.sdk import PlayView
from arena.stats.outcomes import Floats
from benchmarks.expert import first_release, interval, on_moons, ratio_by_block, threat

ROOT = Path(__file__).parents[1]
ISMCTS = {"path": str(ROOT / "bots" / "openspiel_bot.py"), "options": {"simulations": 1500}}
RUNGS = ["heuristic", "moon", "duck", "random"]
# The field, the games for each entrant, and the entrants beside `expert` and its first release.
GAUNTLETS: dict[str, tuple[Any, int, list[str]]] = {
    "three heuristic": ("heuristic", 96, RUNGS),
    "three moon": ("moon", 48, []),
    "three duck": ("duck", 48, []),
    "three ISMCTS": (ISMCTS, 48, []),
}


def measure(scratch: Path) -> None:
    first = first_release(scratch)
    for title, (field, games, others) in GAUNTLETS.items():
        bots = ["expert", first, *others]
        config = {"bots": bots, "format": "gauntlet", "field": [field] * 3}
        run = api.run(config, out=scratch / title, games=games, seed=f"ladder {title}")
        print(f"\nAgainst {title}, {games} games each, {len(run.faults)} faults")
        lead, score = _by_block(run, "expert")
        print(f"expert is {interval(lead)} points a deal ahead")
        old_lead, old_score = _by_block(run, "first-release")
        gains = interval(lead - old_lead), interval(score - old_score)
        print("It gains {} on its first release, and {} in score".format(*gains))
        print(on_moons(_threats(run)))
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
            found = threat(PlayView(each["view"]), each["choice"], each["outcome"]["moon"], others)
            rows += [row | {"block": blocks[each["game"]]} for row in found]
    return pd.DataFrame(rows)


def _by_block(run: api.Run, name: str) -> tuple[Floats, Floats]:
    """The bot's lead over the mean of its table in points a deal, and its score."""
    games = run.games.assign(table=run.games.groupby("game")["total"].transform("sum"))
    own = games[games["bot"] == name].groupby("block")[["total", "table", "deals", "place"]].sum()
    ahead, deals = ((own["table"] - 4 * own["total"]) / 3).to_numpy(), own["deals"].to_numpy()
    return ratio_by_block(ahead, deals), 5 - own["place"].to_numpy() / 2
