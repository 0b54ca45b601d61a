"""Tests what a bot needs from its Python installation, besides the standard library's code."""

import sysconfig
import venv

import pytest
import sample_bots
from helpers import play_alone, run, write

from arena.hearts.rules import Rules


@pytest.mark.slow
@pytest.mark.usefixtures("sandboxed")
def test_an_editable_installs_folder_is_there_but_empty_so_python_warns_of_nothing(home):
    venv.create(home / "env", symlinks=True)
    project = write(home / "project/secret.py", "").parent
    packages = sysconfig.get_path("purelib", "venv", {"base": home / "env"})
    write(f"{packages}/project.pth", f"{project}\n")
    write("owl.py", sample_bots.python(top=f"print(os.listdir('{project}'), file=sys.stderr)"))
    result = run("bots: [owl.py]\npython: env\nrules: {target: 1}\ngames_per_bot: 1")
    log = (result.folder / "logs/owl/output.log").read_text().splitlines()
    assert {line for line in log if not line.startswith("===")} == {"[]"}


def test_a_bot_can_read_the_time_zones(confined, home):
    # The tzdata package would hide that the Python's own zones can't be read.
    top = "sys.modules['tzdata'] = None; import zoneinfo; zoneinfo.ZoneInfo('Europe/Berlin')"
    write("owl.py", sample_bots.python(top=top))
    assert play_alone("owl.py", confined, Rules(max_deals=1))[0].faults == ()
