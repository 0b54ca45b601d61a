"""Decide which pairs of bots share enough code, or enough unusual choices, to be listed.

Between two students, what most of the class has counts for nothing, since it is probably the
teacher's. docs/grades.md states the thresholds.
"""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from arena.stats.outcomes import Flags

MIN_UNUSUAL = 8
_MIN_CODE_SHARE, _MIN_SHARED_FINGERPRINTS = 0.5, 100
# A short bot of arena's or the teacher's is listed for an entry that has nearly all of it.
_WHOLE_COPY_SHARE, _MIN_WHOLE_COPY = 0.9, 50
# The fewer unusual choices two bots make, the more of them must agree.
_PLAY_THRESHOLDS = (MIN_UNUSUAL, 0.9), (20, 0.6)
# Two bots with less code than this may well agree by nature, whatever their rules are.
_SHORT_FINGERPRINTS = 150
_MIN_MAJORITY = 10


@dataclass(frozen=True)
class Bot:
    name: str
    fingerprints: frozenset[int]
    """Those of its code that no starter has."""
    imports: frozenset[str]
    """The built-in bots that it imports."""
    choices: npt.NDArray[np.str_]
    """Its card or pass in each position, or "" where it gave none."""
    unusual: Flags
    """For each position, whether simple rules fail to explain its choice."""


class Pair(NamedTuple):
    """A row of similar.csv."""

    a: str
    b: str
    code: float
    play: float
    why: str


def select(students: list[Bot], provided: list[Bot]) -> list[Pair]:
    """Return the pairs that are worth a look, the most alike first.

    The `provided` bots are the built-in ones and the teacher's own reference bots.
    """
    pairs = [_compare(a, b, is_provided=True) for a in students for b in provided]
    pairs += [_compare(a, b) for a, b in itertools.combinations(_without_common(students), 2)]
    return sorted((pair for pair in pairs if pair.why), key=_likeness, reverse=True)


def _likeness(pair: Pair) -> tuple[float, float]:
    play = 0 if math.isnan(pair.play) else pair.play
    return max(pair.code, play), min(pair.code, play)


def _compare(a: Bot, b: Bot, is_provided: bool = False) -> Pair:
    shared = len(a.fingerprints & b.fingerprints)
    code = shared / max(min(len(a.fingerprints), len(b.fingerprints)), 1)
    reasons = []
    if is_provided and b.name in a.imports:
        code, reasons = 1, ["imports it"]
    elif (shared >= _MIN_SHARED_FINGERPRINTS and code >= _MIN_CODE_SHARE) or (
        is_provided and shared >= max(_WHOLE_COPY_SHARE * len(b.fingerprints), _MIN_WHOLE_COPY)
    ):
        reasons = ["shares code"]
    answered, equal = (a.choices != "") & (b.choices != ""), a.choices == b.choices
    if _share_unusual_choices(a, b, answered, equal):
        reasons.append("makes the same unusual choices")
    play = round(float(equal[answered].mean()), 2) if answered.any() else math.nan
    return Pair(a.name, b.name, round(code, 2), play, "; ".join(reasons))


def _share_unusual_choices(a: Bot, b: Bot, answered: Flags, equal: Flags) -> bool:
    if max(len(a.fingerprints), len(b.fingerprints)) < _SHORT_FINGERPRINTS:
        return False
    fewest = min((bot.unusual & answered).sum() for bot in (a, b))
    agreed = equal[(a.unusual | b.unusual) & answered]
    return any(fewest >= least and agreed.mean() >= share for least, share in _PLAY_THRESHOLDS)


def _without_common(bots: list[Bot]) -> list[Bot]:
    """Return the bots without the code and the unusual choices that most of them have."""
    majority = max(len(bots) // 2 + 1, _MIN_MAJORITY)
    uses = Counter(each for bot in bots for each in bot.fingerprints)
    common = {each for each, number in uses.items() if number >= majority}
    choices = np.array([bot.choices for bot in bots])
    return [
        replace(
            bot,
            fingerprints=bot.fingerprints - common,
            unusual=bot.unusual & ((choices == bot.choices).sum(axis=0) < majority),
        )
        for bot in bots
    ]
