"""A drive that lacks a feature either works or is named.

A preloaded library simulates the drive.
"""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, csv_files, needs, run, unpack, write
from msgspec.structs import replace

from arena import api
from arena.store.run_database import RunStore

pytestmark = [needs("cc"), pytest.mark.skipif(sys.platform != "linux", reason="needs LD_PRELOAD")]

CONFIG = "bots: [duck, random]\nseed: s\ngames_per_bot: 8\nrules: {target: 1}\nsandbox: off"
SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fails(const char *what, int fd) {
    char link[64], path[4096] = "";
    const char *code = getenv(what), *drive = getenv("DRIVE");
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!code || readlink(link, path, sizeof path - 1) < 0) return 0;
    if (strncmp(path, drive, strlen(drive))) return 0;
    errno = atoi(code);
    return 1;
}
int flock(int fd, int how) {
    int reading = (REAL(fcntl64)(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    if (fails("FLOCK", fd) || (reading && fails("FLOCK_READ_ONLY", fd))) return -1;
    return REAL(flock)(fd, how);
}
int fcntl64(int fd, int command, ...) {
    va_list more;
    va_start(more, command);
    void *argument = va_arg(more, void *);
    va_end(more);
    int locks = command == F_SETLK || command == F_SETLKW || command == F_GETLK;
    return locks && fails("FCNTL", fd) ? -1 : REAL(fcntl64)(fd, command, argument);
}
/* What a SQLite that was built for an older glibc calls, as conda's is. */
int fcntl(int fd, int command, ...) __attribute__((alias("fcntl64")));
void *mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset) {
    if (flags & MAP_SHARED && fails("MMAP", fd)) return MAP_FAILED;
    return REAL(mmap64)(at, size, access, flags, fd, offset);
}
ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
    return fails("PWRITE", fd) ? -1 : REAL(pwrite64)(fd, data, size, offset);
}
"""
NO_LOCKS = {"FLOCK": "ENOLCK", "FCNTL": "ENOLCK"}


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    source = write(tmp_path_factory.mktemp("shim") / "shim.c", SHIM)
    library = source.with_suffix(".so")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


@pytest.fixture
def on_drive(shim, home):
    """Return a function that runs a command while the named calls fail for files in `drive/`."""
    write("cup.yaml", CONFIG)

    def command(args, failing, code=0):
        environment = {call: str(getattr(errno, name)) for call, name in failing.items()}
        environment |= {"LD_PRELOAD": str(shim), "DRIVE": str(home.resolve() / "drive")}
        result = cli(*args.split(), code=code, env=os.environ | environment)
        return result.stdout + result.stderr

    return command


def killed_run():
    """Leave a killed run whose plan has a new name that is only in the write-ahead log."""
    unpack("format-2", "sample")
    with RunStore(Path("sample/cup"), write=True) as store:
        store.replace_plan(replace(store.plan, name="renamed"))
        shutil.copytree("sample/cup", "drive/cup")


@pytest.mark.slow
def test_a_run_needs_no_shared_memory_and_no_lock_on_a_read_only_descriptor(on_drive):
    on_drive("run cup.yaml --out drive/cup", {"MMAP": "ENODEV", "FLOCK_READ_ONLY": "EBADF"})
    assert [path.name for path in Path("drive/cup").glob("run.*")] == ["run.sqlite"]
    assert csv_files("drive/cup") == csv_files(run(CONFIG).folder)


def test_a_killed_run_is_read_whole_with_no_shared_memory(on_drive):
    killed_run()
    assert "renamed, game 1" in on_drive("replay drive/cup 1", {"MMAP": "ENODEV"})


@pytest.mark.parametrize("failing", [NO_LOCKS, {"FLOCK": "ENOSYS"}, {"FCNTL": "ENOLCK"}], ids=str)
def test_no_run_begins_with_no_locks(on_drive, failing):
    output = on_drive("run cup.yaml --out drive/cup", failing, code=1)
    assert "drive/cup is on a drive that can't lock files" in output
    assert "--out" in output
    assert "Copying" not in output


@pytest.mark.slow
@pytest.mark.parametrize(("command", "code"), [("report", "ENOLCK"), ("verify", "ENOSYS")])
def test_a_cleanly_closed_run_is_read_with_no_locks(on_drive, command, code):
    unpack("format-2", "drive")
    output = on_drive(f"{command} drive/cup", dict.fromkeys(NO_LOCKS, code))
    assert {"report": "Report: ", "verify": "Verified 12 of 12"}[command] in output


def test_a_killed_run_is_not_read_in_part_with_no_locks(on_drive):
    killed_run()
    assert "can't lock files" in on_drive("replay drive/cup 1", NO_LOCKS, code=1)
    assert api.load("drive/cup").name == "renamed"


@pytest.mark.slow
@pytest.mark.parametrize(("code", "cause"), [("EIO", "its drive refused"), ("ENOSPC", "is full")])
def test_only_a_full_disk_is_called_full(on_drive, code, cause):
    output = on_drive("run cup.yaml --out drive/cup", {"PWRITE": code}, code=1)
    assert cause in output
    assert ("full" in output) == (code == "ENOSPC")


def test_an_entry_is_filed_with_no_locks(on_drive, home):
    cli("init", "drive/cup")
    sample_bots.save(sample_bots.python(), home, "owl")
    on_drive("submit owl.py --to drive/cup", NO_LOCKS)
    assert Path("drive/cup/entries/owl.zip").is_file()


@pytest.mark.slow
def test_a_package_cache_with_no_locks_is_named(on_drive, index, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "drive"))
    index.wheel("feather", "1.0")
    sample_bots.save(
        {"bot.py": sample_bots.python(top="import feather"), "requirements.txt": "feather"}, home
    )
    assert "Set XDG_CACHE_HOME to a local folder" in on_drive("check bot", NO_LOCKS, code=1)
