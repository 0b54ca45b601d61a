import shutil
from pathlib import Path
from textwrap import dedent

import pytest
import sample_bots
from helpers import RecordingProgress, run, unpack, write

from arena import api
from arena.common.errors import InputError
from arena.common.limits import Limits
from arena.config import loading
from arena.config.settings import MachineConfig
from arena.hearts.rules import Rules
from arena.runs import finals
from arena.store.run_database import RunStore

ONE_DEAL = "rules: {target: 1}\n"
SHORT = f"games_per_bot: 12\n{ONE_DEAL}"


@pytest.fixture(scope="module")
def weak_cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak")
    sample_bots.save(sample_bots.python(), folder)
    config = "bots: [bot.py, random]\ngames_per_bot: 12\nseed: 1"
    return api.run(
        write(folder / "cup.yaml", config),
        out=folder / "run",
        workers=1,
        progress=RecordingProgress(),
    )


@pytest.mark.parametrize(("top", "qualifiers"), [(1, 1), (2, 2), (4, 2)])
def test_house_bots_take_no_entrants_place(top, qualifiers, weak_cup, home):
    final = run(f"final: {{of: {weak_cup.folder}, top: {top}}}\ngames_per_bot: 1\n{ONE_DEAL}")
    entrants = [bot for bot in weak_cup.standings["bot"] if not bot.startswith("house-")]
    assert list(weak_cup.standings["bot"][2:]) == entrants
    assert {*final.standings["bot"]} & {*entrants} == {*entrants[:qualifiers]}
    assert "house" not in final.warnings
    assert ("has only 2 entrants" in final.warnings) == (top == 4)


@pytest.mark.slow
def test_a_built_in_with_a_house_bots_name_is_an_entrant(home):
    cat = "{name: house-cat, path: heuristic}"
    first = run(f"bots: [{cat}, {{name: house-1, path: duck}}, random]\n{SHORT}", out="first")
    final = run(f"final: {{of: {first.folder}, top: 3}}\ngames_per_bot: 1\n{ONE_DEAL}")
    assert {"house-cat", "house-1", "random"} < {*final.standings["bot"]}
    with pytest.raises(InputError, match=r"(?s)house-1 is gone.*house-cat is gone"):
        run(f"bots: [random]\n{SHORT}", out="first")


@pytest.mark.slow
def test_a_final_of_the_first_release_goes_on_frozen_with_the_house_bots_that_it_took(home):
    unpack("format-1-final", home)
    before = set(api.load("final").standings["bot"])
    assert "weak" not in before
    with pytest.raises(api.InputError, match=r"(?s)the bot weak is new.*--frozen"):
        api.run("final.yaml", out="final", games=24, progress=RecordingProgress())
    longer = api.run(
        "final.yaml", out="final", games=24, frozen=True, workers=1, progress=RecordingProgress()
    )
    assert (set(longer.standings["bot"]), longer.complete) == (before, True)
    again = api.run("final.yaml", out="final", fresh=True, workers=1, progress=RecordingProgress())
    assert "weak" in set(again.standings["bot"])


def plan_in(folder):
    with RunStore(Path(folder)) as store:
        return store.plan


def test_a_final_has_the_settings_of_its_run_unless_it_states_others(home):
    first = """
        bots: [duck, moon, random]
        format: gauntlet
        field: [duck, random, random]
        games_per_bot: 1
        rank_by: points
        rules: {target: 1, jack_of_diamonds: -10, moon: off}
        limits: {move_ms: 2000, deal_ms: 9000}
    """
    run(dedent(first), out="first")
    text = (
        "final: {of: first, top: 2}\ngames_per_bot: 1\nrules: {moon: add}\nlimits: {deal_ms: none}"
    )
    final = run(text)
    before, plan = plan_in("first"), plan_in(final.folder)
    assert plan.rules == Rules(target=1, jack_of_diamonds=-10)
    assert plan.limits == Limits(move_ms=2000)
    assert (plan.format, plan.rank_by) == ("gauntlet", "points")
    assert [plan.bots[n].hash for n in plan.field] == [before.bots[n].hash for n in before.field]
    assert "moon was off and is now add; deal_ms was 9000" in final.warnings
    assert run(text, games=48).complete
    shutil.rmtree("first")
    assert run(text, frozen=True).complete


@pytest.mark.slow
def test_a_final_that_has_begun_keeps_its_own_settings(weak_cup, home):
    final = f"final: {{of: {weak_cup.folder}, top: 2}}\ngames_per_bot: 1\n"
    run(final + ONE_DEAL)
    assert plan_in(run(final, games=24).folder).rules == Rules(target=1)


def test_a_final_has_its_competitions_machine_and_the_sandbox_of_its_run(weak_cup, home):
    def machine(of, more=""):
        config = loading.load(write("final.yaml", f"final: {{of: {of}, top: 2}}\n{more}"))
        return finals.inherit_settings(config, Path("final"), fresh=False).execution.machine

    assert machine(weak_cup.folder).sandbox == "required"
    assert machine(weak_cup.folder, "sandbox: auto").sandbox == "auto"
    write("cup/config.yaml", "bots: [entries/*]\nsandbox: required\nmounts: [models]")
    for folder in ("entries", "models"):
        Path("cup", folder).mkdir()
    shutil.copytree(weak_cup.folder, "cup/results/cup")
    assert machine("cup/results/cup") == MachineConfig("required", (home / "cup/models",))
