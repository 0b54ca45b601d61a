import random

import pytest

from arena.common.faults import Forfeit
from arena.common.limits import MB, Limits
from arena.host.os import Isolation, Usage
from arena.host.watchdog import Watchdog

LIMITS = Limits(memory_mb=64, processes=8, scratch_mb=4, out_of_turn_ms=100)


class FakeMeter:
    """A meter that reads what it is set to."""

    def __init__(self, own=0, scratch=0, **usage):
        self.usage = Usage(**usage)
        self.proportional_bytes, self.scratch_bytes = lambda enough: own, lambda enough: scratch

    def sample(self, timed):
        return self.usage

    def quick_sample(self, last):
        return self.usage

    def burn(self, seconds):
        self.usage = self.usage._replace(cpu_s=self.usage.cpu_s + seconds)


def cause_of(check):
    try:
        check()
    except Forfeit as forfeit:
        return forfeit.cause
    return None


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        ({"tasks": 8, "peak_bytes": 64 * MB, "scratch": 4 * MB}, None),
        ({"tasks": 9}, "processes"),
        ({"peak_bytes": 64 * MB + 1}, "memory"),
        ({"resident_bytes": 200 * MB, "own": 65 * MB}, "memory"),
        ({"resident_bytes": 200 * MB, "own": 60 * MB}, None),
        ({"scratch": 4 * MB + 1}, "scratch"),
        ({"resident_bytes": 9 * MB, "own": 9 * MB, "non_resident_bytes": 55 * MB}, None),
        ({"resident_bytes": 9 * MB, "own": 9 * MB, "non_resident_bytes": 56 * MB}, "unseen_memory"),
        ({"uninspectable": True}, "hiding"),
    ],
    ids="at-the-limits tasks past-peak children shared-pages scratch maps more-maps hiding".split(),
)
def test_a_process_tree_forfeits_only_when_it_exceeds_a_limit(reading, cause):
    assert cause_of(Watchdog(FakeMeter(**reading), Isolation(wrappers=1), LIMITS).inspect) == cause


def test_with_no_sandbox_a_program_that_cannot_be_inspected_is_no_fault():
    assert cause_of(Watchdog(FakeMeter(uninspectable=True), Isolation(), LIMITS).inspect) is None


def test_a_quick_check_passes_only_a_bot_within_its_limits():
    assert Watchdog(FakeMeter(scratch=4 * MB), Isolation(), LIMITS).quick_check()
    assert not Watchdog(FakeMeter(scratch=5 * MB), Isolation(), LIMITS).quick_check()


def out_of_turn(*steps):
    """Run the steps and return any forfeit's cause.

    A step is CPU seconds used out of turn, or a function of the watchdog and its meter.
    """
    meter = FakeMeter()
    watchdog = Watchdog(meter, Isolation(), LIMITS)

    def run():
        for step in steps:
            if callable(step):
                step(watchdog, meter)
            else:
                meter.burn(step)
                watchdog.audit(0)

    return cause_of(run)


def test_cpu_out_of_turn_adds_up_and_cpu_in_turn_does_not_count():
    assert out_of_turn(0.04, 0.05) is None
    assert out_of_turn(0.04, 0.05, 0.02) == "out_of_turn"
    assert out_of_turn(lambda dog, meter: (meter.burn(9), dog.inspect()), 0.09) is None
    assert out_of_turn(lambda dog, meter: (meter.burn(9), dog.audit(8.95))) is None
    assert out_of_turn(lambda dog, meter: (meter.burn(9), dog.audit(8))) == "out_of_turn"


def test_the_allowance_refills_by_a_tenth_but_never_above_its_maximum():
    assert out_of_turn(0.1, lambda dog, meter: dog.new_game(), 0.009) is None
    assert out_of_turn(0.1, lambda dog, meter: dog.new_game(), 0.011) == "out_of_turn"
    assert out_of_turn(0.1, lambda dog, meter: dog.refill_allowance(0.5), 0.049) is None
    assert out_of_turn(lambda dog, meter: dog.refill_allowance(1000), 0.101) == "out_of_turn"


@pytest.mark.parametrize(("stolen_s", "cause"), [(0, None), (0.004, "out_of_turn")])
def test_coarse_cpu_accounting_causes_a_forfeit_only_for_real_use_out_of_turn(stolen_s, cause):
    step_s, rng = 1 / 64, random.Random(1)
    meter = FakeMeter(cpu_step_s=step_s)
    watchdog = Watchdog(meter, Isolation(), Limits())

    def play():
        for _ in range(50):
            watchdog.new_game()
            for _ in range(150):
                meter.burn(step_s * (rng.random() < (0.005 + stolen_s) / step_s))
                watchdog.audit(0.005)

    assert cause_of(play) == cause


def test_the_threads_that_the_system_adds_are_not_the_bots():
    for tasks, cause in ((24, None), (25, "processes")):
        watchdog = Watchdog(FakeMeter(tasks=tasks), Isolation(spare_tasks=16), LIMITS)
        assert cause_of(watchdog.inspect) == cause
