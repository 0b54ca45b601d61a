import pytest
import zoo
from helpers import play_alone, write
from zoo import FOLDER, SCRIPT, zipped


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
