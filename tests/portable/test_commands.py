"""The commands with no sandbox, as on Windows and macOS."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import sample_bots
from gradings import CANVAS
from helpers import ARENA, cli, count_stored_games, csv_files, rows, wait_for, write

pytestmark = pytest.mark.slow

OFF = "sandbox: off\nrules: {target: 20}\n"
# Each of its processes leaves one more behind, with the test's mark in its command.
PARENT = sample_bots.python(
    "if kind == 'pass': time.sleep(0.05)",
    top="nap = 'import time; time.sleep(100)'\n"
    "subprocess.Popen([sys.executable, '-c', nap, os.environ['MARK']])",
)


def test_a_new_entrants_commands_work_without_a_sandbox(home):
    write("off.yaml", OFF)
    config = "--config", "off.yaml"
    cli("new", "owl")
    assert "owl is ready to play" in cli("check", "owl", *config).stdout
    cli("compare", "owl", "duck", "--max-games", 16, "--out", "first", "-j", 2, *config)
    assert "all agree" in cli("verify", "first").stdout
    tries = "--try", "void_bonus=0:12", "--candidates", 2, "--max-games", 48, "--seed", 1
    assert "undecided" in cli("race", "heuristic", *tries, "-j", 2, *config).stdout
    replay_args = "replay", "first", 1, "--ask", "owl", "--seat", 0, *config
    assert re.search(r"The same \d+ choices", cli(*replay_args).stdout)
    assert "You left the game" in cli("play", "owl", *config, input="?\nquit\n").stdout
    assert "Receipt" in cli("submit", "owl", "--to", "owl.zip", *config).stdout

    source = Path("owl/bot.py").read_text()
    write(
        "owl/bot.py",
        source.replace("        return min(", "        breakpoint()\n        return min("),
    )
    output = cli(*replay_args, "--deal", 1, input="p 6 * 7 * 1001\n").stderr
    assert "42042\n" in output
    assert "\\r\n" not in output


def test_a_class_is_graded_without_a_sandbox(home):
    cli("init", "cup")
    write("cup/config.yaml", f"{OFF}bots: [entries/*]\nmarks: {{heuristic: 100}}\n")
    write("class/zoë_11_100_bot.py", sample_bots.python())
    cli("import", "class", "--to", "cup")
    uploads = "--into", write("export.csv", CANVAS), "--column", "Essay", "--to", "up.csv"
    cli("grades", "cup", "--games", 24, *uploads, "--feedback", "feedback.zip")
    (row,), (uploaded,) = rows("cup/grades.csv"), rows("up.csv")
    assert (row["name"], row["status"]) == ("zoë", "graded")
    assert float(uploaded["Essay (400)"]) == pytest.approx(float(row["mark"]) / 10)
    assert "all agree" in cli("verify", "cup/results/grades").stdout


def test_a_bot_gets_its_packages(index, home):
    index.wheel("feather", "1.0")
    write("owl/bot.py", sample_bots.python(top="import feather"))
    write("owl/requirements.txt", "feather\r\n".encode("utf-16"))
    output = cli("check", "owl", "--config", write("off.yaml", OFF)).stdout
    assert "owl is ready to play" in output


def test_a_script_starts_by_its_shebang_line(home):
    write("owl/bot.yaml", "run: ./go")
    write("owl/go", sample_bots.SCRIPT.replace("\n", "\r\n"))
    assert "ready to play" in cli("check", "owl", "--config", write("off.yaml", OFF)).stdout


@pytest.mark.parametrize("victim", ["runner", "worker"])
def test_a_kill_leaves_no_process_and_the_run_resumes(victim, home, monkeypatch):
    monkeypatch.setenv("MARK", home.name)
    write("owl.py", PARENT)
    write("cup.yaml", f"{OFF}seed: 1\nbots: [owl.py, duck, moon, random]\ngames_per_bot: 48\n")
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([*ARENA, "run", "cup.yaml", "-j", "2"], **quiet) as runner:
        wait_for(count_stored_games, 120)
        descendants = psutil.Process(runner.pid).children(recursive=True)
        assert children_of_bots(home)
        if victim == "runner":
            runner.kill()
        else:
            next(
                each for each in descendants if "workers.worker" in " ".join(each.cmdline())
            ).kill()
    wait_for(lambda: not (any(map(is_alive, descendants)) or children_of_bots(home)), 20)
    assert (runner.returncode == 0, count_stored_games() == 48) == (victim == "worker",) * 2
    cli("run", "cup.yaml", "-j", 2)
    cli("run", "cup.yaml", "-j", 2, "--out", "unbroken")
    assert csv_files("results/cup")["games"] == csv_files("unbroken")["games"]
    assert rows("results/cup/faults.csv") == []


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def children_of_bots(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            found += [process] * (process.cmdline()[-1:] == [home.name])
    return found
