import itertools

import pytest
from helpers import HOUSE, real_views

from arena.hearts.rules import Rules
from arena.report.review.habits import NO_RULE, Habit, classify_card, classify_pass
from arena.sdk import PlayView
from arena.testing import passing

HAND = "2C 3C 9C KC JD 2H 9H AH 2S 4S 9S QS KS"
PASSES = [
    (Habit.KEEPS_SPADES, "KC JD AH", "JD AH KS"),
    (Habit.PASSES_GUARDS, "9S QS KS", "AH QS KS"),
    (Habit.PASSES_LOW, "2C QS KS", "KC QS KS"),
    (Habit.NO_VOID, "KC QS KS", "JD QS KS"),
    (Habit.KEEPS_HEARTS, "KC QS KS", "AH QS KS"),
    (Habit.OTHER_PASS, "9C QS KS", "KC QS KS"),
]
CLEAN = [(0, "2C 3C 4C 5C", 3)]
NO_DIAMONDS = [*CLEAN, (3, "2D 3D 4D AC", 1)]
THEIRS = [*CLEAN, (3, "AD 3D 4D QS", 3)]
MINE = [*CLEAN, (3, "3D AD 4D QS", 0)]
SPLIT = [*THEIRS, (3, "6C 7C AC 2H", 1)]
# The habit, the finished tricks, the hand, the trick, and what was played and what is better.
CARDS = [
    (Habit.LETS_MOON, THEIRS, "3H AH", "4H 5H KH", "3H", "AH"),
    (Habit.OTHER_FOLLOW, THEIRS, "3H AH", "KH 4H 5H", "3H", "AH"),
    (Habit.LETS_MOON, THEIRS, "3H 9C", "5D 9D 6D", "9C", "3H"),
    (Habit.LETS_MOON, THEIRS, "3H AH", "KD", "AH", "3H"),
    (Habit.LETS_MOON, THEIRS, "3H AH", "", "3H", "AH"),
    (Habit.OTHER_FOLLOW, SPLIT, "3H AH", "4H 5H KH", "3H", "AH"),
    (Habit.DROPS_MOON, MINE, "3H AH", "KH 4H 5H", "3H", "AH"),
    (Habit.OTHER_DISCARD, MINE, "6C AC", "7H 6H", "AC", "6C"),
    (Habit.DROPS_MOON, MINE, "6C AC", "", "6C", "AC"),
    (Habit.LEADS_INTO_QUEEN, CLEAN, "6C AS", "", "AS", "6C"),
    (Habit.LEADS_HIGH, SPLIT, "8C AS", "", "AS", "8C"),
    (Habit.LEADS_GUARDS, CLEAN, "6C 2S QS", "", "2S", "6C"),
    (Habit.SPARES_QUEEN, CLEAN, "6C JS", "", "6C", "JS"),
    (Habit.LEADS_TO_VOID, NO_DIAMONDS, "9C 9D", "", "9D", "9C"),
    (Habit.LEADS_LOW, CLEAN, "2D AD", "", "2D", "AD"),
    (Habit.OTHER_LEAD, CLEAN, "6C 2D", "", "2D", "6C"),
    (Habit.KEEPS_QUEEN, CLEAN, "2S QS", "KS", "2S", "QS"),
    (Habit.KEEPS_QUEEN, CLEAN, "AH QS", "9D", "AH", "QS"),
    (Habit.RISKS_QUEEN, CLEAN, "2S KS", "9S", "KS", "2S"),
    (Habit.OVERTAKES, CLEAN, "2S KS", "9S 3S 4S", "KS", "2S"),
    (Habit.TAKES_POINTS, CLEAN, "2D KD", "9D 5H", "KD", "2D"),
    (Habit.DUCKS_FREE, CLEAN, "2D KD", "9D 5D 6D", "2D", "KD"),
    (Habit.DUCKS_LOW, CLEAN, "2D 8D", "9D", "2D", "8D"),
    (Habit.WINS_LOW, CLEAN, "TD AD", "9D 5D 6D", "TD", "AD"),
    (Habit.WINS_HIGH, CLEAN, "9D JD", "2D 7D", "JD", "9D"),
    (Habit.OTHER_FOLLOW, CLEAN, "9D JD", "2D 7D 5D", "JD", "9D"),
    (Habit.OTHER_DISCARD, CLEAN, "3H QS", "9D", "QS", "3H"),
    (Habit.HOLDS_SPADES, CLEAN, "AH KS", "9D", "AH", "KS"),
    (Habit.DISCARDS_LOW, CLEAN, "3H KH", "9D", "3H", "KH"),
    (Habit.WRONG_SUIT, CLEAN, "JC 2H AH", "9D", "AH", "JC"),
    # Each of these would contradict the name of the habit that is nearest to it.
    (Habit.OTHER_FOLLOW, CLEAN, "2S KS", "9S", "2S", "KS"),
    (Habit.OTHER_FOLLOW, CLEAN, "2S QS", "9S 3S 4S", "2S", "QS"),
    (Habit.OTHER_FOLLOW, NO_DIAMONDS, "5D KD", "9D", "5D", "KD"),
    (Habit.OTHER_FOLLOW, CLEAN, "3D 9D JD", "2D 7D", "JD", "9D"),
    (Habit.OTHER_LEAD, CLEAN, "KD AC", "", "KD", "AC"),
    (Habit.OTHER_LEAD, CLEAN, "KS AS", "", "KS", "AS"),
]
JACK_BONUS, JACK_PENALTY = Rules(jack_of_diamonds=-10), Rules(jack_of_diamonds=10)
NO_TRICKS_BONUS, NO_TRICKS_PENALTY = Rules(no_tricks=-5), Rules(no_tricks=5)
HAS_A_TRICK = [(0, "5C 2C 3C 4C", 0)]
# The rules first, and then as above.
HOUSE_CARDS = [
    (JACK_BONUS, Habit.MISSES_JACK, CLEAN, "2D KD", "JD 5D 6D", "2D", "KD"),
    (JACK_BONUS, Habit.MISSES_JACK, CLEAN, "2D JD", "9D 5D 6D", "2D", "JD"),
    (JACK_BONUS, Habit.MISSES_JACK, CLEAN, "6C AC", "9C JD 7C", "6C", "AC"),
    (JACK_BONUS, Habit.GIVES_JACK, CLEAN, "2D JD", "KD", "JD", "2D"),
    (JACK_BONUS, Habit.GIVES_JACK, CLEAN, "JD 3H", "9S", "JD", "3H"),
    (JACK_BONUS, Habit.SPENDS_CATCHERS, CLEAN, "2D AD", "9D 5D", "AD", "2D"),
    (JACK_BONUS, Habit.SPENDS_CATCHERS, CLEAN, "6C AD", "", "AD", "6C"),
    (JACK_BONUS, Habit.OTHER_LEAD, CLEAN, "2D AD", "", "2D", "AD"),
    (JACK_BONUS, Habit.KEEPS_QUEEN, CLEAN, "AD QS", "9C", "AD", "QS"),
    (JACK_BONUS, Habit.DUCKS_LOW, CLEAN, "2D 8D", "9D", "2D", "8D"),
    (JACK_PENALTY, Habit.TAKES_JACK, CLEAN, "2D KD", "JD 5D 6D", "KD", "2D"),
    (JACK_PENALTY, Habit.TAKES_JACK, CLEAN, "2D JD", "9D 5D 6D", "JD", "2D"),
    (JACK_PENALTY, Habit.KEEPS_JACK, CLEAN, "JD KH", "9S", "KH", "JD"),
    (JACK_PENALTY, Habit.OTHER_FOLLOW, CLEAN, "2D KD", "JD 5D 6D", "2D", "KD"),
    (NO_TRICKS_BONUS, Habit.TAKES_FIRST_TRICK, CLEAN, "2D KD", "9D 5D 6D", "KD", "2D"),
    (NO_TRICKS_BONUS, Habit.TAKES_POINTS, CLEAN, "2D KD", "9D 5H", "KD", "2D"),
    (NO_TRICKS_BONUS, Habit.OTHER_FOLLOW, CLEAN, "2D KD", "9D 5D 6D", "2D", "KD"),
    (NO_TRICKS_BONUS, Habit.DUCKS_FREE, HAS_A_TRICK, "2D KD", "9D 5D 6D", "2D", "KD"),
    (NO_TRICKS_PENALTY, Habit.TAKES_NO_TRICK, CLEAN, "2D KD", "9D 5D 6D", "2D", "KD"),
    (NO_TRICKS_PENALTY, Habit.OTHER_FOLLOW, CLEAN, "2D KD", "9D 5D 6D", "KD", "2D"),
]


