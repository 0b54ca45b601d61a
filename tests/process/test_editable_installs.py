"""A Python with a package that is installed with --editable, whose folder bots may not see."""

import sysconfig
import venv

import pytest
import zoo
from helpers import run, write


@pytest.mark.usefixtures("sandboxed")
def test_its_folder_exists_but_is_empty_so_that_python_warns_of_nothing(home):
    venv.create(home / "env", symlinks=True)
    project = write(home / "project/secret.py", "").parent
    packages = sysconfig.get_path("purelib", "venv", {"base": home / "env"})
    write(f"{packages}/project.pth", f"{project}\n")
    write("owl.py", zoo.python(top=f"print(os.listdir('{project}'), file=sys.stderr)"))
    result = run("bots: [owl.py]\npython: env\nrules: {target: 1}\ngames_per_bot: 1")
    log = (result.folder / "logs/owl/output.log").read_text().splitlines()
    assert {line for line in log if not line.startswith("===")} == {"[]"}
