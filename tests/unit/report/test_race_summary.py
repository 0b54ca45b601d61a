import pytest
from helpers import plan_of
from msgspec.structs import replace

from arena.hearts.record import DealRecord, GameRecord
from arena.runs.kinds.race import RaceKind
from arena.scheduling import schedule
from arena.stats.comparison import Criterion
from arena.store.games import StoredGame


def game_of(fixture, place):
    """The candidate, which has the lowest number at its table, takes this place."""
    others = iter(each for each in (1, 2, 3, 4) if each != place)
    places = tuple(place if bot == min(fixture.bots) else next(others) for bot in fixture.bots)
    deal = DealRecord((), (), b"", 0, b"", (0, 0, 0, 0), None)
    return StoredGame(*fixture[:3], GameRecord((deal,), (), places, (), ()), ())


@pytest.mark.parametrize(
    ("later_place", "ending"),
    [(1, "so it is better."), (3, "the race found."), (4, "the race found.")],
)
def test_the_gain_never_contradicts_the_lead_that_the_race_has_shown(later_place, ending):
    plan = replace(plan_of(2, 960, "gauntlet"), shuffles_by_seat=True)
    kind = RaceKind(Criterion("score", 0.15), tried=())
    analysis = kind.analyse(plan, [])
    for block in schedule.blocks(plan):
        second = later_place if analysis.tracker.state.ended else 1
        for fixture in block:
            analysis.tracker.add(game_of(fixture, second if 1 in fixture.bots else 3))
    summary = kind.verdict(analysis).summary
    assert summary.startswith("b01 is the best of 2 candidates")
    assert summary.endswith(ending)
