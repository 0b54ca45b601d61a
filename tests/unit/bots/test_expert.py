"""The expert and the bridge to OpenSpiel. `python -m benchmarks ladder` measures their strength."""

import itertools
import random
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import HOUSE, ROOT, is_possible, real_views

from arena import sdk
from arena.hearts.cards import NAMES, NUMBERS, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.rules import Rules, score_deal
from arena.protocol import MAX_NOTE_CHARACTERS
from arena.testing import passing, position, ready

sys.path.append(str(ROOT / "bots/expert"))
import deals
import expert
import gradients
import net
import policy
import search
import selfplay
import suit_features
import worlds

NET = net.load()


def sample_worlds(view, size, rules=Rules(), doubt=0.3):
    tables = worlds.history(view, rules)
    sampled, weights = worlds.sample(view, tables, NET, size, doubt, worlds.RandomStream(1))
    return sampled.select(np.arange(size).repeat(worlds.resample(weights, size)))


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        HOUSE,
        Rules(moon="off", queen_must_lead=True),
        Rules(must_break_hearts=False, first_trick_points="any"),
    ],
)
def test_batched_playouts_keep_the_referees_rules(rules):
    rng, size = random.Random(1), 300
    # Barely shuffled decks give the long suits that reach rare rules and moons.
    decks = [sorted(range(52), key=lambda c: c + rng.gauss(0, 1 + n % 30)) for n in range(size)]
    hands = [rng.sample([deck[s : s + 13] for s in range(0, 52, 13)], 4) for deck in decks]
    single = [Deal([mask_of(hand) for hand in four], rules) for four in hands]
    sets = np.array([[deals.set_of(names_of(hand)) for hand in deal.hands] for deal in single])
    batch = deals.Deals(sets.T.copy(), np.zeros((4, size), bool), rules)
    for _ in range(52):
        legal = [names_of(deal.legal()) for deal in single]
        assert [expert.names(cards) for cards in batch.legal()] == legal
        assert list(batch.turn) == [deal.turn for deal in single]
        cards = [rng.choice(names) for names in legal]
        batch.play(np.array([deals.set_of([card]) for card in cards]))
        for deal, card in zip(single, cards, strict=True):
            deal.play(NUMBERS[card])
    scored = [score_deal(deal.taken, deal.points, rules) for deal in single]
    assert batch.result()[0].T.tolist() == [points for points, _ in scored]
    assert any(moon is not None for _, moon in scored)


def test_worlds_fit_all_that_the_seat_knows():
    seen = Counter()
    for view, _ in real_views(HOUSE, 60):
        if not isinstance(view, sdk.PlayView):
            continue
        sampled = sample_worlds(view, 12, HOUSE)
        for world in sampled.by_seat(sampled.hands).T:
            assert is_possible(view, [expert.names(hand) for hand in world], HOUSE)
        seen.update(voids=any(view.voids), given=bool({*view.passed} & {*view.unseen}))
    assert min(seen.values()) > 10


def test_worlds_are_drawn_at_the_odds_that_are_given():
    """Seat 1 has no clubs, so of six ways to deal 2C 2D 2H, four are left."""
    left = ["2C", "2D", "2H"]
    rest = [card for card in NAMES if card not in left]
    known = [deals.set_of(rest[a:b]) for a, b in ((0, 13), (13, 25), (25, 37), (37, 49))]
    log_odds = np.random.default_rng(1).integers(-24, 24, (3, 105)).astype(float)
    voids = [set(), {"C"}, set(), set()]
    hands, bold = worlds.sample_hands(known, voids, log_odds, 0, 20_000, worlds.RandomStream(1))
    drawn = Counter(zip(*(hands[1:] ^ np.array(known)[1:, None]), *bold[1:], strict=True))
    odds = {}
    for cards in itertools.permutations(left):
        for boldness in itertools.product((False, True), repeat=3):
            log = 0
            for row, card, is_bold, held in zip(log_odds, cards, boldness, known[1:], strict=True):
                hand = [NUMBERS[each] for each in (card, *expert.names(held))]
                log += row[hand[0]] + is_bold * (row[104] + row[52:][hand].sum())
            key = *(deals.set_of([card]) for card in cards), *boldness
            odds[key] = np.exp(log / net.UNIT) * (cards[0] != "2C")
    shares = {key: drawn[key] / 20_000 for key in odds}
    total = sum(odds.values())
    assert shares == pytest.approx({key: odds[key] / total for key in odds}, abs=0.008)


