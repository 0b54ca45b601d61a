import pytest

from arena.cli.cards import parse_cards


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        *((text, ["QS"]) for text in ("qs", " Q S ", "sq", "Q♠", "queen of spades", "q", "spade")),
        *((text, ["TH"]) for text in ("10h", "th", "h10", "ten hearts", "10")),
        *((text, ["QS", "AH", "2C"]) for text in ("qs, ah, 2c", "qsah2c")),
        *((text, None) for text in ("h", "qx", "", "1s", "qs a")),
    ],
)
def test_cards_are_parsed_in_many_spellings(text, cards):
    assert parse_cards(text, ["2H", "TH", "QS"]) == cards
