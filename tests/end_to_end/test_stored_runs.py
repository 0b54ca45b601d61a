"""Runs that released versions stored must open for ever. Never change a file in tests/stored."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from helpers import RecordingProgress, cli, csv_files, edit_store, rows, unpack, write

from arena import api
from arena.runs.verify import verify
from arena.store.run_database import FORMAT


def assert_written_again(run, sample):
    """Check the rewritten files against `sample`.

    Another processor wrote it, so halfway figures may round differently, as `verify` allows.
    """
    assert verify(Path(run), RecordingProgress()).problems == []
    for name, original in sample.items():
        path = Path(run, f"{name}.csv")
        assert path.read_text().splitlines()[0] == original.decode().splitlines()[0]
        path.write_bytes(original)
    verification = verify(Path(run), RecordingProgress())
    assert (verification.files_checked, verification.problems) == (True, [])


@pytest.fixture(params=range(1, FORMAT + 1))
def old(request, home):
    unpack(f"format-{request.param}", home)


def test_an_old_run_verifies_and_opens_whole_without_being_changed(old):
    contents = {path: path.read_bytes() for path in Path("cup").glob("*.*")}
    assert "Verified 12 of 12" in cli("verify", "cup").stdout
    original = [json.loads(line) for line in Path("export.jsonl").read_text().splitlines()]
    now = list(api.load("cup").records())
    assert [{key: game[key] for key in original[0]} for game in now] == original
    assert any(game["faults"] for game in original)
    assert any(game["notes"] for game in original)
    assert "FORFEIT" in cli("replay", "cup/feedback/shaky", 1).stdout
    assert {path: path.read_bytes() for path in contents} == contents
    comparison = api.load("comparison")
    assert (comparison.verdict, comparison.games_played) == ("undecided", 8)


def test_an_old_runs_files_can_be_written_again(old):
    sample, log = csv_files("cup"), Path("cup/logs/shaky/game-1.log").read_text()
    shutil.rmtree("cup/logs")
    Path("cup/standings.csv").unlink()
    api.report("cup")
    assert_written_again("cup", sample)
    assert Path("cup/logs/shaky/game-1.log").read_text() == log


@pytest.mark.slow
def test_an_old_run_can_be_extended(old):
    extended = api.run("cup.yaml", out="cup", frozen=True, games=24, workers=1)
    assert len(extended.games) == 4 * 24
    assert edit_store("cup", "PRAGMA user_version") == [(FORMAT,)]
    assert verify(extended.folder, RecordingProgress()).problems == []


def test_a_run_that_was_updated_opens_whole_and_takes_another_update(home):
    unpack("format-2-updated", home)
    assert "Verified" in cli("verify", "season").stdout
    original = [json.loads(line) for line in Path("export.jsonl").read_text().splitlines()]
    now = list(api.load("season").records())[-len(original) :]
    assert [{key: game[key] for key in original[0]} for game in now] == original
    game = rows("season/feedback/ant/faults.csv")[0]["game"]
    assert "FORFEIT" in cli("replay", "season/feedback/ant", game).stdout
    alias = Path("season/feedback/ant/README.txt").read_text().splitlines()[1]
    write("entries/ant.py", Path("entries/cat.py").read_text())
    later = api.run(
        "season.yaml", out="season", update=True, workers=1, progress=RecordingProgress()
    )
    assert (later.games["stage"].max(), list(later.rejected)) == (4, ["bee"])
    assert alias in Path("season/feedback/ant/README.txt").read_text()
    assert verify(later.folder, RecordingProgress()).problems == []


def test_a_bot_that_an_earlier_release_removed_gets_its_games_back(home):
    unpack("format-2-updated", home)
    before = api.load("season").games.query("bot == 'fox'")
    assert not before["counts"].any()
    shutil.copy("season/bots/fox/fox.py", "entries")
    later = api.run(
        "season.yaml", out="season", update=True, workers=1, progress=RecordingProgress()
    )
    assert later.standings.set_index("bot").loc["fox", "games"] == 4 * (len(before) // 4) > 0
    assert verify(later.folder, RecordingProgress()).problems == []


def test_a_grading_run_keeps_its_marks(home):
    unpack("format-3-grading", home)
    verification = verify(Path("grades"), RecordingProgress())
    assert (verification.files_checked, verification.problems) == (True, [])
    marks = api.load("grades").tables["marks"].set_index("bot")["mark"]
    assert marks.to_dict() == {row["bot"]: float(row["mark"]) for row in rows("grades/marks.csv")}
    assert [*marks.index] == ["ann", "bo", "heuristic", "late", "random"]


def test_a_run_with_a_restored_bot_opens_whole(home):
    unpack("format-2-restored", home)
    verification = verify(Path("season"), RecordingProgress())
    assert (verification.files_checked, verification.problems) == (True, [])
    season = api.load("season")
    assert season.games["counts"].all()
    assert sorted(season.standings["bot"]) == ["ant", "bee", "cat", "dog"]
    assert "cat" in cli("replay", "season/feedback/cat", 1).stdout


@pytest.mark.parametrize("sample", ["format-2-verdicts", "format-3-verdicts"])
def test_comparisons_and_races_keep_their_verdicts_and_intervals(sample, home):
    """verdicts.json has what the arena that played them said."""
    unpack(sample, home)
    for name, original in json.loads(Path("verdicts.json").read_text()).items():
        result = api.load(name)
        assert {key: getattr(result, key) for key in original} == pytest.approx(original)
        assert verify(Path(name), RecordingProgress()).problems == []


@pytest.mark.slow
def test_a_race_of_an_earlier_release_resumes_under_its_own_rule(home):
    unpack("format-2-verdicts", home)
    settings = {"metric": "points", "margin": 5, "field": ["duck"] * 3, "config": "one.yaml"}
    resume = partial(api.race, ["random", "heuristic", "duck"], out="half-race", resume=True)
    edit_store("half-race", "DELETE FROM games WHERE id > 40")
    assert resume(max_games=60, **settings).games_played == 72
    assert resume(**settings).summary == api.load("race").summary


@pytest.fixture
def each_kind(home):
    """Unpack finished and interrupted runs of the first release, with their bots and configs."""
    unpack("format-1-each-kind", home)


def play(kind, out, **options):
    if kind != "comparison":
        return api.run(
            f"{kind}.yaml", out=out, skip_broken=True, workers=1, progress=RecordingProgress()
        )
    question = {"field": ["dice.py", "first.py", "last.py"], "metric": "points", "seed": "sample"}
    options |= {"config": "gauntlet.yaml", "out": out, "workers": 1}
    return api.compare("low.py", "shaky.py", **question, **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["round-robin", "gauntlet"])
def test_a_seed_gives_the_games_that_it_gave_in_the_first_release(kind, each_kind):
    assert list(play(kind, "new").records()) == list(api.load(kind).records())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["round-robin", "gauntlet", "comparison"])
def test_an_interrupted_run_of_the_first_release_resumes_to_the_same_results(kind, each_kind):
    assert 0 < len(api.load(f"half-{kind}").games) < len(api.load(kind).games)
    play(kind, f"half-{kind}", resume=True)
    assert_written_again(f"half-{kind}", csv_files(kind))
    before = Path(kind, "run.sqlite").read_bytes()
    assert play(kind, kind, resume=True).complete
    assert Path(kind, "run.sqlite").read_bytes()[100:] == before[100:]


@pytest.mark.slow
def test_a_run_of_the_first_release_resumes_frozen_beside_entries_that_it_ignored(each_kind):
    config = Path("round-robin.yaml")
    config.write_text(config.read_text().replace("bots: [", "bots: [extra/*, "))
    for name in ("notes.ipynb", "loose/bot.py"):
        write(f"extra/{name}", "")
    with pytest.raises(api.InputError, match=r"(?s)the bot loose is new.*--frozen"):
        play("round-robin", "half-round-robin")
    assert api.run(
        config, out="half-round-robin", frozen=True, progress=RecordingProgress()
    ).complete
