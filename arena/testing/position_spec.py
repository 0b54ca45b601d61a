"""Parse the description of a position that a test's author gives."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.common.errors import InputError
from arena.config import python_values
from arena.hearts import cards
from arena.hearts.rules import PASS_STEPS, Rules
from arena.sdk import Trick, winning_card

Cards = str | Sequence[str]
_MAX_CHARACTERS = 1000


class PositionError(InputError, ValueError):
    """The cards can't be parsed, or no game reaches the position."""


class PlayedTrick(NamedTuple):
    """A trick, finished or not."""

    leader: int
    cards: list[int]

    @property
    def plays(self) -> list[tuple[int, int]]:
        return [(seat % 4, card) for seat, card in enumerate(self.cards, self.leader)]


@dataclass(frozen=True)
class PositionSpec:
    """A position as its author gave it. Card sets are masks; None or empty means unconstrained."""

    rules: Rules
    seat: int
    hand: int
    tricks: dict[int, PlayedTrick]
    """The tricks by number from 0. The last is the current trick. Missing tricks are generated."""
    direction: str
    passed: int
    received: int
    gone: int
    unseen: int
    points: list[int] | None
    voids: dict[int, set[int]]
    """The exact suits that a seat has failed to follow, by seat. Other seats are unconstrained."""
    hearts_broken: bool | None

    @property
    def finished(self) -> int:
        return 13 - self.hand.bit_count()

    @property
    def missing(self) -> list[int]:
        return [number for number in range(self.finished) if number not in self.tricks]

    @property
    def receiver(self) -> int:
        """The seat that received this seat's pass."""
        return (self.seat + PASS_STEPS[self.direction]) % 4

    @property
    def played(self) -> int:
        return cards.mask_of(card for trick in self.tricks.values() for card in trick.cards)


def read_cards(given: object, what: str) -> list[int]:
    """Parse text such as `QS 4d, 10♥`, or a list of such cards, keeping their order."""
    words: Sequence[object]
    if isinstance(given, str) and len(given) <= _MAX_CHARACTERS:
        words = re.findall(r"[^\s,]+", given)
    elif isinstance(given, list | tuple | set | frozenset) and len(given) <= 52:
        words = sorted(given, key=str) if isinstance(given, set | frozenset) else given
    else:
        shown = python_values.describe(given)
        raise PositionError(f'{what} takes up to 52 cards, such as "QS 4D TH", not {shown}.')
    parsed: list[int] = []
    for word in words:
        card = cards.parse(word[:20]) if isinstance(word, str) else None
        if card is None:
            raise PositionError(
                f"{python_values.short_repr(word)} in {what} is no card. Write a rank of "
                f"{cards.RANKS} and then a suit of {cards.SUITS}, with spaces between cards: "
                '"QS 4D TH".'
            )
        if card in parsed:
            raise PositionError(f"{cards.NAMES[card]} is in {what} twice.")
        parsed.append(card)
    return parsed


def read_tricks(given: object) -> list[list[int]]:
    """Parse a list of tricks, or one text with `/`, `|`, `;` or new lines between them."""
    if isinstance(given, str) and len(given) <= _MAX_CHARACTERS:
        given = [text for text in re.split(r"[/|;\n]", given) if text.strip()]
    if not isinstance(given, list | tuple) or len(given) > 12:
        raise PositionError(
            'tricks takes up to 12 tricks, such as ["2C 5C 9C AC", "3D 4D KD 8D"], not '
            f"{python_values.describe(given)}."
        )
    tricks = [read_cards(_cards_in(each), f"tricks[{n}]") for n, each in enumerate(given)]
    for number, trick in enumerate(tricks):
        if len(trick) != 4:
            raise PositionError(
                f"A finished trick has 4 cards, and tricks[{number}] has {len(trick)}. Give each "
                'as "2C 5C 9C AC", and the cards that are on the table now as `trick`.'
            )
    return tricks


def _cards_in(trick: object) -> object:
    """Return the cards of a trick, which may be a dict or a Trick taken from a view."""
    if isinstance(trick, Mapping):
        return trick.get("cards")
    return trick.cards if isinstance(trick, Trick) else trick


def read_voids(given: Mapping[int, Cards]) -> dict[int, set[int]]:
    """Return the numbers of each seat's void suits."""
    voids = {}
    for seat, suits in given.items():
        letters = re.findall(r"[^\s,]", "".join(suits)[:20].upper())
        if seat not in range(4) or not set(letters) <= set(cards.SUITS):
            raise PositionError(
                f'voids takes seats from 0 to 3 and letters of {cards.SUITS}, such as {{1: "CD"}}, '
                f"not {python_values.short_repr({seat: suits})}."
            )
        voids[seat] = set(map(cards.SUITS.index, letters))
    return voids


def winning_index(trick: Sequence[int]) -> int:
    names = [cards.NAMES[card] for card in trick]
    return names.index(winning_card(names))


def card_text(mask: int) -> str:
    return " ".join(cards.names_of(mask))
