"""The results of a run, a comparison or a race in the terminal."""

import json
import shutil
import sys
from collections import Counter

from arena.api import Comparison, Race, Run
from arena.cli import live_table, shell
from arena.cli.terminal import paragraph, show, table
from arena.common.text import count, one_line
from arena.report import candidates, feedback
from arena.report.formatting import METRIC_WORDS, figure, rank, ranks, scored, span
from arena.store import game_pack
from arena.store.text_limits import FORFEIT_LOGS

_MOST_FORFEITERS = 10


def show_results(run: Run) -> None:
    if isinstance(run, Comparison):
        _show_differences(run)
    elif isinstance(run, Race):
        _show_race(run)
    else:
        _show_standings(run)
    _show_faults(run)
    for name, reason in run.skipped.items():
        show(f"Left out: {name}: {_gist(reason)}")
    for name, reason in run.rejected.items():
        show(f"The new version of {name} is left out, and the old one stands: {_gist(reason)}")
    if (letters := run.folder / feedback.FOLDER).is_dir():
        show(f"Feedback for each entrant: {letters}")
    if len(run.entrants) and run.entrants["source"].any():
        show(f"Grades: {run.folder / 'entrants.csv'}")
    show(f"Report: {run.folder / 'report.html'}")
    show()
    for caution in run.cautions:
        paragraph(f"Note: {caution}")
    paragraph(run.summary)


def _show_standings(run: Run) -> None:
    metric = run.rank_by
    heading = {"score": "score", "win_rate": "wins", "points": "pts/deal"}
    others = [each for each in heading if each != metric]
    rows = [
        (
            rank(row["rank"]),
            row["bot"],
            f"{row['games']:,}",
            figure(row[metric], metric),
            span(row[f"{metric}_low"], row[f"{metric}_high"], metric),
            ranks(row["rank_low"], row["rank_high"]),
            *(figure(row["points_per_deal" if m == "points" else m], m) for m in others),
            row["forfeits"],
        )
        for row in run.standings.to_dict("records")
    ]
    headers = ["#", "bot", "games", heading[metric], "95% interval", "ranks"]
    table([*headers, *(heading[each] for each in others), "forfeits"], rows, left=[1])
    if run.standings["rank"].isna().any():
        show("House bots and baselines have no rank.")
    if metric == "points":
        show("Ranked by points a deal, where fewer is better.")
    show()


def _show_differences(result: Comparison) -> None:
    show(f"{result.new} against {result.old}. Positive means that {result.new} is better.")
    for name, options in ((result.new, result.new_options), (result.old, result.old_options)):
        if options:
            show(f"Options of {name}: {one_line(json.dumps(options, ensure_ascii=False))}")
    _show_metrics(result, "difference")
    _show_swings(result)


def _show_race(race: Race) -> None:
    lines = candidates.rows(race.candidates, race.tried, race.metric)
    shown = lines
    if sys.stdout.isatty():
        shown = live_table.narrowed(
            lines[: live_table.MOST_ROWS + 1], shutil.get_terminal_size().columns
        )
    table(shown[0], shown[1:], live_table.LEFT)
    show(f"The gap is to the top row, in {METRIC_WORDS[race.metric]}, ± its standard error.")
    if shown != lines:
        show(f"The whole table: {race.folder / 'candidates.csv'}")
    show()
    if race.gain is not None:
        show(f"{race.winner} against {race.first}, on new shuffles. Positive is better.")
        _show_metrics(race, "gain")


def _show_metrics(result: Comparison | Race, heading: str) -> None:
    rows = [
        (
            METRIC_WORDS[str(metric)] + (" (decides)" if metric == result.metric else ""),
            figure(row["difference"], str(metric), signed=True),
            span(row["low"], row["high"], str(metric), signed=True),
            figure(row["standard_error"], str(metric), signed=True).lstrip("+"),
        )
        for metric, row in result.metrics.iterrows()
    ]
    table(["metric", heading, "95% interval", "standard error"], rows, left=[0])
    show()


def _show_swings(result: Comparison) -> None:
    if len(result.swings):
        show("The deals where they differed most:")
    for swing in result.swings.to_dict("records"):
        for bullet, name, side in (("-", result.new, "new"), (" ", result.old, "old")):
            source, game = game_pack.find(result.folder, swing[f"{side}_game"])
            points = scored(game, swing["seat"], swing["deal"], source.rules)
            show(f"{bullet} {name} {points}: {replay_command(result, game.id, swing['deal'])}")
    if len(result.swings):
        show()


def replay_command(run: Run, game: int, deal: int) -> str:
    return shell.line("arena", "replay", run.folder, game, "--deal", deal)


def _gist(message: str) -> str:
    lines = message.splitlines()
    return one_line(
        " ".join(lines) if len(lines) < 3 else f"{lines[0]} ... {lines[-1].strip()}", 300
    )


def _show_faults(run: Run) -> None:
    forfeits = Counter(run.faults["bot"])
    firsts = run.faults.drop_duplicates("bot").to_dict("records")
    for fault in firsts[:_MOST_FORFEITERS]:
        games = count(forfeits[fault["bot"]], "game")
        show(f"{fault['bot']} forfeited {games}. The first was game {fault['game']}:")
        show(f"  {fault['kind']}: {_gist(fault['message'])}")
        show(f"  log: {run.folder / fault['log']}")
        if forfeits[fault["bot"]] > FORFEIT_LOGS:
            show(f"  Only its first {FORFEIT_LOGS} forfeits have a log.")
    if firsts:
        show(f"All forfeits: {run.folder / 'faults.csv'}")
