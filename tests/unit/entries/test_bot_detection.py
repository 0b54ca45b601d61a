import shlex

import pytest
import sample_bots
from helpers import write
from sample_bots import SCRIPT, tarred, zipped

from arena.config import entry_loading
from arena.entries.contents import BrokenEntry

PY = "import sys\nfor line in sys.stdin: pass"
SDK = "from arena.sdk import *\nif __name__ == '__main__':\n    run(Mine)"
C = "int main(void) {\n}"
JAVA = "class Owl { public static void main(String[] a) {} }"
CARGO = '[package]\nname = "owl"'
PROJECT = "<Project><OutputType>Exe</OutputType></Project>"
WITH_MANIFEST = {"bot.yaml": "run: python go.py", "go.py": PY}


def under(folder, members):
    return {f"{folder}/{name}": text for name, text in members.items()}


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    """Return a function that gives an entry's build and run commands and its files."""

    def read(members):
        if request.param == "zip":
            source = write(tmp_path / "b.zip", zipped(members))
        else:
            source = sample_bots.save(members, tmp_path)
        with entry_loading.open_entry(source) as (files, manifest):
            commands = " && ".join(map(shlex.join, filter(None, [manifest.build, manifest.run])))
            return commands, [each.path for each in files]

    return read


UNAMBIGUOUS = {
    "named": ({"bot.py": PY, "cards.py": ""}, "python bot.py"),
    "by-its-loop": ({"main.py": "print('Hi, PyCharm')", "owl.py": SDK}, "python owl.py"),
    "beside-old-versions": ({"bot.py": SDK, "bot_old.py": SDK}, "python bot.py"),
    "main-imports-it": ({"bot.py": PY, "main.py": "from bot import go"}, "python main.py"),
    "beside-tests": ({"owl.py": PY, "test_owl.py": PY, "tests/a.py": PY}, "python owl.py"),
    "with-data": ({"src/bot.py": PY, "src/a.py": "", "data/w.csv": ""}, "python src/bot.py"),
    "with-a-report": ({"o/bot.py": PY, "o/w.json": "", "report.docx": ""}, "python bot.py"),
    "notepad": ({"bot.py.txt": PY}, "python bot.py"),
    "no-start": ({"bot.py": "", "cards.py": ""}, "python bot.py"),
    "above-examples": ({"bot.py": PY, "a.py": ""} | under("x/y", WITH_MANIFEST), "python bot.py"),
    "node": ({"index.js": "process.stdin", "node_modules/a/main.js": "stdin"}, "node index.js"),
    "c": (
        {"owl.c": C, "a.c": "", "old/x.c": C, "inc/a.h": ""},
        "cc -O2 -I./inc -o bot owl.c a.c -lm && ./bot",
    ),
    "cpp": ({"-a.cpp": C}, "c++ -O2 -std=c++20 -o bot ./-a.cpp -lm && ./bot"),
    "java": ({"Owl.java": JAVA}, "javac Owl.java && java -XX:+UseSerialGC -cp . Owl"),
    "java-package": (
        {"pom.xml": "", "src/a/Owl.java": f"package a;\n{JAVA}", "src/test/T.java": ""},
        "javac -cp . -d . src/a/Owl.java && java -XX:+UseSerialGC -cp . a.Owl",
    ),
    "intellij": (
        {"README.md": "", "src/org/example/Owl.java": f"package org.example;\n{JAVA}"}
        | {"src/org/example/Main.java": f"{JAVA} // Hello and welcome!"},
        "javac -cp . -d . Owl.java && java -XX:+UseSerialGC -cp . org.example.Owl",
    ),
    "clion": (
        {"bot.cpp": '#include "arena.hpp"', "main.cpp": C},
        "c++ -O2 -std=c++20 -o bot bot.cpp -lm && ./bot",
    ),
    "jar": ({"owl.jar": ""}, "java -XX:+UseSerialGC -jar owl.jar"),
    "cargo": (
        under("code", {"Cargo.toml": CARGO, "src/main.rs": "fn main() {}"}) | {"plot/a.py": ""},
        "cargo build --release && ./target/release/owl",
    ),
    "rust": ({"main.rs": "fn main() {}"}, "rustc --edition=2021 -O -o bot main.rs && ./bot"),
    "go-module": ({"go.mod": "", "cmd/o/m.go": "func main()"}, "go build -o bot ./cmd/o && ./bot"),
    "go": (
        {"m.go": "func main()", "a.go": "", "a_test.go": ""},
        "go build -o bot m.go a.go && ./bot",
    ),
    "csharp": (
        {"a.sln": "", "Owl/Owl.csproj": PROJECT, "Owl/Program.cs": ""},
        "dotnet build Owl.csproj -c Release -o out && dotnet out/Owl.dll",
    ),
    "manifest-one-down": (
        under("owl", WITH_MANIFEST) | {"README.md": "", "a.pdf": ""},
        "python go.py",
    ),
    "manifest-txt": ({"bot.yaml.txt": "run: python a.py", "a.py": "", "b.py": PY}, "python a.py"),
    "zip-in-zip": ({"owl.zip": zipped(under("owl", WITH_MANIFEST)), "a.pdf": ""}, "python go.py"),
    "tar-in-zip": (
        {"owl.tar.gz": tarred(WITH_MANIFEST), "notes.py": "", "a.py": ""},
        "python go.py",
    ),
    "not-executable": ({"go": SCRIPT, "weights.bin": ""}, "./go"),
    "letter-case": ({"bot.yaml": "run: python bot.py", "Bot.py": ""}, "python Bot.py"),
    "both-spellings": (
        {"bot.yaml": "build: cp Bot.py bot.py\nrun: python bot.py", "Bot.py": ""},
        "cp Bot.py bot.py && python bot.py",
    ),
    "backslash": ({"bot.yaml": "run: python src\\bot.py", "src/bot.py": ""}, "python src/bot.py"),
}


