import hashlib
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import HOUSE, ROOT, play_alone, run

from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules

sys.path.append(str(ROOT / "bots/expert"))
import policy


def test_it_is_clearly_stronger_than_heuristic_with_little_effort(home):
    config = "bots: [{path: expert, options: {playouts: 100}}]\nrules: {max_deals: 4}\nseed: 1"
    result = run(config, games=12)
    table = result.standings.set_index("bot")
    assert table["points_per_deal"].drop("expert").mean() - table["points_per_deal"]["expert"] > 1.5
    assert result.faults.empty


def test_a_seed_gives_the_same_game_on_every_machine_and_the_note_values_each_card(sandboxed):
    record, _ = play_alone("expert", sandboxed, Rules(max_deals=2), {"playouts": 300})
    assert not record.faults
    for note in record.notes[1:]:
        if note.move >= 0:
            valued = [each.split() for each in note.text.split(", ")]
            assert valued[0][0] == NAMES[record.deals[note.deal - 1].plays[note.move]]
            assert len(valued) > 1
            values = [float(value) for _, value in valued]
            assert values[0] == max(values)
    assert hashlib.sha256(repr(record).encode()).hexdigest()[:16] == "25106e37c7fd6406"


@pytest.mark.parametrize("rules", [Rules(max_deals=4), HOUSE._replace(max_deals=4)])
@pytest.mark.parametrize(
    ("bot", "options"),
    [
        ("expert", {"playouts": 1}),
        ("bots/openspiel_bot.py", {"simulations": 30}),
        ("bots/openspiel_bot.py", {"simulations": 30, "bot": "mcts"}),
    ],
)
def test_both_play_under_house_rules_with_no_fault(bot, options, rules, sandboxed, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert play_alone(bot, sandboxed, rules, options)[0].faults == ()


def test_the_bridge_beats_random_play_from_every_seat(home):
    bots = [f"{{name: r{n}, path: random}}" for n in range(3)]
    bots.append(f"{{path: '{ROOT}/bots/openspiel_bot.py', options: {{simulations: 100}}}}")
    result = run(f"bots: [{', '.join(bots)}]\nrules: {{max_deals: 4}}", games=24)
    assert result.faults.empty
    assert result.standings.set_index("bot")["points_per_deal"]["openspiel_bot"] < 5.5


def test_the_training_script_makes_weights_that_the_bot_can_load(tmp_path):
    shutil.copytree(ROOT / "bots/expert", tmp_path, dirs_exist_ok=True)
    subprocess.run([sys.executable, tmp_path / "train.py", "6"], check=True, capture_output=True)
    made, shipped = np.load(tmp_path / "weights.npz")["weights"], np.load(policy.WEIGHTS)["weights"]
    assert (made.shape, made.dtype) == (shipped.shape, shipped.dtype)
    assert 0 < abs(made).max() < abs(shipped).max()
    assert policy.WEIGHTS.stat().st_size < 2_000_000
