from pathlib import Path

import pytest
from helpers import plan_of

from arena.common.errors import InputError
from arena.config.settings import Config, ExecutionConfig
from arena.runs import planning
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest


def test_a_machine_fault_stops_the_run_unless_the_user_can_skip_broken_bots():
    bots = plan_of(4).bots
    broken = [
        bots[0].as_skipped("it crashed"),
        bots[1].as_skipped("there is no java", machine_fault=True),
    ]

    def refuse(broken, hints):
        config = Config("cup", ExecutionConfig(), None)
        request = RunRequest(config, TournamentKind(12), Path(), hints, skip_broken=True)
        planning.refuse_broken(broken, bots, request)

    refuse(broken, RecoveryHints("", skip="--skip-broken"))
    refuse(broken[:1], RecoveryHints(""))
    with pytest.raises(InputError, match=r"^1 bot can't play\. Fix it\.\nb01: there is no java$"):
        refuse(broken, RecoveryHints(""))
