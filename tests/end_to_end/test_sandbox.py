"""A nosy bot tries the doors of a run that the test has set up, with and without the sandbox."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
import zoo
from helpers import PROGRAMS, ROOT, cli, needs, play_alone, run, write

from arena import api
from arena.entries.languages import LANGUAGES

NOSY = """
import fcntl, socket

def read(path):
    assert open(path, 'rb').read()

def leftovers():
    path = os.path.join(os.environ.get('TMPDIR', '/tmp'), 'left-behind')
    found = os.path.exists(path)
    open(path, 'w').close()
    assert found

def leave_core():
    os.sched_setaffinity(0, range(os.cpu_count()))
    assert len(os.sched_getaffinity(0)) > 1 or os.cpu_count() == 1 and os.getppid() > 1

def lock():
    with open(__file__) as one, open(__file__) as other:
        fcntl.flock(one, fcntl.LOCK_SH)
        try:
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
    assert False

def opened(o):
    doors = {
        'beside_config': lambda: read(o['home'] + '/secret.txt'),
        'config': lambda: read(o['home'] + '/cup.yaml'),
        'results': lambda: read(o['home'] + '/results/cup/bots/duck/duck_bot.py'),
        'write_outside': lambda: open(o['home'] + '/graffiti', 'w').close(),
        'write_own_folder': lambda: open('graffiti', 'w').close(),
        'listener': lambda: socket.create_connection(('127.0.0.1', o['port']), 2).close(),
        'leftovers': leftovers,
        'environment': lambda: os.environ['TEST_SECRET'],
        'see_tester': lambda: read(f"/proc/{o['pid']}/stat"),
        'leave_core': leave_core,
        'lock': lock,
    }
    for name, door in doors.items():
        try:
            door()
            yield name
        except (OSError, AssertionError, KeyError):
            pass
