import pytest
import zoo

from arena.entries import contents, repairs

FILES = {"go": "#!/bin/sh\r\ncat\r\n", "make.sh": "make\r\n", "data.txt": "a\r\n"}


def test_scripts_lose_windows_line_ends_whatever_their_run_bits(tmp_path):
    source = zoo.save(FILES, tmp_path)
    members = contents.everything_in(source)
    contents.write(members, tmp_path / "copy")
    repairs.mend_scripts(members, tmp_path / "copy", [])
    assert [name for name in FILES if b"\r" in (tmp_path / "copy" / name).read_bytes()] == [
        "data.txt"
    ]


@pytest.mark.posix
def test_a_copy_from_windows_gets_the_run_bits_that_its_zip_would_have(tmp_path):
    source = zoo.save(FILES, tmp_path)
    repairs.mend_run_bits(contents.everything_in(source), source, [])
    assert [m.path for m in contents.everything_in(source) if m.executable] == ["go", "make.sh"]
