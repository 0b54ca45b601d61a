"""arena as users install it: outside the checkout. Its dependencies are borrowed, not fetched."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from helpers import ROOT, needs, rows, write
from sites import QUICK, Site

BOT_SOURCE = """from arena.sdk import Bot, run
class Mine(Bot):
    def play(self, view):
        return view.legal[0]
run(Mine)
"""


def call(*args, **options):
    result = subprocess.run([*map(str, args)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@needs("git")
@pytest.mark.parametrize("method", [pytest.param("wheel", marks=pytest.mark.slow), "git"])
def test_an_installed_arena_runs_in_an_empty_folder(method, tmp_path, request):
    source, venv, home = (tmp_path / name for name in ("source", "venv", "home"))
    for name in ("arena", "bots", "docs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    write(source / "bots/scratch_bot.py", "")
    if method == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
        (target,) = (source / "dist").iterdir()
        assert not any("scratch" in name for name in zipfile.ZipFile(target).namelist())
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for args in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            call("git", *args, cwd=source)
        target = f"git+{source.as_uri()}"
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    write(packages / "borrowed.pth", sysconfig.get_paths()["purelib"])
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(venv / "bin/python", "-m", "pip", "install", *offline, target)
    shutil.rmtree(source)

    write(home / "random.py", BOT_SOURCE)
    write(home / "cup.yaml", "bots: [{name: mine, path: random.py}, duck, moon]\ngames_per_bot: 1")
    assert str(packages) in call(venv / "bin/arena", "bots", cwd=home)
    call(venv / "bin/arena", "run", "cup.yaml", "-j", 1, cwd=home)
    table = {row["bot"]: row["forfeits"] for row in rows(home / "results/cup/standings.csv")}
    assert table == dict.fromkeys(["mine", "duck", "moon", "house-1"], "0")

    if method == "wheel":
        request.getfixturevalue("sandboxed")
        call(venv / "bin/arena", "init", "cup", cwd=home)
        with Site(home / "cup", QUICK, command=[venv / "bin/arena"]) as site:
            ann = site.guest("Ann")
            assert ann.upload_and_wait(ann.get("/starters/python.zip").body, "bot.zip")["check"][
                "ok"
            ]
            site.wait_for_games("Ann")
            pages = (
                "/",
                "/me",
                "/rules",
                "/site.css",
                "/site.js",
                "/manual/sdk",
                "/ladder/games/1",
            )
            assert {ann.get(path).status for path in pages} == {200}
