import io
import stat
import zipfile

import pytest
import zoo
from helpers import play_alone, write

SCRIPT = "#!/usr/bin/env python3\n" + zoo.python()
FOLDER = {"bot.yaml": "name: owl\nrun: ./bin/go", "bin/go": SCRIPT}


def zipped(members):
    """A text that starts with `->` makes a link."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK if text[:2] == "->" else 0o644) << 16
            archive.writestr(info, text.removeprefix("->"), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "members",
    [
        FOLDER,
        {f"owl/{name}": text for name, text in FOLDER.items()} | {"__MACOSX/owl/._bot.yaml": "x"},
        {f"owl\\{name}".replace("/", "\\"): text for name, text in FOLDER.items()},
        FOLDER | {"bot.yaml": "run: ./alias", "alias": "->bin/go"},
        {"mine/bot.py": zoo.python(), "mine/README.md": "hello"},
        {"go": SCRIPT},
    ],
    ids="flat top-folder backslashes inner-link one-file program".split(),
)
def test_a_zip_plays_however_it_was_packed(members, sandboxed, tmp_path):
    assert play_alone(write(tmp_path / "b.zip", zipped(members)), sandboxed)[0].faults == ()
