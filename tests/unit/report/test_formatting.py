import pytest

from arena.hearts.record import DealRecord, Fault, GameRecord
from arena.hearts.rules import Rules
from arena.report.formatting import describe_points
from arena.store.game_pack import PackedGame


@pytest.mark.parametrize(
    ("seat", "deal", "rules", "expected"),
    [
        (0, 1, Rules(), "scored 26 as b shot the moon"),
        (1, 1, Rules(), "scored 0 as it shot the moon"),
        (0, 1, Rules(moon="off"), "scored 26"),
        (0, 2, Rules(), "scored 3"),
        (3, 1, Rules(), "scored 26 as b shot the moon"),
        (3, 2, Rules(), "was charged 26 for its forfeit"),
    ],
)
def test_points_that_a_seat_did_not_take_come_with_their_cause(seat, deal, rules, expected):
    results = [((26, 0, 26, 26), 1), ((3, 13, 10, 0), None)]
    deals = tuple(DealRecord((), (), b"", 0, b"", *result) for result in results)
    record = GameRecord(deals, (), (), (Fault(3, "crash", 2, 5, ""),), ())
    assert (
        describe_points(PackedGame(1, tuple("abcd"), (0,) * 4, record), seat, deal, rules)
        == expected
    )


def test_a_stand_ins_moon_is_not_attributed_to_the_bot():
    deals = (DealRecord((), (), b"", 0, b"", (26, 0, 26, 26), 1),)
    record = GameRecord(deals, (), (), (Fault(1, "crash", 1, 5, ""),), ())
    expected = describe_points(PackedGame(1, tuple("abcd"), (0,) * 4, record), 0, 1, Rules())
    assert expected == "scored 26 as the stand-in for b shot the moon"
