import pytest
import zoo
from helpers import Heard, run, unpack, write

from arena import api
from arena.errors import InputError

ONE_DEAL = "rules: {target: 1}\n"
SHORT = f"games_per_bot: 12\n{ONE_DEAL}"


@pytest.fixture(scope="module")
def weak_cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak")
    zoo.save(zoo.python(), folder)
    config = "bots: [bot.py, random]\ngames_per_bot: 12\nseed: 1"
    return api.run(
        write(folder / "cup.yaml", config), out=folder / "run", workers=1, progress=Heard()
    )


@pytest.mark.parametrize(("top", "through"), [(1, 1), (2, 2), (4, 2)])
def test_house_bots_take_no_entrants_place(top, through, weak_cup, home):
    final = run(f"final: {{of: {weak_cup.folder}, top: {top}}}\ngames_per_bot: 1\n{ONE_DEAL}")
    entrants = [bot for bot in weak_cup.standings["bot"] if not bot.startswith("house-")]
    assert list(weak_cup.standings["bot"][2:]) == entrants
    assert {*final.standings["bot"]} & {*entrants} == {*entrants[:through]}
    assert "house" not in final.warnings
    assert ("has only 2 entrants" in final.warnings) == (top == 4)


def test_a_built_in_with_a_house_bots_name_is_an_entrant(home):
    cat = "{name: house-cat, path: heuristic}"
    first = run(f"bots: [{cat}, {{name: house-1, path: duck}}, random]\n{SHORT}", out="first")
    final = run(f"final: {{of: {first.folder}, top: 3}}\ngames_per_bot: 1\n{ONE_DEAL}")
    assert {"house-cat", "house-1", "random"} < {*final.standings["bot"]}
    with pytest.raises(InputError, match=r"(?s)house-1 is gone.*house-cat is gone"):
        run(f"bots: [random]\n{SHORT}", out="first")


def test_a_final_of_the_first_release_goes_on_with_the_house_bots_that_it_took(home):
    unpack("format-1-final", home)
    before = set(api.load("final").standings["bot"])
    assert "weak" not in before
    longer = api.run("final.yaml", out="final", games=24, workers=1, progress=Heard())
    assert (set(longer.standings["bot"]), longer.complete) == (before, True)
    again = api.run("final.yaml", out="final", fresh=True, workers=1, progress=Heard())
    assert "weak" in set(again.standings["bot"])
