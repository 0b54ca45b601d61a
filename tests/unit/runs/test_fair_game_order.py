import pytest
from helpers import all_played, plan_of, updated
from msgspec.structs import replace

from arena.runs.fair_game_order import BotSpeeds
from arena.scheduling import schedule


def hashed(plan):
    return replace(plan, bots=tuple(replace(bot, hash=bot.folder) for bot in plan.bots))


def names(plan, job):
    return {plan.bots[bot].name for bot in job[0].bots}


@pytest.fixture(params=["round_robin", "gauntlet"])
def season(request):
    """Twelve have played. A slow bot has entered since, and then a quick one."""
    first = plan_of(12, format=request.param)
    stored = all_played(first)
    plan = hashed(updated(updated(first, ["slow"]), ["quick"], stored=stored))
    speeds = BotSpeeds()
    speeds.record(next(bot.hash for bot in plan.bots if bot.name == "slow"), 100)
    return plan, stored, list(speeds.jobs(plan, stored))


def test_the_order_contains_every_job_once(season):
    plan, stored, jobs = season
    assert sorted(jobs) == sorted(schedule.jobs(plan, stored))


def test_no_game_without_the_slow_bot_comes_after_one_with_it(season):
    plan, _, jobs = season
    with_slow = ["slow" in names(plan, job) for job in jobs]
    assert with_slow == sorted(with_slow) and set(with_slow) == {False, True}


def test_a_newcomer_does_not_wait_for_what_is_left_of_earlier_stages():
    first = plan_of(12)
    nothing = bytearray(first.last_game + 1)
    plan = hashed(updated(first, ["new"], stored=nothing))
    assert "new" in names(plan, next(BotSpeeds().jobs(plan, nothing)))


def test_only_a_far_slower_game_is_flagged_and_only_once():
    speeds = BotSpeeds()
    assert [speeds.record("a", seconds) for seconds in (0.01, 1, 60, 1, 60)] == [0, 0, 1, 0, 0]
