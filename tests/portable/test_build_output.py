"""What a failed build printed, from which arena tells whose fault the failure is."""

import re
import sys

import pytest
import sample_bots
from helpers import play_alone
from machines import runtime_of

from arena.common.errors import InputError
from arena.host.process import Process

SANDBOXES = ["off"] + ["bubblewrap", "landlock"] * (sys.platform == "linux")
SCRIPT = """
import os
for number in range(16):
    os.write(1 + number % 2, b"step %d\\n" % number)
os._exit(1)
"""


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_stdout_and_stderr_keep_their_order_on_a_busy_machine(
    sandbox, tmp_path, tmp_path_factory, monkeypatch
):
    runtime = runtime_of(sandbox, tmp_path_factory)
    # As on a busy machine, the build is over before arena first reads its stdout.
    has_ended = Process.has_ended
    monkeypatch.setattr(Process, "has_ended", lambda self, timeout_s=0: has_ended(self, 20))
    files = {"bot.yaml": "build: python make.py\nrun: python make.py", "make.py": SCRIPT}
    with pytest.raises(InputError, match="the build") as raised:
        play_alone(sample_bots.save(files, tmp_path, "owl"), runtime)
    assert re.findall(r"step (\d+)", str(raised.value)) == [str(number) for number in range(16)]
