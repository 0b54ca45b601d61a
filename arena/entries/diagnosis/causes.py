"""The causes that arena can tell. The first that fits is the answer."""

import os
import platform
import posixpath
import re
import shutil
import sys
from collections.abc import Callable

from arena.common.errors import did_you_mean
from arena.common.guards import Guard
from arena.common.text import one_line
from arena.entries.diagnosis.file_name_encodings import misencoded_name
from arena.entries.diagnosis.symptoms import BUILD, UNSTARTED, Cause, Symptoms
from arena.entries.diagnosis.toolchains import unusable_program
from arena.entries.languages import LANGUAGES, USUAL_COMMANDS, of_script
from arena.entries.requirements import PACKAGE_OF

_Rule = Callable[[Symptoms], Cause | str | None]
_RULES: list[_Rule] = []

_SOURCE = "Hand in the source, which is built here."
_PLAIN_TEXT = "Save it as plain text in UTF-8, with a code editor."
_OWN_SPACE = (
    "A bot can write only to the folder that TMPDIR names, which is not /tmp on every machine. To "
    "log, print to stderr."
)
_PROCESSORS = {3: "i686", 40: "armv7l", 62: "x86_64", 183: "aarch64", 243: "riscv64"}
# How a source file starts, or what it holds, when it is not what it is meant to be.
_BY_SOURCE = {
    rb"\A(\xff\xfe|\xfe\xff)": f"is in UTF-16, as PowerShell's > writes it. {_PLAIN_TEXT}",
    rb"\A(\{\\rtf|PK\x03\x04|%PDF)": f"is a document under a program's name. {_PLAIN_TEXT}",
    rb'\A\{\s*"(cells|nbformat)"': "is a notebook under another name. Export it as a .py file.",
    rb"(?i)\A\s*<(!doctype )?html": "is a web page. Download the raw file, and hand that in.",
}
# What sound code may hold too, in a comment or a text.
_BY_BAD_SYNTAX = {
    rb"(?m)^<<<<<<< ": "holds git's marks of a merge conflict. Resolve the conflict.",
    rb"(?m)^```": "holds ``` from the page that it was copied from. Remove those lines.",
    rb"(?m)^(!pip|%pip|%%\w|get_ipython\(|(from|import) google\.colab)": "holds lines that only a "
    "notebook runs, such as !pip. Remove them, and list packages in requirements.txt.",
}
_BY_OUTPUT = {
    "CMakeCache.txt.* is different|CMakeCache.txt.*does not match": "A CMakeCache.txt from "
    "another machine came along. Delete the local build folder, and hand in the rest.",
    r"invalid go version|requires go >=|module requires Go|feature `edition20|lock file version"
    "|UnsupportedClassVersionError|NETSDK1045|requires rustc": "It asks for a later version of "
    "its language than this machine has. Lower that in its project file, or ask for an upgrade.",
    "error while loading shared libraries|GLIBC(XX)?_[\\d.]+' not found": "The program was built "
    f"for another Linux, whose libraries this one lacks. {_SOURCE}",
    "Missing parentheses in call to 'print'": "It is in Python 2, and bots run on Python 3.",
    "Non-UTF-8 code|SyntaxError.*'utf-8' codec": f"A source file is not UTF-8. {_PLAIN_TEXT}",
    "(reference to|of function) .(WinMain|getline)": "Windows has no getline() and links no weak "
    "main(). If that is in the starter's arena.h or arena.hpp, take that file from `arena new`.",
    r"linker `link\.exe` not found": "Rust on Windows needs the C++ Build Tools of Visual Studio, "
    "which rustup offers to install.",
    "undefined reference to": "A function is in none of the files that are built. Name every "
    "source file in the `build` line of bot.yaml.",
    "MSB3644": "Its project is for the .NET Framework, which only Windows has. Make a project for "
    ".NET, as `arena new --lang csharp` does.",
    r"Cannot find (module|package) '[@\w]": "arena installs no npm packages. Hand in node_modules.",
    r"\AHello,? [wW]orld!?\Z": "What ran is a new project's Hello World. Remove that file.",
    "attempted relative import": "A script can't use `from . import`. Import its files by name.",
    "Read-only file system": _OWN_SPACE,
    "fallocate failed": "A sandbox lets no program reserve disk space. Write the file instead.",
    r"mmap\(-1.*\n.*\n?.*Cannot allocate memory": "Here a shared map with no file may have 16 MB. "
    "Use a bytearray, or MAP_PRIVATE.",
    "EOF when reading a line": "A bot has no keyboard, so it can't call input(). Stdin "
    "carries arena's messages.",
    "no display name|No available video device|HeadlessException": "A bot has no screen. Leave "
    "out the windows.",
    "Found no NVIDIA driver|on a CUDA device|not compiled with CUDA": "A bot has no GPU. Load the "
    "model on the CPU.",
}
# The first that fits is the answer.
_UNDER_LANDLOCK = {
    "Failed to create CoreCLR|uv_resident_set_memory|/proc/self": "In this machine's sandbox only "
    "a bot's first process can read /proc/self. In a script, start the bot with `exec`.",
    r"SemLock\(": "This machine's sandbox has no /dev/shm for multiprocessing. A bot has one "
    "core, so use a plain loop or `map`.",
    r"(?is)socket.*(Permission denied|EACCES)|(listen|connect) EACCES": "This machine's sandbox "
    "allows no sockets. A bot talks only through stdin and stdout.",
    "Permission denied|EACCES": _OWN_SPACE,
}
_NO_NETWORK = (
    "name resolution|Network is unreachable|Could not resolve host|UnknownHost|EAI_AGAIN|ENOTCACHED"
    "|No matching distribution|No module named pip|GOPROXY=off|missing go.sum|no required module"
    "|offline mode|--offline was specified|NU1301|Could not transfer artifact|dial tcp"
)
_NO_FILE = (
    r"No such file or directory: ['\"]([^'\"\n]+)|open ['\"]([^'\"\n]+)['\"]|NotFoundException: "
    r"(\S+) \(|NotFoundError: (\S+) not found|find module '([./][^'\n]+)'"
    r"|error: (\S+): No such file"
    r"|open (\S+): no such file|Could not find file '([^'\n]+)'|can't open file '([^'\n]+)'"
    r"|file not found: (\S+)"
)
_NO_START = "Permission denied|EACCES|failed to map segment"
_NO_MODULE = r"No module named '([\w.]+)'"
_NO_IMPORT = "ModuleNotFoundError|ImportError"
_NO_HELPER = (
    r"arena\.h(pp)?: No such file|package Arena does not|symbol: +(variable|class) Arena"
    r"|undefined: View|not found for module `arena`|name 'View' could not be found"
)
_BAD_ACCESS = ("SIGSEGV", "STATUS_ACCESS_VIOLATION", "STATUS_STACK_OVERFLOW")


