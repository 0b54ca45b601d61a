"""Which bots sit where in every game. A pure function of the plan, made as it is needed."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator

from arena.errors import InputError
from arena.formats import rounds
from arena.hearts.shuffle import shuffled
from arena.store.plan import Fixture, Job, Plan

DEFAULT_GAMES_PER_BOT = 240
MAX_GAMES = 10_000_000

# In a block every bot holds every seat's cards once. In a match every ordered pair of bots holds
# every ordered pair of seats once, so nobody gains from a neighbour.
_MATCH = [
    [["ABCD".index(bot) for bot in seating] for seating in block.split()]
    for block in ("ABCD BADC CDAB DCBA", "ACDB CABD DBAC BDCA", "ADBC DACB BCAD CBDA")
]
_FIELD_ORDERS = list(itertools.permutations(range(3)))


def cycle(format: str, entrants: int) -> tuple[int, int]:
    """The shortest stretch in which all play equally often: its blocks, and its games a bot."""
    if format == "gauntlet":
        return len(_FIELD_ORDERS), 4 * len(_FIELD_ORDERS)
    matches = (
        math.comb(entrants, 4) if format == "all_tables" else rounds.tables_per_round(entrants)
    )
    return 3 * matches, 48 * matches // entrants


def blocks_for(format: str, entrants: int, games_per_bot: int | None) -> int:
    blocks, games = cycle(format, entrants)
    cycles = math.ceil((games_per_bot or DEFAULT_GAMES_PER_BOT) / games)
    if games_per_bot is None and format == "round_robin":
        cycles = max(cycles, _rounds_until_all_meet(entrants))
    total = cycles * blocks * (4 * entrants if format == "gauntlet" else 4)
    if total > MAX_GAMES:
        fix = "Use `format: round_robin`" if format == "all_tables" else "Lower games_per_bot"
        raise InputError(f"That is {total:,} games, and the limit is {MAX_GAMES:,} a run. {fix}.")
    return cycles * blocks


def games_per_bot(plan: Plan) -> int:
    return plan.games * (1 if plan.format == "gauntlet" else 4) // plan.entrants


def blocks(plan: Plan) -> Iterator[list[Fixture]]:
    seatings = _gauntlet(plan.entrants) if plan.format == "gauntlet" else _matches(plan)
    ids = itertools.count(1)
    for block, games in zip(range(1, plan.blocks + 1), seatings, strict=False):
        yield [Fixture(next(ids), block, bots) for bots in games]


def jobs(plan: Plan, stored: bytearray) -> Iterator[Job]:
    """The games that are not yet stored, in about the order of their ids."""
    source = blocks(plan)
    size = len(_FIELD_ORDERS) if plan.format == "gauntlet" else len(_MATCH)
    while batch := list(itertools.islice(source, size)):
        for lane in zip(*batch, strict=True):
            if job := [fixture for fixture in lane if not stored[fixture.id]]:
                yield job


def meetings(plan: Plan) -> list[int]:
    """For each pair of entrants, the matches that they share."""
    pairs = list(itertools.combinations(range(plan.entrants), 2))
    if plan.format == "all_tables" or plan.entrants == 4:
        return [plan.blocks // 3 * 6 // len(pairs)] * len(pairs)
    played = itertools.islice(_tables(plan), plan.blocks // 3)
    met = Counter(pair for table in played for pair in itertools.combinations(sorted(table), 2))
    return [met[pair] for pair in pairs]


def all_meet(plan: Plan) -> bool:
    rounds = plan.blocks // cycle(plan.format, plan.entrants)[0]
    return rounds >= _rounds_until_all_meet(plan.entrants)


@functools.cache
def _rounds_until_all_meet(entrants: int) -> int:
    unmet = set(itertools.combinations(range(entrants), 2))
    source = rounds.rounds(entrants)
    count = 0
    while unmet:
        count += 1
        unmet -= {pair for table in next(source) for pair in itertools.combinations(table, 2)}
    return count


def _tables(plan: Plan) -> Iterator[rounds.Table]:
    # The seed draws the lots, so a bot's name does not choose its opponents.
    lots = shuffled(range(plan.entrants), plan.seed, "lots")
    if plan.format == "all_tables":
        every = list(itertools.combinations(range(plan.entrants), 4))
        source: Iterator[list[rounds.Table]] = itertools.repeat(shuffled(every, "tables", "all"))
    else:
        source = rounds.rounds(plan.entrants)
    for table in itertools.chain.from_iterable(source):
        yield tuple(lots[place] for place in table)


def _matches(plan: Plan) -> Iterator[list[tuple[int, ...]]]:
    for table in _tables(plan):
        for block in _MATCH:
            yield [tuple(table[place] for place in seating) for seating in block]


def _gauntlet(entrants: int) -> Iterator[list[tuple[int, ...]]]:
    for order in itertools.cycle(_FIELD_ORDERS):
        clockwise = [(bot, *(entrants + place for place in order)) for bot in range(entrants)]
        yield [
            tuple(table[place - seat] for place in range(4))
            for table in clockwise
            for seat in range(4)
        ]
