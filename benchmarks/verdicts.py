"""Measure the games to a verdict and the error rates of `compare` and `race`, with real bots.

Each bot plays real games once. A simulated comparison or race draws from those, and goes through
arena's own rule. The truth is the difference over all the games. "Before" is the rule that stored
runs of earlier releases keep. It draws whole blocks, since their games shared their shuffles.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import multiprocess
import numpy as np
from scipy.stats import gmean, norm

from arena.runs.kinds.comparison import DEFAULT_MAX_GAMES
from arena.stats import sequential
from arena.stats.comparison import (
    DEFAULT_MARGINS,
    GAMES_PER_BLOCK,
    Criterion,
    PairedComparison,
    choose_bets,
)
from arena.stats.legacy_verdicts import BlockComparison, BlockRaceRule
from arena.stats.outcomes import METRICS, Floats
from arena.stats.race_elimination import Elimination, RaceRule
from benchmarks.game_pools import Games, Pool, flawed_bots

MAX_BLOCKS = DEFAULT_MAX_GAMES // GAMES_PER_BLOCK
POWER = 0.9
FIXED_PAIRS: dict[str, Any] = {
    "random": {"path": "random"},
    "duck": {"path": "duck"},
    "void_bonus 0": {"path": "heuristic", "options": {"void_bonus": 0}},
    "moon_alarm 4": {"path": "heuristic", "options": {"moon_alarm": 4}},
    "high_heart 12": {"path": "heuristic", "options": {"high_heart": 12}},
}
"""The bots whose comparisons with `heuristic` the targets are for."""
FLAWS = {
    "one move in 8 is random": ("move", 1 / 8),
    "one move in 20 is random": ("move", 1 / 20),
    "half of the games are random": ("game", 0.5),
    "one game in 30 is random": ("game", 1 / 30),
    "gives up when far behind": ("totals", 1),
    "forfeits one game in 60": ("forfeit", 1 / 60),
    "passes badly across": ("direction", 1),
    "one deal in 1000 is random": ("deal", 0.001),
}
FORFEITER = "always forfeits"


class Summary(NamedTuple):
    games: float
    """The mean games to a verdict."""
    games_for_most: float
    """The games by which the share POWER of runs have their verdict."""
    wrong: float
    covered: float
    """The share of runs whose interval held the truth at every look."""


def compare(pool: Pool, criterion: Criterion, runs: int, before: bool = False) -> Summary:
    rng, (metric, margin) = np.random.default_rng(0), (criterion.metric, criterion.margin)
    truth, ends = round(pool.truth(metric), 9), []
    wrong = {"better": truth <= 0, "worse": truth >= 0, "equivalent": abs(truth) > margin - 1e-8}
    for _ in range(runs):
        paired = (BlockComparison if before else PairedComparison)(criterion, pool.conditions)
        verdict, blocks = "undecided", 0
        while verdict == "undecided" and blocks < MAX_BLOCKS:
            paired.add_rows(pool.draw(rng, range(blocks, min(2 * blocks + 24, MAX_BLOCKS)), before))
            verdict, blocks = paired.decision()
        covered = math.nan if before else _always_holds(paired, blocks, truth)
        ends.append((GAMES_PER_BLOCK * blocks, wrong.get(verdict, False), covered))
    games, errors, held = np.array(ends).T
    return Summary(games.mean(), float(np.quantile(games, POWER)), errors.mean(), held.mean())


def _always_holds(paired: PairedComparison, blocks: int, truth: float) -> bool:
    metric, margin = paired.criterion.metric, paired.criterion.margin
    bets, differences = choose_bets(paired.criterion), paired.differences(metric, blocks)
    for (leads, losses, _), mean in ((differences, truth), (differences.swapped(), -truth)):
        looks = bets.log_returns(leads, losses, mean).cumsum(axis=0)[3::4]
        if bets.log_wealth(looks).max() > bets.log_threshold(mean, margin):
            return False
    return True


def worst_errors(pool: Pool, metric: str, runs: int) -> tuple[float, float]:
    """Return the most wrong verdicts and the least coverage, of three cases.

    They are the default margin, a margin that equals the true difference, and an exact tie.
    """
    default = Criterion(metric, DEFAULT_MARGINS[metric])
    at_margin = Criterion(metric, abs(pool.truth(metric)))
    cases = (pool, default), (pool, at_margin), (replace(pool, tied=True), default)
    results = [compare(*case, runs) for case in cases]
    return max(each.wrong for each in results), min(each.covered for each in results)


def good_forecasts(pool: Pool, criterion: Criterion, blocks: int, runs: int) -> float:
    """Return the share of forecasts after these blocks that are within a factor of two."""
    rng, ratios = np.random.default_rng(0), []
    for _ in range(runs):
        paired = PairedComparison(criterion, pool.conditions)
        paired.add_rows(pool.draw(rng, range(blocks)))
        if forecast := paired.games_needed():
            while paired.decision()[0] == "undecided" and paired.blocks < MAX_BLOCKS:
                paired.add_rows(pool.draw(rng, range(paired.blocks, 2 * paired.blocks)))
            ratios.append(forecast / (GAMES_PER_BLOCK * (paired.decision()[1] - blocks)))
    return float(np.mean(abs(np.log2(ratios)) <= 1))


def race(draw: Callable[[range], Floats], rule: RaceRule) -> Elimination:
    """Run one race on the blocks that `draw` gives."""
    state = Elimination(rule)
    while state.verdict == "undecided" and state.blocks < MAX_BLOCKS:
        blocks = range(state.blocks, state.blocks + rule.blocks_per_look)
        state.look(draw(blocks)[:, state.remaining])
    return state


def race_two(pool: Pool, metric: str, runs: int, before: bool = False) -> tuple[float, float]:
    """Return a race's mean games, and how often it drops the better bot or ends far from it."""
    rng, truth, margin = np.random.default_rng(0), pool.truth(metric), DEFAULT_MARGINS[metric]
    rule = partial(
        BlockRaceRule if before else RaceRule, Criterion(metric, margin), pool.conditions, 2
    )
    ends = [race(partial(pool.draw, rng, shared=before), rule()) for _ in range(runs)]
    best = int(truth < 0)
    wrong = [best in e.dropped or (e.leader != best and abs(truth) > margin) for e in ends]
    return GAMES_PER_BLOCK * float(np.mean([e.blocks for e in ends])), float(np.mean(wrong))


