"""A new kind of run is one class: the runner, the report and `verify` need no change for it."""

from dataclasses import dataclass
from pathlib import Path

from helpers import Heard, write

from arena import api
from arena.config import loading
from arena.runs import runner
from arena.runs.kinds import KINDS
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.runs.verify import verify
from arena.scheduling import schedule, stages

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
        if plan.is_updated or schedule.games_left(plan, store.stored()):
            return
        standings = self.analyse(plan, store.games()).standings
        if (standings["rank_low"] < standings["rank_high"]).any():
            yield stages.add(plan, store.stored(), asked=48).stages


def test_a_kind_can_plan_its_next_stage_from_the_results_so_far(home, monkeypatch):
    monkeypatch.setitem(KINDS, ExtraTime.name, ExtraTime)
    config = loading.load(write("cup.yaml", CONFIG))
    request = RunRequest(config, ExtraTime(24), Path("cup"), RecoveryHints("start again"))
    result = runner.play(request, Heard())

    assert list(result.standings["games"]) == [48, 48]
    assert (result.complete, set(result.games["stage"])) == (True, {1, 2})
    assert api.load("cup").summary == result.summary
    assert verify(Path("cup"), Heard()).problems == []
    assert runner.play(request, Heard()).games.equals(result.games)
