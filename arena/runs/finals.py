"""Set up a final: the best bots of a finished run, exactly as they were last entered in it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.common import guards
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.config import competitions, loading
from arena.config.settings import Conditions, Config
from arena.entries.entry import Entry
from arena.runs.bot_copies import BotCopy
from arena.runs.kinds import kind_of
from arena.scheduling import schedule
from arena.stats import legacy
from arena.stats.analysis import Analysis
from arena.store.plan import BotVersion
from arena.store.run_database import RunStore, is_run, stored_plan
from arena.store.run_folder import BOTS

_MACHINE_KEYS = ("sandbox", "mounts", "python", "package_index")


def inherit_settings(config: Config, out: Path, fresh: bool) -> Config:
    """Fill in what a final's config does not state, from the run that the final follows.

    A final that has begun in `out` keeps the settings that it began with.
    """
    if "final" not in config.stated:
        return config
    final = config.line_up.final if config.line_up else None
    run = final.run if final and (fresh or not is_run(out)) else out
    with RunStore(run) as store:
        plan = store.plan

    def unstated(settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in config.stated}

    machine, stated = config.execution.machine, config.execution.conditions
    if competition := competitions.find_competition(final.run if final else out):
        execution = loading.load(competition / competitions.CONFIG, with_bots=False).execution
        settings = {key: getattr(execution.machine, key) for key in _MACHINE_KEYS}
        machine = replace(machine, **unstated(settings))
    elif plan.gaps and not (plan.unsandboxed or guards.describe_missing(plan.gaps)):
        machine = replace(machine, **unstated({"sandbox": "required"}))
    inherited = Conditions(
        stated.rules._replace(**unstated(plan.rules._asdict())),
        stated.limits._replace(**unstated(plan.limits._asdict())),
    )
    config = replace(
        config,
        execution=replace(config.execution, conditions=inherited, machine=machine),
        **unstated({"format": schedule.format_of(plan), "rank_by": plan.rank_by}),
    )
    if config.line_up and config.format.has_field and plan.field and "field" not in config.stated:
        field = tuple(_make_entry(run, plan.bots[bot]) for bot in plan.field)
        config = replace(config, line_up=replace(config.line_up, field=field))
    return config


def add_finalists(config: Config, out: Path, fresh: bool, progress: Progress) -> Config:
    """Add a final's finalists to the config's bots. House bots and baselines never qualify."""
    line_up = config.line_up
    if line_up is None or line_up.final is None:
        return config
    run, top = line_up.final.run, line_up.final.top
    if out.resolve() == run.resolve():
        raise InputError(f"A final needs a folder other than {out}. Give it a `name` of its own.")
    with RunStore(run) as store:
        plan, kind = store.plan, kind_of(store.plan)
        if not kind.has_standings:
            raise InputError(
                f"final: {run} is a {kind.name}, which has no standings. Give a tournament."
            )
        analysis = kind.analyse(plan, store.games())
        if not fresh and (begun := stored_plan(out)) and legacy.has_old_estimator(begun):
            # A corrected ranking must not change the finalists of a final that has begun.
            analysis = legacy.as_released(analysis, plan)
        among = line_up.final.among
        eligible = [n for n in analysis.ranked_bots if among is None or plan.bots[n].name in among]
        if not eligible:
            raise InputError(f"final: {run} has only house bots. Give another run.")
        qualified, borderline = _select_finalists(analysis, eligible, top)
        field = plan.field if any(each.reused_version for each in line_up.field) else ()
        changed = [BotCopy(store, bot).problem() for bot in (*qualified, *field)]
    if not analysis.complete:
        raise InputError(f"final: {run} is unfinished. Resume it with `arena run` first.")
    if any(config.seed == stage.seed for stage in plan.stages):
        raise InputError(f"A final needs new shuffles, and {run} had this seed. Leave `seed` out.")
    if top > plan.entrants:
        raise InputError(f"final: {run} has only {plan.entrants} bots. Lower `top`.")

    if problem := next(filter(None, changed), None):
        raise InputError(f"final: in {run}, {problem}\nPut it back as it was.")
    finalists = [_make_entry(run, plan.bots[bot]) for bot in qualified]
    for bot in finalists:
        if any(other.name == bot.name for other in line_up.everyone):
            raise InputError(f"{bot.name} is in the final already. Take it out of `bots`.")

    if len(finalists) < top:
        entrants = count(len(finalists), "entrant")
        progress.warn(f"{plan.name} has only {entrants}, so fewer than {top} go through.")
    if len(finalists) > top:
        progress.warn(f"Bots are level at rank {top}, so the final has {len(finalists)}.")
    if borderline:
        progress.warn(
            f"The games of {plan.name} do not rule out a place in the top {top} for "
            f"{join_words(borderline)}. Raise `top` to take in more."
        )
    differing = config.describe_changes(plan)
    if config.rank_by != plan.rank_by:
        differing.append(f"rank_by was {plan.rank_by} and is now {config.rank_by}")
    if differing:
        progress.warn(f"The final differs from {plan.name}: {'; '.join(differing)}.")
    bots = (*line_up.bots, *finalists)
    line_up = replace(line_up, bots=bots, earlier_sources=plan.sources)
    return replace(config, line_up=line_up, report=config.report or plan.report)


def _make_entry(run: Path, bot: BotVersion) -> Entry:
    """Make an entry from a run's own copy of a bot."""
    return Entry(
        bot.name,
        run / BOTS / bot.folder,
        bot.options,
        bot.builtin,
        bot.ranked,
        author=bot.author,
        hand_in=bot.hand_in,
        reused_version=bot,
    )


def _select_finalists(
    analysis: Analysis, entered: list[int], top: int
) -> tuple[list[int], list[str]]:
    """Return those of `entered` (best first) that qualify, and names of others that might have."""
    bots = analysis.plan.bots
    ranks, ahead = analysis.standings["rank"], analysis.strength.significant_leads()
    last = ranks[entered[:top][-1]]
    eliminated = [bot for bot in entered if ranks[bot] > last]
    return (
        [bot for bot in entered if bot not in eliminated],
        [bots[bot].name for bot in eliminated if ahead[entered, bot].sum() < top],
    )
