"""Tests that runs and entries move between Linux, with its sandbox, and Windows."""

import json
import re
import shutil
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, csv_files, edit_store, rows, write
from sites import Site, good_bot

CUP = """\
name: cup
seed: both
bots: [owl, {name: con, path: random}, moon, {path: expert, options: {playouts: 40}}]
games_per_bot: 12
rules: {target: 30}
limits: {move_ms: 10000, startup_ms: 60000}
"""


def games_of(exported):
    """Return the exported games without the bots' think times."""
    games = [json.loads(line) for line in exported.splitlines() if line.startswith("{")]
    return [{key: value for key, value in game.items() if "ms" not in key} for game in games]


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def both(windows, tmp_path_factory):
    """A folder with the same tournament in `linux` and in `windows`."""
    folder = tmp_path_factory.mktemp("both")
    write(folder / "cup.yaml", CUP)
    cli("new", "owl", cwd=folder)
    cli("run", "cup.yaml", "-j", 2, "--out", "linux", cwd=folder)
    windows.arena("run", "cup.yaml", "-j", 2, "--out", "windows", cwd=folder)
    return folder


def test_one_seed_gives_the_same_games(both, windows):
    ours = games_of(cli("export", both / "linux").stdout)
    assert len(ours) == 12
    assert games_of(windows.arena("export", "windows", cwd=both)) == ours
    assert {row["forfeits"] for row in rows(both / "windows/standings.csv")} == {"0"}
    theirs, ours = (csv_files(both / name) for name in ("windows", "linux"))
    assert (theirs["games"], theirs["faults"]) == (ours["games"], ours["faults"])


def test_each_verifies_and_replays_the_others_run(both, windows):
    assert "all agree" in windows.arena("verify", "linux", cwd=both)
    assert "all agree" in cli("verify", both / "windows").stdout
    game = next(row["game"] for row in rows(both / "linux/games.csv") if "owl" in row.values())
    replay_args = "replay", "linux/feedback/owl", game, "--ask", "owl"
    assert re.search(r"The same \d+ choices", windows.arena(*replay_args, cwd=both))


@pytest.mark.parametrize("begun_on", ["linux", "windows"])
def test_a_run_resumes_where_the_other_system_left_it(begun_on, both, windows, home):
    shutil.copytree(both, home, dirs_exist_ok=True)
    edit_store(begun_on, "DELETE FROM games WHERE id > 8")
    args = "run", "cup.yaml", "-j", 2, "--out", begun_on
    output = windows.arena(*args) if begun_on == "linux" else cli(*args).stderr
    assert "Resuming" in output
    assert csv_files(begun_on)["games"] == csv_files(both / begun_on)["games"]


def test_the_same_source_gives_the_same_hash_and_zip(windows, home):
    cli("new", "owl", "--author", "Zoë")
    Path("there").mkdir()
    windows.arena("new", "owl", "--author", "Zoë", cwd="there")
    assert files_of("there/owl") == files_of("owl")
    for name, text in {
        "data/é.txt": "a\r\nb",
        "tool.sh": sample_bots.SCRIPT,
        "Z.bat": "rem",
    }.items():
        write(f"owl/{name}", text, executable=name == "tool.sh")
    ours = cli("submit", "owl", "--to", "owl.zip").stdout
    theirs = windows.arena("submit", r"..\owl", "--to", "owl.zip", cwd="there")
    assert re.search(r"hash: +(\w{64})", theirs)[1] == re.search(r"hash: +(\w{64})", ours)[1]
    assert Path("there/owl.zip").read_bytes() == Path("owl.zip").read_bytes()


def test_an_entrant_on_windows_submits_to_a_site(windows, sandboxed, home):
    cli("init", "cup")
    write("owl/src/bot.py", good_bot().replace("\n", "\r\n"))
    write("owl/bot.yaml", "run: python.exe src\\bot.py\r\n")
    write("broken.py", "1 / 0")
    with Site(home / "cup") as site:
        link = site.link("Ann")
        assert "ZeroDivisionError" in windows.arena("submit", "broken.py", "--to", link, code=1)
        output = windows.arena("submit", "owl", "--to", link)
        site.wait_for_games("Ann")
        (version,) = (row for row in rows(site.ladder / "versions.csv") if row["bot"] == "Ann")
    assert version["hash"] in output
