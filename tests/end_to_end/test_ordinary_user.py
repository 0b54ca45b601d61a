"""Under root, the tests of the sandboxes run once more as a user with no privileges."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, needs
from machines import NOBODY, as_ordinary_user


@pytest.mark.slow
@needs("bwrap", "setpriv")
@pytest.mark.skipif(os.geteuid() != 0, reason="they have run as an ordinary user already")
@pytest.mark.parametrize(
    "tests",
    [
        "process/test_languages.py::test_each_starter_passes_its_check_with_no_warning",
        "end_to_end/test_sandbox.py",
        "process/test_guards.py",
        "process/test_sandbox_runtimes.py",
        "process/test_system_calls.py",
    ],
)
def test_the_sandbox_tests_pass_for_an_ordinary_user(tests):
    rustup = os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, NOBODY, NOBODY)
        environment = {
            "HOME": home,
            "TMPDIR": home,
            "XDG_CACHE_HOME": home,
            "RUSTUP_HOME": str(rustup),
        }
        args = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            ROOT / "tests" / tests,
        ]
        result = subprocess.run(
            [*as_ordinary_user(ROOT, rustup), *args],
            cwd=home, env=os.environ | environment, capture_output=True, text=True,
        )  # fmt: skip
    assert result.returncode == 0, result.stdout[-9000:] + result.stderr
    assert re.search(r"\d+ passed", result.stdout)
