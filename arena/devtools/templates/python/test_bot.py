"""Tests of the bot in this folder. Run them with `pytest`, after `pip install pytest`.

Copy one whenever a replay shows a move that you never want to see again.
"""

from pathlib import Path

from arena.testing import passing, play, position, ready

BOT = Path(__file__).parent


def test_it_does_not_take_the_queen() -> None:
    view = position(hand="3S KS 4D 9D 7H", trick="8S QS 2S")
    assert ready(BOT).play(view) == "3S"


def test_it_passes_the_top_spades_when_nothing_guards_them() -> None:
    view = passing(hand="3C 5C 8C 2D 4D 6D 9D 2H 4H 7H QS KS AS")
    assert set(ready(BOT).pass_cards(view)) == {"QS", "KS", "AS"}


def test_it_plays_a_whole_game_by_the_rules() -> None:
    game = play([BOT, "duck", "random", "heuristic"], seed=1)
    assert game["faults"] == []
