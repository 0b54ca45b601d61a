import choix
import numpy as np
import pytest

from arena.stats import ratings
from arena.stats.outcomes import wins_of


def games_of(bots, number, rng):
    seated = np.array([rng.permutation(bots)[:4] for _ in range(number)])
    merit = seated / 3 + rng.gumbel(size=seated.shape)
    return seated, 1.0 + (merit[:, :, None] < merit[:, None, :]).sum(axis=2)


def test_ratings_agree_with_choix():
    seated, places = games_of(7, 300, np.random.default_rng(0))
    orders = np.take_along_axis(seated, places.argsort(axis=1), axis=1).tolist()
    ours = ratings.elo(ratings.fit(seated, places, 7))
    assert ours == pytest.approx(ratings.elo(choix.opt_rankings(7, orders, 0.05)), abs=0.01)
    assert ours == pytest.approx(ratings.elo(choix.ilsr_rankings(7, orders)), abs=1)


def test_ratings_take_ties_ignore_the_order_of_games_and_stay_finite():
    seated, places = games_of(7, 50, np.random.default_rng(0))
    assert list(ratings.fit(seated, places, 7)) == list(ratings.fit(seated[::-1], places[::-1], 7))
    tied = np.array([[1.5, 1.5, 3, 4]] * 5000)
    a, b, c, d = ratings.elo(ratings.fit(np.array([[0, 1, 2, 3]] * 5000), tied, 4))
    assert a == pytest.approx(b)
    assert 5000 > b > c > d > -5000
    assert wins_of(tied[:1]).tolist() == [[0.5, 0.5, 0, 0]]