def chance_of(card, seat, view, doubt=0.3):
    sampled = sample_worlds(view, 600, doubt=doubt)
    return (sampled.by_seat(sampled.hands)[seat] & deals.set_of([card]) != 0).mean()


def test_a_seat_that_discarded_something_else_is_less_likely_to_have_the_queen():
    tricks = ["2C 3C 4C AC", "KC 5C 6C 7C", "8C 9C AD TC"]
    view = position("2D 3D 4D 5D 2H 3H 4H 2S 3S 4S", "6D 7D", tricks, direction="hold")
    discarder = view.played[10][0]
    assert 2 * chance_of("QS", discarder, view) < chance_of("QS", discarder, view, doubt=1)


def test_a_seat_that_passes_low_cards_is_taken_for_a_shooter():
    def boldness(received):
        hand = "2C 3C 5C 2D 3D 6D 2H 3H 8H 9H 4S QS KS"
        view = position(hand, passed="KC TD 7S", received=received, direction="left")
        sampled = sample_worlds(view, 400)
        return sampled.by_seat(sampled.bold)[3].mean()

    assert boldness("2D 2H 3H") > 2 * boldness("9H QS KS")


def test_playing_last_it_takes_three_hearts_to_stop_a_moon():
    tricks = ["2C 3C 4C AC", "KC 5C 6C 7C", "AD 2D 3D 4D", "KD 5D 6D 7D", "AS 2S 3S 4S"]
    tricks += ["QS 5S 6S 7S", "QC 8C 2H 9C", "KH 3H 4H 5H", "JH 9H 8H TH"]
    view = position("6H AH 8D 8S", "QH 7H 9D", tricks, direction="hold")
    assert view.points == [0, 22, 0, 0]
    assert ready(expert.Expert).play(view) == "AH"
    assert ready(expert.Expert, rules={"moon": "off"}).play(view) == "6H"


def test_the_sums_of_its_networks_fit_a_float_with_room_to_spare():
    """Past 24 bits, the order of adding would show, and machines would differ."""
    bits = []

    class MeasuringNet(net.Net):
        def first(self, name, inputs, plus=None):
            assert not (inputs * 16 % 1).any()
            bits.append(
                (abs(inputs) @ abs(self.layers[name][:-1])).max(initial=0) * 16 * net.WEIGHT_SCALE
            )
            return super().first(name, inputs, plus)

        def _sums(self, name, inputs):
            assert not (inputs % 1).any()
            bits.append(
                (abs(inputs) @ abs(self.layers[name][:-1])).max(initial=0) * net.WEIGHT_SCALE
            )
            return super()._sums(name, inputs)

    bot = ready(expert.Expert, options={"playouts": 30})
    bot.net = MeasuringNet(NET.layers)
    for view, _ in real_views(Rules(), 12):
        (bot.play if isinstance(view, sdk.PlayView) else bot.pass_cards)(view)
    assert 2**18 < max(bits) < 2**22


def test_the_forecast_is_near_what_playing_on_gives():
    hands, bold = selfplay.deal_hands(400, np.random.default_rng(1))
    table = deals.Deals(hands, bold, Rules())
    forecast = search.play_out(table, NET, end=20)
    so_far = deals.points_in(table.by_seat(table.taken))
    result = search.play_out(table, NET)

    def error(points):
        return (points - result - (points - result).mean(axis=0)).std()

    assert error(forecast) < 0.85 * error(so_far)


def test_no_forecast_is_used_under_rules_that_it_never_saw():
    assert [search.horizon(move, Rules()) for move in (0, 3, 19, 20)] == [12, 12, 28, 52]
    unusual = Rules(moon="off"), Rules(jack_of_diamonds=-10), Rules(no_tricks=-5)
    assert {search.horizon(0, rules) for rules in unusual} == {52}