@pytest.mark.parametrize("name", UNAMBIGUOUS)
def test_the_commands_of_an_unambiguous_entry_are_detected(name, read):
    members, commands = UNAMBIGUOUS[name]
    assert read(members)[0] == commands


AMBIGUOUS = {
    "two-mains": ({"a.py": PY, "b.py": SDK}, "a.py and b.py could each be the bot"),
    "two-languages": ({"bot.py": PY, "bot.c": f"{C} // stdin"}, "bot.py and bot.c could each"),
    "a-class": (
        under("ann", WITH_MANIFEST) | under("bo", WITH_MANIFEST),
        "ann and bo.*arena import",
    ),
    "a-class-of-zips": (
        {"a.zip": zipped(WITH_MANIFEST), "b.zip": zipped(WITH_MANIFEST)},
        "arena import",
    ),
    "a-class-of-scripts": ({"ann/bot.py": PY, "bo/bot.py": PY}, "several bots.*arena import"),
    "beside-the-starter": (
        under("starter", WITH_MANIFEST) | {"mine/bot.py": PY},
        "mine and starter",
    ),
    "notebook": ({"bot.ipynb": "{}", "a.pdf": ""}, "bot.ipynb is a notebook"),
    "rar": ({"bot.rar": "Rar!"}, "Make a zip"),
    "dll": ({"bot.dll": "MZ"}, "is for Windows"),
    "ruby": ({"bot.rb": ""}, "Add a bot.yaml"),
    "report": ({"report.pdf": "", "notes.txt": ""}, "no program, only notes.txt and report.pdf"),
    "clutter": ({".DS_Store": ""}, "holds no file"),
    "workspace": ({"Cargo.toml": "[workspace]", "a.rs": ""}, "Cargo.toml names no program"),
    "nested": (
        {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped(WITH_MANIFEST)})})})},
        "limit of 3",
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_or_unusable_entry_is_refused_with_the_cause_or_the_candidates(name, read):
    members, message = AMBIGUOUS[name]
    with pytest.raises(BrokenEntry, match=message):
        read(members)


@pytest.mark.posix
def test_a_program_for_windows_is_refused_on_other_systems(read):
    with pytest.raises(BrokenEntry, match="is for Windows"):
        read({"bot.exe": "MZ"})


def test_a_program_with_its_data_is_found_in_a_zip(tmp_path):
    source = write(tmp_path / "b.zip", zipped({"go": SCRIPT, "weights.bin": ""}))
    with entry_loading.open_entry(source) as (_, manifest):
        assert (manifest.run, "no bot.yaml" in manifest.remarks[0]) == (("./go",), True)


@pytest.mark.parametrize(
    ("build", "stale"),
    [
        ("sh -c 'cmake -B build'", ["build/CMakeCache.txt", "build/bot"]),
        ("cmake .", ["CMakeCache.txt", "CMakeFiles/a.c"]),
        ("cargo build", ["target/CACHEDIR.TAG", "target/debug/owl"]),
        ("dotnet build", ["obj/project.assets.json", "bin/Debug/owl.dll"]),
    ],
)
@pytest.mark.parametrize("stated", ["it builds", "it runs what was built", "nothing"])
def test_a_local_build_is_left_out_unless_the_bot_may_need_it(build, stale, stated, read):
    own = {"bot.c": C, "builder/a.h": ""}
    if stated != "nothing":
        own["bot.yaml"] = "run: ./go\n" + f"build: {build}" * (stated == "it builds")
    kept = stale * (stated == "it runs what was built")
    assert read(own | dict.fromkeys(stale, ""))[1] == sorted([*own, *kept])


@pytest.mark.parametrize(
    ("members", "rival"),
    [
        ({"bot.py": PY, "final.py": PY}, "final.py"),
        (WITH_MANIFEST | under("mine", WITH_MANIFEST), "mine/bot.yaml"),
    ],
)
def test_another_bot_in_the_entry_is_named(members, rival, tmp_path):
    with entry_loading.open_entry(sample_bots.save(members, tmp_path)) as (_, manifest):
        assert manifest.remarks[-1] == manifest.warning == f"Also in it, and not played: {rival}."


@pytest.mark.parametrize("manifest", [{}, {"bot.yaml": "run: python bot.py"}])
def test_visual_studios_own_folder_is_left_out(manifest, tmp_path):
    source = sample_bots.save(
        {"bot.py": sample_bots.python(), ".vs/owl/v17/a.db": ""} | manifest, tmp_path
    )
    with entry_loading.open_entry(source) as (members, _):
        assert {member.path for member in members} == {"bot.py", *manifest}
