"""How strong the built-in bots are. It takes about 40 minutes on two cores."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from arena import api
from arena.stats.outcomes import Floats

ROOT = Path(__file__).parents[1]
ISMCTS = {"path": str(ROOT / "bots" / "openspiel_bot.py"), "options": {"simulations": 1500}}
WEAKER = [{"name": f"expert-{n}", "path": "expert", "options": {"playouts": n}} for n in (20, 200)]
# A field, the games for each entrant, and the entrants beside `expert`.
GAUNTLETS: dict[str, tuple[list[Any], int, list[Any]]] = {
    "three heuristic": (["heuristic"] * 3, 216, WEAKER),
    "three moon": (["moon"] * 3, 48, []),
    "three duck": (["duck"] * 3, 48, []),
    "heuristic, moon and duck": (["heuristic", "moon", "duck"], 48, []),
    "three ISMCTS": ([ISMCTS] * 3, 48, []),
}


def measure(scratch: Path) -> None:
    for title, (field, games, others) in GAUNTLETS.items():
        config = {"bots": ["expert", *others], "format": "gauntlet", "field": field}
        file = scratch / f"{title}.yaml"
        file.write_text(json.dumps(config | {"games_per_bot": games, "seed": f"ladder {title}"}))
        run = api.run(file, out=scratch / title)
        print(f"\nAgainst {title}, {games} games each, {len(run.faults)} faults")
        by_block = {name: _by_block(run, name) for name in run.standings["bot"]}
        for row in run.standings.to_dict("records"):
            lead, score = by_block[row["bot"]]
            print(
                f"{row['bot']}: {_interval(lead)} points a deal ahead; wins {row['win_rate']:.1%} "
                f"({row['win_rate_low']:.1%} to {row['win_rate_high']:.1%})"
            )
            if row["bot"] != "expert":
                more_lead, more_score = by_block["expert"]
                print(
                    f"  expert gains {_interval(more_lead - lead)} points a deal on it, and "
                    f"{_interval(more_score - score)} in score"
                )
        times = run.timing.to_dict("records")
        print(
            ", ".join(
                f"{t['bot']} {t['mean_ms']:.1f} ms (at most {t['max_ms']:.0f})" for t in times
            ),
            flush=True,
        )
    ladder = api.run(ROOT / "configs" / "ladder.yaml", out=scratch / "ladder", seed="ladder")
    columns = ["bot", "games", "score", "score_low", "score_high", "win_rate", "points_per_deal"]
    print("\n" + ladder.standings[columns].round(2).to_string(index=False))


def _by_block(run: api.Run, name: str) -> tuple[Floats, Floats]:
    """The bot's lead over the mean of its table in points a deal, and its score."""
    games = run.games.assign(table=run.games.groupby("game")["total"].transform("sum"))
    own = games[games["bot"] == name].groupby("block")[["total", "table", "deals", "place"]].sum()
    ahead, deals = ((own["table"] - 4 * own["total"]) / 3).to_numpy(), own["deals"].to_numpy()
    # A ratio of sums, as a value for each block that has that mean and the right variance.
    lead = ahead.sum() / deals.sum()
    return lead + (ahead - lead * deals) / deals.mean(), 5 - own["place"].to_numpy() / 2


def _interval(values: Floats) -> str:
    reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():+.2f} ({values.mean() - reach:+.2f} to {values.mean() + reach:+.2f})"
