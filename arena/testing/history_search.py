"""Makes up the tricks that lead to a position.

A whole deal is a grid with a row a seat and a column a trick. The cards that the author has placed
stay where they are. The others are swapped about, at random but mostly for the better, until the
referee's rules and all that the author has asked for hold. Of such deals the dullest is kept, so
that a bot reads as little as can be into what was made up.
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
from arena.testing.position_spec import Facts

Grid = list[list[int]]

RULES = "the rules"
_PATIENCE = 600
_SWAPS_A_WEIGHING, _SWAPS_A_START = 100, 6000
_WARM, _COLD = 2.0, 0.6
_MISFIT = 10
_QUEEN_GONE, _ONE_HAS_ALL = 12, 4


class Verdict(NamedTuple):
    misfits: dict[str, float]
    """By the argument that is not met, how far off it is."""
    stir: int
    """How much happens in the made-up tricks."""
    deal: Deal


def search(facts: Facts, swaps: int) -> tuple[Grid, Verdict]:
    """The dullest deal that it finds. If none fits in so many swaps, the verdict has misfits."""
    walk = _Walk(facts)
    for swap in range(swaps):
        if not walk.verdict.misfits:
            break
        if swap and swap % _SWAPS_A_START == 0:
            walk.start_afresh()
        walk.step(dullness=swap < _PATIENCE)
        # What stays wrong weighs more and more, until mending it is worth breaking something else.
        if swap % _SWAPS_A_WEIGHING == 0:
            for name, weight in walk.weights.items():
                stays = name in walk.verdict.misfits
                walk.weights[name] = weight + 1 if stays else max(_MISFIT, weight - 1)
    best, idle = (walk.copy_of_grid(), walk.verdict), 0
    while not best[1].misfits and best[1].stir and idle < _PATIENCE:
        walk.step(dullness=True)
        idle += 1
        if not walk.verdict.misfits and walk.verdict.stir < best[1].stir:
            best, idle = (walk.copy_of_grid(), walk.verdict), 0
    return best


class _Walk:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._rng = facts, random.Random(0)
        self._grid, self._past, self._future = _start(facts)
        self.verdict = judge(facts, self._grid)
        self.weights: dict[str, int] = defaultdict(lambda: _MISFIT)

    def copy_of_grid(self) -> Grid:
        return [row.copy() for row in self._grid]

    def start_afresh(self) -> None:
        for _ in range(200):
            _exchange(self._grid, _swap_at_random(self._rng, self._past, self._future))
        self.verdict = judge(self._facts, self._grid)
        self.weights.clear()

    def step(self, dullness: bool) -> None:
        """Keeps a swap that does no harm, and now and then one that does."""

        def cost(verdict: Verdict) -> float:
            wrong = sum(self.weights[name] * off for name, off in verdict.misfits.items())
            return wrong + dullness * verdict.stir

        pairs = _swap_at_random(self._rng, self._past, self._future)
        _exchange(self._grid, pairs)
        verdict = judge(self._facts, self._grid)
        harm = cost(verdict) - cost(self.verdict)
        if harm <= 0 or self._rng.random() < math.exp(-harm / (_COLD if dullness else _WARM)):
            self.verdict = verdict
        else:
            _exchange(self._grid, pairs)


def placed(facts: Facts) -> Grid:
    """With -1 where the author has put no card."""
    grid = [[-1] * 13 for _ in range(4)]
    grid[facts.seat][facts.finished :] = cards_of(facts.hand)
    for number, trick in facts.tricks.items():
        for seat, card in trick.plays:
            grid[seat][number] = card
    return grid


def judge(facts: Facts, grid: Grid) -> Verdict:
    """Plays the grid up to the author's turn. Its deal is left there."""
    held = [mask_of(row) for row in grid]
    deal, finished = Deal(held, facts.rules), facts.finished
    wrong, stir, made_up = 0.0, 0, 0
    failed: list[list[int]] = [[], [], [], []]
    for number in range(finished + 1):
        given = facts.tricks.get(number)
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
                stir += not given
            if not given:
                made_up |= BITS[card]
            deal.play(card)
    left = sum(deal.hands)
    misfits = {
        RULES: wrong,
        "gone": (facts.gone & left).bit_count(),
        "unseen": (facts.unseen & ~left).bit_count(),
        "passed": (facts.passed & ~held[facts.receiver]).bit_count(),
        "received": (facts.received & ~held[facts.seat]).bit_count(),
        "voids": sum(_off(suits, failed[s], deal.hands[s]) for s, suits in facts.voids.items()),
        "hearts_broken": facts.hearts_broken not in (None, deal.broken),
        "points": sum(
            0.4 * min(abs(off := want - has), 2 + abs(abs(off) - 13))
            for want, has in zip(facts.points or (), deal.points, strict=False)
        ),
    }
    if facts.points is None:
        stir += _scoring(facts, deal, made_up & ~facts.gone)
    return Verdict({name: off for name, off in misfits.items() if off}, stir, deal)


