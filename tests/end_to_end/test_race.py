import json
import re
import shlex
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

import pages
import pexpect
import pytest
import sample_bots
from helpers import ARENA, RecordingProgress, cli, edit_store, needs, rows, unpack, wait_for, write
from pages import cells, on_every_screen

from arena import api
from arena.common.errors import InputError
from arena.runs.kinds.race import RaceKind
from arena.store.run_database import RunStore, is_run

browser, visit = pages.browser, pages.visit
SAME_IN_EQUAL_RACES = ("candidates", "games", "head_to_head", "stats", "faults")
RACE_ARGS = (
    "race careless.py --try slips=0,0.3,1 --config one.yaml --seed 1 --field duck duck duck".split()
)


def set_up(folder):
    write(folder / "careless.py", sample_bots.CARELESS)
    write(folder / "one.yaml", "rules: {target: 1}\nworkers: 1")


@pytest.fixture
def race_files(home):
    set_up(home)


def files(folder):
    return {name: Path(folder, f"{name}.csv").read_bytes() for name in SAME_IN_EQUAL_RACES}


def stored(folder):
    if not is_run(Path(folder)):
        return 0
    with RunStore(Path(folder)) as store:
        return store.counts().games


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Play a race to its end. The result has the output of `--json` as `data`."""
    set_up(folder := tmp_path_factory.mktemp("race"))
    output = cli(*RACE_ARGS, "--out", "whole", "--json", "--expect", "better", cwd=folder).stdout
    result = api.load(folder / "whole")
    result.data = json.loads(output)
    return result


def test_the_best_wins_and_the_worst_drops_out_first(finished):
    data = finished.data
    assert (data["verdict"], data["winner"], data["options"]) == (
        "best",
        "careless #1",
        {"slips": 0},
    )
    assert [each["options"]["slips"] for each in data["candidates"]] == [0, 0.3, 1]
    assert [each["status"] for each in data["candidates"]] == ["winner", "dropped", "dropped"]
    best, close, worst = (each["games"] for each in data["candidates"])
    assert best == close > worst
    assert (
        data["games"] == best + close + worst + data["confirming_games"] == stored(finished.folder)
    )
    assert "all agree" in cli("verify", finished.folder).stdout


def test_the_gain_is_that_of_games_on_shuffles_that_no_candidate_has_raced_on(finished):
    places = defaultdict(dict)
    for row in rows(finished.folder / "games.csv"):
        places[row["bot"]].setdefault(int(row["block"]), []).append(float(row["place"]))
    new = places["careless"]
    assert min(new) > max([*places["careless #2"], *places["careless #3"]])
    gains = [(sum(new[block]) - sum(places["careless #1"][block])) / 2 for block in new]
    assert 0 < finished.low < finished.gain == pytest.approx(sum(gains) / len(gains))
    assert 8 * len(gains) == finished.confirming_games
    assert "the gain of careless #1 over careless at its defaults" in finished.summary


@pytest.mark.slow
def test_one_seed_gives_one_race_with_two_workers_and_however_it_is_stopped(finished, race_files):
    args = [*RACE_ARGS, "--out", "out", "--resume", "-j", "2"]
    short = json.loads(cli(*args, "--max-games", 100, "--json").stdout)
    assert (short["verdict"], short["games"], short["gain"]) == ("undecided", 96, None)
    racing = finished.games_played - finished.confirming_games
    for games, stop in ((racing // 2, signal.SIGINT), (racing, signal.SIGKILL)):
        with subprocess.Popen(
            [*ARENA, *args], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as child:
            wait_for(lambda games=games: stored("out") > games)
            child.send_signal(stop)
            output = child.communicate()[1]
        if stop == signal.SIGINT:
            assert (child.returncode, f"arena {shlex.join(args)}" in output) == (130, True)
    cli(*args)
    assert files("out") == files(finished.folder)


@pytest.mark.slow
def test_two_workers_or_a_budget_that_ends_in_the_confirmation_give_the_same_race(
    finished, race_files
):
    args = [*RACE_ARGS, "--out", "out", "--resume", "-j", "2"]
    cut = cli(*args, "--max-games", finished.games_played - 50, "--expect", "better", code=1)
    assert "before its gain was measured" in cut.stdout
    assert cut.stderr.endswith("Raise --max-games.\n")
    assert stored("out") == finished.games_played - 56
    cli(*args)
    cli(*RACE_ARGS, "--out", "two", "-j", 2)
    assert files("out") == files("two") == files(finished.folder)


def test_a_race_resumes_only_with_the_same_settings(race_files):
    same = {"config": "one.yaml", "out": "out", "resume": True, "max_games": 72}
    api.race("careless.py", tries={"slips": [0, 1]}, **same)
    for call, message in (
        (lambda: api.race("careless.py", tries={"slips": [0, 0.5]}, **same), "#2 have changed"),
        (lambda: api.race("careless.py", tries={"slips": [1, 0]}, **same), "began differently"),
        (lambda: api.race("careless.py", tries={"slips": "0,1"}, margin=1, **same), "margin was"),
        (lambda: api.compare("careless.py", "duck", **same), "holds a race"),
    ):
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.slow
def test_versions_of_one_name_are_told_apart_and_a_first_bot_that_wins_needs_no_more_games(
    race_files,
):
    write("old/bot.py", sample_bots.CARELESS.replace("0.6", "1"))
    write("new/bot.py", sample_bots.CARELESS.replace("0.6", "0"))
    args = "race", "new/bot.py", "old/bot.py", "--config", "one.yaml", "--out", "o", "--resume"
    output = cli(*args, "--seed", 1, "--expect", "not-worse").stdout
    assert re.search(r"bot \(new/bot.py\) is the best of 2 .* no gain to measure", output)
    assert api.load("o").confirming_games == 0
    assert "no candidate beat" in cli(*args, "--expect", "better", code=1).stderr


@pytest.mark.slow
def test_an_option_that_the_bot_ignores_is_pointed_out_early(race_files):
    progress = RecordingProgress()
    race = api.race(
        "careless.py", tries={"slisp": "0,1"}, config="one.yaml", margin=1, progress=progress
    )
    assert (race.verdict, race.gain) == ("within_margin", 0)
    assert list(race.candidates["status"]) == ["winner", "within_margin"]
    assert all("the spelling" in "".join(each) for each in (progress.warnings, race.cautions))


@pytest.mark.slow
def test_a_candidate_that_forfeits_loses_and_is_named(race_files):
    sample_bots.save(
        sample_bots.python("if kind == 'hello': k = m['options'].get('k', 1)\nif trick: 1 / k"),
        Path(),
    )
    output = cli("race", "bot.py", "--try", "k=0,2", *RACE_ARGS[4:], "--out", "o").stdout
    assert "bot #1 FORFEITED" in output
    assert "bot #2 (k=2) is the best" in output
    assert all(Path("o", row["log"]).is_file() for row in rows("o/faults.csv") if row["log"])


@pytest.mark.slow
def test_a_bot_with_no_default_gets_no_verdict_on_its_gain_and_is_told_why(race_files):
    write("careless.py", sample_bots.CARELESS.replace('.get("slips", 0.6)', '["slips"]'))
    result = cli(*RACE_ARGS, "--expect", "better", code=1)
    assert re.search(r"but careless forfeited \d+ games.$", result.stdout)
    assert "a value with --option" in result.stdout
    assert "failed: careless forfeited" in result.stderr
    sample_bots.save(sample_bots.python("if kind == 'hello': m['options']['k']"), Path())
    assert "a value with --option" in cli("race", "bot.py", "--try", "k=1,2", code=2).stderr


@pytest.mark.slow
def test_candidates_share_one_build(sandboxed, race_files):
    write("owl/bot.py", sample_bots.CARELESS)
    write(
        "owl/bot.yaml",
        "run: python bot.py\nbuild: sh -c 'mkdir empty; head -c 9 /dev/urandom >mark'",
    )
    race = api.race("owl", tries={"slips": [0, 1]}, config="one.yaml", max_games=48)
    marks = [path.read_bytes() for path in race.folder.glob("work/bots/*/mark")]
    assert (len(marks), len(set(marks)), race.faults.empty) == (3, 1, True)
    assert len(list(race.folder.glob("work/bots/*/empty"))) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bots": ["duck"]}, "two candidates"),
        ({"bots": []}, "two candidates"),
        ({"bots": ["duck", "moon", "duck"]}, "duck is named twice"),
        ({"bots": ["duck", "moon"], "max_games": 7}, "from 8"),
        ({"bots": "heuristic", "tries": {"guards": "1,2"}}, r"\(guards=1\) and .*\(guards=2\): "),
    ],
)
def test_bad_arguments_leave_no_folder(arguments, message, home):
    with pytest.raises(InputError, match=message):
        api.race(**arguments)
    assert not list(home.glob("results/*"))


@pytest.mark.slow
def test_a_terminal_gets_a_live_table(race_files):
    child = pexpect.spawn(ARENA[0], [*ARENA[1:], *RACE_ARGS], encoding="utf-8", timeout=120)
    child.expect(r"careless #1 +leader +\d+ +0")
    child.expect(r"careless #3 +dropped +\d+ +-\d")
    child.expect("is the best of 3")
    child.expect(pexpect.EOF)


@pytest.mark.slow
def test_a_first_bot_that_has_dropped_out_returns_to_be_measured(race_files):
    for name, slips in (("worst", "1"), ("best", "0"), ("fair", "0.5")):
        write(f"{name}.py", sample_bots.CARELESS.replace("0.6", slips))
    same = {"config": "one.yaml", "seed": 1, "field": ["duck"] * 3}
    one, two = (api.race(["worst.py", "best.py", "fair.py"], workers=n, **same) for n in (1, 2))
    games = dict(zip(one.candidates["bot"], one.candidates["games"], strict=True))
    assert (one.winner, games["worst"] < games["best"], one.low > 0) == ("best", True, True)
    assert files(one.folder) == files(two.folder)


@pytest.mark.parametrize(
    ("path", "value", "code", "message"),
    [
        ("$.heats.winner", 2, 1, "drop-outs or its winner"),
        ("$.heats.dropped.2", 6, 1, "drop-outs or its winner"),
        ("$.heats.winner", 99, 2, "none of its candidates"),
        ("$.heats.dropped.99", 6, 2, "none of its candidates"),
        ("$.heats.dropped.2", -6, 2, "arena did not write that"),
        ("$.question", None, 2, "arena did not write that"),
        ("$.format", "round_robin", 2, "does not fit its bots"),
    ],
)
def test_a_race_whose_plan_was_edited_does_not_verify(path, value, code, message, home):
    unpack("format-2-race", home)
    edit_store("race", "UPDATE plan SET json = json_set(json, ?, ?)", path, value)
    result = cli("verify", "race", code=code)
    assert message in result.stdout + result.stderr


def test_a_race_that_has_cancelled_nothing_verifies_only_before_its_first_games(finished):
    with RunStore(finished.folder) as store:
        kind, begun = RaceKind.from_plan(store.plan), store.plan.with_last_stage(called_off=())
        assert not kind.verify_decisions(begun, [])
        assert kind.verify_decisions(begun, store.games())


def test_candidates_that_break_alike_are_named_in_their_order(race_files):
    for name in "cab":
        write(f"{name}.py", f"raise SystemExit(3)  # {name}")
    with pytest.raises(InputError, match="c, a and b: at hello it exited"):
        api.race(["c.py", "a.py", "b.py"], config="one.yaml")


def test_a_race_has_no_final(home):
    unpack("format-2-race", home)
    with pytest.raises(InputError, match="is a race"):
        api.run({"final": {"of": "race", "top": 1}})


def test_a_stored_race_opens_verifies_and_is_complete(home):
    race = api.load(unpack("format-2-race", home) / "race")
    assert (race.verdict, race.options, race.complete) == ("best", {"slips": 0}, True)
    assert "CSV files all agree" in cli("verify", "race").stdout


@pytest.mark.slow
@needs("chromium")
@on_every_screen
def test_the_page_shows_the_gain_the_dropouts_and_each_option(screen, finished, visit):
    page = visit(finished.folder / "report.html", screen=screen)
    assert page.inner_text("#verdict") == finished.summary
    assert float(cells(page, "#differences tbody tr")[0][1]) == pytest.approx(
        finished.gain, abs=0.005
    )
    shown = cells(page, "#candidates tbody tr")
    assert [[row[0], row[4]] for row in shown] == [
        [f"careless #{n}", s] for n, s in enumerate(["0", "0.3", "1"], 1)
    ]
    assert page.locator("#dropouts .end").count() == 2
    assert page.locator("#effects .label").all_inner_texts() == ["0", "0.3", "1"]
    means = [each.bounding_box()["x"] for each in page.locator("#effects .diamond").all()]
    assert means[0] > means[1] > means[2]


@pytest.mark.slow
@needs("chromium")
@pytest.mark.parametrize("kept", [0, 16, 100])
def test_a_race_that_has_hardly_begun_has_a_page(kept, finished, visit, tmp_path):
    page = visit(pages.unfinished(finished, kept, tmp_path))
    assert ("undecided" if kept else "too few games") in page.inner_text("#verdict")
    assert len(cells(page, "#candidates tbody tr")) == 3
    assert "nan%" not in page.inner_html("#candidates")
