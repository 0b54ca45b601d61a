"""Simulate races with known true scores, and compare with giving every candidate equal games.

A candidate's place in a game is either the one that the cards give everybody or, with the chance
that its play matters, one of its own. So two candidates differ in some games only, as real ones do.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import multiprocess
import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from arena.hearts.rules import Rules
from arena.stats.comparison import DEFAULT_MARGINS, Criterion
from arena.stats.game_results import Conditions
from arena.stats.outcomes import Floats
from arena.stats.race_elimination import RaceRule
from arena.stats.sequential import ALPHA
from benchmarks.verdicts import race

MARGIN = DEFAULT_MARGINS["score"]
_SCORES = np.array([3.0, 1.0, -1.0, -3.0])


@dataclass(frozen=True)
class Truth:
    scores: Floats
    """Each candidate's true mean. The first is the first bot named."""
    matters: float = 0.5
    """The chance that a candidate's play, and not the cards, decides its place."""
    usual: Floats | None = None
    """If given, each candidate's score in every game except rare ones that it loses outright."""

    def draw(self, rng: np.random.Generator, blocks: int) -> Floats:
        """Draw the scores of these blocks, by game and candidate."""
        shape = 4 * blocks, len(self.scores)
        if self.usual is not None:
            lost = rng.random(shape) < (self.usual - self.scores) / (self.usual + 3)
            return np.where(lost, -3.0, self.usual)
        # Skew the probabilities of the four places so that each candidate gets its true mean.
        lean = (self.scores - self.scores.mean()) / self.matters
        edges = (0.25 + np.outer(lean, _SCORES) / 20).cumsum(axis=1)
        assert (np.diff(edges, prepend=0) > 0).all()
        chance = rng.random(shape, dtype=np.float32)
        own = 3 - 2 * sum((chance > edges[:, place]).astype(np.int8) for place in range(3))
        dealt = rng.choice(_SCORES.astype(np.int8), (4 * blocks, 1))
        return np.where(rng.random(shape, dtype=np.float32) < self.matters, own, dealt) * 1.0

    def draw_rows(self, rng: np.random.Generator, blocks: range) -> Floats:
        """Draw what a race reads of `result_row`s on `score`, which is the candidate's place."""
        return (5 - self.draw(rng, len(blocks)))[..., None] / 2


class RaceSummary(NamedTuple):
    wrong: float
    """The share of races whose final leader trails the true best by more than the margin."""
    best_dropped: float
    undecided: float
    covered: float
    bias: float
    """The mean error of the confirmed gain."""
    games: float
    confirming: float
    undropped: float
    """The games that the same verdict takes if nobody drops out."""


def simulate(truth: Truth, runs: int) -> RaceSummary:
    rng, rows = np.random.default_rng(len(truth.scores)), []
    for _ in range(runs):
        rule = RaceRule(Criterion("score", MARGIN), Conditions(Rules()), len(truth.scores))
        ended = race(partial(truth.draw_rows, rng), rule)
        winner, blocks = ended.leader, rule.count_confirming_blocks(ended.blocks)
        gain = rule.estimate_gain("score", truth.draw_rows(rng, range(blocks))[:, [winner, 0]])
        true_gain = truth.scores[winner] - truth.scores[0]
        rows.append(
            (
                truth.scores.max() - truth.scores[winner] > MARGIN,
                int(truth.scores.argmax()) in ended.dropped,
                ended.verdict == "undecided",
                gain.low <= true_gain <= gain.high if winner else np.nan,
                gain.difference - true_gain,
                4 * (sum(ended.dropped.values()) + ended.blocks * len(ended.remaining)),
                8 * blocks,
                4 * ended.blocks * len(truth.scores),
            )
        )
    return RaceSummary(*np.nanmean(np.array(rows, dtype=float), axis=0))


def equal_shares(truth: Truth, behind: Floats, error: float) -> float:
    """Return the games needed, split equally, to pick a wrong winner with probability <= `error`.

    Wrong means that its `behind` exceeds the margin. Uses the normal approximation and true noise.
    """
    sample = truth.draw(np.random.default_rng(0), 5000)
    sample -= sample.mean(axis=0)
    noise = float(np.sqrt(sample.var(axis=1, ddof=1).mean()))
    levels = np.linspace(-8, 8, 801)[:, None]

    def wrong(games: float) -> float:
        own = levels + behind * np.sqrt(games) / noise
        under = norm.logcdf(own)
        on_top = norm.pdf(own) * np.exp(under.sum(axis=1, keepdims=True) - under)
        return float(np.trapezoid(on_top[:, behind > MARGIN].sum(axis=1), levels[:, 0]))

    games = brentq(lambda n: wrong(n) - error, 1e-3, 1e6) if wrong(1e-3) > error else 1
    return len(behind) * float(games)


def hardest(candidates: int) -> Floats:
    """Return true scores in which all others trail the best by just over the margin."""
    return np.append(np.full(candidates - 1, -1.01 * MARGIN), 0)


def _spread(width: float) -> Callable[[int], Truth]:
    return lambda n: Truth(np.linspace(-width, 0, n), matters=0.6)


def _bell(candidates: int) -> Truth:
    scores = norm.ppf((np.arange(candidates) + 0.5) / candidates)
    return Truth(0.4 * scores, matters=0.6)


TRUTHS: dict[str, Callable[[int], Truth]] = {
    "evenly spread over 2": _spread(1.99),
    "a bell with a deviation of 0.4": _bell,
    "evenly spread over 1": _spread(1),
    "evenly spread over 0.5": _spread(0.5),
    "one ahead by the margin": lambda n: Truth(hardest(n), matters=0.6),
    "the same, through rare disasters": lambda n: Truth(3 + hardest(n), usual=np.full(n, 3.0)),
    "the same, with rivals that usually look better": lambda n: Truth(
        2.5 + hardest(n), usual=np.append(np.full(n - 1, 3.0), 2.5)
    ),
}


def _describe(runs: int, name: str, candidates: int) -> str:
    truth = TRUTHS[name](candidates)
    result, behind = simulate(truth, runs), truth.scores.max() - truth.scores
    promised = equal_shares(truth, -hardest(candidates), ALPHA)
    oracle = equal_shares(truth, behind, max(result.wrong, 1 / runs))
    return (
        f"{name}, {candidates} candidates: wrong {result.wrong:.1%}, best dropped "
        f"{result.best_dropped:.1%}, undecided {result.undecided:.1%}; {result.games:,.0f} "
        f"games and {result.confirming:,.0f} to confirm, which covers {result.covered:.1%} "
        f"with a bias of {result.bias:+.3f}. Equal shares take "
        f"{result.undropped / result.games:.1f} times as many under the same rule, "
        f"{promised / result.games:.1f} times at a fixed length that promises 5%, and "
        f"{oracle / result.games:.1f} times if told the truth and the race's own error."
    )


def measure(scratch: Path, runs: int = 200) -> None:
    with multiprocess.Pool() as workers:
        cases = itertools.product(TRUTHS, (20, 60))
        print(*workers.starmap(partial(_describe, runs), cases, 1), sep="\n")
