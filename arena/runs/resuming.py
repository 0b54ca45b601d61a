"""Check a config against a run that has begun, and work out the plan to continue with."""

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import join_words
from arena.config.settings import LineUp
from arena.host import private_files
from arena.runs import line_up_changes, planning, updating
from arena.runs.bot_copies import BotCopy
from arena.runs.kinds import kind_of
from arena.runs.line_up_changes import Changes
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule
from arena.stats.analysis import require_known_methods
from arena.store import pseudonyms
from arena.store.plan import Plan
from arena.store.run_database import RunStore


def continue_plan(
    request: RunRequest, store: RunStore, admit: planning.Admission, progress: Progress
) -> Plan:
    """Return the plan to continue with. Only an update changes bots; rules never change."""
    config, plan, stored = request.config, store.plan, store.stored_mask()
    # Refuse a format or a method of a later release before anything changes.
    schedule.format_of(plan)
    require_known_methods(plan)
    diff = _check_changes(request, store)
    leaving, returning = (diff.removed, diff.returned) if diff else ([], [])
    for number in (*plan.playing, *returning):
        if number not in leaving and (problem := BotCopy(store, number).problem()):
            raise InputError(
                f"In {request.folder}, {problem}\n"
                f"Put it back as it was, or choose: {request.hints.restart}."
            )
    if request.update and diff:
        plan = updating.apply_changes(request, diff, stored, admit)
        if not any(diff.sentences()):
            progress.say("No entry has changed.")
    elif diff:
        rejected = tuple(each for each in plan.rejected if each in diff.still_broken)
        baselines = {each.name for each in diff.line_up.bots if each.baseline}
        bots = tuple(replace(bot, baseline=bot.name in baselines) for bot in plan.bots)
        plan = replace(plan, rejected=rejected, bots=bots)
    for stages in list(request.kind.plan_stages(plan, store, (), Progress())):
        plan = replace(plan, stages=stages)
    for line in updating.describe_update(store.plan, plan, stored):
        progress.say(line)
    if ignored := request.ignored_line_up:
        _warn_of_ignored_changes(_compare_line_up(request, ignored, store), progress)
    if config.rank_by != plan.rank_by and 1 in stored:
        plan = replace(plan, earlier_rank_by=(*plan.earlier_rank_by, plan.rank_by))
    report = config.report or ("full" if config.line_up else plan.report)
    plan = replace(plan, settings=plan.settings | request.kind.adjustable_settings)
    return pseudonyms.assign(replace(plan, name=config.name, rank_by=config.rank_by, report=report))


def _compare_line_up(request: RunRequest, line_up: LineUp, store: RunStore) -> Changes:
    private = private_files.private_paths(request.config.execution, request.folder)
    return line_up_changes.compare(
        store.plan, line_up, private, updating=request.update, retry_all=request.retry_broken
    )


def _check_changes(request: RunRequest, store: RunStore) -> Changes | None:
    """Return the changes of the line-up, or raise InputError if any change is not allowed."""
    plan, line_up, hints = store.plan, request.config.line_up, request.hints
    if kind_of(plan).name != request.kind.name:
        raise InputError(f"{request.folder} holds a {plan.kind}. Choose another folder with --out.")
    settings = request.config.describe_changes(plan, request.kind.settings)
    if request.config.seed not in (None, plan.stages[0].seed) and not plan.is_open:
        settings.append("the seed has changed")
    diff = _compare_line_up(request, line_up, store) if line_up else None
    bots = list(diff.sentences()) if diff else []
    if line_up and line_up.in_order and not bots and plan.bots[0].name != line_up.bots[0].name:
        bots.append(f"{plan.bots[0].name} came first")
    new_field = diff and not all(entry.ranked for entry in diff.entering)
    if request.update:
        bots = ["the field has changed, and every score is against it"] * bool(new_field)
    if not settings and not bots:
        return diff
    choices = [hints.restart]
    if not settings and not request.update:
        choices = [*filter(None, [None if new_field else hints.update, *choices, hints.freeze])]
    lines = [f"{request.folder} holds a run that began differently:", *settings, *bots]
    raise InputError("\n  ".join(lines) + f"\nUndo that, or choose: {'; '.join(choices)}.")


def _warn_of_ignored_changes(diff: Changes, progress: Progress) -> None:
    new = [entry.name for entry in diff.added]
    new += [diff.known[bot].name for bot in diff.returned]
    new += [f"the new version of {entry.name}" for entry in diff.replaced.values()]
    # A config does not list its finalists.
    gone = [] if diff.line_up.final else [diff.plan.bots[bot].name for bot in diff.removed]
    if new:
        progress.warn(f"--frozen leaves out {join_words(new, 20)}.")
    if gone:
        progress.warn(f"--frozen keeps {join_words(gone, 20)}, which the config no longer lists.")
