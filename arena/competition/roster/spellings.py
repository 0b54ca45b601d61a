"""Give keys for a name, such that two spellings of one name have a key in common."""

import itertools
import re
import unicodedata

from arena.entries.entry import name_key

_MIN_LETTERS_FOR_TYPO = 6
_NICKNAME_LETTERS = 3
_MAX_WORDS = 8


def words_of(name: str) -> list[str]:
    """Split a name into words in lower case, without punctuation. `C++` and `C#` keep theirs."""
    words = (re.sub(r"[^\w+#]", "", word) for word in re.split(r"[\s,_]+", name_key(name)))
    return [word for word in words if word]


def same_letters(name: str) -> set[str]:
    """Return keys shared by `Jo O'Doe`, `O'Doe, Jo` and Canvas's `odoejo`."""
    return _rotations(words_of(name))


def similar(name: str) -> set[str]:
    """Return keys shared by names that may be one person's, and may as well be two people's.

    They may differ in accents, one letter, a middle name, a short first name or a number in
    brackets. `Team 1` and `Team 2` are not similar.
    """
    words = _plain_words(name)
    keys = _rotations(words)
    for key in [key for key in keys if len(key) >= _MIN_LETTERS_FOR_TYPO]:
        keys |= {key[:n] + key[n + 1 :] for n in range(len(key))}
    for word in words[1:]:
        first = words[0]
        keys |= {first + word, word + first, f"{first[:_NICKNAME_LETTERS]} {word}"}
    digits = "".join(filter(str.isdigit, "".join(words)))
    return {f"{key}/{digits}" for key in keys}


def run_together(name: str) -> str:
    return "".join(_plain_words(name))


def parts(name: str) -> set[str]:
    """Return shorter names, run together, that may stand for this one or be a part of it.

    For Jo Doe those are `jo`, `doe` and `jdoe`. For `hearts bot - Jo Doe`, one is `jodoe`.
    """
    words = _plain_words(name)
    pairs = map("".join, itertools.pairwise(words))
    return {*words, *pairs, words[0][0] + words[-1]} if len(words) > 1 else set()


def _plain_words(name: str) -> list[str]:
    """Return the words without accents, or a number in brackets. `Mueller` is like `Müller`."""
    plain = _without_accents(re.sub(r" \([^()]*\)$", "", name)).casefold()
    return words_of(re.sub(r"(?<=[aou])e", "", plain))[:_MAX_WORDS]


def _rotations(words: list[str]) -> set[str]:
    return {"".join(words[n:] + words[:n]) for n in range(len(words))}


def _without_accents(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
