"""A run as its page may show it. What `report` hides is taken out before the page is made."""

import dataclasses
import hashlib

import numpy as np
from msgspec.structs import replace

from arena.entries.entry import is_reserved
from arena.hearts.record import GameRecord
from arena.stats.analysis import Analysis
from arena.store.database import RunStore
from arena.store.games import StoredGame
from arena.store.plan import BotVersion, HandIn, Plan, SkippedEntry
from arena.store.text_limits import wordless

# The true reasons may name the organiser's folders and machines.
_ASK = "The organiser has the details."


def names_for_others(plan: Plan) -> dict[str, str]:
    """What stands for each name outside its owner's own feedback. arena's own bots keep theirs."""
    names = {name: name for name in plan.names}
    if plan.report != "anonymous":
        return names
    own = {bot.name for bot in plan.bots if bot.is_house or not bot.ranked}
    own |= {bot.name for bot in plan.bots if bot.builtin and is_reserved(bot.name)}
    return {name: name if name in own else plan.pseudonyms.get(name, "?") for name in names}


def as_seen_from(seat: int, record: GameRecord) -> GameRecord:
    """Another bot's fault message may quote its log, and its notes are its own too."""
    return record._replace(
        faults=tuple(f if f.seat == seat else f.redacted() for f in record.faults),
        notes=tuple(note for note in record.notes if note.seat == seat),
    )


class PublicRun:
    """Stands in for the store. It hides at least what `report: public` does."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self.plan = _public(store.plan)
        self._shown_as = np.arange(store.plan.last_game + 1)
        if self.plan.report == "anonymous":
            self.plan = _anonymous(self.plan)
            # Games go in the order of the true names, so their numbers would give those away.
            # Each stage is numbered by itself, so that a link to a game outlasts an update.
            for stage in store.plan.stages:
                secret = stage.seed, [self.plan.bots[bot].name for bot in stage.entered]
                lots = np.random.default_rng(list(hashlib.sha256(repr(secret).encode()).digest()))
                lots.shuffle(self._shown_as[stage.games.start : stage.games.stop])

    def shown(self, analysis: Analysis) -> Analysis:
        names = [bot.name for bot in self.plan.bots]
        faults = [(int(self._shown_as[n]), bot, f.redacted()) for n, bot, f in analysis.faults]
        return dataclasses.replace(
            analysis,
            plan=self.plan,
            stored=dataclasses.replace(analysis.stored, id=self._shown_as[analysis.stored.id]),
            faults=sorted(faults, key=lambda fault: fault[0]),
            stats=analysis.stats.assign(bot=names),
            timing=analysis.timing.assign(bot=names),
        )

    def stored(self) -> bytearray:
        return self._store.stored()

    def game(self, number: int) -> StoredGame:
        game = self._store.game(int(np.argmax(self._shown_as == number)))
        return replace(game, id=number, record=wordless(game.record))


def _public(plan: Plan) -> Plan:
    def unexplained(broken: tuple[SkippedEntry, ...]) -> tuple[SkippedEntry, ...]:
        return tuple(SkippedEntry(each.name, each.hash, "") for each in broken)

    return replace(
        plan,
        bots=tuple(
            replace(bot, packages=(), wheel_digests=(), remarks=(), unmet=()) for bot in plan.bots
        ),
        skipped=unexplained(plan.skipped),
        rejected=unexplained(plan.rejected),
        withdrawn=unexplained(plan.withdrawn),
        passed_over=(),
        report="public" if plan.report == "full" else plan.report,
        unsandboxed=plan.unsandboxed and _ASK.lower(),
        gaps={guard: gap and _ASK for guard, gap in plan.gaps.items()},
    )


def _anonymous(plan: Plan) -> Plan:
    names = names_for_others(plan)

    def disguised(bot: BotVersion) -> BotVersion:
        run = bot.run if bot.builtin else ("a bot of the organiser's",)
        nameless = replace(bot, folder="", hash="", run=run, build=(), options={})
        return replace(nameless, name=names[bot.name], author="", hand_in=HandIn())

    def in_disguise(broken: tuple[SkippedEntry, ...]) -> tuple[SkippedEntry, ...]:
        return tuple(
            SkippedEntry(name, "", "") for name in sorted(names[each.name] for each in broken)
        )

    return replace(
        plan,
        bots=tuple(map(disguised, plan.bots)),
        skipped=in_disguise(plan.skipped),
        rejected=in_disguise(plan.rejected),
        withdrawn=in_disguise(plan.withdrawn),
        # Classmates may know who handed in when.
        stages=tuple(replace(stage, started="") for stage in plan.stages),
        pseudonyms={},
    )
