"""A race's games are a gauntlet's, minus those that a candidate does not play."""

from collections import defaultdict

import pytest
from helpers import plan_of
from msgspec.structs import replace

from arena.scheduling import schedule
from arena.stats.race_tracker import RaceState
from arena.store.games import FinishedGame, Log
from arena.store.run_database import RunStore, create
from arena.store.text_limits import FORFEIT_LOGS


def race_plan(state):
    plan = plan_of(4, 96, "gauntlet")
    bots = tuple(replace(bot, run=("bot",)) for bot in plan.bots)
    return replace(plan, bots=bots).with_last_stage(called_off=tuple(state.called_off(4, 24)))


def fixtures(plan):
    return [fixture for job in schedule.jobs(plan, bytearray()) for fixture in job]


@pytest.mark.parametrize(
    ("state", "played"),
    [
        (RaceState(), ["xxxx", "xxxx", "xxxx", "xxxx"]),
        (RaceState(("risk",), {2: 6}), ["....", "xxxx", "x...", "xxxx"]),
        (RaceState(("risk",), {2: 6}, 12, 3), ["..xx", "xx..", "x...", "xxxx"]),
        (RaceState((), {0: 6, 2: 6, 3: 18}, 18, 1), ["x..x", "xxxx", "x...", "xxx."]),
    ],
)
def test_each_candidate_is_scheduled_only_in_the_rounds_that_the_race_state_gives_it(state, played):
    plan, blocks = race_plan(state), defaultdict(list)
    for fixture in fixtures(plan):
        blocks[min(fixture.bots)].append(fixture.block)
    for bot, rounds in enumerate(played):
        due = [block for block in range(1, 25) if rounds[(block - 1) // 6] == "x"]
        assert sorted(blocks[bot]) == sorted(4 * due)
    assert plan.games == len(fixtures(plan)) == sum(map(plan.has_game, range(1, 999)))


def test_games_played_ahead_are_deleted_when_a_candidate_drops_out_and_not_stored_again(tmp_path):
    before, after = race_plan(RaceState()), race_plan(RaceState((), {1: 6}))
    games = [
        FinishedGame(f.id, f.block, 0, b"", (Log(f.id, min(f.bots), "hi", False),))
        for f in fixtures(before)
    ]
    create(tmp_path, before)
    with RunStore(tmp_path, write=True) as store:
        store.add(games)
        store.replace_plan(after)
        assert store.add(games) == []
        store.add_to_logs(Log(g.id, 1, "bye", False) for g in games)
        kept = {game for game, mark in enumerate(store.stored_mask()) if mark}
        assert kept == {fixture.id for fixture in fixtures(after)}
        assert {log.game for log in store.logs(1)} == kept


def test_the_logs_of_games_that_are_gone_leave_room_for_others(tmp_path):
    before, after = race_plan(RaceState()), race_plan(RaceState((), {0: 6, 1: 6}))
    games = [
        FinishedGame(f.id, f.block, 1, b"", (Log(f.id, 4, "oops", True),)) for f in fixtures(before)
    ]
    create(tmp_path, before)
    with RunStore(tmp_path, write=True) as store:
        store.add(game for game in games if not after.has_game(game.id))
        store.replace_plan(after)
        store.add(games)
        first = sorted(fixture.id for fixture in fixtures(after))[:FORFEIT_LOGS]
        assert [log.game for log in store.logs(4)] == first
