"""A competition has one run and one config, from whichever folder a command is given."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, cli, write

from arena import api
from arena.competition.site_setup import CompetitionFolder

CONFIG = "name: cup\nbots: [entries/*]\nrules: {target: 1}\ngames_per_bot: 12\nsandbox: off\n"
UNKNOWN_PROCESSOR = (
    "from arena.host.sandbox import syscall_numbers as calls\ncalls.ARCHITECTURE = None"
)


def make(folder):
    write(f"{folder}/config.yaml", CONFIG)
    write(f"{folder}/entries/a.py", f"{sample_bots.python()}# of {folder}\n")


def run(config, **options):
    return api.run(config, workers=1, progress=RecordingProgress(), **options)


def runs():
    return sorted(path.parent.as_posix() for path in Path().rglob("run.sqlite"))


def test_a_competition_has_one_run_from_any_folder(home):
    make("cup")
    first = list(run("cup/config.yaml").records())
    for folder, config in (("cup", "config.yaml"), ("cup/entries", "../config.yaml")):
        with chdir(folder):
            assert list(run(config, update=True).records()) == first
    assert runs() == ["cup/results/cup"]
    write("class/b.py", sample_bots.python())
    assert (
        "Next: arena run cup/config.yaml --update" in cli("import", "class", "--to", "cup").stdout
    )


@pytest.mark.slow
def test_a_run_beside_the_competition_is_resumed_and_no_other_competition_uses_it(home):
    make("cup")
    make("next")
    Path("next/entries/a.py").rename("next/entries/b.py")
    first = list(run("cup/config.yaml", out="results/cup").records())
    assert list(run("cup/config.yaml", update=True).records()) == first
    write("cup/entries/a.py", sample_bots.python())
    with chdir("cup"):
        assert list(run("config.yaml", update=True).versions.query("bot == 'a'")["version"]) == [
            1,
            2,
        ]
    run("next/config.yaml", update=True)
    assert runs() == ["next/results/cup", "results/cup"]
    write("cup/config.yaml", CONFIG.replace("off", "required"))
    with pytest.raises(api.InputError, match=r"run is in results/cup\. Move that folder to"):
        CompetitionFolder(home / "cup").prepare(RecordingProgress())


def test_a_comparison_of_entries_resumes_under_the_rules_that_it_began_with(home):
    make("cup")
    options = {"out": "pair", "max_games": 8, "workers": 1, "progress": RecordingProgress()}
    api.compare("cup/entries/a.py", "duck", **options)
    write("cup/config.yaml", CONFIG.replace("target: 1", "target: 2"))
    assert api.compare("cup/entries/a.py", "duck", resume=True, **options).games_played == 8


@pytest.fixture
def without_sandbox(home, monkeypatch):
    """Set up a competition that requires a sandbox, on a machine with none.

    Its entry writes a file if it runs.
    """
    write("cup/config.yaml", CONFIG.replace("off", "required"))
    write("cup/entries/a.py", sample_bots.python(top=f"open({str(home / 'ran')!r}, 'w').close()"))
    write("machine/sitecustomize.py", UNKNOWN_PROCESSOR)
    monkeypatch.setenv("PYTHONPATH", str(home / "machine"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "check cup/entries/a.py",
        "compare duck moon --field cup/entries/a.py duck duck",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (
                "race duck cup/entries/a.py",
                "play cup/entries/a.py",
                "submit cup/entries/a.py --to a.zip",
                "run other.yaml",
            )
        ),
    ],
)
def test_an_entry_does_not_run_without_the_sandbox_that_its_competition_requires(
    command, without_sandbox
):
    write("other.yaml", "bots: [cup/entries/*]")
    assert "sandbox: required" in cli(*command.split(), code=1).stderr
    assert not Path("ran").exists()


@pytest.mark.slow
def test_an_entry_runs_without_a_sandbox_if_it_is_trusted_or_is_ones_own(without_sandbox):
    for args in (["cup/entries/a.py", "--trust"], [shutil.copy("cup/entries/a.py", "mine.py")]):
        cli("check", *args)
        Path("ran").unlink()


def test_a_broken_bot_in_a_field_is_called_by_its_own_name(home):
    write("owl.py", "raise SystemExit('no brain')")
    with pytest.raises(api.InputError, match=r"(?m)^owl \(field-2\): "):
        api.compare("duck", "moon", field=["duck", "owl.py", "duck"], progress=RecordingProgress())
