"""Check a run's folder without changing it: the bots' copies, every game, and the CSV files."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import pandas as pd

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words, one_line, unescape_cell
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.hearts.scripted_player import ScriptedPlayer
from arena.report import csv_files
from arena.runs import verify_stages
from arena.runs.bot_copies import BotCopy
from arena.runs.kinds import kind_of
from arena.scheduling import schedule
from arena.stats import legacy
from arena.stats.analysis import Analysis
from arena.store.games import StoredGame
from arena.store.legacy import csv_files as legacy_files
from arena.store.plan import STORE_FILE, Plan
from arena.store.run_database import RunStore, is_run
from arena.store.run_folder import is_running

MAX_PROBLEMS = 50
# The number of leading columns that identify a row. Every release has written them.
_KEY_COLUMNS = 2
# Floating-point results vary by CPU, so a value this close to a rounding tie may round either way.
_NOISE = 1e-10
_REPORT_HINT = "`arena report` writes it again."


@dataclass
class Findings:
    """The result of verifying a run."""

    plan: Plan
    games: int
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Notes that are worth knowing, but are no reason to doubt the result."""
    files_checked: bool = False


def verify(run: Path, progress: Progress) -> Findings:
    running = is_running(run)
    if running and not is_run(run):
        raise InputError(f"{run} is still running, and has no game yet. Verify it later.")
    with RunStore(run) as store:
        findings, kind = Findings(store.plan, store.counts().games), kind_of(store.plan)
        for number in range(len(store.plan.bots)):
            copy = BotCopy(store, number)
            findings.problems += filter(None, [copy.problem()])
            findings.remarks += filter(None, [copy.remark()])
        findings.remarks += verify_stages.remarks(store.plan)
        invalid = list(
            itertools.islice(kind.verify_plan(store.plan, store.stored_mask()), MAX_PROBLEMS)
        )
        invalid += itertools.islice(_find_game_problems(store, progress), MAX_PROBLEMS)
        invalid = invalid or list(kind.verify_decisions(store.plan, store.games()))
        findings.problems += invalid
        if running or is_running(run):
            findings.remarks.append(
                "The run is still running, so its CSV files are not checked. Verify it again when "
                "it has ended."
            )
        elif not invalid:
            _check_files(store, findings)
    del findings.problems[MAX_PROBLEMS:]
    return findings


def _find_game_problems(store: RunStore, progress: Progress) -> Iterator[str]:
    stored, forfeits, _ = store.counts()
    scheduled = itertools.chain.from_iterable(schedule.blocks(store.plan))
    for checked, game in enumerate(store.games(), start=1):
        expected = next((each for each in scheduled if each.id >= game.id), None)
        if expected is None or expected[:3] != (game.id, game.block, game.bots):
            yield f"Game {game.id}: its seating or block is not the schedule's."
        elif problem := _find_replay_problem(store.plan, game):
            yield f"Game {game.id}: {problem}."
        progress.games(checked, stored, forfeits)


def _find_replay_problem(plan: Plan, game: StoredGame) -> str | None:
    """Replay a game's moves under the rules, and return the first problem, if there is one."""
    record = game.record
    shuffles = plan.shuffles_of(game.id, game.block)
    hands_for = partial(shuffle.hands, plan.stage_of(game.block).seed, shuffles)
    for number, deal in enumerate(record.deals, start=1):
        if deal.hands != hands_for(number):
            return f"deal {number} is not the shuffle that the seed gives"
    players = [ScriptedPlayer(record, seat) for seat in range(4)]
    try:
        replayed = play_game(Game(plan.rules, hands_for), players, [0] * 4)
    except IndexError:
        return "the record is cut short or holds something that is no card"
    for fault in replayed.faults:
        if fault not in record.faults:
            return f"in deal {fault.deal}, seat {fault.seat} {fault.message}"
    for name in record._fields:
        if getattr(replayed, name) != getattr(record, name):
            return f"the stored {name} are not what the rules give"
    return None


