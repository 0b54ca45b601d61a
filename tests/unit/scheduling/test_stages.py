import itertools
from collections import Counter

import pytest
from helpers import all_played, plan_of, updated
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.common.errors import InputError
from arena.runs import verify_stages
from arena.scheduling import schedule, stages


def fixtures(plan, stage=None):
    return list(itertools.chain.from_iterable(schedule.blocks(plan, stage)))


def counted_games(plan):
    dropped = {game for games in plan.called_off for game in games}
    broken = {(game - 1) // 4 for game in dropped}
    return [
        f for f in fixtures(plan) if (f.id - 1) // 4 not in broken and not plan.removed & {*f.bots}
    ]


@pytest.fixture(scope="module")
def sixty():
    return plan_of(60)


def test_replacing_one_of_sixty_plays_at_most_a_twelfth_and_meets_all_evenly(sixty):
    plan = updated(sixty, ["b07"])
    games = fixtures(plan, plan.stages[-1])
    assert (len(games), sixty.games) == (288, 4320)
    assert all(60 in game.bots and 7 not in game.bots for game in games)
    met = Counter(bot for game in games for bot in game.bots if bot != 60)
    assert (len(met), set(met.values())) == (59, {12, 24})
    assert set(Counter(game.bots.index(60) for game in games).values()) == {72}


def test_replacing_one_of_sixty_in_a_gauntlet_plays_a_sixtieth():
    before = plan_of(60, format="gauntlet")
    plan = updated(before, ["b07"])
    games = fixtures(plan, plan.stages[-1])
    assert 60 * len(games) == before.games
    assert {frozenset(game.bots) for game in games} == {frozenset({60, 61, 62, 63})}


@pytest.mark.parametrize(("bots", "games", "new"), [(8, 12, 4), (30, 48, 16), (60, 120, 40)])
def test_many_newcomers_meet_the_bots_that_were_there_in_proportion(bots, games, new):
    plan = updated(plan_of(bots, games), [f"b{n:02}" for n in range(new)])
    pairs = [pair for group in plan.stages[1].groups for pair in itertools.permutations(group, 2)]
    old = [other < bots for bot, other in pairs if bot >= bots]
    assert sum(old) / len(old) == pytest.approx((bots - new) / (bots - 1), abs=0.12)


def test_a_withdrawal_tops_up_only_those_who_lost_games():
    before = plan_of(20, 24)
    plan = updated(before, removed=["b03"])
    affected = {bot for game in fixtures(before) if 3 in game.bots for bot in game.bots} - {3}
    assert affected <= {bot for game in fixtures(plan, plan.stages[-1]) for bot in game.bots}
    assert plan.stages[-1].game_count == 24
    assert updated(plan_of(5, 24, "gauntlet"), removed=["b03"]).stages[-1].game_count == 0


def test_newcomers_of_one_update_share_a_gauntlets_shuffles():
    plan = updated(plan_of(3, 24, "gauntlet"), ["x", "y"])
    blocks = [{bot for game in block for bot in game.bots} for block in schedule.blocks(plan)]
    assert blocks[6:] == [{3, 4, 5, 6, 7}] * 6


def test_an_update_that_overtakes_another_calls_off_only_the_games_of_those_who_left():
    first = updated(plan_of(6, 24), ["b00", "new"])
    stored = all_played(first)
    stored[first.stages[-1].games.start + 5 :] = bytes(len(first.stages[-1].games) - 5)
    second = updated(first, ["new"], stored=stored)
    waiting = [game for game in fixtures(first) if not stored[game.id]]
    dropped = {game for games in second.called_off for game in games}
    assert dropped == {game.id for game in waiting if 7 in game.bots} != set()
    jobs = [game.id for job in schedule.jobs(second, stored) for game in job]
    due = {game.id for game in waiting} - dropped | {*second.stages[-1].games}
    assert sorted(jobs) == sorted(due)
    assert stored.count(1) + len(jobs) == second.games


def test_every_update_draws_a_seed_of_its_own():
    before = plan_of(4, 12)
    assert (
        len({before.stages[0].seed, *(updated(before, ["x"]).stages[1].seed for _ in range(5))})
        == 6
    )


def test_a_default_length_grows_with_the_field_so_that_a_newcomer_meets_all():
    plan = updated(plan_of(4), [f"n{n}" for n in range(62)])
    assert (schedule.games_per_bot(plan_of(4)), schedule.games_per_bot(plan)) == (240, 264)


def test_an_update_that_would_pass_the_limit_on_games_is_refused_at_once():
    plan = plan_of(8, 12)
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        stages.add(plan, all_played(plan), asked=10_000_000)


@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
@pytest.mark.parametrize("played", [0, 30, 1000])
def test_a_restored_bot_plays_only_the_games_that_its_removal_called_off(format, played):
    before = plan_of(6, 24, format)
    stored = bytearray(b"\0" + b"\1" * min(played, before.games)).ljust(before.games + 1, b"\0")
    without = updated(before, removed=["b02"], stored=stored)
    plan = stages.add(without, stored, restored=[2])
    assert (plan.active, plan.removed) == (before.active, frozenset())
    assert min(Counter(bot for game in counted_games(plan) for bot in game.bots).values()) >= 24
    assert (plan.stages[-1].game_count == 0) == (played == 1000)
    assert list(verify_stages.problems(plan, stored)) == []


def test_verify_fails_an_update_that_restores_a_version_that_was_never_removed():
    before = plan_of(6, 24)
    plan = stages.add(before, all_played(before), restored=[2])
    assert "had not been removed" in "".join(verify_stages.problems(plan, all_played(plan)))


CHANGES = st.tuples(
    st.sets(st.integers(0, 11), max_size=4),
    st.sets(st.integers(0, 11), max_size=2),
    st.floats(0, 1),
)


@settings(max_examples=40)
@given(st.sampled_from(["round_robin", "gauntlet"]), st.lists(CHANGES, min_size=1, max_size=4))
def test_after_any_updates_every_active_bot_has_its_games_on_later_shuffles(format, steps):
    plan = plan_of(6, 24, format)
    stored = bytearray(plan.last_game + 1)
    for entering, leaving, share in steps:
        waiting = [game.id for job in schedule.jobs(plan, stored) for game in job]
        for game in waiting[: round(share * len(waiting))]:
            stored[game] = 1
        names = [plan.bots[bot].name for bot in plan.active]
        removed = [f"b{n:02}" for n in leaving - entering if f"b{n:02}" in names][: len(names) - 4]
        plan = updated(plan, [f"n{n}" if n > 5 else f"b{n:02}" for n in entering], removed, stored)
        stored = stored.ljust(plan.last_game + 1, b"\0")
    each = Counter(bot for game in counted_games(plan) for bot in game.bots)
    assert min(each[bot] for bot in plan.active) >= 24
    assert [game.id for game in fixtures(plan)] == list(range(1, plan.last_game + 1))
    entered = {bot: stage.number for stage in plan.stages for bot in stage.entered}
    for game in fixtures(plan):
        assert len({plan.bots[bot].name for bot in game.bots}) == 4
        assert plan.stage_of(game.block).number >= max(entered[bot] for bot in game.bots)
    waiting = {bot for job in schedule.jobs(plan, stored) for game in job for bot in game.bots}
    assert waiting <= set(schedule.bots_still_needed(plan, stored)) <= set(plan.playing)
    assert list(verify_stages.problems(plan, stored)) == []
