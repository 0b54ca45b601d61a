import random

import pytest
from helpers import HOUSE, STRICT, is_possible, real_views

from arena.common.errors import InputError
from arena.hearts.rules import Rules
from arena.sdk import HiddenHands, PlayView
from arena.testing import PositionError, passing, position, positions

TWELVE = "3C 4C 5D 6D 7D 2H 3H 4H 5S 6S 7S 8S"
NINE = TWELVE[9:]
THIRTEEN = f"{TWELVE} 9S"


def fits(view, rules=Rules()):
    return is_possible(view, HiddenHands(view, rules).sample(random.Random(0)), rules)


@pytest.mark.parametrize("rules", [Rules(), HOUSE, STRICT])
def test_a_real_position_written_out_is_the_referees_view(rules):
    for view, _ in real_views(rules, 50):
        known = {"seat": view.seat, "deal": view.deal, "totals": view.totals, "rules": rules}
        if isinstance(view, PlayView):
            tricks = " / ".join(" ".join(trick.cards) for trick in view.tricks)
            known |= {"passed": view.passed, "received": view.received}
            again = position(" ".join(view.hand), " ".join(view.trick), tricks, **known)
        else:
            again = passing(" ".join(view.hand), **known)
        assert vars(again) == vars(view)


@pytest.mark.parametrize("rules", [Rules(), HOUSE, STRICT])
@pytest.mark.parametrize("number", [4, pytest.param(120, marks=pytest.mark.slow)])
def test_what_is_left_out_of_a_real_position_is_made_up_to_fit(rules, number):
    rng = random.Random(1)
    for real in (view for view, _ in real_views(rules, number) if isinstance(view, PlayView)):
        played = [card for _, card in real.played]
        facts = {
            "points": real.points,
            "voids": dict(enumerate(real.voids)),
            "hearts_broken": real.hearts_broken,
            "gone": played[-6:-4],
            "unseen": real.unseen[:2],
            "passed": real.passed,
            "received": real.received,
            "tricks": real.tricks[:2],
        }
        if rules.lead_any_club:
            del facts["tricks"]
        chosen_facts = {name: facts[name] for name in rng.sample(sorted(facts), 2)}
        view = position(
            real.hand, real.trick, seat=real.seat, deal=real.deal, rules=rules, **chosen_facts
        )
        assert fits(view, rules)
        assert (view.hand, view.trick, view.leader) == (real.hand, real.trick, real.leader)
        for name in chosen_facts.keys() & {"points", "hearts_broken", "passed", "received"}:
            assert getattr(view, name) == chosen_facts[name]
        assert all(
            suits == view.voids[seat] for seat, suits in chosen_facts.get("voids", {}).items()
        )
        assert {*chosen_facts.get("unseen", ())} <= {*view.unseen}
        assert not {*chosen_facts.get("gone", ())} & {*view.unseen}
        for own, given in zip(view.tricks, chosen_facts.get("tricks", ()), strict=False):
            assert own.cards == given.cards


def test_what_is_made_up_is_neutral_and_the_same_each_time():
    view = position("4S 9H 3C 4C 8D 9D AH KH")
    assert (view.points, any(view.voids), view.hearts_broken) == ([0] * 4, False, False)
    assert (view.seat, view.deal, view.totals, "QS" in view.unseen) == (0, 1, [0] * 4, True)
    assert not {*view.passed} & {*view.unseen}
    assert vars(view) == vars(position("4S 9H 3C 4C 8D 9D AH KH"))
    assert all("QS" in position(hand).unseen for hand in ("4S 9H", "AD 2D 3S"))


def test_tricks_that_do_not_open_the_deal_are_the_latest():
    view = position("4S 9H 3C 4C 8D 9D AH KH 2S", "5D", ["3S AS 5S 6S"], seat=2)
    assert (view.tricks[-1], view.leader, fits(view)) == ((0, ["3S", "AS", "5S", "6S"], 1), 1, True)


@pytest.mark.parametrize(
    "hand", ["th, 3c ,qs", "10♥ 3♣ Q♠️", "\tTH\r\n3C\xa0QS ", {"QS", "TH", "3C"}]
)
def test_cards_are_read_as_people_type_them(hand):
    assert position(hand).hand == ["3C", "TH", "QS"]


def test_the_deal_its_direction_and_the_totals_follow_from_each_other():
    held = position(TWELVE, direction="hold")
    assert (held.deal, sum(held.totals), held.passed, held.received) == (4, 78, [], [])
    assert passing(THIRTEEN, deal=3).direction == "across"
    assert passing(THIRTEEN, totals=[40, 30, 4, 4]).deal == 5
    assert position(TWELVE, totals=[90, 20, 20, 26], direction="right").deal == 10


