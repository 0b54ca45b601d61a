import io
import os
import re
import stat
import tempfile
import zipfile
from pathlib import Path

import pytest
import zoo
from helpers import cli, play_alone, rows, run, write
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.host import files
from arena.plan import Skipped
from arena.tournament import admission, entries

SCRIPT = "#!/usr/bin/env python3\n" + zoo.python()
FOLDER = {"bot.yaml": "name: owl\nrun: ./bin/go", "bin/go": SCRIPT}


def zipped(members):
    """A text that starts with `->` makes a link."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK if text[:2] == "->" else 0o644) << 16
            archive.writestr(info, text.removeprefix("->"), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def enter(source, run):
    return admission.examine(entries.named(source), (), "bot", run)


@pytest.mark.parametrize(
    "members",
    [
        FOLDER,
        {f"owl/{name}": text for name, text in FOLDER.items()} | {"__MACOSX/owl/._bot.yaml": "x"},
        {f"owl\\{name}".replace("/", "\\"): text for name, text in FOLDER.items()},
        FOLDER | {"bot.yaml": "run: ./alias", "alias": "->bin/go"},
        {"mine/bot.py": zoo.python(), "mine/README.md": "hello"},
        {"go": SCRIPT},
    ],
    ids="flat top-folder backslashes inner-link one-file program".split(),
)
def test_a_zip_plays_however_it_was_packed(members, sandboxed, tmp_path):
    assert play_alone(write(tmp_path / "b.zip", zipped(members)), sandboxed)[0].faults == ()


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"../escape": "x"}, "outside the zip"),
        ({"a\\..\\..\\escape": "x"}, "outside the zip"),
        ({"/escape": "x"}, "outside the zip"),
        ({"C:\\escape": "x"}, "outside the zip"),
        ({"link": "->/etc"}, "leaves the entry"),
        ({"bin/link": "->../.."}, "leaves the entry"),
        ({"bin/up": "->..", "link": "->bin/up/.."}, "leaves the entry"),
        ({"loop": "->loop"}, "leaves the entry"),
        ({"link": "->bin", "link/through": "x"}, "twice"),
        ({"big": "0" * (2 << 20)}, "limit of 1 MB"),
        ({"a/" * 40 + "deep": "x"}, "32 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_hostile_zip_is_refused_and_nothing_is_written(extra, said, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    outcome = enter(write(tmp_path / "b.zip", zipped(FOLDER | extra)), tmp_path / "run")
    assert said in outcome.reason
    assert os.listdir(tmp_path) == ["b.zip"]


def test_a_folder_and_its_zip_have_one_hash_which_ignores_clutter(tmp_path):
    folder = zoo.save(FOLDER | {".git/HEAD": "x", "env/pyvenv.cfg": "", "env/big": ""}, tmp_path)
    archive = write(tmp_path / "b.zip", zipped(FOLDER))
    other = write(tmp_path / "c.zip", zipped(FOLDER | {"bin/go": SCRIPT + " "}))
    assert enter(folder, None).hash == enter(archive, None).hash != enter(other, None).hash


NAMES = st.lists(st.sampled_from(["a", "A", "..", ".", "", "bot.yaml", "b.py", "é"]), max_size=4)
PATHS = NAMES.map("/".join).filter(bool)


@settings(max_examples=400)
@given(
    st.dictionaries(PATHS, st.sampled_from(["run: x", ""]) | PATHS.map("->".__add__), max_size=5),
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), max_size=3),
)
def test_any_zip_is_unpacked_within_its_folder_or_refused(members, damage):
    data = bytearray(zipped(members))
    for place, byte in damage:
        data[place % len(data)] = byte
    with tempfile.TemporaryDirectory() as folder:
        outcome = enter(write(Path(folder, "b.zip"), bytes(data)), Path(folder, "run"))
        inside = Path(folder, "run/bots/bot").resolve()
        assert outcome.reason if isinstance(outcome, Skipped) else outcome.run
        for path in Path(folder).rglob("*"):
            real = Path(os.path.realpath(path))
            assert path.name == "b.zip" or real in inside.parents or real.is_relative_to(inside)


BROKEN = {
    "misspelt": ({"bot.yaml": "run: pyhton b.py"}, "pyhton is not installed.*Did you mean python"),
    "no-dot": ({"bot.yaml": "run: go", "go": SCRIPT}, r"write \./go"),
    "no-run-bit": ({"bot.yaml": "run: ./go", "go": SCRIPT}, r"no run bit.*chmod \+x"),
    "crlf": ({"bot.yaml": "run: ./go", "go": SCRIPT.replace("\n", "\r\n")}, "CRLF"),
    "bad-build": (
        {"bot.yaml": "build: sh -c 'echo oops >&2; exit 3'\nrun: ./go"},
        "build .* exited with code 3.*\n.*oops",
    ),
    "slow-build": ({"bot.yaml": "build: sleep 20\nrun: ./go"}, "did not end within 1000 ms"),
    "built-link": (
        {"bot.yaml": "build: ln -s /etc out\nrun: sh"},
        "after the build, out is a link",
    ),
    "built-pipe": ({"bot.yaml": "build: mkfifo out\nrun: sh"}, "after the build, out is a pipe"),
    "link": ({"bot.yaml": "run: sh"}, "leaves the entry"),
    "shell": ({"bot.yaml": "run: cd src && ./go"}, "bot.yaml:1: no shell.*sh -c"),
    "bad-key": ({"bot.yaml": "rnu: ./go"}, "(?s)bot.yaml:1: .*Did you mean run"),
    "silent": ("import time; time.sleep(20)", "at hello it did not answer within 1500 ms"),
    "syntax": ("def broken(:", "(?s)at hello it exited with code 1.*SyntaxError"),
    "-dash": (zoo.python(), "can't be empty or start with"),
}


def test_all_broken_bots_are_named_at_once_before_any_game_or_are_skipped(sandboxed, home):
    for name, (source, _) in BROKEN.items():
        zoo.save(source, home / "entries", name)
    (home / "entries/crlf/go").chmod(0o755)
    (home / "entries/link/out").symlink_to("../../cup.yaml")
    config = "bots: [duck, entries/*]\nlimits: {startup_ms: 1500, build_ms: 1000}\ngames_per_bot: 1"
    said = cli("run", write("cup.yaml", config), code=2).stderr
    assert not Path("results/cup").exists()
    result = run(config, skip_broken=True)
    reasons = {each.name: each.reason for each in result._results.plan.skipped}
    for name, (_, pattern) in BROKEN.items():
        assert f"\n{name}: " in said
        assert re.search(pattern, reasons[name]), reasons[name]
    assert sorted(result.standings["bot"]) == ["duck", "house-1", "house-2", "house-3"]
    assert [row["bot"] for row in rows(result.folder / "skipped.csv")] == [
        "'-dash",
        *sorted(BROKEN)[1:],
    ]
    assert "no run bit" in (result.folder / "report.html").read_text()
    letters = "".join(path.read_text() for path in result.folder.glob("feedback/*/README.txt"))
    assert all(reason in letters for reason in reasons.values())
    assert "Its last output" not in (result.folder / "report.html").read_text()
    assert run(config).complete


def test_a_build_runs_once_even_when_the_run_is_extended(sandboxed, home):
    zoo.save({"bot.yaml": "build: mktemp -p .\nrun: python b.py", "b.py": zoo.python()}, home)
    config = "bots: [bot]\nrules: {target: 1}"
    built = [sorted(run(config, games=games).folder.rglob("tmp.*")) for games in (12, 24)]
    assert len(built[0]) == 1
    assert built[0] == built[1]
