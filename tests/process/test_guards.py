"""Limits that a bot or a build can't slip past, in each sandbox and with no control group."""

import os
import shutil
import time
from pathlib import Path

import psutil
import pytest
import sample_bots
from helpers import needs, play_alone, wait_for
from machines import CONFINED, runtime_of

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.config import lineup
from arena.config.settings import Conditions
from arena.hearts.rules import Rules
from arena.host.entry_installation import admit
from arena.host.os.linux import meter, procfs
from arena.host.workspace import Workspace

TOP = """
import mmap, socket
keep = []

def fill(end):
    end.setblocking(False)
    try:
        while True:
            end.send(bytes(65536))
    except BlockingIOError:
        return end
"""
# Each holds over 64 MB that is in no process's resident memory.
HIDDEN_MEMORY = {
    "shared-maps": """
for _ in range(9):
    keep.append(mmap.mmap(-1, 8 << 20)); keep[-1].write(bytes(8 << 20))
    keep[-1].madvise(mmap.MADV_DONTNEED)""",
    "shrunk-maps": """
for _ in range(9):
    keep.append(mmap.mmap(-1, 8 << 20)); keep[-1].write(bytes(8 << 20)); keep[-1].resize(4096)""",
    "sockets": "for _ in range(170): keep.extend(map(fill, socket.socketpair()))",
    "pipes": """
for _ in range(3):
    if not os.fork():
        for _ in range(450): os.write(os.pipe()[1], bytes(4096))
        time.sleep(5); os._exit(0)
time.sleep(0.3)""",
    "an-orphan": """
if not os.fork():
    os.setsid()
    if not os.fork(): hog = b'x' * (80 << 20); time.sleep(5)
    os._exit(0)
time.sleep(0.4)""",
}
# Only bubblewrap has a network, of the bot's own.
HIDDEN_IN_SOCKETS = {
    "unaccepted": """
keep.append(socket.create_server('\\0own', family=socket.AF_UNIX, backlog=999))
for _ in range(400):
    with socket.socket(socket.AF_UNIX) as end: end.connect('\\0own'); fill(end)""",
    "in-flight": """
keep.extend(socket.socketpair())
for _ in range(4):
    ends = [fill(end) for _ in range(45) for end in socket.socketpair()]
    socket.send_fds(keep[0], [b'x'], [end.fileno() for end in ends]); del ends""",
    "tcp": """
keep.append(socket.create_server(('127.0.0.1', 0), backlog=99))
for _ in range(40): keep.append(fill(socket.create_connection(keep[0].getsockname())))""",
}


def bot_running_once(action):
    return sample_bots.python(f"if m.get('id') == 2: exec({action!r})", TOP)


def fault_causes(source, prepared, folder, **limits):
    record, _ = play_alone(sample_bots.save(source, folder), prepared, move_ms=5000, **limits)
    return [fault.cause for fault in record.faults]


@needs("cc")
def test_a_quick_bot_forfeits_the_game_in_which_it_passes_its_memory(any_runtime, tmp_path):
    grow = "fflush(stdout); static char *volatile more; memset(more = malloc(1 << 19), 1, 1 << 19)"
    record, _ = play_alone(
        sample_bots.save(sample_bots.c(grow), tmp_path), any_runtime, Rules(), memory_mb=16
    )
    assert ([fault.cause for fault in record.faults], record.places[0]) == (["memory"], 4)


@pytest.mark.parametrize("method", HIDDEN_MEMORY)
def test_memory_that_is_not_resident_counts(method, confined, tmp_path):
    (cause,) = fault_causes(
        bot_running_once(HIDDEN_MEMORY[method]), confined, tmp_path, memory_mb=64
    )
    others = {"an-orphan": "memory", "sockets": "unseen_memory", "pipes": "unseen_memory"}
    assert cause == others.get(method, "opaque_maps")


@pytest.mark.slow
@pytest.mark.parametrize("method", [*HIDDEN_MEMORY, *HIDDEN_IN_SOCKETS])
def test_memory_that_is_not_resident_is_no_fault_within_the_limit(
    method, tmp_path, tmp_path_factory
):
    prepared = runtime_of("bubblewrap", tmp_path_factory, groups=False)
    assert (
        fault_causes(
            bot_running_once((HIDDEN_MEMORY | HIDDEN_IN_SOCKETS)[method]), prepared, tmp_path
        )
        == []
    )


# Shared maps take the place of a reservation, so that the total of what is mapped stays the same.
SWAP = """
import ctypes, mmap
call = ctypes.CDLL(None).mmap
call.restype, call.argtypes = ctypes.c_long, [ctypes.c_long] * 6
reserved = call(0, 72 << 20, 0, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)

def swap(fixed=0x10):
    for at in range(reserved, reserved + (72 << 20), 8 << 20):
        assert call(at, 8 << 20, 3, mmap.MAP_SHARED | mmap.MAP_ANON | fixed, -1, 0) == at
"""


