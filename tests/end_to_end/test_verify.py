import shutil

import pytest
import zoo
from helpers import cli, run, write

from arena.errors import InputError

CONFIG = "bots: [owl, duck]\ngames_per_bot: 1\nrules: {target: 1}"


def test_a_run_that_was_zipped_and_unzipped_names_what_it_lost(home):
    zoo.save({"bot.yaml": "run: ./bin/go", "data/a.txt": "a"}, home, "owl")
    write("owl/bin/go", "#!/usr/bin/env python3\n" + zoo.python(), executable=True)
    (home / "owl/alias").symlink_to("data/a.txt")
    (home / "owl/shelf").symlink_to("data")
    folder = run(CONFIG).folder
    assert "Verified 12 of 12" in cli("verify", folder).stdout
    shutil.unpack_archive(shutil.make_archive("sent", "zip", folder), "received")
    write("received/bots/duck/.DS_Store", "")
    assert cli("verify", "received", code=1).stdout.splitlines() == [
        "bots/duck is not the bot that was entered: .DS_Store was added.",
        "bots/owl is not the bot that was entered: alias is no longer a link to data/a.txt and "
        "shelf is no longer a link to data. A zip loses links: copy the run with tar, or with "
        "`zip -y` and unzip.",
        "This copy of bots/owl has lost the run bit of bin/go, as unzipping may do. To play the "
        "bot again, give it back with `chmod +x`.",
        "FAILED: 2 problems in received.",
    ]
    with pytest.raises(InputError, match="DS_Store was added"):
        run(CONFIG, out="received", games=24)
