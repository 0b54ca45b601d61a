import hashlib

import pytest
import sample_bots
from helpers import UNDER_WINE, cli, run, write


@pytest.mark.slow
def test_a_bot_on_the_simulator_passes_its_check_and_plays_the_same_on_every_system(home):
    write("owl/bot.py", sample_bots.SIMULATING)
    # Wine imports Numba slowly, and Windows charges a bot for the time that it waits for a core.
    limits = "limits: {move_ms: 10000, startup_ms: 60000}\n" if UNDER_WINE else "limits: {}\n"
    checked = cli("check", "owl", "--config", write("limits.yaml", limits)).stdout
    assert "compiled for arena.sim" in checked and "It wrote" not in checked
    config = "bots: [owl, duck]\nformat: gauntlet\nrules: {max_deals: 3}\nseed: 1"
    result = run(limits + config, games=4)
    assert result.faults.empty
    totals = repr(result.games["total"].tolist()).encode()
    assert hashlib.sha256(totals).hexdigest()[:16] == "bb3fd0167b646255"