def test_each_hand_passes_the_same_in_a_batch_as_alone():
    hands, bold = (rows.ravel() for rows in selfplay.deal_hands(130, np.random.default_rng(1)))
    passes = policy.passes(hands, bold, "left", NET)
    assert set(np.bitwise_count(passes & hands)) == {3}
    assert list(passes[-30:]) == list(policy.passes(hands[-30:], bold[-30:], "left", NET))


def test_deals_that_look_alike_are_evaluated_once_and_play_as_they_would_apart():
    hands, bold = selfplay.deal_hands(40, np.random.default_rng(2))
    twice = deals.Deals(np.tile(hands, 2), np.tile(bold, 2), Rules())
    while twice.move < 48:
        seen = policy.to_play(twice, twice.distinct())
        columns = {tuple(column) for column in np.vstack(seen).T.tolist()}
        assert seen.deduplicate()[0].sets.shape[1] == len(columns) <= 40
        apart, cards = seen.options(), seen.best_cards(NET)
        assert list(cards) == list(apart.best(apart.scores(NET)))
        twice.play(cards)


def test_a_suit_is_judged_by_the_cards_still_in_play():
    def features(own, out):
        return suit_features.features_of(np.array([own]), np.array([out]))[0].tolist()

    assert (
        features(0b1000000000001, 0b0000001100000)
        == features(0b1001, 0b0110)
        != features(0b0110, 0b1001)
    )


def test_only_the_lowest_of_equivalent_cards_is_tried():
    view = position("3D 5D 6D 9D JS QS KS", "9C", gone="4D", unseen="7D", direction="hold")
    sampled = worlds.history(view, Rules())[-1].distinct()[0]
    assert expert.names(sampled) == ["3D", "9D", "JS", "QS", "KS"]


def test_training_follows_the_true_gradient():
    rng = np.random.default_rng(1)
    layers = gradients.random_layers(selfplay.POLICY, rng)
    layers = {name: each + rng.normal(0, 0.05, each.shape) for name, each in layers.items()}
    hands, bold = selfplay.deal_hands(3, rng)
    options = policy.to_pass(hands[0], np.zeros(3, np.uint64), bold[0], "left").options()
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
    ends, goes_on = np.array([[2, 0], [24, 0], [0, 13], [0, 13]]).T[:, :, None]

    def utility(points, totals, rules=Rules()):
        view = sdk.PassView({"seat": 0, "deal": 9, "totals": totals})
        return search.utilities(points, view, rules, 0.3, sure=True)[:, 0]

    assert utility(ends, [60, 80, 63, 63])[0] > utility(goes_on, [60, 80, 63, 63])[0]
    assert utility(ends, [60, 80, 61, 61])[0] < utility(goes_on, [60, 80, 61, 61])[0]
    assert utility(0 * ends, [30] * 4)[1] == pytest.approx(0)
    assert utility(ends, [0, 0, 1, 9], Rules(max_deals=9))[1] == pytest.approx(1, abs=0.01)


def race(stages, priors, held=()):
    """Choice n is worth n / 10, but choice 0 has luck in the first world."""

    def values_of(choice, world):
        return np.array([choice / 10 + 5 * (choice == 0) * (world == 0)] * 2)

    counts = np.ones(sum(amount for _, amount in stages), int)
    return search.race(stages, counts, np.array(priors, float), held, values_of)


def test_a_prior_decides_the_race_but_is_not_part_of_a_value():
    assert race([(3, 1)], [-9, 0, -1]) == [(1, 0.1), (0, 5), (2, 0.2)]


def test_a_choice_that_dropped_out_is_never_the_best_and_a_held_choice_stays_in():
    stages, priors = [(4, 1), (2, 99)], [-9, 0, 0, 0]
    assert dict(race(stages, priors)) == pytest.approx({3: 0.3, 2: 0.2, 1: 0.1, 0: 0.299})
    assert dict(race(stages, priors, [np.array([0])]))[0] == pytest.approx(0.05)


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
