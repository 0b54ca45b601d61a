"""Recognise why a bot failed. The rules run in order, and the first cause yielded wins."""

import os
import platform
import posixpath
import re
import shutil
import sys
from collections.abc import Callable, Iterator

from arena.common.errors import did_you_mean
from arena.common.guards import Guard
from arena.common.text import one_line
from arena.entries.diagnosis import patterns
from arena.entries.diagnosis.file_name_encodings import explain_misencoded_name
from arena.entries.diagnosis.symptoms import BUILD, UNSTARTED, Cause, Symptoms
from arena.entries.diagnosis.toolchains import find_unusable_program
from arena.entries.languages import LANGUAGES, USUAL_COMMANDS, script_language
from arena.entries.requirements import PACKAGE_OF

_Causes = Iterator[Cause | str | None]
_Rule = Callable[[Symptoms], _Causes]
_RULES: list[_Rule] = []

_PROCESSORS = {3: "i686", 40: "armv7l", 62: "x86_64", 183: "aarch64", 243: "riscv64"}
_BAD_ACCESS = ("SIGSEGV", "STATUS_ACCESS_VIOLATION", "STATUS_STACK_OVERFLOW")


def find_cause(symptoms: Symptoms) -> Cause | None:
    cause = next(filter(None, (each for rule in _RULES for each in rule(symptoms))), None)
    return Cause(cause) if isinstance(cause, str) else cause


def _rule(rule: _Rule) -> _Rule:
    _RULES.append(rule)
    return rule


@_rule
def _index_failed(s: Symptoms) -> _Causes:
    """Report a failed package index. This rule runs first, so that no other blames the entrant."""
    # A bot may catch the ImportError and stop, or its build may be a `pip install`.
    stopped = s.cause in (BUILD, "exited", "exited_early") and not s.search("SyntaxError")
    if s.bot.index_failed and (stopped or s.search(patterns.IMPORT_ERROR)):
        yield Cause(" ".join(s.bot.unmet), machine_fault=True)


@_rule
def _machine_failed(s: Symptoms) -> _Causes:
    if (gap := s.gaps.get(Guard.PROGRAMS)) and s.search(patterns.CANNOT_START):
        yield Cause(gap, machine_fault=True)
    # Prefer the exception's line to the last one, since stdout may be logged after a traceback.
    reason = s.search(patterns.EXCEPTION_LINE) or s.output.rpartition("\n")[2]
    words = set(re.findall(r"\w+", reason))
    if words & {os.path.basename(path).partition(".")[0] for path in s.unreadable}:
        yield Cause(s.gaps[Guard.PACKAGES], machine_fault=True)
    yield find_unusable_program(s)


@_rule
def _foreign_program(s: Symptoms) -> _Causes:
    for path, start in s.mentioned_files.items():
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
        # Skip build failures, since a build would replace the foreign program.
        if system and s.cause != BUILD:
            problem = f"{one_line(path)} is a program for {system}, and can't run here."
            yield f"{problem} {patterns.SEND_SOURCE}"


@_rule
def _pointer_file(s: Symptoms) -> _Causes:
    for path, start in s.files.items():
        if start.startswith(b"version https://git-lfs") and not _find_missing_path(s):
            name = os.fsencode(posixpath.basename(path))
            if path in s.mentioned_files or any(name in text for text in s.sources.values()):
                yield (
                    f"{one_line(path)} is only a Git LFS pointer, and not the file itself. Run "
                    "`git lfs pull` in the checkout, and hand that in."
                )


@_rule
def _command_not_found(s: Symptoms) -> _Causes:
    word, shown = s.command[0], one_line(s.command[0])
    if s.cause != UNSTARTED or "/" in word:
        return
    spellings = word, word.removesuffix(".exe"), f"{word}.exe"
    if own_file := next((name for name in spellings if name in s.files), None):
        script = script_language(own_file)
        start = (f"{script.programs[0]} " if script else "./") + one_line(own_file)
        yield f"the command {shown} is not found. For the bot's file, write {start}."
    if re.search(r"python[\d.]*(\.exe)?$", word, re.IGNORECASE):
        yield f"the command {shown} is not on this machine. Write plain `python`."
    if not s.gaps.get(Guard.FILES) and (hidden := shutil.which(word)):
        text = f"the command {shown} is at {hidden}, which the sandbox does not show."
        yield Cause(f"{text} The organiser can add its folder to `mounts`.", machine_fault=True)
    text = f"the command {shown} is not installed on this machine."
    if word in USUAL_COMMANDS:
        what = "it"
        if sys.platform == "win32":
            what = next((each.to_install for each in LANGUAGES if word in each.programs), "MSYS2")
        advice = f"Install {what}; `arena doctor` lists the languages that work."
        yield Cause(f"{text} {advice}", machine_fault=True)
    yield text + did_you_mean(word, USUAL_COMMANDS)


