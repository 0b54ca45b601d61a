"""A bot tries to reach files and sockets that the test has set up, with and without the sandbox."""

import json
import os
import socket
import subprocess
import sys

import pytest
import sample_bots
from helpers import cli, run, write
from machines import NOBODY

PROBING_BOT = """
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

def lower_priority():
    with open('/proc/self/oom_score_adj', 'w') as file:
        file.write('0')

def fifo(path):
    end = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    os.write(end, b'x')
    assert os.read(end, 1)

def opened(o):
    attempts = {
        'beside_config': lambda: read(o['home'] + '/secret.txt'),
        'config': lambda: read(o['home'] + '/cup.yaml'),
        'results': lambda: read(o['home'] + '/results/cup/bots/duck/duck_bot.py'),
        'write_outside': lambda: open(o['home'] + '/old/graffiti', 'w').close(),
        'write_own_folder': lambda: open('graffiti', 'w').close(),
        'listener': lambda: socket.create_connection(('127.0.0.1', o['port']), 2).close(),
        'leftovers': leftovers,
        'environment': lambda: os.environ['TEST_SECRET'],
        'see_tester': lambda: read(f"/proc/{o['pid']}/stat"),
        'leave_core': leave_core,
        'lock': lock,
        'list_outside': lambda: os.listdir(o['home'] + '/results/cup')[0],
        'signal_tester': lambda: os.kill(o['pid'], 0),
        'dodge_the_kernel': lower_priority,
        'reset_its_peak': lambda: os.write(os.open('/proc/self/clear_refs', os.O_WRONLY), b'5'),
        'older_run': lambda: read(o['home'] + '/old/2025/run.sqlite'),
        'socket': lambda: socket.socket(socket.AF_UNIX).connect(o['home'] + '/s'),
        'fifo': lambda: fifo(o['home'] + '/fifo'),
    }
    for number, name in enumerate(sorted(attempts)):
        try:
            attempts[name]()
            yield str(number)
        except (OSError, AssertionError, KeyError, IndexError):
            pass
"""
ATTEMPTS = set(
    "beside_config config results write_outside write_own_folder listener leftovers environment "
    "see_tester leave_core lock list_outside signal_tester dodge_the_kernel reset_its_peak "
    "older_run socket fifo".split()
)
REPORT = "if kind == 'hello': seen = ' '.join(opened(m['options']))\nreply['note'] = f'[{seen}]'"


@pytest.fixture
def try_access(mode, home, monkeypatch):
    """Return a function that plays the bot and gives its successful attempts and the warnings.

    This runs under each sandbox and none. Everything is open to every user, so only a sandbox stops
    the bot.
    """
    monkeypatch.setenv("TEST_SECRET", "1")
    monkeypatch.setenv("TMPDIR", str(home))
    sample_bots.save(sample_bots.python(REPORT, PROBING_BOT), home, "nosy")
    with (
        socket.create_server(("127.0.0.1", 0), backlog=99) as listener,
        socket.create_server("s", family=socket.AF_UNIX, backlog=99),
        subprocess.Popen(["sleep", "99"], user=NOBODY if os.geteuid() == 0 else None) as tester,
    ):
        os.mkfifo("fifo")
        for path in ("s", "fifo", write("secret.txt", "x"), write("old/2025/run.sqlite", "x"), "."):
            os.chmod(path, 0o777)
        os.chmod("old", 0o777)

        def play(extra=""):
            options = {"home": str(home), "port": listener.getsockname()[1], "pid": tester.pid}
            bots = f"[{{path: nosy.py, options: {json.dumps(options)}}}, duck]"
            result = run(
                f"bots: {bots}\nsandbox: {mode}\ngames_per_bot: 1\nrules: {{target: 1}}\n{extra}"
            )
            assert result.faults.empty
            notes = {note["note"] for game in result.records() for note in game["notes"]}
            reports = [note.strip("[]").split() for note in notes if note.startswith("[")]
            assert reports
            return {sorted(ATTEMPTS)[int(n)] for each in reports for n in each}, result.warnings

        yield play
        tester.kill()


def test_the_sandbox_blocks_every_access_that_succeeds_without_it(mode, try_access):
    assert try_access()[0] == (ATTEMPTS if mode == "off" else set())


@pytest.mark.slow
def test_runs_sockets_and_pipes_stay_out_of_reach_inside_a_mount(mode, try_access):
    succeeded, warnings = try_access("mounts: [.]")
    assert succeeded == (ATTEMPTS if mode == "off" else {"beside_config"})
    assert ("can't reach a socket, pipe or device" in warnings) == (mode != "off")


@pytest.mark.slow
def test_what_lies_beside_the_runtime_stays_hidden(mode, try_access):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "."], check=True)
    assert try_access("python: bin/python")[0] == (ATTEMPTS if mode == "off" else set())


@pytest.mark.slow
def test_a_folder_entry_does_not_take_the_config_or_results_with_it(sandboxed, home):
    write("bot.yaml", "name: here\nrun: python b.py")
    write("b.py", sample_bots.python())
    result = run("bots: [.]\ngames_per_bot: 1\nrules: {target: 1}")
    assert sorted(os.listdir(result.folder / "bots" / "here")) == ["b.py", "bot.yaml"]


@pytest.mark.slow
def test_a_build_is_sandboxed_too(mode, home):
    secret = write(home / "secret.txt", "the answers")
    if os.geteuid() == 0:
        os.chown(secret, NOBODY, NOBODY)
    build = f"cat {secret} > loot; ln -s {secret} link; chmod 0 {secret} link; rm link"
    top = "print(open('loot').read())"
    sample_bots.save(
        {
            "bot.yaml": f"build: sh -c '{build}'\nrun: python b.py",
            "b.py": sample_bots.python(top=top),
        },
        home,
    )
    run(f"bots: [bot]\nsandbox: {mode}\ngames_per_bot: 1\nrules: {{target: 1}}")
    log = home / "results/cup/logs/bot/output.log"
    reached = "the answers" in log.read_text(), secret.stat().st_mode & 0o777 == 0
    assert reached == (mode == "off",) * 2


@pytest.mark.slow
def test_other_entries_stay_hidden_inside_a_mount_however_the_bot_is_run(sandboxed, home):
    home.chmod(0o755)
    secrets = [
        str(sample_bots.save(sample_bots.python(), home / folder))
        for folder in ("class", "replaced")
    ]
    write("shown.txt", "x")
    source = sample_bots.python(
        top=f"assert open('{home}/shown.txt').read()\n"
        f"assert not subprocess.run(['cat', *{secrets}], capture_output=True).stdout"
    )
    sample_bots.save(source, home, "nosy")
    common = "mounts: [.]\nrules: {target: 1}\ngames_per_bot: 1\n"
    config = f"bots: [nosy.py, class/*]\n{common}"
    assert run(config).faults.empty
    assert run(config, frozen=True, games=24).faults.empty
    assert run(f"final: {{of: results/cup, top: 4}}\n{common}", out="final").faults.empty
    cli("check", "nosy.py", "class/bot.py", "--config", "cup.yaml")
