"""Provide helpers for cards as compiled code has them. A set of cards is an integer, or "mask".

Card `DECK[n]` is bit n, and one card is a set with one bit. So `&` intersects two sets, `|` joins
them, and the empty set is 0, which is false.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic

from arena.hearts.cards import CLUBS, mask_of_names, names_of, parse
from arena.sim import linking
from arena.sim.compiler import compiled

TWOS = mask_of_names(["2C", "2D", "2H", "2S"])


def mask(cards: str | Iterable[str]) -> int:
    """Return the set of some cards' names, such as "QS AH" or `view.hand`.

    In compiled code it takes only text in quotes.
    """
    words = cards.split() if isinstance(cards, str) else [*cards]
    if unknown := [word for word in words if parse(word) is None]:
        raise ValueError(f"{unknown[0]!r} is not a card, such as QS or TH")
    return sum({1 << (parse(word) or 0) for word in words})


@intrinsic(prefer_literal=True)
def _mask_of_literal(context: Any, text: Any) -> Any:
    if not isinstance(text, types.StringLiteral):
        return None
    try:
        cards = mask(text.literal_value)
    except ValueError as error:
        raise TypingError(f"sim.mask: {error}.") from None
    return types.int64(text), lambda context, *_: context.get_constant(types.int64, cards)


linking.REPLACEMENTS[mask] = _mask_of_literal


def names(cards: int) -> list[str]:
    """Return the names of a set's cards, in the order of DECK. Not compilable."""
    return names_of(int(cards))


def count(cards: int) -> int:
    """Return the number of cards in a set."""
    return cards.bit_count()


def index(card: int) -> int:
    """Return a card's place in DECK, from 0 to 51."""
    return card.bit_length() - 1


def rank(card: int) -> int:
    """Return a card's rank, from 2 to 14."""
    return ranks_in(card).bit_length() + 1


def suit_of(card: int) -> int:
    """Return all 13 cards of a card's suit, or 0 for no card."""
    two = (card - 1 & TWOS | card & TWOS).bit_count() - 1
    return CLUBS << 13 * two if card else 0


def below(card: int) -> int:
    """Return the lower cards of a card's suit."""
    return suit_of(card) & card - 1


def above(card: int) -> int:
    """Return the higher cards of a card's suit."""
    return suit_of(card) & -2 * card


def first(cards: int) -> int:
    """Return a set's first card in the order of DECK, or 0 if it is empty."""
    return cards & -cards


def last(cards: int) -> int:
    """Return a set's last card in the order of DECK, or 0 if it is empty."""
    return 1 << cards.bit_length() >> 1


def lowest(cards: int) -> int:
    """Return the first card of the lowest rank in a set, or 0 if it is empty."""
    return first(cards & first(ranks_in(cards)) * TWOS)


def highest(cards: int) -> int:
    """Return the first card of the highest rank in a set, or 0 if it is empty."""
    return first(of_highest_rank(cards))


def of_highest_rank(cards: int) -> int:
    return cards & last(ranks_in(cards)) * TWOS


def ranks_in(cards: int) -> int:
    """Return 13 bits, one for each rank that the set has in any suit."""
    return (cards | cards >> 13 | cards >> 26 | cards >> 39) & CLUBS


def each(cards: int) -> list[int]:
    """Return a set's cards one by one, in the order of DECK."""
    found = []
    while cards:
        found.append(first(cards))
        cards &= cards - 1
    return found


def random_card(cards: int, random: int) -> int:
    """Return a card of a set, each equally likely. `random` is from `random_number`."""
    skipped = (random >> 31) * cards.bit_count() >> 32
    while skipped > 12:
        cards, skipped = cards & cards - 1, skipped - 1
    # A fixed number of steps is quicker than a loop whose end the processor can't predict.
    chosen = cards
    for step in range(12):
        cards &= cards - 1
        chosen = cards if step < skipped else chosen
    return first(chosen)


@compiled
def random_number(seed: int, position: int) -> int:
    """Return the number at this position in a seed's random sequence, from 0 to 2**63 - 1.

    It is the same on every machine, and can serve as a seed itself. The method is SplitMix64.
    """
    mixed = np.uint64(seed) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ mixed >> np.uint64(31)) >> np.uint64(1))  # type: ignore[return-value]
