import pytest
from helpers import mask

from arena.hearts.cards import NAMES, cards_of, mask_of, names_of, parse
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import deal_score, exchange, moon_shooter
from arena.hearts.rules import PASS_STEPS, Rules, places

CLUBS, DIAMONDS, HEARTS, SPADES = (" ".join(NAMES[13 * s : 13 * s + 13]) for s in range(4))


def legal_after(hands, plays, **rules):
    deal = Deal([mask(hand) for hand in hands], Rules(**rules))
    for name in plays.split():
        assert name in names_of(deal.legal())
        deal.play(parse(name))
    return " ".join(names_of(deal.legal()))


def test_the_first_trick_forbids_point_cards_while_any_other_is_held():
    hand = f"2D {HEARTS[6:]} QS"
    assert legal_after([CLUBS, hand, "", ""], "2C") == "2D"
    assert legal_after([CLUBS, hand, "", ""], "2C", first_trick_points="queen") == "2D QS"
    assert legal_after([CLUBS, hand, "", ""], "2C", first_trick_points="any") == hand


def test_first_trick_with_only_point_cards_allows_any():
    assert legal_after([CLUBS, f"{HEARTS[3:]} QS", "", ""], "2C") == f"{HEARTS[3:]} QS"


def test_leader_with_only_point_cards_may_lead_any_and_so_breaks_hearts():
    hands = ["2C 3H 5D", "AC 2H 9H QS", "3C AH KH 6D", "4C 4H"]
    assert legal_after(hands, "2C AC 3C 4C") == "2H 9H QS"
    assert legal_after(hands, "2C AC 3C 4C", queen_must_lead=True) == "QS"
    assert legal_after(hands, "2C AC 3C 4C 2H AH 4H 3H") == "6D KH"


def test_the_queen_does_not_break_hearts():
    hands, plays = ["2C 5C", "AC KC QC 2H 3H", "3C QS", "4C 6C"], "2C AC 3C 4C KC QS 6C 5C"
    assert legal_after(hands, plays) == "QC"
    assert legal_after(hands, plays, queen_breaks_hearts=True) == "QC 2H 3H"


@pytest.mark.parametrize(("direction", "holder"), [("left", 1), ("across", 2), ("right", 3)])
def test_whoever_receives_the_two_of_clubs_leads_it(direction, holder):
    hands = [mask(suit) for suit in (CLUBS, DIAMONDS, HEARTS, SPADES)]
    passes = [mask_of(cards_of(hand)[:3]) for hand in hands]
    deal = Deal(exchange(hands, passes, PASS_STEPS[direction]), Rules())
    assert (deal.turn, names_of(deal.legal())) == (holder, ["2C"])
    assert Deal(exchange(hands, [0] * 4, 0), Rules()).turn == 0


def score_deal(taken, rules):
    return [*deal_score(taken, rules.for_deal())], moon_shooter(taken)


def test_a_moon_takes_all_fourteen_cards():
    almost = [mask(f"{HEARTS[3:]} QS"), mask("2H"), mask("2C"), mask("3C")]
    assert score_deal(almost, Rules()) == ([25, 1, 0, 0], -1)
    jack = Rules(jack_of_diamonds=-10)
    sixteen = [mask("2H 3H 4H QS"), mask(f"{HEARTS[9:]} JD"), mask("2C"), mask("3C")]
    assert score_deal(sixteen, jack) == ([16, 0, 0, 0], -1)
    moon = [mask(f"{HEARTS} QS JD"), mask("2C"), 0, 0]
    assert score_deal(moon, jack) == ([-10, 26, 26, 26], 0)


@pytest.mark.parametrize(
    ("moon", "points"),
    [("add", [26, 0, 26, 26]), ("subtract", [0, -26, 0, 0]), ("off", [0, 26, 0, 0])],
)
def test_a_moon_is_scored_by_the_moon_rule(moon, points):
    taken = [0, mask(f"{HEARTS} QS"), 0, 0]
    assert score_deal(taken, Rules(moon=moon, no_tricks=-5)) == (points, 1)


def test_ties_share_and_forfeits_come_last():
    assert places([40, 40, 78, 102]) == (1.5, 1.5, 3, 4)
    assert places([10, 40, 78, 102], [0]) == (4, 1, 2, 3)
    assert places([10, 40, 40, 102], [0, 3]) == (4, 1.5, 1.5, 4)


def test_cards_are_parsed_in_common_spellings():
    assert [NAMES[parse(text)] for text in ("qs", "10h", "Q♠", " t♥️ ")] == ["QS", "TH", "QS", "TH"]
    assert [parse(text) for text in ("", "1H", "QSS", "SQ")] == [None] * 4
