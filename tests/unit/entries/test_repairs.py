import pytest
import sample_bots

from arena.entries import contents, repairs

FILES = {"go": "#!/bin/sh\r\ncat\r\n", "make.sh": "make\r\n", "data.txt": "a\r\n"}


def test_scripts_lose_windows_line_ends_whatever_their_execute_permissions(tmp_path):
    source = sample_bots.save(FILES, tmp_path)
    members = contents.list_folder(source)
    contents.write(members, tmp_path / "copy")
    repairs.fix_line_ends(members, tmp_path / "copy", [])
    assert [name for name in FILES if b"\r" in (tmp_path / "copy" / name).read_bytes()] == [
        "data.txt"
    ]


@pytest.mark.posix
def test_a_copy_from_windows_gets_the_execute_permissions_that_its_zip_would_have(tmp_path):
    source = sample_bots.save(FILES, tmp_path)
    repairs.fix_execute_permissions(contents.list_folder(source), source, [])
    assert [m.path for m in contents.list_folder(source) if m.executable] == ["go", "make.sh"]
