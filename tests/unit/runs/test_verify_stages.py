import hashlib
import json

import pytest
from helpers import all_played, plan_of, updated
from msgspec.structs import replace

from arena.runs import verify_stages


@pytest.fixture(scope="module")
def plan():
    return updated(updated(plan_of(6, 24), ["b01"]), ["late"])


def problems(plan, **changes):
    forged = plan.with_last_stage(**changes)
    return "\n".join(verify_stages.problems(forged, all_played(plan)))


def test_a_stages_seed_is_made_as_the_manual_says(plan):
    _, first, second = plan.stages
    text = json.dumps([first.seed, second.secret, [plan.bots[-1].hash, {}]], sort_keys=True)
    assert second.seed == hashlib.sha256(f"arena/stage/{text}".encode()).hexdigest()
    assert problems(plan) == ""


def test_a_seed_or_a_secret_that_was_known_is_found(plan):
    assert "Stage 3: its secret was not newly drawn" in problems(plan, seed=plan.stages[0].seed)
    assert "not newly drawn" in problems(plan, seed=plan.stages[1].seed)
    assert "not newly drawn" in problems(plan, secret=plan.stages[1].secret)
    assert "not newly drawn" in problems(plan, secret="1")
    assert "not made from the versions that entered" in problems(plan, seed="chosen")


@pytest.mark.parametrize("change", [{"hash": "another"}, {"options": {"deck": "known"}}])
def test_a_version_that_was_swapped_once_its_seed_was_drawn_is_found(plan, change):
    swapped = replace(plan, bots=(*plan.bots[:-1], replace(plan.bots[-1], **change)))
    assert "could have known its shuffles" in problems(swapped)


def test_chosen_opponents_and_games_that_were_wrongly_called_off_are_found(plan):
    groups = plan.stages[2].groups
    assert "its seating is not" in problems(plan, groups=(groups[0],) * len(groups))
    assert "not those of its seating" in problems(plan, groups=groups[1:])
    assert "not those of its seating" in problems(plan, groups=((0, 2), *groups[1:]))
    assert "games 1 to 4 are called off" in problems(plan, called_off=((1, 5, 1),))


def test_a_first_seed_that_arena_did_not_draw_is_noted(plan):
    def remarks(seed_drawn):
        first = replace(plan.stages[0], seed_drawn=seed_drawn)
        return "".join(verify_stages.remarks(replace(plan, stages=(first, *plan.stages[1:]))))

    assert "stage 1 came from the organiser" in remarks(False)
    assert "may have come from the organiser" in remarks(None)
    assert remarks(True) == ""


def test_a_later_stage_may_not_claim_the_formats_own_schedule(plan):
    assert "not those of its seating" in problems(plan, groups=None)


@pytest.mark.parametrize(
    "change",
    [
        {"called_off": ((13, 25, 1),)},
        {"withdrawn": (0,)},
        {"retired": (0,)},
        {"games_each": 240},
        {"groups": ((0, 1, 2, 3),) * 3},
    ],
)
def test_a_first_stage_may_not_leave_out_games_or_bots(change):
    plan = plan_of(6, 24)
    assert problems(plan) == ""
    assert problems(plan, **change).startswith("Stage 1: its ")
