"""Parse the values that a race tries for each option, and combine them into candidates."""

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
from arena.config.value_reader import to_json
from arena.hearts.shuffle import shuffled

MAX_CANDIDATES = 256
DEFAULT_CANDIDATES = 20
MAX_OPTIONS = 20
_ORDERS_TRIED = 30
_NUMBER = r"\s*([-+]?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,3})?)\s*"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}", re.ASCII)
_MALFORMED_RANGE = re.compile(rf"{_NUMBER}(\.\.\.?|-|:{_NUMBER}:){_NUMBER}|{_NUMBER}:|:{_NUMBER}")


@dataclass(frozen=True)
class Interval:
    low: float
    high: float

    def values(self, max_count: int) -> list[Any]:
        """Return evenly spaced values, with both ends. 0:1 gives fractions, not just 0 and 1."""
        width = self.high - self.low
        whole = isinstance(width, int) and width > 1
        steps = min(max_count - 1, int(width)) if whole else max_count - 1
        digits = None if whole else 3 - math.floor(math.log10(width))
        inner = [round(self.low + width * step / steps, digits) for step in range(1, steps)]
        kind = int if whole else float
        return [kind(self.low), *inner, kind(self.high)]


Choices = Sequence[Any] | Interval


def parse_choices(tries: Mapping[str, Sequence[Any] | str]) -> dict[str, Choices]:
    if len(tries) > MAX_OPTIONS:
        raise InputError(
            f"A race tries {MAX_OPTIONS} options at most. Fix the others with --option."
        )
    typed = to_json(python_values.build_tree(tries, "tries"))
    return {
        key: _parse_choices(key, given) if isinstance(given, str) else typed[key]
        for key, given in tries.items()
    }


def _parse_choices(key: str, text: str) -> Choices:
    """Parse `A,B,C` or `LOW:HIGH`. Each value's type is inferred as in a config."""
    label = f"--try {one_line(key, 60)}"
    if ends := _RANGE.fullmatch(text):
        low, high = _parse_values(",".join(ends.groups()), label)
        if not 0 < high - low < 1e300:
            raise InputError(f"{label}: in LOW:HIGH, LOW must be less than HIGH, as in 0:12.")
        return Interval(low, high)
    if any(_RANGE.fullmatch(each) or _MALFORMED_RANGE.fullmatch(each) for each in text.split(",")):
        raise InputError(
            f"{label}: write a range as LOW:HIGH, such as 0:12, or else list the values, such as "
            "0,6,12. Put a value in quotes if it is meant as text."
        )
    return _parse_values(text, label)


def _parse_values(text: str, label: str) -> list[Any]:
    return list(to_json(yaml_tree.parse(f"[{text}]".encode(errors="replace"), label), label))


def combinations(
    bots: int, tries: Mapping[str, Choices], wanted: int | None
) -> list[tuple[int, dict[str, Any]]]:
    """Return each candidate's bot number and options: all of them, or a sample of `wanted`.

    They do not depend on the seed, so the same command finds the same candidates when it resumes.
    """
    if wanted is not None and not tries:
        raise InputError(
            "--candidates chooses among the values of --try. Add --try, or leave it out."
        )
    if wanted is not None and not 2 <= wanted <= MAX_CANDIDATES:
        raise InputError(
            f"The number of candidates must be from 2 to {MAX_CANDIDATES}, not {wanted}."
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
    if not wanted and total > MAX_CANDIDATES:
        advice = "Race a sample with --candidates 60." if tries else "Split the race."
        raise InputError(f"That is more than the limit of {MAX_CANDIDATES} candidates. {advice}")
    if wanted and wanted < total:
        chosen = sorted(itertools.islice(_sample_hypercubes(sizes, wanted), wanted))
    else:
        chosen = list(itertools.product(*map(range, sizes)))
    return [
        (bot, {key: each[pick] for key, each, pick in zip(tries, values, picks, strict=True)})
        for bot, *picks in chosen
    ]


def _values(key: str, choices: Choices, max_count: int) -> list[Any]:
    values = choices.values(max_count) if isinstance(choices, Interval) else choices
    if not values:
        raise InputError(f"--try {one_line(key, 60)} has no values. Give some, such as 0,6,12.")
    return list({json.dumps(value): value for value in values}.values())


def _sample_hypercubes(sizes: Sequence[int], wanted: int) -> Iterator[tuple[int, ...]]:
    """Yield distinct points of Latin hypercubes, in which each option's values come equally often.

    This does not use `scipy.stats.qmc`: the sample is part of the stored format, since a race must
    find its candidates again to resume, and SciPy does not promise the same sample in each version.
    """
    seen = set()
    for attempt in itertools.count():
        columns: list[list[int]] = []
        for size in sizes:
            # Each attempt shifts the evenly spaced indices by one, so all values come up.
            indices = [(number * size // wanted + attempt) % size for number in range(wanted)]
            key = f"{attempt}/{len(columns)}"
            orders = (shuffled(indices, "candidates", f"{key}/{n}") for n in range(_ORDERS_TRIED))
            columns.append(min(orders, key=partial(_confounding, others=columns)))
        for picks in zip(*columns, strict=True):
            if picks not in seen:
                seen.add(picks)
                yield picks


def _confounding(column: list[int], others: list[list[int]]) -> int:
    """Score how unevenly one option's low and high values pair with those of each other option.

    With a high score, two options' effects can't be separated, and a good pair may be missed.
    """

    def bands(picks: list[int]) -> list[int]:
        size, number = max(picks) + 1, max(2, math.isqrt(len(picks)))
        return [pick * number // size for pick in picks]

    own = bands(column)
    pairs = (Counter(zip(own, bands(other), strict=True)) for other in others)
    return sum(times**2 for counts in pairs for times in counts.values())
