import pytest
from helpers import write

from arena.entries import python_imports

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
