"""Format cards for the terminal, and parse the cards that a person types."""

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


def format_card(card: str, width: int = 0) -> Text:
    return Text(f"{card[0].replace('T', '10')}{_SYMBOLS[card[1]]}".rjust(width), _COLOURS[card[1]])


def format_cards(cards: Iterable[str]) -> Text:
    return Text(" ").join(map(format_card, cards))


def echo_styled(*parts: str | Text) -> None:
    """Print one line. Strings are never markup, and colour goes only to a terminal."""
    line = Text.assemble(*(printable(part) if isinstance(part, str) else part for part in parts))
    # Sanitise styled text too, since it may come from somebody else's folder.
    line.plain = printable(line.plain)
    Console(soft_wrap=True).print(line)


def parse_cards(text: str, choices: Sequence[str]) -> list[str] | None:
    """Parse `qs`, `SQ`, `10h`, `queen of spades`, `qsahkh`, or an unambiguous rank or suit."""
    words = [_WORDS.get(word, word) for word in re.split(r"[\s,;]+", text.strip().lower()[:200])]
    symbols = "".join(words).upper().replace("10", "T").replace("\ufe0f", "")
    if len(symbols) == 1:
        matches = [card for card in choices if symbols in card or symbols == _SYMBOLS[card[1]]]
        return matches if len(matches) == 1 else None
    cards = []
    for start in range(0, len(symbols), 2):
        pair = symbols[start : start + 2]
        card = parse(pair[::-1]) if parse(pair) is None else parse(pair)
        if card is None:
            return None
        cards.append(NAMES[card])
    return cards or None
