import numpy as np
import pytest
from helpers import HOUSE, real_views

from arena.sdk import DECK, ENCODING, PlayView, PolicyBot, encode
from arena.testing import passing, position, ready


def parts(*args):
    numbers = np.asarray(encode(*args))
    assert numbers.dtype == np.float32
    return {name: numbers[where] for name, where in ENCODING.items()}


def cards(plane):
    return [DECK[card] for card in np.flatnonzero(plane)]


def test_the_layout_that_trained_weights_depend_on_is_unchanged():
    starts = "hand 0 legal 52 passed 104 received 156 unseen 208 trick 260 played 468 order 676 "
    starts += (
        "voids 728 leader 744 direction 748 passing 752 hearts_broken 753 points 754 totals 758"
    )
    assert " ".join(f"{name} {where.start}" for name, where in ENCODING.items()) == starts
    assert len(encode(position("3S 4S"))) == 762


def test_each_part_matches_the_view_with_seats_counted_from_its_own():
    for view, _ in real_views(HOUSE, 60):
        got, seats = parts(view), [(view.seat + step) % 4 for step in range(4)]
        assert encode(vars(view)) == encode(view)
        assert cards(got["hand"]) == view.hand
        assert got["direction"].tolist() == [
            view.direction == direction for direction in HOUSE.passing
        ]
        assert got["totals"] * 100 == pytest.approx([view.totals[seat] for seat in seats])
        assert got["passing"] == (not isinstance(view, PlayView))
        if isinstance(view, PlayView):
            for name in ("legal", "passed", "received", "unseen"):
                assert cards(got[name]) == getattr(view, name)
            on_table = (got["trick"] + got["played"]).reshape(4, 52)
            order = sorted(np.flatnonzero(got["order"]), key=got["order"].__getitem__)
            assert [
                (seats[on_table[:, card].argmax()], DECK[card]) for card in order
            ] == view.played
            assert got["order"].max() * 52 == pytest.approx(len(view.played))
            assert {*cards(got["trick"].reshape(4, 52).sum(axis=0))} == {*view.trick}
            voids = [{"CDHS"[n] for n in np.flatnonzero(row)} for row in got["voids"].reshape(4, 4)]
            assert voids == [view.voids[seat] for seat in seats]
            assert got["leader"].tolist() == [seat == view.leader for seat in seats]
            assert got["points"] * 26 == pytest.approx([view.points[seat] for seat in seats])
            assert got["hearts_broken"] == view.hearts_broken


def test_a_pass_is_picked_a_card_at_a_time():
    view = passing(DECK[:13])
    got = parts(view, ["2C", "AC"])
    assert cards(got["passed"]) == ["2C", "AC"]
    assert cards(got["hand"]) == cards(got["legal"]) == [*DECK[1:12]]
    assert cards(got["unseen"]) == [*DECK[13:]]

    class Last(PolicyBot):
        def act(self, observation, mask):
            return np.flatnonzero(mask)[-1]

    assert ready(Last).pass_cards(view) == ["AC", "KC", "QC"]
    assert ready(Last).play(position("3D 4D 9H", "2D")) == "4D"


@pytest.mark.parametrize("action", ["QS", -1, 52, None, 3.0, np.array([3]), np.array([3, 4])])
def test_a_policy_that_returns_no_action_is_told_so(action):
    wrong = type("Wrong", (PolicyBot,), {"act": lambda *_: action})
    with pytest.raises(ValueError, match="place in DECK"):
        ready(wrong).play(position("3C 4C 5C 6C 7C 8C 9C TC JC QC KC AC 2D", "2C"))
