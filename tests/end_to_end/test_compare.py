import json
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
import sample_bots
from helpers import ARENA, RecordingProgress, cli, csv_files, wait_for, write

from arena import api
from arena.common.errors import InputError
from arena.stats.game_results import Conditions
from arena.store.run_database import RunStore, is_run
from benchmarks import pairing


@pytest.fixture
def short(home):
    return write("short.yaml", "rules: {target: 15}\nworkers: 1")


def test_one_seed_gives_one_verdict_with_any_number_of_workers(short):
    args = ["compare", "random", "heuristic", "--seed", "1", "--config", short, "--json"]
    one, two = (json.loads(cli(*args, "-j", n).stdout) for n in (1, 2))
    assert one["folder"] != two["folder"]
    assert csv_files(one["folder"]) == csv_files(two["folder"])
    for key in ("verdict", "difference", "low", "high", "games", "metrics"):
        assert one[key] == two[key]
    assert one["verdict"] == "worse"
    assert all(figures["difference"] < 0 for figures in one["metrics"].values())
    swing = one["swings"][0]
    shown = cli(*shlex.split(swing["new_replay"])[1:]).stdout
    points = next(line for line in shown.splitlines() if line.startswith("points")).split()[1:]
    assert int(points[swing["seat"]]) == swing["new_points"] != swing["old_points"]
    again = api.load(one["folder"])
    assert (again.verdict, again.low, again.games_played) == ("worse", one["low"], one["games"])
    assert "Verified" in cli("verify", one["folder"]).stdout


@pytest.mark.parametrize(("field", "is_usual"), [(None, True), (["heuristic"] * 3, False)])
def test_the_default_field_is_the_one_whose_forfeits_were_measured(field, is_usual, short):
    result = api.compare("duck", "moon", field=field, max_games=8, config=short)
    with RunStore(result.folder) as store:
        assert Conditions.from_plan(store.plan).has_usual_field == is_usual


def test_each_seat_has_its_own_shuffles_which_both_bots_play(short):
    result = api.compare("duck", "moon", max_games=16, config=short)
    hands = [str(game["deals"][0]["hands"]) for game in result.records()]
    assert (hands[:4], hands[8:12]) == (hands[4:8], hands[12:])
    assert len(set(hands)) == 8


def test_an_undecided_comparison_says_how_far_off_a_verdict_is_on_the_deciding_metric(short):
    args = "compare", "duck", "moon", "--config", short, "--max-games", 16, "--seed", 1
    args += "--out", "out", "--resume"
    output, result = cli(*args).stdout, api.load("out")
    error = result.metrics.loc["score", "standard_error"]
    assert output.endswith(
        f"after 16 games. Its standard error is {error:.2f}. A verdict needs about "
        f"{result.games_needed:,} more games.\n"
    )
    assert "--max-games well above 16" in output
    assert "win rate" not in output and "points a deal" not in output
    assert "points a deal" in cli(*args, "--all-metrics").stdout


@pytest.mark.slow
def test_a_field_that_is_far_too_weak_is_pointed_out(home):
    settings = {"field": ["random"] * 3, "max_games": 48, "seed": 1}
    result = api.compare("heuristic", "heuristic", new_options={"void_bonus": 0}, **settings)
    assert any("Try a stronger --field" in each for each in result.cautions)


@pytest.mark.slow
def test_few_games_are_played_beyond_a_verdict(short):
    progress = RecordingProgress()
    progress.games = lambda played, *_: counts.append(played)
    counts = []
    result = api.compare("heuristic", "random", config=short, seed=1, progress=progress)
    assert result.verdict == "better"
    assert result.games_played <= max(counts) <= result.games_played + 4


@pytest.mark.slow
def test_a_deterministic_bot_is_equivalent_to_itself(home):
    config = write("one.yaml", "rules: {target: 1}\nworkers: 1")
    result = api.compare("duck", "duck", field=["random"] * 3, config=config)
    assert (result.verdict, result.difference) == ("equivalent", 0)
    assert -result.margin <= result.low < 0 < result.high <= result.margin
    assert result.swings.empty
    assert any("No game has told the two apart" in each for each in result.cautions)


@pytest.mark.slow
def test_options_tell_two_copies_of_one_file_apart_and_forfeits_are_reported(short, home):
    sample_bots.save(
        sample_bots.python("if kind == 'hello': risk = m['options']['risk']\nif trick: 1 / risk"),
        home,
    )
    options = ["--new-option", "risk=0.5", "--old-option", "risk=0", "--metric", "points"]
    output = cli("compare", "bot.py", "bot.py", *options, "--config", short).stdout
    assert "bot (old) FORFEITED" in output
    assert output.splitlines()[-1].startswith("bot (new) is better than bot (old)")


