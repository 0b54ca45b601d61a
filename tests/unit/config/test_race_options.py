from collections import Counter

import numpy as np
import pytest

from arena.common.errors import InputError
from arena.config.race_options import combinations, parse_choices


def options(wanted=None, **tries):
    return [each for _, each in combinations(1, parse_choices(tries), wanted)]


@pytest.mark.parametrize(
    ("given", "wanted", "values"),
    [
        ("0,6,12", None, [0, 6, 12]),
        (" 0.5, true ,bold,'1',[1, 2],", None, [0.5, True, "bold", "1", [1, 2]]),
        ("1,1,1.0,true", None, [1, 1.0, True]),
        ("a:b,'1:2'", None, ["a:b", "1:2"]),
        ("1e-3,-2", None, [0.001, -2]),
        ("1:4", None, [1, 2, 3, 4]),
        ("-12 : 12", 3, [-12, 0, 12]),
        ("0:1", 5, [0.0, 0.25, 0.5, 0.75, 1.0]),
        ("0.0:2", 4, [0.0, 0.667, 1.333, 2.0]),
        ("1e-6:2e-6", 3, [1e-6, 1.5e-6, 2e-6]),
        (range(3), None, [0, 1, 2]),
        (np.array([0.5, 1.5]), None, [0.5, 1.5]),
    ],
)
def test_values_are_typed_as_in_a_config_and_ranges_have_both_ends(given, wanted, values):
    assert repr([each["x"] for each in options(wanted, x=given)]) == repr(values)


def test_lists_give_every_combination_for_every_bot():
    candidates = combinations(2, parse_choices({"a": "1,2", "b": "x,y,z"}), None)
    assert len({repr(each) for each in candidates}) == len(candidates) == 12
    assert Counter(bot for bot, _ in candidates) == {0: 6, 1: 6}


def test_a_sample_gives_each_value_its_share_and_is_always_the_same():
    candidates = options(a="0:100", b="w,x,y,z", c="true,false")
    assert candidates == options(a="0:100", b="w,x,y,z", c="true,false")
    assert len({each["a"] for each in candidates}) == 20
    assert set(Counter(each["b"] for each in candidates).values()) == {5}
    assert set(Counter(each["c"] for each in candidates).values()) == {10}
    assert len({(each["b"], each["c"]) for each in candidates}) > 4


@pytest.mark.parametrize("wanted", [4, 6, 8, 12, 20, 60])
def test_sampled_options_are_not_correlated(wanted):
    candidates = options(wanted, a="0.0:12", b="true,false", c="0.0:1")
    correlations = np.corrcoef([[float(each[key]) for each in candidates] for key in "abc"])
    assert abs(correlations[np.triu_indices(3, 1)]).max() < (0.5 if wanted > 6 else 0.85)
    assert len({(each["a"] > 6, each["b"]) for each in candidates}) == 4


@pytest.mark.parametrize("wanted", [2, 7, 26, 27, 100])
def test_no_candidate_comes_twice(wanted):
    candidates = options(wanted, a="1,2,3", b="1,2,3", c="1,2,3")
    assert len({repr(each) for each in candidates}) == len(candidates) == min(wanted, 27)


def test_a_huge_grid_is_sampled_without_enumerating_it():
    assert len(options(256, **{f"key{n}": "0:1000000" for n in range(20)})) == 256


@pytest.mark.parametrize(
    ("tries", "wanted", "message"),
    [
        ({"x": "5:1"}, None, "LOW must be less"),
        ({"x": "0:1e999"}, None, "does not fit"),
        *(({"x": text}, None, "as LOW:HIGH") for text in ("0..5", "0-5", "0:10:2", "3:", "0:4,8")),
        ({"x\udcff": "1,2"}, None, "tries"),
        ({"x": ""}, None, "has no values"),
        ({"x": []}, None, "has no values"),
        ({"x": "1,,2"}, None, "--try x"),
        ({"x": "1]: [2"}, None, "--try x"),
        ({"x": [1, float("nan")]}, None, "tries"),
        ({f"x{n}": "1,2" for n in range(21)}, 5, "20 options at most"),
        ({"x": "1"}, None, "two candidates"),
        ({}, None, "two candidates"),
        ({}, 5, "Add --try"),
        ({"x": "0:9"}, 1, "from 2 to 256"),
        ({"x": "0:9"}, 257, "from 2 to 256"),
        ({"x": range(20), "y": range(20)}, None, "--candidates 60"),
    ],
)
def test_mistakes_are_named(tries, wanted, message):
    with pytest.raises(InputError, match=message):
        options(wanted, **tries)
