"""The course of `arena race`: a gauntlet whose entrants drop out, and then a confirmation."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from arena.common.errors import InputError
from arena.common.progress import Progress, Scoreboard
from arena.common.text import listing, one_line
from arena.config.race_options import Choices, combinations
from arena.config.settings import LineUp
from arena.entries.entry import Entry, name_key
from arena.report import candidates
from arena.scheduling import schedule
from arena.scheduling.format import Format
from arena.stats.race_progress import GAMES_PER_LOOK, Racing
from arena.stats.sequential import BLOCKS_PER_LOOK
from arena.store.database import RunStore, decode_game
from arena.store.plan import GAMES_PER_TABLE, Criterion, FinishedGame, Plan, RaceState

DEFAULT_GAMES_EACH = 9_600
# Two candidates that differ at all have nearly always shown it by then.
_ALIKE_BLOCKS = 2 * BLOCKS_PER_LOOK


def line_up_for(
    bots: Sequence[Entry], tried: Mapping[str, Choices], wanted: int | None, field: Sequence[Entry]
) -> LineUp:
    """With options to try, the first bot as it stands is entered too, before the candidates."""
    chosen = combinations(len(bots), tried, wanted)
    _refuse_twins(bots)
    bots = _told_apart(bots, field)
    entrants = list(bots)
    if tried:
        entrants[1:] = [
            replace(bots[bot], name=f"{bots[bot].name} #{number}", options=bots[bot].options | own)
            for number, (bot, own) in enumerate(chosen, start=1)
        ]
    return LineUp(tuple(entrants), tuple(field), in_order=True)


def name_for(bots: Sequence[Entry]) -> str:
    return f"Race of {listing(list(dict.fromkeys(bot.name for bot in bots)), 3)}"


def _refuse_twins(bots: Sequence[Entry]) -> None:
    for source, times in Counter(bot.source for bot in bots).items():
        if times > 1:
            name = next(bot.name for bot in bots if bot.source == source)
            raise InputError(f"{name} is named twice. Name it once, and vary it with --try.")


def _told_apart(bots: Sequence[Entry], field: Sequence[Entry]) -> list[Entry]:
    """Versions of one bot often share its name. Each then gets the end of its path too."""
    names = [bot.name[:40] for bot in bots]
    for marks in (
        [one_line(bot.hand_in.source, 1000)[-24:] or "built in" for bot in bots],
        range(1, len(bots) + 1),
    ):
        uses = Counter(map(name_key, [*names, *(each.name for each in field)]))
        names = [
            f"{bot.name[:40]} ({mark})" if uses[name_key(name)] > 1 else name
            for bot, name, mark in zip(bots, names, marks, strict=True)
        ]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]


@dataclass(frozen=True)
class UntilWinner:
    """The games decide the whole course of a race. `max_games` only says how far it is followed."""

    question: Criterion
    heats: RaceState
    entrants: int
    max_games: int | None

    def __post_init__(self) -> None:
        candidates = len(self.heats.candidates(self.entrants))
        least = GAMES_PER_LOOK * candidates
        if self.max_games is not None and not least <= self.max_games <= schedule.MAX_GAMES:
            raise InputError(
                f"For {candidates} candidates, the most games must be from {least:,} "
                f"({GAMES_PER_LOOK} each) to {schedule.MAX_GAMES:,}."
            )

    def blocks(self, format: Format, entrants: int) -> int:
        return self._affordable(len(self.heats.candidates(self.entrants)), 0, 0)

    def resumed(self, plan: Plan, store: RunStore) -> Plan:
        racing = Racing(plan)
        for game in store.games():
            racing.add(game)
        return self._following(plan, racing)

    def announce(self, plan: Plan, progress: Progress) -> None:
        pass

    def follow(
        self, store: RunStore, playing: Iterator[list[FinishedGame]], progress: Progress
    ) -> int:
        racing, said = Racing(store.plan), store.plan.heats
        arriving = ([decode_game(each.game) for each in batch] for batch in playing)
        for games in itertools.chain([store.games()], arriving):
            before = racing.blocks
            for game in games:
                racing.add(game)
            if racing.blocks == before:
                continue
            store.replace_plan(self._following(store.plan, racing))
            if before < _ALIKE_BLOCKS <= racing.blocks and racing.all_alike:
                progress.warn(candidates.all_alike(racing))
            if racing.heats.winner and racing.heats != said:
                progress.say(candidates.confirming(store.plan, racing))
            said = racing.heats
            progress.estimate(candidates.state(store.plan, racing))
            if isinstance(progress, Scoreboard):
                progress.table(partial(candidates.live_rows, store.plan, racing))
        return store.plan.blocks

    def _following(self, plan: Plan, racing: Racing) -> Plan:
        blocks = self._affordable(len(racing.playing), racing.blocks, racing.games)
        if racing.last_block:
            blocks = min(blocks, racing.last_block) if self.max_games else racing.last_block
        return structs.replace(plan, heats=racing.heats, blocks=blocks)

    def _affordable(self, playing: int, blocks: int, games: int) -> int:
        """The last block, if so many play on after these blocks and games."""
        last = DEFAULT_GAMES_EACH // GAMES_PER_TABLE
        if self.max_games is not None:
            last = blocks + (self.max_games - games) // (GAMES_PER_TABLE * playing)
        # The games that are sat out are numbered too.
        last = min(last, schedule.MAX_GAMES // (GAMES_PER_TABLE * self.entrants))
        return max(blocks, last - last % BLOCKS_PER_LOOK)
