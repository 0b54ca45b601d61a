"""Odd bots that must play with no fault."""

import os
import re
import subprocess
import sys
import time
from itertools import pairwise

import pytest
import sample_bots
from helpers import needs, play_alone, write

from arena.hearts.rules import Rules
from arena.host import channel
from arena.host.os import pin_to_core, psutil_fallback
from arena.host.os.linux import procfs

NODE = """
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const m = JSON.parse(line);
  const garbage = Array.from({length: 100000}, (_, i) => ({i}));
  if (m.id) console.log(JSON.stringify({id: m.id, cards: m.hand?.slice(0, 3), card: m.legal?.[0]}));
});
"""
JAVA = r"""
public class Main {
  static byte[] garbage;
  public static void main(String[] a) throws Exception {
    var in = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
    for (String s; (s = in.readLine()) != null; ) {
      if (!s.contains("\"id\":")) continue;
      for (int i = 0; i < 60; i++) garbage = new byte[1 << 20];
      int legal = s.indexOf("\"legal\":["), hand = s.indexOf("\"hand\":[");
      System.out.println("{\"id\":" + s.replaceAll(".*\"id\":(\\d+).*", "$1")
        + (legal > 0 ? ",\"card\":" + s.substring(legal + 9, legal + 13)
        : hand > 0 ? ",\"cards\":[" + s.substring(hand + 8, hand + 22) + "]" : "") + "}");
    }
  }
}
"""
RESPELL = """
def respell(card):
    return card.replace('T', '10').replace('S', '♠').lower()
"""


def replying_with(action):
    return sample_bots.python(f"if 'id' in m:\n    {action}\n    continue")


@pytest.mark.parametrize(
    "source",
    [
        replying_with("print(json.dumps(reply))"),
        replying_with("out('\\ufeff  ' + json.dumps(reply) + '\\r\\n')"),
        replying_with(
            "for byte in ('\\ufeff' + json.dumps(reply) + '\\n').encode(): out(bytes([byte]))"
        ),
        sample_bots.python("if trick: reply['card'] = respell(reply['card'])", RESPELL),
        sample_bots.python(
            "if kind == 'pass': reply['cards'] = [*map(respell, m['hand'][-3:])]", RESPELL
        ),
        sample_bots.python("reply.update(note=[1], extra={'depth': float('nan')})"),
        sample_bots.python("open('/dev/stderr', 'w').write('by name')"),
        sample_bots.python(top="import numpy"),
        pytest.param(sample_bots.c(), marks=needs("cc")),
    ],
    ids="unflushed bom-crlf bytewise card pass extra-fields dev-stderr numpy c".split(),
)
def test_replies_in_unusual_forms_are_accepted(source, any_runtime, tmp_path):
    record, _ = play_alone(sample_bots.save(source, tmp_path), any_runtime, memory_mb=512)
    assert record.faults == ()


@pytest.mark.slow
def test_start_up_has_its_own_limit(sandboxed, tmp_path):
    bot = sample_bots.save(sample_bots.python(top="time.sleep(3)"), tmp_path)
    assert play_alone(bot, sandboxed, move_ms=200)[0].faults == ()
    (fault,) = play_alone(bot, sandboxed, startup_ms=300)[0].faults
    assert (fault.kind, fault.trick) == ("startup", 0)
    assert "300 ms" in fault.message


def test_the_log_keeps_a_bounded_head_and_tail(any_runtime, tmp_path):
    each = "sys.stderr.buffer.write(b'\\xff\\x1b[2J' * 40000 + b'end of turn')"
    source = sample_bots.python(each, top="print('first words', file=sys.stderr)")
    record, log = play_alone(sample_bots.save(source, tmp_path), any_runtime)
    assert record.faults == ()
    assert log.startswith("first words")
    assert "bytes left out" in log
    assert "end of turn" in log[-100:]
    assert "\x1b" not in log
    assert len(log) < 30_000


def test_other_lines_on_stdout_go_to_the_log(any_runtime, tmp_path):
    source = sample_bots.python("if 'id' in m: out('thinking...\\n\\n42\\n')")
    record, log = play_alone(sample_bots.save(source, tmp_path), any_runtime)
    assert record.faults == ()
    assert log.startswith("thinking...\n\n42\nthinking")


def test_a_note_is_truncated_and_escaped(sandboxed, tmp_path):
    source = sample_bots.python("reply['note'] = '\\ud800\\x1b[31m\\n' + 'x' * 999")
    record, _ = play_alone(sample_bots.save(source, tmp_path), sandboxed)
    assert record.faults == ()
    assert record.notes[0].text.startswith("\\ud800\\x1b[31m\\nxxx")
    assert {len(note.text) for note in record.notes} == {200}


@needs("node")
def test_node_plays_in_512_mb(sandboxed, tmp_path):
    assert play_alone(write(tmp_path / "b.js", NODE), sandboxed, memory_mb=512)[0].faults == ()


