import hashlib

import pytest
import sample_bots
from helpers import cli, run, write


@pytest.mark.slow
def test_a_bot_on_the_simulator_passes_its_check_and_plays_the_same_on_every_system(home):
    write("owl/bot.py", sample_bots.SIMULATING)
    checked = cli("check", "owl").stdout
    assert "compiled for arena.sim" in checked and "It wrote" not in checked
    result = run("bots: [owl, duck]\nformat: gauntlet\nrules: {max_deals: 3}\nseed: 1", games=4)
    assert result.faults.empty
    totals = repr(result.games["total"].tolist()).encode()
    assert hashlib.sha256(totals).hexdigest()[:16] == "bb3fd0167b646255"