FIRST = "2C 5C 6C AC"
IMPOSSIBLE = [
    ({"hand": "QS 1H"}, "'1H' in hand is no card"),
    ({"hand": "QSAH"}, "with spaces between cards"),
    ({"hand": 7}, r"hand takes up to 52 cards, .* not 7 \(int\)"),
    ({"hand": "QS " * 10**6}, "up to 52 cards"),
    ({"hand": "QS qs"}, "QS is in hand twice"),
    ({"hand": ""}, "1 to 13 cards, and this one has 0"),
    ({"hand": "QS 3D", "trick": "QS"}, "QS can't be both in hand and in trick"),
    ({"hand": "QS 3D", "trick": "2S 3S 4S 5S"}, "at most 3"),
    ({"hand": "QS 3D", "tricks": ["2S 3S 4S"]}, r"tricks\[0\] has 3"),
    ({"hand": THIRTEEN, "tricks": [FIRST]}, "After 1 trick a hand has 12 cards"),
    ({"hand": "2C QS"}, "this is trick 12, and 2C went in trick 1"),
    ({"hand": THIRTEEN}, "Whoever has 2C leads"),
    ({"hand": THIRTEEN, "trick": "9C"}, "Seat 3 can't have played 9C .* must open with 2C"),
    ({"hand": f"{TWELVE} 2C", "trick": "9C", "rules": HOUSE}, "has 2C, and so would have led"),
    ({"hand": TWELVE, "tricks": ["2C AD 6C AC"], "trick": "9C TC"}, r"own\) can't have played"),
    (
        {"hand": TWELVE, "trick": "9C TC", "tricks": ["2C AC 9D 5C"]},
        r"Seat 3 can't have played 9D in tricks\[0\]: clubs were led.* It had TC then",
    ),
    ({"hand": TWELVE[:-3], "trick": "AH", "hearts_broken": False}, "False, but AH has been"),
    ({"hand": TWELVE, "tricks": [FIRST], "hearts_broken": True}, "no heart can have been"),
    ({"hand": "QS", "hearts_broken": False}, "too few other cards"),
    ({"hand": TWELVE, "passed": "3C"}, "3C can't be both in passed and in hand"),
    ({"hand": TWELVE, "passed": "AS KS QS JS"}, "A pass is three cards"),
    ({"hand": TWELVE, "passed": "AS", "direction": "hold"}, "no pass"),
    ({"hand": TWELVE, "trick": "AS", "passed": "AS"}, "seat 1 had it. But seat 3 played it"),
    ({"hand": TWELVE, "tricks": [FIRST], "received": "AS"}, "AS of received is not in the hand"),
    ({"hand": TWELVE, "gone": "AS KS QS JS TS"}, "only 4 cards can have been played"),
    ({"hand": "QS", "unseen": "2S 3S 4S 5S"}, "the other three hold 3"),
    ({"hand": "QS 3D", "voids": {0: "S"}}, "no spades, and it holds QS"),
    ({"hand": "QS 3D", "voids": {1: "X"}}, "voids takes seats"),
    ({"hand": TWELVE, "tricks": ["2C 9D TD JD"]}, "The other three have no clubs"),
    ({"hand": "QS 3D", "points": [0, 20, 0, 0]}, "can't be made of the hearts and the queen"),
    ({"hand": "3S 3D", "points": [0, 0, 0, 0]}, "can't be made of the hearts and the queen"),
    ({"hand": "QS 3D", "points": [1, 2]}, "each of the four seats"),
    ({"hand": TWELVE, "tricks": [FIRST], "points": [1, 0, 0, 0]}, "all given, and points says"),
    ({"hand": TWELVE, "voids": {1: "CD"}}, "No earlier tricks were found .* voids"),
    ({"hand": "QS 3D", "points": [0, 0, 0, -3]}, "no card is worth less than 0"),
    ({"hand": NINE, "points": [5, 0, 0, 0], "hearts_broken": False}, "with hearts_broken False"),
    ({"hand": NINE, "points": [0, 0, 0, 0], "hearts_broken": True}, "with hearts_broken True"),
    (
        {"hand": NINE, "tricks": [FIRST], "received": "5C", "voids": {0: "S"}},
        "gives seat 0 no spades",
    ),
    ({"hand": TWELVE, "direction": "right", "rules": {"max_deals": 1}}, "max_deals is 1"),
    ({"hand": THIRTEEN, "trick": "2C QH"}, "QH in trick: points may not be discarded on the first"),
    ({"hand": NINE, "points": [40, 55, 80, 10]}, "go in `totals`"),
    ({"hand": NINE, "voids": {1: "CDHS"}}, "no suit at all"),
    ({"hand": NINE, "trick": "2D AS", "voids": {3: ""}}, "Seat 3 has failed to follow diamonds"),
    ({"hand": NINE, "passed": "QS", "unseen": "QS", "voids": {1: "S"}}, "seat 1 no spades"),
    ({"hand": TWELVE, "seat": 4}, "from 0 to 3"),
    ({"hand": TWELVE, "deal": 2, "direction": "left"}, "In deal 2 the direction is right"),
    ({"hand": TWELVE, "direction": "up"}, "one of left, right, across, hold"),
    ({"hand": TWELVE, "totals": [100, 0, 0, 4]}, "a game to 100 is over"),
    ({"hand": TWELVE, "totals": [26, 0, 0, 0], "deal": 1}, "All totals are 0 in deal 1"),
]


@pytest.mark.parametrize(
    ("given", "message"), IMPOSSIBLE, ids=[message for _, message in IMPOSSIBLE]
)
def test_an_impossible_position_is_explained(given, message, monkeypatch):
    monkeypatch.setattr(positions, "_MAX_SWAPS", 500)
    with pytest.raises(PositionError, match=message):
        position(**given)


def test_an_impossible_pass_and_bad_rules_are_explained():
    with pytest.raises(ValueError, match="13 cards, and this one has 12"):
        passing(TWELVE)
    with pytest.raises(ValueError, match="no pass"):
        passing(THIRTEEN, deal=4)
    with pytest.raises(InputError, match=r"rules\['mon'\]: .* Did you mean moon"):
        passing(THIRTEEN, rules={"mon": "off"})
    with pytest.raises(InputError, match="moon must be add, subtract or off"):
        passing(THIRTEEN, rules=Rules(moon="on"))
