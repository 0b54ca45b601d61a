"""Follows docs/training.md on a small scale."""

import json
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
from helpers import ROOT, cli, examples, rows, write

from arena import api


def python(*args):
    result = subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


@pytest.mark.slow
def test_the_guides_scripts_run(home):
    single, vector, table, bot, stored = examples("docs/training.md")
    for script in single, vector, table:
        assert len(json.loads(python(write("script.py", script)))) == 4
    assert int(python(write("script.py", stored)).split()[0]) > 500
    assert "ready to play" in cli("check", write("trained.py", bot)).stdout


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*no wheel")
def test_the_example_trains_and_its_bot_plays(home):
    shutil.copytree(ROOT / "bots/learner", "owl")
    assert "Run learn.py first" in cli("check", "owl", code=1).stdout
    assert "128 deals" in python("owl/learn.py", "--deals", 100)
    result = api.compare("owl", "duck", max_games=8, workers=1)
    assert (result.games_played, len(result.faults)) == (8, 0)


@pytest.mark.slow
def test_the_examples_bot_beats_duck_on_a_python_with_only_its_requirements(sandboxed, index, home):
    numpy = metadata.distribution("numpy")
    own = [f for f in numpy.files if f.parts[0] in ("numpy", "numpy.libs") and f.suffix != ".pyc"]
    files = {str(file): file.read_binary() for file in own if "tests" not in file.parts}
    index.wheel("numpy", numpy.version, files)
    python("-m", "venv", "--without-pip", "bare")
    shutil.copytree(ROOT / "bots/learner", "owl")
    python("owl/learn.py", "--deals", 24_000)
    cli("submit", "owl", "--to", "owl.zip")
    flags = "--config", write("cup.yaml", "python: bare"), "--out", "trial", "--seed", "training"
    cli("compare", "owl.zip", "duck", "--expect", "better", "-j", 1, *flags)
    assert [row["package"] for row in rows("trial/packages.csv")] == ["numpy"]
