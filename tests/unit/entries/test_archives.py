"""The limits on a tar's headers, which must hold on every version of Python."""

import io
import tarfile
from contextlib import ExitStack

import pytest

from arena.entries import archives
from arena.entries.contents import BrokenEntry


def block(kind, data=b"", name="bot.py", size=None):
    info = tarfile.TarInfo(name)
    info.type, info.size = kind, len(data) if size is None else size
    return info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def fields(values):
    return tarfile.TarInfo.create_pax_global_header(values)[tarfile.BLOCKSIZE :].rstrip(b"\0")


def contents_of(data):
    with ExitStack() as stack:
        members = archives.list_members(io.BytesIO(data + bytes(1024)), "b.tar", stack)
        return {member.path: member.head() for member in members}


FILE = block(tarfile.REGTYPE, b"print()")
SMALL = block(tarfile.XHDTYPE, fields({"comment": "a"}))
LARGE = fields({"comment": "1" * 50_000})
HOSTILE = {
    "large-behind-small": SMALL + block(tarfile.XHDTYPE, LARGE) + FILE,
    "large-behind-long-name": block(tarfile.GNUTYPE_LONGNAME, b"a\0")
    + block(tarfile.XGLTYPE, LARGE)
    + FILE,
    "long-name-behind-small": SMALL + block(tarfile.GNUTYPE_LONGNAME, b"a" * 50_000) + FILE,
    "many-medium": (SMALL + block(tarfile.XHDTYPE, fields({"a": "1" * 20_000})) + FILE) * 4,
    "long-chain": SMALL * 100 + FILE,
    "sparse-behind-small": SMALL + block(tarfile.GNUTYPE_SPARSE),
    "growing-globals": b"".join(
        block(tarfile.XGLTYPE, fields({f"key{n}": "a"})) + FILE for n in range(100)
    ),
}


@pytest.mark.parametrize("data", HOSTILE.values(), ids=HOSTILE)
def test_costly_headers_are_refused_wherever_they_are_in_a_chain(data):
    with pytest.raises(BrokenEntry, match="oversized or rare headers"):
        contents_of(data)


@pytest.mark.parametrize(
    "header", [b"x" * 512, block(tarfile.REGTYPE, size=-1024)], ids=["garbled", "negative-size"]
)
def test_a_damaged_header_does_not_silently_drop_the_files_behind_it(header):
    with pytest.raises(BrokenEntry, match=r"damaged|rare headers"):
        contents_of(FILE + header + block(tarfile.REGTYPE, b"1", "weights"))


def test_the_usual_headers_of_many_files_and_large_contents_are_read():
    names = [f"{'é' * 120}/{n}" for n in range(100)]
    data = block(tarfile.XGLTYPE, fields({"comment": "a commit's hash"}))
    for name in names:
        data += block(tarfile.XHDTYPE, fields({"path": name})) + FILE
    data += block(tarfile.REGTYPE, b"1" * 100_000, "weights")
    assert contents_of(data) == dict.fromkeys(names, b"print()") | {"weights": b"1" * 100_000}
