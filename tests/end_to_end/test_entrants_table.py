"""Tests the whole path from a class's download to entrants.csv."""

import os
import re
from pathlib import Path

import classes
import pytest
import sample_bots
from helpers import cli, rows, run, write

from arena import api

SHORT = "rules: {target: 1}\ngames_per_bot: 1\n"


@pytest.mark.slow
@pytest.mark.parametrize("form", ["Canvas", "Moodle", "GitHub Classroom"])
def test_a_class_of_sixty_has_one_row_a_person(form, sandboxed, home):
    everyone = classes.people(60)
    cli("init", "cup")
    completed = cli("import", classes.FORMS[form](home, everyone), "--to", "cup")
    assert re.search(rf"60 hand-ins \(.*{form}\)", completed.stderr)
    assert "56 added, 0 replaced, 0 unchanged, 4 unusable" in completed.stdout
    config = Path("cup/config.yaml")
    text = (
        config.read_text().replace("# baselines", "baselines").replace("target: 100", "target: 1")
    )
    config.write_text(
        text.replace("round_robin", "gauntlet" if form == "Moodle" else "round_robin")
    )
    completed = cli("run", config, "--games", 4)
    assert "share the author" not in completed.stderr
    grades = rows("cup/results/cup/entrants.csv")
    assert len(grades) == len({row["bot"] for row in grades}) == 60
    by_id = {row["id"].removeprefix("user-"): row for row in grades}
    standings = {row["bot"]: row for row in rows("cup/results/cup/standings.csv")}
    for id, _, _, reason in everyone:
        row = by_id[id]
        assert (row["status"], reason in row["reason"]) == ("broken" if reason else "ranked", True)
        assert id in row["source"]
        assert row["late"] == (str(id.endswith("7")) if form == "Canvas" else "")
        figures = standings.get(row["bot"], {"rank": "", "score": "", "forfeits": "0"})
        assert (row["rank"], row["score"], "0") == (
            figures["rank"],
            figures["score"],
            figures["forfeits"],
        )
        assert bool(row["vs_duck"]) == bool(row["vs_heuristic_high"]) == (not reason)
    assert len(list(Path("cup/results/cup/feedback").glob("*/README.txt"))) == 62
    assert not list(home.rglob("escape"))
    cli("verify", "cup/results/cup")


def test_baselines_measure_every_entrant_and_take_no_place_in_a_final(home):
    write("entries/a.ipynb", "{}")
    sample_bots.save({"main.py": sample_bots.python(), "cards.py": ""}, home / "entries", "first")
    sample_bots.save(sample_bots.on_pass("import Helper"), home / "entries", "quitter")
    config = (
        "bots: [entries/*]\nbaselines: [heuristic, duck]\nrules: {target: 1}\ngames_per_bot: 48"
    )
    result = run(config, seed="baselines")
    grades = result.entrants.set_index("bot")
    assert dict(grades["status"]) == {"first": "ranked", "quitter": "ranked", "a": "broken"}
    assert list(grades["source"]) == ["entries/first", "entries/quitter.py", "entries/a.ipynb"]
    scores = result.standings.set_index("bot")["score"]
    pairs = result.differences.set_index(["bot", "other"])
    assert len(pairs) == 12
    for (bot, other), pair in pairs.iterrows():
        assert pair["difference"] == pytest.approx(scores[bot] - scores[other])
        assert pair["low"] == pytest.approx(-pairs.at[(other, bot), "high"])
        assert pair["significant"] or "quitter" not in (bot, other)
    assert list(grades.loc["quitter", ["vs_duck", "vs_duck_low", "vs_duck_high"]]) == list(
        pairs.loc[("quitter", "duck"), ["difference", "low", "high"]]
    )
    assert grades.at["quitter", "vs_duck_high"] < 0
    readme = (result.folder / "feedback/quitter/README.txt").read_text()
    assert re.search(r"(?s)baseline duck: -\d.*Likely fix: If `Helper` is a package", readme)
    assert "notebook" in (result.folder / "feedback/a/README.txt").read_text()
    final = run(f"final: {{of: results/cup, top: 1}}\n{SHORT}", out="final")
    assert list(final.entrants["source"]) == ["entries/first"]
    path = result.folder / "entrants.csv"
    path.write_text(path.read_text().replace("broken", "ranked"))
    assert "entrants.csv does not follow" in cli("verify", result.folder, code=1).stdout


@pytest.mark.slow
def test_a_missing_runtime_stops_the_run_and_a_withdrawn_entry_keeps_its_row(home, monkeypatch):
    cli("init", "cup")
    files = {"a.py": sample_bots.python(), "b/bot.yaml": "run: node b.js", "c.py": ""}
    cli("import", write("class.zip", sample_bots.zipped(files)), "--to", "cup")
    os.remove("cup/entries/c.zip")
    config = f"bots: [cup/entries/*]\nsandbox: off\n{SHORT}"
    monkeypatch.setattr("arena.host.runtime._search_path", lambda toolchains: (str(home),))
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(api.InputError, match=r"(?s)--skip-broken.*b: the command node is not"):
        run(config)
    grades = run(config, skip_broken=True).entrants
    assert list(grades["status"]) == ["ranked", "broken", "withdrawn"]
