"""Bots that forfeit that game, and nothing more."""

import json
import re
import shutil
import tracemalloc

import pytest
import sample_bots
from helpers import play_alone

from arena.hearts.rules import Rules


@pytest.mark.parametrize("name", [name for name in sample_bots.FORFEITERS if name != "spins"])
def test_one_fault_of_the_right_kind_says_what_happened(name, any_runtime, tmp_path):
    source, kinds, pattern = sample_bots.FORFEITERS[name]
    if isinstance(source, dict) and not shutil.which("cc"):
        pytest.skip("cc is not installed")
    tracemalloc.start()
    record, log = play_alone(
        sample_bots.save(source, tmp_path), any_runtime, Rules(max_deals=2), **sample_bots.LIMITS
    )
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (fault,) = record.faults
    assert fault.kind in kinds.split(), fault
    assert re.search(pattern, fault.full_message), fault.full_message
    assert record.places[0] == 4
    assert len(record.deals) == 2
    assert "The last request:\n{" in log
    assert peak_bytes < 4 << 20


def test_the_log_has_the_last_request_with_no_leftovers_of_a_longer_one(sandboxed, tmp_path):
    last_words = "print(json.dumps(m), file=sys.stderr); sys.exit(1)"
    source = sample_bots.python(f"if kind == 'pass' and m['deal'] == 2: {last_words}")
    _, log = play_alone(sample_bots.save(source, tmp_path), sandboxed, Rules(max_deals=2))
    received, logged = map(json.loads, re.findall(r"(?m)^\{.*", log))
    assert logged == received


def test_a_bot_that_answers_without_reading_never_blocks_the_referee(any_runtime, tmp_path):
    source = sample_bots.python(top="out('{\"id\":1}\\n'); time.sleep(20)")
    bot = sample_bots.save(source, tmp_path)
    big = {"filler": "x" * 200_000}
    (fault,) = play_alone(bot, any_runtime, options=big, startup_ms=500)[0].faults
    assert "stopped reading" in fault.message


@pytest.mark.parametrize("lines, pause_s, ms", [(1, 0.005, 300), (8, 0.07, 600)])
def test_a_timeout_message_says_that_a_bot_printing_with_pauses_was_still_printing(
    sandboxed, tmp_path, lines, pause_s, ms
):
    burst = f"out(('y' * 9999 + '\\n') * {lines}); time.sleep({pause_s})"
    source = sample_bots.on_pass(f"for _ in range({round(5 / pause_s)}): {burst}")
    (fault,) = play_alone(sample_bots.save(source, tmp_path), sandboxed, move_ms=ms)[0].faults
    assert re.search(rf"within {ms} ms.*still printing, after \d+ KB", fault.message)


def test_a_timeout_message_says_that_a_bot_that_stopped_printing_was_asleep(sandboxed, tmp_path):
    source = sample_bots.on_pass("out(('y' * 9999 + '\\n') * 8); time.sleep(5)")
    (fault,) = play_alone(sample_bots.save(source, tmp_path), sandboxed, move_ms=1000)[0].faults
    assert "It was asleep" in fault.message
