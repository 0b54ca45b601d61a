from pathlib import Path

import pytest

from arena import api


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
