"""A store may lack newer fields. Unknown fields ask for an upgrade and are not damage."""

import json
import shutil

import pytest
from helpers import edit_store, unpack
from msgspec import msgpack

from arena import api
from arena.common.errors import InputError
from arena.scheduling import schedule
from arena.store import game_pack
from arena.store.run_database import FORMAT, RunStore


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return unpack("format-1-each-kind", tmp_path_factory.mktemp("sample"))


@pytest.fixture
def run(sample, tmp_path):
    (tmp_path / "run.sqlite").write_bytes((sample / "gauntlet/run.sqlite").read_bytes())
    return tmp_path


def change_plan(run, change):
    plan = json.loads(edit_store(run, "SELECT json FROM plan")[0][0])
    change(plan)
    edit_store(run, "UPDATE plan SET json = ?", json.dumps(plan))


def change_a_forfeit(run, change):
    number, data = edit_store(run, "SELECT id, msgpack FROM games WHERE forfeits")[0]
    change(game := msgpack.decode(data))
    edit_store(run, "UPDATE games SET msgpack = ? WHERE id = ?", msgpack.encode(game), number)


def error_message(run):
    with pytest.raises(InputError) as caught, RunStore(run) as store:
        schedule.format_of(store.plan)
        api.load(run)
    return str(caught.value)


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (change_plan, lambda plan: plan.update(bracket=[])),
        (change_plan, lambda plan: plan["bots"][0].update(mood=[])),
        (change_plan, lambda plan: plan["limits"].extend([1] * 20)),
        (change_plan, lambda plan: plan.update(question={"metric": "score", "margin": 1, "a": 1})),
        (change_plan, lambda plan: plan.update(format="swiss")),
        (change_plan, lambda plan: plan.update(rank_by="charm")),
        (change_plan, lambda plan: plan.update(estimator=99)),
        (change_plan, lambda plan: plan.update(shuffle_method=99)),
        (change_a_forfeit, lambda game: game.append(0)),
        (change_a_forfeit, lambda game: game[3][0][0].append(0)),
        (change_a_forfeit, lambda game: game[3][3][0].extend(["", {}, "", 0])),
        (change_a_forfeit, lambda game: game[3][3][0].__setitem__(1, "rudeness")),
        (edit_store, "ALTER TABLE games ADD COLUMN stage"),
        (edit_store, f"PRAGMA user_version = {FORMAT + 1}"),
    ],
    ids=range(14),
)
def test_what_is_unknown_asks_for_an_upgrade(edit, change, run):
    edit(run, change)
    assert error_message(run).endswith("was written by a later arena. Upgrade hearts-arena.")


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (change_plan, lambda plan: plan.update(blocks="six")),
        (change_plan, lambda plan: plan.pop("seed")),
        (change_a_forfeit, lambda game: game.pop()),
        (edit_store, "UPDATE games SET msgpack = substr(msgpack, 1, 40)"),
    ],
    ids=range(4),
)
def test_a_damaged_store_is_reported_as_damaged(edit, change, run):
    edit(run, change)
    assert "is damaged" in error_message(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plan: plan.update(kind="ladder"), "Upgrade"),
        (lambda plan: plan["settings"].update(prior=1), "Upgrade"),
        (lambda plan: plan["settings"].update(metric="charm"), "Upgrade"),
        (lambda plan: plan["stages"][0].update(byes=[]), "Upgrade"),
        (lambda plan: plan.update(kind="tournament"), "Upgrade"),
        (lambda plan: plan["settings"].pop("margin"), "lacks what a comparison needs"),
        (lambda plan: plan.update(stages=[]), "do not enter its bots"),
        (lambda plan: plan.update(stages=[], bots=[]), "does not begin with a full table"),
        (lambda plan: plan["stages"][0].update(first_game=5), "does not follow the one before"),
        (lambda plan: plan["stages"][0].update(entered=[0, 1, 9]), "do not enter its bots"),
        (lambda plan: plan["stages"][0].update(retired=[9]), "a bot that the run lacks"),
        (lambda plan: plan["stages"][0].update(called_off=[[1, 5, 0]]), "games that the run lacks"),
        (
            lambda plan: plan["stages"][0].update(called_off=[[1, 99, 1]]),
            "games that the run lacks",
        ),
    ],
    ids=range(13),
)
def test_an_unknown_kind_asks_for_an_upgrade_and_an_impossible_stage_is_refused(
    change, message, tmp_path
):
    run = unpack("format-3", tmp_path) / "comparison"
    change_plan(run, change)
    assert message in error_message(run)


def test_a_field_that_is_missing_takes_its_default(run):
    before = api.load(run).standings
    change_plan(run, lambda plan: (plan.pop("sources"), plan["limits"].pop()))
    assert api.load(run).standings.equals(before)


def test_feedback_follows_the_same_rules(sample, tmp_path):
    folder = sample / "round-robin/feedback/shaky"
    (fault,) = game_pack.find(folder, 14)[1].record.faults
    assert (fault.message, fault.output) == ("exited with code 1.", "the queen again")
    stored = msgpack.decode((folder / game_pack.FILE).read_bytes())
    for later in ({"versions": []}, {"format": game_pack.FORMAT + 1}):
        (tmp_path / game_pack.FILE).write_bytes(msgpack.encode(stored | later))
        with pytest.raises(InputError, match="Upgrade"):
            game_pack.find(tmp_path, 14)


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (change_a_forfeit, lambda game: game.append(0)),
        (change_plan, lambda plan: plan.update(rank_by="charm")),
        (change_plan, lambda plan: plan.update(format="swiss")),
    ],
    ids=range(3),
)
def test_a_later_releases_run_is_not_resumed(edit, change, sample, run):
    shutil.copytree(sample / "gauntlet/bots", run / "bots")
    edit(run, change)
    before = (run / "run.sqlite").read_bytes()
    with pytest.raises(InputError, match="Upgrade"):
        api.run(sample / "gauntlet.yaml", out=run, games=48)
    assert (run / "run.sqlite").read_bytes() == before
