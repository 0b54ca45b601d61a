"""Whatever happens to the host, no finished game is lost and no bot is blamed."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import sample_bots
from helpers import ARENA, cli, count_stored_games, csv_files, processes_of, rows, wait_for, write

CONFIG = "bots: [bot.py, duck, random, moon]\nseed: 5\ngames_per_bot: 144\nrules: {target: 30}\n"
FOLDER = Path("results/cup")


def set_up(folder, extra=""):
    sample_bots.save(sample_bots.python(), folder)
    write(folder / "cup.yaml", CONFIG + extra)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    set_up(folder)
    cli("run", "cup.yaml", cwd=folder)
    return csv_files(folder / FOLDER)


@contextmanager
def running(*args):
    """Start a run, and check on exit that none of its processes is left."""
    with subprocess.Popen(
        [*ARENA, "run", "cup.yaml", "-j", "2", *args],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Under nohup the run would inherit an ignored SIGHUP.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as runner:
        try:
            yield runner
        finally:
            runner.kill()
    wait_for(lambda: not processes_of(Path.cwd()), 15)


def workers(runner):
    processes = []
    for child in psutil.Process(runner.pid).children():
        with suppress(psutil.Error):
            processes += [child] * ("arena.workers.worker" in " ".join(child.cmdline()))
    return processes


def test_each_stop_signal_keeps_the_games_and_gives_the_command_to_resume(uninterrupted, home):
    set_up(home)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        before = count_stored_games()
        with running() as runner:
            wait_for(lambda before=before: count_stored_games() > before)
            # A terminal signals the group; a shutdown signals every process.
            descendants = psutil.Process(runner.pid).children(recursive=True)
            for process in descendants if number == signal.SIGTERM else ():
                with suppress(psutil.Error):
                    process.send_signal(number)
            os.killpg(runner.pid, number)
            output = runner.communicate()[1]
        assert runner.returncode == 130, output
        assert "To resume: arena run cup.yaml -j 2" in output
        assert "Traceback" not in output
    partial = cli("report", FOLDER).stdout
    assert "unfinished" in partial
    assert len(rows(FOLDER / "games.csv")) == 4 * count_stored_games() < 4 * 144
    cli("run", "cup.yaml")
    assert csv_files(FOLDER) == uninterrupted


@pytest.mark.slow
def test_twenty_kills_at_random_moments_change_nothing(uninterrupted, home):
    set_up(home)
    rng = random.Random(20)
    for kill in range(20):
        before = count_stored_games()
        with running() as runner:
            if kill % 2:
                wait_for(
                    lambda before=before: count_stored_games() > before or runner.poll() is not None
                )
            time.sleep(rng.uniform(0, 0.05 if kill % 2 else 1.5))
            runner.kill()
        assert count_stored_games() >= before
    assert count_stored_games() > 0
    cli("run", "cup.yaml")
    assert csv_files(FOLDER) == uninterrupted


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize("victims", ["runner", "runner and workers"])
def test_a_hung_bot_and_its_child_do_not_outlive_a_kill(sandbox, victims, home):
    set_up(home, f"sandbox: {sandbox}\nlimits: {{move_ms: 60000}}")
    sample_bots.save(sample_bots.on_pass("subprocess.run(['sleep', '50'])"), home)
    with running() as runner:
        parent = psutil.Process(runner.pid)

        def sleepers():
            with suppress(psutil.Error):
                return [each for each in parent.children(recursive=True) if each.name() == "sleep"]

        left = wait_for(sleepers)
        for victim in [parent, *(workers(runner) if "workers" in victims else ())]:
            victim.kill()
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in left), 15)


def test_a_killed_workers_games_are_played_again_while_a_second_run_is_refused(uninterrupted, home):
    set_up(home)
    with running() as runner:
        wait_for(count_stored_games)
        runner.send_signal(signal.SIGSTOP)
        workers(runner)[0].kill()
        assert "already running" in cli("run", "cup.yaml", code=2).stderr
        assert "is still running" in cli("verify", FOLDER).stdout
        write("bot.py", "edited(during the run")
        assert count_stored_games() < 144
        runner.send_signal(signal.SIGCONT)
        assert runner.wait() == 0
    assert csv_files(FOLDER) == uninterrupted


@pytest.mark.slow
def test_a_game_that_kills_every_worker_ends_the_run_with_the_cause(home):
    set_up(home, "sandbox: off")
    sample_bots.save(sample_bots.on_pass("os.kill(os.getppid(), signal.SIGKILL)"), home)
    assert (
        "5 workers died while they had game 1" in cli("run", "cup.yaml", "-j", "1", code=1).stderr
    )
    assert count_stored_games() == 0


@pytest.mark.slow
def test_a_bot_that_fails_to_start_later_forfeits(home):
    set_up(home, "sandbox: off")
    once = "assert not os.path.exists('started'); open('started', 'w')"
    sample_bots.save(sample_bots.python(top=once), home)
    cli("run", "cup.yaml", "--games", "12")
    assert [fault["kind"] for fault in rows(FOLDER / "faults.csv")] == ["startup"] * 12


def test_too_few_descriptors_are_the_machines_fault(home):
    set_up(home)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert "ulimit -n" in cli("run", "cup.yaml", code=1, preexec_fn=limit).stderr
    assert count_stored_games() == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the small disk is a tmpfs")
def test_a_full_disk_exits_1_and_the_run_resumes(uninterrupted, sandboxed, home):
    set_up(home, "sandbox: off")
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(700 << 10), "--tmpfs", home / "disk"]
    script = '"$@" run cup.yaml --out disk/cup; code=$?; cp -a disk results; exit $code'
    result = subprocess.run(
        [*small, "sh", "-c", script, "sh", *ARENA], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "Free some" in result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < count_stored_games() < 144
    cli("run", "cup.yaml")
    assert csv_files(FOLDER) == uninterrupted
