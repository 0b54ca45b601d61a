"""Whole tournaments."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import pexpect
import pytest
import sample_bots
from helpers import ARENA, ROOT, arena_frames, cli, csv_files, rows, run, write

from arena import api
from arena.common.errors import InputError

SHORT = "games_per_bot: 12\nrules: {target: 20}\nseed: 7\nworkers: 1\n"


def test_the_quickstart_ranks_the_built_in_bots_clearly(home):
    result = cli("run", ROOT / "configs/quickstart.yaml", "--seed", "1", "--games", "120")
    table = {row["bot"]: row for row in rows("results/quickstart/standings.csv")}
    for better, worse in (("heuristic", "duck"), ("duck", "random")):
        assert float(table[better]["score_low"]) > float(table[worse]["score_high"])
    assert {(row["games"], row["forfeits"]) for row in table.values()} == {("120", "0")}
    assert result.stdout.splitlines()[-1].startswith("heuristic won")
    assert "\r" not in result.stderr
    assert "Warning" not in result.stderr or "no sandbox" in result.stderr
    headers = {
        "standings": "rank,bot,games,score,score_low,score_high,rank_low,rank_high,rating,win_rate,"
        "win_rate_low,win_rate_high,mean_place,points_per_deal,forfeits",
        "games": "game,block,seat,bot,total,place,deals,fault",
        "head_to_head": "bot,opponent,games,ahead_rate,low,high",
        "faults": "game,bot,kind,deal,trick,message",
        "timing": "bot,moves,mean_ms,median_ms,p99_ms,max_ms",
    }
    for name, header in headers.items():
        assert Path(f"results/quickstart/{name}.csv").read_text().startswith(header)

    games = [json.loads(line) for line in cli("export", "results/quickstart").stdout.splitlines()]
    seats = [(g["game"], *each) for g in games for each in zip(g["bots"], g["totals"], strict=True)]
    stored = rows("results/quickstart/games.csv")
    assert seats == [(int(row["game"]), row["bot"], int(row["total"])) for row in stored]
    assert games[0]["deals"][1]["hands"] == games[3]["deals"][1]["hands"]
    assert games[0]["deals"][1]["hands"] != games[4]["deals"][1]["hands"]

    queens, hearts, passed = Counter(), Counter(), Counter()
    for game in games:
        for deal in game["deals"]:
            for trick in deal["tricks"]:
                queens[game["bots"][trick["winner"]]] += "QS" in trick["cards"]
                hearts[game["bots"][trick["winner"]]] += "".join(trick["cards"]).count("H")
            for bot, cards in zip(game["bots"], deal["passes"], strict=True):
                passed[bot, "passes"] += bool(cards)
                passed[bot, "spades"] += "".join(cards).count("S")
    for row in api.load("results/quickstart").stats.to_dict("records"):
        bot = row["bot"]
        assert row["queens_per_deal"] * row["deals"] == pytest.approx(queens[bot])
        assert row["hearts_per_deal"] * row["deals"] == pytest.approx(hearts[bot])
        assert row["passed_spades"] == pytest.approx(passed[bot, "spades"] / passed[bot, "passes"])
        assert sum(row[place] for place in ("first", "second", "third", "fourth")) == pytest.approx(
            120
        )


def test_workers_and_the_order_of_bots_change_nothing(home):
    sample_bots.save(
        sample_bots.python("if trick == 7 and m['card' if 'QS' in m['hand'] else 'id']: pass"), home
    )
    bots = ["random", "duck", "moon", "bot.py", "{name: dice, path: random}", "heuristic"]
    one = run(f"bots: [{', '.join(bots)}]\n{SHORT}", workers=1, out="one")
    two = run(f"bots: [{', '.join(reversed(bots))}]\n{SHORT}", workers=2, out="two")
    assert 0 < len(one.faults) < 24
    assert csv_files("one") == csv_files("two")
    assert "could be guessed" in two.warnings


@pytest.mark.slow
@pytest.mark.parametrize("format", ["round_robin", "gauntlet\nfield: [bot.py, bot.py, bot.py]"])
def test_no_process_plays_two_games_of_one_block(format, home):
    sample_bots.save(sample_bots.python("reply['note'] = me", top="me = os.urandom(8).hex()"), home)
    bots = ", ".join(f"{{name: b{n}, path: bot.py}}" for n in range(2 if "field" in format else 4))
    result = run(f"bots: [{bots}]\nformat: {format}\ngames_per_bot: 24\nrules: {{target: 1}}")
    seats = {
        (note["note"], game["block"], game["game"], note["seat"])
        for game in result.records()
        for note in game["notes"]
    }
    assert len({seat[:2] for seat in seats}) == len(seats) == len(result.games)
    assert len({seat[0] for seat in seats}) < len(seats) / 2


@pytest.mark.slow
def test_names_stay_the_same_text_in_every_output(home):
    names = ["no", "NA", "007", "1.10", "Zoë", "bot[v2]", "<b>&", "[red]a/../b"]
    bots = "".join(f"  - path: duck\n    name: {n if n[0] != '[' else repr(n)}\n" for n in names)
    output = cli("run", write("cup.yaml", f"bots:\n{bots}{SHORT}")).stdout
    for name in ("standings", "games", "head_to_head", "stats", "timing"):
        assert {row["bot"] for row in rows(f"results/cup/{name}.csv")} == set(names)
    assert all(f" {name} " in output for name in names)
    assert set(api.load("results/cup").standings["bot"]) == set(names)
    assert len(os.listdir("results/cup/bots")) == len(names)


def test_hostile_text_reaches_neither_terminal_nor_spreadsheet(home):
    source = sample_bots.on_play("sys.exit('=1+1 \\x1b[2J </script>')")
    sample_bots.save({"bot.yaml": 'name: "a\\e[31m"\nrun: python b.py', "b.py": source}, home)
    result = cli("run", write("cup.yaml", f"bots: [bot]\n{SHORT}"))
    assert "=1+1 \\x1b[2J </script>" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    for path in [*Path("results/cup").glob("*.csv"), *Path("results/cup/logs").rglob("*.log")]:
        assert b"\x1b" not in path.read_bytes()
    assert not any(
        row["message"].startswith(tuple("=+-@")) for row in rows("results/cup/faults.csv")
    )


def test_a_dry_run_shows_the_plan_and_touches_nothing(home):
    for number in range(9):
        write(f"entries/b{number}/bot.yaml", f"run: ./missing\nauthor: Team {min(number, 7)}")
    result = cli("run", write("cup.yaml", "bots: [entries/*]"), "--dry-run", "-j", "2")
    assert "540 in all, 240 for each of 9 bots" in result.stdout
    assert "36 of 36 meet" in result.stdout
    # 270 games a worker, each with 4 starts and 16 deals of 52 turns.
    assert f"{270 * (40 + 16 * 52) / 86400:.0f} days on 2 workers" in result.stdout
    assert "b7 and b8 share the author Team 7" in result.stderr
    assert not Path("results").exists()


@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_time_left_and_forfeits(home):
    write("cup.yaml", f"bots: [duck]\n{SHORT}")
    output = pexpect.spawn(ARENA[0], [*ARENA[1:], "run", "cup.yaml"], timeout=100).read().decode()
    assert "/12 games" in output
    assert "left, 0 forfeits" in output


def test_raising_the_games_extends_a_run_and_says_that_it_is_peeking(home):
    config = f"bots: [duck, random]\n{SHORT}"
    assert not any("peeking" in caution for caution in run(config).cautions)
    extended = run(config, games=24)
    assert any("extended" in caution and "peeking" in caution for caution in extended.cautions)
    assert "peeking" in (extended.folder / "report.html").read_text()
    run(config, games=24, out="straight")
    assert csv_files(extended.folder) == csv_files("straight")
    assert "keeps 24" in run(config).warnings
    assert csv_files(extended.folder) == csv_files("straight")


@pytest.mark.slow
def test_a_changed_config_is_named_and_fresh_or_frozen_gets_past_it(home):
    bot = sample_bots.save(sample_bots.python(), home)
    config = f"bots: [bot.py, duck]\n{SHORT}"
    run(config, games=24, out="straight")
    first = csv_files(run(config).folder)
    for old, new, message in [
        ("target: 20", "target: 21", "target was 20 and is now 21"),
        ("seed: 7", "seed: 8", "seed has changed"),
        ("seed: 7", "limits: {move_ms: 5}", "move_ms was 1000"),
        ("duck", "moon", "(?s)moon is new.*duck is gone"),
        ("duck", "{path: duck, options: {a: 1}}", "options of duck"),
    ]:
        with pytest.raises(InputError, match=message):
            run(config.replace(old, new))
    write(bot, sample_bots.on_play("reply['card'] = m['legal'][-1]"))
    assert "files of bot have changed" in cli("run", write("cup.yaml", config), code=2).stderr
    assert csv_files("results/cup") == first
    bot.rename("elsewhere.py")
    assert csv_files(run(config, frozen=True, games=24).folder) == csv_files("straight")
    write(bot, "broken(")
    with pytest.raises(InputError, match="SyntaxError"):
        run(config, fresh=True)
    assert os.listdir("results") == ["cup"]
    Path("elsewhere.py").rename(bot)
    assert csv_files(run(config, fresh=True).folder) != first
    assert csv_files("results/cup.old-1") == csv_files("straight")


@pytest.mark.slow
def test_the_results_name_an_ignored_file_and_the_best_bot_that_is_not_a_house_bot(home):
    sample_bots.save(sample_bots.python(), home / "entries")
    write("entries/late.xyz", "")
    result = run(f"bots: [entries/*, random]\n{SHORT}")
    assert "late.xyz is left out" in (result.folder / "report.html").read_text()
    first, second = (bot for bot in result.standings["bot"] if not bot.startswith("house"))
    assert result.summary.startswith(f"{first} won")
    assert "house" not in result.summary
    assert result.entrants[["bot", "rank"]].to_numpy().tolist() == [[first, 1], [second, 2]]


def test_a_folder_with_other_files_is_left_alone(home):
    write("mine/bots/precious.py", "")
    with pytest.raises(InputError, match="holds other files"):
        run("bots: [duck]", out="mine", fresh=True)
    assert os.listdir("mine") == ["bots"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("run nothing.yaml", "No such file"),
        ("run cup.yaml -j 0", "workers must be from 1"),
        ("run cup.yaml --games many", "whole number"),
        ("run cup.yaml --out cup.yaml", "is a file"),
        ("export .", "is not a run"),
        ("export damaged", "is damaged"),
    ],
)
def test_bad_arguments_exit_2(args, message, home):
    write("cup.yaml", "bots: [duck]")
    write("damaged/run.sqlite", "not a database, though long enough to be taken for one")
    assert message in cli(*args.split(), code=2).stderr


def test_help_and_the_list_of_bots_load_no_heavy_library():
    result = subprocess.run(
        [ARENA[0], "-X", "importtime", *ARENA[1:], "bots"], capture_output=True, text=True
    )
    assert [line.split()[0] for line in result.stdout.splitlines()[:3]] == [
        "random",
        "duck",
        "heuristic",
    ]
    assert "spade_guards=4" in result.stdout
    assert "typer" in result.stderr
    assert "pandas" not in result.stderr


def test_these_tests_would_notice_a_traceback():
    code = "from arena.hearts import cards; cards.parse(None)"
    assert arena_frames(
        subprocess.run([ARENA[0], "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.slow
def test_a_dry_run_of_the_most_bots_gives_the_mean_for_its_pairs(home):
    for number in range(256):
        write(f"entries/b{number}.py", "")
    output = cli("run", write("cup.yaml", "bots: [entries/*]"), "--dry-run").stdout
    assert "71,424 in all, 1,116 for each of 256 bots" in output
    assert "32,640 of 32,640 meet, in 1.1 matches" in output


@pytest.mark.slow
@pytest.mark.parametrize("closed", ["<&- >&-", "2>&-"])
def test_a_run_goes_on_with_its_streams_closed(closed, home):
    write("cup.yaml", "bots: [duck]\ngames_per_bot: 1\nrules: {target: 1}")
    shell = ["sh", "-c", f'exec "$@" run cup.yaml -j 1 {closed}', "sh", *ARENA]
    result = subprocess.run(shell, capture_output=True, text=True)
    assert (result.returncode, arena_frames(result.stdout + result.stderr)) == (0, [])
    assert "Writing the results" not in result.stdout
    assert len(rows("results/cup/games.csv")) == 48


@pytest.mark.slow
def test_each_games_log_has_its_end_and_a_last_game_has_the_exit(home):
    sample_bots.save(sample_bots.PRINTS_AT_END, home)
    result = run("bots: [bot.py, duck]\ngames_per_bot: 24\nrules: {target: 1}", workers=1)
    log = (result.folder / "logs/bot/output.log").read_text()
    assert log.replace("goodbye\n", "") == "".join(
        f"=== game {game['game']} ===\ntotals {game['totals']}\n" for game in result.records()
    )
    # A block's four games need four processes, which all play on to the last block.
    assert log.partition("=== game 21 ===")[2].count("goodbye") == log.count("goodbye") == 4


@pytest.mark.slow
def test_ranking_by_another_metric_afterwards_is_peeking_too(home):
    config = "bots: [duck, random]\ngames_per_bot: 12\nrules: {target: 1}\nrank_by: "
    assert not any("peeking" in caution for caution in run(config + "win_rate").cautions)
    changed = run(config + "score")
    assert any("by win_rate, then by score. That is peeking" in each for each in changed.cautions)
    for name in ("report.html", "feedback/duck/README.txt"):
        assert "then by score" in (changed.folder / name).read_text()
    assert run(config + "score").cautions == changed.cautions
