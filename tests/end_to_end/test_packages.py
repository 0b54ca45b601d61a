"""Real uv and the real sandbox, with an index of the tests' own."""

import os
import shutil
from pathlib import Path

import package_index
import pytest
import sample_bots
from helpers import cli, rows, run, write

from arena import api

SHORT = "rules: {target: 1}\ngames_per_bot: 1\nsandbox: required\n"


def enter(name, listed, top):
    files = {"bot.yaml": "run: python bot.py", "bot.py": sample_bots.python(top=top)}
    return sample_bots.save(files | {"requirements.txt": listed}, Path("entries"), name)


def importing_version(version):
    return f"import perch; assert perch.VERSION == '{version}', perch.VERSION"


def versions(result):
    return {
        (row["bot"], row["package"], row["version"]) for row in rows(result.folder / "packages.csv")
    }


def test_conflicting_versions_play_at_one_table_shared_and_read_only(index, sandboxed, home):
    index.wheel("twig", "1.0")
    for version in ("1.0", "2.0"):
        index.wheel("perch", version, requires=["twig"])
    print_inode = (
        "import twig as t; print(os.stat(t.__file__).st_ino, os.path.exists(t.__spec__.cached))"
    )
    assert_read_only = "assert os.statvfs(perch.__file__).f_flag & os.ST_RDONLY"
    enter(
        "old",
        "perch==1.0\r\n".encode("utf-16"),
        f"{importing_version('1.0')}\n{print_inode}\n{assert_read_only}",
    )
    enter("new", "perch", f"{importing_version('2.0')}\n{print_inode}")
    enter("none", "", "import importlib.util as u; assert not u.find_spec('perch')")
    previous = os.umask(0o077)
    try:
        result = run(f"bots: [entries/*]\n{SHORT}")
    finally:
        os.umask(previous)
    assert result.faults.empty
    assert {*result.games["bot"][:4]} == {"old", "new", "none", "house-1"}
    pins = {("old", "perch", "1.0"), ("new", "perch", "2.0")}
    assert versions(result) == pins | {(name, "twig", "1.0") for name in ("old", "new")}
    logs = [(result.folder / f"logs/{name}/output.log").read_text() for name in ("old", "new")]
    assert len({log.splitlines()[1] for log in logs}) == 1
    assert logs[0].splitlines()[1].endswith(" True")
    assert "perch==1.0" in (result.folder / "feedback/old/README.txt").read_text()
    assert "perch==2.0" in (result.folder / "report.html").read_text()


@pytest.mark.slow
def test_a_resumed_run_and_a_final_keep_the_versions_or_do_not_play(index, sandboxed, home):
    index.wheel("perch", "1.0")
    enter("owl", "perch", importing_version("1.0"))
    config = f"bots: [entries/*]\n{SHORT}"
    run(config)
    index.wheel("perch", "2.0")
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    assert run(config, games=24).faults.empty
    final = run(f"final: {{of: results/cup, top: 1}}\n{SHORT}", out="final")
    assert (final.faults.empty, versions(final)) == (True, {("owl", "perch", "1.0")})
    index.stop()
    assert run(config, games=36).faults.empty
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    with pytest.raises(api.HostError, match=r"packages of owl.*can't be reached"):
        run(config, games=48, skip_broken=True)
    assert len(api.load("results/cup").games) == 4 * 36


@pytest.mark.slow
def test_no_line_runs_code_reads_a_file_or_reaches_another_address(
    index, sandboxed, home, monkeypatch
):
    marker, secret = home / "marker", write(home / "secret.txt", "hushhush")
    mark = f"import os; os.system('touch {marker} 2>/dev/null')"
    write("local/setup.py", mark)
    monkeypatch.setenv("HUSH", "hushhush")
    monkeypatch.setenv("UV_NO_BINARY", "1")
    index.source("sourced", "1.0", mark)
    traps = dict.fromkeys(["trap.pth", "sitecustomize.py", "compileall.py", "py_compile.py"], mark)
    write("entries/owl/held-1.0-py3-none-any.whl", index.wheel("perch", "1.0", traps))
    with package_index.serving() as other:
        other.wheel("far", "1.0")
        link = other.url.replace("simple", "far-1.0-py3-none-any.whl")
        index.wheel("relay", "1.0", requires=[f"far @ {link}"])
        hostile = [
            *(f"{flag} {home}/local" for flag in ("-e", "", "local @", "-f")),
            *(f"{flag} {secret}" for flag in ("-r", "-c", "--requirement")),
            *(f"{flag} {other.url}" for flag in ("-i", "--extra-index-url", "--find-links", "-r")),
            *(link, f"far @ {link}", f"far @ git+{other.url}", "relay", "far"),
            *("--no-binary :all:", "sourced", "sourced --no-binary sourced"),
            *("${HUSH}", "perch===${HUSH}", f"x @ {index.url}/${{HUSH}}"),
            *("held-1.0-py3-none-any.whl", "secret.zip", "a==1+secret.zip"),
            f"perch; os_name != '\n-r {secret}'",
        ]
        enter("owl", "\n".join([*hostile, "perch"]), importing_version("1.0"))
        project = f"project.dependencies = {hostile[:-1]}\ntool.uv.index-url = '{other.url}'"
        write(enter("lark", "", "") / "pyproject.toml", project)
        write("uv.toml", f"index-url = '{other.url}'")
        completed = cli("run", write("cup.yaml", f"bots: [entries/*]\n{SHORT}"), "-j", 1)
    assert other.asked == []
    assert not marker.exists()
    assert "hushhush" not in f"{completed.stdout}{completed.stderr}{index.asked}"
    assert not [path for path in index.asked if path.endswith(".tar.gz")]
    assert "of requirements.txt can't be used" in completed.stderr
    assert versions(api.load("results/cup")) == {("owl", "perch", "1.0")}