def view_of(tricks, hand, trick):
    """Return seat 0's view, with only the fields that classifying a habit needs."""
    finished = [{"leader": a, "cards": cards.split(), "winner": b} for a, cards, b in tricks]
    table = {"trick": trick.split(), "leader": -len(trick.split()) % 4}
    return PlayView({"seat": 0, "hand": hand.split(), "tricks": finished, **table})


@pytest.mark.parametrize(("habit", "played", "better"), PASSES)
def test_the_habit_of_a_pass(habit, played, better):
    assert classify_pass(passing(HAND), played.split(), better.split(), Rules()) is habit


@pytest.mark.parametrize(("habit", "tricks", "hand", "trick", "played", "better"), CARDS)
def test_the_habit_of_a_card(habit, tricks, hand, trick, played, better):
    assert classify_card(view_of(tricks, hand, trick), played, better, Rules()) is habit


@pytest.mark.parametrize(
    ("rules", "habit", "tricks", "hand", "trick", "played", "better"), HOUSE_CARDS
)
def test_the_habit_of_a_card_under_a_house_rule(rules, habit, tricks, hand, trick, played, better):
    assert classify_card(view_of(tricks, hand, trick), played, better, rules) is habit


@pytest.mark.parametrize(
    ("rules", "habit", "played", "better"),
    [
        (JACK_BONUS, Habit.GIVES_JACK, "JD QS KS", "KC QS KS"),
        (JACK_BONUS, Habit.OTHER_PASS, "KC QS KS", "JD QS KS"),
        (JACK_PENALTY, Habit.KEEPS_JACK, "KC QS KS", "JD QS KS"),
    ],
)
def test_the_habit_of_a_pass_with_the_jack(rules, habit, played, better):
    assert classify_pass(passing(HAND), played.split(), better.split(), rules) is habit


