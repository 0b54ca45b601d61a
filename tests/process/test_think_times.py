"""The time that is recorded for each move of a real bot."""

import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import sample_bots
from helpers import game_of, play_alone, rows, run

from arena import protocol, sdk
from arena.common.limits import Limits
from arena.config import lineup
from arena.config.settings import Conditions
from arena.devtools.temp_workspace import build_entry
from arena.hearts.player import StandIn
from arena.hearts.rules import Rules
from arena.host import clock
from arena.host.channel import Channel
from arena.host.os import Child, Meter, pin_to_core, psutil_fallback
from arena.host.process import ProcessManager
from arena.host.workspace import Workspace
from arena.workers.in_process_player import InProcessPlayer

THIRD_MOVE = "if m.get('id') == 4: "
REPLY = "out(json.dumps(reply) + '\\n')"


def times_ms(source, any_runtime, folder, deals=1, **limits):
    """Play one game. Return the kinds of its faults, and the time of each of the bot's moves."""
    rules = Rules(max_deals=deals)
    with ProcessManager() as manager:
        workspace = Workspace(folder / "run", Conditions(rules, Limits(**limits)), any_runtime, 1)
        program = build_entry(
            workspace, lineup.resolve_bot(sample_bots.save(source, folder)), manager
        )
        player = workspace.player(program, manager)
        record = game_of([player, *[StandIn()] * 3], rules)
    return [fault.kind for fault in record.faults], [1000 * each for each in player.think_times_s]


@contextmanager
def busy_core():
    spin = "import time\nprint(flush=True)\nend = time.time() + 30\nwhile time.time() < end: pass"
    command = [sys.executable, "-c", spin]
    with pin_to_core():
        loops = [
            subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
            for _ in range(3)
        ]
        try:
            for loop in loops:
                loop.stdout.readline()
            yield
        finally:
            for loop in loops:
                loop.kill()
                loop.communicate()


@pytest.mark.parametrize("limits", [{}, {"deal_ms": 9000}], ids=["default", "deal_ms"])
@pytest.mark.parametrize(
    ("action", "kind", "min_ms"),
    [
        ("time.sleep(9)", "timeout", 200),
        ("burn(9)", "timeout", 200),
        ("burn(0.005); os._exit(1)", "crash", 1),
        ("burn(0.05); os.close(1); time.sleep(9)", "crash", 40),
        ("burn(0.05); out('{oops\\n')", "protocol", 40),
        ("hog = b'x' * (200 << 20); time.sleep(9)", "resource", 5),
    ],
    ids="asleep computing quick-crash closed-pipe nonsense memory".split(),
)
def test_a_forfeited_move_has_a_think_time(action, kind, min_ms, limits, sandboxed, tmp_path):
    source = sample_bots.python(THIRD_MOVE + action)
    kinds, times = times_ms(source, sandboxed, tmp_path, move_ms=200, memory_mb=64, **limits)
    assert (kinds, len(times)) == ([kind], 3)
    # arena waits a second for the exit code of a bot that closes a pipe, which is not thinking.
    assert min_ms <= times[-1] < 1000


def test_a_failure_to_start_records_no_think_time(sandboxed, tmp_path):
    source = sample_bots.python(top="time.sleep(9)")
    assert times_ms(source, sandboxed, tmp_path, startup_ms=100) == (["startup"], [])


@pytest.mark.slow
def test_timed_out_moves_reach_the_results(sandboxed, home):
    sample_bots.save(sample_bots.python(THIRD_MOVE + "time.sleep(9)"), home, "late")
    config = "bots: [late.py, duck, moon, random]\nrules: {max_deals: 1}\nlimits: {move_ms: 200}\n"
    result = run(config + "games_per_bot: 4")
    (late,) = (row for row in rows("results/cup/timing.csv") if row["bot"] == "late")
    assert int(late["moves"]) == 3 * len(result.faults) > 0
    assert float(late["max_ms"]) >= 200


