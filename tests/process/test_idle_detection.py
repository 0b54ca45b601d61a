"""Waiting for a bot to finish with `game_end`, on the meter of systems other than Linux."""

import shutil
import subprocess
from ctypes import CDLL

import psutil
import pytest
import sample_bots
from helpers import needs, play_alone, write

from arena.host.os import macos, psutil_fallback
from arena.host.process import Process

# macOS's call, with its structure, answered from Linux's /proc for a process of one thread.
LIBPROC = r"""
#include <stdint.h>
#include <stdio.h>
struct info { uint64_t sizes[2], times[4]; int32_t counts[9], threads, running, priority; };
int proc_pidinfo(int pid, int flavor, uint64_t argument, struct info *info, int size) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = flavor == 4 && size == sizeof *info ? fopen(path, "r") : NULL;
    if (!file) return 0;
    int found = fscanf(file, "%*d %*s %c", &state);
    fclose(file);
    *info = (struct info){.threads = 1, .running = found == 1 && state == 'R', .priority = 31};
    return size;
}
"""


@pytest.fixture(params=["psutil", pytest.param("macos", marks=needs("cc"))])
def portable_meter(request, monkeypatch, tmp_path):
    monkeypatch.setattr("arena.host.process.Meter", psutil_fallback.Meter)
    if request.param == "macos":
        source, library = write(tmp_path / "libproc.c", LIBPROC), tmp_path / "libproc.so"
        subprocess.run([shutil.which("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
        monkeypatch.setattr(macos, "_libproc", lambda: CDLL(str(library)))
        monkeypatch.setattr(psutil_fallback, "_MACOS", True)
        monkeypatch.setattr(psutil.Process, "status", lambda process: psutil.STATUS_RUNNING)


def test_a_bot_is_idle_once_it_has_finished(portable_meter, unsandboxed, tmp_path, monkeypatch):
    answers = []

    def is_idle(process, original=Process.is_idle):
        answers.append(original(process))
        return answers[-1]

    monkeypatch.setattr(Process, "is_idle", is_idle)
    source = sample_bots.python("if kind == 'game_end': burn(0.02); print('the end')")
    assert play_alone(sample_bots.save(source, tmp_path), unsandboxed, games=5)[1] == "the end\n"
    assert answers.count(True) == 5 < len(answers)