@_rule
def _file_cannot_start(s: Symptoms) -> _Causes:
    if s.cause != UNSTARTED:
        return
    path, shown = s.relative_path(s.command[0]), one_line(s.command[0])
    if not os.path.isfile(s.folder / path):
        if re.match("[A-Za-z]:", s.command[0]):
            yield f"{shown} is a path on its author's machine. Write just its name, as `python`."
        if "python" in path.lower():
            yield f"there is no file {shown}: a virtual environment is left out. Write `python`."
        if path == "a.out" and "a.exe" in s.files:
            yield "Windows calls that program a.exe. Build with `-o bot`, and run ./bot."
        spellings = {name.casefold(): f"./{one_line(name)}" for name in s.files}
        if actual_name := spellings.get(path.casefold()):
            yield f"there is no file {shown}, and letter case matters here. Write {actual_name}."
        nearest = did_you_mean(shown, spellings.values())
        yield f"there is no file {shown} in the bot's folder.{nearest}"
    if sys.platform == "win32":
        shebang = re.match(rb"#![^\n]*?([\w+.-]+)\s*\n", s.files.get(path, b""))
        if shebang:
            yield f"{shown} is a script for {shebang[1].decode()}, which this machine lacks."
        yield f"Windows can't start {shown} by itself. In `run`, put its interpreter before it."
    if not (s.folder / path).stat().st_mode & 0o100:
        yield f"{shown} is not executable. Run `chmod +x {shown}`."


@_rule
def _no_interpreter(s: Symptoms) -> _Causes:
    shebang = re.match(rb"#! *(/\S+)", s.files.get(s.relative_path(s.command[0]), b""))
    # On Windows, arena looks for the interpreter by its name alone.
    if shebang and os.name != "nt" and not os.path.exists(shebang[1].replace(b"\0", b"")):
        yield (
            f"the #! line of {one_line(s.command[0])} names {one_line(os.fsdecode(shebang[1]))}, "
            "which this machine lacks. Use a line such as `#!/usr/bin/env python3`."
        )


@_rule
def _not_source_code(s: Symptoms) -> _Causes:
    unparsed = s.search(r"SyntaxError|\berror\b|'get_ipython'|'google")
    problems = patterns.WRONG_FILE_TYPE | (patterns.BAD_SYNTAX if unparsed else {})
    for path in filter(s.sources.__contains__, s.mentioned_files):
        if not s.sources[path].strip() and path in map(s.relative_path, s.command):
            yield f"{one_line(path)} is empty. Save it, and hand it in again."
        for pattern, problem in problems.items():
            if not path.endswith(".jar") and re.search(pattern, s.sources[path][:20_000]):
                yield f"{one_line(path)} {problem}"


@_rule
def _shadowed_module(s: Symptoms) -> _Causes:
    for path in s.sources:
        name = path.removesuffix(".py")
        is_module_name = name in (*sys.stdlib_module_names, "arena", "numpy")
        if is_module_name and s.search(rf"(module|from) '{name}'|'{name}' is not a package"):
            yield (
                f"Its own file {path} has the name of the module `{name}`, and Python loads it in "
                f"that one's place. Rename it, such as to my_{path}."
            )


@_rule
def _no_network(s: Symptoms) -> _Causes:
    if not s.search(patterns.NO_NETWORK):
        return
    if s.cause != BUILD:
        yield "A bot has no network. Hand in the files that it would download."
    yield (
        "A build has no network, so it can't download. List Python packages in requirements.txt, "
        "which arena installs, and drop pip from the build. Hand in other libraries with the bot, "
        "as `cargo vendor` and `go mod vendor` do."
    )


@_rule
def _helper_missing(s: Symptoms) -> _Causes:
    helpers = [path for path in s.files if posixpath.basename(path).lower().startswith("arena.")]
    if s.cause == BUILD and not helpers and s.search(patterns.NO_HELPER):
        yield "The starter's file that speaks the protocol is missing. Hand in the whole folder."


@_rule
def _for_another_system(s: Symptoms) -> _Causes:
    if name := s.search(
        r"\b((?i:windows|conio)\.h): No such|module(?: named)? '(msvcrt|winsound|winreg)'"
    ):
        yield f"{name} exists only on Windows, and bots run on Linux. Do without it."
    name = s.search(r"\b(sys/\w+\.h): No such|module(?: named)? '(fcntl|resource|termios|pwd)'")
    if name and sys.platform == "win32":
        yield f"Windows has no {name}. Do without it, or run arena in WSL 2."


