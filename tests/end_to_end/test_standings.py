import re

import pytest
import sample_bots
from helpers import rows, run


@pytest.mark.slow
@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
def test_a_bot_that_forfeits_every_game_has_finite_figures(format, home):
    sample_bots.save(sample_bots.on_pass("sys.exit(1)"), home)
    config = f"bots: [bot.py, duck]\nformat: {format}\ngames_per_bot: 1\nrules: {{target: 1}}"
    # With some seeds duck wins no game either, and the two are level.
    result = run(config + "\nrank_by: win_rate\nseed: 1")
    last = rows(result.folder / "standings.csv")[-1]
    assert (last["bot"], last["score"], last["points_per_deal"]) == ("bot", "-3", "26")
    assert float(last["score_high"]) > -3
    assert result.standings["win_rate"].is_monotonic_decreasing
    for path in (*result.folder.glob("*.csv"), result.folder / "report.html"):
        assert not re.search(r"\b(nan|inf)\b|± 0", path.read_text())


def test_a_gauntlet_pairs_its_entrants_and_does_not_rank_the_field(home):
    bots = "[heuristic, {name: twin, path: heuristic}, random]"
    result = run(
        f"bots: {bots}\nformat: gauntlet\ngames_per_bot: 48\nrules: {{target: 60}}\nseed: 1"
    )
    first, twin, worst = result.standings.drop(columns=["bot", "rating"]).to_dict("records")
    assert first == twin
    assert (first["rank_high"], worst["rank_low"]) == (2, 3)
    assert "heuristic and twin are level" in result.summary
    assert set(result.head_to_head.query("bot == 'twin'")["opponent"]) == {
        f"field-{n}" for n in (1, 2, 3)
    }


@pytest.mark.slow
def test_forfeiting_every_game_gives_the_lowest_score_against_any_opponents(home):
    sample_bots.save(sample_bots.on_pass("sys.exit(1)"), home)
    bots = "[bot.py, {name: too, path: bot.py}, heuristic, duck, random, moon]"
    table = run(f"bots: {bots}\ngames_per_bot: 1\nrules: {{target: 1}}").standings.set_index("bot")
    assert table.loc[["bot", "too"], ["score", "win_rate"]].values.tolist() == [[-3, 0]] * 2
