"""A bot's job, the programs that start in it, and what a user is told of both."""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import sample_bots
from helpers import ARENA, UNDER_WINE, cli, count_stored_games, play_alone, rows, wait_for, write

from arena.common.guards import Guard
from arena.config.settings import MachineConfig
from arena.host import runtime
from arena.host.os import disk_usage, is_own_file, start_helper
from arena.host.os.windows import jobs

# This script has a console of its own, and sends Ctrl-C there once a file appears.
CTRL_C_SCRIPT = """
import ctypes, os, signal, subprocess, sys, time
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda number, frame: None)
with subprocess.Popen(sys.argv[2:], stdout=sys.stdout, stderr=sys.stdout) as arena:
    deadline = time.monotonic() + 120
    while not os.path.exists(sys.argv[1]) and time.monotonic() < deadline:
        time.sleep(0.05)
    ctypes.windll.kernel32.GenerateConsoleCtrlEvent(0, 0)
sys.exit(arena.returncode)
"""


def interrupted(mark, *args):
    result = subprocess.run(
        [sys.executable, "-c", CTRL_C_SCRIPT, mark, *ARENA, *args],
        creationflags=subprocess.CREATE_NO_WINDOW, capture_output=True, text=True, timeout=80,
    )  # fmt: skip
    assert "Traceback" not in result.stdout + result.stderr
    return result


def test_the_structures_have_the_sizes_that_windows_gives_them():
    sizes = map(
        ctypes.sizeof, (jobs._Accounting, jobs._BasicLimits, jobs._ExtendedLimits, jobs._Port)
    )
    assert [*sizes] == [48, 64, 144, 16]


def test_the_guard_check_reports_the_guards_that_a_job_provides(unsandboxed):
    held = {guard for guard, gap in unsandboxed.gaps.items() if not gap}
    assert {Guard.CHILDREN, Guard.MEMORY, Guard.PROCESSES} <= held
    need_accounting = {Guard.CPU_TIME, Guard.FORK_BOMB, Guard.MEMORY_SPIKE}
    assert need_accounting & held == (set() if UNDER_WINE else need_accounting)
    assert [each for each in unsandboxed.cautions if "no sandbox" not in each] == [
        "The guard `CPU time` is missing. " + unsandboxed.gaps[Guard.CPU_TIME]
    ] * UNDER_WINE


def test_the_guard_check_notices_a_child_that_is_not_in_the_job(tmp_path, monkeypatch):
    """A child of the Microsoft Store's Python runs outside the job in this way."""
    real = jobs.JobObject.pids

    def pids_without_child(job):
        return [pid for pid in real(job) if "-S" not in psutil.Process(pid).cmdline()]

    monkeypatch.setattr(jobs.JobObject, "pids", pids_without_child)
    monkeypatch.setattr(jobs.JobObject, "remove", lambda job: True)
    ready = runtime.prepare(tmp_path, MachineConfig())
    assert ready.gaps[Guard.CHILDREN]
    assert "`process count` is missing" in ready.cautions[1]


def test_memory_that_the_job_refuses_is_a_fault_of_resources(unsandboxed, tmp_path, monkeypatch):
    """Wine refuses none, so there the test posts the job's notification itself."""
    real = jobs.JobObject.assign

    def assign_and_notify(job, pid):
        real(job, pid)
        ctypes.windll.kernel32.PostQueuedCompletionStatus(
            ctypes.c_void_p(job._port), 10, None, None
        )

    if UNDER_WINE:
        monkeypatch.setattr(jobs.JobObject, "assign", assign_and_notify)
    bot = sample_bots.save(sample_bots.python(top="hog = bytes(1500 << 20)"), tmp_path)
    (fault,) = play_alone(bot, unsandboxed, memory_mb=64)[0].faults
    assert fault.cause == "memory"


def test_the_systems_own_threads_leave_room_for_a_bot_of_one_process(unsandboxed, tmp_path):
    assert (
        play_alone(sample_bots.save(sample_bots.python(), tmp_path), unsandboxed, processes=1)[
            0
        ].faults
        == ()
    )


