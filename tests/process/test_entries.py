import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest
import sample_bots
from helpers import play_alone, write
from sample_bots import FOLDER, SCRIPT, zipped

from arena.common.limits import Limits
from arena.config import lineup
from arena.config.settings import Conditions
from arena.hearts.rules import Rules
from arena.host.entry_installation import admit
from arena.host.os import OrphanReaper
from arena.host.workspace import Workspace


@pytest.mark.parametrize(
    "members",
    [
        FOLDER,
        {f"owl/{name}": text for name, text in FOLDER.items()} | {"__MACOSX/owl/._bot.yaml": "x"},
        {f"owl\\{name}".replace("/", "\\"): text for name, text in FOLDER.items()},
        FOLDER | {"bot.yaml": "run: ./alias", "alias": "->bin/go"},
        {"mine/bot.py": sample_bots.python(), "mine/README.md": "hello"},
        {"go": SCRIPT},
        {
            "bot.yaml": "run: python code.py",
            "code.py": sample_bots.python(top="import a.b"),
            "a/b.py": "",
        },
    ],
    ids="flat top-folder backslashes inner-link one-file program own-package".split(),
)
def test_a_zip_plays_however_it_was_packed(members, sandboxed, tmp_path):
    assert play_alone(write(tmp_path / "b.zip", zipped(members)), sandboxed)[0].faults == ()


@pytest.mark.slow
def test_a_program_starts_though_another_thread_forked_as_it_was_written(
    any_runtime, tmp_path, monkeypatch
):
    """The fork inherits the open file, and Linux won't run a file that is open for writing."""
    workspace = Workspace(tmp_path / "space", Conditions(Rules(), Limits()), any_runtime, 1)
    (bot,) = admit(workspace, [lineup.resolve_bot(write(tmp_path / "go", SCRIPT, executable=True))])
    neighbour = threading.Thread(target=lambda: OrphanReaper().close())
    slow_to_start = partial(subprocess.Popen, preexec_fn=lambda: time.sleep(0.7))
    original_open = Path.open

    def open_and_fork(path, mode="r", *more, **keys):
        file = original_open(path, mode, *more, **keys)
        if mode == "xb":
            with monkeypatch.context() as patch:
                patch.setattr(subprocess, "Popen", slow_to_start)
                neighbour.start()
                time.sleep(0.1)
        return file

    monkeypatch.setattr(Path, "open", open_and_fork)
    assert workspace.install_and_test([bot]) == []
    neighbour.join()
