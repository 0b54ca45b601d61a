"""With no sandbox, a bot's fault is of the same kind on every system."""

import re
import sys

import pytest
import sample_bots
from helpers import UNDER_WINE, play_alone

from arena.hearts.rules import Rules

pytestmark = pytest.mark.slow

_NEED_POSIX = "segfaults thinks-in-children stops-itself no-flush memory-in-children children spins"
# Wine's hidden console holds a copy of the bot's pipes.
_UNSUPPORTED_BY_WINE = ["closes-stdin", "closes-stdout"] * UNDER_WINE
# Unlike those in sample_bots, the first two need no CPU clock, which Wine lacks, or peak memory.
_OTHERS = {
    "thinks-too-long": (sample_bots.on_play("burn(5, time.monotonic)"), "timeout", "within 300 ms"),
    "memory": (
        sample_bots.on_play("hog = b'x' * (128 << 20); time.sleep(0.2)"),
        "resource",
        "64 MB",
    ),
    "segfaults": (
        sample_bots.on_play("import faulthandler; faulthandler._read_null()"),
        "crash",
        "SIGSEGV|STATUS_ACCESS_VIOLATION",
    ),
    "threads": (
        sample_bots.on_pass(
            "for _ in range(60): threading.Thread(target=time.sleep, args=[9]).start()\n"
            "time.sleep(0.25)"
        ),
        "resource",
        "32 processes",
    ),
    "exits-with-minus-one": (sample_bots.on_play("sys.exit(-1)"), "crash", "with code (-1|255)"),
}
FAULTS = {
    name: case
    for name, case in sample_bots.FORFEITERS.items()
    if name not in (*_NEED_POSIX.split(), *_UNSUPPORTED_BY_WINE)
} | _OTHERS


@pytest.mark.parametrize("name", FAULTS)
def test_one_fault_of_the_right_kind_says_what_happened(name, unsandboxed, tmp_path):
    source, kinds, pattern = FAULTS[name]
    limits = sample_bots.LIMITS | ({} if name == "memory" else {"memory_mb": 1024})
    if name in ("memory", "threads"):
        # On a busy machine, taking that much can last longer than the usual limit for a move.
        limits["move_ms"] = 3000
    bot = sample_bots.save(source, tmp_path)
    for _ in range(4 if UNDER_WINE else 1):
        record, log = play_alone(bot, unsandboxed, Rules(max_deals=2), **limits)
        (fault,) = record.faults
        # Now and then, Wine reports this process's memory for one that is just starting.
        if (fault.kind, fault.cause) != ("startup", "memory"):
            break
    assert fault.kind in kinds.split(), fault
    # macOS does not say whether a pipe has been read.
    if (name, sys.platform) != ("stops-reading", "darwin"):
        assert re.search(pattern, fault.full_message), fault.full_message
    assert "The last request:\n{" in log


def test_a_bot_that_answers_without_reading_never_blocks_the_referee(unsandboxed, tmp_path):
    bot = sample_bots.save(sample_bots.python(top="out('{\"id\":1}\\n'); time.sleep(20)"), tmp_path)
    record, _ = play_alone(bot, unsandboxed, options={"filler": "x" * 200_000}, startup_ms=3000)
    assert [fault.kind for fault in record.faults] in (["startup"], ["timeout"])


@pytest.mark.parametrize(
    "each",
    [
        "print('thinking', file=sys.stderr)",
        "if 'id' in m: out(json.dumps(reply) + '\\r\\n'); continue",
        "if 'id' in m:\n    for c in json.dumps(reply) + '\\n': out(c)\n    continue",
        "out('')",
        "if kind == 'pass': os.write(2, b'y' * 300_000)",
        "if kind == 'game_end': sys.exit()",
    ],
    ids="logs crlf dribbles writes-nothing fills-its-pipe leaves-after-the-game".split(),
)
def test_an_odd_bot_that_breaks_no_rule_has_no_fault(each, unsandboxed, tmp_path):
    bot = sample_bots.save(sample_bots.python(each), tmp_path)
    assert play_alone(bot, unsandboxed, games=2, options={"filler": "x" * 200_000})[0].faults == ()