def test_ctrl_c_stops_a_run_with_no_forfeit_and_it_resumes(home):
    mark = f"open({str(home / 'mark')!r}, 'w').close(); time.sleep(0.05)"
    write(
        "owl.py",
        sample_bots.python(f"if kind == 'game_end' and (n := n + 1) > 1: {mark}", top="n = 0"),
    )
    write("cup.yaml", "bots: [owl.py, duck, moon, random]\ngames_per_bot: 48\nrules: {target: 20}")
    result = interrupted("mark", "run", "cup.yaml", "-j", "2")
    assert (result.returncode, 0 < count_stored_games() < 48) == (130, True), result.stdout
    assert "Resuming" in cli("run", "cup.yaml", "-j", 2).stderr
    assert (count_stored_games(), rows("results/cup/faults.csv")) == (48, [])


def test_ctrl_c_does_not_wait_for_a_build(home):
    write("owl/bot.yaml", "build: python slow.py\nrun: python slow.py")
    write("owl/slow.py", f"import time; open({str(home / 'mark')!r}, 'w').close(); time.sleep(100)")
    write("cup.yaml", "bots: [owl]")
    assert interrupted("mark", "run", "cup.yaml").returncode == 130


@pytest.mark.parametrize(
    ("files", "output"),
    [
        ({"bot.yaml": "run: ./bot", "bot": b"\x7fELF" + bytes(60)}, "bot is a program for Linux,"),
        ({"bot.yaml": "run: ./bot", "bot.exe": b"MZ" + bytes(200)}, "started: It is damaged"),
        ({"bot.yaml": "run: ./go", "go": "#!/usr/bin/env ruby9\n"}, "a script for ruby9, which"),
        ({"bot.yaml": "run: ./bot.py", "bot.py": "pass"}, "put its interpreter before it"),
        ({"bot.yaml": "run: python bot.py", "jo_bot.py": ""}, "Did you mean jo_bot.py"),
        ({"bot.yaml": "run: bot.py", "bot.py": "pass"}, "write python bot.py."),
        ({"bot.yaml": "run: bot", "bot.exe": b"MZ"}, "write ./bot.exe."),
        ({"bot.yaml": r"run: C:\No Such\python.exe bot.py"}, "C:/No is a path on its author's"),
        ({"bot.py": sample_bots.python(top="import fcntl")}, "Windows has no fcntl"),
        ({"bot.py": sample_bots.python(top="open('w.bin')"), "d/w.bin": ""}, "lies at d/w.bin"),
    ],
    ids="elf damaged interpreter bare-script renamed no-dot built drive module data".split(),
)
def test_a_bot_that_cannot_start_is_told_the_true_cause(files, output, home):
    assert output in cli("check", sample_bots.save(files, home), code=1).stdout


def test_a_batch_file_starts_and_a_program_in_the_current_folder_does_not(home):
    write("owl/bot.yaml", "run: ./go")
    write("owl/go.bat", "@python bot.py\r\n")
    write("owl/bot.py", sample_bots.python())
    assert "Only Windows runs go.bat" in cli("check", "owl").stdout
    write("helper.bat", "@python bot.py\r\n")
    write("owl/bot.yaml", "run: helper")
    assert "helper is not installed" in cli("check", "owl", code=1).stdout


def test_check_warns_of_what_would_fail_on_linux(home):
    top = "open('Data\\\\W.bin'); open('data/w.bin'); open('log.txt', 'w').close()"
    output = cli(
        "check", sample_bots.save({"bot.py": sample_bots.python(top=top), "data/w.bin": ""}, home)
    ).stdout
    assert re.findall(r"names (\S+)\. Linux.* only as data/w.bin", output) == [r"Data\\W.bin"]
    assert "It wrote log.txt in its own folder" in output


def test_what_needs_a_sandbox_points_to_wsl(home):
    assert "WSL 2" in cli("init", "cup").stdout
    for args in (("run", "cup/config.yaml"), ("serve", "cup", "--port", 0)):
        assert "WSL 2" in cli(*args, code=1).stderr
    assert "WSL 2" in cli("doctor").stdout


def test_a_helpers_traceback_is_not_lost(capfd):
    assert start_helper("no_such_module", []).wait(60) == 1
    output = []
    wait_for(
        lambda: output.append(capfd.readouterr().err) or "no_such_module'" in "".join(output), 10
    )


def test_a_users_own_file_is_theirs_and_a_missing_one_is_not(home):
    assert (is_own_file(write("mine.txt", "")), is_own_file(Path("none.txt"))) == (True, False)


def test_a_tree_with_read_only_files_is_removed(home):
    write("tree/inner/file", "").chmod(0o444)
    disk_usage.remove_tree("tree")
    assert not Path("tree").exists()
