"""Helpers for cards as a bot sees them: text such as "QS"."""

from collections.abc import Iterable, Sequence

from arena.hearts.cards import NAMES

DECK: tuple[str, ...] = NAMES
RANK_OF = {name: card % 13 + 2 for card, name in enumerate(DECK)}


def rank(card: str) -> int:
    """Return the rank, from 2 to 14: jack 11, queen 12, king 13, ace 14."""
    return RANK_OF[card]


def suit(card: str) -> str:
    """Return `C`, `D`, `H` or `S`."""
    return card[1]


def points(card: str) -> int:
    """Return 13 for the queen of spades, 1 for a heart, otherwise 0."""
    return 13 if card == "QS" else 1 if card[1] == "H" else 0


def of_suit(cards: Iterable[str], suit: str) -> list[str]:
    """Return the cards of one suit, in the order given."""
    # Use a loop: before Python 3.12, a comprehension is much slower for so few cards.
    matching = []
    for card in cards:
        if card[1] == suit:
            matching.append(card)
    return matching


def winning_card(trick: Sequence[str]) -> str:
    """Return the card that takes a trick, or that is winning it so far."""
    if len(trick) == 0:
        raise ValueError("no card is winning an empty trick")
    best = trick[0]
    for card in trick:
        if RANK_OF[card] > RANK_OF[best] and card[1] == best[1]:
            best = card
    return best
