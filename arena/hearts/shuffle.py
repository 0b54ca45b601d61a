"""Derive everything random in a run from its seed. docs/shuffles.md states the method.

Stored runs are checked against these functions, so their results must never change. A new
method needs a new METHOD number.
"""

import functools
import hashlib
import json
import struct
from collections.abc import Iterable, Sequence
from typing import TypeVar

from arena.hearts.cards import BITS

METHOD = 1
_Item = TypeVar("_Item")


def _words(seed: str, label: str, count: int) -> tuple[int, ...]:
    key = hashlib.sha256(seed.encode()).digest()
    stream = hashlib.shake_256(key + f"arena/{METHOD}/{label}".encode()).digest(8 * count)
    return struct.unpack(f">{count}Q", stream)


def shuffled(items: Sequence[_Item], seed: str, label: str) -> list[_Item]:
    """Shuffle by Fisher-Yates. With 64-bit words, the modulo bias is below 2^-58 for a deck."""
    result = list(items)
    words = _words(seed, label, len(result))
    for last, word in zip(range(len(result) - 1, 0, -1), words, strict=False):
        other = word % (last + 1)
        result[last], result[other] = result[other], result[last]
    return result


# Cached: a worker deals the same shuffles several times, within a few dozen games.
@functools.lru_cache(256)
def hands(seed: str, block: int, deal: int) -> tuple[int, ...]:
    deck = shuffled(BITS, seed, f"deal/{block}/{deal}")
    return sum(deck[:13]), sum(deck[13:26]), sum(deck[26:39]), sum(deck[39:])


@functools.lru_cache(256)
def bot_seed(seed: str, block: int, seat: int) -> int:
    return _words(seed, f"bot/{block}/{seat}", 1)[0] >> 33


def next_seed(previous: str, secret: str, versions: Iterable[tuple[str, object]]) -> str:
    """Return a later stage's seed.

    It depends on each new version's hash and options, so nobody can know it before choosing those.
    """
    text = json.dumps([previous, secret, *versions], sort_keys=True)
    return hashlib.sha256(b"arena/stage/" + text.encode()).hexdigest()


def commitment(seed: str) -> str:
    """Return a hash to publish before the seed. The prefix separates it from the shuffles' key."""
    return hashlib.sha256(b"arena/commitment/" + seed.encode()).hexdigest()
