"""When a run ends: at a length that was fixed beforehand, or at its verdict."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.report import formatting
from arena.scheduling import schedule, stages
from arena.scheduling.format import Format
from arena.stats.comparison import GAMES_PER_BLOCK, Pairing
from arena.stats.sequential import BLOCKS_PER_LOOK
from arena.store.database import RunStore, decode_game
from arena.store.plan import Criterion, FinishedGame, Plan, RaceState, StoredGame


class Stopping(Protocol):
    @property
    def question(self) -> Criterion | None:
        """What the run is to decide, if it is not just to rank."""

    @property
    def heats(self) -> RaceState | None:
        """As a race begins."""

    def blocks(self, format: Format, entrants: int) -> int:
        """The most that a new run plays."""

    def resumed(self, plan: Plan, store: RunStore) -> Plan:
        """The plan of this run, at the length that it is to have now."""

    def announce(self, plan: Plan, progress: Progress) -> None:
        """Says why the plan's length is not the one that was asked for, if it is not."""

    def follow(
        self, store: RunStore, playing: Iterator[list[FinishedGame]], progress: Progress
    ) -> int:
        """Takes games from `playing` until the run is over. Returns its last block."""


def kind_of(run: Plan | Stopping) -> str:
    return "race" if run.heats else "comparison" if run.question else "tournament"


@dataclass(frozen=True)
class FixedLength:
    games_per_bot: int | None
    question: None = None
    heats: None = None

    def blocks(self, format: Format, entrants: int) -> int:
        return schedule.blocks_for(format, entrants, self.games_per_bot)

    def resumed(self, plan: Plan, store: RunStore) -> Plan:
        if self.games_per_bot is None:
            return plan
        if plan.updates:
            longer = self.games_per_bot > schedule.games_per_bot(plan)
            return stages.added(plan, store.stored(), asked=self.games_per_bot) if longer else plan
        format, begun = schedule.format_of(plan), store.counts().last_block
        cycle = format.cycle(plan.entrants).blocks
        blocks = max(self.blocks(format, plan.entrants), math.ceil(begun / cycle) * cycle)
        peeked = (plan.blocks,) if blocks != plan.blocks and begun else ()
        return replace(plan, blocks=blocks, earlier_blocks=plan.earlier_blocks + peeked)

    def announce(self, plan: Plan, progress: Progress) -> None:
        asked, each_plays = self.games_per_bot, schedule.games_per_bot(plan)
        if plan.updates:
            if asked and asked < each_plays:
                progress.say(f"Each bot plays {each_plays:,} games or more, as it has so far.")
        elif asked and plan.blocks > self.blocks(schedule.format_of(plan), plan.entrants):
            progress.warn(
                f"The run has got further than {asked:,} games a bot, so it keeps {each_plays:,}. "
                "For a shorter run, use --fresh."
            )
        elif asked and asked < each_plays:
            progress.say(f"Each bot plays {each_plays:,} games, so that all play equally often.")

    def follow(
        self, store: RunStore, playing: Iterator[list[FinishedGame]], progress: Progress
    ) -> int:
        for _ in playing:
            pass
        return store.plan.blocks


@dataclass(frozen=True)
class UntilVerdict:
    """The test is valid at every look, so resuming with more games is no peeking."""

    question: Criterion
    max_games: int
    heats: None = None

    def __post_init__(self) -> None:
        if not GAMES_PER_BLOCK <= self.max_games <= schedule.MAX_GAMES:
            raise InputError(
                f"The most games must be from {GAMES_PER_BLOCK} (one block) to "
                f"{schedule.MAX_GAMES:,}."
            )

    def blocks(self, format: Format, entrants: int) -> int:
        return self.max_games // GAMES_PER_BLOCK

    def resumed(self, plan: Plan, store: RunStore) -> Plan:
        most = max(self.max_games // GAMES_PER_BLOCK, store.counts().last_block)
        return replace(plan, blocks=self._verdict_at(plan, store.games(), most, Progress()) or most)

    def announce(self, plan: Plan, progress: Progress) -> None:
        pass

    def follow(
        self, store: RunStore, playing: Iterator[list[FinishedGame]], progress: Progress
    ) -> int:
        new = (decode_game(each.game) for batch in playing for each in batch)
        plan = store.plan
        games = chain(store.games(), new)
        return self._verdict_at(plan, games, plan.blocks, progress) or plan.blocks

    def _verdict_at(
        self, plan: Plan, games: Iterable[StoredGame], last: int, progress: Progress
    ) -> int:
        """Return the block that gives a verdict, or 0. The `last` block is a look too.

        The games may come in any order, and are looked at in the schedule's.
        """
        pairing, metric = Pairing(self.question, plan.rules), self.question.metric
        waiting: defaultdict[int, list[StoredGame]] = defaultdict(list)
        for game in games:
            waiting[game.block].append(game)
            while len(waiting[pairing.blocks + 1]) == GAMES_PER_BLOCK:
                pairing.add(sorted(waiting.pop(pairing.blocks + 1), key=lambda game: game.id))
                if pairing.blocks % BLOCKS_PER_LOOK == 0 or pairing.blocks == last:
                    progress.estimate(formatting.interval(pairing.estimate(metric), metric))
                    if pairing.decision()[0] != "undecided":
                        return pairing.blocks
        return 0
