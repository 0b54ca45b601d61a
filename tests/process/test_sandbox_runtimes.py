"""What runtimes and libraries expect of a machine, in each sandbox."""

import shutil
import subprocess
from pathlib import Path

import sample_bots
from helpers import needs, output_of, play_alone, write
from machines import having_only

from arena.config.settings import MachineConfig
from arena.host import runtime


def test_a_bots_group_and_the_owners_of_files_have_names(confined, home):
    top = (
        "import grp, pathlib\n"
        "for group in (os.getgid(), *os.getgroups()): grp.getgrgid(group)\n"
        "pathlib.Path('/usr').owner(), pathlib.Path('/usr').group()"
    )
    assert play_alone(sample_bots.save(sample_bots.python(top=top), home), confined)[0].faults == ()


def test_python_can_guess_a_files_type(confined, home):
    """`mimetypes` looks for /etc/mime.types, and fails if that exists but can't be read."""
    top = "import mimetypes; assert mimetypes.guess_type('a.json')[0]"
    assert play_alone(sample_bots.save(sample_bots.python(top=top), home), confined)[0].faults == ()


def test_a_sandbox_adds_nothing_to_the_output_of_a_bot_that_ends(confined, home):
    """From Python 3.12 on, a fork beside a thread prints a warning."""
    bot = sample_bots.save(sample_bots.on_pass("sys.exit('the end')"), home)
    (fault,) = play_alone(bot, confined)[0].faults
    assert fault.output == "the end"


@needs("node")
def test_node_starts_though_its_openssl_settings_are_unreadable(home):
    """The settings are unreadable for any Node with an OpenSSL of its own, as from conda."""
    openssl = Path(shutil.which("node")).resolve().parents[1] / "ssl/openssl.cnf"
    closed = {path.resolve() for path in (openssl, Path("/etc/ssl/openssl.cnf"))}
    with having_only("landlock"):
        prepared = runtime.prepare(home / "work", MachineConfig(sandbox="required"), closed)
    script = write("bot/hash.js", "console.log(require('crypto').createHash('md5').digest('hex'))")
    expected = subprocess.run(["node", script], capture_output=True, text=True, check=True).stdout
    assert output_of(["node", "hash.js"], home / "bot", prepared) == expected
