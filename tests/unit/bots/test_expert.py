"""The expert's parts. `python -m benchmarks ladder` measures its strength."""

import itertools
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import HOUSE, ROOT, is_possible, real_views

from arena import sdk, sim
from arena.hearts.rules import Rules
from arena.protocol import MAX_NOTE_CHARACTERS
from arena.sim.expert_network import BOLD, best_card
from arena.testing import passing, position, ready

sys.path.append(str(ROOT / "bots/expert"))
import batches
import expert
import gradients
import net
import race
import search
import selfplay
import train_inference
import worlds

WEIGHTS = net.load()


def sample_worlds(view, size, rules=Rules(), doubt=0.3):
    return worlds.draw(worlds.sample(sim.sampler(view, rules), WEIGHTS, size, doubt, 1), size)


def test_worlds_fit_all_that_the_seat_knows():
    seen = Counter()
    for view, _ in real_views(HOUSE, 60):
        if not isinstance(view, sdk.PlayView):
            continue
        for hands in sample_worlds(view, 12, HOUSE).hands:
            assert is_possible(view, [*map(sim.names, hands)], HOUSE)
        seen.update(voids=any(view.voids), given=bool({*view.passed} & {*view.unseen}))
    assert min(seen.values()) > 10


@pytest.mark.slow
def test_worlds_are_drawn_at_the_odds_that_are_given():
    view = position("2S 3S", "", unseen="3C 4C 2D 3D 2H 3H", direction="hold")
    others, size = [(view.seat + step) % 4 for step in (1, 2, 3)], 200_000
    log_odds = np.random.default_rng(1).integers(-24, 24, (3, 105)) / 64
    drawn = worlds.Worlds(*np.zeros((2, size, 4), np.int64), np.ones(size))
    sim.compiled(worlds.draw_hands)(sim.sampler(view, Rules()), log_odds, 1, drawn)
    counts = Counter(map(tuple, np.hstack([drawn.hands[:, others], drawn.styles[:, others]])))
    odds = {}
    for order in itertools.permutations(view.unseen):
        hands = [sorted(order[2 * nth : 2 * nth + 2], key=sdk.DECK.index) for nth in range(3)]
        by_seat = [view.hand if s == view.seat else hands[others.index(s)] for s in range(4)]
        for boldness in itertools.product((0, 1), repeat=3 * is_possible(view, by_seat, Rules())):
            log = 0
            for row, hand, is_bold in zip(log_odds, hands, boldness, strict=False):
                cards = [*map(sdk.DECK.index, hand)]
                log += row[cards].sum() + is_bold * (row[104] + row[52:][cards].sum())
            odds[*map(sim.mask, hands), *boldness] = np.exp(log) * bool(boldness)
    assert counts.keys() <= odds.keys() and len(counts) > 20
    for key, each in odds.items():
        mean = size * each / sum(odds.values())
        assert abs(counts[key] - mean) <= 4 * mean**0.5 + 0.04 * mean


def chance_of(card, seat, view, doubt=0.3):
    sampled = sample_worlds(view, 600, doubt=doubt)
    return np.average(sampled.hands[:, seat] & sim.mask(card) != 0, weights=sampled.weights)


def test_a_seat_that_discarded_something_else_is_less_likely_to_have_the_queen():
    tricks = ["2C 3C 4C AC", "KC 5C 6C 7C", "8C 9C AD TC"]
    view = position("2D 3D 4D 5D 2H 3H 4H 2S 3S 4S", "6D 7D", tricks, direction="hold")
    discarder = view.played[10][0]
    assert 2 * chance_of("QS", discarder, view) < chance_of("QS", discarder, view, doubt=1.0)


def test_a_seat_that_passes_low_cards_is_taken_for_a_shooter():
    def boldness(received):
        hand = "2C 3C 5C 2D 3D 6D 2H 3H 8H 9H 4S QS KS"
        view = position(hand, passed="KC TD 7S", received=received, direction="left")
        sampled = sample_worlds(view, 400)
        return np.average(sampled.styles[:, 3] & BOLD, weights=sampled.weights)

    assert boldness("2D 2H 3H") > 2 * boldness("9H QS KS")