def race_against_forfeiters(pool: Pool, forfeited: Floats, rivals: int, runs: int) -> float:
    """Return how often the pool's second bot drops out behind copies of the first.

    Those play better, and forfeit just often enough to be no better, each in games of its own.
    """
    rng, rate = np.random.default_rng(0), pool.with_forfeits(forfeited, 0).forfeit_rate

    def draw(blocks: range) -> Floats:
        rows = pool.draw(rng, blocks)[:, [1] + [0] * rivals]
        lost = (rng.random(rows.shape[:2]) < rate) & (np.arange(rivals + 1) > 0)
        rows[lost] = rng.choice(forfeited[:, 0], lost.sum())
        return rows

    rule = partial(
        RaceRule, Criterion("points", DEFAULT_MARGINS["points"]), pool.conditions, rivals + 1
    )
    return float(np.mean([0 in race(draw, rule()).dropped for _ in range(runs)]))


def fixed_length(pool: Pool, metric: str) -> float:
    """Return the games after which a normal 95% interval gives a verdict with the chance POWER."""
    gap, margin = abs(pool.truth(metric)), DEFAULT_MARGINS[metric]
    pairs = 4 * np.arange(1, 20_000)
    error = max(pool.leads(metric).std(), 1e-9) / np.sqrt(pairs)
    reach = norm.ppf(0.975) * error
    inner = np.clip(margin - reach, 0, reach)
    undecided = sum(np.ptp(norm.cdf([s * inner, s * reach], gap, error), axis=0) for s in (1, -1))
    return 2 * float(pairs[np.argmax(undecided <= 1 - POWER)])


def forfeit_points(games: Games, rival: str) -> float:
    """Return the points that a forfeit at the start loses to this bot, over the whole game."""
    forfeited, played = games.paired(FORFEITER, rival).rows[:, :, 4].mean(axis=0)
    return float(forfeited - played)


def fewest_possible(pool: Pool, cost: float) -> float:
    """Return a lower bound on the games to any verdict on points, for any method.

    A bot that forfeits now and then looks the same until it does. So the games must be enough to
    show a forfeit in 95% of runs, at the rate that would make the verdict wrong. Each loses `cost`.
    """
    gap, margin = abs(pool.truth("points")), DEFAULT_MARGINS["points"]
    distance = max(gap, margin - gap) * pool.rows[:, 0, 5].mean()
    return float(2 * math.log(sequential.ALPHA) / math.log(cost / (cost + distance)))


def worst_forfeiters(games: Games, worse_bots: Sequence[str]) -> Iterator[tuple[str, Pool]]:
    """Yield bots whose forfeits at the start put them exactly where a verdict would be wrong."""
    margin, forfeited = DEFAULT_MARGINS["points"], games.paired(FORFEITER).rows
    yield (
        "heuristic, a margin behind itself",
        games.paired("heuristic").with_forfeits(forfeited, -margin),
    )
    forfeited, itself = games.paired(FORFEITER, "random").rows, games.paired("random", "random")
    yield "random, a margin behind itself", itself.with_forfeits(forfeited, -margin)
    for name in worse_bots:
        forfeited = games.paired(FORFEITER, name).rows
        yield (
            f"heuristic, level with {name}",
            games.paired("heuristic", name).with_forfeits(forfeited, 0),
        )


