"""Print the results of a run, or the plan of a dry run."""

import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterable

from arena.cli import live_table
from arena.cli.terminal import Display, echo, echo_paragraph, echo_table
from arena.common.text import count, one_line
from arena.common.times import format_duration
from arena.host import capacity
from arena.report import feedback, verdict
from arena.runs import planning, runner
from arena.runs.results import Run, Table
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule
from arena.store.plan import Plan
from arena.store.text_limits import FORFEIT_LOGS

_MAX_FORFEITERS = 10


def show_overview(parts: Iterable[str | Table]) -> None:
    for part in parts:
        if isinstance(part, Table):
            _show_table(part)
        else:
            echo(part)


def show_results(run: Run, overview: Iterable[str | Table] | None = None) -> None:
    show_overview(overview or run.overview())
    _show_faults(run)
    for name, reason in run.skipped.items():
        echo(f"Left out: {name}: {_shorten(reason)}")
    for name, reason in run.rejected.items():
        echo(f"The new version of {name} is left out, and the old one stands: {_shorten(reason)}")
    if (feedback_folder := run.folder / feedback.FOLDER).is_dir():
        echo(f"Feedback for each entrant: {feedback_folder}")
    if len(run.entrants) and run.entrants["source"].any():
        echo(f"Entrants: {run.folder / 'entrants.csv'}")
    echo(f"Report: {run.folder / 'report.html'}")
    echo()
    for caution in run.cautions:
        echo_paragraph(f"Note: {caution}")
    echo_paragraph(run.summary)


def _show_table(part: Table) -> None:
    lines = part.lines
    if part.file and sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        lines = live_table.fit_to_width(lines[: live_table.MAX_ROWS + 1], width)
    echo_table(lines[0], lines[1:], part.text_columns)
    for note in part.notes:
        echo(note)
    if lines != part.lines:
        echo(f"The whole table: {part.file}")
    echo()


def _shorten(message: str) -> str:
    lines = message.splitlines()
    text = " ".join(lines) if len(lines) < 3 else f"{lines[0]} ... {lines[-1].strip()}"
    return one_line(text, 300)


def _show_faults(run: Run) -> None:
    forfeits = Counter(run.faults["bot"])
    first_faults = run.faults.drop_duplicates("bot").to_dict("records")
    for fault in first_faults[:_MAX_FORFEITERS]:
        games = count(forfeits[fault["bot"]], "game")
        echo(f"{fault['bot']} forfeited {games}. The first was game {fault['game']}:")
        echo(f"  {fault['kind']}: {_shorten(fault['message'])}")
        echo(f"  log: {run.folder / fault['log']}")
        if forfeits[fault["bot"]] > FORFEIT_LOGS:
            echo(f"  Only its first {FORFEIT_LOGS} forfeits have a log.")
    if first_faults:
        echo(f"All forfeits: {run.folder / 'faults.csv'}")


def show_plan(request: RunRequest) -> None:
    """Print what a run would play, for `--dry-run`."""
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
    to_play = plan.games - played if plan.is_updated else plan.games
    if plan.is_updated:
        echo(f"To play: {count(to_play, 'game')}")
    else:
        echo(f"Pairs:   {_describe_pairings(plan)}")
    workers = capacity.count_workers(request.config.execution.machine.workers, plan.limits)
    longest_s = planning.estimate_longest_s(plan, to_play, workers)
    echo(
        f"Longest: {format_duration(longest_s)} on {count(workers, 'worker')}, "
        "if every bot always used all its time"
    )


def _describe_pairings(plan: Plan) -> str:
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
