"""Holds a config to the plan of a run that has begun."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from arena.config.settings import LineUp
from arena.entries import sources
from arena.errors import InputError
from arena.formats import schedule
from arena.hearts.rules import Rules
from arena.host import privacy
from arena.host.admission import examine
from arena.limits import Limits
from arena.runs.copies import Copy
from arena.runs.course import Course
from arena.stats.analysis import require_known
from arena.store.database import Store
from arena.store.plan import Contestant, Plan, Question, Skipped


def plan_for(course: Course, store: Store) -> Plan:
    """The plan to go on with. Only its name, length, ranking and baselines may be new."""
    config = course.config
    schedule.format_of(store.plan)
    require_known(store.plan)
    _refuse_changes(course, store)
    for number in range(len(store.plan.bots)):
        if problem := Copy(store, number).problem():
            raise InputError(
                f"In {course.folder}, {problem}\n"
                f"Put it back as it was, or choose: {course.ways_out.restart}."
            )
    plan = course.stopping.resumed(store)
    if config.rank_by != plan.rank_by and store.counts().games:
        plan = replace(plan, earlier_rank_by=(*plan.earlier_rank_by, plan.rank_by))
    if config.line_up:
        baselines = {each.name for each in config.line_up.bots if each.baseline}
        plan = replace(
            plan, bots=tuple(replace(b, baseline=b.name in baselines) for b in plan.bots)
        )
    return replace(plan, name=config.name, rank_by=config.rank_by)


def require_readable(run: Path) -> None:
    """Nothing is added to a run whose games are damaged, or are a later release's."""
    with Store(run) as store:
        for _ in store.games():
            pass


def _refuse_changes(course: Course, store: Store) -> None:
    plan, line_up, ways = store.plan, course.config.line_up, [course.ways_out.restart]
    if (plan.question is None) != (course.stopping.question is None):
        kind = "comparison" if plan.question else "tournament"
        raise InputError(f"{course.folder} holds a {kind}. Choose another folder with --out.")
    settings = _changed_settings(course, plan)
    bots = _changed_bots(course, line_up, plan, store.began_in_format_1) if line_up else []
    if not settings and not bots:
        return
    if not settings and course.ways_out.freeze:
        ways.append(course.ways_out.freeze)
    lines = [f"{course.folder} holds a run that began differently:", *settings, *bots]
    raise InputError("\n  ".join(lines) + f"\nUndo that, or choose: {'; '.join(ways)}.")


def _changed_settings(course: Course, plan: Plan) -> list[str]:
    config, question = course.config, course.stopping.question
    conditions = config.venue.conditions
    old = _settings(plan.format, plan.rules, plan.limits, plan.question)
    new = _settings(config.format.name, conditions.rules, conditions.limits, question)
    changed = [key for key in old if old[key] != new[key]]
    changes = [f"{key} was {old[key]} and is now {new[key]}" for key in changed]
    if config.seed not in (None, plan.seed):
        changes.append("the seed has changed")
    return changes


def _settings(
    format: str, rules: Rules, limits: Limits, question: Question | None
) -> dict[str, Any]:
    asked = asdict(question) if question else {}
    return {"format": format} | rules._asdict() | limits._asdict() | asked


def _changed_bots(course: Course, line_up: LineUp, plan: Plan, early: bool) -> list[str]:
    """An `early` run took fewer forms of entry, and took each whole."""
    private = privacy.private_paths(course.config.venue, course.folder)
    known: dict[str, Contestant | Skipped] = {each.name: each for each in plan.skipped}
    known |= {bot.name: bot for bot in plan.bots}
    changes = []
    for entry in line_up.everyone:
        before = known.pop(entry.name, None)
        hashes = {examine(entry, private, set()).hash} if before else set()
        if early and not (before and before.hash in hashes):
            hashes.add(sources.digest(entry.source, private))
            unread = isinstance(before, Skipped) and not before.hash
            was_skipped = any(each.hash in hashes for each in plan.skipped)
            if unread or (before is None and (was_skipped or entry.optional)):
                continue
        if before is None:
            changes.append(f"the bot {entry.name} is new")
        elif before.hash not in hashes:
            changes.append(f"the files of {entry.name} have changed")
        elif isinstance(before, Contestant) and before.options != entry.options:
            changes.append(f"the options of {entry.name} have changed")
    changes += [
        f"the bot {name} is gone"
        for name, before in known.items()
        if isinstance(before, Contestant) and not before.is_house
    ]
    order = [bot.name for bot in plan.bots[: plan.entrants]]
    if line_up.in_order and not changes and order != [entry.name for entry in line_up.bots]:
        changes.append(f"{order[0]} came first")
    return changes
