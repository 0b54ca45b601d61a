import hashlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import HOUSE, ROOT, play_alone, run

from arena.hearts.cards import parse
from arena.hearts.rules import Rules

sys.path.append(str(ROOT / "bots/expert"))
import net


@pytest.mark.slow
def test_expert_is_clearly_stronger_than_heuristic_with_few_playouts(home):
    config = "bots: [{path: expert, options: {playouts: 100}}]\nrules: {max_deals: 4}\nseed: 1"
    result = run(config, games=12)
    table = result.standings.set_index("bot")
    assert table["points_per_deal"].drop("expert").mean() - table["points_per_deal"]["expert"] > 1.5
    assert result.faults.empty


def test_a_seed_gives_the_same_game_on_every_machine(sandboxed):
    record, _ = play_alone("expert", sandboxed, Rules(max_deals=2), {"playouts": 300})
    choices = repr(record._replace(notes=()))
    assert hashlib.sha256(choices.encode()).hexdigest()[:16] == "bbbf42e34987876f"


def test_the_note_values_each_choice_on_the_scale_that_it_names(sandboxed):
    """With so few playouts, the policy's preferences are far larger than any value."""
    record, _ = play_alone("expert", sandboxed, Rules(max_deals=2), {"playouts": 10})
    assert len(record.notes) > 15
    for note in record.notes:
        scale, _, listed = note.text.partition(": ")
        assert scale == "Expected game score (-3 to +3)"
        form = r"((?:(?:10|[2-9JQKA])[♣♦♥♠] )+)([+-]\d\.\d\d)(?: moon)?( \(by its policy\))?"
        choices = [re.fullmatch(form, each) for each in listed.split(", ")]
        deal = record.deals[note.deal - 1]
        made = deal.passes[0] if note.move < 0 else 1 << deal.plays[note.move]
        assert sum(1 << parse(card) for card in choices[0][1].split()) == made
        values = [float(choice[2]) for choice in choices]
        assert len(values) > 1
        assert all(-3 <= value <= 3 for value in values)
        assert bool(choices[0][3]) == (values[0] < max(values))


@pytest.mark.parametrize("rules", [Rules(max_deals=4), HOUSE._replace(max_deals=4)])
@pytest.mark.parametrize(
    ("bot", "options"),
    [
        ("expert", {"playouts": 1}),
        pytest.param("bots/openspiel_bot.py", {"simulations": 30}, marks=pytest.mark.openspiel),
        pytest.param(
            "bots/openspiel_bot.py", {"simulations": 30, "bot": "mcts"}, marks=pytest.mark.openspiel
        ),
    ],
)
def test_expert_and_the_openspiel_bot_play_under_house_rules_with_no_fault(
    bot, options, rules, sandboxed, monkeypatch
):
    monkeypatch.chdir(ROOT)
    assert play_alone(bot, sandboxed, rules, options)[0].faults == ()


@pytest.mark.slow
@pytest.mark.openspiel
def test_the_openspiel_bot_beats_random_play_from_every_seat(home):
    bots = [f"{{name: r{n}, path: random}}" for n in range(3)]
    bots.append(f"{{path: '{ROOT}/bots/openspiel_bot.py', options: {{simulations: 100}}}}")
    result = run(f"bots: [{', '.join(bots)}]\nrules: {{max_deals: 4}}", games=24)
    assert result.faults.empty
    assert result.standings.set_index("bot")["points_per_deal"]["openspiel_bot"] < 5.5


@pytest.mark.slow
def test_the_training_script_makes_weights_that_the_bot_can_load(tmp_path):
    shutil.copytree(ROOT / "bots/expert", tmp_path, dirs_exist_ok=True)
    subprocess.run([sys.executable, tmp_path / "train.py", "20"], check=True, capture_output=True)
    made, shipped = np.load(tmp_path / "weights.npz"), np.load(net.WEIGHTS)
    assert list(made) == list(shipped)
    for name, layer in shipped.items():
        assert (made[name].shape, made[name].dtype) == (layer.shape, layer.dtype)
        assert 0 < abs(made[name]).max() < abs(layer).max()
    assert net.WEIGHTS.stat().st_size < 2_000_000