def test_max_games_and_ctrl_c_end_undecided(short):
    result = api.compare("duck", "moon", max_games=20, config=short, margin=0)
    assert (result.verdict, result.games_played) == ("undecided", 16)
    args = [
        "compare",
        "duck",
        "duck",
        "--margin",
        "0",
        "--out",
        "out",
        "--config",
        short,
        "--json",
        "--expect=better",
    ]
    with subprocess.Popen([*ARENA, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        wait_for(lambda: is_run(Path("out")))
        wait_for(lambda: api.load("out").standings["games"].min() > 48)
        child.send_signal(signal.SIGINT)
        printed, output = child.communicate()
    data = json.loads(printed)
    assert f"To resume: arena {shlex.join(map(str, args))} --resume" in output.decode()
    assert (child.returncode, data["verdict"]) == (130, "undecided")
    assert data["low"] < 0 < data["high"] < 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "scores"}, "Did you mean score"),
        ({"margin": float("nan")}, "margin"),
        ({"max_games": 3}, "one block"),
        ({"field": ["duck"]}, "three bots"),
        ({"new_options": {"guards": 1}}, "bad option guards"),
    ],
)
def test_bad_arguments_leave_no_folder(arguments, message, home):
    with pytest.raises(InputError, match=message):
        api.compare("heuristic", "duck", **arguments)
    assert not list(home.glob("results/*"))


@pytest.mark.slow
def test_pairing_saves_games(tmp_path):
    """Too few games for the true ratios, but enough to notice if the pairing were lost."""
    ratios = pairing.measure(tmp_path, games_each=72)["another passing rule"]
    assert 0.25 < ratios["passes that differ"] < 0.4
    assert min(ratios["score"], ratios["points"]) > 2


def test_a_comparison_resumes_only_with_the_same_settings_and_advises_only_its_own_flags(home):
    same = {
        "field": ["random"] * 3,
        "config": write("one.yaml", "rules: {target: 1}\nworkers: 1"),
        "seed": 1,
    }
    api.compare("duck", "random", max_games=8, out="out", **same)
    for changed, message in (
        ({"metric": "points"}, "metric was score and is now points"),
        ({"new_options": {"a": 1}}, "options of duck have changed"),
        ({"seed": 2}, "the seed has changed"),
    ):
        with pytest.raises(InputError, match=f"(?s){message}.*leave out --resume"):
            api.compare("duck", "random", out="out", resume=True, **same | changed)
    with pytest.raises(InputError, match="duck came first"):
        api.compare("random", "duck", out="out", resume=True, **same)
    with pytest.raises(InputError, match="Add --out"):
        api.compare("duck", "random", resume=True)
    with pytest.raises(InputError, match="holds a comparison"):
        api.run(write("cup.yaml", "bots: [duck]"), out="out")
    longer = api.compare("duck", "random", max_games=16, out="out", resume=True, **same)
    assert (longer.games_played, longer.folder) == (16, Path("out"))
    assert not any("peeking" in caution for caution in longer.cautions)


def test_a_comparison_that_cannot_begin_leaves_the_users_folder_and_offers_no_skipping(home):
    Path("mine").mkdir()
    output = cli("compare", write("bad.py", "("), "duck", "--out", "mine", code=2).stderr
    assert "1 bot can't play. Fix it.\n" in output
    assert list(Path("mine").iterdir()) == []


def test_expect_fails_on_a_forfeit_and_on_no_verdict(short, home):
    sample_bots.save(sample_bots.python("if trick: 1 / 0"), home)
    args = ["compare", "bot.py", "duck", "--config", short, "--max-games", 8, "--json", "--expect"]
    assert "better or not-worse" in cli(*args, "worse", code=2).stderr
    assert not Path("results").exists()
    failed = cli(*args, "not-worse", code=1)
    assert json.loads(failed.stdout)["forfeits"]["new"] == 4
    assert failed.stderr.splitlines()[-1] == (
        "--expect not-worse failed: bot forfeited 4 games, and the verdict is undecided after "
        "8 games."
    )


@pytest.mark.slow
def test_an_equivalent_bot_is_not_worse_and_is_not_better(home):
    config = write("one.yaml", "rules: {target: 1}\nworkers: 1")
    args = ["compare", "duck", "duck", "--config", config, "--margin", 3, "--out", "o", "--resume"]
    cli(*args, "--expect", "not-worse")
    assert cli(*args, "--expect", "better", code=1).stderr.endswith("verdict is equivalent.\n")
