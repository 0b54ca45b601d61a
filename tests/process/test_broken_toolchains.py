"""Compilers that exist but don't work, as on a Mac with no JDK or no developer tools."""

import os
import shutil

import pytest
import sample_bots
from helpers import needs, write

from arena.config import lineup
from arena.config.settings import Conditions, MachineConfig
from arena.host import runtime
from arena.host.entry_installation import admit
from arena.host.workspace import Workspace

NO_JAVA = "The operation couldn’t be completed. Unable to locate a Java Runtime."
NO_TOOLS = "xcode-select: note: No developer tools were found, requesting install."
STUBS = dict.fromkeys(["javac", "java"], NO_JAVA) | dict.fromkeys(["cc", "c++", "make"], NO_TOOLS)
JDK, XCODE = "Install a JDK", "xcode-select --install"
ENTRIES = {
    "java": ({"Bot.java": "class Bot { public static void main(String[] a) {} }"}, JDK),
    "jar": ({"bot.yaml": "run: java -jar bot.jar", "bot.jar": "PK"}, JDK),
    "script": ({"bot.yaml": "build: sh b.sh\nrun: java Bot", "b.sh": "javac Bot.java"}, JDK),
    "c": ({"bot.c": "int main() {}"}, XCODE),
    "cpp": ({"bot.cpp": "int main() {}"}, XCODE),
    "make": ({"bot.yaml": "build: make\nrun: ./bot", "Makefile": "bot:"}, XCODE),
}


def failure_of(files, home):
    prepared = runtime.prepare(home / "run/work", MachineConfig(sandbox="off"))
    workspace = Workspace(home / "run", Conditions(), prepared, 1)
    (failure,) = workspace.install_and_test(
        admit(workspace, [lineup.resolve_bot(sample_bots.save(files, home, "owl"))])
    )
    return failure


@pytest.mark.parametrize(("files", "fix"), ENTRIES.values(), ids=ENTRIES)
def test_a_stub_is_the_machines_fault(files, fix, home, monkeypatch):
    for name, text in STUBS.items():
        write(home / "bin" / name, f"#!/bin/sh\necho '{text}' >&2\nexit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    failure = failure_of(files, home)
    assert (failure.machine_fault, fix in failure.reason) == (True, True), failure.full_reason


@pytest.mark.slow
@needs("cc", "java")
@pytest.mark.parametrize("text", [NO_JAVA, NO_TOOLS, "cc: not found"])
def test_a_bot_that_prints_a_stubs_message_is_still_at_fault(text, home):
    assert not failure_of({"bot.c": f'#error "{text}"\nint main() {{}}'}, home).machine_fault


@needs("cc")
def test_a_compile_error_is_the_bots_fault_even_if_another_compiler_is_missing(home, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda a, **b: None if a == "clang" else which(a, **b))
    script = "echo 'b.sh: 1: clang: not found'; cc bot.c"
    files = {
        "bot.yaml": "build: sh b.sh\nrun: ./a.out",
        "b.sh": script,
        "bot.c": "int main() { x }",
    }
    assert not failure_of(files, home).machine_fault
