"""A comparison's verdict and interval agree wherever they are shown."""

import json

from bs4 import BeautifulSoup
from helpers import cli, write

from arena import api
from arena.report.formatting import span
from arena.runs.kinds import kind_of
from arena.store.run_database import RunStore


def test_a_comparison_has_the_verdict_of_its_interval_wherever_it_ends(home):
    config = write("short.yaml", "rules: {target: 40}\nworkers: 1")
    args = ["compare", "heuristic", "random", "--seed", 3, "--config", config, "--out", "out"]
    data = json.loads(cli(*args, "--json").stdout)
    assert (data["verdict"], data["low"] > 0, data["games_needed"]) == ("better", True, None)

    result = api.load("out")
    assert (result.verdict, result.low, result.high) == ("better", data["low"], data["high"])
    assert result.summary.startswith("heuristic is better than random")
    assert span(result.low, result.high, "score", signed=True) in result.summary
    assert list(result.standings["rank_high"]) == [1, 2]
    page = BeautifulSoup((home / "out/report.html").read_text("utf-8"), "html.parser")
    assert page.select_one("#verdict").text == result.summary

    # An interrupt may leave any number of games.
    with RunStore(home / "out") as store:
        plan, games, kind = store.plan, list(store.games()), kind_of(store.plan)
    for played in range(4, len(games) + 1, 4):
        stopped = kind.result(home / "out", kind.analyse(plan, games[:played]))
        assert (stopped.verdict == "better") == (stopped.low > 0)
        assert (list(stopped.standings["rank_high"]) == [1, 2]) == (stopped.low > 0)
