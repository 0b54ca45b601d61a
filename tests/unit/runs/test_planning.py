from pathlib import Path

import pytest
from helpers import plan_of

from arena.config.settings import Config, Venue
from arena.errors import InputError
from arena.runs import planning
from arena.runs.course import Course, WaysOut
from arena.runs.stopping import FixedLength


def test_the_site_lets_no_bot_forfeit_or_miss_a_final_for_what_its_machine_lacks():
    bots = plan_of(4).bots
    broken = [bots[0].skipped("it crashed"), bots[1].skipped("there is no java", hosts=True)]

    def refuse(broken, ways_out):
        config = Config("cup", Venue(), None)
        course = Course(config, FixedLength(12), Path(), ways_out, skip_broken=True)
        planning.refuse_broken(broken, bots, course)

    refuse(broken, WaysOut("", skip="--skip-broken"))
    refuse(broken[:1], WaysOut(""))
    with pytest.raises(InputError, match=r"^1 bot can't play\. Mend it\.\nb01: there is no java$"):
        refuse(broken, WaysOut(""))