@pytest.mark.slow
@needs("javac")
def test_java_plays_in_512_mb(sandboxed, tmp_path):
    source = {"bot.yaml": "build: javac Main.java\nrun: java Main", "Main.java": JAVA}
    assert play_alone(sample_bots.save(source, tmp_path), sandboxed, memory_mb=512)[0].faults == ()


def test_a_bot_in_an_awkward_folder_is_started_by_a_script(any_runtime, home):
    source = {
        "bot.yaml": "run: sh run.sh",
        "run.sh": "python3 'el bot.py'",
        "el bot.py": sample_bots.python(),
    }
    assert (
        play_alone(sample_bots.save(source, home / "my bots", "día 1"), any_runtime)[0].faults == ()
    )


def test_a_lone_file_may_have_a_standard_modules_name(any_runtime, tmp_path):
    assert (
        play_alone(sample_bots.save(sample_bots.python(), tmp_path, "json"), any_runtime)[0].faults
        == ()
    )


def test_a_bot_may_exit_after_every_game(any_runtime, tmp_path):
    source = sample_bots.python("if kind == 'game_end': time.sleep(0.05); sys.exit()")
    assert play_alone(sample_bots.save(source, tmp_path), any_runtime, games=2)[0].faults == ()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the wait for a core")
@pytest.mark.parametrize("limits", [{"move_ms": 200}, {"move_ms": 100, "deal_ms": 900}])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_busy_core_is_not_charged(limits, wrapped, sandboxed, tmp_path):
    source = sample_bots.python(f"if 0 < trick < 5: burn({limits['move_ms'] / 2000})")
    if wrapped:
        source = {"bot.yaml": "run: sh -c 'python b.py; true'", "b.py": source}
    spin = "import time\nend = time.time() + 30\nwhile time.time() < end: pass"
    with pin_to_core():
        loops = [
            subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(4)
        ]
        try:
            record, _ = play_alone(sample_bots.save(source, tmp_path), sandboxed, **limits)
        finally:
            for loop in loops:
                loop.kill()
                loop.wait()
    assert record.faults == ()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts stolen time")
@pytest.mark.parametrize(
    ("worked", "stolen", "faults"),
    [(0, 100, []), (0, 0, ["timeout"]), (2000, 100, ["timeout"])],
    ids=["from-the-bot", "nothing", "from-others"],
)
def test_time_that_a_hypervisor_steals_is_not_charged(
    worked, stolen, faults, sandboxed, tmp_path, monkeypatch
):
    """A test can't make a hypervisor steal time.

    So the bot sleeps for most of its turn, and /proc/stat is faked.
    """
    bot = sample_bots.save(
        sample_bots.on_pass("for _ in range(15): burn(0.01); time.sleep(0.09)"), tmp_path
    )

    def read(path, original=procfs.read):
        if path != "/proc/stat":
            return original(path)
        now = time.monotonic()
        counts = f"{int(worked * now)} 0 0 0 0 0 0 {int(stolen * now)} 0 0"
        return f"cpu  0\ncpu{min(os.sched_getaffinity(0))} {counts}\n".encode()

    monkeypatch.setattr(procfs, "read", read)
    assert [fault.kind for fault in play_alone(bot, sandboxed, move_ms=300)[0].faults] == faults


def test_a_stall_of_the_referee_is_not_charged(sandboxed, tmp_path, monkeypatch):
    collect = channel.Channel._collect
    stalls = [0.5]

    def stalling(self, wait_ms):
        result = collect(self, wait_ms)
        if sys._getframe(1).f_code.co_name == "_await" and self.watchdog.usage.tasks and stalls:
            time.sleep(stalls.pop())
        return result

    monkeypatch.setattr(channel.Channel, "_collect", stalling)
    bot = sample_bots.save(sample_bots.on_pass("time.sleep(0.1)"), tmp_path)
    assert play_alone(bot, sandboxed, move_ms=300)[0].faults == ()
    assert not stalls


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not poll its pipes")
@pytest.mark.parametrize(
    ("step", "faults"), [("wait_for_start", []), ("exchange", ["timeout"])], ids=["start", "reply"]
)
def test_output_that_is_gone_when_it_is_read_does_not_stop_the_run(
    step, faults, sandboxed, tmp_path, monkeypatch
):
    """A bot can read its own pipe, but seldom at the right moment. So the test does it first."""
    taken = []

    def late(descriptor, size, original=os.read):
        if not taken and sys._getframe(1).f_code.co_name == step:
            taken.append(original(descriptor, 9999))
        return original(descriptor, size)

    monkeypatch.setattr(os, "read", late)
    record, _ = play_alone(sample_bots.save(sample_bots.python(), tmp_path), sandboxed, move_ms=300)
    assert taken
    assert [fault.kind for fault in record.faults] == faults


