"""Tell whether a bot failed because one of this machine's compilers or runtimes does not work.

macOS has programs called javac, java, cc, c++ and make even where nothing is installed, and they
only print an error. So does a version manager's shim with no version. A bot can print the same
text, so arena tests the program itself by asking for its version.
"""

import re
import shutil
import subprocess
from dataclasses import replace

from arena.common.text import one_line
from arena.entries.diagnosis.symptoms import BUILD, Cause, Symptoms

_VERSION_FLAGS = {
    **dict.fromkeys(["cc", "c++", "gcc", "g++", "clang", "clang++", "make"], "--version"),
    **dict.fromkeys(["rustc", "cargo", "node", "dotnet"], "--version"),
    **dict.fromkeys(["javac", "java"], "-version"),
    "go": "version",
}
# Identifies the broken program when a script or another compiler ran it and relayed its output.
_PROGRAM_BY_OUTPUT = {
    "locate a Java Runtime|No Java runtime present": "java",
    "xcrun: error|xcode-select: |Xcode.* license": "cc",
}
_NOT_FOUND = r"(?m)([\w+]+): (?:command )?not found|^make: ([\w+]+): No such|linker `(\w+)` not"
_COMPILE_ERROR = r":\d+: (?:fatal )?error"
_TIMEOUT_S = 20


def find_unusable_program(s: Symptoms) -> Cause | None:
    """Return the cause if a program that the bot needs is missing or fails by itself."""
    if not s.search_path:
        return None
    # Search only after the last compile error: a script may have fallen back to another compiler.
    missing = replace(s, output=re.split(_COMPILE_ERROR, s.output)[-1]).search(_NOT_FOUND)
    if missing in _VERSION_FLAGS and not shutil.which(missing, path=s.search_path):
        text = f"{missing} is not installed on this machine."
        return Cause(f"{text} {_advice(missing)}", machine_fault=True)
    implied = (name for pattern, name in _PROGRAM_BY_OUTPUT.items() if s.search(pattern))
    for name in dict.fromkeys([s.command[0], *implied]):
        # Test dotnet only for builds: without its SDK, --version fails but built programs run.
        should_test = name in _VERSION_FLAGS and (name != "dotnet" or s.cause == BUILD)
        if should_test and (error := _version_error(name, s.search_path)):
            text = f"This machine's {name} does not work, whatever the bot ({error})."
            return Cause(f"{text} {_advice(name, error)}", machine_fault=True)
    return None


def _version_error(name: str, search_path: str) -> str:
    """Return what the program prints if it fails to give its version."""
    if not (program := shutil.which(name, path=search_path)):
        return ""
    try:
        result = subprocess.run(
            [program, _VERSION_FLAGS[name]], cwd="/", timeout=_TIMEOUT_S, errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
    except (subprocess.SubprocessError, OSError):
        return ""
    if not result.returncode:
        return ""
    return one_line(" ".join(result.stdout.split()), 160) or f"exit code {result.returncode}"


def _advice(name: str, error: str = "") -> str:
    fix = "Install a JDK" if name.startswith("java") else "Install it"
    if re.search("(?i)xcode|xcrun", error):
        fix = "Run `xcode-select --install`"
    return f"{fix}; `arena doctor` lists the languages that work."