def test_advice_has_an_exception_only_under_the_rule_that_makes_it():
    assert all(habit.advice_under(Rules()) == habit.advice for habit in Habit)
    assert "Diamonds from the jack up" in Habit.DISCARDS_LOW.advice_under(JACK_BONUS)
    assert "no bonus to lose" in Habit.DUCKS_FREE.advice_under(NO_TRICKS_BONUS)


def test_every_habit_has_an_example_here():
    assert {row[0] for row in PASSES + CARDS} | {row[1] for row in HOUSE_CARDS} == set(Habit)


@pytest.mark.parametrize(
    "rules", [Rules(), JACK_BONUS, JACK_PENALTY, NO_TRICKS_BONUS, NO_TRICKS_PENALTY, HOUSE]
)
def test_a_real_position_gets_a_house_rules_habit_exactly_where_that_rule_holds(rules):
    allowed = {
        Habit.MISSES_JACK: rules.jack_of_diamonds < 0,
        Habit.GIVES_JACK: rules.jack_of_diamonds < 0,
        Habit.SPENDS_CATCHERS: rules.jack_of_diamonds < 0,
        Habit.TAKES_JACK: rules.jack_of_diamonds > 0,
        Habit.KEEPS_JACK: rules.jack_of_diamonds > 0,
        Habit.TAKES_FIRST_TRICK: rules.no_tricks < 0,
        Habit.TAKES_NO_TRICK: rules.no_tricks > 0,
    }
    for view, _ in real_views(rules, 120):
        for pair in itertools.permutations(vars(view).get("legal", ()), 2):
            habit = classify_card(view, *pair, rules)
            assert allowed.get(habit, True)
            if rules.jack_of_diamonds and "JD" in pair:
                assert "jack" in habit.title or habit.advice == NO_RULE


def test_no_moon_habit_is_reported_when_moons_are_off():
    view = view_of(THEIRS, "3H AH", "4H 5H KH")
    assert classify_card(view, "3H", "AH", Rules(moon="off")) is Habit.OTHER_FOLLOW


def test_any_two_cards_of_a_real_position_get_a_habit_of_its_kind():
    about_leads = {Habit.SPARES_QUEEN, *(each for each in Habit if "LEAD" in each.name)}
    for view, _ in real_views(HOUSE, 120):
        for pair in itertools.permutations(vars(view).get("legal", ()), 2):
            habit = classify_card(view, *pair, HOUSE)
            of_any_kind = any(word in habit.name for word in ("MOON", "JACK", "CATCHERS"))
            assert of_any_kind or (habit in about_leads) == (not view.trick)
