"""Takes a changed line-up into a run that has begun."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace as with_fields

from msgspec.structs import replace

from arena.config import lineup
from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.errors import InputError
from arena.formats import schedule, stages
from arena.report import history
from arena.runs import planning
from arena.runs.changes import Changes
from arena.runs.course import Course
from arena.stats.strength import UPDATED_RUNS_ESTIMATOR
from arena.store.plan import Contestant, Plan, Skipped
from arena.text import count

MAX_VERSIONS = 3000
_REMOVED = "it was taken out of the line-up."


def updated(
    course: Course, line_up: LineUp, changes: Changes, stored: bytearray, admit: planning.Admission
) -> Plan:
    """With a new stage if anybody enters or leaves. A broken entry holds nobody else up."""
    plan = _relabelled(changes)
    if len(plan.bots) + len(changes.entering) > MAX_VERSIONS:
        raise InputError(
            f"That passes the limit of {MAX_VERSIONS:,} versions in a run. Start again with "
            "--fresh, which takes only today's entries."
        )
    entering, broken = planning.split(admit(_numbered(plan, changes.entering)))
    names = {bot.name for bot in entering}
    retired = [bot for bot, entry in changes.replaced.items() if entry.name in names]
    gone = {changes.plan.bots[bot].name for bot in changes.removed}
    withdrawn = [n for n, bot in _standing(changes.plan) if bot.name in gone and not bot.is_house]

    staying = [plan.bots[n] for n in plan.active if n in changes.known and n not in retired]
    if not (present := [*staying, *entering]):
        planning.refuse_broken(broken, (), course)
        raise InputError("That leaves no bot in the run. List at least one that can play.")
    if not plan.field:
        fillers = lineup.house_bots(len(present), [entry.name for entry in line_up.bots])
        house = {plan.bots[n].name: n for n in plan.active if plan.bots[n].is_house}
        house = {name: n for name, n in house.items() if n not in changes.known}
        retired += [n for name, n in house.items() if name not in {each.name for each in fillers}]
        lacking = [each for each in fillers if each.name not in house]
        more, broken_house = planning.split(admit(_numbered(plan, lacking)))
        planning.refuse_broken(broken_house, (), course)
        entering += more

    broken = sorted([*broken, *changes.still_broken], key=lambda each: each.name)
    standing = {bot.name for bot in staying}
    plan = replace(
        plan,
        is_open=True,
        skipped=tuple(each for each in broken if each.name not in standing),
        rejected=tuple(each for each in broken if each.name in standing),
        withdrawn=_withdrawn(changes, line_up),
        passed_over=line_up.passed_over,
        sources=tuple(sorted(planning.sources(course).union(plan.sources))),
    )
    if not (entering or retired or withdrawn):
        return plan
    plan = stages.added(plan, stored, entering, retired, withdrawn, course.config.games_per_bot)
    return replace(plan, estimator=UPDATED_RUNS_ESTIMATOR)


def news(before: Plan, plan: Plan) -> Iterator[str]:
    """What an update has done, or would do."""
    for bot in before.active:
        if (old := before.bots[bot].name) != plan.bots[bot].name:
            yield f"Renamed: {old} is now called {plan.bots[bot].name}."
    if len(plan.updates) == len(before.updates):
        return
    update, stage = plan.updates[-1], plan.stages[-1]
    yield from history.changes(plan, update)
    if dropped := sum(last - first + 1 for first, last in update.called_off):
        yield f"Called off: {count(dropped, 'game')} that those who left had yet to play."
    yield (
        f"Stage {stage.number} has {count(update.games, 'game')} on new shuffles, after which "
        f"each bot has {schedule.games_per_bot(plan):,} or more."
    )


def _standing(plan: Plan) -> Iterator[tuple[int, Contestant]]:
    """The entrants' versions that have not been withdrawn."""
    return ((n, bot) for n, bot in enumerate(plan.bots) if bot.ranked and n not in plan.void)


def _relabelled(changes: Changes) -> Plan:
    """Names, owners and baselines are as listed now. None of them changes how a bot plays."""
    plan, renamed = changes.plan, changes.renamed
    bots = list(plan.bots)
    for n, bot in _standing(plan):
        bots[n] = replace(bot, name=renamed.get(bot.name, bot.name))
    for n, entry in changes.known.items():
        bots[n] = replace(bots[n], baseline=entry.baseline)
        if n not in changes.replaced:
            bots[n] = replace(bots[n], author=entry.author, hand_in=entry.hand_in)
    kept = {name: alias for name, alias in plan.pseudonyms.items() if name not in renamed}
    moved = {new: plan.pseudonyms[old] for old, new in renamed.items() if old in plan.pseudonyms}
    return replace(plan, bots=tuple(bots), pseudonyms=kept | moved)


def _numbered(plan: Plan, entries: Sequence[Entry]) -> list[Entry]:
    earlier = Counter(bot.name for bot in plan.bots)
    return [with_fields(entry, version=earlier[entry.name] + 1) for entry in entries]


def _withdrawn(changes: Changes, line_up: LineUp) -> tuple[Skipped, ...]:
    """Whoever has handed something in keeps a row in the grades."""
    plan, listed = changes.plan, {entry.name for entry in line_up.bots}
    removed = [plan.bots[bot].skipped(_REMOVED) for bot in changes.removed]
    unlisted = [replace(each, reason=_REMOVED, output="") for each in plan.skipped]
    found = {each.name: each for each in (*plan.withdrawn, *unlisted, *removed, *line_up.withdrawn)}
    return tuple(found[name] for name in sorted(found) if name not in listed)