def _off(wanted: set[int], failed: list[int], hand: int) -> float:
    """How far one seat is from its voids. The shorter a suit, the nearer it is to one."""
    unshown = sum(1 + 0.3 * (hand & SUIT_MASKS[suit]).bit_count() for suit in wanted - {*failed})
    return unshown + sum(suit not in wanted for suit in failed)


def _scoring(facts: Facts, deal: Deal, made_up: int) -> int:
    big = QUEEN_OF_SPADES | (JACK_OF_DIAMONDS if facts.rules.jack_of_diamonds else 0)
    points = (made_up & POINT_CARDS).bit_count()
    takers = sum(bool(taken & POINT_CARDS) for taken in deal.taken)
    looks_like_a_moon = points > 2 and takers == 1
    return points + _QUEEN_GONE * (made_up & big).bit_count() + _ONE_HAS_ALL * looks_like_a_moon


_Cell = tuple[int, int]


def _start(facts: Facts) -> tuple[Grid, list[_Cell], list[_Cell]]:
    """A grid whose tricks are of one suit as far as that goes, and its free cells."""
    grid = placed(facts)
    future = [(s, n) for s in range(4) for n in range(facts.finished, 13) if grid[s][n] < 0]
    wanted_out = POINT_CARDS | facts.unseen
    pool = cards_of(sum(SUIT_MASKS) & ~facts.hand & ~facts.played)
    pool.sort(key=lambda card: (not facts.gone & BITS[card], bool(wanted_out & BITS[card])))
    for number in facts.missing:
        spare = Counter(card // 13 for card in pool if not wanted_out & BITS[card])
        suit = SUIT_MASKS[max(range(4), key=spare.__getitem__)] if number else CLUBS
        trick = sorted(pool, key=lambda c: (bool(wanted_out & BITS[c]), not suit & BITS[c]))[:4]
        for seat, card in enumerate(trick):
            grid[(seat + number) % 4][number] = card
            pool.remove(card)
    for (seat, number), card in zip(sorted(future, key=lambda c: c[1]), sorted(pool), strict=True):
        grid[seat][number] = card
    return grid, [(seat, number) for seat in range(4) for number in facts.missing], future


def _swap_at_random(
    rng: random.Random, past: list[_Cell], future: list[_Cell]
) -> list[tuple[_Cell, _Cell]]:
    """Two whole tricks, two cards of one trick, or any two cards."""

    def pick(cells: list[_Cell]) -> _Cell:
        # Only `random` gives the same numbers on every version of Python.
        return cells[int(rng.random() * len(cells))]

    lot, one, two = rng.random(), pick(past), pick(past)
    if lot < 0.1:
        return [((seat, one[1]), (seat, two[1])) for seat in range(4)]
    if lot < 0.2:
        return [(one, (two[0], one[1]))]
    if lot < 0.3 and future:
        return [(pick(future), pick(future))]
    return [(one, pick(past + future))]


def _exchange(grid: Grid, pairs: list[tuple[_Cell, _Cell]]) -> None:
    for (a, b), (c, d) in pairs:
        grid[a][b], grid[c][d] = grid[c][d], grid[a][b]