@pytest.mark.slow
@pytest.mark.parametrize("then", ["burn(0.6)", "time.sleep(2.1)"], ids=["busy", "quiet"])
def test_maps_that_are_swapped_in_at_the_same_size_count(then, tmp_path, tmp_path_factory):
    prepared = runtime_of("landlock", tmp_path_factory, groups=False)
    source = sample_bots.python(f"if m.get('id') == 2: swap(); {then}", SWAP)
    assert fault_causes(source, prepared, tmp_path, memory_mb=64) == ["opaque_maps"]


def test_a_mapped_file_that_was_closed_does_not_count(tmp_path, tmp_path_factory):
    action = """
import tempfile
for file in tempfile.TemporaryFile(), tempfile.TemporaryFile():
    file.truncate(40 << 20)
    with file, mmap.mmap(file.fileno(), 0): time.sleep(0.1)"""
    prepared = runtime_of("landlock", tmp_path_factory, groups=False)
    assert fault_causes(bot_running_once(action), prepared, tmp_path, scratch_mb=64) == []
    assert fault_causes(bot_running_once(action), prepared, tmp_path, scratch_mb=32) != []


@pytest.mark.parametrize("method", HIDDEN_IN_SOCKETS)
def test_sockets_that_no_descriptor_shows_count(method, tmp_path, tmp_path_factory):
    prepared = runtime_of("bubblewrap", tmp_path_factory, groups=False)
    assert fault_causes(
        bot_running_once(HIDDEN_IN_SOCKETS[method]), prepared, tmp_path, memory_mb=64
    ) == ["unseen_memory"]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["0", "-os.getpgrp()", "os.getppid()"])
@pytest.mark.parametrize("kind", CONFINED[1:])
def test_a_bot_cannot_end_the_process_that_it_is_measured_through(
    kind, target, tmp_path, tmp_path_factory
):
    # libc lets nobody block signal 32, but the kernel lets a process ignore it.
    action = (
        "import ctypes; libc = ctypes.CDLL(None); ignore = (ctypes.c_long * 4)(1)\n"
        "libc.syscall({'x86_64': 13, 'aarch64': 134}[os.uname().machine], 32, ignore, None, 8)\n"
        f"libc.kill({target}, 32); time.sleep(0.01); keep.append(b'x' * (80 << 20))"
    )
    prepared = runtime_of(kind, tmp_path_factory, groups=False)
    assert fault_causes(bot_running_once(action), prepared, tmp_path, memory_mb=64) == ["memory"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "action",
    [
        "for _ in range(18): os.mkdir('x' * 250); os.chdir('x' * 250)\n"
        "keep.append(open('f', 'w')); os.unlink('f')",
        "import ctypes; name = 'x' * 250; file = open(name, 'w+')\n"
        "for _ in range(16000): ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), None)",
    ],
    ids=["long-path", "many-maps"],
)
def test_a_bot_that_breaks_the_meter_forfeits_and_stops_nothing(action, confined, tmp_path):
    assert fault_causes(
        bot_running_once(f"os.chdir(os.environ['TMPDIR'])\n{action}"), confined, tmp_path
    ) == ["hiding"]


@pytest.mark.slow
def test_a_bot_that_starts_programs_is_not_charged_its_memory_twice(any_runtime, tmp_path):
    action = "keep.append(b'x' * (100 << 20))\nfor _ in range(600): subprocess.run(['true'])"
    assert fault_causes(bot_running_once(action), any_runtime, tmp_path, memory_mb=160) == []


def test_a_program_that_cannot_be_read_hides_nothing(confined, tmp_path):
    action = (
        "import shutil; hidden = shutil.copy('/bin/sleep', os.environ['TMPDIR'])\n"
        "os.chmod(hidden, 0o111); subprocess.run([hidden, '0.3'])"
    )
    # Root can look into it all the same.
    assert fault_causes(bot_running_once(action), confined, tmp_path) == ["hiding"] * (
        os.geteuid() != 0
    )


@pytest.mark.parametrize(
    "action",
    [
        "for name in 'abc': open(f'{tmp}/{name}', 'wb').write(bytes(1_500_000))",
        "for _ in 'abc': keep.append(tempfile.TemporaryFile(buffering=0)); "
        "keep[-1].write(bytes(1_500_000))",
        "for name in range(1100): open(f'{tmp}/{name}', 'w').close()",
        "os.mkdir(f'{tmp}/shut', 0o300); open(f'{tmp}/shut/a', 'wb').write(bytes(4_500_000))",
    ],
    ids=["files", "unlinked", "names", "shut"],
)
def test_scratch_space_is_limited_and_ends_with_the_bot(action, confined, tmp_path):
    source = bot_running_once(f"import tempfile; tmp = os.environ['TMPDIR']\n{action}")
    assert fault_causes(source, confined, tmp_path, scratch_mb=4) == ["scratch"]
    assert [*Path(confined.sandbox.sdk).parent.glob("scratch/*")] == []


