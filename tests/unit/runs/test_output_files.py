import errno
import os
from pathlib import Path

import pytest
from helpers import unpack

from arena import api
from arena.common import disk


@pytest.mark.parametrize("locked", ["standings.csv", "feedback/*/games.csv"])
def test_a_file_that_is_open_elsewhere_is_named_and_the_others_are_still_written(
    locked, home, monkeypatch
):
    run = unpack("format-1-each-kind", home) / "round-robin"
    api.report(run)
    locked = min(run.glob(locked))
    others = {run / "report.html", *run.glob("*.csv"), *run.glob("feedback/*/README.txt")}
    others -= {locked, locked.with_name("README.txt")}
    for path in others:
        path.unlink()
    before, replace = locked.read_bytes(), Path.replace

    def refusing(draft, path):
        if path == locked:
            raise PermissionError(errno.EACCES, "Access is denied", str(draft), None, str(path))
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(disk, "_RETRY_S", 0)
    with pytest.raises(api.HostError) as caught:
        api.report(run)
    assert f"({locked})" in str(caught.value)
    assert (all(map(os.path.exists, others)), locked.read_bytes()) == (True, before)
    assert list(locked.parent.glob(f".{locked.name}*")) == []
