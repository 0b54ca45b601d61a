import re
import subprocess
import sys
import time

import pytest
import sample_bots
from helpers import needs, play_alone

from arena.cli import check_output
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import Conditions, ExecutionConfig, MachineConfig
from arena.devtools import check, check_games
from arena.devtools.check import check_all
from arena.devtools.temp_workspace import open_temp_workspace
from arena.hearts.rules import Rules
from arena.host.process import ProcessManager


def check_bots(home, sources, rules=Rules(), **limits):
    entries = [
        lineup.resolve_bot(sample_bots.save(source, home, name)) for name, source in sources.items()
    ]
    execution = ExecutionConfig(Conditions(rules, Limits(**limits)), MachineConfig(workers=2))
    with open_temp_workspace(execution, entries, Progress()) as workspace:
        return dict(zip(sources, check_all(workspace, entries), strict=True))


@pytest.fixture(scope="module")
def forfeiters(sandboxed, tmp_path_factory):
    sources = {name: source for name, (source, _, _) in sample_bots.FORFEITERS.items()}
    return check_bots(tmp_path_factory.mktemp("bots"), sources, **sample_bots.LIMITS)


@needs("cc")
@pytest.mark.parametrize("name", sample_bots.FORFEITERS)
def test_each_forfeiting_bot_fails_with_the_evidence_and_a_likely_fix(name, forfeiters, capsys):
    _, kinds, pattern = sample_bots.FORFEITERS[name]
    failure = forfeiters[name].failure
    assert failure.problem.split(":")[0] in kinds.split()
    assert re.search(pattern, f"{failure.problem}\n{failure.evidence.output}".strip())
    check_output.show_steps(forfeiters[name])
    output = capsys.readouterr().out
    assert re.search(r'arena sent: +\{"type":"(pass|play)"', output)
    assert "Likely fix" in output


@pytest.mark.slow
def test_faults_that_ordinary_games_do_not_show_are_found(sandboxed, home):
    reports = check_bots(
        home,
        {
            "thirteen": sample_bots.on_play(
                "assert len({c[1] for c in m['hand']}) > 1 or trick > 2"
            ),
            "dice": sample_bots.on_play("reply['card'] = m['legal'][-(os.urandom(1)[0] % 2)]"),
            "slow": sample_bots.python("if m.get('id') == 1: burn(0.8)"),
            "ponders": sample_bots.python("if m.get('id') == 9 and not m['seat']: burn(0.23)"),
        },
        startup_ms=1100,
        move_ms=300,
    )
    assert "dealt nothing but" in reports["thirteen"].failure.problem
    for name, warning in (("dice", "for one seed"), ("slow", "startup_ms"), ("ponders", "move_ms")):
        assert reports[name].failure is None
        assert [warning in each for each in reports[name].warnings] == [True]


def test_a_crash_in_a_games_first_move_is_not_also_called_a_crash_between_games(sandboxed, home):
    source = sample_bots.on_pass("assert len({card[1] for card in m['hand']}) > 1")
    report = check_bots(home, {"owl": source}, Rules(max_deals=1))["owl"]
    assert "dealt nothing but" in report.failure.problem
    assert report.warnings == []


