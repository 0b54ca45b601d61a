import os
from pathlib import Path

import pytest

from arena import disk


def test_a_failed_write_leaves_the_old_file_and_no_draft(home):
    disk.write(Path("a/b.csv"), "old")
    with pytest.raises(KeyboardInterrupt), disk.replacing(Path("a/b.csv")) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (os.listdir("a"), Path("a/b.csv").read_text()) == (["b.csv"], "old")


def test_only_a_path_that_the_user_named_leads_through_a_link(home):
    disk.write(Path("target"), "precious")
    for name in ("named", "in-a-run"):
        Path(name).symlink_to("target")
    disk.write(Path("in-a-run"), "figures")
    assert Path("target").read_text() == "precious"
    disk.write_where_asked(Path("named"), b"page")
    assert (Path("named").is_symlink(), Path("target").read_text()) == (True, "page")