def test_a_bot_can_use_its_own_files_and_processes_freely(confined, tmp_path):
    action = """
import asyncio, getpass, pathlib, pwd, tempfile
script = pathlib.Path(tempfile.mkdtemp(), 'go')
script.write_text('#!/bin/sh\\nexit 7'); script.chmod(0o700)
assert subprocess.run([script]).returncode == 7
child = subprocess.Popen(['sleep', '9'], start_new_session=True); child.terminate()
assert child.wait() == -signal.SIGTERM
assert subprocess.run(['timeout', '0.05', 'sleep', '9']).returncode == 124
for group_of in (os.getpgid, int):
    child = subprocess.Popen(['sleep', '9'], start_new_session=True)
    os.killpg(group_of(child.pid), signal.SIGKILL)
    assert child.wait() == -signal.SIGKILL
assert subprocess.run(['sh', '-c', 'kill -PIPE $$']).returncode == -signal.SIGPIPE
asyncio.run(asyncio.sleep(0))
mmap.mmap(-1, 16 << 20).write(b'x')
with tempfile.TemporaryFile() as file: os.posix_fallocate(file.fileno(), 0, 9999)
assert pwd.getpwuid(os.getuid()).pw_name == getpass.getuser() and os.getuid()
assert open('/dev/zero', 'rb').read(2) == bytes(2) and open('/proc/self/status').read()
"""
    assert fault_causes(bot_running_once(action), confined, tmp_path) == []


@pytest.mark.parametrize("kind", [*CONFINED, "off"])
@pytest.mark.parametrize("ending", ["pass", "os._exit(3)"], ids=["is-killed", "exits"])
def test_a_detached_child_ends_with_the_bot(kind, ending, tmp_path, tmp_path_factory):
    seconds = f"3.{time.time_ns()}"
    action = (
        f"subprocess.run('setsid sleep {seconds} >/dev/null 2>&1 &', shell=True)\n"
        f"time.sleep(0.1); {ending}"
    )
    causes = fault_causes(bot_running_once(action), runtime_of(kind, tmp_path_factory), tmp_path)
    assert causes == ["exited"] * (ending != "pass")

    def leftover_processes():
        return [p for p in psutil.process_iter(["cmdline"]) if seconds in (p.info["cmdline"] or ())]

    assert leftover_processes() if kind == "off" else wait_for(lambda: not leftover_processes(), 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    [
        "touch pad; fallocate --keep-size -l 400M pad",
        "exec 7>pad; rm pad; head -c 300M /dev/zero >&7; sleep 0.5",
        "for n in 1 2 3; do head -c 100M /dev/zero >$n; done; sleep 0.5; rm 1 2 3",
    ],
    ids=["preallocated", "unlinked", "removed-in-time"],
)
def test_a_build_that_takes_too_much_disk_is_refused_by_name(build, any_runtime, tmp_path):
    source = {"bot.yaml": f"build: sh -c '{build}'\nrun: python b.py", "b.py": sample_bots.python()}
    with pytest.raises(InputError, match=r"(?s)^owl: the build .*(limit of 256 MB|supported)"):
        play_alone(sample_bots.save(source, tmp_path, "owl"), any_runtime)


def test_a_build_cannot_write_an_endless_file(confined, tmp_path):
    build = "truncate -s 514M pad || touch refused; rm pad"
    top = "assert os.path.exists('refused')"
    source = {
        "bot.yaml": f"build: sh -c '{build}'\nrun: python b.py",
        "b.py": sample_bots.python(top=top),
    }
    assert shutil.disk_usage(tmp_path).free > 600 * MB
    assert fault_causes(source, confined, tmp_path) == []


@pytest.mark.parametrize(
    ("top", "advice"),
    [
        ("open('/tmp/log', 'w')", "code 1. A bot can write only to the folder that TMPDIR names"),
        ("import socket; socket.socket()", "allows no sockets"),
        ("subprocess.run(['cat', '/proc/self/statm'], check=True)", "with `exec`"),
        ("import multiprocessing; multiprocessing.Lock()", "no /dev/shm"),
        ("import mmap; mmap.mmap(-1, 300 << 20)", "may have 16 MB"),
    ],
)
def test_a_bot_that_landlock_stops_is_told_what_to_do(top, advice, home, tmp_path_factory):
    prepared = runtime_of("landlock", tmp_path_factory, groups=False)
    workspace = Workspace(home / "w", Conditions(), prepared, 1)
    bots = admit(
        workspace, [lineup.resolve_bot(sample_bots.save(sample_bots.python(top=top), home))]
    )
    assert [advice in failure.reason for failure in workspace.install_and_test(bots)] == [True]


def test_bots_are_measured_on_a_kernel_with_fewer_fields_in_proc(confined, tmp_path, monkeypatch):
    def read(path, original=procfs.read):
        text = b"" if path.endswith("/children") else original(path)
        return text.replace(b"VmSwap", b"Absent").replace(b"VmHWM", b"Absent")

    for module in (meter, procfs):
        monkeypatch.setattr(module, "read", read)
    monkeypatch.setattr(meter, "_lists_children", lambda: False)
    assert fault_causes(
        bot_running_once(HIDDEN_MEMORY["an-orphan"]), confined, tmp_path, memory_mb=64
    ) == ["memory"]
    assert fault_causes(sample_bots.python(), confined, tmp_path, memory_mb=64) == []
