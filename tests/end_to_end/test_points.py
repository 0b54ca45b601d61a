"""`rank_by: points`, in all that a user sees."""

import re
from pathlib import Path

import pages
import pytest
import sample_bots
from helpers import cli, needs, rows, run, write
from sites import QUICK, Guest, Site, good_bot

from arena import api
from arena.common.progress import Progress
from arena.competition import create

browser, visit = pages.browser, pages.visit
POINTS_COLUMNS = ["points", "points_low", "points_high"]
SHORT = "rank_by: points\nseed: 1\nrules: {target: 30}\n"


def test_the_fewest_points_come_first_and_a_lead_is_positive(home):
    sample_bots.save(sample_bots.on_pass("sys.exit(1)"), home)
    config = SHORT + "bots: [bot.py, heuristic, random, moon]\nbaselines: [duck]\ngames_per_bot: 1"
    output = cli("run", write("cup.yaml", config), "-j", 1).stdout
    result = api.load("results/cup")
    table = result.standings.set_index("bot")
    assert list(table.columns[-4:]) == ["forfeits", *POINTS_COLUMNS]
    assert table["points"].is_monotonic_increasing
    assert (table.index[-1], table.at["bot", "points"], table.at["bot", "rank_low"]) == (
        "bot",
        26,
        4,
    )
    assert re.search(r"pts/deal +95% interval +ranks +score +wins +forfeits", output)
    assert result.summary.startswith(f"{result.entrants['bot'][0]} won")
    assert "with the fewest points a deal" in result.summary
    for row in result.entrants.to_dict("records"):
        assert row["points"] == table.at[row["bot"], "points"]
        assert row["vs_duck"] == pytest.approx(table.at["duck", "points"] - row["points"])
    readme = Path("results/cup/feedback/bot/README.txt").read_text()
    assert "Points a deal: 26.00" in readme and "Lead over the baseline duck: -" in readme
    assert "all agree" in cli("verify", result.folder).stdout


@pytest.mark.slow
def test_an_update_shows_versions_by_points_and_a_final_takes_those_with_fewest(home):
    config = SHORT + "games_per_bot: 8\nbots: [duck, random, moon, {name: owl, path: %s}]"
    run(config % "random")
    result = run(config % "heuristic", update=True)
    old, new = result.versions.query("bot == 'owl'")["points"]
    assert new == result.standings.set_index("bot").at["owl", "points"]
    readme = (result.folder / "feedback/owl/README.txt").read_text()
    assert re.search(rf"games points.*\n.* {old:.2f}  .*\n.* {new:.2f}  ", readme)
    final = (
        "final: {of: results/cup, top: 2}\nrank_by: points\nrules: {target: 30}\ngames_per_bot: 1"
    )
    played = api.run(write("final.yaml", final), workers=1, progress=Progress())
    assert set(played.entrants["bot"]) == set(result.standings.nsmallest(2, "points")["bot"])


@pytest.mark.slow
@needs("chromium")
def test_the_page_of_a_gauntlet_with_house_rules_shows_its_points(home, visit):
    rules = "{max_deals: 2, moon: subtract, jack_of_diamonds: -40}"
    config = (
        f"bots: [heuristic, random]\nformat: gauntlet\nfield: [duck, duck, duck]\nrules: {rules}"
    )
    result = run(config + "\nrank_by: points\nseed: 1\ngames_per_bot: 48")
    table, page = rows(result.folder / "standings.csv"), visit(home / "results/cup/report.html")
    assert float(table[0]["points"]) < 0
    for shown, row in zip(pages.cells(page, "#standings tbody tr"), table, strict=True):
        figures = [float(each) for each in (shown[2], *shown[3].split(" to "), shown[5])]
        assert figures == pytest.approx(
            [float(row[k]) for k in (*POINTS_COLUMNS, "score")], abs=0.0051
        )
        assert row["points"] == row["points_per_deal"]
    lead = float(page.locator("#gaps tbody td").nth(1).inner_text())
    assert lead == pytest.approx(float(table[1]["points"]) - float(table[0]["points"]), abs=0.0051)
    ticks = [int(each) for each in re.findall(r"-\d+", page.inner_text("#settling"))]
    assert min(ticks) > -40


@pytest.mark.slow
@pytest.mark.usefixtures("home", "sandboxed")
def test_the_site_ranks_and_grades_by_points():
    create.create_competition(Path("cup"))
    with Site("cup", QUICK + "rank_by: points\n") as site:
        header = Guest(site).get("/standings.csv").text.splitlines()[0]
        assert "ranked by their points a deal" in Guest(site).get("/rules").text
        ann, organiser = site.guest("Ann"), site.guest("Chief", organiser=True)
        ann.upload_and_wait(good_bot())
        site.wait_for_games("Ann")
        own = site.standings()["Ann"]
        assert list(own) == header.split(",")
        assert organiser.get("/organiser/class.csv").rows[0]["ladder_points"] == own["points"]
        assert re.search(r"Points a deal: <b>\d", ann.get("/me").text)