def true_cause(symptoms: Symptoms) -> Cause | None:
    found = next(filter(None, (rule(symptoms) for rule in _RULES)), None)
    return Cause(found) if isinstance(found, str) else found


def _rule(rule: _Rule) -> _Rule:
    _RULES.append(rule)
    return rule


@_rule
def _index_failed(s: Symptoms) -> Cause | None:
    """It comes first, so that no guess lays this machine's failure on the entrant."""
    # A bot may catch the ImportError and stop, or its build may be a `pip install`.
    stopped = s.cause in (BUILD, "exited", "exited_early") and not s.said("SyntaxError")
    if s.bot.index_failed and (stopped or s.said(_NO_IMPORT)):
        return Cause(" ".join(s.bot.unmet), hosts=True)
    return None


@_rule
def _machine_failed(s: Symptoms) -> Cause | None:
    if (gap := s.gaps.get(Guard.PROGRAMS)) and s.said(_NO_START):
        return Cause(gap, hosts=True)
    words = set(re.findall(r"\w+", s.output.rpartition("\n")[2]))
    if words & {os.path.basename(path).partition(".")[0] for path in s.closed}:
        return Cause(s.gaps[Guard.PACKAGES], hosts=True)
    return unusable_program(s)


@_rule
def _foreign_program(s: Symptoms) -> str | None:
    for path, start in s.involved.items():
        system = ""
        if start.startswith(b"MZ") and b"\0" in start and not path.endswith(".dll"):
            system = "Windows" * (sys.platform != "win32")
        elif start.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0\2")):
            system = "macOS" * (sys.platform != "darwin")
        elif start.startswith(b"\x7fELF"):
            processor = _PROCESSORS.get(int.from_bytes(start[18:20], "little"), "unknown")
            if sys.platform != "linux":
                system = "Linux"
            elif processor != platform.machine():
                system = f"Linux on another processor architecture ({processor})"
        # A build makes the program anew.
        if system and s.cause != BUILD:
            return f"{one_line(path)} is a program for {system}, and can't run here. {_SOURCE}"
    return None


