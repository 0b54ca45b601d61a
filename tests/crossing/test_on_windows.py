"""Runs the portable tests and each language's starter on Windows, under Wine."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import wine
from helpers import ROOT, cli, examples, needs, write

# The package, the folder of its programs, and what its installer would set.
TOOLCHAINS = {
    "javascript": ("nodejs", ".", {}),
    "c": ("m2w64-gcc", "Library/mingw-w64/bin", {}),
    "java": ("openjdk", "Library/lib/jvm/bin", {}),
    # Later versions remove files in a way that Wine 8 lacks.
    "go": ("go=1.23", "bin", {"GOROOT": "go"}),
    "csharp": ("dotnet-sdk", "dotnet", {}),
}


@pytest.mark.parametrize("folder", ["unit", "portable", "windows"])
def test_the_tests_for_all_systems_and_for_windows_pass_there(folder, windows):
    args = "-m", "pytest", "-q", "-p", "no:cacheprovider", f"tests/{folder}"
    # The search for positions and expert's training make no system call, so their quick tests
    # are enough here.
    selection = "-k", "not ((test_positions or test_expert) and slow)"
    output = windows.run(windows.python, *args, *selection, cwd=ROOT, CI="true")
    print(output.strip().rpartition("\n")[2])
    assert " passed" in output


def with_tools(language, windows):
    package, programs, folders = TOOLCHAINS[language]
    home = windows.fetch(package)
    return {"path": [home / programs]} | {
        k: wine.to_windows_path(home / v) for k, v in folders.items()
    }


@pytest.mark.parametrize("language", TOOLCHAINS)
def test_a_starter_from_linux_is_built_and_passes_its_check(language, windows, home):
    cli("new", "owl", "--lang", language)
    output = windows.arena("check", "owl", **with_tools(language, windows))
    assert "owl is ready to play" in output


@needs("x86_64-w64-mingw32-g++")
def test_the_cpp_starter_plays_as_a_program_for_windows(windows, home):
    """conda-forge's compiler for Windows is too old for it, so it is built from outside."""
    cli("new", "owl", "--lang", "cpp")
    write("owl/more.cpp", '#include "arena.hpp"\n')
    flags = "-O2", "-std=c++20", "-static", "-o", "bot"
    wine.call("x86_64-w64-mingw32-g++", *flags, "bot.cpp", "more.cpp", cwd="owl")
    write("owl/bot.yaml", "run: ./bot\n")
    assert "owl is ready to play" in windows.arena("check", "owl")


def test_gcc_replaces_a_missing_cc_and_a_crash_is_named(windows, home):
    tools = windows.fetch("m2w64-gcc")
    shutil.copytree(tools, "gcc", copy_function=lambda a, b: Path(b).symlink_to(a))
    Path("gcc/Library/mingw-w64/bin/cc.exe").unlink()
    write("owl/bot.c", "int main(void) { return *(volatile int *)0; }")
    output = windows.arena("check", "owl", code=1, path=["gcc/Library/mingw-w64/bin"])
    assert "was killed by STATUS_ACCESS_VIOLATION" in output
    assert "bad pointer" in output


def test_a_class_path_from_linux_finds_its_classes(windows, home):
    cli("new", "owl", "--lang", "java")
    write("owl/bot.yaml", "build: javac -d out Bot.java Arena.java\nrun: java -cp lib:out Bot\n")
    assert "ready to play" in windows.arena("check", "owl", **with_tools("java", windows))


@needs("pwsh")
def test_the_commands_for_entrants_work_in_powershell(windows, home):
    """PowerShell for Windows does not start under Wine, so the one for Linux reads them."""
    cli("init", "cup")
    (commands,) = examples(home / "cup/ENTRANTS.md", "sh")
    (set_up,) = examples(home / "cup/ENTRANTS.md", "powershell")
    (in_readme,) = examples("README.md", "powershell")
    assert re.sub(" +#.*", "", in_readme).startswith(set_up)
    script = f"""
        $ErrorActionPreference, $PSNativeCommandUseErrorActionPreference = 'Stop', $true
        $env:Path = $env:WINEPATH
        Set-Location '{windows.venv.parent}'
        {set_up.splitlines()[1]}
        $env:WINEPATH = "Z:$env:Path"
        function arena {{ '' | wine arena.exe @args 2>&1 | Write-Output }}
        Set-Location '{home / "cup"}'
        {commands}
    """
    environment = windows.environment | {
        "WINEPATH": ";".join(map(wine.to_windows_path, windows.path[1:]))
    }
    args = "pwsh", "-NoProfile", "-NonInteractive", "-File", write("steps.ps1", script)
    result = subprocess.run(args, env=environment, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "WSL 2" in result.stdout
    assert Path("cup/entries/pick-a-name.zip").exists()