def _measure_pair(
    metric: str, runs: int, name: str, paired: Pool, whole: Pool
) -> tuple[str, float, float]:
    """Return a line of figures, and the speed-ups of `compare` and `race`."""
    criterion = Criterion(metric, DEFAULT_MARGINS[metric])
    before, now = (compare(paired, criterion, runs, old) for old in (True, False))
    (raced_before, _), (raced, lost) = (
        race_two(whole, metric, runs // 8, o) for o in (True, False)
    )
    # A bot that forfeits comes closest to the limit on points, so that needs more runs.
    closest = metric == "points" and name.startswith("forfeits")
    wrong, covered = worst_errors(paired, metric, runs * (5 if closest else 1))
    quarter = math.ceil(now.games / GAMES_PER_BLOCK / 4)
    forecasts = good_forecasts(paired, criterion, quarter, runs // 8)
    line = (
        f"{name:<30}{paired.truth(metric):+7.3f}  compare {before.games:6,.0f} > "
        f"{now.games:6,.0f}, nine in ten by {now.games_for_most:6,.0f}, fixed length "
        f"{fixed_length(paired, metric):6,.0f}, wrong {wrong:.1%}, covered {covered:.1%}, "
        f"good forecasts {forecasts:.0%}; race {raced_before:6,.0f} > {raced:6,.0f}, "
        f"wrong {lost:.1%}"
    )
    return line, before.games / now.games, raced_before / raced


def _measure_pairs(games: Games, runs: int) -> None:
    names = [*FIXED_PAIRS, *FLAWS]
    pools = [(name, games.paired(name), games.whole(name, "heuristic")) for name in names]
    for metric in reversed(METRICS):
        with multiprocess.Pool() as workers:
            results = workers.starmap(partial(_measure_pair, metric, runs), pools, 1)
        lines, *ratios = zip(*results, strict=True)
        compared, raced = (gmean(each[: len(FIXED_PAIRS)]) for each in ratios)
        print(f"\nOn {metric}, against heuristic. Games before > now:", *lines, sep="\n")
        print(f"The fixed pairs: compare {compared:.2f} times fewer, race {raced:.2f}", flush=True)


def _measure_forfeiters(games: Games, worse_bots: Sequence[str], runs: int) -> None:
    criterion = Criterion("points", DEFAULT_MARGINS["points"])
    for name, pool in worst_forfeiters(games, worse_bots):
        before, now = compare(pool, criterion, runs // 5, True), compare(pool, criterion, runs)
        print(
            f"{name:<48} forfeits {pool.forfeit_rate:5.1%}: wrong {before.wrong:.1%} > "
            f"{now.wrong:.1%}, covered {now.covered:.1%}",
            flush=True,
        )
    for name in ("heuristic", "duck", "random"):
        points, deals = games.paired(name, name).rows[:, 0, 4:].mean(axis=0)
        assumed = games.conditions.forfeit_cost(np.array(points / deals), np.array(deals))
        print(
            f"Against {name}, a forfeit costs {forfeit_points(games, name) / deals:.1f} points a "
            f"deal, and the test assumes {assumed:.1f}."
        )


def measure(scratch: Path, games_each: int = 9600, runs: int = 2000) -> None:
    flawed = flawed_bots(scratch / "flawed", FLAWS | {FORFEITER: ("forfeit", 1)})
    forfeiter = {FORFEITER: flawed.pop(FORFEITER)}
    games = Games(scratch / "games", FIXED_PAIRS | flawed, games_each)
    _measure_pairs(games, runs)

    # A forfeit starts a new process, which is slow, so these runs are shorter.
    worse = ["one move in 20 is random", "one move in 8 is random", "duck"]
    bots = {name: FIXED_PAIRS[name] for name in ("duck", "random")} | forfeiter
    usual = Games(scratch / "usual", bots | {n: flawed[n] for n in worse[:2]}, games_each // 4)
    weak = Games(scratch / "weak", bots, games_each // 4, field=["random"] * 3)
    for field, played, rivals in (("the default field", usual, worse), ("random", weak, ["duck"])):
        print(f"\nWith forfeits at the start, against {field}:")
        _measure_forfeiters(played, rivals, 5 * runs)

    costs = [forfeit_points(usual, n if n in bots else "heuristic") for n in FIXED_PAIRS]
    fewest = map(fewest_possible, map(games.paired, FIXED_PAIRS), costs)
    print("\nThe fewest games that any method needs for the fixed pairs:", *map(round, fewest))
    pool, forfeited = usual.whole("heuristic", worse[1]), usual.whole(FORFEITER, worse[1]).rows
    dropped = race_against_forfeiters(pool, forfeited, 19, runs // 4)
    print(f"A race drops a bot that is level with 19 rivals who forfeit: {dropped:.1%}")