@_rule
def _pointer_file(s: Symptoms) -> str | None:
    for path, start in s.files.items():
        if start.startswith(b"version https://git-lfs") and not _missing(s):
            name = os.fsencode(posixpath.basename(path))
            if path in s.involved or any(name in text for text in s.sources.values()):
                return (
                    f"{one_line(path)} is only a Git LFS pointer, and not the file itself. Run "
                    "`git lfs pull` in the checkout, and hand that in."
                )
    return None


@_rule
def _command_not_found(s: Symptoms) -> Cause | str | None:
    word, shown = s.command[0], one_line(s.command[0])
    if s.cause != UNSTARTED or "/" in word:
        return None
    spellings = word, word.removesuffix(".exe"), f"{word}.exe"
    if own := next((name for name in spellings if name in s.files), None):
        script = of_script(own)
        start = (f"{script.programs[0]} " if script else "./") + one_line(own)
        return f"the command {shown} is not found. For the bot's file, write {start}."
    if re.search(r"python[\d.]*(\.exe)?$", word, re.IGNORECASE):
        return f"the command {shown} is not on this machine. Write plain `python`."
    if not s.gaps.get(Guard.FILES) and (hidden := shutil.which(word)):
        text = f"the command {shown} is at {hidden}, which the sandbox does not show."
        return Cause(f"{text} The organiser can add its folder to `mounts`.", hosts=True)
    text = f"the command {shown} is not installed on this machine."
    if word in USUAL_COMMANDS:
        what = "it"
        if sys.platform == "win32":
            what = next((each.to_install for each in LANGUAGES if word in each.programs), "MSYS2")
        advice = f"Install {what}; `arena doctor` lists the languages that work."
        return Cause(f"{text} {advice}", hosts=True)
    return text + did_you_mean(word, USUAL_COMMANDS)


@_rule
def _file_cannot_start(s: Symptoms) -> str | None:
    if s.cause != UNSTARTED:
        return None
    path, shown = s.within(s.command[0]), one_line(s.command[0])
    if not os.path.isfile(s.folder / path):
        if re.match("[A-Za-z]:", s.command[0]):
            return f"{shown} is a path on its author's machine. Write just its name, as `python`."
        if "python" in path.lower():
            return f"there is no file {shown}: a virtual environment is left out. Write `python`."
        if path == "a.out" and "a.exe" in s.files:
            return "Windows calls that program a.exe. Build with `-o bot`, and run ./bot."
        spellings = {name.casefold(): f"./{one_line(name)}" for name in s.files}
        if twin := spellings.get(path.casefold()):
            return f"there is no file {shown}, and letter case matters here. Write {twin}."
        nearest = did_you_mean(shown, spellings.values())
        return f"there is no file {shown} in the bot's folder.{nearest}"
    if sys.platform == "win32":
        named = re.match(rb"#![^\n]*?([\w+.-]+)\s*\n", s.files.get(path, b""))
        if named:
            return f"{shown} is a script for {named[1].decode()}, which this machine lacks."
        return f"Windows can't start {shown} by itself. In `run`, put its interpreter before it."
    if not (s.folder / path).stat().st_mode & 0o100:
        return f"{shown} has no run bit. Run `chmod +x {shown}`."
    return None


