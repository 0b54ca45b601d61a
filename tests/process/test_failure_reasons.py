"""Tests the reason that a run gives for each kind of broken entry that students hand in."""

import re

import pytest
import sample_bots
from helpers import needs, write

from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import ExecutionConfig
from arena.devtools.starters import TEMPLATES
from arena.devtools.temp_workspace import open_temp_workspace
from arena.host.entry_installation import admit

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
OTHER_ELF = b"\x7fELF\2\1\1" + bytes(9) + b"\2\0\xf3\0" + bytes(44)
SDK = (TEMPLATES / "python/bot.py").read_text()


def python(top, **files):
    return {"bot.py": sample_bots.python(top=top)} | {
        name.replace("_", "."): t for name, t in files.items()
    }


def program(name, data):
    return {"bot.yaml": f"run: ./{name}", name: data}


def built(name, build):
    return {"bot.yaml": f"build: {build}\nrun: ./{name}.exe"}


def case(members, message, *programs):
    return pytest.param(members, message, marks=needs(*programs))


CASES = {
    "data-case": case(python("open('w.json')", W_json=""), "the file is W.json: letter case"),
    "import-case": case(python("import helper", Helper_py=""), "Helper.py: letter case"),
    "program-case": case(
        program("Bot", sample_bots.SCRIPT) | {"bot.yaml": "run: ./bot"}, r"Write \./Bot"
    ),
    "backslash": case(python(r"open('d\\w.bin')") | {"d/w.bin": ""}, "only Windows"),
    "elsewhere": case(python("open('w.bin')") | {"d/w.bin": ""}, "lies at d/w.bin"),
    "own-path": case(python(r"open('C:\\Users\\a\\w.bin')", w_bin=""), "its author's machine"),
    "forgotten": case(python("open('w.bin')"), "w.bin was not handed in"),
    "package": case(python("import cv2"), "list `opencv-python-headless` in a requirements.txt"),
    "pointer": case(
        python("import pickle; pickle.load(open('m.pkl', 'rb'))", m_pkl=POINTER), "m.pkl .* Git LFS"
    ),
    "idle-pointer": case(python("1 / 0", report_pdf=POINTER), r"exited with code 1\.$"),
    "idle-init": case(python("json.loads('')") | {"a/__init__.py": ""}, r"code 1\.$"),
    "idle-fence": case(python('"""\n```\n"""\n1 / 0'), r"code 1\.$"),
    "empty-pickle": case(python("import pickle; pickle.loads(b'')"), r"code 1\.$"),
    "long-name": case({"bot.yaml": "run: ./" + "a" * 300}, "there is no file"),
    "msvcrt": case(python("import msvcrt"), "only on Windows"),
    "pycharm": case({"src/bot.py": "from src.a import b", "src/a.py": ""}, "Write a for src.a"),
    "no-run": case({"bot.py": SDK.partition("if __name__")[0]}, r"run\(YourBot\)"),
    "renamed": case({"bot.yaml": "run: python bot.py", "jo_bot.py": ""}, "Did you mean jo_bot.py"),
    "exe": case({"bot.yaml": "run: owl.exe", "owl": sample_bots.SCRIPT}, r"write \./owl\."),
    "bare-script": case({"bot.yaml": "run: bot.py", "bot.py": ""}, r"write python bot\.py\.$"),
    "exe-of-a-folder": case(built("bot", "ln -s . bot"), "there is no file"),
    "exe-of-nothing": case(built("bot", "ln -s none bot"), "there is no file"),
    "exe-too-long": case(built("a" * 253, f"install bot.yaml {'a' * 253}"), "there is no file"),
    "ansi": case({"bot.py": "# Größe\nprint()".encode("cp1252")}, "not UTF-8"),
    "npm": case({"bot.js": "require('lodash')"}, "Hand in node_modules", "node"),
    "unlinked": case({"a.c": "int f(); int main() { return f(); }"}, "`build` line", "cc"),
    "windows": case(program("bot.exe", b"MZ\0\0"), "^bot.exe is a program for Windows"),
    "macos": case(program("bot", b"\xcf\xfa\xed\xfe" + bytes(99)), "program for macOS"),
    "riscv": case(program("bot", OTHER_ELF), r"another processor architecture \(riscv64\)"),
    "wrapped": case({"bot.yaml": "run: sh -c ./b", "b": OTHER_ELF}, "another processor"),
    "venv": case({"bot.yaml": r"run: .venv\Scripts\python.exe bot.py"}, "left out. Write `python`"),
    "interpreter": case({"go": "#!/opt/homebrew/bin/python3\n"}, "which this machine lacks"),
    "shadow": case({"bot.py": SDK, "random.py": ""}, "own file random.py .* Rename"),
    "shadow-sdk": case({"bot.py": SDK, "arena.py": ""}, "own file arena.py"),
    "empty": case({"bot.py": ""}, "bot.py is empty"),
    "trainer": case({"bot.py": f"import arena.env\n{SDK}"}, "arena.sdk, but not arena.env"),
    "tests": case({"bot.py": f"from arena import testing\n{SDK}"}, "but not arena.testing"),
    "utf-16": case({"bot.py": SDK.encode("utf-16")}, "is in UTF-16"),
    "rich-text": case({"bot.py": r"{\rtf1\ansi import sys}"}, "document under a program's name"),
    "renamed-notebook": case({"bot.py": '{\n "cells": []}'}, "notebook under another name"),
    "colab": case({"bot.py": f"!pip install numpy\n{SDK}"}, "only a notebook runs"),
    "web-page": case({"bot.py": "\n<!DOCTYPE html>"}, "is a web page"),
    "conflict": case(python("import a", a_py="<<<<<<< HEAD\n"), "a.py .* merge conflict"),
    "python-2": case(python("print 'hi'"), "Python 2"),
    "relative": case(python("from . import a", a_py=""), "from . import"),
    "download": case(
        python("")
        | {"bot.yaml": "build: python -m pip install --no-index six\nrun: python bot.py"},
        "A build has no network.*requirements.txt",
    ),
    "crate": case(
        {"Cargo.toml": "[package]\nname='a'\nversion='0.1.0'\n[dependencies]\nrand='0.8'"}
        | {"src/main.rs": "fn main() {}"},
        "A build has no network.*cargo vendor",
        "cargo",
    ),
    "module": case(
        {
            "go.mod": "module a\ngo 1.18",
            "a.go": 'package main\nimport _ "a.invalid/b"\nfunc main(){}',
        },
        "A build has no network",
        "go",
    ),
    "later-go": case(
        {"go.mod": "module a\ngo 1.99.1", "a.go": "package main\nfunc main(){}"},
        "later version",
        "go",
    ),
    "half-a-starter": case({"bot.c": (TEMPLATES / "c/bot.c").read_text()}, "whole folder", "cc"),
    "half-in-java": case(
        {"Bot.java": (TEMPLATES / "java/Bot.java").read_text()}, "whole folder", "javac"
    ),
    "recursion": case(
        {
            "a.c": "int f(int n) { volatile char a[999]; a[0] = n; return f(n + 1) + a[0]; }\n"
            "int main() { return f(0); }"
        },
        "stack of 64 MB",
        "cc",
    ),
}


@pytest.fixture(scope="module")
def workspace(sandboxed):
    with open_temp_workspace(ExecutionConfig(), [], Progress()) as opened:
        yield opened


@pytest.mark.parametrize(("members", "message"), CASES.values(), ids=CASES)
def test_the_reason_names_the_true_cause(members, message, workspace, home):
    bots = admit(workspace, [lineup.resolve_bot(write("b.zip", sample_bots.zipped(members)))])
    (failure,) = workspace.install_and_test(bots)
    assert re.search(message, failure.reason), failure.full_reason
    assert not failure.machine_fault
