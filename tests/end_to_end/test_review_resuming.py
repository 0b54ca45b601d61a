"""A review resumes where it stopped, and keeps an earlier one."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from coaches import HIGH, NOISE, coach
from helpers import ARENA, RecordingProgress, unpack, wait_for, write

from arena import api
from arena.host.player import ProcessPlayer
from arena.report.review import files

FOLDER = Path("round-robin/review/low")


@pytest.fixture(autouse=True)
def stored_run(home):
    unpack("format-1-each-kind", home)
    coach(NOISE)


@pytest.fixture
def asked(monkeypatch):
    """Return a list that collects the requests that this process sends to a coach."""
    views, weigh = [], ProcessPlayer.weigh

    def counted(player, view, choices):
        views.append(view)
        return weigh(player, view, choices)

    monkeypatch.setattr(ProcessPlayer, "weigh", counted)
    return views


def review(**options):
    usual = {"coach": "coach.py", "games": 1, "workers": 1, "progress": RecordingProgress()}
    return api.review("round-robin", "low", **usual | options)


def written(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.*") if path.is_file()}


def stored_answers():
    return sum(path.read_bytes().count(b"]") for path in FOLDER.glob("answers/*"))


@pytest.mark.parametrize(
    "how", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)]
)
def test_a_stopped_review_asks_only_the_rest_and_ends_as_an_undisturbed_one(how, asked):
    slow_pass = "view.deal == 2 and len(cards) > 1 and view.weigh == [' '.join(cards)]"
    coach(f"{NOISE} + think(0.5 * ({slow_pass}))")
    args = ["review", "round-robin", "low", "--coach", "coach.py", "--games", "1", "-j", "1"]
    with subprocess.Popen([*ARENA, *args], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: stored_answers() > 5)
        process.send_signal(how)
        output = process.communicate()[1]
    assert ("Run the same command to resume" in output) == (how == signal.SIGINT)
    assert written(FOLDER) == {}
    finished = stored_answers()
    review()
    rest = len(asked)
    review(out="undisturbed")
    assert finished + rest == len(asked) - rest
    assert written(FOLDER) == written("undisturbed")


def test_only_a_truncated_or_edited_answer_is_asked_again(asked):
    review()
    before = written(FOLDER)
    (path,) = FOLDER.glob("answers/*")
    _, first, *others = path.read_bytes().split(b"\n")
    edited = first.partition(b",")[0] + b',{"XX":1}]'
    path.write_bytes(b"\n".join([b'["\xff",{}]', edited, *others])[:-5])
    for expected in (2, 0):
        asked.clear()
        review()
        assert len(asked) == expected
    assert written(FOLDER) == before
    assert not list(FOLDER.glob("earlier-*"))


@pytest.mark.slow
def test_another_coach_is_asked_afresh_and_each_earlier_review_is_kept(asked):
    def changed_file():
        return {"coach": coach(HIGH)}

    def changed_options():
        return {"coach_options": {"depth": 2}, "games": 2}

    review()
    for number, change in enumerate((changed_file, changed_options), start=1):
        earlier, options = written(FOLDER), change()
        asked.clear()
        review(**options)
        here = len(asked)
        review(**options, out=f"afresh-{number}")
        assert len(asked) == 2 * here
        assert written(FOLDER / f"earlier-{number}") == earlier
        assert written(FOLDER) == written(f"afresh-{number}") != earlier


def test_a_failure_at_any_write_loses_neither_review(monkeypatch):
    old, new = ({name: text + name.encode() for name in ("a.x", "b.x")} for text in (b"1", b"2"))

    def failing(step):
        def limited(*arguments):
            if not next(countdown):
                raise OSError(errno.ENOSPC, "full")
            return step(*arguments)

        return limited

    for point in range(9):
        shutil.rmtree("out", ignore_errors=True)
        for name, content in old.items():
            write(f"out/{name}", content)
        countdown = itertools.count(-point)
        with monkeypatch.context() as patch:
            for name in ("write_bytes", "replace", "rename"):
                patch.setattr(Path, name, failing(getattr(Path, name)))
            with pytest.raises(OSError, match="full"):
                files.write(Path("out"), new)
        files.write(Path("out"), new)
        assert sorted(os.listdir("out")) == ["a.x", "b.x", "earlier-1"]
        assert (written("out"), written("out/earlier-1")) == (new, old)
