"""A user's own policies and functions: their mistakes, and what makes them compile again."""

import pickle
import runpy
import textwrap

import pytest
from helpers import write

from arena import sim
from arena.hearts.rules import Rules
from arena.sim import linking
from arena.testing import passing

START = sim.deal(sim.random_hands(1), 1, Rules().for_deal())
HEADER = (
    "import random\nimport numpy as np\nfrom arena import sdk, sim\nTABLE, LIST = {1: 2}, [1]\n"
)


@sim.compiled
def ask(policy, state):
    return policy(sim.turn_of(state, 0))


def define(source, name="mine"):
    return runpy.run_path(str(write("bot.py", HEADER + textwrap.dedent(source)).absolute()))[name]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("return sim.lowest(turn.hands)", "A Turn has no `hands`"),
        ('return 1 if "QS" in turn.legal else 2', "a set of cards, is an integer"),
        ("return turn.legal[0]", "a set of cards, is an integer"),
        ("return [c for c in turn.legal][0]", "`sim.each(cards)` for a loop"),
        ('return sim.lowest("QS")', "a set of cards, is an integer"),
        ("return lowest(turn.legal)", "`lowest` is not defined"),
        ("return sim.lowst(turn.legal)", "There is no `sim.lowst`"),
        ("return TABLE[1]", "`TABLE` is a dict"),
        ("return random.choice(sim.each(turn.legal))", "with no seed"),
        ("return np.random.randint(3)", "with no seed"),
        ('return sim.mask("ZZ")', "'ZZ' is not a card"),
        ("return sim.names(turn.legal)[0]", "only outside compiled code"),
        ("return sdk.rank(turn.legal)", "use those of `sim`"),
        ("return max(sim.each(turn.legal), key=sim.rank)", "`max` takes no key"),
        ("return sim.lowest(turn.legal, 3)", "too many positional arguments"),
        ('return 1 if sim.lowest(turn.legal) == "QS" else 2', "a set of cards, is an integer"),
        ('return 1 if turn.led in ("H", "S") else 2', "a set of cards, is an integer"),
        ("return [sdk][0].DECK", "can't pass a module on"),
        ("return LIST[0]", "Make it a tuple or an array"),
        ("import math", "top of the file"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, reason, home):
    mine = define(f"@sim.policy\ndef mine(turn):\n    {line}\n")
    with pytest.raises(sim.CompileError) as caught:
        ask(mine, START)
    first, source = str(caught.value).splitlines()
    assert first.startswith("bot.py, line 7: ") and reason in first and len(first) < 200
    assert source.strip() == line and caught.value.__context__ is None


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def mine(turn):\n    return 'QS'", "but it returns text"),
        ("def mine(turn):\n    if turn.led:\n        return 1", "ends with no `return`"),
        ("def mine(turn):\n    return turn.legal / 2", "returns a float"),
        ("def mine(turn, rng):\n    return 1", "one argument"),
        ("def mine(turn, *, k=1):\n    return 1", "after a `\\*`"),
        ("def mine(self, turn):\n    return 1", "Move it out of the class"),
    ],
)
def test_a_policy_of_the_wrong_form_is_named(source, reason, home):
    with pytest.raises(sim.CompileError, match=f"bot.py, line 5: `mine` .*{reason}"):
        ask(define(f"@sim.policy\n{source}"), START)


def test_a_policy_may_call_helpers_below_it_and_other_policies(home):
    source = """
        @sim.policy(passes=True)
        def mine(turn):
            return turn.legal & queen(3) or sim.ducking_policy(turn)

        def queen(depth):
            return sim.mask("QS") if depth == 0 else queen(depth - 1)
    """
    mine, suits = define(source), (sim.SPADES, sim.CLUBS, sim.DIAMONDS, sim.HEARTS)
    for seat, card in (0, "QS"), (1, "AC"):
        state = sim.deal(suits, 1, Rules().for_deal(), seat)
        assert ask(mine, state) == mine(sim.turn_of(state, 0)) == sim.mask(card)


