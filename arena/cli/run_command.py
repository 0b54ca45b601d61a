"""`arena run`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import options
from arena.cli.terminal import Display, show, table, tell
from arena.common import shell
from arena.common.text import count
from arena.common.times import format_duration

if TYPE_CHECKING:
    from arena.runs.run_request import RunRequest
    from arena.store.plan import Plan


def run(
    config: Annotated[Path, typer.Argument(help="The tournament's YAML file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: results/NAME]")
    ] = None,
    workers: options.Workers = None,
    games: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            parser=options.whole,
            help="Games a bot. More extends a run. [default: games_per_bot]",
        ),
    ] = None,
    seed: options.Seed = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Show the bots, the games, how often pairs meet and the longest it can take.",
        ),
    ] = False,
    update: Annotated[
        bool,
        typer.Option(
            "--update", help="Take in added, changed and removed entries, and keep the games."
        ),
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Move the old run to NAME.old-1 and start again.")
    ] = False,
    frozen: Annotated[
        bool, typer.Option("--frozen", help="Resume with the bots that the run has.")
    ] = False,
    skip_broken: Annotated[
        bool,
        typer.Option("--skip-broken", help="Leave out the bots that can't start, and list them."),
    ] = False,
    cluster: options.Cluster = None,
) -> None:
    """Play a tournament, resume it, or update it."""
    from arena import api
    from arena.cli.run_summary import show_results
    from arena.runs import tournament_request

    flags: dict[str, Any] = {"out": out, "workers": workers, "games": games, "seed": seed}
    flags |= {"update": update}
    flags |= {"fresh": fresh, "frozen": frozen, "skip_broken": skip_broken, "cluster": cluster}
    if dry_run:
        _show_plan(tournament_request.build(config, Display(), **flags))
        return
    try:
        with Display() as display:
            result = api.run(config, progress=display, **flags)
    except api.Interrupted as stop:
        again = shell.line("arena", *(word for word in sys.argv[1:] if word != "--fresh"))
        tell(f"Interrupted. The finished games are kept in {stop.folder}.\nTo resume: {again}")
        raise typer.Exit(130) from None
    except KeyboardInterrupt:
        tell("Interrupted before the first game. Run the same command to start.")
        raise typer.Exit(130) from None
    show_results(result)


def _show_plan(course: "RunRequest") -> None:
    from arena.host import capacity
    from arena.report import verdict
    from arena.runs import planning, runner
    from arena.scheduling import schedule

    runner.warn_of_config(course, Display())
    plan, played = runner.preview(course, Display())
    course.kind.warn_about_plan(plan, Display())
    if not course.cluster and (lack := capacity.find_shortage(plan.limits)):
        Display().warn(f"This machine will refuse to play. {lack}")
    bots = [plan.bots[place] for place in plan.playing]
    rows = [(bot.name, bot.author, shlex.join(bot.run), bot.hash[:12]) for bot in bots]
    table(["bot", "author", "command", "hash"], rows, left=range(4))
    show()
    for skipped in plan.skipped:
        show(f"Left out: {skipped.name}: {skipped.full_reason}")
    for each in plan.rejected:
        show(f"{verdict.rejection(plan, each)}: {each.full_reason}")
    show(f"Run:     {plan.name}, format {plan.format}, into {course.folder}")
    show(
        f"Games:   {plan.games:,} in all, {schedule.games_per_bot(plan):,}"
        f"{' or more' * bool(plan.is_updated)} for each of "
        f"{count(plan.entrants, 'bot')}" + (f"; {played:,} are played" if played else "")
    )
    if plan.is_updated:
        show(f"To play: {count(plan.games - played, 'game')}")
    else:
        show(f"Pairs:   {_pairs(plan)}")
    workers = capacity.count_workers(course.config.execution.machine.workers, plan.limits)
    longest_s = planning.longest_s(plan, plan.games - played * bool(plan.is_updated), workers)
    show(
        f"Longest: {format_duration(longest_s)} on {count(workers, 'worker')}, "
        "if every bot always used all its time"
    )


def _pairs(plan: "Plan") -> str:
    from arena.scheduling import schedule

    meetings = schedule.format_of(plan).meetings(plan.entrants, plan.stages[-1].block_count)
    if meetings is None:
        return "entrants do not meet; all play the same shuffles against the field"
    if met := meetings.by_pair:
        each = f"{min(met):,} to " * (min(met) < max(met)) + count(max(met), "match", "matches")
        return f"{sum(map(bool, met)):,} of {meetings.pairs:,} meet, in {each} of 12 games"
    who = "not all of" if schedule.some_never_meet(plan) else f"{meetings.pairs:,} of"
    return f"{who} {meetings.pairs:,} meet, in {meetings.mean:,.1f} matches of 12 games on average"
