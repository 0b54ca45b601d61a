"""A step that is killed, or fills its disk, and is then repeated gives the undisturbed result.

tests/crashes has the steps. The quick ones are disturbed at every write, the others at a few.
"""

import re
import subprocess
import sys

import pytest
from crashes.steps import STEPS
from helpers import ROOT, needs

pytestmark = [pytest.mark.slow, needs("cc")]

QUICK = [
    ("init", "init-update", "import-first", "import-second"),
    ("invite", "invite-renew", "upload", "upload-filing", "withdrawal", "readmission"),
]
COSTLY = [name for name in STEPS if not any(name in group for group in QUICK)]


def inject_faults(steps, *flags):
    command = [sys.executable, "-m", "crashes", *steps, *flags]
    result = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # Without the library, no write would be seen and nothing could fail.
    tried = re.findall(r"(?m)^(\S+) +(?:kill|full) .* tried +[1-9]", result.stdout)
    assert tried == [name for name in steps for _ in range(2)], result.stdout


@pytest.mark.parametrize("steps", QUICK, ids=["folder", "site"])
def test_a_quick_step_survives_a_fault_at_every_write(steps):
    inject_faults(steps)


@pytest.mark.parametrize("steps", [COSTLY[::2], COSTLY[1::2]], ids=["odd", "even"])
def test_a_costly_step_survives_a_sample_of_faults(steps):
    inject_faults(steps, "--sample", "2", "--kind", "kill", "--kind", "full")
