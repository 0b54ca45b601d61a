"""The commands in the guides and on the entrants' page, run as a reader would."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
from helpers import ROOT, cli, examples, needs, rows, write

from arena import api


def run_commands(page, cwd="."):
    blocks = re.findall(r"^```sh\n(.*?)^```", Path(page).read_text(), re.DOTALL | re.MULTILINE)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    result = subprocess.run(
        ["sh", "-ec", "".join(blocks)],
        env=os.environ | {"PATH": path},
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@needs("node", "cc", "javac")
def test_the_organisers_guide_runs_a_competition_in_four_languages(sandboxed, home):
    output = run_commands(ROOT / "docs/organisers.md")
    assert "4 of 4 bots passed" in output
    assert "Warning" not in output
    receipts = re.findall(r"hash: +(\w{64})", output)
    assert len(set(receipts)) == 5
    versions = rows(home / "winter-cup/results/winter-cup/versions.csv")
    assert [row["hash"] for row in versions if row["bot"] == "python-owl"] == receipts[::4]
    for name in ("winter-cup", "final"):
        folder = home / "winter-cup/results" / name
        assert {row["bot"]: row["forfeits"] for row in rows(folder / "standings.csv")} == {
            f"{language}-owl": "0" for language in ("python", "javascript", "c", "java")
        }
        page = (folder / "report.html").read_text()
        assert "on for every game" in page
        assert all(receipt in page for receipt in receipts[1:])


def test_the_commands_of_the_entrants_guide_work(home):
    output = run_commands(ROOT / "docs/entrants.md")
    assert "owl is ready to play" in output
    assert re.search(r"The same \d+ choices", output)
    assert {"game.html", "owl.zip"} < set(os.listdir())


@pytest.mark.slow
def test_the_tuning_guide_finds_the_settings_that_it_goes_on_with(home):
    write("dodger.py", examples("docs/tuning.md")[0])
    assert "dodger (new) is better" in run_commands(ROOT / "docs/tuning.md")
    wide = api.load("wide")
    assert (wide.options["shed_high"], wide.gain > 0) == (True, True)
    assert api.load("near").verdict != "undecided"


@pytest.mark.slow
def test_a_new_competition_runs_as_it_is_and_its_page_follows_the_config(sandboxed, home):
    cli("init", "cup")
    cli("run", "cup/config.yaml", "--games", "1", "-j", 1)
    assert len(rows("cup/results/cup/standings.csv")) == 4
    assert "Receipt" in run_commands("cup/ENTRANTS.md", cwd="cup")
    assert "exists already" in cli("init", "cup", code=2).stderr
    config = Path("cup/config.yaml")
    config.write_text(config.read_text().replace("1000", "250").replace("target: 100", "moon: off"))
    cli("init", "cup", "--update")
    page = Path("cup/ENTRANTS.md").read_text()
    assert "| 250 ms" in page
    assert "`moon: off`" in page
    assert "| 1000 ms, on one core" in Path("cup/ENTRANTS.md.old-1").read_text()


@pytest.mark.slow
def test_the_worked_example_shows_what_its_config_gives(home):
    (config,), shown = (examples("docs/standings.md", kind) for kind in ("yaml", "text"))
    output = cli("run", write("cup.yaml", config), "-j", 1).stdout
    assert [line for line in "".join(shown).splitlines() if line not in output] == []
