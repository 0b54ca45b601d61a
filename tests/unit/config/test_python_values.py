import re
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pytest
from helpers import write

from arena.common.errors import InputError
from arena.config.loading import load
from arena.host import private_files

pytestmark = pytest.mark.usefixtures("home")


def error_message(source):
    with pytest.raises(InputError) as caught:
        load(source)
    return str(caught.value)


def test_a_dict_loads_to_the_same_config_as_the_equivalent_file():
    write("bots/owl.py", "")
    text = """
    bots: [duck, {path: bots/owl.py, options: {a: 0.5, b: [1, 2], c: '7', d: null, e: true}}]
    games_per_bot: 24
    seed: 340282366920938463463374607431768211456
    sandbox: off
    mounts: [bots]
    deadline: 2027-03-01 23:59 UTC
    rules: {passing: [left, hold], queen_must_lead: true}
    """
    options = {"a": np.float32(0.5), "b": np.array([1, 2]), "c": "7", "d": None, "e": np.True_}
    config = load(
        {
            "bots": ("duck", {"path": Path("bots/owl.py"), "options": options}),
            "games_per_bot": np.int64(24),
            "seed": 2**128,
            "sandbox": False,
            "mounts": [Path("bots")],
            "deadline": datetime(2027, 3, 1, 23, 59, tzinfo=UTC),
            "rules": {"passing": ("left", "hold"), "queen_must_lead": True},
            "workers": None,
        }
    )
    from_file = load(write("tournament.yaml", text))
    assert config == replace(from_file, execution=replace(from_file.execution, file=None))


@pytest.mark.parametrize("day", [date(2027, 3, 1), np.datetime64("2027-03-01T23:59:59", "ns")])
def test_a_day_ends_at_its_last_second(day):
    deadline = load({"bots": ["duck"], "deadline": day}).terms.deadline
    assert deadline == datetime(2027, 3, 1, 23, 59, 59).astimezone()


def test_a_dict_gets_a_files_errors_with_key_paths_instead_of_line_numbers():
    from_dict = error_message({"bots": ["duk"], "game": 3, "rules": {"target": 2.5}}).splitlines()
    from_file = error_message(
        write("c.yaml", "bots: [duk]\ngame: 3\nrules: {target: 2.5}")
    ).splitlines()
    locations = ["config['bots'][0]", "config['game']", "config['rules']['target']"]
    assert from_dict == [
        re.sub(r"c\.yaml:\d", p, line) for p, line in zip(locations, from_file, strict=True)
    ]
    assert "(config['bots'][0]) and" in error_message({"bots": ["duck", "duck"]})


def test_a_dict_has_a_files_limits():
    loop, wide = [], [1] * 10
    loop.append(loop)
    for _ in range(20):
        wide = [wide] * 10
    assert "limit of 32 levels" in error_message({"bots": loop})
    for large in (wide, range(10**15), "x" * 600_000):
        assert "limit of 20,000 values or 512 KB" in error_message({"bots": large})


@pytest.mark.parametrize(
    "value",
    [{"duck"}, b"duck", print, float("nan"), "a\0", "\ud800", 10**5000, iter([])],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_yaml_cannot_hold_is_refused(value):
    assert error_message({"bots": [value]}).startswith("config['bots'][0] takes ")


def test_the_working_folder_is_hidden_as_a_configs_is(home):
    execution = load({"bots": ["duck"], "mounts": ["."]}).execution
    hidden = private_files.hidden_paths(execution, None, ["owl.py"])
    assert {home.resolve() / name for name in ("results", "entries", ".git", "owl.py")} <= hidden
