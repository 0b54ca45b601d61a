"""The values that a race tries for each option, and the combinations that become its candidates."""

import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.config import python_values, yaml_tree
from arena.config.schema import Reader
from arena.hearts.shuffle import shuffled

MOST_CANDIDATES = 256
DEFAULT_CANDIDATES = 20
MOST_OPTIONS = 20
_ORDERS_TRIED = 30
_NUMBER = r"\s*([-+]?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,3})?)\s*"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}", re.ASCII)
_MISSPELT_RANGE = re.compile(rf"{_NUMBER}(\.\.\.?|-|:{_NUMBER}:){_NUMBER}|{_NUMBER}:|:{_NUMBER}")


@dataclass(frozen=True)
class Interval:
    low: float
    high: float

    def values(self, most: int) -> list[Any]:
        """Evenly spaced, with both ends. Nobody who writes 0:1 means just 0 and 1."""
        width = self.high - self.low
        whole = isinstance(width, int) and width > 1
        steps = min(most - 1, int(width)) if whole else most - 1
        digits = None if whole else 3 - math.floor(math.log10(width))
        inner = [round(self.low + width * step / steps, digits) for step in range(1, steps)]
        kind = int if whole else float
        return [kind(self.low), *inner, kind(self.high)]


Choices = Sequence[Any] | Interval


def choices_of(tries: Mapping[str, Sequence[Any] | str]) -> dict[str, Choices]:
    if len(tries) > MOST_OPTIONS:
        raise InputError(
            f"A race tries {MOST_OPTIONS} options at most. Fix the others with --option."
        )
    reader = Reader()
    typed = reader.typed(python_values.build_tree(tries, "tries"))
    reader.finish()
    return {
        key: _read(key, given) if isinstance(given, str) else typed[key]
        for key, given in tries.items()
    }


def _read(key: str, text: str) -> Choices:
    """`A,B,C` or `LOW:HIGH`, each value typed as in a config."""
    label = f"--try {one_line(key, 60)}"
    if ends := _RANGE.fullmatch(text):
        low, high = _typed(",".join(ends.groups()), label)
        if not 0 < high - low < 1e300:
            raise InputError(f"{label}: in LOW:HIGH, LOW must be less than HIGH, as in 0:12.")
        return Interval(low, high)
    if any(_RANGE.fullmatch(each) or _MISSPELT_RANGE.fullmatch(each) for each in text.split(",")):
        raise InputError(
            f"{label}: write a range as LOW:HIGH, such as 0:12, or else list the values, such as "
            "0,6,12. Put a value in quotes if it is meant as text."
        )
    return _typed(text, label)


def _typed(text: str, label: str) -> list[Any]:
    reader = Reader(label)
    values: list[Any] = reader.typed(yaml_tree.parse(f"[{text}]".encode(errors="replace"), label))
    reader.finish()
    return values


def combinations(
    bots: int, tries: Mapping[str, Choices], wanted: int | None
) -> list[tuple[int, dict[str, Any]]]:
    """Each a bot's number with its options: all that there are, or as many as are `wanted`.

    They do not hang on the seed, so the same command finds the same candidates when it resumes.
    """
    if wanted is not None and not tries:
        raise InputError(
            "--candidates chooses among the values of --try. Add --try, or leave it out."
        )
    if wanted is not None and not 2 <= wanted <= MOST_CANDIDATES:
        raise InputError(
            f"The number of candidates must be from 2 to {MOST_CANDIDATES}, not {wanted}."
        )
    if any(isinstance(each, Interval) for each in tries.values()):
        wanted = wanted or DEFAULT_CANDIDATES
    values = [_values(key, choices, wanted or 0) for key, choices in tries.items()]
    sizes = [bots, *map(len, values)]
    if (total := math.prod(sizes)) < 2:
        raise InputError(
            "A race needs two candidates or more. Name several bots, or try several values of an "
            "option, as in --try risk=0.2,0.5,0.8."
        )
    if not wanted and total > MOST_CANDIDATES:
        way_out = "Race a sample with --candidates 60." if tries else "Split the race."
        raise InputError(f"That is more than the limit of {MOST_CANDIDATES} candidates. {way_out}")
    if wanted and wanted < total:
        chosen = sorted(itertools.islice(_spread(sizes, wanted), wanted))
    else:
        chosen = list(itertools.product(*map(range, sizes)))
    return [
        (bot, {key: each[pick] for key, each, pick in zip(tries, values, picks, strict=True)})
        for bot, *picks in chosen
    ]


def _values(key: str, choices: Choices, most: int) -> list[Any]:
    values = choices.values(most) if isinstance(choices, Interval) else choices
    if not values:
        raise InputError(f"--try {one_line(key, 60)} has no values. Give some, such as 0,6,12.")
    return list({json.dumps(value): value for value in values}.values())


def _spread(sizes: Sequence[int], wanted: int) -> Iterator[tuple[int, ...]]:
    """Latin hypercubes, in which each option's values come equally often. None comes twice."""
    seen = set()
    for attempt in itertools.count():
        columns: list[list[int]] = []
        for size in sizes:
            orders = (
                shuffled(
                    _evenly(size, wanted, attempt), "candidates", f"{attempt}/{len(columns)}/{n}"
                )
                for n in range(_ORDERS_TRIED)
            )
            columns.append(min(orders, key=partial(_entanglement, others=columns)))
        for picks in zip(*columns, strict=True):
            if picks not in seen:
                seen.add(picks)
                yield picks


def _entanglement(column: list[int], others: list[list[int]]) -> int:
    """Least where low and high values of one option go equally with those of each other one.

    Otherwise an option's effect could not be told from another's, and a good pair might be missed.
    """

    def bands(picks: list[int]) -> list[int]:
        size, number = max(picks) + 1, max(2, math.isqrt(len(picks)))
        return [pick * number // size for pick in picks]

    own = bands(column)
    pairs = (Counter(zip(own, bands(other), strict=True)) for other in others)
    return sum(times**2 for counts in pairs for times in counts.values())


def _evenly(size: int, wanted: int, attempt: int) -> list[int]:
    """Each attempt begins one further on, so that in time all values come up."""
    return [(number * size // wanted + attempt) % size for number in range(wanted)]
