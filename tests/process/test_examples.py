import subprocess
import sys

import pytest
from helpers import examples, play_alone, write


@pytest.mark.parametrize(
    "source",
    [code for page in ("README.md", "docs/protocol.md", "docs/sdk.md") for code in examples(page)],
    ids=lambda source: str(len(source)),
)
def test_the_example_bots_play(source, sandboxed, home):
    assert play_alone(write("bot.py", source), sandboxed)[0].faults == ()


@pytest.mark.slow
def test_the_api_example_runs_as_a_script_with_no_guard(home):
    script = write("tune.py", examples("docs/api.md")[0])
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    for start in ("0 undecided ", "12 undecided ", "undecided {"):
        assert f"\n{start}" in result.stdout
