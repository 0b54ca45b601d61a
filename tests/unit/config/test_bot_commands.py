import shlex

import pytest
import sample_bots

from arena.competition import packing
from arena.config import entry_loading, lineup

FILES = {"src/bot.py": "", "my data/table": "", "own.exe": "", "src/tool.py": "", "lib/a.jar": ""}
WINDOWS = [
    r"python src\bot.py",
    r"python .\src\new.py",
    r"python src\main.py --weights=lib\w.bin",
    r".\bot.exe",
    r".\test",
    r"target\release\bot.exe",
    r"java -cp out\classes Main",
    r"java -cp out\classes;lib\* Main",
    r"gcc -o bin\bot src\bot.c",
    r"gcc -c -o bin\a.o ..\src\table.c",
    r"C:\Tools\node.exe bot.js",
]
FORMS = {
    "plain": lambda words: " ".join(words),
    "in-single-quotes": lambda words: "'" + " ".join(words) + "'",
    "in-double-quotes": lambda words: '"' + " ".join(words) + '"',
    "quoted-words": lambda words: ">\n  " + " ".join(f'"{word}"' for word in words),
    "list": lambda words: "[" + ", ".join(words) + "]",
    "list-in-double-quotes": lambda words: "[" + ", ".join(f'"{word}"' for word in words) + "]",
    "lines": lambda words: "".join(f"\r\n  - '{word}'" for word in words),
    "doubled": lambda words: " ".join(words).replace("\\", "\\\\"),
}


def read_manifest(text, tmp_path):
    """Return the manifest, and check that packing under another name keeps its commands."""
    source = sample_bots.save(FILES | {"bot.yaml": text}, tmp_path)
    manifest = packing.pack(lineup.resolve_bot(source), tmp_path / "b.zip", (), name="owl")
    again = entry_loading.identify(tmp_path / "b.zip")
    assert (again.build, again.run) == (manifest.build, manifest.run)
    return manifest


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("command", WINDOWS)
def test_a_path_with_backslashes_is_stored_with_slashes(command, form, tmp_path):
    key, other = ("build", "run") if command.startswith("gcc") else ("run", "build")
    manifest = read_manifest(f"{other}: make\n{key}: {FORMS[form](command.split())}", tmp_path)
    assert getattr(manifest, key) == tuple(command.replace("\\", "/").split())


@pytest.mark.parametrize(
    "command",
    [
        r"python a\ b.py",
        r"python bot.py \"a\" a\*b \$x",
        r"python bot.py '\d+' 'a\d' 'src\w+' 'bot\.py' 'src\.py' 'one\ntwo' -d 'a\tb'",
        r"""sh -c 'printf "a\bc\n" | sed s/a\.b/c/ > src\out.txt'""",
        r"sh -c 'exec python a\ b.py'",
        r"sh -c 'src/make.sh a\\nb'",
        r"find . -path src/\*.o",
        "Foo.exe",
        r"python bot.py 'a\bc.txt'",
        r"""python -c 'print(1, "a\bc.py")'""",
    ],
)
def test_an_escape_means_what_it_does_to_a_shell(command, tmp_path):
    assert read_manifest(f"run: {command}", tmp_path).run == tuple(shlex.split(command))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r'run: [sh, -c, "cd src\nexec cat\r\n"]', ["sh", "-c", "cd src\nexec cat\r\n"]),
        (r'run: [cat, "Zo\u00eb", "a\tb", "a\\d"]', ["cat", "Zoë", "a\tb", r"a\d"]),
        (r'run: python "my data\table"', ["python", "my data/table"]),
        (r"run: python SRC\Bot.py", ["python", "src/bot.py"]),
        ("build: gcc -o bin/a a.c\nrun: [time, bin\\a]", ["time", "bin/a"]),
        ("run: Python.exe src/bot.py", ["python", "src/bot.py"]),
        ('name: owl\rrun: "python src\\main.py"', ["python", "src/main.py"]),
        (
            r'run: [python, -c, "import a\nnew.main()"]',
            ["python", "-c", "import a\nnew.main()"],
        ),
        (r'run: [sh, -c, "cd src\nmake.sh"]', ["sh", "-c", "cd src\nmake.sh"]),
        (r'run: "python src\tool.py"', ["python", "src/tool.py"]),
        (r"run: python ./src\bot.py", ["python", "./src/bot.py"]),
        (r'run: "build\test.exe"', ["build/test.exe"]),
        (r'run: ["out\team.exe"]', ["out/team.exe"]),
        (r"run: ./build\bot.exe", ["./build/bot.exe"]),
        (r"run: java -cp lib/*:out\classes", ["java", "-cp", "lib/*:out/classes"]),
        (r"run: gcc -c src\*.c", ["gcc", "-c", "src/*.c"]),
        ("run: Bash.exe go.sh", ["bash", "go.sh"]),
        ("run: own.exe", ["own.exe"]),
        ("build: gcc.exe -o bot.exe a.c\nrun: bot.exe", ["bot.exe"]),
        ("\ufeffrun: node.exe bot.js\r\nname: owl\r\n", ["node", "bot.js"]),
    ],
    ids=ascii,
)
def test_a_command_is_parsed_into_the_intended_words(text, words, tmp_path):
    assert read_manifest(text, tmp_path).run == tuple(words)


def test_a_pattern_after_a_builds_output_flag_stays(tmp_path):
    assert read_manifest("run: make\nbuild: grep -o 'v\\d+' a.c", tmp_path).build[2] == r"v\d+"
