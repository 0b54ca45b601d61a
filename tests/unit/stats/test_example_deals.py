from functools import cache, partial

import pytest

from arena import protocol
from arena.common.limits import Limits
from arena.hearts import shuffle
from arena.hearts.cards import NAMES, names_of
from arena.hearts.game import Game
from arena.hearts.record import DealRecord, GameRecord
from arena.hearts.referee import play_game
from arena.hearts.rules import Rules
from arena.stats.example_deals import ExampleDeals
from arena.store.games import StoredGame
from arena.workers.in_process_player import InProcessPlayer, load_builtin


@cache
def game_of(number, first, last="moon"):
    hello = protocol.hello(Rules(), Limits(), {})
    names = first, "heuristic", "heuristic", last
    players = [InProcessPlayer(load_builtin(name), hello, lambda: None) for name in names]
    game = Game(Rules(), partial(shuffle.hands, "examples", number))
    return StoredGame(number, number, (0, 1, 2, 3), play_game(game, players, [1] * 4), ())


def examples_of(new, old):
    examples = ExampleDeals()
    for number in range(1, 13):
        examples.add(game_of(number, *new), game_of(number, *old), 0)
    return examples.best()


def deals_of(swing):
    games = game_of(swing.new_game, "heuristic"), game_of(swing.old_game, "duck")
    return [game.record.deals[swing.deal - 1] for game in games]


def test_the_examples_are_of_several_kinds_and_few_are_moons():
    examples = examples_of(["heuristic"], ["duck"])
    moons = [any(deal.moon is not None for deal in deals_of(each)) for each in examples]
    assert len(examples) == 5 and sum(moons) <= 2
    assert {bool(each.trick) for each in examples} == {True, False}
    assert examples[0].new_points < examples[0].old_points
    assert all(abs(each.new_points - each.old_points) >= 4 for each in examples)


def test_an_example_names_the_first_choice_that_differed():
    for swing in examples_of(["heuristic"], ["duck"]):
        deals, choices = deals_of(swing), [swing.new_choice, swing.old_choice]
        assert choices[0] != choices[1]
        if not swing.trick:
            assert [" ".join(names_of(deal.passes[0])) for deal in deals] == choices
            continue
        moves = [[NAMES[card] for card in deal.plays] for deal in deals]
        move = moves[0].index(choices[0])
        assert (moves[0][:move], moves[1][move]) == (moves[1][:move], choices[1])
        assert move // 4 + 1 == swing.trick


def test_a_deal_in_which_another_seat_differed_first_is_no_example():
    assert examples_of(["heuristic", "moon"], ["heuristic", "duck"]) == []


@pytest.mark.parametrize(("cards", "examples"), [(("2C", "3C"), 0), (("2C", "AC"), 1)])
def test_a_choice_between_cards_with_no_other_seats_card_between_them_is_no_example(
    cards, examples
):
    """Seat 0 leads every trick, and holds the 2, 3 and ace of clubs."""

    def game(first, points):
        own = [first, *sorted({"2C", "3C", "AC"} - {first})]
        rest = iter(name for name in NAMES if name not in own)
        order = [own[n // 4] if n in (0, 4, 8) else next(rest) for n in range(52)]
        plays = bytes(map(NAMES.index, order))
        deal = DealRecord((), (0,) * 4, plays, 0, bytes(13), (points, 0, 0, 0), None)
        return StoredGame(1, 1, (), GameRecord((deal,), (), (), (), ()), ())

    chosen = ExampleDeals()
    chosen.add(game(cards[0], 0), game(cards[1], 13), 0)
    assert [each.kind for each in chosen.best()] == ["lead"] * examples
