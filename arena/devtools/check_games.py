"""Play the games of `arena check`: the same ones every time, against random opponents."""

import random
from collections.abc import Callable, Sequence
from functools import partial

from arena.common.faults import Forfeit
from arena.hearts import shuffle
from arena.hearts.cards import NUMBERS, mask_of
from arena.hearts.game import Game
from arena.hearts.player import Message, Player, StandIn
from arena.hearts.record import GameRecord
from arena.hearts.referee import play_game
from arena.hearts.rules import Rules
from arena.host.player import ProcessPlayer

_SEED = "arena check"
AWKWARD_HANDS = {
    "nothing but hearts": "2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH AH",
    "nothing but clubs": "2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC AC",
    "nothing but spades": "2S 3S 4S 5S 6S 7S 8S 9S TS JS QS KS AS",
    "twelve hearts and the queen": "3H 4H 5H 6H 7H 8H 9H TH JH QH KH AH QS",
    "the lead and only points": "AC 4H 5H 6H 7H 8H 9H TH JH QH KH AH QS",
    "no club, and points that the first trick bars": "2D JD 5H 6H 7H 8H 9H TH JH QH KH AH QS",
    "the highest cards": "JC QC KC AC QD KD AD QH KH AH QS KS AS",
    "the lowest cards": "2C 3C 4C 5C 2D 3D 4D 2H 3H 4H 2S 3S 4S",
}


class _RandomPlayer(StandIn):
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        return [NUMBERS[name] for name in self._rng.sample(view["hand"], 3)], ""

    def choose_card(self, view: Message) -> tuple[int, str]:
        return NUMBERS[self._rng.choice(view["legal"])], ""


class _CheckedPlayer:
    """A wrapper of the bot's player that raises on a forfeit and adds `extras` to each request."""

    def __init__(self, player: ProcessPlayer, extras: Message) -> None:
        self._player, self._extras = player, extras
        self.tell, self.finish = player.tell, player.finish

    def start(self, message: Message) -> None:
        self._player.start(message)
        if self._extras:
            self._player.tell({"type": "from_a_later_version"})

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        return self._player.choose_pass(view | self._extras)

    def choose_card(self, view: Message) -> tuple[int, str]:
        return self._player.choose_card(view | self._extras)

    def dismiss(self, forfeit: Forfeit) -> None:
        raise forfeit


def request_pass(player: ProcessPlayer, rules: Rules) -> None:
    """Ask for the first deal's pass, which these rules must have. Raises the bot's Forfeit."""
    opening = Game(rules, partial(shuffle.hands, _SEED, 0))
    player.start({"type": "game_start", "seat": 0, "seed": 1})
    opening.pass_cards(player.choose_pass(opening.view)[0])


def play(
    player: ProcessPlayer,
    rules: Rules,
    number: int,
    hands_for: Callable[[int], Sequence[int]] | None = None,
    extras: Message | None = None,
) -> GameRecord:
    """Play a game with the bot in seat `number` modulo 4. Raises the bot's Forfeit."""
    players: list[Player] = [_RandomPlayer(4 * number + seat) for seat in range(4)]
    players[number % 4] = _CheckedPlayer(player, extras or {})
    seeds = [shuffle.bot_seed(_SEED, number, seat) for seat in range(4)]
    game = Game(rules, hands_for or partial(shuffle.hands, _SEED, number))
    record = play_game(game, players, seeds)
    # Give the bot time to handle `game_end`, as a run does.
    player.wait_until_idle()
    return record


def play_awkward_hand(player: ProcessPlayer, rules: Rules, number: int, hand: str) -> None:
    """Play this hand once with a pass and once without, skipping a case that the rules exclude."""
    own = [NUMBERS[name] for name in hand.split()]
    rest = shuffle.shuffled([card for card in range(52) if card not in own], _SEED, hand)
    hands = [mask_of(rest[start::3]) for start in range(3)]
    hands.insert(number % 4, mask_of(own))
    # Keep the first direction that passes, and "hold" if the rules have it.
    passing = tuple({each == "hold": each for each in rules.passing[::-1]}.values())[::-1]
    short = rules._replace(passing=passing, max_deals=len(passing), target=1000)
    play(player, short, number, lambda deal: hands)
