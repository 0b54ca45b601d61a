"""Tests arena.env against its libraries' own checks and against the referee."""

import copy
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import HOUSE, STRICT, examples, write
from pettingzoo.test import api_test, seed_test

from arena.common.errors import InputError
from arena.env import SingleSeat, env
from arena.hearts.rules import Rules
from arena.sdk import DECK, ENCODING, Bot, EventBot, HiddenHands, PlayView, PolicyBot, encode
from arena.testing import Forfeited, play, ready

pytestmark = pytest.mark.slow

KINDS = pytest.mark.parametrize(
    "kind",
    [
        {},
        {"rules": HOUSE, "reward": "score", "render_mode": "ansi"},
        {"rules": STRICT._replace(target=30), "episode": "game"},
        {"rules": {"jack_of_diamonds": 100, "no_tricks": -100, "max_deals": 3}, "episode": "game"},
    ],
    ids=["standard", "house", "game", "extreme"],
)


class Hasher(PolicyBot):
    """Any change to any number of an observation is likely to change its choice."""

    def act(self, observation, mask):
        return random.Random(np.asarray(observation).tobytes()).choice(np.flatnonzero(mask))


def act(observed):
    return Hasher().act(observed["observation"], observed["action_mask"])


@KINDS
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
def test_pettingzoos_own_tests_pass(kind):
    api_test(env(**kind), num_cycles=200)
    seed_test(lambda: env(**kind), num_cycles=50)


@KINDS
@pytest.mark.filterwarnings("ignore:.*(not having a spec|That ends its episode)")
def test_gymnasiums_own_check_passes(kind):
    check_env(SingleSeat(**kind))


@pytest.mark.parametrize("rules", [Rules(target=50), HOUSE._replace(max_deals=5)])
def test_an_agents_episode_is_its_bots_game(rules):
    """A trained bot must get the same observations in a tournament as in training."""
    table, single = (
        env(rules, "game"),
        SingleSeat(["duck", Hasher, "random"], rules, "game", seat=2),
    )
    for block, seed in (1, 7), (2, None):
        table.reset(seed=seed)
        returns = dict.fromkeys(table.agents, 0)
        for agent in table.agent_iter():
            observed, reward, over, _, info = table.last()
            assert table.observation_space(agent).contains(observed)
            returns[agent] += reward
            table.step(None if over else act(observed))
        game = play([Hasher] * 4, 7, rules, block=block)
        assert [-each for each in returns.values()] == info["totals"] == game["totals"]

        (observed, info), total, over = single.reset(seed=seed), 0, False
        while not over:
            assert (single.action_masks() == info["action_mask"]).all()
            observed, reward, over, _, info = single.step(
                Hasher().act(observed, info["action_mask"])
            )
            total += reward
        game = play([Hasher, "random", Hasher, "duck"], 7, rules, block=block)
        assert (info["totals"], info["places"]) == (game["totals"], game["places"])
        assert total == -game["totals"][2]


def test_swapping_unseen_cards_changes_no_observation():
    """Each seat's whole deal is played again with the cards that it has not seen dealt anew."""
    rng, table, other, changed = random.Random(0), env({"passing": "left"}), None, 0
    for seed in range(25):
        seat, stop = seed % 4, rng.randrange(45)
        agent, history = f"player_{seat}", []
        table.reset(seed=seed)
        dealt = [table.view(each).hand for each in table.agents]
        while len(history) < stop or table.agent_selection != agent:
            observed = table.last()[0]
            history.append((table.agent_selection, observed, DECK[act(observed)]))
            table.step(act(observed))
            if table.terminations[agent]:
                break
        else:
            view, other = table.view(agent), env({"passing": "left"})
            hands, passes = sample_equivalent_deal(
                view, [card for by, _, card in history if by == agent], rng
            )
            changed += hands != dealt
            other.reset(options={"hands": hands})
            for expected in [observed for by, observed, _ in history if by == agent] + [
                table.last()[0]
            ]:
                while other.agent_selection != agent:
                    other.step(next_card(other, passes, view))
                assert all(np.array_equal(other.last()[0][k], expected[k]) for k in expected)
                if not np.array_equal(expected["observation"], table.last()[0]["observation"]):
                    other.step(act(expected))
    assert changed > 15


def sample_equivalent_deal(view, own_choices, rng):
    """Return dealt hands and passes that this seat can't tell from the true ones."""
    held, seat = HiddenHands(view, Rules()).sample(rng), view.seat
    if not isinstance(view, PlayView):
        return held, [hand[:3] for hand in held]
    for by, card in view.played:
        held[by].append(card)
    passes = [rng.sample(held[(each + 1) % 4], 3) for each in range(4)]
    passes[seat], passes[seat - 1] = own_choices[:3], view.received
    dealt = [[c for c in held[s] if c not in passes[s - 1]] + passes[s] for s in range(4)]
    return [sorted(hand, key=DECK.index) for hand in dealt], passes


def next_card(table, passes, goal):
    view, mask = table.view(table.agent_selection), table.last()[0]["action_mask"]
    if isinstance(view, PlayView):
        return DECK.index(goal.played[len(view.played)][1])
    return next(card for card in map(DECK.index, passes[view.seat]) if mask[card])


def test_a_seat_off_turn_sees_the_table_and_its_own_cards_and_may_do_nothing():
    table = env({"passing": ["across"]})
    table.reset(seed=1)
    for _ in table.agent_iter(40):
        hands = [table.view(agent).hand for agent in table.agents]
        for agent, hand in zip(table.agents, hands, strict=True):
            observed, view = table.observe(agent), table.view(agent)
            assert observed["action_mask"].any() == (agent == table.agent_selection)
            known = sum(observed["observation"][ENCODING[name]] for name in ("hand", "passed"))
            if isinstance(view, PlayView):
                assert view.played == table.view(table.agent_selection).played
                assert {*view.unseen} == {card for h in hands for card in h} - {*hand}
                assert np.array_equal(observed["observation"], encode(view))
            else:
                assert [DECK[card] for card in np.flatnonzero(known)] == hand
        table.step(act(table.last()[0]))


