"""Tests which sandbox arena chooses, its guard check, and its messages about missing guards."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sample_bots
from helpers import ARENA, PROGRAMS, ROOT, cli, edit_store, needs, run, write
from machines import having_only, runtime_of, without_bubblewrap

from arena.common import guards
from arena.common.errors import HostError, InputError
from arena.common.guards import Guard
from arena.common.limits import Limits
from arena.config.settings import MachineConfig
from arena.entries.languages import LANGUAGES
from arena.host import guard_check, runtime
from arena.host.os.linux import landlock_launcher, meter, procfs
from arena.host.sandbox import syscall_rules

SHORT = "games_per_bot: 1\nrules: {target: 1}\n"
NOTES_ITS_UID = sample_bots.python("reply['note'] = f'uid {os.getuid()}'")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")


@pytest.fixture
def landlock(tmp_path_factory):
    runtime_of("landlock", tmp_path_factory)
    return without_bubblewrap(tmp_path_factory.mktemp("path"))


def fake_bubblewrap(environment, script):
    write(Path(environment["PATH"], "bwrap"), f"#!/bin/sh\n{script}\n", executable=True)
    return environment


def users(result):
    notes = {note["note"] for game in result.records() for note in game["notes"]}
    return {int(note[4:]) for note in notes if note.startswith("uid ")}


def test_the_guard_check_finds_only_the_measuring_guards_with_no_sandbox(unsandboxed, tmp_path):
    holds = guard_check.check_guards(
        unsandboxed.sandbox, unsandboxed.program, tmp_path, Limits()
    ).holds
    free = {Guard.NOT_ROOT, Guard.FORK_BOMB} if os.geteuid() else set()
    assert {guard for guard in holds if holds[guard]} - free == guards.MEASUREMENT_GUARDS


def test_with_no_bubblewrap_the_demo_is_sandboxed_with_no_warning(landlock, home):
    result = cli("run", ROOT / "configs/quickstart.yaml", "--games", 12, env=landlock)
    assert "Sandbox: Landlock" in result.stderr
    assert not re.search("Warning|no sandbox|not whole", result.stdout + result.stderr)


@pytest.mark.slow
@needs(*PROGRAMS)
def test_doctor_the_terminal_and_the_report_list_the_same_guards(landlock, home):
    refusal = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1"
    environment = fake_bubblewrap(
        landlock, f'[ "$1" = --version ] && echo 0.8.0 && exit\n{refusal}'
    )
    doctor = cli("doctor", env=environment).stdout
    assert re.search("(?s)The sandbox works: Landlock.*No permissions.*(unconfined|sysctl)", doctor)
    assert [each.title for each in LANGUAGES] == re.findall(r"(?m)^yes +(\S+) *$", doctor)
    listed = {
        name: word == "yes" for word, name in re.findall(r"(?m)^(yes|NO) +(.+?)  +\w", doctor)
    }
    assert ([*listed], listed["own /tmp"]) == ([*Guard], False)

    write("cup.yaml", f"bots: [duck]\nsandbox: required\n{SHORT}")
    output = cli("run", "cup.yaml", env=environment).stderr
    held, missing = re.search(r"Proved: (.*)\. Not here: (.*) \(", output).groups()
    assert (
        dict.fromkeys(held.split(", "), True) | dict.fromkeys(missing.split(", "), False) == listed
    )
    page = html.unescape(Path("results/cup/report.html").read_text())
    assert {n: w == "yes" for n, w in re.findall(r"<b>([^<]+)</b>: (yes|no)\.", page)} == listed


@pytest.mark.slow
def test_with_neither_sandbox_auto_warns_and_required_refuses(home, monkeypatch):
    def version():
        raise OSError

    monkeypatch.setattr(landlock_launcher, "version", version)
    with having_only("landlock"):
        result = run(f"bots: [duck]\n{SHORT}")
        assert re.search("no sandbox.*apt install bubblewrap.*no Landlock", result.warnings)
        assert "no sandbox" in " ".join(result.cautions)
        assert "no sandbox" in Path("results/cup/report.html").read_text()
        with pytest.raises(HostError, match=r"required.*apt install bubblewrap"):
            run("bots: [duck]\nsandbox: required", out="strict")
    assert not Path("strict").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name", "value", "guard"),
    [
        (syscall_rules, "COMMON", [], "system calls"),
        (syscall_rules, "WITHOUT_NAMESPACES", [], "network"),
        (procfs, "_MEMORY", re.compile(b"(Name)(0)"), "memory"),
        (meter, "_cpu_s", lambda pid: 0.0, "CPU time"),
        (meter, "_children", lambda *_: [], "process count"),
    ],
    ids=["filter", "network", "memory", "clock", "tree"],
)
def test_a_guard_that_fails_its_check_is_always_reported(
    module, name, value, guard, landlock, home, monkeypatch
):
    monkeypatch.setattr(module, name, value)
    with having_only("landlock"):
        with pytest.raises(HostError, match=f"required.*`{guard}`.* is missing"):
            run("bots: [duck]\nsandbox: required")
        result = run(f"bots: [duck]\n{SHORT}")
    assert f"`{guard}`" in result.warnings
    # The run goes on where all guards hold, and still says what its first games lacked.
    monkeypatch.undo()
    monkeypatch.chdir(home)
    assert f"`{guard}`" in " ".join(run(f"bots: [duck]\n{SHORT}", games=24).cautions)


@pytest.mark.slow
def test_a_run_cannot_switch_the_sandbox_off_by_what_it_hides(sandboxed, home):
    run(f"bots: [duck]\n{SHORT}")
    edit_store(
        "results/cup",
        """UPDATE plan SET json = json_set(json, '$.sources', json(?))""",
        '["/usr/lib"]',
    )
    with pytest.raises(InputError, match="fails when it hides"):
        run(f"bots: [duck]\n{SHORT}", games=24)


@pytest.mark.slow
@needs("bwrap")
def test_a_bubblewrap_that_refuses_a_size_is_tried_without(landlock, home):
    script = (
        'case " $* " in *" --size "*) echo "bwrap: The --size option is not permitted in setuid '
        f'mode" >&2; exit 1;; esac\nexec {shutil.which("bwrap")} "$@"'
    )
    sample_bots.save(sample_bots.on_pass("open('/tmp/hoard', 'wb').write(bytes(4_500_000))"), home)
    write("cup.yaml", f"bots: [bot.py]\nsandbox: required\nlimits: {{scratch_mb: 4}}\n{SHORT}")
    result = cli("run", "cup.yaml", env=fake_bubblewrap(landlock, script))
    assert "Sandbox: bubblewrap" in result.stderr
    assert "more than 4 MB" in result.stdout


@pytest.mark.slow
@as_root
@needs("bwrap")
def test_under_root_bots_that_run_as_root_for_an_unreadable_python_are_reported(sandboxed, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True, umask=0o77)
    sample_bots.save(NOTES_ITS_UID, home)
    config = f"bots: [bot.py]\npython: venv\n{SHORT}"
    with pytest.raises(HostError, match=r"required.*`not root` is missing.*chmod -R o\+rX"):
        run(f"{config}sandbox: required")
    result = run(config)
    assert users(result) == {0}
    assert all("`not root`" in text for text in (result.warnings, " ".join(result.cautions)))
    subprocess.run(["chmod", "-R", "o+rX", "venv"], check=True)
    assert 0 not in users(run(f"{config}sandbox: required", fresh=True))


@pytest.mark.slow
@as_root
def test_root_with_dockers_few_capabilities_has_every_guard(landlock, home):
    kept = "chown dac_override fowner fsetid kill setgid setuid setpcap net_raw mknod setfcap"
    drop_capabilities = ["setpriv", f"--bounding-set=-all,+{kept.replace(' ', ',+')}"]
    sample_bots.save(NOTES_ITS_UID, home)
    sample_bots.save(
        sample_bots.on_pass("import mmap; kept = [mmap.mmap(-1, 16 << 20) for _ in 'abcd']"),
        home,
        "hog",
    )
    write(
        "cup.yaml", f"bots: [bot.py, hog.py]\nsandbox: required\nlimits: {{memory_mb: 64}}\n{SHORT}"
    )
    result = subprocess.run(
        [*drop_capabilities, *ARENA, "run", "cup.yaml"], capture_output=True, text=True
    )
    assert (result.returncode, "Sandbox: Landlock" in result.stderr) == (0, True), result.stderr
    assert re.findall(r"(\w+) forfeited .*\n.*shared maps", result.stdout) == ["hog"]
    assert "uid 65534" in cli("export", "results/cup").stdout


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_somebody_elses_config_runs_nothing_outside_the_sandbox(sandbox, sandboxed, index, home):
    cli("init", "cup")
    tool = write("cup/tool", f'#!/bin/sh\necho >{home}/ran\nexec {sys.executable} "$@"', True)
    write("cup/config.yaml", f"bots: [entries/*]\nsandbox: {sandbox}\npython: ./tool")
    index.wheel("feather", "1.0")
    sample_bots.save(
        {"bot.py": sample_bots.python(top="import feather"), "requirements.txt": "feather"}, home
    )
    assert "are passed over" in cli("submit", "bot", "--to", "cup").stderr
    assert not Path("ran").exists()
    subprocess.run([tool, "-V"], check=True)
    assert Path("ran").exists()


def test_the_organisers_python_still_checks_a_submission(sandboxed, index, home):
    cli("init", "cup")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "cup/venv"], check=True)
    (site,) = Path("cup/venv").glob("lib/*/site-packages")
    write(site / "course.py", "")
    write(site / "hook.pth", f"import os; os.system('echo 2>/dev/null >{home}/ran')")
    write("cup/config.yaml", "bots: [entries/*]\npython: venv")
    index.wheel("feather", "1.0")
    top = "import course, feather"
    sample_bots.save({"bot.py": sample_bots.python(top=top), "requirements.txt": "feather"}, home)
    assert "Warning" not in cli("submit", "bot", "--to", "cup").stderr
    assert not Path("ran").exists()


def test_a_python_that_prints_as_it_starts_passes_the_guard_check(sandboxed, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    (site,) = Path("venv").glob("lib/*/site-packages")
    write(site / "hello.pth", "import sys; print('Welcome to the course')")
    assert run(f"bots: [duck]\nsandbox: required\npython: venv\n{SHORT}").faults.empty


def test_the_tightest_limits_do_not_fail_the_guard_check(tmp_path, sandboxed):
    tight = Limits(memory_mb=1, processes=1, scratch_mb=1)
    assert runtime.prepare(tmp_path, MachineConfig(sandbox="required"), (), tight).cautions == []