@_rule
def _no_interpreter(s: Symptoms) -> str | None:
    named = re.match(rb"#! *(/\S+)", s.files.get(s.within(s.command[0]), b""))
    # On Windows, arena looks for the interpreter by its name alone.
    if named and sys.platform != "win32" and not os.path.exists(named[1].replace(b"\0", b"")):
        return (
            f"the #! line of {one_line(s.command[0])} names {one_line(os.fsdecode(named[1]))}, "
            "which this machine lacks. Use a line such as `#!/usr/bin/env python3`."
        )
    return None


@_rule
def _no_source(s: Symptoms) -> str | None:
    unparsed = s.said(r"SyntaxError|\berror\b|'get_ipython'|'google")
    for path in filter(s.sources.__contains__, s.involved):
        if not s.sources[path].strip() and path in map(s.within, s.command):
            return f"{one_line(path)} is empty. Save it, and hand it in again."
        for pattern, problem in (_BY_SOURCE | (_BY_BAD_SYNTAX if unparsed else {})).items():
            if not path.endswith(".jar") and re.search(pattern, s.sources[path][:20_000]):
                return f"{one_line(path)} {problem}"
    return None


@_rule
def _shadowed_module(s: Symptoms) -> str | None:
    for path in s.sources:
        name = path.removesuffix(".py")
        taken = name in (*sys.stdlib_module_names, "arena", "numpy")
        if taken and s.said(rf"(module|from) '{name}'|'{name}' is not a package"):
            return (
                f"Its own file {path} has the name of the module `{name}`, and Python loads it in "
                f"that one's place. Rename it, such as to my_{path}."
            )
    return None


@_rule
def _no_network(s: Symptoms) -> str | None:
    if not s.said(_NO_NETWORK):
        return None
    if s.cause != BUILD:
        return "A bot has no network. Hand in the files that it would download."
    return (
        "A build has no network, so it can't download. List Python packages in requirements.txt, "
        "which arena installs, and drop pip from the build. Hand in other libraries with the bot, "
        "as `cargo vendor` and `go mod vendor` do."
    )


@_rule
def _helper_left_behind(s: Symptoms) -> str | None:
    helpers = [path for path in s.files if posixpath.basename(path).lower().startswith("arena.")]
    if s.cause == BUILD and not helpers and s.said(_NO_HELPER):
        return "The starter's file that speaks the protocol is missing. Hand in the whole folder."
    return None


@_rule
def _for_another_system(s: Symptoms) -> str | None:
    if name := s.said(
        r"\b((?i:windows|conio)\.h): No such|module(?: named)? '(msvcrt|winsound|winreg)'"
    ):
        return f"{name} exists only on Windows, and bots run on Linux. Do without it."
    name = s.said(r"\b(sys/\w+\.h): No such|module(?: named)? '(fcntl|resource|termios|pwd)'")
    if name and sys.platform == "win32":
        return f"Windows has no {name}. Do without it, or run arena in WSL 2."
    return None


@_rule
def _import_from_above(s: Symptoms) -> str | None:
    """PyCharm lets src/bot.py import src.cards."""
    top = s.said(r"No module named '(\w+)'")
    inner = s.said(rf"(?:from|import) {top}\.(\w+)") if top else None
    if inner and any(posixpath.basename(path) == f"{inner}.py" for path in s.sources):
        return (
            f"Python looks for modules in the script's own folder. Write {inner} for {top}.{inner}."
        )
    return None


@_rule
def _never_calls_run(s: Symptoms) -> str | None:
    scripts = [text for path, text in s.involved.items() if path.endswith(".py")]
    if s.cause == "exited_early" and any(b"arena.sdk" in t and b"run(" not in t for t in scripts):
        return "It never starts its bot. End the file with `run(YourBot)`."
    return None


