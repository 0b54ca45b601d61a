"""An upload that fails for the site's own fault is not lost to its entrant."""

import zipfile

import pytest
import sample_bots
from sites import Site

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandboxed")]


def test_an_upload_that_came_while_the_package_index_was_down_plays_in_the_final(index, home):
    index.wheel("perch", "1.0")
    index.refusal = lambda path: (403, b"no")
    with zipfile.ZipFile("owl.zip", "w") as packed:
        packed.writestr("bot.py", sample_bots.python(top="import perch"))
        packed.writestr("requirements.txt", "perch")
    with Site("cup") as site:
        owl, organiser = site.guest("Owl"), site.guest("Chief", organiser=True)
        status = owl.upload_and_wait((home / "owl.zip").read_bytes(), "owl.zip")
        assert "The site's machine lacks something" in status["says"]
        assert "They are from Owl" in organiser.get("/organiser").text
        index.refusal = None
        assert organiser.post("/organiser/final", top="", games="12", sure="on").status == 303
        organiser.wait_for_the_final()
        assert "They are from Owl" not in organiser.get("/organiser").text
        (row,) = organiser.get("/organiser/class.csv").rows
        assert (row["status"], row["final_rank"]) == ("playing", "1")
