"""Represent cards as numbers, and sets of cards as bit masks.

Card `13 * suit + rank` is bit `13 * suit + rank` of a mask, so the order of the bits is the
protocol's order: by suit, then by rank.
"""

from collections.abc import Iterable

RANKS = "23456789TJQKA"
SUITS = "CDHS"
SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
NAMES = tuple(rank + suit for suit in SUITS for rank in RANKS)
NUMBERS = {name: card for card, name in enumerate(NAMES)}
BITS = tuple(1 << card for card in range(52))
_BIT_OF_NAME = dict(zip(NAMES, BITS, strict=True))

CLUBS, DIAMONDS, HEARTS, SPADES = SUIT_MASKS = tuple(0x1FFF << 13 * suit for suit in range(4))
ALL_CARDS = (1 << 52) - 1
TWO_OF_CLUBS = 1 << NUMBERS["2C"]
JACK_OF_DIAMONDS = 1 << NUMBERS["JD"]
QUEEN_OF_SPADES = 1 << NUMBERS["QS"]
POINT_CARDS = HEARTS | QUEEN_OF_SPADES

_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", " \t\ufe0e\ufe0f")


def parse(text: str) -> int | None:
    """Parse a card typed as `qs`, `10H` or `Q♠`. Return None if the text is not a card."""
    if text in NUMBERS:
        return NUMBERS[text]
    return NUMBERS.get(text.translate(_SYMBOLS).upper().replace("10", "T"))


def mask_of(cards: Iterable[int]) -> int:
    mask = 0
    for card in cards:
        mask |= 1 << card
    return mask


def mask_of_names(names: Iterable[str]) -> int:
    mask = 0
    for name in names:
        mask |= _BIT_OF_NAME[name]
    return mask


def cards_of(mask: int) -> list[int]:
    cards = []
    while mask:
        lowest = mask & -mask
        cards.append(lowest.bit_length() - 1)
        mask ^= lowest
    return cards


class _SuitNames(dict[int, list[str]]):
    """A cache of card names for each single-suit mask, filled lazily to keep start-up short."""

    def __missing__(self, holding: int) -> list[str]:
        top = holding.bit_length() - 1
        names = self[holding] = [*self[holding ^ BITS[top]], NAMES[top]]
        return names


SUIT_NAMES = _SuitNames({0: []})
"""The card names for a mask within one suit. The lists are shared: never change one."""


def names_of(mask: int) -> list[str]:
    names = SUIT_NAMES
    return [
        *names[mask & CLUBS],
        *names[mask & DIAMONDS],
        *names[mask & HEARTS],
        *names[mask & SPADES],
    ]
