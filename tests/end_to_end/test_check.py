import re

import zoo
from helpers import cli, write


def test_a_class_is_vetted_under_the_config_and_ends_with_one_table(home):
    zoo.save(zoo.python(), home / "entries", "good")
    zoo.save(zoo.on_pass("reply['cards'].pop()"), home / "entries", "short")
    zoo.save(zoo.on_pass("time.sleep(0.3)"), home / "entries", "slow")
    write("entries/typo/bot.yaml", "run: pyhton bot.py")
    write("entries/README.md", "")
    write("cup.yaml", "bots: [entries/*]\nlimits: {move_ms: 100}")
    said = cli("check", *sorted(home.glob("entries/*")), "--config", "cup.yaml", code=1).stdout
    assert "Did you mean python?" in said
    assert re.search(r'Its reply: +\{"id": 2, "cards": \["\w\w", "\w\w"\]\}', said)
    assert [line.split()[:2] for line in said.splitlines()[-6:-2]] == [
        ["good", "ok"],
        ["short", "FAIL:"],
        ["slow", "FAIL:"],
        ["typo", "FAIL:"],
    ]
    assert said.endswith("1 of 4 bots passed.\n")
    assert "is no file" in cli("check", "absent.py", code=2).stderr
