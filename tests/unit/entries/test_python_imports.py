import pytest
from helpers import write

from arena.entries import contents, python_imports

FILES = {
    "bot.py": '"""It plays\nfrom the top."""\nimport os, helper\nfrom arena.sdk import run',
    "helper.py": "import bot\ndef later():\n    from brain.net import layers; import numpy as np",
    "brain/net.py": "from . import weights",
    "brain/weights.py": "try: import pysat\nexcept ImportError: pass",
    "train.py": "import torch",
}


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (("python", "bot.py"), ["numpy", "pysat"]),
        (("sh", "start.sh"), ["numpy", "pysat", "torch"]),
    ],
)
def test_only_imports_reachable_from_the_main_file_are_listed(run, expected, tmp_path):
    for name, text in FILES.items():
        write(tmp_path / name, text)
    assert python_imports.find_third_party(tmp_path, run) == expected


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        ("from arena import sim", True),
        ("from arena import (\n    sdk,\n    sim,\n)", True),
        ("import arena.sim as s", True),
        ("from arena.sim import evaluate", True),
        ("import helper", True),
        ("import importlib; importlib.import_module('hel' + 'per')", True),
        ("from arena import sdk  # not a simple bot", False),
    ],
)
def test_only_a_file_that_the_bot_can_reach_makes_it_use_the_simulator(main, expected, home):
    write("owl/bot.py", main)
    write("owl/helper.py", "from arena import sim")
    members = contents.list_folder(home / "owl")
    assert python_imports.uses_simulator(members, ("python", "bot.py")) == expected