@pytest.mark.parametrize("referee_waits", [False, True], ids=["usual", "referee-always-waiting"])
def test_deal_ms_is_a_budget_for_each_deal(referee_waits, sandboxed, tmp_path, monkeypatch):
    """The bot computes, since a sleep is free for as long as the referee waits for the core."""
    if referee_waits:
        monkeypatch.setattr(channel, "thread_queued_s", time.perf_counter)
    source = sample_bots.python("if 'hand' in m: reply['note'] = m['time_left_ms']; burn(0.02)")
    bot = sample_bots.save(source, tmp_path)
    record, _ = play_alone(bot, sandboxed, Rules(max_deals=2), deal_ms=2000)
    left = [[int(note.text) for note in record.notes if note.deal == deal] for deal in (1, 2)]
    assert record.faults == ()
    assert [each[0] for each in left] == [2000, 2000]
    assert min(before - after for before, after in pairwise(left[0])) >= 10
    (fault,) = play_alone(bot, sandboxed, deal_ms=70)[0].faults
    assert fault.kind == "timeout"
    assert "70 ms a deal" in fault.message


@pytest.mark.slow
def test_a_slow_move_draws_on_a_time_bank_that_is_refilled_for_each_game(sandboxed, tmp_path):
    each = "if 'hand' in m: reply['note'] = m['bank_left_ms']\nif m.get('id') in SLOW: burn(0.6)"
    limits = {"move_ms": 300, "bank_ms": 750}
    bot = sample_bots.save(sample_bots.python(each, "SLOW = 2, 4"), tmp_path)
    record, _ = play_alone(bot, sandboxed, games=2, **limits)
    left = [int(note.text) for note in record.notes]
    assert (record.faults, left[0], left[1], {*left[3:]}) == ((), 750, left[2], {left[3]})
    assert (left[1], left[3]) == pytest.approx((450, 150), abs=100)
    spender = sample_bots.save(sample_bots.python(each, "SLOW = 2, 3, 4"), tmp_path)
    (fault,) = play_alone(spender, sandboxed, **limits)[0].faults
    assert re.search(r"within 300 ms .* and the [12]?\d?\d ms left in its bank", fault.message)
    (fault,) = play_alone(bot, sandboxed, deal_ms=400, **limits)[0].faults
    assert "400 ms a deal" in fault.message


def test_the_portable_meter_also_holds_bots_to_their_limits(unsandboxed, tmp_path, monkeypatch):
    monkeypatch.setattr("arena.host.process.Meter", psutil_fallback.Meter)
    honest = sample_bots.save(sample_bots.on_pass("burn(0.05)"), tmp_path, "honest")
    hog = sample_bots.save(
        sample_bots.on_pass("hog = b'x' * (128 << 20); time.sleep(0.3)"), tmp_path, "hog"
    )
    assert play_alone(honest, unsandboxed)[0].faults == ()
    assert [fault.kind for fault in play_alone(hog, unsandboxed, memory_mb=64)[0].faults] == [
        "resource"
    ]


@pytest.mark.parametrize(
    "action",
    [
        "print('the end', file=sys.stderr)",
        "print({'the end': 1})",
        "burn(0.01); print('the end')",
        "time.sleep(0.05); print('the end')",
        "os.system('sleep 0.02; echo the end')",
        "sys.exit('the end')",
    ],
)
def test_what_a_bot_prints_at_the_end_of_a_game_is_in_that_games_log(action, any_runtime, tmp_path):
    each = f"if kind == 'game_start': print('the start')\nif kind == 'game_end': {action}"
    record, log = play_alone(
        sample_bots.save(sample_bots.python(each), tmp_path), any_runtime, games=2
    )
    assert (record.faults, re.findall("the (start|end)", log)) == ((), ["start", "end"])


@needs("node")
def test_what_an_event_loop_prints_at_the_end_of_a_game_is_in_that_games_log(sandboxed, tmp_path):
    source = NODE.replace("if (m.id)", "if (m.places) console.log('the end');\n  if (m.id)")
    assert play_alone(write(tmp_path / "b.js", source), sandboxed, games=2)[1] == "the end\n"


def test_thinking_at_the_end_of_a_game_is_not_out_of_turn(sandboxed, tmp_path):
    source = sample_bots.python("if kind == 'game_end': burn(0.08)\nif kind == 'pass': burn(0.02)")
    bot = sample_bots.save(source, tmp_path)
    assert play_alone(bot, sandboxed, games=2, out_of_turn_ms=50)[0].faults == ()


def test_a_line_printed_slowly_at_game_end_is_never_taken_for_a_reply(sandboxed, tmp_path):
    source = sample_bots.python(
        "if kind == 'game_end': out('learnt: '); time.sleep(0.6); print({'w': 1})"
    )
    assert play_alone(sample_bots.save(source, tmp_path), sandboxed, games=2)[0].faults == ()