def test_single_deals_come_in_every_direction_and_a_copy_is_independent():
    table, directions = env(reward="score"), set()
    for seed in range(20):
        table.reset(seed=seed)
        directions.add(table.view("player_0").direction)
    twin, before = copy.deepcopy(table), table.last()[0]["observation"]
    while not twin.terminations["player_0"]:
        assert not any(twin.rewards.values())
        twin.step(act(twin.last()[0]))
    assert [*twin.rewards.values()] == [5 - 2 * place for place in twin.last()[4]["places"]]
    assert (len(directions), np.array_equal(table.last()[0]["observation"], before)) == (4, True)


@pytest.mark.parametrize(
    ("kind", "worst"), [({}, -26), ({"episode": "game"}, -125), ({"reward": "score"}, -3)]
)
def test_an_illegal_action_is_the_worst_end_of_an_episode_and_says_why(kind, worst):
    single, table = SingleSeat(rules={"passing": "left"}, **kind), env({"passing": "left"}, **kind)
    single.reset(seed=0)
    with pytest.warns(UserWarning, match="Seat 0 passed .*, but the hand has no"):
        _, reward, over, _, info = single.step(single.action_masks().argmin())
    assert (reward, over, info["places"][0], info["action_mask"].any()) == (worst, True, 4, False)
    with pytest.raises(InputError, match="episode is over"):
        single.step(0)
    table.reset(seed=0)
    table.step(card := act(table.last()[0]))
    with pytest.warns(UserWarning, match="three different cards"):
        table.step(card)
    assert (table.rewards["player_0"], all(table.terminations.values())) == (worst, True)


def test_opponents_are_sent_the_end_of_an_interrupted_deal():
    class Counter(EventBot):
        messages = []

        def card_played(self, seat, card):
            self.messages.append("card")

        def game_end(self, message):
            self.messages.append("end")

        def play(self, view):
            return view.legal[0]

    single = SingleSeat([Counter, "duck", "duck"], episode="game")
    single.reset(seed=0)
    for _ in range(6):
        single.step(single.action_masks().argmax())
    single.reset(options={"hands": [DECK[n::4] for n in range(4)]})
    assert (Counter.messages, single.view().hand) == (["card"] * 52 + ["end"], [*DECK[::4]])


def test_opponents_may_share_a_live_model_but_never_an_instance():
    class Mirror(PolicyBot):
        def __init__(self, model):
            self.model = model

        def act(self, observation, mask):
            self.model["asked by"].add(id(self))
            return mask.index(True)

    model = {"asked by": set(), "cannot be copied": threading.Lock()}
    SingleSeat(lambda: Mirror(model), {"passing": "left"}, seat=3).reset()
    assert len(model["asked by"]) == 3
    bot = Mirror(model)
    first, second = (SingleSeat([bot, "duck", "duck"]) for _ in range(2))
    first.reset()
    second.reset()
    for sharing in first.reset, lambda: SingleSeat(bot), lambda: play([bot] * 4):
        with pytest.raises(InputError, match="One instance of Mirror can't play in two seats"):
            sharing()


@pytest.mark.filterwarnings("ignore:.*sandbox")
def test_opponents_may_be_files_with_or_without_the_sdk(home):
    write("low.py", examples("README.md")[0])
    write("raw.py", examples("docs/protocol.md")[0])
    opponents = ["low.py", "raw.py", {"bot": "expert", "options": {"playouts": 10}}]
    single, duck, over = SingleSeat(opponents, {"max_deals": 1}, "game"), ready("duck"), False
    single.reset(seed=5)
    while not over:
        view = single.view()
        for card in [duck.play(view)] if isinstance(view, PlayView) else duck.pass_cards(view):
            _, _, over, _, info = single.step(DECK.index(card))
    single.close()
    with pytest.raises(InputError, match="has been closed"):
        single.reset()
    assert info["totals"] == play(["duck", *opponents], 5, {"max_deals": 1})["totals"]


def test_mistakes_are_explained():
    cheat = type("Cheat", (Bot,), {"pass_cards": lambda self, view: ["2C"]})
    begun = SingleSeat(cheat, {"passing": "left"})
    begun.reset()
    for message, mistake in {
        "episode takes 'deal' or 'game', not 'match'": lambda: env(episode="match"),
        "three bots, or one": lambda: SingleSeat(["duck"] * 4),
        "Did you mean heuristic": lambda: SingleSeat("heuristc"),
        "Call reset": lambda: env().step(0),
        "reset.. first": lambda: SingleSeat().step(0),
        "0 to 51, not 'QS'": lambda: begun.step("QS"),
        "0 to 51, not 52": lambda: begun.step(52),
        "0 to 51, not array": lambda: begun.step(np.array(1.5)),
        "four hands of 13": lambda: env().reset(options={"hands": [DECK[:13]] * 4}),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()
    with pytest.raises(Forfeited, match="Cheat in seat 1 passed 2C, but a pass is exactly three"):
        for _ in range(3):
            begun.step(begun.action_masks().argmax())


def test_without_the_extra_it_says_what_to_install():
    script = "import sys; sys.modules['gymnasium'] = None; import arena.testing, arena.env"
    message = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert 'arena.env needs gymnasium. In arena\'s folder, run: pip install ".[env]"' in message
