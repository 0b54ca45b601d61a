"""Generate the tricks that lead to a position, by simulated annealing.

A deal is a grid with one row per seat and one column per trick. The cards that the test specifies
are fixed. The others are swapped at random, favouring improvements, until the deal satisfies the
rules and all of the test's constraints. Of such deals, the one with the fewest discards and points
is kept, so that a bot infers as little as possible from the generated tricks.
"""

import math
import random
from collections import Counter, defaultdict
from typing import NamedTuple

from arena.hearts.cards import (
    BITS,
    CLUBS,
    JACK_OF_DIAMONDS,
    POINT_CARDS,
    QUEEN_OF_SPADES,
    SUIT_MASKS,
    cards_of,
    mask_of,
)
from arena.hearts.deal import Deal
from arena.testing.position_spec import PositionSpec

Grid = list[list[int]]

RULES = "the rules"
_MAX_IDLE_SWAPS = 600
_SWAPS_PER_REWEIGHT, _SWAPS_PER_RESTART = 100, 6000
_WARM, _COLD = 2.0, 0.6
_VIOLATION_WEIGHT = 10
_BIG_CARD_COST, _MOON_COST = 12, 4


class Fit(NamedTuple):
    violations: dict[str, float]
    """The size of each constraint violation, by the name of the argument that it violates."""
    activity: int
    """A score for the discards and points in the made-up tricks. Lower is better."""
    deal: Deal


def search(spec: PositionSpec, swaps: int) -> tuple[Grid, Fit]:
    """Return the lowest-activity deal found. It has violations if `swaps` swaps found no fit."""
    annealer = _Annealer(spec)
    for swap in range(swaps):
        if not annealer.fit.violations:
            break
        if swap and swap % _SWAPS_PER_RESTART == 0:
            annealer.restart()
        annealer.step(minimize_activity=swap < _MAX_IDLE_SWAPS)
        # Raise the weight of a persistent violation, until fixing it is worth causing another.
        if swap % _SWAPS_PER_REWEIGHT == 0:
            for name, weight in annealer.weights.items():
                stays = name in annealer.fit.violations
                annealer.weights[name] = weight + 1 if stays else max(_VIOLATION_WEIGHT, weight - 1)
    best, idle = annealer.snapshot(), 0
    while not best[1].violations and best[1].activity and idle < _MAX_IDLE_SWAPS:
        annealer.step(minimize_activity=True)
        idle += 1
        if not annealer.fit.violations and annealer.fit.activity < best[1].activity:
            best, idle = annealer.snapshot(), 0
    return best


class _Annealer:
    def __init__(self, spec: PositionSpec) -> None:
        self._spec, self._rng = spec, random.Random(0)
        self._grid, self._past, self._future = _fill_grid(spec)
        self.fit = evaluate(spec, self._grid)
        self.weights: dict[str, int] = defaultdict(lambda: _VIOLATION_WEIGHT)

    def snapshot(self) -> tuple[Grid, Fit]:
        return [row.copy() for row in self._grid], self.fit

    def restart(self) -> None:
        for _ in range(200):
            _exchange(self._grid, _choose_swap(self._rng, self._past, self._future))
        self.fit = evaluate(self._spec, self._grid)
        self.weights.clear()

    def step(self, minimize_activity: bool) -> None:
        """Try a swap, and keep it if the cost does not rise, or else with some probability.

        With `minimize_activity`, activity counts as a cost too.
        """

        def cost(fit: Fit) -> float:
            wrong = sum(self.weights[name] * gap for name, gap in fit.violations.items())
            return wrong + minimize_activity * fit.activity

        pairs = _choose_swap(self._rng, self._past, self._future)
        _exchange(self._grid, pairs)
        fit = evaluate(self._spec, self._grid)
        increase = cost(fit) - cost(self.fit)
        temperature = _COLD if minimize_activity else _WARM
        if increase <= 0 or self._rng.random() < math.exp(-increase / temperature):
            self.fit = fit
        else:
            _exchange(self._grid, pairs)


def initial_grid(spec: PositionSpec) -> Grid:
    """Return the grid of the author's cards, with -1 in the free cells."""
    grid = [[-1] * 13 for _ in range(4)]
    grid[spec.seat][spec.finished :] = cards_of(spec.hand)
    for number, trick in spec.tricks.items():
        for seat, card in trick.plays:
            grid[seat][number] = card
    return grid


