"""Tests the ladder service's updates, in this process."""

import shutil
from contextlib import closing

import pytest
from helpers import RecordingProgress, write
from sites import QUICK, good_bot

from arena.competition.site_setup import CompetitionFolder
from arena.host.workspace import Workspace
from arena.services.ladder import LadderService
from arena.store.competition_database import CompetitionDatabase


@pytest.mark.slow
def test_a_resumed_update_tests_only_the_bots_that_may_have_changed(home, sandboxed, monkeypatch):
    names = ["a", "b", "c", "d"]
    config = QUICK.replace("games_per_bot: 12", "games_per_bot: 2000")
    write("config.yaml", config)
    for name in names:
        write(f"entries/{name}.py", good_bot(name))
    competition, tested, install_and_test = (
        CompetitionFolder(home, workers=1),
        [],
        Workspace.install_and_test,
    )
    competition.prepare(RecordingProgress())

    def recording(workspace, bots, *trial):
        tested.extend(bot.name for bot in bots)
        return install_and_test(workspace, bots, *trial)

    monkeypatch.setattr(Workspace, "install_and_test", recording)
    monkeypatch.setattr(LadderService, "_should_restart", lambda self: True)
    with (
        CompetitionDatabase(home) as db,
        closing(LadderService(competition, db, RecordingProgress())) as service,
    ):

        def update():
            tested.clear()
            service.update()
            return sorted(tested)

        assert [update(), update(), update()] == [names, names, []]
        shutil.rmtree("results/cup/work/bots/b")
        assert update() == ["b"]
        write("shared/table.txt", "")
        write("config.yaml", f"{config}mounts: [shared]\n")
        assert update() == names
