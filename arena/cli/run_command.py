"""The `arena run` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import options
from arena.cli.options import flag, integer, with_value
from arena.cli.terminal import NOT_STARTED, Display, echo, echo_table, exit_with
from arena.common import shell
from arena.common.text import count
from arena.common.times import format_duration

if TYPE_CHECKING:
    from arena.runs.run_request import RunRequest
    from arena.store.plan import Plan

_DRY_RUN_HELP = "Show the bots, the games, how often pairs meet and the longest it can take."


def run(
    config: Annotated[Path, typer.Argument(help="The tournament's YAML file.")],
    out: Annotated[
        Path | None, with_value("DIR", "The run's folder. [default: results/NAME]")
    ] = None,
    workers: options.Workers = None,
    games: Annotated[
        int | None, integer("Games a bot. More extends a run. [default: games_per_bot]")
    ] = None,
    seed: options.Seed = None,
    dry_run: Annotated[bool, flag("--dry-run", _DRY_RUN_HELP)] = False,
    update: Annotated[
        bool, flag("--update", "Take in added, changed and removed entries, and keep the games.")
    ] = False,
    fresh: Annotated[
        bool, flag("--fresh", "Move the old run to NAME.old-1 and start again.")
    ] = False,
    frozen: Annotated[bool, flag("--frozen", "Resume with the bots that the run has.")] = False,
    skip_broken: Annotated[
        bool, flag("--skip-broken", "Leave out the bots that can't start, and list them.")
    ] = False,
    cluster: options.Cluster = None,
) -> None:
    """Play a tournament, resume it, or update it."""
    from arena import api
    from arena.cli.run_summary import show_results
    from arena.runs import tournament_request

    flags: dict[str, Any] = {"out": out, "workers": workers, "games": games, "seed": seed}
    flags |= {"update": update, "fresh": fresh, "frozen": frozen}
    flags |= {"skip_broken": skip_broken, "cluster": cluster}
    if dry_run:
        _show_plan(tournament_request.build(config, Display(), **flags))
        return
    try:
        with Display() as display:
            result = api.run(config, progress=display, **flags)
    except api.Interrupted as stop:
        command = shell.format_command(
            "arena", *(word for word in sys.argv[1:] if word != "--fresh")
        )
        kept = f"Interrupted. The finished games are kept in {stop.folder}."
        exit_with(130, f"{kept}\nTo resume: {command}")
    except KeyboardInterrupt:
        exit_with(130, NOT_STARTED)
    show_results(result)


def _show_plan(request: "RunRequest") -> None:
    from arena.host import capacity
    from arena.report import verdict
    from arena.runs import planning, runner
    from arena.scheduling import schedule

    runner.warn_about_config(request, Display())
    plan, played = runner.preview(request, Display())
    request.kind.warn_about_plan(plan, Display())
    if not request.cluster and (shortage := capacity.find_shortage(plan.limits)):
        Display().warn(f"This machine will refuse to play. {shortage}")
    bots = [plan.bots[index] for index in plan.playing]
    rows = [(bot.name, bot.author, shlex.join(bot.run), bot.hash[:12]) for bot in bots]
    echo_table(["bot", "author", "command", "hash"], rows, left=range(4))
    echo()
    for skipped in plan.skipped:
        echo(f"Left out: {skipped.name}: {skipped.full_reason}")
    for entry in plan.rejected:
        echo(f"{verdict.describe_rejection(plan, entry)}: {entry.full_reason}")
    echo(f"Run:     {plan.name}, format {plan.format}, into {request.folder}")
    echo(
        f"Games:   {plan.games:,} in all, {schedule.games_per_bot(plan):,}"
        f"{' or more' * bool(plan.is_updated)} for each of "
        f"{count(plan.entrants, 'bot')}" + (f"; {played:,} are played" if played else "")
    )
    if plan.is_updated:
        echo(f"To play: {count(plan.games - played, 'game')}")
    else:
        echo(f"Pairs:   {_describe_pairings(plan)}")
    workers = capacity.count_workers(request.config.execution.machine.workers, plan.limits)
    longest_s = planning.estimate_longest_s(
        plan, plan.games - played * bool(plan.is_updated), workers
    )
    echo(
        f"Longest: {format_duration(longest_s)} on {count(workers, 'worker')}, "
        "if every bot always used all its time"
    )


def _describe_pairings(plan: "Plan") -> str:
    from arena.scheduling import schedule

    meetings = schedule.format_of(plan).meetings(plan.entrants, plan.stages[-1].block_count)
    if meetings is None:
        return "entrants do not meet; all play the same shuffles against the field"
    if matches := meetings.by_pair:
        low, high = min(matches), max(matches)
        each = f"{low:,} to " * (low < high) + count(high, "match", "matches")
        return f"{sum(map(bool, matches)):,} of {meetings.pairs:,} meet, in {each} of 12 games"
    pairs = "not all of" if schedule.some_never_meet(plan) else f"{meetings.pairs:,} of"
    return (
        f"{pairs} {meetings.pairs:,} meet, in {meetings.mean:,.1f} matches of 12 games on average"
    )