@pytest.mark.parametrize(
    "source",
    [
        "def other(n):\n if n == 0: return 0\n return another(n - 1)\n"
        "def another(n):\n if n == 0: return 1\n return other(n - 1)",
        "def other(n):\n if n < 1: return 0.0\n return other(n / 2)",
    ],
    ids=["mutual", "other types"],
)
def test_recursion_that_would_crash_from_the_cache_is_refused(source, home):
    with pytest.raises(sim.CompileError, match="`mine` uses a kind of recursion"):
        define(f"{source}\n@sim.compiled\ndef mine(): return other(4)")()


def test_an_illegal_choice_and_a_bad_index_raise_errors(home):
    with pytest.raises(sim.IllegalCardError, match="several cards"):
        sim.play_out(START, define("@sim.policy\ndef mine(turn):\n    return turn.legal"), 0)
    lookup = define("A = np.zeros(3)\n@sim.compiled\ndef mine(n):\n    return A[n]")
    with pytest.raises(IndexError):
        lookup(3)


def test_any_change_that_a_function_can_reach_compiles_it_again(home, monkeypatch):
    """Numba's own cache would miss each of these."""
    monkeypatch.syspath_prepend(home)
    write(
        "settings_of_a_bot.py", "import numpy\nA = numpy.zeros(2)\nK = 1\ndef f(): return K + A[1]"
    )
    settings = __import__("settings_of_a_bot")
    source = "import settings_of_a_bot as s\n@sim.compiled\ndef mine():\n    return s.f()"
    mine = define(source)
    assert mine() == define(source)() == 1
    settings.K = 2
    assert mine() == define(source)() == 2
    settings.A[1] = 10
    assert mine() == define(source)() == 12
    settings.f = lambda: 99
    assert mine() == define(source)() == 99


def test_a_policy_follows_its_globals_in_every_function_that_takes_it(home):
    mine = define("CARD = 1\n@sim.policy(passes=True)\ndef mine(turn):\n    return CARD")
    ask_too = sim.compiled(lambda policy, state: policy(sim.turn_of(state, 1)))
    for function, card in (ask, 1), (ask_too, 2), (ask, 1), (ask, 4):
        mine.__wrapped__.__globals__["CARD"] = card
        assert function(state=START, policy=mine) == card


def test_an_error_in_a_playout_shows_the_policys_line(home):
    view = passing("2C 3C 4C 9C 2D 9D KD 2H 9H AH 4S QS KS")
    line = "return sim.lowest(turn.legal) + 0 // (turn.random % 997)"
    with pytest.raises(ZeroDivisionError) as caught:
        sim.evaluate(view, Rules(), policy=define(f"@sim.policy\ndef mine(turn):\n    {line}"))
    assert str(caught.traceback[-1].statement).strip() == line
    with pytest.raises(sim.IllegalCardError, match="of the policy `mine` was an empty set"):
        sim.evaluate(view, Rules(), policy=define("@sim.policy\ndef mine(turn):\n    return 0"))
    with pytest.raises(sim.CompileError, match=r"^`sample` .* Give it `sim.sampler"):
        sim.sample(view, 1)


def test_a_key_ignores_the_files_place_and_names_that_are_only_attributes(home):
    source = "hand = object()\ndef mine(turn):\n    return sim.lowest(turn.hand)"
    assert linking.content_key(define(source)) == linking.content_key(define(f"\n\n{source}"))


def test_policies_from_one_factory_are_apart():
    def always(card):
        return sim.policy(passes=True)(lambda turn: card)

    assert [ask(always(card), START) for card in (1, 2, 1)] == [1, 2, 1]


def test_a_policy_pickles_by_name():
    assert pickle.loads(pickle.dumps(sim.ducking_policy)) is sim.ducking_policy
