import hashlib
import itertools
from collections import Counter

import pytest
from helpers import plan_of

from arena.common.errors import InputError
from arena.config.lineup import MAX_BOTS
from arena.scheduling import FORMATS, ROUND_ROBIN, balanced_tables, schedule


def fixtures(plan):
    return list(itertools.chain.from_iterable(schedule.blocks(plan)))


@pytest.mark.parametrize(
    ("bots", "format"), [(4, "round_robin"), (7, "round_robin"), (6, "all_tables")]
)
def test_each_match_is_balanced(bots, format):
    plan = plan_of(bots, 100, format)
    games = fixtures(plan)
    assert [game.id for game in games] == list(range(1, plan.games + 1))
    assert set(Counter(b for g in games for b in g.bots).values()) == {schedule.games_per_bot(plan)}
    assert schedule.games_per_bot(plan) >= 100
    for start in range(0, len(games), 12):
        match = games[start : start + 12]
        seats = itertools.permutations(range(4), 2)
        assert len({(s, t, g.bots[s], g.bots[t]) for s, t in seats for g in match}) == 144
        assert len({(g.block, *each) for g in match for each in enumerate(g.bots)}) == 48
        assert len({bot for game in match for bot in game.bots}) == 4


def test_all_tables_has_every_set_of_four_once():
    sets = Counter(frozenset(game.bots) for game in fixtures(plan_of(7, 1, "all_tables")))
    assert (len(sets), set(sets.values())) == (35, {12})
    with pytest.raises(InputError, match="round_robin"):
        schedule.blocks_for(FORMATS["all_tables"], 100, None)


def test_the_default_length_lets_all_of_sixty_bots_meet():
    plan = plan_of(60)
    assert 240 < schedule.games_per_bot(plan) <= 360
    assert min(ROUND_ROBIN.meetings(60, plan.stages[0].block_count).by_pair) == 1
    assert schedule.games_per_bot(plan_of(8)) == 240


@pytest.mark.parametrize("format", ["round_robin", "all_tables", "gauntlet"])
def test_a_longer_schedule_starts_with_the_shorter(format):
    short, long = fixtures(plan_of(6, 100, format)), fixtures(plan_of(6, 300, format))
    assert len(long) > len(short)
    assert long[: len(short)] == short


def test_a_gauntlet_gives_every_entrant_the_same_seats_and_every_order_of_the_field():
    games = fixtures(plan_of(2, 1, "gauntlet"))
    seatings = [
        [(g.block, *(b if b > 1 else "me" for b in g.bots)) for g in games if entrant in g.bots]
        for entrant in (0, 1)
    ]
    assert seatings[0] == seatings[1]
    assert len({seating[1:] for seating in seatings[0]}) == len(seatings[0]) == 24


def test_jobs_hold_each_missing_game_once_and_never_two_of_a_block():
    plan = plan_of(5, 48)
    stored = bytearray(number % 5 == 0 for number in range(plan.games + 1))
    jobs = list(schedule.jobs(plan, stored))
    assert sorted(itertools.chain(*jobs)) == [game for game in fixtures(plan) if game.id % 5]
    assert all(len({game.block for game in job}) == len(job) for job in jobs)


def test_the_schedule_never_changes():
    """Stored runs are resumed and verified against it."""
    plans = [plan_of(n, 96) for n in (5, 6, 8, 23)] + [plan_of(6, 1, "all_tables")]
    text = repr([game[:3] for plan in plans for game in fixtures(plan)])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "a4e306d2a0681e4e"


@pytest.mark.parametrize("format", FORMATS)
def test_a_formats_cycle_and_meetings_agree_with_its_scheduled_games(format):
    plan, cycle = plan_of(7, 1, format), FORMATS[format].cycle(7)
    blocks, games = list(schedule.blocks(plan)), fixtures(plan)
    assert cycle == (len(blocks), len(games), sum(0 in game.bots for game in games))
    assert {len(block) for block in blocks} == {plan.games_per_block}
    shared = [
        sum(one in game.bots and other in game.bots for game in games) // 12
        for one, other in itertools.combinations(range(7), 2)
    ]
    if meetings := FORMATS[format].meetings(7, plan.stages[0].block_count):
        assert (meetings.mean, sorted(meetings.by_pair)) == (sum(shared) / 21, sorted(shared))
    else:
        assert not any(shared)


@pytest.mark.parametrize(("bots", "games"), [(MAX_BOTS, None), (MAX_BOTS - 1, 240), (60, 100_000)])
def test_a_long_schedule_is_described_without_choosing_its_tables(bots, games, monkeypatch):
    monkeypatch.setattr(balanced_tables, "_fill_tables", None)
    plan = plan_of(bots, games)
    meetings = ROUND_ROBIN.meetings(bots, plan.stages[0].block_count)
    assert meetings.mean == pytest.approx(schedule.games_per_bot(plan) / 4 / (bots - 1))
    assert schedule.some_never_meet(plan) == (games == 240)
