"""The first release, from this checkout's history."""

import shutil
import subprocess
from pathlib import Path

RELEASE = "829eeca"
CHECKOUT = Path(__file__).parents[1]


def unpacked(folder: Path, part: str = "") -> Path:
    """Fills the folder with the whole release, or with one of its folders."""
    archive, tree = folder.with_suffix(".tar"), f"{RELEASE}:{part}"
    subprocess.run(["git", "archive", "--output", archive, tree], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, folder)
    return folder
