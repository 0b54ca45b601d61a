"""Takes a changed line-up into a run that has begun."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace as with_fields

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import count, listing
from arena.config import lineup
from arena.config.settings import LineUp
from arena.entries.entry import Entry, name_key
from arena.report import history
from arena.runs import entry_matching, planning
from arena.runs.changes import Changes
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule, stages
from arena.stats.strength import UPDATED_RUNS_ESTIMATOR
from arena.store.plan import Plan, SkippedEntry

MAX_VERSIONS = 3000
_REMOVED = "it was taken out of the line-up."


def updated(
    course: RunRequest,
    line_up: LineUp,
    changes: Changes,
    stored: bytearray,
    admit: planning.Admission,
) -> Plan:
    """With a new stage if anybody enters or leaves. A broken entry holds nobody else up."""
    _refuse_to_remove_all(course, changes)
    plan = _relabelled(changes)
    if len(plan.bots) + len(changes.entering) > MAX_VERSIONS:
        raise InputError(
            f"That passes the limit of {MAX_VERSIONS:,} versions in a run. Start again with "
            f"only today's entries: {course.hints.restart}."
        )
    entering, broken = planning.split(admit(_numbered(plan, changes.entering)))
    names = {bot.name for bot in entering}
    retired = [bot for bot, entry in changes.replaced.items() if entry.name in names]
    retired += changes.superseded
    restored = [n for bot in changes.returned for n in plan.withdrawn_with(bot)]
    gone = {plan.bots[bot].name for bot in changes.removed}
    withdrawn = [n for n, bot in enumerate(plan.bots) if bot.name in gone and n not in plan.void]

    staying = [plan.bots[n] for n in changes.known if n not in (*retired, *plan.field)]
    if not (present := [*staying, *entering]):
        planning.refuse_broken(broken, (), course)
        raise InputError("That leaves no bot in the run. List at least one that can play.")
    if not plan.field:
        spare, lacking = _house_bots(plan, changes, line_up, len(present))
        more, broken_house = planning.split(admit(_numbered(plan, lacking)))
        planning.refuse_broken(broken_house, (), course)
        retired, entering = retired + spare, entering + more

    broken = sorted([*broken, *changes.still_broken], key=lambda each: each.name)
    standing = {bot.name for bot in staying}
    plan = replace(
        plan,
        is_open=True,
        skipped=tuple(each for each in broken if each.name not in standing),
        rejected=tuple(each for each in broken if each.name in standing),
        withdrawn=_withdrawn(plan, changes, line_up),
        passed_over=line_up.passed_over,
        sources=tuple(sorted(planning.sources(course).union(plan.sources))),
    )
    if not (entering or retired or withdrawn or restored):
        return plan
    asked = course.config.games_per_bot
    plan = stages.add(plan, stored, entering, retired, withdrawn, asked, restored=restored)
    return replace(plan, estimator=UPDATED_RUNS_ESTIMATOR)


def news(before: Plan, plan: Plan, stored: bytearray) -> Iterator[str]:
    """What an update has done, or would do."""
    for bot in sorted(set(before.active) - plan.void):
        if (old := before.bots[bot].name) != plan.bots[bot].name:
            yield f"Renamed: {old} is now called {plan.bots[bot].name}."
    if len(plan.stages) == len(before.stages):
        return
    stage = plan.stages[-1]
    yield from history.changes(plan, stage)
    if stage.withdrawn:
        void = count(stages.stored_with(before, stored, plan.void, before.void), "game")
        yield f"The removal sets {void} aside. They count again if the same files return."
    if stage.restored:
        valid = stages.stored_with(before, stored, before.void, plan.void)
        yield f"{count(valid, 'stored game')} {'counts' if valid == 1 else 'count'} again."
    if dropped := sum(len(range(*games)) for games in stage.called_off):
        yield f"Called off: {count(dropped, 'game')} that replaced or removed bots had yet to play."
    if stage.game_count:
        yield (
            f"Stage {stage.number} has {count(stage.game_count, 'game')} on new shuffles, after "
            f"which each bot has {schedule.games_per_bot(plan):,} or more."
        )


def _refuse_to_remove_all(course: RunRequest, changes: Changes) -> None:
    """That is a folder that was moved, or the wrong config, and it would void every game."""
    bots = changes.plan.bots
    handed_in = {n for n in changes.plan.active if not (bots[n].builtin or bots[n].baseline)}
    handed_in = {n for n in handed_in if name_key(bots[n].name) not in course.expelled}
    if len(handed_in) > 1 and handed_in <= set(changes.removed):
        names = listing(sorted(bots[n].name for n in handed_in))
        raise InputError(
            f"The config lists none of the entries in {course.folder}: {names}. Removing them all "
            f"would leave no game that counts. Put them back, or choose: {course.hints.restart}."
        )


def _relabelled(changes: Changes) -> Plan:
    """Names, owners and baselines are as listed now. None of them changes how a bot plays."""
    plan = changes.plan
    renamed = changes.renamed | _giving_way(changes)
    bots = [replace(bot, name=renamed.get(bot.name, bot.name)) for bot in plan.bots]
    for n, entry in changes.known.items():
        bots[n] = replace(bots[n], baseline=entry.baseline)
        if n in changes.same_files and n not in changes.replaced:
            bots[n] = replace(bots[n], author=entry.author, hand_in=entry.hand_in)
    kept = {name: alias for name, alias in plan.pseudonyms.items() if name not in renamed}
    moved = {new: plan.pseudonyms[old] for old, new in renamed.items() if old in plan.pseudonyms}
    gone = [replace(each, name=renamed.get(each.name, each.name)) for each in plan.withdrawn]
    return replace(plan, bots=tuple(bots), pseudonyms=kept | moved, withdrawn=tuple(gone))


def _giving_way(changes: Changes) -> dict[str, str]:
    """New names for those who have left, where somebody else now has theirs.

    All versions of one name are one entrant's, with one history and one feedback folder.
    """
    plan = changes.plan
    staying = {plan.bots[n].name for n in changes.known}
    left = {bot.name: bot for bot in plan.bots if bot.name not in staying}
    wanted = [name for name in changes.renamed.values() if name in left]
    for entry in changes.added:
        if (bot := left.get(entry.name)) and (
            bot.is_house or entry_matching.are_strangers(bot, entry)
        ):
            wanted.append(entry.name)
    taken = {*plan.names, *(entry.name for entry in (*changes.added, *changes.known.values()))}
    found = {}
    for name in wanted:
        options = (f"{name} (earlier{f' {n}' * (n > 1)})" for n in itertools.count(1))
        found[name] = next(option for option in options if option not in taken)
    return found


def _house_bots(
    plan: Plan, changes: Changes, line_up: LineUp, present: int
) -> tuple[list[int], list[Entry]]:
    """The places of those that are no longer needed, and those that are lacking."""
    needed = {e.name: e for e in lineup.house_bots(present, [e.name for e in line_up.bots])}
    unlisted = (n for n in plan.active if plan.bots[n].is_house and n not in changes.known)
    seated = {plan.bots[n].name: n for n in unlisted}
    spare = [place for name, place in seated.items() if name not in needed]
    return spare, [entry for name, entry in needed.items() if name not in seated]


def _numbered(plan: Plan, entries: Sequence[Entry]) -> list[Entry]:
    earlier = Counter(bot.name for bot in plan.bots)
    return [with_fields(entry, version=earlier[entry.name] + 1) for entry in entries]


def _withdrawn(plan: Plan, changes: Changes, line_up: LineUp) -> tuple[SkippedEntry, ...]:
    """Whoever has handed something in keeps a row in the grades."""
    listed = {entry.name for entry in (*changes.added, *changes.known.values(), *line_up.bots)}
    # The hash is that of the files that were taken out, by which they are known if they return.
    rejected = {each.name: each.hash for each in plan.rejected}
    removed = [plan.bots[bot].skipped(_REMOVED) for bot in changes.removed]
    removed = [replace(each, hash=rejected.get(each.name, each.hash)) for each in removed]
    unlisted = [replace(each, reason=_REMOVED, output="") for each in plan.skipped]
    found = {each.name: each for each in (*plan.withdrawn, *unlisted, *removed, *line_up.withdrawn)}
    return tuple(found[name] for name in sorted(found) if name not in listed)
