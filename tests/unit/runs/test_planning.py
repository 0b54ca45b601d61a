from pathlib import Path

import pytest
from helpers import plan_of

from arena.common.errors import InputError
from arena.config.settings import Config, ExecutionConfig
from arena.runs import planning
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest


def test_the_site_lets_no_bot_forfeit_or_miss_a_final_for_what_its_machine_lacks():
    bots = plan_of(4).bots
    broken = [
        bots[0].as_skipped("it crashed"),
        bots[1].as_skipped("there is no java", machine_fault=True),
    ]

    def refuse(broken, hints):
        config = Config("cup", ExecutionConfig(), None)
        course = RunRequest(config, TournamentKind(12), Path(), hints, skip_broken=True)
        planning.refuse_broken(broken, bots, course)

    refuse(broken, RecoveryHints("", skip="--skip-broken"))
    refuse(broken[:1], RecoveryHints(""))
    with pytest.raises(InputError, match=r"^1 bot can't play\. Fix it\.\nb01: there is no java$"):
        refuse(broken, RecoveryHints(""))