def test_playing_last_it_takes_three_hearts_to_stop_a_moon():
    tricks = ["2C 3C 4C AC", "KC 5C 6C 7C", "AD 2D 3D 4D", "KD 5D 6D 7D", "AS 2S 3S 4S"]
    tricks += ["QS 5S 6S 7S", "QC 8C 2H 9C", "KH 3H 4H 5H", "JH 9H 8H TH"]
    view = position("6H AH 8D 8S", "QH 7H 9D", tricks, direction="hold")
    assert view.points == [0, 22, 0, 0]
    assert ready(expert.Expert).play(view) == "AH"
    assert ready(expert.Expert, rules={"moon": "off"}).play(view) == "6H"


@pytest.mark.slow
def test_the_sums_of_its_networks_fit_a_float_with_room_to_spare(monkeypatch):
    """Past 24 bits, the order of adding would show, and machines would differ."""
    layers, sizes, linear = selfplay.trained().layers, {}, gradients.RecordingNet.linear

    def measure(self, name, inputs, biases=None):
        if name in ("situation", "card", "table", "move", "passing"):
            assert not (inputs * 16 % 1).any()
        size = (abs(inputs) @ abs(layers[name][:-1]) + abs(layers[name][-1])).max(initial=0)
        sizes[name] = max(size, sizes.get(name, 0))
        return linear(self, name, inputs, biases)

    monkeypatch.setattr(gradients.RecordingNet, "linear", measure)
    selfplay.forecast_gradient(layers, 1, 0)
    train_inference.batch_gradient(layers, 1, 0)
    assert sizes.keys() == layers.keys() and 16 < max(sizes.values()) < 1024 / 2


@sim.compiled
def results(seed, end, rules, weights, memo):
    """Return the points so far, the forecast and the result, if a deal is paused at a move."""
    styles = BOLD * (seed % 5 == 0), 0, 0, 0
    state = sim.deal(sim.random_hands(seed), 0, rules)
    state = search.play_until(end, state, styles, weights, memo)
    result = sim.score(search.play_until(52, state, styles, weights, memo))
    return sim.score(state), search.final_points(state, styles, weights), result


@pytest.mark.slow
def test_the_forecast_is_near_what_playing_on_gives():
    deals = [results(n, 20, Rules().for_deal(), WEIGHTS, search.new_memo()) for n in range(400)]
    so_far, forecast, result = np.array(deals).transpose(1, 2, 0)

    def error(points):
        return (points - result - (points - result).mean(axis=0)).std()

    assert error(forecast) < 0.85 * error(so_far)


@pytest.mark.slow
def test_remembered_turns_play_as_they_would_afresh():
    @sim.compiled
    def count_differences(hidden, drawn, weights, memo):
        differences = 0
        for hands, styles in zip(drawn.hands, drawn.styles):  # noqa: B905
            state = sim.with_hands(hidden.state, (hands[0], hands[1], hands[2], hands[3]))
            seats = styles[0], styles[1], styles[2], styles[3]
            while not sim.is_over(state):
                card = best_card(sim.turn_of(state, 0), seats[state.seat], weights)
                after = search.play_until(state.move + 1, state, seats, weights, memo)
                differences, state = differences + (after != sim.play(state, card)), after
        return differences

    for view, _ in real_views(Rules(), 40):
        hidden, drawn = sim.sampler(view, Rules()), sample_worlds(view, 300)
        assert count_differences(hidden, drawn, WEIGHTS, search.new_memo()) == 0


def test_no_forecast_is_used_under_rules_that_it_never_saw():
    assert [search.horizon(move, Rules()) for move in (-12, 3, 19, 20)] == [12, 12, 28, 52]
    unusual = Rules(moon="off"), Rules(jack_of_diamonds=-10), Rules(no_tricks=-5)
    assert {search.horizon(0, rules) for rules in unusual} == {52}


@pytest.mark.slow
def test_training_sees_the_choices_that_play_makes():
    deals = batches.Deals(*selfplay.deal_hands(50, np.random.default_rng(1)), 1)
    choose, agreed = sim.compiled(best_card), []
    while deals.move < 48:
        options = deals.options()
        cards = options.best(options.scores(selfplay.trained()))
        for state, styles, card in zip(
            map(sim.load, deals.states), deals.styles, cards, strict=True
        ):
            agreed.append(card == choose(sim.turn_of(state, 0), styles[state.seat], WEIGHTS))
        deals.play(cards)
    # Training does not round, so close choices may differ.
    assert np.mean(agreed) > 0.99


