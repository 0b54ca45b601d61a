import re
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, rows, run


@pytest.mark.slow
def test_a_bot_that_uses_cpu_out_of_turn_forfeits_and_its_opponents_do_not(sandboxed, home):
    source, kind, pattern = sample_bots.FORFEITERS["spins"]
    sample_bots.save(source, home, "spins")
    sample_bots.save(sample_bots.on_pass("burn(0.1)"), home, "thinks")
    bots = "[spins.py, thinks.py, {name: too, path: thinks.py}, duck]"
    limits = "{move_ms: 200, out_of_turn_ms: 100}"
    result = run(f"bots: {bots}\ngames_per_bot: 12\nlimits: {limits}\nrules: {{target: 1}}")
    assert set(zip(result.faults["bot"], result.faults["kind"], strict=True)) == {("spins", kind)}
    assert re.search(pattern, result.faults["message"][0])


def test_a_tournament_in_which_half_misbehave_finishes_and_only_those_forfeit(sandboxed, home):
    misbehaving = ["raises", "sleeps", "floods", "memory", "children", "wrong-id"]
    for name in misbehaving:
        sample_bots.save(sample_bots.FORFEITERS[name][0], home / "entries", name)
        sample_bots.save(sample_bots.python(), home / "entries", f"honest-{name}")
    result = run(
        f"bots: [entries/*]\ngames_per_bot: 12\nlimits: {sample_bots.LIMITS}\nrules: {{target: 30}}"
    )
    table = result.standings.set_index("bot")
    assert result.complete
    assert dict(table["forfeits"]) == {bot: 12 * (bot in misbehaving) for bot in table.index}
    assert set(table["mean_place"][misbehaving]) == {4}
    assert table["points_per_deal"]["sleeps"] == 26
    faults = rows(result.folder / "faults.csv")
    crash = next(fault for fault in faults if fault["bot"] == "raises")
    assert int(crash["trick"]) >= 7
    assert "ValueError: no plan" in Path(result.folder, crash["log"]).read_text()
    assert all(Path(result.folder, fault["log"]).is_file() for fault in faults)
    assert "Verified 36 of 36" in cli("verify", result.folder).stdout
