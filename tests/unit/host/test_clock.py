import pytest

from arena.host import clock
from arena.host.os import Usage

TICK_S = 0.02


@pytest.fixture
def turn(monkeypatch):
    """Return a function that times a turn with a 1 s limit. Usage is a share of wall time."""
    now = [100.0]
    monkeypatch.setattr(clock, "perf_counter", lambda: now[0])

    def run(wall_s, runnable=False, head_start=(), step_s=TICK_S, **shares):
        def usage(after_s):
            counts = {f"{name}_s": 7 + share * after_s for name, share in shares.items()}
            return Usage(runnable=runnable, **counts)

        timer = clock.Clock(1.0, usage(0), clock.UnsampledTime(*head_start))
        for step in range(1, round(wall_s / step_s) + 1):
            now[0] += step_s
            timer.tick(usage(step * step_s), TICK_S)
        return timer

    return run


@pytest.mark.parametrize(
    ("activity", "charged_s"),
    [
        ({"wall_s": 0.5, "cpu": 1}, 0.5),
        ({"wall_s": 0.5}, 0.5),
        ({"wall_s": 0.2, "cpu": 4}, 0.8),
        ({"wall_s": 2, "cpu": 0.25, "queued": 0.75}, 0.5),
        ({"wall_s": 0.5, "cpu": 1, "queued": 3}, 0.5),
        ({"wall_s": 5, "step_s": 5}, 2 * TICK_S),
        ({"wall_s": 0.5, "head_start": (0.002, 0.01)}, 0.51),
    ],
    ids="thinking sleeping other-cores busy-host own-threads host-stood-still head-start".split(),
)
def test_a_turn_is_charged_for_the_bots_own_time_only(activity, charged_s, turn):
    timer = turn(**activity)
    assert (timer.charged_s, timer.left_s) == pytest.approx((charged_s, 1 - charged_s))
    assert not timer.out_of_time


@pytest.mark.parametrize(
    ("cpu", "queued", "core_worked", "charged_s"),
    [
        (0.6, 0, 0.6, 0.6),
        (0.3, 0.5, 0.6, 0.3),
        (0, 0, 0.6, 1),
        (0.15, 0, 0.6, 0.9),
        (0.6, 0, 0, 0.6),
        (0, 0, 0, 1),
    ],
    ids="alone sharing-the-core sleeping mostly-sleeping work-not-yet-counted idle-core".split(),
)
def test_what_a_hypervisor_steals_from_a_bot_is_free(cpu, queued, core_worked, charged_s, turn):
    timer = turn(1, cpu=cpu, queued=queued, core_worked=core_worked, core_stolen=0.4)
    assert timer.charged_s == pytest.approx(charged_s)


def test_a_count_of_stolen_time_that_falls_costs_nothing(turn):
    assert turn(1, cpu=0.6, core_stolen=-7).charged_s == pytest.approx(1)


def test_a_bot_that_waits_for_a_core_gets_extra_wall_time_but_no_extra_cpu(turn):
    assert turn(1.06).out_of_time
    assert not turn(1.06, runnable=True, queued=0).out_of_time
    assert turn(1.12, runnable=True, queued=0).out_of_time
    over = turn(1.02, cpu=1, runnable=True, queued=0)
    assert (over.out_of_cpu, over.out_of_time) == (True, True)


def test_a_starved_turn_still_ends_at_ten_times_its_limit_and_two_seconds(turn):
    assert not turn(11.9, queued=1).past_deadline
    starved = turn(12.1, queued=1)
    assert (starved.out_of_time, starved.past_deadline) == (False, True)


@pytest.mark.parametrize(("steps", "out_of_cpu"), [(1, False), (2, True)])
def test_one_step_of_a_coarse_cpu_clock_does_not_exceed_the_limit(steps, out_of_cpu):
    timer = clock.Clock(0.01, Usage(cpu_step_s=1 / 64))
    timer.tick(Usage(steps / 64, cpu_step_s=1 / 64), TICK_S)
    assert timer.out_of_cpu == out_of_cpu


def test_a_runnable_bot_gets_no_extra_time_where_waits_are_not_measured(turn):
    assert turn(1.04, runnable=True).out_of_time


def test_a_wait_that_ends_after_the_head_start_is_still_taken_off(turn):
    timer = turn(0.1, cpu=0.2, queued=0.9, head_start=(0, 0.01))
    assert timer.charged_s == pytest.approx(0.02)


class Counters:
    """The wall clock and the kernel's counts, which a test moves on by milliseconds."""

    def __init__(self):
        self.wall = self.cpu = self.queued = self.referee_queued = 50.0
        self.readings = 0

    def cpu_and_queued_s(self):
        self.readings += 1
        return self.cpu, self.queued

    def charged_ms(self, timer, **passing_ms):
        started = timer.start()
        for name, ms in passing_ms.items():
            setattr(self, name, getattr(self, name) + ms / 1000)
        return 1000 * timer.stop(self.wall - started)


@pytest.fixture
def counters(monkeypatch):
    counters = Counters()
    monkeypatch.setattr(clock, "perf_counter", lambda: counters.wall)
    monkeypatch.setattr(clock, "thread_queued_s", lambda: counters.referee_queued)
    return counters


@pytest.mark.parametrize(
    ("passing_ms", "charged_ms"),
    [
        ({"wall": 0.2}, 0.2),
        ({"wall": 5}, 5),
        ({"wall": 8, "cpu": 1, "queued": 4, "referee_queued": 3}, 1),
        ({"wall": 9, "queued": 3, "referee_queued": 1}, 5),
        ({"wall": 5, "cpu": 5, "referee_queued": 5}, 5),
        ({"wall": 30, "cpu": 30, "referee_queued": 30}, 30),
        ({"wall": 5000}, 2 * clock.QUICK_MS),
    ],
    ids="brief sleeping busy sleeping-and-busy referee-displaced for-long host-stood-still".split(),
)
def test_a_quick_turn_is_charged_for_the_bots_own_time_only(passing_ms, charged_ms, counters):
    timer = clock.QuickClock(counters)
    assert counters.charged_ms(timer, **passing_ms) == pytest.approx(charged_ms)


def test_brief_turns_share_a_reading_and_add_nothing_to_a_later_turn(counters):
    timer = clock.QuickClock(counters)
    for _ in range(20):
        counters.charged_ms(timer, wall=0.1, cpu=0.1)
    assert counters.readings == 1
    assert counters.charged_ms(timer, wall=4, cpu=1, queued=3) == pytest.approx(1)


def test_time_between_turns_is_not_charged(counters):
    timer = clock.QuickClock(counters)
    counters.charged_ms(timer, wall=0.1)
    counters.wall, counters.cpu = counters.wall + 1, counters.cpu + 1
    assert counters.charged_ms(timer, wall=4, cpu=1, queued=3) == pytest.approx(1)
