import itertools
import math
from collections import Counter

import numpy as np
import pytest
from helpers import HOUSE, STRICT, is_possible, real_views

from arena import sdk, sim
from arena.hearts.rules import Rules
from arena.testing import position


def hands_of(state):
    return [sim.names(hand) for hand in state.hands]


@pytest.mark.parametrize("rules", [Rules(), HOUSE, STRICT])
def test_samples_fit_the_view_and_are_as_many_as_the_sdk_counts(rules):
    seen = Counter()
    for seed, (view, _) in enumerate(real_views(rules, 80)):
        hidden = sim.sampler(view, rules)
        assert hidden.weight == pytest.approx(sdk.HiddenHands(view, rules).count, rel=1e-12)
        state = sim.sample(hidden, seed)
        assert (state.seat, hands_of(state)[view.seat]) == (view.seat, view.hand)
        assert sum(state.hands) | state.played == sim.ALL_CARDS
        if isinstance(view, sdk.PlayView):
            assert is_possible(view, hands_of(state), rules)
            assert sim.names(sim.legal(state)) == view.legal
            seen.update(voids=any(view.voids), given=bool({*view.passed} & {*view.unseen}))
    assert min(seen.values()) > 5


@pytest.mark.parametrize("weighted", [False, True])
def test_each_way_comes_in_proportion_to_its_odds(weighted):
    odds = np.random.default_rng(1).uniform(0.3, 3, (3, 52)) if weighted else np.ones((3, 52))
    late = [v for v, _ in real_views(Rules(), 150) if len(getattr(v, "unseen", "x" * 9)) in (5, 6)]
    assert len(late) > 3
    for view in late[:6]:
        others, expected = [(view.seat + step) % 4 for step in (1, 2, 3)], {}
        for holders in itertools.product(range(3), repeat=len(view.unseen)):
            given, hands = [*zip(holders, view.unseen, strict=True)], [view.hand] * 4
            for nth, seat in enumerate(others):
                hands[seat] = [card for holder, card in given if holder == nth]
            if is_possible(view, hands, Rules()):
                known = {*view.passed}
                factors = (odds[n, sdk.DECK.index(c)] for n, c in given if c not in known)
                expected[tuple(map(sim.mask, hands))] = math.prod(factors)
        hidden = sim.with_odds(sim.sampler(view, Rules()), odds)
        drawn = Counter(sim.sample(hidden, seed).hands for seed in range(2500))
        assert hidden.weight == pytest.approx(sum(expected.values()))
        assert drawn.keys() <= expected.keys()
        for hands, weight in expected.items():
            mean = 2500 * weight / hidden.weight
            assert abs(drawn[hands] - mean) < 4 * mean**0.5 + 1


def test_a_view_from_other_rules_is_refused():
    rules = Rules(lead_any_club=True)
    view = position("3C 4C 2D 3D 4D 5D 2H 3H 4H 2S 3S 4S 5S", "AC", rules=rules)
    assert sim.sampler(view, rules).weight > 0
    with pytest.raises(ValueError, match="can't come from a game by these rules"):
        sim.sampler(view, Rules())


@pytest.mark.parametrize(
    ("odds", "message"),
    [
        (np.ones((4, 52)), "3 rows and 52 columns"),
        (-np.ones((3, 52)), "can't be negative"),
        (np.zeros((3, 52)), "allow no hands"),
        (np.full((3, 52), 1e30), "too large"),
    ],
)
def test_odds_that_give_no_chances_are_refused(odds, message):
    view = position("3C 4C 2D 3D 4D 5D 2H 3H 4H 2S 3S 4S 5S", "2C")
    with pytest.raises(ValueError, match=message):
        sim.with_odds(sim.sampler(view, Rules()), odds)
