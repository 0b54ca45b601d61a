"""A run of an earlier release gets today's figures, and what that release wrote still verifies.

The sample is an updated season by points with a baseline, and its final with two house bots.
"""

from pathlib import Path

import pytest
from helpers import RecordingProgress, rows, unpack

from arena import api
from arena.runs.verify import verify


@pytest.fixture(autouse=True)
def sample(home):
    unpack("format-2-points", home)


@pytest.mark.parametrize(
    ("run", "unranked"), [("season", ["low"]), ("final", ["house-1", "house-2"])]
)
def test_the_files_verify_before_and_after_they_are_corrected(run, unranked):
    assert all(row["rank"] for row in rows(f"{run}/standings.csv"))
    before = verify(Path(run), RecordingProgress())
    assert (before.files_checked, before.problems) == (True, [])
    assert "An earlier arena's figures are in" in "".join(before.remarks)

    api.report(run)
    assert sorted(row["bot"] for row in rows(f"{run}/standings.csv") if not row["rank"]) == unranked
    after = verify(Path(run), RecordingProgress())
    assert (after.problems, "earlier arena" in "".join(after.remarks)) == ([], False)


def test_a_final_that_has_begun_keeps_its_finalists_though_the_ranking_is_corrected():
    assert list(api.load("season").entrants["bot"][:2]) == ["last", "dice"]
    final = api.run("final.yaml", out="final", games=24, workers=1, progress=RecordingProgress())
    assert set(final.entrants["bot"]) == {"last", "first"}
    assert final.complete
