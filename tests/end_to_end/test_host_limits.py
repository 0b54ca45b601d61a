"""What the machine lacks is reported as its fault, or repaired, and is never a bot's forfeit."""

import os
import re
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import sample_bots
from helpers import (
    ARENA,
    cli,
    count_stored_games,
    needs,
    output_of,
    play_alone,
    rows,
    run,
    wait_for,
    write,
)
from machines import CONFINED, runtime_of

from arena.common.limits import MB, Limits
from arena.host.os.linux import cgroups

SHORT = "games_per_bot: 1\nrules: {target: 1}\n"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
THREADS = sample_bots.on_pass(
    "done = threading.Event(); waiting = [threading.Thread(target=done.wait) for _ in range(30)]\n"
    "for each in waiting: each.start()\ndone.set()\nfor each in waiting: each.join()"
)


def limited(which, soft, hard=None):
    return {"preexec_fn": lambda: resource.setrlimit(which, (soft, hard or soft))}


@pytest.fixture
def parent_group():
    return cgroups.find_parent() or pytest.skip("this user can have no control group")


@contextmanager
def container(parent_group, memory_mb=4096, tasks=9999):
    """Yield `cli` options that run a command in a new control group, as in a container."""
    group = parent_group.create_group(memory_mb * MB, tasks)
    try:
        yield {"preexec_fn": lambda: [file.write_text("0") for file in group.join_files]}
    finally:
        for inner in (each for folder in {*group} for each in folder.iterdir() if each.is_dir()):
            inner.rmdir()
        wait_for(group.remove)


@pytest.mark.parametrize(
    ("which", "limit", "flag"),
    [
        (resource.RLIMIT_NPROC, 300, "-u"),
        (resource.RLIMIT_AS, 4 << 30, "-v"),
        (resource.RLIMIT_DATA, 2 << 30, "-d"),
        (resource.RLIMIT_FSIZE, 8 << 20, "-f"),
        (resource.RLIMIT_CPU, 60, "-t"),
    ],
)
def test_a_run_is_refused_if_the_shells_limits_are_below_the_configs(which, limit, flag, home):
    sample_bots.save(THREADS, home)
    write("cup.yaml", f"bots: [bot.py]\n{SHORT}")
    output = cli("run", "cup.yaml", code=1, **limited(which, limit)).stderr
    assert re.search(f"can't give bots what `limits` promise. `ulimit {flag}`", output)
    # No limit is low enough for 4 GB of addresses.
    assert ("or lower limits." in output) == (flag != "-v")
    assert not Path("results/cup").exists()


def test_a_dry_run_warns_that_the_shells_limits_will_be_refused(home):
    write("cup.yaml", f"bots: [duck]\n{SHORT}")
    args, tight = ("run", "cup.yaml", "--dry-run"), limited(resource.RLIMIT_NPROC, 300)
    assert "will refuse to play. `ulimit -u`" in cli(*args, **tight).stderr
    assert "refuse" not in cli(*args).stderr
    assert "refuse" not in cli(*args, "--cluster", "tcp://127.0.0.1:1", **tight).stderr


@pytest.mark.slow
def test_a_soft_limit_is_raised_and_a_check_is_only_warned(home):
    sample_bots.save(
        sample_bots.python(top="import mmap; mmap.mmap(-1, 5 << 30, mmap.MAP_PRIVATE, 0)"), home
    )
    write("cup.yaml", f"bots: [bot.py]\n{SHORT}")
    cli("run", "cup.yaml", **limited(resource.RLIMIT_AS, 4 << 30, resource.RLIM_INFINITY))
    assert rows("results/cup/faults.csv") == []
    assert "ulimit -v" in cli("check", "duck", **limited(resource.RLIMIT_AS, 4 << 30)).stderr


@pytest.mark.slow
def test_a_process_is_restarted_before_it_reaches_the_shells_cpu_limit(home):
    sample_bots.save(
        sample_bots.python("if kind == 'pass': burn(0.05); reply['note'] = time.process_time()"),
        home,
    )
    limits = "limits: {move_ms: 95, startup_ms: 2000, out_of_turn_ms: 100}"
    write("cup.yaml", f"bots: [bot.py]\ngames_per_bot: 60\nrules: {{target: 1}}\n{limits}")
    # A game may take 21.86 s of the 22.
    cli("run", "cup.yaml", "-j", 1, **limited(resource.RLIMIT_CPU, 22))
    used_s = re.findall(r'"note": ?"(\d+\.\d+)"', cli("export", "results/cup").stdout)
    assert len(used_s) > 50
    assert max(map(float, used_s)) < 0.3