def evaluate(spec: PositionSpec, grid: Grid) -> Fit:
    """Play the grid up to the author's turn, and measure how well it fits the spec."""
    held = [mask_of(row) for row in grid]
    deal, finished = Deal(held, spec.rules), spec.finished
    wrong, activity, made_up = 0.0, 0, 0
    failed: list[list[int]] = [[], [], [], []]
    for number in range(finished + 1):
        given = spec.tricks.get(number)
        if given and deal.leader != given.leader:
            wrong += 1
            deal.turn = deal.leader = given.leader
        for _ in given.cards if given else range(4):
            seat, led, legal = deal.turn, deal.led, deal.legal()
            card = grid[seat][number]
            if not legal & BITS[card]:
                wrong += 0.7 + 0.3 * min(legal.bit_count(), 4)
            if led and not led & BITS[card]:
                failed[seat].append(SUIT_MASKS.index(led))
                activity += not given
            if not given:
                made_up |= BITS[card]
            deal.play(card)
    left = sum(deal.hands)
    violations = {
        RULES: wrong,
        "gone": (spec.gone & left).bit_count(),
        "unseen": (spec.unseen & ~left).bit_count(),
        "passed": (spec.passed & ~held[spec.receiver]).bit_count(),
        "received": (spec.received & ~held[spec.seat]).bit_count(),
        "voids": sum(_void_gap(suits, failed[s], deal.hands[s]) for s, suits in spec.voids.items()),
        "hearts_broken": spec.hearts_broken not in (None, deal.broken),
        "points": sum(
            0.4 * min(abs(gap := want - has), 2 + abs(abs(gap) - 13))
            for want, has in zip(spec.points or (), deal.points, strict=False)
        ),
    }
    if spec.points is None:
        activity += _scoring_activity(spec, deal, made_up & ~spec.gone)
    return Fit({name: gap for name, gap in violations.items() if gap}, activity, deal)


def _void_gap(wanted: set[int], failed: list[int], hand: int) -> float:
    """Return how far a seat is from having the `wanted` voids. A shorter suit counts as closer."""
    unshown = sum(1 + 0.3 * (hand & SUIT_MASKS[suit]).bit_count() for suit in wanted - {*failed})
    return unshown + sum(suit not in wanted for suit in failed)


def _scoring_activity(spec: PositionSpec, deal: Deal, made_up: int) -> int:
    big = QUEEN_OF_SPADES | (JACK_OF_DIAMONDS if spec.rules.jack_of_diamonds else 0)
    points = (made_up & POINT_CARDS).bit_count()
    takers = sum(bool(taken & POINT_CARDS) for taken in deal.taken)
    looks_like_a_moon = points > 2 and takers == 1
    return points + _BIG_CARD_COST * (made_up & big).bit_count() + _MOON_COST * looks_like_a_moon


_Cell = tuple[int, int]


def _fill_grid(spec: PositionSpec) -> tuple[Grid, list[_Cell], list[_Cell]]:
    """Return a grid whose tricks are of one suit where possible, and its free cells."""
    grid = initial_grid(spec)
    future = [(s, n) for s in range(4) for n in range(spec.finished, 13) if grid[s][n] < 0]
    keep_unplayed = POINT_CARDS | spec.unseen
    pool = cards_of(sum(SUIT_MASKS) & ~spec.hand & ~spec.played)
    pool.sort(key=lambda card: (not spec.gone & BITS[card], bool(keep_unplayed & BITS[card])))
    for number in spec.missing:
        spare = Counter(card // 13 for card in pool if not keep_unplayed & BITS[card])
        suit = SUIT_MASKS[max(range(4), key=spare.__getitem__)] if number else CLUBS
        trick = sorted(pool, key=lambda c: (bool(keep_unplayed & BITS[c]), not suit & BITS[c]))[:4]
        for seat, card in enumerate(trick):
            grid[(seat + number) % 4][number] = card
            pool.remove(card)
    for (seat, number), card in zip(sorted(future, key=lambda c: c[1]), sorted(pool), strict=True):
        grid[seat][number] = card
    return grid, [(seat, number) for seat in range(4) for number in spec.missing], future


def _choose_swap(
    rng: random.Random, past: list[_Cell], future: list[_Cell]
) -> list[tuple[_Cell, _Cell]]:
    """Choose cells to swap: two whole tricks, two cards of one trick, or any two cards."""

    def pick(cells: list[_Cell]) -> _Cell:
        # Avoid `choice`: only `random()` gives the same numbers on every version of Python.
        return cells[int(rng.random() * len(cells))]

    draw, one, two = rng.random(), pick(past), pick(past)
    if draw < 0.1:
        return [((seat, one[1]), (seat, two[1])) for seat in range(4)]
    if draw < 0.2:
        return [(one, (two[0], one[1]))]
    if draw < 0.3 and future:
        return [(pick(future), pick(future))]
    return [(one, pick(past + future))]


def _exchange(grid: Grid, pairs: list[tuple[_Cell, _Cell]]) -> None:
    for (a, b), (c, d) in pairs:
        grid[a][b], grid[c][d] = grid[c][d], grid[a][b]
