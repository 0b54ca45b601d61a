"""Tests that a config's paths resolve the same way on every system."""

import sys

import pytest
from helpers import write

from arena.common.errors import InputError
from arena.config.loading import load
from arena.host import private_files


@pytest.mark.parametrize("spelling", ["{}/class/*/*", "{}\\class\\*\\*", "class\\*\\*"])
def test_what_is_stored_has_forward_slashes_and_one_order(spelling, home):
    for name in ("a/x.py", "a1/y.py", "a/odd.xyz", "a1/odd.xyz"):
        write(f"class/{name}", "")
    config = load(write("cup.yaml", f"bots:\n- {spelling.format(home)}"))
    sources = ["class/a/x.py", "class/a1/y.py"]
    assert [bot.hand_in.source for bot in config.line_up.bots] == sources
    assert private_files.source_paths(config.line_up.bots, config.execution) == set(sources)
    assert "class/a/odd.xyz is left out" in config.line_up.passed_over[0]


def test_python_may_name_the_program_or_its_environment(home):
    inner = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
    program = write(home / ".venv" / inner, "", executable=True)
    for text in (".venv", f".venv/{inner}", f".venv/{inner.removesuffix('.exe')}", str(program)):
        config = load(write("cup.yaml", "bots: [duck]\npython: " + text.replace("/", "\\")))
        assert config.execution.machine.python == str(program)


def test_a_folder_is_refused_as_a_config(home):
    with pytest.raises(InputError, match="is a folder"):
        load(home)