@pytest.mark.slow
def test_workers_and_idle_processes_keep_within_a_containers_tasks(parent_group, home):
    sample_bots.save(THREADS, home)
    bots = ", ".join(f"{{name: b{number}, path: bot.py}}" for number in range(8))
    write("cup.yaml", f"bots: [{bots}]\nlimits: {{processes: 32}}\nrules: {{target: 1}}")
    with container(parent_group, tasks=100) as inside:
        assert "pids.max" in cli("run", "cup.yaml", code=1, **inside).stderr
    with container(parent_group, tasks=170) as inside:
        assert (
            "room for 1 worker" in cli("run", "cup.yaml", "--games", 24, "-j", 2, **inside).stderr
        )
    assert rows("results/cup/faults.csv") == []


@pytest.mark.slow
def test_workers_are_sized_by_a_containers_memory(parent_group, home):
    write("cup.yaml", f"bots: [duck]\n{SHORT}")
    with container(parent_group, memory_mb=1500) as inside:
        assert "on 1 worker" in cli("run", "cup.yaml", "--dry-run", **inside).stdout
    with container(parent_group, memory_mb=700) as inside:
        assert "has 700 MB of memory" in cli("run", "cup.yaml", **inside).stderr


@as_root
def test_workers_are_sized_by_a_quota_on_a_group_further_out(home):
    write("cup.yaml", f"bots: [duck]\n{SHORT}")
    outer = cgroups._ancestors("cpu")[0] / f"arena-test-{os.getpid()}"
    (outer / "inner").mkdir(parents=True)
    try:
        quota = outer / "cpu.cfs_quota_us"
        (quota if quota.exists() else outer / "cpu.max").write_text("100000")
        inside = {"preexec_fn": lambda: (outer / "inner/cgroup.procs").write_text("0")}
        assert "on 1 worker" in cli("run", "cup.yaml", "--dry-run", **inside).stdout
    finally:
        (outer / "inner").rmdir()
        outer.rmdir()


@pytest.mark.slow
@pytest.mark.parametrize("kind", CONFINED[:2])
@pytest.mark.parametrize("groups", [True, False])
def test_a_control_group_enforces_limits_between_samples(
    kind, groups, parent_group, home, tmp_path_factory
):
    prepared, limits = runtime_of(kind, tmp_path_factory, groups), Limits(memory_mb=32, processes=4)
    home.chmod(0o755)
    output = output_of(["python", "-c", "print(len(b'x' * (300 << 20)))"], home, prepared, limits)
    assert ("SIGKILL" if groups else str(300 << 20)) in output
    threads = "import _thread as t, time\nfor n in range(600): t.start_new(time.sleep, (9,))"
    output = output_of(["python", "-c", f"{threads}\nprint('all')"], home, prepared, limits)
    assert ("can't start new thread" in output) == (not prepared.gaps["fork bomb"])
    assert prepared.gaps["fork bomb"] == "" or (kind, groups) == ("landlock", False)


@pytest.mark.parametrize(
    ("action", "causes"),
    [
        ("kept = [mmap.mmap(-1, 1) for _ in range(99)] + [filled(70)]", []),
        ("kept = mmap.mmap(-1, 300 << 20)", ["unseen_memory"]),
        ("kept = [filled(40, shrunk=True) for _ in 'abcd']", ["unseen_memory"]),
    ],
    ids=["honest", "large", "shrunk"],
)
@pytest.mark.parametrize("kind", CONFINED[:2])
def test_with_a_control_group_shared_maps_count_as_what_they_hold(
    kind, action, causes, parent_group, home, tmp_path_factory
):
    top = (
        "import mmap\ndef filled(mb, shrunk=False):\n    shared = mmap.mmap(-1, mb << 20)\n"
        "    for _ in range(mb): shared.write(bytes(1 << 20))\n"
        "    if shrunk: shared.resize(4096)\n    return shared"
    )
    bot = sample_bots.save(sample_bots.python(f"if kind == 'pass': {action}", top), home)
    record, _ = play_alone(bot, runtime_of(kind, tmp_path_factory), memory_mb=100, move_ms=9000)
    assert [fault.cause for fault in record.faults] == causes


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_bot_that_is_killed_when_the_machine_runs_out_of_memory_has_no_forfeit(
    sandbox, parent_group, home
):
    sample_bots.save(sample_bots.on_pass("hog = b'x' * (500 << 20)"), home)
    write("cup.yaml", f"bots: [bot.py]\nsandbox: {sandbox}\nlimits: {{move_ms: 9000}}\n{SHORT}")
    with container(parent_group, memory_mb=400) as inside:
        assert "ran out of memory" in cli("run", "cup.yaml", code=1, **inside).stderr
    assert count_stored_games() == 0
    sample_bots.save(sample_bots.on_pass("os.kill(os.getpid(), signal.SIGKILL)"), home)
    with container(parent_group, memory_mb=400) as inside:
        cli("run", "cup.yaml", "--fresh", **inside)
    assert {"SIGKILL" in row["message"] for row in rows("results/cup/faults.csv")} == {True}


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["work", "work/bots/bot/book.txt"])
def test_files_that_are_deleted_during_a_run_cost_no_forfeit(lost, sandboxed, home):
    reads = sample_bots.on_pass(
        "open('copy.txt').read(); open('book.txt').read(); time.sleep(0.01)"
    )
    manifest = "build: cp book.txt copy.txt\nrun: python b.py"
    sample_bots.save({"bot.yaml": manifest, "b.py": reads, "book.txt": "x"}, home)
    write("cup.yaml", "bots: [bot]\ngames_per_bot: 96\nrules: {target: 1}")
    with subprocess.Popen([*ARENA, "run", "cup.yaml"], stderr=subprocess.PIPE, text=True) as runner:
        wait_for(count_stored_games)
        subprocess.run(["rm", "-rf", f"results/cup/{lost}"])
        output = runner.communicate()[1]
    assert (runner.returncode, "were removed from" in output) == (1, True), output
    cli("run", "cup.yaml")
    assert (count_stored_games(), rows("results/cup/faults.csv")) == (96, [])


