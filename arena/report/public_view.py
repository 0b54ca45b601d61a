"""Remove from a run what its `report` setting hides, before a page is rendered from it."""

import dataclasses
import hashlib

import numpy as np
from msgspec.structs import replace

from arena.entries.entry import is_reserved
from arena.hearts.record import GameRecord
from arena.stats.analysis import Analysis
from arena.store.games import StoredGame
from arena.store.plan import BotVersion, HandIn, Plan, SkippedEntry
from arena.store.run_database import RunStore
from arena.store.text_limits import strip_bot_text

# This text replaces the real reasons, which may name the organiser's folders and machines.
_ASK_ORGANISER = "The organiser has the details."


def public_names(plan: Plan) -> dict[str, str]:
    """Map each name to the one that other entrants see. arena's own bots keep their names."""
    names = {name: name for name in plan.names}
    if plan.report != "anonymous":
        return names
    unchanged = {bot.name for bot in plan.bots if bot.is_house or not bot.ranked}
    unchanged |= {bot.name for bot in plan.bots if bot.builtin and is_reserved(bot.name)}
    return {name: name if name in unchanged else plan.pseudonyms.get(name, "?") for name in names}


def as_seen_from(seat: int, record: GameRecord) -> GameRecord:
    """Return the record without other seats' notes and fault messages, which may quote logs."""
    return record._replace(
        faults=tuple(f if f.seat == seat else f.redacted() for f in record.faults),
        notes=tuple(note for note in record.notes if note.seat == seat),
    )


class PublicRun:
    """A read-only view of a `RunStore` that hides at least what `report: public` hides."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self.plan = _redact(store.plan)
        self._public_ids = np.arange(store.plan.last_game + 1)
        if self.plan.report == "anonymous":
            self.plan = _anonymise(self.plan)
            # Shuffle the game numbers, which would reveal the order of the real names.
            # Each stage is shuffled separately, so that links to games stay valid after an update.
            for stage in store.plan.stages:
                secret = stage.seed, [self.plan.bots[bot].name for bot in stage.entered]
                rng = np.random.default_rng(list(hashlib.sha256(repr(secret).encode()).digest()))
                rng.shuffle(self._public_ids[stage.games.start : stage.games.stop])

    def shown(self, analysis: Analysis) -> Analysis:
        """Return the analysis with public names and game numbers, and redacted faults."""
        names = [bot.name for bot in self.plan.bots]
        faults = [(int(self._public_ids[n]), bot, f.redacted()) for n, bot, f in analysis.faults]
        return dataclasses.replace(
            analysis,
            plan=self.plan,
            stored=dataclasses.replace(analysis.stored, id=self._public_ids[analysis.stored.id]),
            faults=sorted(faults, key=lambda fault: fault[0]),
            stats=analysis.stats.assign(bot=names),
            timing=analysis.timing.assign(bot=names),
        )

    def stored_mask(self) -> bytearray:
        return self._store.stored_mask()

    def game(self, number: int) -> StoredGame:
        game = self._store.game(int(np.argmax(self._public_ids == number)))
        return replace(game, id=number, record=strip_bot_text(game.record))


def _redact(plan: Plan) -> Plan:
    def without_reasons(entries: tuple[SkippedEntry, ...]) -> tuple[SkippedEntry, ...]:
        return tuple(SkippedEntry(each.name, each.hash, "") for each in entries)

    return replace(
        plan,
        bots=tuple(
            replace(bot, packages=(), wheel_digests=(), remarks=(), unmet=()) for bot in plan.bots
        ),
        skipped=without_reasons(plan.skipped),
        rejected=without_reasons(plan.rejected),
        withdrawn=without_reasons(plan.withdrawn),
        passed_over=(),
        report="public" if plan.report == "full" else plan.report,
        unsandboxed=plan.unsandboxed and _ASK_ORGANISER.lower(),
        gaps={guard: gap and _ASK_ORGANISER for guard, gap in plan.gaps.items()},
    )


def _anonymise(plan: Plan) -> Plan:
    names = public_names(plan)

    def anonymise_bot(bot: BotVersion) -> BotVersion:
        run = bot.run if bot.builtin else ("a bot of the organiser's",)
        nameless = replace(bot, folder="", hash="", run=run, build=(), options={})
        return replace(nameless, name=names[bot.name], author="", hand_in=HandIn())

    def anonymise_entries(entries: tuple[SkippedEntry, ...]) -> tuple[SkippedEntry, ...]:
        pseudonyms = sorted(names[each.name] for each in entries)
        return tuple(SkippedEntry(name, "", "") for name in pseudonyms)

    return replace(
        plan,
        bots=tuple(map(anonymise_bot, plan.bots)),
        skipped=anonymise_entries(plan.skipped),
        rejected=anonymise_entries(plan.rejected),
        withdrawn=anonymise_entries(plan.withdrawn),
        # Remove the start times, since classmates may know who submitted when.
        stages=tuple(replace(stage, started="") for stage in plan.stages),
        pseudonyms={},
    )