@_rule
def _not_in_the_sdk(s: Symptoms) -> str | None:
    part = s.said(r"No module named 'arena\.(env|testing|api)'")
    if part := part or s.said(r"cannot import name '(env|testing|api)' from 'arena'"):
        return (
            f"A bot in play has arena.sdk, but not arena.{part}. Import that only in the scripts "
            "that test or train it. `encode` and `PolicyBot` are in arena.sdk."
        )
    return None


@_rule
def _missing_file(s: Symptoms) -> str | None:
    wanted = _missing(s)
    if not wanted:
        return None
    shown, name = one_line(wanted, 80), re.split(r"[\\/]+", wanted)[-1]
    twins = [p for p in s.files if name.casefold() in _names_of(p.casefold())]
    if re.match(r"[A-Za-z]:|/(Users|home|content|mnt)/", wanted):
        return f"{shown} is a path on its author's machine. Give it from the bot's own folder."
    if misencoded := misencoded_name(wanted, s.files):
        return misencoded
    if twins and "\\" in wanted:
        return f"It asks for {shown}, and only Windows takes a backslash for /. Write /."
    if twins and (name not in _names_of(twins[0]) or twins[0].casefold() == wanted.casefold()):
        return (
            f"It asks for {shown}, but the file is {one_line(twins[0])}: letter case matters here."
        )
    if twins:
        return f"It asks for {shown}, but that lies at {one_line(twins[0])} in the bot's folder."
    if wanted in map(s.within, s.command):
        nearest = did_you_mean(shown, map(one_line, s.files))
        return f"Its bot.yaml names {shown}, and there is no such file.{nearest}"
    if not s.said(_NO_MODULE):
        return f"{shown} was not handed in. Enter a folder or a zip with all that the bot needs."
    return None


@_rule
def _package_not_installed(s: Symptoms) -> str | None:
    return " ".join(s.bot.unmet) if s.said(_NO_IMPORT) else None


@_rule
def _missing_module(s: Symptoms) -> str | None:
    if module := s.said(_NO_MODULE):
        top = one_line(module.partition(".")[0], 60)
        return (
            f"If `{top}` is a package, list `{PACKAGE_OF.get(top, top)}` in a requirements.txt. "
            "Only what is entered comes along, so enter a folder or a zip with all its files."
        )
    return None


@_rule
def _by_output(s: Symptoms) -> str | None:
    return next((text for pattern, text in _BY_OUTPUT.items() if s.said(pattern)), None)


@_rule
def _no_namespaces(s: Symptoms) -> str | None:
    if not s.gaps.get(Guard.OWN_TMP) or s.gaps.get(Guard.FILES):
        return None
    found = next((text for pattern, text in _UNDER_LANDLOCK.items() if s.said(pattern)), None)
    if not found and s.details.get("signal") and any(b"tmpfile(" in t for t in s.sources.values()):
        return f"In this machine's sandbox tmpfile() gives NULL. {_OWN_SPACE}"
    return found


@_rule
def _bad_memory(s: Symptoms) -> str | None:
    signal = s.details.get("signal")
    if signal not in _BAD_ACCESS and not s.said("overflowed its stack|Stack overflow"):
        return None
    size = f"{s.limits.stack_mb} MB (limits.stack_mb)"
    if sys.platform == "win32":
        size = "1 or 2 MB on Windows"
    return (
        "Look for a bad pointer or index, or for recursion or local arrays that pass the stack "
        f"of {size}."
    )


@_rule
def _never_ran(s: Symptoms) -> str | None:
    if s.details.get("code") in (126, 127):
        return "A program that it runs could not be found or started. Its last output says which."
    return None


def _missing(s: Symptoms) -> str | None:
    """The file or the module that it could not find, from the bot's folder."""
    wanted = s.said(_NO_FILE) or (s.said(_NO_MODULE) or "").replace(".", "/")
    return s.within(wanted) if wanted else None


def _names_of(path: str) -> list[str]:
    """By which code may ask for this file: a module has no suffix, and a package is a folder."""
    *folders, name = path.split("/")
    return [
        name,
        *([re.sub(r"\.\w+$", "", name), *folders] if name.endswith((".py", ".js")) else []),
    ]
