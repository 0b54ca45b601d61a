"""Bots that forfeit that game, and nothing more."""

import re
import shutil
import tracemalloc
from pathlib import Path

import pytest
import zoo
from helpers import cli, play_alone, rows, run

from arena.hearts.rules import Rules


@pytest.mark.parametrize("name", [name for name in zoo.FORFEITERS if name != "spins"])
def test_one_fault_of_the_right_kind_says_what_happened(name, launcher, tmp_path):
    source, kinds, pattern = zoo.FORFEITERS[name]
    if isinstance(source, dict) and not shutil.which("cc"):
        pytest.skip("cc is not installed")
    tracemalloc.start()
    record, log = play_alone(zoo.save(source, tmp_path), launcher, Rules(max_deals=2), **zoo.LIMITS)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (fault,) = record.faults
    assert fault.kind in kinds.split(), fault
    assert re.search(pattern, fault.message), fault.message
    assert record.places[0] == 4
    assert len(record.deals) == 2
    assert "The last request:\n{" in log
    assert peak_bytes < 4 << 20


def test_a_bot_that_answers_without_reading_never_blocks_the_referee(launcher, tmp_path):
    source = zoo.python(top="out('{\"id\":1}\\n'); time.sleep(20)")
    bot = zoo.save(source, tmp_path)
    big = {"filler": "x" * 200_000}
    (fault,) = play_alone(bot, launcher, options=big, startup_ms=500)[0].faults
    assert "stopped reading" in fault.message


def test_scratch_space_is_limited(sandboxed, tmp_path):
    source = zoo.on_pass("open('/tmp/hoard', 'wb').write(bytes(4_500_000)); time.sleep(0.05)")
    (fault,) = play_alone(zoo.save(source, tmp_path), sandboxed, scratch_mb=4)[0].faults
    assert (fault.kind, "4 MB" in fault.message) == ("resource", True)


def test_a_spinner_forfeits_and_its_thinking_opponents_do_not(sandboxed, home):
    source, kind, pattern = zoo.FORFEITERS["spins"]
    zoo.save(source, home, "spins")
    zoo.save(zoo.on_pass("burn(0.1)"), home, "thinks")
    bots = "[spins.py, thinks.py, {name: too, path: thinks.py}, duck]"
    limits = "{move_ms: 200, out_of_turn_ms: 100}"
    result = run(f"bots: {bots}\ngames_per_bot: 12\nlimits: {limits}\nrules: {{target: 1}}")
    assert set(zip(result.faults["bot"], result.faults["kind"], strict=True)) == {("spins", kind)}
    assert re.search(pattern, result.faults["message"][0])


def test_a_tournament_in_which_half_misbehave_finishes_and_spares_the_honest(sandboxed, home):
    rogues = ["raises", "sleeps", "floods", "memory", "children", "wrong-id"]
    for name in rogues:
        zoo.save(zoo.FORFEITERS[name][0], home / "entries", name)
        zoo.save(zoo.python(), home / "entries", f"honest-{name}")
    result = run(
        f"bots: [entries/*]\ngames_per_bot: 12\nlimits: {zoo.LIMITS}\nrules: {{target: 30}}"
    )
    table = result.standings.set_index("bot")
    assert result.complete
    assert dict(table["forfeits"]) == {bot: 12 * (bot in rogues) for bot in table.index}
    assert set(table["mean_place"][rogues]) == {4}
    assert table["points_per_deal"]["sleeps"] == 26
    faults = rows(result.folder / "faults.csv")
    crash = next(fault for fault in faults if fault["bot"] == "raises")
    assert int(crash["trick"]) >= 7
    assert "ValueError: no plan" in Path(result.folder, crash["log"]).read_text()
    assert all(Path(result.folder, fault["log"]).is_file() for fault in faults)
    assert "Verified 36 of 36" in cli("verify", result.folder).stdout