@pytest.mark.slow
@needs("cc")
def test_a_copy_of_a_run_that_lost_its_execute_permissions_goes_on(sandboxed, home):
    sample_bots.save(sample_bots.c(), home, "built")
    sample_bots.save({"bot.yaml": "run: sh -c ./go", "go": sample_bots.SCRIPT}, home, "script")
    Path("script/go").chmod(0o755)
    config = f"bots: [built, script]\n{SHORT}"
    run(config)
    for path in Path("results").rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    result = run(config, games=24)
    assert (result.faults.empty, result.warnings, count_stored_games()) == (True, "", 24)


@pytest.mark.slow
@needs("cc", "unshare")
@as_root
@pytest.mark.parametrize("args", ["run cup.yaml --out disk/cup", "check built"])
def test_a_noexec_drive_is_reported(args, sandboxed, home):
    sample_bots.save(sample_bots.c(), home, "built")
    write("cup.yaml", f"bots: [built, duck]\n{SHORT}")
    script = f'mkdir disk; mount -t tmpfs -o noexec none disk; TMPDIR=$PWD/disk "$@" {args}'
    result = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, "sh", *ARENA], capture_output=True, text=True
    )
    assert result.returncode in (1, 2)
    assert (result.stdout + result.stderr).count("mounted `noexec`") == 2, (
        result.stdout + result.stderr
    )


MAPS_DELETED_FILES = """
import ctypes, os, time
for _ in range(20):
    with open('pad', 'wb+', buffering=0) as file:
        os.unlink('pad')
        file.write(bytes(50 << 20))
        ctypes.CDLL(None).mmap(None, 4096, 1, 1, file.fileno(), None)
    time.sleep(0.1)
"""


@pytest.mark.slow
@needs("unshare")
@as_root
@pytest.mark.parametrize("sees_sizes", [True, False])
def test_a_build_cannot_fill_the_disk_with_files_that_it_only_maps(sees_sizes, sandboxed, home):
    sample_bots.save(
        {"bot.yaml": "build: python b.py\nrun: python b.py", "b.py": MAPS_DELETED_FILES},
        home,
        "owl",
    )
    mount = f"mount -t tmpfs -o size={'9g' if sees_sizes else '900m'} none disk"
    script = f'mkdir disk; {mount}; TMPDIR=$PWD/disk "$@" check owl'
    drop_capabilities = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"] * (
        not sees_sizes
    )
    result = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, "sh", *drop_capabilities, *ARENA],
        capture_output=True,
        text=True,
    )
    assert "exceeded the limit of 256 MB" in result.stdout


@pytest.mark.slow
@as_root
@needs("bwrap")
def test_a_package_that_the_bots_user_cannot_read_is_named(sandboxed, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    (site,) = Path("venv").glob("lib/*/site-packages")
    write(site / "course/__init__.py", "answer = 1").parent.chmod(0o700)
    sample_bots.save(sample_bots.python(top="from course import answer"), home, "ann")
    write("cup.yaml", f"bots: [ann.py, duck]\npython: venv\n{SHORT}")
    output = cli("run", "cup.yaml", code=2).stderr
    assert re.search(r"(?s)Warning: .*can't read .*course.*ann: .*chmod -R o\+rX", output)
    shutil.copymode(site, site / "course")
    assert "Warning" not in cli("run", "cup.yaml").stderr