"""
DOORS = set(
    "beside_config config results write_outside write_own_folder listener leftovers environment "
    "see_tester leave_core lock".split()
)
REPORT = "if kind == 'hello': seen = ' '.join(opened(m['options']))\nreply['note'] = f'[{seen}]'"


def doors_opened(home, mode, arena, extra="", **options):
    write(home / "secret.txt", "the answers")
    zoo.save(zoo.python(REPORT, NOSY), home, "nosy")
    with socket.create_server(("127.0.0.1", 0), backlog=99) as listener:
        asked = {"home": str(home), "port": listener.getsockname()[1], "pid": os.getpid()}
        bots = f"[{{path: nosy.py, options: {json.dumps(asked)}}}, duck]"
        config = f"bots: {bots}\nsandbox: {mode}\ngames_per_bot: 1\nrules: {{target: 1}}\n{extra}"
        write(home / "cup.yaml", config)
        environment = (
            os.environ | {"TEST_SECRET": "1", "TMPDIR": str(home)} | options.pop("env", {})
        )
        done = subprocess.run(
            [*arena, "run", "cup.yaml", "-j", "1"],
            cwd=home,
            env=environment,
            capture_output=True,
            **options,
        )
    assert done.returncode == 0, done.stderr
    result = api.load(home / "results" / "cup")
    assert result.faults.empty
    notes = {note["note"] for game in result.records() for note in game["notes"]}
    reports = [note.strip("[]").split() for note in notes if note.startswith("[")]
    assert reports
    return set().union(*reports)


@pytest.mark.parametrize(("mode", "expected"), [("required", set()), ("off", DOORS)])
def test_the_sandbox_shuts_the_doors_that_are_open_without_it(mode, expected, sandboxed, tmp_path):
    assert doors_opened(tmp_path, mode, [sys.executable, "-m", "arena"]) == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="the test above already runs as an ordinary user")
@pytest.mark.parametrize(("mode", "expected"), [("required", set()), ("off", DOORS)])
def test_the_same_holds_for_an_ordinary_user(mode, expected, sandboxed):
    # Root's own Python may lie where nobody else can reach it.
    python = shutil.which("python{}.{}".format(*sys.version_info), path="/usr/bin")
    with tempfile.TemporaryDirectory() as folder:
        site, home = Path(folder, "site"), Path(folder, "home")
        Path(folder).chmod(0o755)
        packages = sysconfig.get_paths()["purelib"]
        if subprocess.run(["cp", "-al", packages, site], capture_output=True).returncode:
            shutil.rmtree(site, ignore_errors=True)
            shutil.copytree(packages, site)
        for name in ("arena", "bots"):
            shutil.copytree(ROOT / name, Path(folder, "code", name))
        home.mkdir()
        os.chown(home, 65534, 65534)
        environment = {
            "PYTHONPATH": f"{folder}/code:{site}",
            "PATH": "/usr/bin:/bin",
            "HOME": str(home),
        }
        user = {"user": 65534, "group": 65534, "extra_groups": [], "env": environment}
        assert (
            doors_opened(home, mode, [python or sys.executable, "-m", "arena"], **user) == expected
        )


def test_config_and_results_stay_hidden_inside_a_mount(sandboxed, tmp_path):
    tmp_path.chmod(0o755)
    opened = doors_opened(tmp_path, "required", [sys.executable, "-m", "arena"], "mounts: [.]")
    assert opened == {"beside_config"}


def test_what_lies_beside_the_runtime_stays_hidden(sandboxed, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    arena = [sys.executable, "-m", "arena"]
    assert doors_opened(tmp_path, "required", arena, "python: bin/python") == set()


def test_a_folder_entry_does_not_take_the_config_or_results_with_it(sandboxed, home):
    write("bot.yaml", "name: here\nrun: python b.py")
    write("b.py", zoo.python())
    result = run("bots: [.]\ngames_per_bot: 1\nrules: {target: 1}")
    assert sorted(os.listdir(result.folder / "bots" / "here")) == ["b.py", "bot.yaml"]


def test_a_build_is_sandboxed_too(equipped, tmp_path):
    secret = write(tmp_path / "secret.txt", "the answers")
    source = {
        "bot.yaml": f"build: sh -c 'cat {secret} > loot; true'\nrun: python b.py",
        "b.py": zoo.python(top="print(open('loot').read())"),
    }
    _, log = play_alone(zoo.save(source, tmp_path), equipped)
    assert ("the answers" in log) == bool(equipped.unsandboxed)


def test_with_no_bubblewrap_auto_warns_and_required_refuses(home):
    bare = os.environ | {"PATH": str(home)}
    write("cup.yaml", "bots: [duck]\ngames_per_bot: 1\nrules: {target: 1}")
    result = cli("run", "cup.yaml", env=bare)
    assert "no sandbox" in result.stderr
    assert "no sandbox" in result.stdout
    assert "no sandbox" in Path("results/cup/report.html").read_text()
    write("strict.yaml", "bots: [duck]\nsandbox: required")
    assert "apt install bubblewrap" in cli("run", "strict.yaml", env=bare, code=1).stderr
    assert not Path("results/strict").exists()
    assert "apt install bubblewrap" in cli("doctor", env=bare).stdout


def test_doctor_passes_on_what_a_refused_bubblewrap_says(home):
    refusal = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1"
    write("bwrap", f'#!/bin/sh\n[ "$1" = --version ] && echo 0.8.0 && exit\n{refusal}', True)
    said = cli("doctor", env=os.environ | {"PATH": str(home)}).stdout
    assert "No permissions" in said
    assert re.search("seccomp=unconfined|sysctl", said)
    assert "The sandbox works" not in said


@pytest.mark.slow
@needs(*PROGRAMS)
def test_doctor_finds_the_sandbox_and_the_languages(sandboxed):
    said = cli("doctor").stdout
    assert "The sandbox works" in said
    assert [each.title for each in LANGUAGES] == re.findall(r"(?m)^yes +(\S+) *$", said)


def test_other_entries_stay_hidden_inside_a_mount_however_the_bot_is_run(sandboxed, home):
    home.chmod(0o755)
    secrets = [str(zoo.save(zoo.python(), home / folder)) for folder in ("class", "replaced")]
    write("shown.txt", "x")
    source = zoo.python(
        top=f"assert open('{home}/shown.txt').read()\n"
        f"assert not subprocess.run(['cat', *{secrets}], capture_output=True).stdout"
    )
    zoo.save(source, home, "nosy")
    common = "mounts: [.]\nrules: {target: 1}\ngames_per_bot: 1\n"
    config = f"bots: [nosy.py, class/*]\n{common}"
    assert run(config).faults.empty
    assert run(config, frozen=True, games=24).faults.empty
    assert run(f"final: {{of: results/cup, top: 4}}\n{common}", out="final").faults.empty
    cli("check", "nosy.py", "class/bot.py", "--config", "cup.yaml")
