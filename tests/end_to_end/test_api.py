from pathlib import Path

import pytest
from helpers import write

from arena import api
from arena.host import runtime
from arena.host.sandbox import Unavailable


def test_a_dict_is_played_resumed_and_updated(home):
    config = {"bots": ["duck", "random"], "rules": {"target": 1}, "games_per_bot": 4, "workers": 1}
    config["format"] = "gauntlet"
    first = api.run(config)
    assert (first.folder, first.complete) == (Path("results/tournament"), True)
    assert api.run(config, frozen=True).games.equals(first.games)
    config["bots"].append("moon")
    with pytest.raises(api.InputError, match="began differently"):
        api.run(config)
    assert set(api.run(config, update=True).standings["bot"]) == {"duck", "random", "moon"}


def test_trust_runs_with_no_sandbox_and_is_advised_only_by_commands_that_have_it(home, monkeypatch):
    def no_sandbox(*args):
        raise Unavailable("this machine has none.")

    monkeypatch.setattr(runtime, "select_sandbox", no_sandbox)
    config = write("c.yaml", "bots: [duck]\nsandbox: required\nrules: {target: 1}\nworkers: 1")
    with pytest.raises(api.HostError, match=r"every bot, set `sandbox: auto` instead\.$"):
        api.run(config)
    with pytest.raises(api.HostError, match=r"every bot, add --trust\.$"):
        api.compare("duck", "random", config=config, max_games=8)
    with pytest.warns(UserWarning, match="no sandbox"):
        result = api.compare("duck", "random", config=config, max_games=8, trust=True)
    assert result.games_played == 8
