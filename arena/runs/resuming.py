"""Holds a config to the plan of a run that has begun."""

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import listing
from arena.config.settings import LineUp
from arena.host import private_files
from arena.runs import changes, conditions, planning, updating
from arena.runs.bot_copies import Copy
from arena.runs.changes import Changes
from arena.runs.kinds import kind_of
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule
from arena.stats.analysis import require_known
from arena.store import pseudonyms
from arena.store.database import RunStore
from arena.store.plan import Plan


def plan_for(
    course: RunRequest, store: RunStore, admit: planning.Admission, progress: Progress
) -> Plan:
    """The plan to go on with. Only an update changes its bots, and nothing its rules or limits."""
    config, plan, stored = course.config, store.plan, store.stored()
    schedule.format_of(plan)
    require_known(plan)
    found = _allowed_changes(course, store)
    leaving, returning = (found.removed, found.returned) if found else ([], [])
    for number in (*plan.playing, *returning):
        if number not in leaving and (problem := Copy(store, number).problem()):
            raise InputError(
                f"In {course.folder}, {problem}\n"
                f"Put it back as it was, or choose: {course.hints.restart}."
            )
    if course.update and found and config.line_up:
        plan = updating.updated(course, config.line_up, found, stored, admit)
        if not any(found.sentences()):
            progress.say("No entry has changed.")
    elif found and config.line_up:
        plan = replace(plan, rejected=tuple(e for e in plan.rejected if e in found.still_broken))
        baselines = {each.name for each in config.line_up.bots if each.baseline}
        plan = replace(
            plan, bots=tuple(replace(b, baseline=b.name in baselines) for b in plan.bots)
        )
    for stages in list(course.kind.plan_stages(plan, store, (), Progress())):
        plan = replace(plan, stages=stages)
    for line in updating.news(store.plan, plan, stored):
        progress.say(line)
    if course.ignored_line_up:
        _say_what_is_unheeded(
            _changes(course, course.ignored_line_up, store), course.ignored_line_up, progress
        )
    if config.rank_by != plan.rank_by and 1 in stored:
        plan = replace(plan, earlier_rank_by=(*plan.earlier_rank_by, plan.rank_by))
    report = config.report or ("full" if config.line_up else plan.report)
    return pseudonyms.drawn(replace(plan, name=config.name, rank_by=config.rank_by, report=report))


def require_readable(store: RunStore) -> None:
    """Nothing is added to a run whose latest stage is damaged, or is a later release's."""
    for _ in store.games(store.plan.stages[-1].games):
        pass


def _changes(course: RunRequest, line_up: LineUp, store: RunStore) -> Changes:
    private = private_files.private_paths(course.config.execution, course.folder)
    return changes.between(store.plan, line_up, private, updating=course.update)


def _allowed_changes(course: RunRequest, store: RunStore) -> Changes | None:
    """Refuses all others."""
    plan, line_up, ways = store.plan, course.config.line_up, course.hints
    if kind_of(plan).name != course.kind.name:
        raise InputError(f"{course.folder} holds a {plan.kind}. Choose another folder with --out.")
    settings = conditions.changed(course.config, plan, course.kind.settings)
    if course.config.seed not in (None, plan.stages[0].seed) and not plan.is_open:
        settings.append("the seed has changed")
    found = _changes(course, line_up, store) if line_up else None
    bots = list(found.sentences()) if found else []
    if line_up and line_up.in_order and not bots and plan.bots[0].name != line_up.bots[0].name:
        bots.append(f"{plan.bots[0].name} came first")
    new_field = found and not all(entry.ranked for entry in found.entering)
    if course.update:
        bots = ["the field has changed, and every score is against it"] * bool(new_field)
    if not settings and not bots:
        return found
    choices = [ways.restart]
    if not settings and not course.update:
        choices = [*filter(None, [None if new_field else ways.update, *choices, ways.freeze])]
    lines = [f"{course.folder} holds a run that began differently:", *settings, *bots]
    raise InputError("\n  ".join(lines) + f"\nUndo that, or choose: {'; '.join(choices)}.")


def _say_what_is_unheeded(found: Changes, line_up: LineUp, progress: Progress) -> None:
    new = [entry.name for entry in found.added]
    new += [found.known[bot].name for bot in found.returned]
    new += [f"the new version of {entry.name}" for entry in found.replaced.values()]
    # Finalists are listed nowhere.
    gone = [] if line_up.final else [found.plan.bots[bot].name for bot in found.removed]
    if new:
        progress.warn(f"--frozen leaves out {listing(new, 20)}.")
    if gone:
        progress.warn(f"--frozen keeps {listing(gone, 20)}, which the config no longer lists.")
