import inspect
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

from arena import api
from arena.config import lineup
from arena.config.api_arguments import check_arguments

REQUIRED_ARGUMENTS = {
    api.run: {"config": {"bots": ["duck"]}},
    api.compare: {"new": "duck", "old": "moon"},
    api.race: {"bots": ["duck", "moon"]},
    api.load: {"run": "run"},
    api.report: {"run": "run"},
    api.decisions: {"run": "run"},
    api.grades: {"competition": "cup"},
    api.review: {"run": "run"},
}


@check_arguments
def echo(
    bots: Sequence[api.PathLike] = (),
    tries: Mapping[str, Sequence[Any] | str] | None = None,
    games: int | None = None,
    margin: float | None = None,
    seed: str | int | None = None,
    fresh: bool = False,
    progress: api.Progress | None = None,
):
    return locals()


def test_every_function_of_the_api_is_tried_here():
    assert {getattr(api, name) for name in api.__all__ if name.islower()} == set(REQUIRED_ARGUMENTS)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (function, name)
        for function in REQUIRED_ARGUMENTS
        for name in inspect.signature(function).parameters
    ],
)
def test_every_argument_is_checked_before_anything_is_written(function, name, home):
    for wrong in (object(), b"abc", print, 1j, api.Progress):
        with pytest.raises(api.InputError, match=rf"^{name} takes .*, not .*\(\w+\)\.$"):
            function(**REQUIRED_ARGUMENTS[function] | {name: wrong})
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"workers": "2"}, "workers takes a whole number or None, not '2' (str)."),
        ({"workers": True}, "not True (bool)"),
        ({"workers": 10**5000}, "not a number of hundreds of digits"),
        ({"max_games": 2.5}, "max_games takes a whole number, not 2.5"),
        ({"max_games": float("inf")}, "not inf"),
        ({"seed": 1.0}, "seed takes text, a whole number or None"),
        ({"field": "abc"}, "field takes a list or None"),
        ({"field": Path("a")}, "field takes a list or None"),
        ({"field": ["duck", 3, "duck"]}, "field[1] takes a path, not 3"),
        ({"metric": None}, "metric takes text, not None."),
        ({"margin": "x"}, "margin takes a number or None"),
        ({"resume": "no"}, "resume takes True or False"),
        ({"new": None}, "new takes a path, not None."),
        ({"out": Path("a\0")}, "out takes a path with no NUL"),
        ({"new_options": ["a"]}, "new_options takes a dict or None"),
        ({"new_options": {1: 2}}, "A key of new_options takes text, not 1"),
        ({"old_options": {"a": [{1}]}}, "old_options['a'][0] takes text, a finite number"),
        ({"old_options": {"a": 2**70}}, "old_options['a']: `1180591620717411303424` does not fit"),
    ],
)
def test_a_refusal_says_what_is_taken_and_what_was_given(given, message, home):
    with pytest.raises(api.InputError, match=re.escape(message)):
        api.compare(**REQUIRED_ARGUMENTS[api.compare] | given)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("games", np.int64(3), 3),
        ("games", 1e3, 1000),
        ("margin", 1, 1.0),
        ("margin", np.float32(0.5), 0.5),
        ("margin", Decimal("0.5"), 0.5),
        ("seed", np.uint8(7), 7),
        ("seed", 2**128 + 1, 2**128 + 1),
        ("fresh", np.True_, True),
        ("fresh", 0, False),
        ("bots", ("a", PurePath("b")), ["a", PurePath("b")]),
        ("bots", {"b", "c", "a"}, ["a", "b", "c"]),
        ("bots", np.array(["a"]), ["a"]),
        ("tries", {"a": np.arange(2), "b": range(2)}, {"a": [0, 1], "b": [0, 1]}),
        ("tries", {"a": "1..3"}, {"a": "1..3"}),
    ],
)
def test_compatible_values_are_converted_to_built_in_types(name, given, expected):
    assert repr(echo(**{name: given})[name]) == repr(expected)


def test_a_huge_range_is_refused_without_iterating():
    with pytest.raises(api.InputError, match=r"tries\['a'\]: exceeds the limit"):
        echo(tries={"a": range(10**15)})


def test_progress_needs_only_the_methods():
    own = SimpleNamespace(say=print, warn=print, games=print, estimate=print)
    assert echo(progress=own)["progress"] is own


def test_options_reach_a_bot_as_json_would_have_them():
    given = {"a": (np.int8(1), 1e-7, 1e22, "1", "", None), "b": {2: np.False_}}
    expected = {"a": [1, 1e-7, 1e22, "1", "", None], "b": {"2": False}}
    assert repr(lineup.resolve_bot("duck", given).options) == repr(expected)
