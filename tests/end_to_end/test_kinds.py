"""A new kind of run is one class: the runner, the report and `verify` need no change for it."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from helpers import RecordingProgress, write

from arena import api
from arena.config import loading
from arena.runs import runner
from arena.runs.kinds import KINDS
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.runs.verify import verify
from arena.scheduling import schedule, stages
from arena.store.plan import GAMES_PER_TABLE

CONFIG = """
bots: [duck, {path: duck, name: twin}]
format: gauntlet
rules: {target: 1}
games_per_bot: 24
workers: 1
seed: kinds
"""


@dataclass(frozen=True)
class ExtraTime(TournamentKind):
    """A tournament that gets one more stage if its first leaves any rank in doubt."""

    name = "extra time"

    def plan_stages(self, plan, store, batches, progress):
        for _ in batches:
            pass
        if plan.is_updated or schedule.games_left(plan, store.stored_mask()):
            return
        standings = self.analyse(plan, store.games()).standings
        if (standings["rank_low"] < standings["rank_high"]).any():
            yield stages.add(plan, store.stored_mask(), asked=48).stages


def test_a_kind_can_plan_its_next_stage_from_the_results_so_far(home, monkeypatch):
    monkeypatch.setitem(KINDS, ExtraTime.name, ExtraTime)
    config = loading.load(write("cup.yaml", CONFIG))
    request = RunRequest(config, ExtraTime(24), Path("cup"), RecoveryHints("start again"))
    result = runner.play(request, RecordingProgress())

    assert list(result.standings["games"]) == [48, 48]
    assert (result.complete, set(result.games["stage"])) == (True, {1, 2})
    assert api.load("cup").summary == result.summary
    assert verify(Path("cup"), RecordingProgress()).problems == []
    assert runner.play(request, RecordingProgress()).games.equals(result.games)


@dataclass(frozen=True)
class Byes(TournamentKind):
    """A tournament whose second stage seats only its first bot, and whose third only its second."""

    name = "byes"

    def plan_stages(self, plan, store, batches, progress):
        for _ in batches:
            pass
        if len(plan.stages) < 3 and not schedule.games_left(plan, store.stored_mask()):
            blocks = schedule.format_of(plan).blocks_per_job
            longer = stages.add(plan, store.stored_mask()).with_last_stage(
                groups=((len(plan.stages) - 1,),),
                block_count=blocks,
                game_count=GAMES_PER_TABLE * blocks,
            )
            yield longer.stages

    def verify_plan(self, plan, stored):
        return (
            f"Stage {each.number}"
            for each in plan.stages
            if not stages.has_consistent_length(plan, each)
        )


def test_a_resumed_run_can_seat_a_bot_that_sat_out_the_interrupted_stage(home, monkeypatch):
    def interrupt(plan, games):
        if len(plan.stages) == 2:
            raise KeyboardInterrupt

    monkeypatch.setitem(KINDS, Byes.name, Byes)
    config = loading.load(write("cup.yaml", CONFIG))
    request = RunRequest(config, Byes(24), Path("cup"), RecoveryHints("start again"))
    with pytest.raises(KeyboardInterrupt):
        runner.play(replace(request, after_games=interrupt), RecordingProgress())
    shutil.rmtree("cup/work")
    result = runner.play(request, RecordingProgress())

    entrants = result.games[result.games["bot"].isin(["duck", "twin"])]
    assert entrants.groupby("stage")["bot"].agg(set).tolist() == [
        {"duck", "twin"},
        {"duck"},
        {"twin"},
    ]
    assert (result.complete, len(result.faults)) == (True, 0)
    assert verify(Path("cup"), RecordingProgress()).problems == []