@pytest.mark.slow
def test_a_bot_that_does_not_need_its_unmet_requirements_still_plays(index, sandboxed, home):
    index.wheel("perch", "1.0")
    index.wheel("perch", "2.0")
    index.wheel("twig", "1.0", requires=["perch==1.0"])
    index.wheel("pywin32", "1.0", tag="py3-none-win_amd64")
    index.wheel("numpy", "1.0", {"numpy/__init__.py": "raise ImportError('stale')"})
    index.wheel("huge", "1.0", {"huge/zeros": "0" * (3 << 20)})
    enter(
        "frozen", "pywin32==1.0\nperch==1.0\nabsent\nhearts-arena==0.1.0", importing_version("1.0")
    )
    enter("conflict", "twig\nperch==2.0", "")
    write(enter("stale", "numpy", "") / "bot.py", sample_bots.on_play("import numpy"))
    index.wheel("dataclasses", "0.6", {"dataclasses/__init__.py": "1 / 0"})
    enter("backport", "dataclasses\nperch==1.0", f"import dataclasses; {importing_version('1.0')}")
    enter("large", "huge", "")
    enter("prose", "Python 3 and a pack of cards", "")
    pip = "build: python -m pip install --target . -r requirements.txt\nrun: python bot.py"
    write(enter("piped", "perch", importing_version("2.0")) / "bot.yaml", pip)
    result = run(f"bots: [entries/*]\nlimits: {{packages_mb: 2}}\n{SHORT}")
    assert (result.skipped, result.faults.empty) == ({}, True)
    assert {(bot, version) for bot, package, version in versions(result) if package == "perch"} == {
        ("frozen", "1.0"),
        ("piped", "2.0"),
        ("backport", "1.0"),
    }
    warnings = dict(line.split(": ", 1) for line in result.warnings.splitlines())
    assert "absent and pywin32==1.0" in warnings["frozen"]
    assert "versions conflict" in warnings["conflict"]
    assert "plays without them" in warnings["stale"]
    assert "more than 2 MB (limits.packages_mb)" in warnings["large"]
    assert "can't be used" in warnings["prose"]
    assert not list(Path(os.environ["XDG_CACHE_HOME"]).rglob("zeros"))


@pytest.mark.slow
def test_check_and_compare_install_with_progress_and_say_when_offline(
    index, sandboxed, home, monkeypatch
):
    index.wheel("perch", "1.0")
    owl = enter("owl", "perch", importing_version("1.0"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", (home / "other-index").as_uri())
    url = index.url.replace("//", "//me:hushhush@")
    config = "--config", write("cup.yaml", f"package_index: {url}\nrules: {{target: 1}}")
    assert "Installing perch 1.0" in cli("compare", owl, "duck", "--max-games", 8, *config).stderr
    assert (
        "no wheel"
        in cli("check", enter("lark", "perch>1", importing_version("2.0")), *config, code=1).stdout
    )
    index.stop()
    assert "Its packages: perch==1.0" in cli("check", owl, *config).stdout
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    output = cli("check", owl, enter("idle", "perch", ""), *config, code=1).stdout
    assert output.count("can't be reached") == 2
    assert "1 of 2 bots passed" in output
    assert "hushhush" not in output
    assert "offline" in cli("compare", owl, "duck", *config, code=2).stderr


@pytest.mark.slow
def test_a_bot_that_imports_late_does_not_forfeit_for_an_index_that_is_down(index, home):
    write(enter("owl", "perch", "") / "bot.py", sample_bots.on_play("import perch"))
    index.stop()
    with pytest.raises(api.InputError, match=r"owl: .*can't be reached"):
        run("bots: [entries/*, duck]")


@pytest.mark.slow
def test_a_user_with_no_home_for_the_cache_can_still_run(home, monkeypatch):
    """As in a container that is started under a bare user id."""
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    enter("owl", "perch", "")
    result = run("bots: [entries/*]\nrules: {target: 1}\ngames_per_bot: 1")
    assert result.faults.empty
    assert "owl: Its packages are not installed" in result.warnings
