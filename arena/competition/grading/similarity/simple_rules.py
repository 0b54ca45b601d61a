"""Find the choices of a bot that no few simple rules explain.

Many people independently write "play the highest card that loses, or else the lowest", and such
bots agree in every position. So only the other choices are evidence of a common origin.
"""

from collections.abc import Iterator

import numpy as np

from arena.competition.grading.similarity.positions import Choices
from arena.hearts.player import Message
from arena.sdk import DECK, of_suit, points, rank, suit, winning_card
from arena.stats.outcomes import Flags

_RULES_PER_SITUATION = 4
# A rule is worth having if it explains this many choices for each that it gets wrong.
_MISS_PENALTY = 5
_INDEX = {card: index for index, card in enumerate(DECK)}


class SimpleRules:
    """The cards that each simple rule would play in each position."""

    def __init__(self, views: list[Message]) -> None:
        self._size = len(views)
        self._plays = [n for n, view in enumerate(views) if view["type"] == "play"]
        plays = [views[n] for n in self._plays]
        self._situations = np.array([_name_situation(view) for view in plays])
        picks = [[[card in cards for card in DECK] for cards in _apply_rules(v)] for v in plays]
        self._picks = np.array(picks)
        """Whether a rule would play a card, by position, rule and card."""

    def find_unexplained(self, choices: Choices) -> Flags:
        """Fit a short list of rules to each situation, and mark the choices that they miss."""
        chosen = np.array([_INDEX.get(choices[n], -1) for n in self._plays])
        applies = np.asarray(self._picks.any(axis=2))
        fits = self._picks[np.arange(len(chosen)), :, chosen]
        missed = np.zeros(len(chosen), dtype=bool)
        for situation in set(self._situations):
            left = (self._situations == situation) & (chosen >= 0)
            for rules_left in reversed(range(_RULES_PER_SITUATION)):
                # The last rule takes all that are left, so its misses cost nothing more.
                penalty = _MISS_PENALTY * bool(rules_left)
                worth = fits[left].sum(axis=0) - penalty * (applies & ~fits)[left].sum(axis=0)
                best = worth.argmax()
                missed |= left & applies[:, best] & ~fits[:, best]
                left &= ~applies[:, best]
            missed |= left
        unexplained = np.zeros(self._size, dtype=bool)
        unexplained[self._plays] = missed
        return unexplained


def _name_situation(view: Message) -> str:
    trick = view["trick"]
    if not trick:
        return "leads"
    if suit(view["legal"][0]) != suit(trick[0]):
        return "discards"
    if not view["tricks"]:
        return "follows to the first trick"
    return f"follows; last: {len(trick) == 3}; points: {any(map(points, trick))}"


def _apply_rules(view: Message) -> Iterator[list[str]]:
    """Yield what each rule allows: the lowest, highest, first or last of one kind of card."""
    for cards in _kinds_of_card(view):
        ranks = [*map(rank, cards)]
        yield [card for card in cards if rank(card) == min(ranks)]
        yield [card for card in cards if rank(card) == max(ranks)]
        yield cards[:1]
        yield cards[-1:]


def _kinds_of_card(view: Message) -> Iterator[list[str]]:
    legal, top = view["legal"], rank(winning_card(view["trick"])) if view["trick"] else 0
    lengths = {card: len(of_suit(view["hand"], suit(card))) for card in legal}
    yield legal
    yield [card for card in legal if rank(card) < top]
    yield [card for card in legal if rank(card) > top]
    yield [card for card in legal if points(card)]
    yield [card for card in legal if not points(card)]
    yield [card for card in legal if card == "QS"]
    yield [card for card in legal if card != "QS"]
    yield [card for card in legal if card in ("QS", "KS", "AS")]
    yield [card for card in legal if card not in ("QS", "KS", "AS")]
    yield [card for card in legal if suit(card) != "H"]
    yield [card for card in legal if lengths[card] == min(lengths.values())]
    yield [card for card in legal if lengths[card] == max(lengths.values())]
    yield from (of_suit(legal, each) for each in "CDHS")
