"""`arena review`, with real coaches in the sandbox."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from coaches import HIGH, NOISE, coach, raw
from helpers import cli, rows, run, unpack, write

from arena import api
from arena.report import feedback
from arena.sdk import rank
from arena.store import legacy

FILES = ["answers", "decisions.csv", "habits.csv", "kinds.csv", "moves.csv", "review.html"]
SHORT = "bots: [duck, moon, heuristic, random]\nrules: {max_deals: 3}\nseed: 1\ngames_per_bot: 12"
LOW = """
from arena.sdk import Bot, rank, run

class Low(Bot):
    def pass_cards(self, view):
        return sorted(view.hand, key=rank)[:3]

    def play(self, view):
        return min(view.legal, key=rank)

run(Low)
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    return api.run(write(folder / "cup.yaml", SHORT), out=folder / "cup", workers=1).folder


@pytest.fixture
def cup(played, home):
    return Path(shutil.copytree(played, "cup"))


def review(folder, bot="duck", **options):
    return api.review(folder, bot, **{"coach": "coach.py", "workers": 1} | options)


def test_the_cost_of_each_kind_is_what_the_coachs_values_add_up_to(cup):
    coach(HIGH)
    data = json.loads(cli("review", cup, "duck", "--coach", "coach.py", "--json").stdout)
    expected = Counter()
    for each in api.decisions(cup, "duck"):
        if each["kind"] != "pass":
            expected[each["kind"]] += (max(map(rank, each["legal"])) - rank(each["choice"])) / 120
    costs = {kind["kind"]: kind["cost_per_game"] for kind in data["kinds"]}
    assert costs == pytest.approx({"pass": 0, **expected})
    assert list(costs.values()) == sorted(costs.values(), reverse=True)
    assert data["low"] < data["cost_per_game"] == pytest.approx(expected.total())
    assert sum(habit["cost_per_game"] for habit in data["habits"]) == pytest.approx(
        expected.total()
    )
    assert data["habits"][0]["habit"] == "leading its low cards too soon"
    worst = [each["cost"] for each in data["decisions"]]
    assert worst == sorted(worst, reverse=True)
    first = data["decisions"][0]
    assert first["cost"] == pytest.approx((rank(first["better"]) - rank(first["played"])) / 10)
    assert first["replay"] == f"arena replay cup {first['game']} --deal {first['deal']}"

    folder = cup / "review/duck"
    assert (data["folder"], sorted(os.listdir(folder))) == (str(folder), FILES)
    moves = rows(folder / "moves.csv")
    assert len(moves) == len(list(api.decisions(cup, "duck")))
    assert max(float(move["cost"]) for move in moves) == pytest.approx(worst[0])
    assert "Verified 12 of 12" in cli("verify", cup).stdout


def test_noise_is_not_taken_for_a_loss(cup):
    """The best of several such values is about 1 too high, and the worst of all gaps over 4."""
    coach(NOISE)
    result = review(cup)
    assert result.low < 0 < result.high < 10
    assert "not clearly above zero" in result.summary
    assert result.decisions["cost"].max() < 2 < result.moves["cost"].max()


@pytest.mark.slow
def test_workers_change_nothing_and_more_games_add_to_fewer(cup):
    coach(NOISE)
    few, more = review(cup, games=2), review(cup, games=5, workers=2)
    assert (few.games, more.games) == (2, 5)
    same = more.moves[more.moves["game"].isin(few.moves["game"])]
    assert same.to_dict("records") == few.moves.to_dict("records")


def test_a_coach_is_told_only_what_the_seat_was_told(cup):
    """The coach rejects `deal_end`, and gives a checksum of the request as the cost."""
    text = "json.dumps({k: v for k, v in m.items() if k not in ('id', 'weigh')}, sort_keys=True)"
    checksum = f"1 + __import__('zlib').crc32({text}.encode()) % 900"
    values = f"{{c.lower(): {checksum} for c in m.get('legal', ())}} | {{m['weigh'][0]: 0}}"
    raw(f"{{'values': {{k: v for k, v in ({values}).items() if k != m['weigh'][0].lower()}}}}")
    moves = review(cup, coach="raw.py", games=1).moves
    views = [d["view"] for d in api.decisions(cup, "duck") if d["game"] == moves["game"][0]]
    sums = [eval(checksum, {"json": json, "m": view}) * ("legal" in view) for view in views]
    assert list(moves["cost"]) == sums


