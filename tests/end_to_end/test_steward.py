"""The steward's turns, in this process."""

import shutil
from contextlib import closing

import pytest
from helpers import RecordingProgress, write
from sites import QUICK, good

from arena.competition.folder import CompetitionFolder
from arena.host.workspace import Workspace
from arena.services.ladder import LadderService
from arena.store.competition_database import CompetitionDatabase


@pytest.mark.slow
def test_an_update_that_goes_on_tries_out_only_what_is_in_doubt(home, sandboxed, monkeypatch):
    names = ["a", "b", "c", "d"]
    config = QUICK.replace("games_per_bot: 12", "games_per_bot: 2000")
    write("config.yaml", config)
    for name in names:
        write(f"entries/{name}.py", good(name))
    competition, tried, install_and_test = (
        CompetitionFolder(home, workers=1),
        [],
        Workspace.install_and_test,
    )
    competition.prepare(RecordingProgress())

    def noting(workspace, bots, *trial):
        tried.extend(bot.name for bot in bots)
        return install_and_test(workspace, bots, *trial)

    monkeypatch.setattr(Workspace, "install_and_test", noting)
    monkeypatch.setattr(LadderService, "_should_yield", lambda self: True)
    with (
        CompetitionDatabase(home) as db,
        closing(LadderService(competition, db, RecordingProgress())) as service,
    ):

        def turn():
            tried.clear()
            service.update()
            return sorted(tried)

        assert [turn(), turn(), turn()] == [names, names, []]
        shutil.rmtree("results/cup/work/bots/b")
        assert turn() == ["b"]
        write("shared/table.txt", "")
        write("config.yaml", f"{config}mounts: [shared]\n")
        assert turn() == names
