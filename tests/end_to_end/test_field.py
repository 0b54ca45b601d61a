"""A field of arena's cheap bots plays inside the worker, with the same games as in processes."""

from pathlib import Path

import pytest
from helpers import HOUSE, RecordingProgress, run, unpack, write
from msgspec.structs import replace

from arena import api
from arena.common.limits import Limits
from arena.config import lineup
from arena.config.settings import Conditions
from arena.entries import builtin
from arena.hearts.rules import Rules
from arena.host import entry_installation
from arena.host.workspace import Workspace
from arena.runs.verify import verify
from arena.scheduling import stages
from arena.store.games import ScheduledGame
from arena.store.plan import Plan
from arena.store.run_database import RunStore, decode_game
from arena.workers.job_queue import JobQueue
from arena.workers.pool import Pool, build_setup

MARKED = "from arena.sdk import *\nclass B(Bot):\n def play(self, view):\n"
MARKED += "  self.note = 'the copy'\n  return view.legal[0]\nrun(B)\n"


def play_field(sandboxed, folder, field, edit=lambda bot: bot, rules=Rules(target=1), marked=False):
    """Play `duck` against this field, and return the games and logs.

    With `marked`, each bot's stored copy is replaced by one that writes a note at each move.
    """
    workspace = Workspace(folder, Conditions(rules, Limits()), sandboxed, 1)
    bots = entry_installation.admit(
        workspace, [lineup.builtin_entry("duck"), *lineup.as_field(field)]
    )
    for copy in folder.glob("bots/*/*.py") if marked else ():
        copy.write_text(MARKED)
    workspace.install_and_test(bots)
    plan = Plan("cup", "tournament", "gauntlet", rules, Limits(), tuple(map(edit, bots)), ())
    plan = stages.start(plan, "s", 3)
    job = [ScheduledGame(n, n, tuple((seat + n) % 4 for seat in range(4)), n) for n in (1, 2, 3)]
    with Pool(build_setup(plan, range(4), workspace), 1) as pool:
        delivered = [game for batch in JobQueue([job]).play(pool) for game in batch]
    return [decode_game(each.game) for each in delivered], [each.logs for each in delivered]


def as_not_builtin(bot):
    return replace(bot, builtin=False)


@pytest.mark.parametrize(
    ("names", "options", "rules"),
    [
        (("random", "duck", "moon"), {}, Rules()),
        (("heuristic", "random", "moon"), {"moon_alarm": 2, "void_bonus": 1e308}, HOUSE),
        (("heuristic", "random", "moon"), {"no_such": 1}, Rules(target=1)),
    ],
)
def test_games_in_the_worker_equal_those_that_processes_play(
    sandboxed, home, names, options, rules
):
    field = [lineup.resolve_bot(name, options) for name in names]
    inside, logs = play_field(sandboxed, home / "inside", field, rules=rules)
    outside, their_logs = play_field(sandboxed, home / "outside", field, as_not_builtin, rules)
    assert ([game.record for game in inside], logs) == ([g.record for g in outside], their_logs)
    assert {bool(game.record.faults) for game in inside} == {"no_such" in options}

    def turns(games):
        return [sum(each.buckets.values()) for game in games for each in game.think_times]

    assert turns(inside) == turns(outside)


def test_only_the_installed_file_runs_in_the_worker_whatever_a_plan_claims(sandboxed, home):
    def edit(bot):
        return replace(bot, hash="an earlier release's") if bot.name == "field-3" else bot

    field = [
        lineup.builtin_entry("duck"),
        lineup.resolve_bot(builtin.path_of("duck")),
        lineup.resolve_bot("duck"),
    ]
    games, _ = play_field(sandboxed, home, field, edit, marked=True)
    assert {game.bots[note.seat] for game in games for note in game.record.notes} == {0, 2, 3}


def test_bad_options_of_the_field_are_refused(home):
    field = "field: [{path: heuristic, options: {no_such: 1}}, duck, moon]"
    with pytest.raises(api.InputError, match="bad option no_such"):
        run(f"bots: [duck]\nformat: gauntlet\n{field}")


@pytest.mark.slow
def test_a_comparison_that_began_with_earlier_built_ins_goes_on(home):
    unpack("format-2-default-field", home)
    asked = {"config": "season.yaml", "seed": "sample", "max_games": 16, "workers": 1}
    api.compare("duck", "heuristic", **asked, out="half", resume=True, progress=RecordingProgress())
    assert list(api.load("half").records()) == list(api.load("whole").records())


def test_a_gauntlet_that_began_with_earlier_built_ins_takes_an_update(home):
    unpack("format-2-default-field", home)
    with RunStore(Path("season")) as store:
        before = store.plan.bots
    config = Path("season.yaml").read_text().replace("[duck,", "[duck, random,")
    later = api.run(
        write("season.yaml", config), out="season", update=True, progress=RecordingProgress()
    )
    with RunStore(Path("season")) as store:
        assert [bot.hash for bot in store.plan.bots[:-1]] == [bot.hash for bot in before]
    assert (later.complete, len(later.faults), len(later.games)) == (True, 0, 4 * 72)
    assert verify(later.folder, RecordingProgress()).problems == []