@pytest.mark.slow
@pytest.mark.parametrize(("how", "ms"), [("burn", 1), ("burn", 5), ("burn", 20), ("time.sleep", 5)])
def test_a_bot_on_a_busy_core_is_charged_its_own_time(how, ms, sandboxed, tmp_path):
    source = sample_bots.python(f"if 'hand' in m: {how}({ms / 1000})")
    with busy_core():
        kinds, times = times_ms(source, sandboxed, tmp_path, deals=1 + 10 // ms)
    assert kinds == []
    assert statistics.mean(times) == pytest.approx(ms, abs=0.6 + 0.05 * ms)


def delay(monkeypatch, owner, method, seconds):
    """Delay the referee before each call of a method, as losing the core would."""
    original = getattr(owner, method)

    def delayed(*arguments):
        time.sleep(seconds)
        return original(*arguments)

    monkeypatch.setattr(owner, method, delayed)


def pause_after_moves(monkeypatch, seconds, only=None):
    """Give the bot time between its moves, as a slow opponent would. `only` is a request's id."""
    ask = Channel.ask_quickly

    def pausing(self, data, request_id, limit):
        reply = ask(self, data, request_id, limit)
        time.sleep(seconds if only in (None, request_id) else 0)
        return reply

    monkeypatch.setattr(Channel, "ask_quickly", pausing)


@pytest.mark.slow
@pytest.mark.parametrize("meter", [Meter, psutil_fallback.Meter], ids=["own", "portable"])
def test_thinking_during_a_delayed_sample_counts_in_turn(meter, unsandboxed, tmp_path, monkeypatch):
    monkeypatch.setattr("arena.host.process.Meter", meter)
    delay(monkeypatch, meter, "sample", 0.15)
    source = sample_bots.python("if m.get('id') in (4, 5, 6, 7): burn(0.12)")
    kinds, times = times_ms(source, unsandboxed, tmp_path, out_of_turn_ms=200)
    assert kinds == []
    assert statistics.median(times[2:6]) >= 90


def test_a_delayed_sample_does_not_excuse_thinking_ahead(sandboxed, tmp_path, monkeypatch):
    delay(monkeypatch, Meter, "scratch_bytes", 0.06)
    pause_after_moves(monkeypatch, 0.3)
    thinks_ahead = (
        f"if 'hand' in m: time.sleep(0.015); {REPLY}; time.sleep(0.15); burn(0.05); continue"
    )
    assert times_ms(sample_bots.python(thinks_ahead), sandboxed, tmp_path, out_of_turn_ms=100)[
        0
    ] == ["resource"]


@pytest.mark.slow
def test_a_delayed_sample_charges_no_move_for_a_new_childs_earlier_cpu_time(
    sandboxed, tmp_path, monkeypatch
):
    delay(monkeypatch, Meter, "sample", 0.3)
    pause_after_moves(monkeypatch, 1.5, only=3)
    each = f"""if m.get('id') == 3:
    {REPLY}; time.sleep(0.8)
    if not os.fork(): burn(0.22); time.sleep(8); os._exit(0)
    continue
if m.get('id') == 4: time.sleep(0.015)"""
    assert times_ms(sample_bots.python(each), sandboxed, tmp_path, move_ms=200)[0] == []


def test_a_reply_that_the_referee_reads_late_is_held_to_the_limit(sandboxed, tmp_path, monkeypatch):
    exchange = Child.exchange
    monkeypatch.setattr(Child, "exchange", lambda self, data, wait_ms: exchange(self, data, 20_000))
    kinds, times = times_ms(
        sample_bots.python(THIRD_MOVE + "burn(0.3)"), sandboxed, tmp_path, move_ms=200
    )
    assert kinds == ["timeout"]
    assert times[-1] >= 290


def test_a_forfeit_that_the_referee_reads_late_is_charged_in_full(sandboxed, tmp_path, monkeypatch):
    delay(monkeypatch, Channel, "_collect", 0.15)
    source = sample_bots.python(THIRD_MOVE + "burn(0.1); out('{oops\\n')")
    kinds, times = times_ms(source, sandboxed, tmp_path, deal_ms=9000)
    assert kinds == ["protocol"]
    assert 95 <= times[-1] < 150


def test_a_busy_core_takes_nothing_from_the_time_for_game_end(sandboxed, tmp_path):
    bot = sample_bots.save(
        sample_bots.python("if kind == 'game_end': burn(0.12); print('saved')"), tmp_path
    )
    with busy_core():
        assert play_alone(bot, sandboxed, move_ms=200)[1] == "saved\n"


def test_a_starved_bot_is_not_told_to_think_less(sandboxed, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "hard_deadline_s", lambda limit_s: 0.3 if limit_s < 9 else 99)
    with busy_core():
        (fault,) = play_alone(
            sample_bots.save(sample_bots.on_pass("burn(0.9)"), tmp_path), sandboxed
        )[0].faults
    assert (fault.kind, fault.cause) == ("timeout", "starved")


def test_a_bot_inside_the_worker_is_not_charged_for_a_wait():
    class Interrupted(sdk.Bot):
        def play(self, view):
            time.sleep(0.02)
            return view.legal[0]

    rules = Rules(max_deals=1)
    player = InProcessPlayer(Interrupted(), protocol.hello(rules, Limits(), {}), lambda: None)
    game_of([player, *[StandIn()] * 3], rules)
    assert 0 < max(player.think_times_s) < 0.02


def test_the_output_of_a_crash_between_games_reaches_a_log(sandboxed, tmp_path):
    each = "if kind == 'game_start': games += 1; assert games < 2, 'a second game'"
    bot = sample_bots.save(sample_bots.python(each, "games = 0"), tmp_path)
    record, log = play_alone(bot, sandboxed, games=2)
    assert record.faults == ()
    assert "AssertionError: a second game" in log