def _check_files(store: RunStore, findings: Findings) -> None:
    """Check the CSV files. An unfinished run may have none, or files from fewer games."""
    run, plan, unfinished = store.folder, store.plan, findings.games < store.plan.games
    if unfinished and not any(run.glob("*.csv")):
        findings.remarks.append(
            "The run is unfinished and has no CSV files. `arena report` writes them."
        )
        return
    games = store.games()
    cells = csv_files.read(run / "games.csv", only="game").get("game", ())
    listed = {int(text) for text in cells if text.isdecimal()}
    stored = {number for number, mark in enumerate(store.stored_mask()) if mark}
    if lost := listed - stored:
        findings.problems.append(
            f"games.csv lists {count(len(lost), 'game')} that {STORE_FILE} lacks. A copy that was "
            f"made while the run went on needs {STORE_FILE}-wal too."
        )
        return
    if unfinished and plan.is_updated and max(listed, default=0) not in plan.stages[-1].games:
        findings.remarks.append(
            "The last update is unfinished, and the CSV files have none of its games, so they are "
            "not checked. Finish it with `arena run`, and verify again."
        )
        return
    if unfinished and listed < stored:
        games = (game for game in games if game.id in listed)
        findings.remarks.append(f"The CSV files were written after {count(len(listed), 'game')}.")
    findings.files_checked = True
    analysis = kind_of(plan).analyse(plan, games)
    stale = []
    as_released = cache(lambda: _expected_tables(store, legacy.as_released(analysis, plan)))
    for name, table in _expected_tables(store, analysis).items():
        path = run / f"{name}.csv"
        if not path.exists() and legacy_files.may_be_missing(store, name):
            continue
        problems, remarks = _check_file(path, table)
        if problems and legacy.has_old_estimator(plan):
            problems, remarks = _check_file(path, as_released()[name])
            stale += [path.name] * (not problems)
        findings.problems += problems
        findings.remarks += remarks
    if stale:
        findings.remarks.append(
            f"An earlier arena's figures are in {join_words(stale)}. They follow from the games by "
            "its method, which has since been corrected. `arena report` writes today's."
        )


def _expected_tables(store: RunStore, analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return what the run's CSV files should contain, by name."""
    tables, faults = kind_of(store.plan).tables(analysis), store.folder / "faults.csv"
    if legacy_files.names_every_log(store, csv_files.read(faults, "log").get("log", ())):
        tables["faults"] = analysis.faults_table(every_log=True)
    return tables


def _check_file(path: Path, table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the file's problems and remarks. Columns may be missing, as in earlier releases."""
    if not path.is_file():
        return [f"{path.name} is missing. {_REPORT_HINT}"], []
    if path.read_bytes() == csv_files.file_content(path.stem, table):
        return [], []
    cells = csv_files.read(path)
    known = [column for column in cells if column in table]
    if known and (unknown := [one_line(str(column)) for column in cells if column not in known]):
        problem = (
            f"{path.name} has {join_words(unknown)}, which this arena does not write. If a later "
            f"arena wrote the file, upgrade hearts-arena. If it was edited, {_REPORT_HINT}"
        )
        return [problem], []
    if not {*table.columns[:_KEY_COLUMNS]} <= {*known} or not _cells_agree(cells, table[known]):
        return [f"{path.name} does not follow from the stored games. {_REPORT_HINT}"], []
    if missing := [str(column) for column in table if column not in known]:
        return [], [f"{path.name} agrees, but lacks {join_words(missing)}. {_REPORT_HINT}"]
    return [], []


def _cells_agree(cells: pd.DataFrame, table: pd.DataFrame) -> bool:
    rounded = (csv_files.parse(csv_files.csv_text(table, nudge)) for nudge in (-_NOISE, _NOISE))
    cells, down, up = (each.map(unescape_cell) for each in (cells, *rounded))
    return cells.index.equals(up.index) and bool((cells.eq(down) | cells.eq(up)).all(axis=None))
