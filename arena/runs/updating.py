"""Apply a changed line-up to a run that has begun."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import count, join_words
from arena.config import lineup
from arena.config.competitions import was_handed_in
from arena.entries.entry import Entry, entry_key
from arena.report import stage_history
from arena.runs import entry_matching, planning
from arena.runs.line_up_changes import Changes
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule, stages
from arena.store.plan import ESTIMATOR, BotVersion, Plan, SkippedEntry

MAX_VERSIONS = 3000
_REMOVED = "it was taken out of the line-up."


def apply_changes(
    request: RunRequest, changes: Changes, stored: bytearray, admit: planning.Admission
) -> Plan:
    """Return the plan, with a new stage if a bot enters or leaves. Broken entries are skipped."""
    _refuse_to_remove_all(request, changes)
    plan = _relabel(changes)
    if len(plan.bots) + len(changes.entering) > MAX_VERSIONS:
        raise InputError(
            f"That exceeds the limit of {MAX_VERSIONS:,} versions in a run. Start again with "
            f"only today's entries: {request.hints.restart}."
        )
    entering, broken = planning.split(admit(_number_versions(plan, changes.entering)))
    names = {bot.name for bot in entering}
    retired = [bot for bot, entry in changes.replaced.items() if entry.name in names]
    retired += changes.superseded
    restored = [n for bot in changes.returned for n in plan.withdrawn_with(bot)]
    gone = {plan.bots[bot].name for bot in changes.removed}
    withdrawn = [n for n, bot in enumerate(plan.bots) if bot.name in gone and n not in plan.removed]

    staying = [plan.bots[n] for n in changes.known if n not in (*retired, *plan.field)]
    if not (present := [*staying, *entering]):
        planning.refuse_broken(broken, (), request)
        raise InputError("That leaves no bot in the run. List at least one that can play.")
    if not plan.field:
        spare, missing = _adjust_house_bots(plan, changes, len(present))
        more, broken_house = planning.split(admit(_number_versions(plan, missing)))
        planning.refuse_broken(broken_house, (), request)
        retired, entering = retired + spare, entering + more

    broken = sorted([*broken, *changes.still_broken], key=lambda each: each.name)
    staying_names = {bot.name for bot in staying}
    plan = replace(
        plan,
        is_open=True,
        skipped=tuple(each for each in broken if each.name not in staying_names),
        rejected=tuple(each for each in broken if each.name in staying_names),
        withdrawn=_list_withdrawn(plan, changes),
        passed_over=changes.line_up.passed_over,
        sources=tuple(sorted(planning.source_paths(request).union(plan.sources))),
    )
    if not (entering or retired or withdrawn or restored):
        return plan
    asked = request.config.games_per_bot
    plan = stages.add(plan, stored, entering, retired, withdrawn, asked, restored=restored)
    return replace(plan, estimator=ESTIMATOR)


def describe_update(before: Plan, plan: Plan, stored: bytearray) -> Iterator[str]:
    """Yield sentences that describe what an update has done, or would do."""
    for bot in sorted(set(before.active) - plan.removed):
        if (old := before.bots[bot].name) != plan.bots[bot].name:
            yield f"Renamed: {old} is now called {plan.bots[bot].name}."
    if len(plan.stages) == len(before.stages):
        return
    stage = plan.stages[-1]
    yield from stage_history.describe_changes(plan, stage)
    if stage.withdrawn:
        lost = count(stages.count_stored_with(before, stored, plan.removed, before.removed), "game")
        yield f"The removal sets {lost} aside. They count again if the same files return."
    if stage.restored:
        valid = stages.count_stored_with(before, stored, before.removed, plan.removed)
        yield f"{count(valid, 'stored game')} {'counts' if valid == 1 else 'count'} again."
    if dropped := sum(len(range(*games)) for games in stage.called_off):
        yield f"Called off: {count(dropped, 'game')} that replaced or removed bots had yet to play."
    if stage.game_count:
        yield (
            f"Stage {stage.number} has {count(stage.game_count, 'game')} on new shuffles, after "
            f"which each bot has {schedule.games_per_bot(plan):,} or more."
        )


def _refuse_to_remove_all(request: RunRequest, changes: Changes) -> None:
    """Refuse to discard every game, since the cause is a moved folder or the wrong config."""
    bots = changes.plan.bots
    handed_in = {n for n in changes.plan.active if not (bots[n].builtin or bots[n].baseline)}
    handed_in = {n for n in handed_in if entry_key(bots[n]) not in request.withdrawn_entries}
    if len(handed_in) > 1 and handed_in <= set(changes.removed):
        names = join_words(sorted(bots[n].name for n in handed_in))
        raise InputError(
            f"The config lists none of the entries in {request.folder}: {names}. Removing them all "
            f"would leave no game that counts. Put them back, or choose: {request.hints.restart}."
        )


def _relabel(changes: Changes) -> Plan:
    """Return the plan with current names, owners and baselines. None of them affects play."""
    plan = changes.plan
    renamed = changes.renamed | _rename_departed(changes)
    bots = [replace(bot, name=renamed.get(bot.name, bot.name)) for bot in _add_keys(changes)]
    for n, entry in changes.known.items():
        bots[n] = replace(bots[n], baseline=entry.baseline)
        if n in changes.same_files and n not in changes.replaced:
            bots[n] = replace(bots[n], author=entry.author, hand_in=entry.hand_in)
    kept = {name: alias for name, alias in plan.pseudonyms.items() if name not in renamed}
    moved = {new: plan.pseudonyms[old] for old, new in renamed.items() if old in plan.pseudonyms}
    gone = [replace(each, name=renamed.get(each.name, each.name)) for each in plan.withdrawn]
    return replace(plan, bots=tuple(bots), pseudonyms=kept | moved, withdrawn=tuple(gone))


def _add_keys(changes: Changes) -> Iterator[BotVersion]:
    """Yield the run's versions, each with its key on the roster if the line-up has one.

    A version that played before there was a roster has only its name, which is about to change.
    """
    plan = changes.plan
    keys = {plan.bots[n].name: entry.hand_in.entry for n, entry in changes.known.items()}
    has_roster = any(entry.hand_in.entry for entry in changes.line_up.bots)
    for bot in plan.bots:
        if has_roster and was_handed_in(bot) and not bot.hand_in.entry:
            key = keys.get(bot.name, entry_key(bot))
            bot = replace(bot, hand_in=replace(bot.hand_in, entry=key))
        yield bot


def _rename_departed(changes: Changes) -> dict[str, str]:
    """Choose new names for the removed bots whose name has been reused.

    All versions with one name belong to one entrant, with one history and one feedback folder.
    """
    plan = changes.plan
    staying = {plan.bots[n].name for n in changes.known}
    left = {bot.name: bot for bot in plan.bots if bot.name not in staying}
    wanted = [name for name in changes.renamed.values() if name in left]
    for entry in changes.added:
        bot = left.get(entry.name)
        if bot and (bot.is_house or entry_matching.have_other_owners(bot, entry)):
            wanted.append(entry.name)
    taken = {*plan.names, *(entry.name for entry in (*changes.added, *changes.known.values()))}
    renamed = {}
    for name in wanted:
        options = (f"{name} (earlier{f' {n}' * (n > 1)})" for n in itertools.count(1))
        renamed[name] = next(option for option in options if option not in taken)
    return renamed


def _adjust_house_bots(plan: Plan, changes: Changes, present: int) -> tuple[list[int], list[Entry]]:
    """Return the indices of the house bots that are no longer needed, and the missing ones."""
    taken = [entry.name for entry in changes.line_up.bots]
    needed = {entry.name: entry for entry in lineup.house_bots(present, taken)}
    unlisted = (n for n in plan.active if plan.bots[n].is_house and n not in changes.known)
    seated = {plan.bots[n].name: n for n in unlisted}
    spare = [index for name, index in seated.items() if name not in needed]
    return spare, [entry for name, entry in needed.items() if name not in seated]


def _number_versions(plan: Plan, entries: Sequence[Entry]) -> list[Entry]:
    earlier = Counter(bot.name for bot in plan.bots)
    return [dataclasses.replace(entry, version=earlier[entry.name] + 1) for entry in entries]


def _list_withdrawn(plan: Plan, changes: Changes) -> tuple[SkippedEntry, ...]:
    """List the withdrawn entries, so that every submitter keeps a row in entrants.csv."""
    line_up = changes.line_up
    listed = {entry.name for entry in (*changes.added, *changes.known.values(), *line_up.bots)}
    # Keep the removed files' hash, to recognise them if they are resubmitted.
    rejected = {each.name: each.hash for each in plan.rejected}
    removed = [plan.bots[bot].as_skipped(_REMOVED) for bot in changes.removed]
    removed = [replace(each, hash=rejected.get(each.name, each.hash)) for each in removed]
    unlisted = [replace(each, reason=_REMOVED, output="") for each in plan.skipped]
    # The roster may have renamed an entry, and then only its key shows that it is listed.
    now: list[Entry | SkippedEntry] = [*line_up.bots, *line_up.withdrawn]
    names = {each.hand_in.entry: each.name for each in now if each.hand_in.entry}
    earlier = [*plan.withdrawn, *unlisted, *removed]
    earlier = [
        e for e in earlier if not was_handed_in(e) or names.get(entry_key(e), e.name) == e.name
    ]
    gone = {each.name: each for each in (*earlier, *line_up.withdrawn)}
    return tuple(gone[name] for name in sorted(gone) if name not in listed)
