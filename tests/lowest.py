"""Tests arena on the lowest versions that its dependencies may have.

Only `make lowest` runs this, with tests/lowest.txt.
"""

import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from helpers import ROOT, cli, rows, write
from packaging.requirements import Requirement
from packaging.version import Version

import arena

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
USER_DEPENDENCIES = [
    *PYPROJECT["project"]["dependencies"],
    *(line for extra, lines in EXTRAS.items() if extra not in ("dev", "test") for line in lines),
]


def lower_bound(line):
    (bound,) = (each for each in Requirement(line).specifier if each.operator == ">=")
    return Version(bound.version)


@pytest.mark.parametrize("line", USER_DEPENDENCIES)
def test_a_dependency_is_at_its_lowest_allowed_version(line):
    """uv silently takes a later version if the lowest is yanked, has no wheel or conflicts."""
    assert Version(metadata.version(Requirement(line).name)) == lower_bound(line)


def test_arena_is_the_wheel_that_the_lowest_backend_built():
    assert Path(arena.__file__).is_relative_to(sysconfig.get_path("purelib"))
    (backend,) = PYPROJECT["build-system"]["requires"]
    wheel = metadata.distribution(PYPROJECT["project"]["name"]).read_text("WHEEL")
    assert Version(wheel.partition("Generator: hatchling ")[2].split()[0]) == lower_bound(backend)


def test_a_tournament_from_a_config_in_utf_16_is_reported_and_verifies(home):
    config = "name: Zoë\r\nbots: [heuristic, duck, moon, random]\r\ngames_per_bot: 24\r\n"
    cli("run", write("cup.yaml", config.encode("utf-16")), "--out", "run", "-j", 1)
    table = rows("run/standings.csv")
    assert [(row["games"], row["forfeits"]) for row in table] == [("24", "0")] * 4
    assert "Zoë" in Path("run/report.html").read_text()
    cli("verify", "run")
