import sys
from contextlib import closing
from pathlib import Path

import pytest

from arena.store import locking

# Both read as the start of a path on a server, and lead to this machine's own disk.
UNC_LIKE_PREFIX = "\\\\?\\" if sys.platform == "win32" else "/"


@pytest.mark.parametrize("start", ["", UNC_LIKE_PREFIX])
def test_a_database_opens_at_a_path_with_special_characters(start, home):
    (file := Path(f"{start}{home / 'Zoë #1 100%41.sqlite'}")).touch()
    with closing(locking.connect(file, write=True)) as database:
        database.execute("CREATE TABLE games (id)")
    assert file.stat().st_size > 0
