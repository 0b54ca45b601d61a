"""A bot on `arena.sim` is compiled in its build, and never in a move."""

import os
import subprocess
import sys
import tarfile
import textwrap

import pytest
import sample_bots
from helpers import ROOT, cli, examples, play_alone, run, write

from arena.common.errors import InputError
from arena.hearts.rules import Rules

TWO_DEALS = Rules(max_deals=2)
COUNTING = """
import os
from arena import sim
from arena.sdk import Bot, run

@sim.compiled
def double(number):
    return 2 * number

class Owl(Bot):
    def play(self, view):
        double(self.options.get("first", 1) if view.deal == 1 else self.options.get("later", 1))
        print("sees", os.path.exists("learned"))
        try:
            open("learned", "w")
        except OSError:
            pass
        return view.legal[0]

run(Owl)
"""


@pytest.fixture
def empty_cache(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))


def test_no_move_compiles_even_for_a_policy_that_the_build_never_used(sandboxed, home):
    record, log = play_alone(write("OWL.PY", sample_bots.SIMULATING), sandboxed, TWO_DEALS)
    assert (record.faults, log) == ((), "")


@pytest.mark.slow
def test_it_plays_the_same_in_every_sandbox_and_in_none(any_runtime, sandboxed, empty_cache):
    bot = write("owl.py", sample_bots.SIMULATING)
    assert play_alone(bot, any_runtime, TWO_DEALS) == play_alone(bot, sandboxed, TWO_DEALS)


@pytest.mark.slow
def test_options_get_a_trial_deal_of_their_own_and_a_late_compile_is_explained(
    confined, empty_cache
):
    bot = write("owl.py", COUNTING)
    for options in {}, {"first": 0.5, "later": 0.5}:
        record, log = play_alone(bot, confined, TWO_DEALS, options)
        assert (record.faults, {*log.splitlines()}) == ((), {"sees False"})
    record, log = play_alone(bot, confined, TWO_DEALS, {"later": True}, move_ms=20_000)
    assert record.faults == () and "Compiling double now" in log and "once in setup()" in log


@pytest.mark.slow
def test_a_mistake_in_a_policy_fails_the_build_with_its_line(sandboxed, home):
    write("owl/bot.py", sample_bots.SIMULATING.replace("turn.random", "turn.chance"))
    output = cli("check", "owl", code=1).stdout
    assert "bot.py, line 7: A Turn has no `chance`" in output and "numba" not in output.lower()


@pytest.mark.slow
def test_another_crash_is_left_to_the_real_start(sandboxed, home):
    bot = write("owl.py", COUNTING.replace("run(Owl)", "raise SystemExit('I have no model')"))
    record, _ = play_alone(bot, sandboxed)
    assert [(f.kind, f.output) for f in record.faults] == [("startup", "I have no model")]


@pytest.mark.slow
def test_a_trial_deal_is_held_to_the_limits_of_a_build(sandboxed, home):
    bot = write("owl.py", COUNTING.replace("run(Owl)", "import time; time.sleep(30)"))
    with pytest.raises(InputError, match="trial deal that compiles it did not end within"):
        play_alone(bot, sandboxed, build_ms=500, startup_ms=500, move_ms=10)


@pytest.mark.slow
def test_it_is_compiled_once_and_again_when_it_changes(sandboxed, home, empty_cache):

    def compiles(source):
        write("owl/bot.py", source)
        write("owl/.arena-compiled/junk.nbi", "not a pickle")
        result = cli("check", "owl")
        return "Compiling owl" in result.stdout + result.stderr

    assert [*map(compiles, [COUNTING, COUNTING, COUNTING + "# new"])] == [True, False, True]


@pytest.mark.slow
def test_a_bot_keeps_only_the_code_that_it_uses_and_no_links(sandboxed, home, empty_cache):
    setup = """
    def setup(self):
        global FACTOR
        FACTOR = self.options["factor"]
        if os.access(".", os.W_OK):
            os.symlink("../owl.py", ".arena-compiled/double_link.nbc")
            open(".arena-compiled/double_link.used", "w")
"""
    source = COUNTING.replace("2 * number", "FACTOR * number").replace("(Bot):", f"(Bot):{setup}")
    for factor in range(3):
        record, log = play_alone(write("owl.py", source), sandboxed, options={"factor": factor})
        assert record.faults == () and "Compiling" not in log
    archives = [*home.glob("cache/*/builds/*.tar")]
    assert len(archives) == 4
    for path in archives:
        with tarfile.open(path) as archive:
            assert sum("double" in name for name in archive.getnames()) == 2


@pytest.mark.slow
def test_a_python_without_numba_is_given_it(index, sandboxed, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    index.wheel("numba", "0.99")
    write("owl.py", sample_bots.python("import numba  # for arena.sim"))
    result = run("bots: [owl.py, duck]\npython: bare\nrules: {max_deals: 1}", games=12)
    assert result.faults.empty and "0.99" in (result.folder / "packages.csv").read_text()


@pytest.mark.slow
def test_code_for_the_plainest_processor_makes_the_same_choices(tmp_path):
    """Without wide registers or fused multiplication, sums are made in other ways."""
    script = (
        "from arena.testing import play; "
        "print(play(['expert', 'bots/search_bot.py', 'moon', 'duck'], 1, {'max_deals': 4}))"
    )
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    games = [
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=os.environ | extra)
        for extra in ({}, plain)
    ]
    assert games[0] == games[1] and b"Expected game score" in games[0]


@pytest.mark.slow
def test_the_guides_bots_play_with_no_fault_and_no_late_compile(sandboxed, home):
    bots = [code for code in examples("docs/simulator.md") if "run(" in code]
    assert len(bots) >= 3
    for code in bots:
        record, log = play_alone(write("owl.py", code), sandboxed, Rules(max_deals=4))
        assert (record.faults, log) == ((), "")


@pytest.mark.slow
def test_a_recursive_search_also_runs_from_the_cache(home, empty_cache):
    source = """
        @sim.compiled
        def count(depth, first):
            if depth == 0:
                return 1
            return count(depth - 1, True) + (count(depth - 1, False) if first else 0)

        @sim.compiled
        def mine():
            return count(3, True)

        print(mine(), count(4, True))
    """
    write("bot.py", "from arena import sim" + textwrap.dedent(source))
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "bot.py"]).split() == [b"5", b"8"]
    assert len([*home.glob("cache/**/*.nbc")]) == 2