def test_an_entrant_reviews_a_feedback_folder_and_pastes_the_tests(home):
    cli("new", "owl")
    rules = "{max_deals: 3, jack_of_diamonds: -10, passing: [right, hold], lead_any_club: true}"
    run(
        f"bots: [{{path: owl, options: {{a: é}}}}, duck, moon, random]\nrules: {rules}",
        games=12,
        seed=1,
    )
    shutil.move("results/cup/feedback/owl", "mine")
    coach(f"{HIGH} * (-0.7 if len(cards) > 1 else 1)")
    completed = cli("review", "mine", "--coach", "coach.py")
    assert "owl's choices cost it" in completed.stdout
    assert " decisions" in completed.stderr
    tests = [row["test"] for row in rows("mine/review/owl/decisions.csv")]
    assert sum(test in completed.stdout for test in tests) == 1
    first = next(r for r in rows("mine/review/owl/habits.csv") if "other" not in r["habit"])
    assert f"Start with {first['habit']}. {first['advice']}" in completed.stdout
    assert {"passing(" in test for test in tests} == {True, False}
    write("owl/test_owl.py", "\n\n".join([Path("owl/test_owl.py").read_text(), *tests]))

    def outcome():
        args = [sys.executable, "-m", "pytest", "owl", "-q", "-k", "test_game_", "--tb=line"]
        return subprocess.run(args, capture_output=True, text=True).stdout

    before = outcome()
    assert f"{len(tests)} failed" in before
    assert "PositionError" not in before
    write("owl/bot.py", LOW.replace("min(", "max("))
    assert f"{len(tests)} passed" in outcome()


def test_a_run_of_the_first_release_is_reviewed_by_the_default_coach(home):
    folder = next(unpack("format-1", home).glob("*/run.sqlite")).parent
    bot = api.load(folder).standings["bot"][0]
    result = review(folder, bot, coach="expert", coach_options={"playouts": 20}, games=1)
    assert result.moves["cost"].abs().sum() > 0
    assert "(" not in result.summary
    assert rows(result.folder / "kinds.csv")[0]["low"] == ""


@pytest.mark.slow
def test_only_the_latest_version_is_reviewed(home):
    config = "bots: [mine.py, duck, moon, random]\nrules: {max_deals: 1}"
    write("mine.py", LOW)
    run(config, games=12)
    write("mine.py", LOW.replace("min(", "max("))
    run(config, games=12, update=True)
    coach(HIGH)
    moves = review("results/cup", "./mine.py").moves
    assert moves[moves["kind"] != "pass"]["cost"].max() == 0


@pytest.mark.slow
def test_forfeits_are_named_and_the_stand_in_is_not_blamed(home):
    write("frail.py", LOW.replace("return min", "assert view.deal == 1\n        return min"))
    run("bots: [frail.py, duck, moon, random]\nrules: {max_deals: 2}", games=12)
    coach(HIGH)
    result = review("results/cup", "frail")
    assert result.cautions[0].startswith("It forfeited 12 of its 12 games")
    assert set(result.moves[result.moves["deal"] == 2]["kind"]) == {"pass"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("{}", "raw can't coach: its reply has no `values`"),
        ("{'values': [1]}", "raw can't coach"),
        ("{'values': {'XX': 1}}", "gave no value from -1000 to 1000 for"),
        ("{'values': {m['weigh'][0]: float('nan')}}", "gave no value"),
        ("{'values': {m['weigh'][0]: 10 ** 400}}", "gave no value"),
        ("{'values': {m['weigh'][0]: '1'}}", "gave no value"),
        ("{'values': {m['weigh'][0]: True}}", "gave no value"),
        ("1 / 0", "(?s)The coach failed in game .*, deal 1, pass: raw exited.*ZeroDivisionError"),
    ],
)
def test_a_bad_coach_is_refused_with_its_cause_and_leaves_nothing(reply, cause, cup):
    with pytest.raises(api.InputError, match=cause):
        review(cup, coach=raw(reply))
    assert not (cup / "review").exists()


@pytest.mark.slow
def test_a_coach_that_fails_late_ends_the_review(cup):
    coach(f"{HIGH} / (view.deal != 3)")
    assert "deal 3, " in cli("review", cup, "duck", "--coach", "coach.py", code=2).stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("cup duk", 'no game of `duk`. Name one of its bots: "duck", '),
        ("duck cup", "Give the run first"),
        ("cup", 'Name one of its bots: "duck", "heuristic", "moon" and "random".'),
        ("cup duck --games 0", "from 1 to 1,000, not 0"),
        ("cup duck --coach heuristic", "heuristic can't coach"),
        ("cup duck --coach-option playout=3", "The coach expert did not start"),
        ("cup duck --out cup/games.csv", "is a file"),
    ],
)
def test_bad_arguments_name_their_fix(args, cause, cup):
    assert cause in cli("review", *args.split(), code=2).stderr


