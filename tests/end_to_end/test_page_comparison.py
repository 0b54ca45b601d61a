"""A comparison's page in a real browser."""

import pages
import pytest
from helpers import cli, needs, write
from pages import cells, on_every_screen

from arena import api

pytestmark = needs("chromium")
browser, visit = pages.browser, pages.visit


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    """With what the command printed as `said`."""
    folder = tmp_path_factory.mktemp("undecided")
    config = write(folder / "short.yaml", "rules: {target: 30}\nworkers: 1")
    options = ["--max-games", 96, "--margin", 0, "--seed", 1, "--config", config]
    said = cli("compare", "duck", "moon", *options, "--out", folder / "run").stdout
    result = api.load(folder / "run")
    result.said = said
    assert result.verdict == "undecided"
    return result


@pytest.fixture(scope="module")
def games(undecided):
    return {game["game"]: game for game in undecided.records()}


@on_every_screen
def test_the_figures_are_the_comparisons(screen, undecided, visit):
    page = visit(undecided.folder / "report.html", screen=screen)
    assert page.inner_text("#verdict") == undecided.summary
    shown = [float(row[1].strip("%")) for row in cells(page, "#differences tbody tr")]
    assert shown == pytest.approx(list(undecided.metrics["difference"] * [1, 100, 1]), abs=0.051)
    band = [
        float(p.split(",")[1]) for p in page.get_attribute("#narrowing polygon", "points").split()
    ]
    middle = len(band) // 2
    assert band[0] - band[-1] > band[middle - 1] - band[middle] > 0


def test_the_page_and_the_terminal_say_who_shot_the_moon(undecided, games, visit):
    page = visit(undecided.folder / "report.html")
    swing = undecided.swings.iloc[0]
    side = "new" if swing["new_points"] == 26 else "old"
    game = games[swing[f"{side}_game"]]
    shooter = game["bots"][game["deals"][swing["deal"] - 1]["moon"]]
    said = f"scored 26 as {shooter} shot the moon"
    assert f"game {game['game']}: {said}" in cells(page, "#swings tbody tr")[0]
    assert f"{said}: arena replay {undecided.folder} {game['game']} " in undecided.said
    assert "took" not in page.inner_text("#swings") + page.text_content("#game") + undecided.said
