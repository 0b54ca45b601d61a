"""Simulate races with known true scores, and compare with giving every candidate equal games.

A candidate's place in a game is either the one that the cards give everybody or, with the chance
that its play matters, one of its own. So two candidates differ in some games only, as real ones do.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from arena.hearts.rules import Rules
from arena.stats.comparison import DEFAULT_MARGINS, metric_scale
from arena.stats.outcomes import Floats
from arena.stats.race_elimination import Elimination, count_confirming_blocks, estimate_gain
from arena.stats.sequential import ALPHA, BLOCKS_PER_LOOK

MARGIN, SCALE = DEFAULT_MARGINS["score"], metric_scale("score", Rules())
MAX_BLOCKS = 2400
_SCORES = np.array([3.0, 1.0, -1.0, -3.0])


@dataclass(frozen=True)
class Truth:
    scores: Floats
    """Each candidate's true mean. The first is the first bot named."""
    matters: float = 0.5
    """The chance that a candidate's play, and not the cards, decides its place."""
    usual: Floats | None = None
    """If given, each candidate's score in every block except rare ones that it loses outright."""

    def draw(self, rng: np.random.Generator, blocks: int) -> Floats:
        """Draw the mean of four games, by block and candidate."""
        shape = blocks, len(self.scores), 4
        if self.usual is not None:
            lost = rng.random(shape[:2]) < (self.usual - self.scores) / (self.usual + 3)
            return np.where(lost, -3.0, self.usual)
        # Skew the probabilities of the four places so that each candidate gets its true mean.
        lean = (self.scores - self.scores.mean()) / self.matters
        edges = (0.25 + np.outer(lean, _SCORES) / 20).cumsum(axis=1)
        assert (np.diff(edges, prepend=0) > 0).all()
        chance = rng.random(shape, dtype=np.float32)
        own = 3 - 2 * sum((chance > edges[:, [place]]).astype(np.int8) for place in range(3))
        dealt = rng.choice(_SCORES.astype(np.int8), (blocks, 1, 4))
        games = np.where(rng.random(shape, dtype=np.float32) < self.matters, own, dealt)
        return np.asarray(games.sum(axis=2) / 4)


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
        race = Elimination(len(truth.scores), SCALE, MARGIN)
        for results in _looks(truth, rng):
            race.look(results[:, race.remaining])
            if race.verdict != "undecided":
                break
        winner, blocks = race.leader, count_confirming_blocks(race.blocks)
        again = truth.draw(rng, blocks)
        gain = estimate_gain(again[:, winner] - again[:, 0], SCALE)
        true_gain = truth.scores[winner] - truth.scores[0]
        rows.append(
            (
                truth.scores.max() - truth.scores[winner] > MARGIN,
                int(truth.scores.argmax()) in race.dropped,
                race.verdict == "undecided",
                gain.low <= true_gain <= gain.high if winner else np.nan,
                gain.difference - true_gain,
                4 * (sum(race.dropped.values()) + race.blocks * len(race.remaining)),
                8 * blocks,
                4 * race.blocks * len(truth.scores),
            )
        )
    return RaceSummary(*np.nanmean(np.array(rows, dtype=float), axis=0))


def _looks(truth: Truth, rng: np.random.Generator) -> Iterator[Floats]:
    for _ in range(MAX_BLOCKS // 120):
        yield from truth.draw(rng, 120).reshape(-1, BLOCKS_PER_LOOK, len(truth.scores))


def equal_shares(truth: Truth, behind: Floats, error: float) -> float:
    """Return the games needed, split equally, to pick a wrong winner with probability <= `error`.

    Wrong means that its `behind` exceeds the margin. Uses the normal approximation and true noise.
    """
    sample = truth.draw(np.random.default_rng(0), 5000)
    sample -= sample.mean(axis=0)
    noise = float(np.sqrt(sample.var(axis=1, ddof=1).mean()))
    levels = np.linspace(-8, 8, 801)[:, None]

    def wrong(blocks: float) -> float:
        own = levels + behind * np.sqrt(blocks) / noise
        under = norm.logcdf(own)
        on_top = norm.pdf(own) * np.exp(under.sum(axis=1, keepdims=True) - under)
        return float(np.trapezoid(on_top[:, behind > MARGIN].sum(axis=1), levels[:, 0]))

    blocks = brentq(lambda n: wrong(n) - error, 1e-3, 1e6) if wrong(1e-3) > error else 1
    return 4 * len(behind) * float(blocks)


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


def measure(scratch: Path, runs: int = 500) -> None:
    for name, make in TRUTHS.items():
        for candidates in (20, 60):
            truth = make(candidates)
            result, behind = simulate(truth, runs), truth.scores.max() - truth.scores
            promised = equal_shares(truth, -hardest(candidates), ALPHA)
            oracle = equal_shares(truth, behind, max(result.wrong, 1 / runs))
            print(
                f"{name}, {candidates} candidates: wrong {result.wrong:.1%}, best dropped "
                f"{result.best_dropped:.1%}, undecided {result.undecided:.1%}; {result.games:,.0f} "
                f"games and {result.confirming:,.0f} to confirm, which covers {result.covered:.1%} "
                f"with a bias of {result.bias:+.3f}. Equal shares take "
                f"{result.undropped / result.games:.1f} times as many under the same rule, "
                f"{promised / result.games:.1f} times at a fixed length that promises 5%, and "
                f"{oracle / result.games:.1f} times if told the truth and the race's own error.",
                flush=True,
            )