KNOWN = "'hello game_start pass play deal_end game_end'"
SECOND_GAME = "if kind == 'game_start': games += 1; assert games < 2, 'a second game'"
NO_FAULT = {
    "crash-on-game-end": (
        sample_bots.python("if kind == 'game_end': m['winner']"),
        "KeyError: 'winner'",
    ),
    "crash-on-last-deal-end": (
        sample_bots.python("if kind == 'deal_end': m['won']"),
        "KeyError: 'won'",
    ),
    "crash-on-game-start": (sample_bots.python(SECOND_GAME, "games = 0"), "a second game"),
    "unknown-message": (sample_bots.python(f"assert kind in {KNOWN}"), "must ignore"),
    "exit-on-game-end": (sample_bots.python("if kind == 'game_end': sys.exit()"), None),
    "reply-to-game-end": (sample_bots.python("if kind == 'game_end': print('{\"id\": 0}')"), None),
    "slow-exit": (sample_bots.python() + "time.sleep(20)", None),
    "crash-on-exit": (sample_bots.python() + "input()", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NO_FAULT)
def test_behaviour_that_a_run_allows_passes_and_a_crash_gives_a_warning(
    name, sandboxed, home, monkeypatch, capsys
):
    source, warning = NO_FAULT[name]
    monkeypatch.setattr(check, "_EXIT_TIMEOUT_S", 0.2)
    monkeypatch.setattr(check, "_GAMES", 2)
    monkeypatch.setattr(check_games, "AWKWARD_HANDS", {})
    rules = Rules(max_deals=1, passing=("left",))
    assert play_alone(sample_bots.save(source, home), sandboxed, rules, games=2)[0].faults == ()
    report = check_bots(home, {"owl": source}, rules)["owl"]
    assert report.failure is None
    assert [warning in each for each in report.warnings] == ([True] if warning else [])
    assert "with 0 MB" not in dict(report.passed)["waiting"]
    check_output.show_steps(report)
    assert ("ready to play" in capsys.readouterr().out) == (warning is None)


def test_no_pass_is_asked_for_before_the_deal_that_has_one(sandboxed, home):
    source = sample_bots.python(
        "assert kind != 'pass' or dealt\ndealt |= kind == 'deal_end'", "dealt = 0"
    )
    rules = Rules(max_deals=2, passing=("hold", "left"))
    assert check_bots(home, {"owl": source}, rules)["owl"].failure is None


def test_the_longest_move_of_a_bot_that_timed_out_is_that_move(forfeiters):
    late = [each for each in forfeiters.values() if "(limits.move_ms)" in each.failure.problem]
    assert late
    assert min(each.longest_ms for each in late) >= sample_bots.LIMITS["move_ms"]


@pytest.mark.slow
def test_a_machines_delay_in_starting_a_bot_causes_no_warning(sandboxed, home, monkeypatch):
    start, delays = ProcessManager.start, [1.0]

    def start_slowly(manager, launch):
        time.sleep(delays.pop() if delays else 0)
        return start(manager, launch)

    monkeypatch.setattr(ProcessManager, "start", start_slowly)
    report = check_bots(home, {"quick": sample_bots.python()}, startup_ms=1100)["quick"]
    assert (report.failure, report.warnings, delays) == (None, [], [])


def test_common_sdk_mistakes_get_their_own_advice(sandboxed, home):
    good = "from arena.sdk import *\nclass B(Bot):\n def play(s, v): return v.legal[0]\nrun(B)"
    mistakes = {
        "return ": ("", "`return` missing"),
        "[0]": ("", "not a list"),
        "run(B)": ("", "run(YourBot)"),
        "v.legal[0]": ("input()", "input()"),
        "from": ("import helper\nfrom", "enter a folder"),
        "class": ("open('log', 'w')\nclass", "/tmp"),
        "\nrun": ("\n def pass_card(s, v): pass\nrun", "Did you mean `pass_cards`"),
        "\nrun(": ("\n def card_played(s, seat, card): pass\nrun(", "derive from EventBot"),
        "class B(Bot):": (
            "from arena.sdk import EventBot\nclass B(EventBot):\n def trick_take(s, t): pass",
            "Did you mean `trick_taken`",
        ),
    }
    sources = {
        f"b{n}": good.replace(old, new) for n, (old, (new, _)) in enumerate(mistakes.items())
    }
    for report, (_, message) in zip(
        check_bots(home, sources).values(), mistakes.values(), strict=True
    ):
        assert message in (report.failure.fix if report.failure else report.warnings[0])


@pytest.mark.slow
def test_the_temporary_workspace_removes_a_folder_of_any_depth(sandboxed):
    with open_temp_workspace(ExecutionConfig(), [], Progress()) as workspace:
        deep = "import os\nfor _ in range(1500): os.mkdir('a'); os.chdir('a')"
        subprocess.run([sys.executable, "-c", deep], cwd=workspace.folder, check=True)
    assert not workspace.folder.exists()
