"""Cards as people see and type them."""

import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from arena.common.text import printable
from arena.hearts.cards import NAMES, SUIT_WORDS, parse

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_COLOURS = {"C": "green", "D": "yellow", "H": "red", "S": "blue"}
_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace".split()
_WORDS = (
    dict(zip(_RANK_WORDS, "23456789TJQKA", strict=True))
    | dict(zip(SUIT_WORDS, "CDHS", strict=True))
    | {word[:-1]: word[0].upper() for word in SUIT_WORDS}
    | {"of": ""}
)


def face(card: str, width: int = 0) -> Text:
    return Text(f"{card[0].replace('T', '10')}{_SYMBOLS[card[1]]}".rjust(width), _COLOURS[card[1]])


def faces(cards: Iterable[str]) -> Text:
    return Text(" ").join(map(face, cards))


def draw(*parts: str | Text) -> None:
    """One line. Plain text stays text; colour goes only to a terminal that wants it."""
    line = Text.assemble(*(printable(part) if isinstance(part, str) else part for part in parts))
    # Styled text may come from a folder that somebody else made.
    line.plain = printable(line.plain)
    Console(soft_wrap=True).print(line)


def typed(text: str, choices: Sequence[str]) -> list[str] | None:
    """Reads `qs`, `SQ`, `10h`, `queen of spades`, `qsahkh`, or half a card that only one fits."""
    words = [_WORDS.get(word, word) for word in re.split(r"[\s,;]+", text.strip().lower()[:200])]
    signs = "".join(words).upper().replace("10", "T").replace("\ufe0f", "")
    if len(signs) == 1:
        fitting = [card for card in choices if signs in card or signs == _SYMBOLS[card[1]]]
        return fitting if len(fitting) == 1 else None
    cards = []
    for start in range(0, len(signs), 2):
        pair = signs[start : start + 2]
        card = parse(pair[::-1]) if parse(pair) is None else parse(pair)
        if card is None:
            return None
        cards.append(NAMES[card])
    return cards or None