@_rule
def _import_from_parent(s: Symptoms) -> _Causes:
    """Detect src/bot.py importing src.cards, which PyCharm allows."""
    top = s.search(r"No module named '(\w+)'")
    inner = s.search(rf"(?:from|import) {top}\.(\w+)") if top else None
    if inner and any(posixpath.basename(path) == f"{inner}.py" for path in s.sources):
        fix = f"Write {inner} for {top}.{inner}."
        yield f"Python looks for modules in the script's own folder. {fix}"


@_rule
def _never_calls_run(s: Symptoms) -> _Causes:
    scripts = [text for path, text in s.mentioned_files.items() if path.endswith(".py")]
    if s.cause == "exited_early" and any(b"arena.sdk" in t and b"run(" not in t for t in scripts):
        yield "It never starts its bot. End the file with `run(YourBot)`."


@_rule
def _not_in_the_sdk(s: Symptoms) -> _Causes:
    part = s.search(r"No module named 'arena\.(env|testing|api)'")
    if part := part or s.search(r"cannot import name '(env|testing|api)' from 'arena'"):
        yield (
            f"A bot in play has arena.sdk, but not arena.{part}. Import that only in the scripts "
            "that test or train it. `encode` and `PolicyBot` are in arena.sdk."
        )


@_rule
def _missing_file(s: Symptoms) -> _Causes:
    missing = _find_missing_path(s)
    if not missing:
        return
    shown, name = one_line(missing, 80), re.split(r"[\\/]+", missing)[-1]
    similar = [p for p in s.files if name.casefold() in _import_names(p.casefold())]
    if re.match(r"[A-Za-z]:|/(Users|home|content|mnt)/", missing):
        yield f"{shown} is a path on its author's machine. Give it from the bot's own folder."
    if misencoded := explain_misencoded_name(missing, s.files):
        yield misencoded
    if similar and "\\" in missing:
        yield f"It asks for {shown}, and only Windows takes a backslash for /. Write /."
    if similar:
        path, actual = similar[0], one_line(similar[0])
        if name not in _import_names(path) or path.casefold() == missing.casefold():
            yield f"It asks for {shown}, but the file is {actual}: letter case matters here."
        yield f"It asks for {shown}, but that lies at {actual} in the bot's folder."
    if missing in map(s.relative_path, s.command):
        nearest = did_you_mean(shown, map(one_line, s.files))
        yield f"Its bot.yaml names {shown}, and there is no such file.{nearest}"
    if not s.search(patterns.NO_MODULE):
        yield f"{shown} was not handed in. Enter a folder or a zip with all that the bot needs."


@_rule
def _package_not_installed(s: Symptoms) -> _Causes:
    yield " ".join(s.bot.unmet) if s.search(patterns.IMPORT_ERROR) else None


@_rule
def _missing_module(s: Symptoms) -> _Causes:
    if module := s.search(patterns.NO_MODULE):
        top = one_line(module.partition(".")[0], 60)
        yield (
            f"If `{top}` is a package, list `{PACKAGE_OF.get(top, top)}` in a requirements.txt. "
            "Only what is entered comes along, so enter a folder or a zip with all its files."
        )


@_rule
def _by_output(s: Symptoms) -> _Causes:
    yield s.look_up(patterns.BY_OUTPUT)


@_rule
def _no_namespaces(s: Symptoms) -> _Causes:
    if not s.gaps.get(Guard.OWN_TMP) or s.gaps.get(Guard.FILES):
        return
    cause = s.look_up(patterns.UNDER_LANDLOCK)
    if not cause and s.details.get("signal") and any(b"tmpfile(" in t for t in s.sources.values()):
        yield f"In this machine's sandbox tmpfile() gives NULL. {patterns.USE_TMPDIR}"
    yield cause


@_rule
def _bad_memory_access(s: Symptoms) -> _Causes:
    signal = s.details.get("signal")
    if signal not in _BAD_ACCESS and not s.search("overflowed its stack|Stack overflow"):
        return
    size = f"{s.limits.stack_mb} MB (limits.stack_mb)"
    if sys.platform == "win32":
        size = "1 or 2 MB on Windows"
    yield (
        "Look for a bad pointer or index, or for recursion or local arrays that pass the stack "
        f"of {size}."
    )


@_rule
def _child_not_started(s: Symptoms) -> _Causes:
    if s.details.get("code") in (126, 127):
        yield "A program that it runs could not be found or started. Its last output says which."


def _find_missing_path(s: Symptoms) -> str | None:
    """Return the file or module that the bot could not find, relative to its folder."""
    missing = s.search(patterns.NO_FILE) or (s.search(patterns.NO_MODULE) or "").replace(".", "/")
    return s.relative_path(missing) if missing else None


def _import_names(path: str) -> list[str]:
    """Return the names that may refer to a file: a module has no suffix, a package is a folder."""
    *folders, name = path.split("/")
    return [name, name[:-3], *folders] if name.endswith((".py", ".js")) else [name]
