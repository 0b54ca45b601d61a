"""No command renames or deletes what it has open, which Windows would refuse."""

import pytest
from helpers import RecordingProgress, run, write
from open_files import as_on_windows

from arena import api

CUP = "bots: [duck, random, %s]\ngames_per_bot: 12\nrules: {target: 1}\nsandbox: off\n"


@pytest.mark.slow
def test_no_command_on_a_run_renames_or_deletes_an_open_file(home):
    write("broken.py", "raise SystemExit(1)")
    with as_on_windows():
        for fresh in (False, True):
            with pytest.raises(api.InputError, match="can't play"):
                run(CUP % "broken.py", fresh=fresh)
            run(CUP % "moon", fresh=fresh)
        api.report(run(CUP % "heuristic", update=True).folder)
        for resume in (False, True):
            options = {
                "config": "cup.yaml",
                "max_games": 8,
                "out": "pair",
                "progress": RecordingProgress(),
            }
            api.compare("duck", "moon", resume=resume, **options)
