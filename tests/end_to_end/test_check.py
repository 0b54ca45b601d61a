import json
import re

import sample_bots
from helpers import cli, write


def test_a_class_is_checked_under_the_config_and_ends_with_one_table(home):
    sample_bots.save(sample_bots.python(), home / "entries", "good")
    sample_bots.save(sample_bots.on_pass("reply['cards'].pop()"), home / "entries", "short")
    sample_bots.save(sample_bots.on_pass("time.sleep(0.3)"), home / "entries", "slow")
    write("entries/typo/bot.yaml", "run: pyhton bot.py")
    write("entries/README.md", "")
    write("cup.yaml", "bots: [entries/*]\nlimits: {move_ms: 100}")
    output = cli("check", *sorted(home.glob("entries/*")), "--config", "cup.yaml", code=1).stdout
    assert "Did you mean python?" in output
    assert re.search(r'Its reply: +\{"id": 2, "cards": \["\w\w", "\w\w"\]\}', output)
    assert [line.split()[:2] for line in output.splitlines()[-6:-2]] == [
        ["good", "ok"],
        ["short", "FAIL:"],
        ["slow", "FAIL:"],
        ["typo", "FAIL:"],
    ]
    assert output.endswith("1 of 4 bots passed.\n")
    assert "is no file" in cli("check", "absent.py", code=2).stderr


def test_json_has_all_that_the_terminal_shows_and_options_reach_the_bot(home):
    picky = sample_bots.python(
        "if kind == 'hello': assert m['options'] == {'risk': 0.5}, 'no risk'"
    )
    sample_bots.save({"main.py": picky, "cards.py": ""}, home, "owl")
    data = json.loads(cli("check", "owl", "--json", "--option", "risk=0.5").stdout)
    (owl,) = data["bots"]
    assert (data["ok"], owl["name"], owl["failure"], len(owl["steps"])) == (True, "owl", None, 9)
    assert "main.py is taken for" in owl["remarks"][0]
    data = json.loads(cli("check", "owl", write("a.ipynb", "{}"), "--json", code=1).stdout)
    failed, notebook = (bot["failure"] for bot in data["bots"])
    assert (data["ok"], failed["step"], notebook["step"]) == (False, "hello", "manifest")
    assert "no risk" in failed["output"]