def test_a_review_writes_through_no_link_in_a_received_folder(cup):
    Path("private").mkdir()
    (cup / "review").mkdir()
    (cup / "review/duck").symlink_to(Path("private").resolve())
    with pytest.raises(api.InputError, match="is a link"):
        review(cup, coach=coach(HIGH))
    assert os.listdir("private") == []


def test_the_json_and_csv_files_keep_their_released_fields(cup):
    data = json.loads(cli("review", cup, "duck", "--coach", coach(HIGH), "--json").stdout)
    assert set(data) >= {*"bot coach games cost_per_game low high folder".split()}
    costs, move = (
        "cost_per_game low high moves",
        "game deal trick seat kind played better cost habit",
    )
    columns = {"kinds": f"kind {costs}", "habits": f"habit {costs} advice", "moves": move}
    for name, fields in (columns | {"decisions": f"{move} test"}).items():
        header = list(rows(cup / f"review/duck/{name}.csv")[0])
        assert header[: len(fields.split())] == fields.split()
        assert name == "moves" or set(data[name][0]) >= set(header)


@pytest.mark.slow
def test_forfeits_outside_the_sample_are_named_too(home):
    write("frail.py", LOW.replace("return min", "assert view.seat\n        return min"))
    run("bots: [frail.py, duck, moon, random]\nrules: {max_deals: 1}", games=12)
    result = review("results/cup", "frail", coach=coach(HIGH), games=4)
    assert result.cautions[0].startswith("It forfeited 3 of its 12 games")
    assert 0 not in set(result.moves["seat"])


@pytest.mark.slow
def test_each_entrants_review_folder_holds_nothing_of_other_entrants(home):
    noting = "self.note = self.options['note']\n        return min"
    write("low.py", LOW.replace("return min", noting))
    bots = [{"name": n, "path": "low.py", "options": {"note": f"by {n}!"}} for n in ("a b", "a_b")]
    run(f"bots: {json.dumps(bots)}\nrules: {{max_deals: 1}}\nreport: anonymous", games=12)
    one, other = (review("results/cup", bot["name"], coach=coach(HIGH), games=2) for bot in bots)
    assert one.folder != other.folder
    page = (one.folder / "review.html").read_text()
    assert "by a b!" in page
    assert "a_b" not in page


@pytest.mark.slow
def test_a_coach_has_ten_times_the_limit_of_a_move(cup):
    config = write("slow.yaml", "limits: {move_ms: 50}")
    slow = "think({} * (view.deal == 1 and view.weigh == [' '.join(cards)] and len(cards) > 1))"
    assert review(cup, coach=coach(slow.format(0.1)), games=1, config=config).cost_per_game == 0
    with pytest.raises(api.InputError, match=r"within 50 ms.*It had 10 times that long"):
        review(cup, coach=coach(slow.format(2)), games=1, config=config)


def test_progress_is_reported_after_each_game(cup):
    calls = []
    progress = SimpleNamespace(say=str, warn=str, estimate=str, games=lambda *n: calls.append(n))
    review(cup, coach=coach(HIGH), games=2, progress=progress)
    assert calls == [(1, 2, 0), (2, 2, 0)]


def test_a_full_feedback_folder_is_reviewed_on_the_runs_own_sample(cup, monkeypatch):
    coach(HIGH)
    monkeypatch.setattr(feedback, "MAX_GAMES", 6)
    monkeypatch.setattr(feedback, "_EXTREMES", 1)
    api.report(cup)
    own = review(cup / "feedback/duck")
    assert (own.cautions, 4 <= own.games <= 6) == ([], True)
    assert own.moves.equals(review(cup, games=own.games).moves)


def test_a_full_feedback_folder_of_an_earlier_release_is_known_to_hold_extremes(home, monkeypatch):
    folder = unpack("format-2", home) / "cup/feedback/shaky"
    monkeypatch.setattr(legacy, "MAX_FEEDBACK_GAMES", 12)
    result = review(folder, None, coach=coach(HIGH), games=1)
    assert "only the best and the worst" in result.cautions[-1]
