"""class.csv has a row for every entrant, however their entry came."""

from pathlib import Path

import pytest
from helpers import RecordingProgress, rows, wait_for, write
from sites import QUICK, Site, good_bot

from arena.competition.lms.importing import import_class

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("home", "sandboxed")]


def test_entrants_who_were_never_invited_have_rows_and_the_organisers_bots_have_none():
    site = Site("cup", QUICK.replace("[entries/*]", "[entries/*, duck]"))
    write("export/Bea.py", good_bot("bea"))
    write("export/Dan.py", "def (")
    write("export/Eve.py", good_bot("eve"))
    import_class(Path("export"), Path("cup"), False, RecordingProgress())
    Path("cup/entries/Eve.zip").unlink()
    write("cup/entries/abe.py", good_bot("abe"))
    with site:
        chief = site.guest("Chief", organiser=True)
        site.link("Cy")
        site.wait_for_games("abe", "Bea")

        def listed():
            return chief.get("/organiser/class.csv").rows

        assert [(row["name"], row["status"], row["uploads"]) for row in listed()] == [
            ("abe", "unmatched", ""),
            ("Bea", "playing", ""),
            ("Cy", "no upload", "0"),
            ("Dan", "failed", ""),
            ("Eve", "removed", ""),
        ]
        (bea,) = (row for row in rows(site.ladder / "entrants.csv") if row["bot"] == "Bea")
        wait_for(lambda: listed()[1]["ladder_score"] == bea["score"])
        assert (listed()[1]["ladder_rank"], listed()[1]["hash"]) == (bea["rank"], bea["hash"])
        assert listed()[3]["reason"]

        site.link("Bea")
        assert [row["uploads"] for row in listed() if row["name"] == "Bea"] == ["0"]
