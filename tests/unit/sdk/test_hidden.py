import itertools
import random
from collections import Counter

import pytest
from helpers import HOUSE, STRICT, is_possible, real_views
from scipy import stats

from arena.sdk import DECK, HiddenHands, PlayView, Rules
from arena.testing import position


def possible_hands(view, rules):
    """Yield every set of hands that fits the view, by trying each on the referee."""
    others = [seat for seat in range(4) if seat != view.seat]
    sizes = [13 - sum(by == seat for by, _ in view.played) for seat in others]
    for first in itertools.combinations(view.unseen, sizes[0]):
        rest = [card for card in view.unseen if card not in first]
        for second in itertools.combinations(rest, sizes[1]):
            third = [card for card in rest if card not in second]
            hands = dict(zip(others, ([*first], [*second], third), strict=True))
            if is_possible(view, hands := [hands.get(s, view.hand) for s in range(4)], rules):
                yield repr(hands)


@pytest.mark.parametrize("rules", [Rules(), HOUSE, STRICT])
def test_sampled_hands_always_fit(rules):
    rng = random.Random(0)
    for view, _ in real_views(rules, 100):
        hidden = HiddenHands(view, rules)
        for hands in (hidden.sample(rng) for _ in range(3)):
            if isinstance(view, PlayView):
                assert is_possible(view, hands, rules)
            else:
                assert sorted(itertools.chain(*hands)) == sorted(DECK)
                assert ([*map(len, hands)], hands[view.seat]) == ([13] * 4, view.hand)


@pytest.mark.parametrize("rules", [Rules(), HOUSE])
def test_every_deal_that_fits_is_drawn_equally_often(rules):
    rng, squares, degrees_of_freedom = random.Random(0), 0, 0
    late = [(v, true) for v, true in real_views(rules, 150) if len(v.hand) <= 3]
    for view, true in late[:10]:
        possible, hidden = set(possible_hands(view, rules)), HiddenHands(view, rules)
        drawn = Counter(repr(hidden.sample(rng)) for _ in range(15 * len(possible)))
        assert (hidden.count, drawn.keys(), repr(true) in possible) == (
            len(possible),
            possible,
            True,
        )
        squares += sum((times - 15) ** 2 / 15 for times in drawn.values())
        degrees_of_freedom += len(possible) - 1
    assert degrees_of_freedom > 100
    assert stats.chi2.sf(squares, degrees_of_freedom) > 0.001


def test_the_rules_tell_more_than_voids():
    """Seat 3 has led a heart before any was played, so it has nothing but points."""
    tricks = "2C 3C 4C AC / AD 2D 3D 4D / KD 5D 6D 7D / KC 5C 6C 7C / AS 2S 3S 4S / KS 5S 6S 7S"
    view = position("8C 9C 8D 9D 8S 9S TS", "2H", tricks, direction="hold")
    hidden, rng = HiddenHands(view, Rules()), random.Random(0)
    held = {card for _ in range(100) for card in hidden.sample(rng)[3]}
    assert not any(view.voids)
    assert held == {card for card in view.unseen if card[1] == "H" or card == "QS"}
    assert HiddenHands(view, Rules(must_break_hearts=False)).count > hidden.count


def test_a_view_that_no_hands_fit_is_refused():
    view = position("3S 4S", "5S")
    view.hand.pop()
    with pytest.raises(ValueError, match="no hands fit"):
        HiddenHands(view, Rules()).sample(random.Random(0))