@pytest.mark.slow
def test_training_follows_the_true_gradient():
    rng = np.random.default_rng(1)
    layers = gradients.random_layers(selfplay.POLICY, rng)
    layers = {name: each + rng.normal(0, 0.05, each.shape) for name, each in layers.items()}
    options = batches.Deals(*selfplay.deal_hands(3, rng), 1).options()
    grad, gradient = rng.normal(size=39), {name: 0 * each for name, each in layers.items()}
    recorder = gradients.RecordingNet(layers, gradient)
    before = grad @ options.scores(recorder)
    selfplay.backpropagate_policy(recorder, options, grad)
    for name, layer in layers.items():
        step = rng.normal(0, 1e-7, layer.shape)
        # The card's layer takes its bias from the situation.
        step[-1] *= name != "card"
        after = grad @ options.scores(gradients.RecordingNet(layers | {name: layer + step}, {}))
        assert after - before == pytest.approx((gradient[name] * step).sum(), rel=1e-3)


def test_it_plays_for_its_place_when_the_end_is_near():
    """Seat 0 may take two points and end the game on seat 1, or take none and play on."""
    ends, goes_on, nothing = (2, 24, 0, 0), (0, 0, 13, 13), (0, 0, 0, 0)

    def value(points, totals, rules=Rules()):
        view = sdk.PassView({"seat": 0, "deal": 9, "totals": totals})
        return search.value_of(points, search.Goal.of(view, 40, rules, 0.3))

    assert value(ends, [60, 80, 63, 63])[0] > value(goes_on, [60, 80, 63, 63])[0]
    assert value(ends, [60, 80, 61, 61])[0] < value(goes_on, [60, 80, 61, 61])[0]
    assert value(nothing, [30] * 4)[1] == pytest.approx(0)
    assert value(ends, [0, 0, 1, 9], Rules(max_deals=9))[1] == pytest.approx(1, abs=0.01)


def run_race(worths, priors, held=(), luck=0.0, noise=0.0):
    """Race plans of these worths, of which the first has `luck` in the first round."""
    rng, playouts = np.random.default_rng(1), Counter()

    def play(alive, number, draws):
        playouts.update(dict.fromkeys(alive.tolist(), draws))
        means = np.array(worths)[alive] + luck * (alive == 0) * (number == 0)
        values = means[:, None] + rng.normal(0, noise, (len(alive), draws))
        return np.array([values * search.MILLION] * 2).round().astype(int), np.ones(draws, int)

    return race.run(800, np.array(priors, float), held, play), playouts


def test_a_prior_decides_the_race_but_is_not_part_of_a_value():
    assert run_race([0.5, 0.1, 0.2], [-900, 0, -100])[0] == [(1, 0.1), (0, 0.5), (2, 0.2)]


def test_a_plan_that_dropped_out_is_never_the_best_and_a_held_plan_stays_in():
    worths, priors, last_two = [0, 0.1, 0.2, 0.3], [-9000, 0, 0, 0], np.array([1, 2])
    values = dict(run_race(worths, priors, [last_two, np.array([3])], luck=5)[0])
    assert values == pytest.approx({3: 0.3, 2: 0.2, 1: 0.1, 0: 0.299})
    held = [np.array([0]), last_two]
    assert dict(run_race(worths, priors, held, luck=5)[0])[0] == pytest.approx(5 / 4)


def test_a_clear_race_stops_early_and_a_close_one_does_not():
    assert run_race([0, 1], [0, 0], noise=1)[1] == {0: 50, 1: 50}
    assert run_race([0, 0.01], [0, 0], noise=1)[1] == {0: 400, 1: 400}


def test_how_long_two_held_plans_race_does_not_depend_on_their_gap():
    held = [np.array([0]), np.array([1])]
    assert {run_race([0, gap], [0, 0], held, noise=1)[1][0] for gap in (0, 0.01, 5)} == {200}


def test_it_values_any_pass_that_it_is_to_weigh():
    view = passing("2C 3C 4C 9C 2D 9D KD 2H 9H AH 4S QS KS")
    bot = ready(expert.Expert, options={"playouts": 300})
    view.weigh = ["4C 2C 3C"]
    best = " ".join(bot.pass_cards(view))
    assert bot.values["4C 2C 3C"] < bot.values[best] - 0.2


def test_the_longest_note_is_not_cut():
    note = expert.format_note([("TC TD TH", -3, True), *[("TC TD TH", 3, True)] * 5])
    assert "10♣ 10♦ 10♥ -3.00 moon (by its policy), 10♣ 10♦ 10♥ +3.00 moon," in note
    assert len(note) <= MAX_NOTE_CHARACTERS
