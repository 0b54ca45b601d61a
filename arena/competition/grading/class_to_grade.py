"""Read from a competition who is to be graded, and build the request for its grading run."""

from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from arena.common import shell
from arena.common.errors import InputError
from arena.common.text import join_words, safe_name
from arena.competition.roster import table
from arena.competition.roster.people import Roster
from arena.competition.roster.table import RosterRow
from arena.config import lineup
from arena.config.competitions import CONFIG, ENTRIES
from arena.config.settings import Config, LineUp
from arena.entries.entry import Entry, name_key
from arena.runs.kinds.grading import GradingKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.scheduling import GAUNTLET
from arena.store.competition_database import CompetitionDatabase
from arena.store.run_folder import RESULTS

_RUN_KEY = "grading run"


@dataclass(frozen=True)
class ClassToGrade:
    """The roster and the entries as they were at one moment."""

    competition: Path
    roster: Roster
    rows: list[RosterRow]
    entries: dict[str, Entry]
    """The entries that count, by their keys on the roster."""
    top_mark: float
    request: RunRequest


def read(
    db: CompetitionDatabase,
    config: Config,
    hints: RecoveryHints,
    fresh: bool = False,
    cluster: str | None = None,
) -> ClassToGrade:
    """Read the class. The entries must be locked and synced, and `config` must have its bots."""
    assert config.line_up
    roster, line_up = Roster(db), config.line_up
    entries = {
        bot.hand_in.entry: replace(bot, baseline=False, optional=True)
        for bot in line_up.bots
        if bot.hand_in.entry in roster.entries
    }
    rows = table.list_rows(roster)
    _require_entries(db.competition, rows, entries)
    taken = {name_key(bot.name) for bot in entries.values()}
    taken |= {name_key(each.name) for each in line_up.withdrawn}
    references = [(_make_reference(bot, taken), mark) for bot, mark in line_up.marks]
    field = line_up.field or tuple(lineup.default_field())
    for bot in (*field, *(bot for bot, _ in line_up.marks)):
        if bot.hand_in.entry:
            raise InputError(
                f"{bot.source.name} is a student's entry, and no mark may depend on a classmate. "
                f"In {CONFIG}, name another bot under `field` or `marks`."
            )
    bots = (*entries.values(), *(bot for bot, _ in references))
    config = replace(
        config,
        line_up=LineUp(bots, field, passed_over=line_up.passed_over, withdrawn=line_up.withdrawn),
        format=GAUNTLET,
        rank_by="points",
        seed=None,
        report="full",
    )
    request = RunRequest(
        config,
        GradingKind(config.games_per_bot, {bot.name: mark for bot, mark in references}),
        _choose_run_folder(db, config),
        hints,
        fresh=fresh,
        skip_broken=True,
        cluster=cluster,
        private=True,
        # The teacher may have installed what a bot lacked, and its 0 must not outlast that.
        retry_broken=True,
        update=True,
        withdrawn_entries=roster.withdrawn_keys(),
    )
    top_mark = max(mark for _, mark in references)
    return ClassToGrade(db.competition, roster, rows, entries, top_mark, request)


def _choose_run_folder(db: CompetitionDatabase, config: Config) -> Path:
    """Return `results/grades`, unless another run has that name."""
    if name := db.get_value(_RUN_KEY):
        return db.competition / RESULTS / name
    taken = [*(path.name for path in (db.competition / RESULTS).glob("*")), db.get_value("run")]
    name = safe_name(
        "grades", {each.casefold() for each in (*taken, safe_name(config.name, set()))}
    )
    db.set_value(_RUN_KEY, name)
    return db.competition / RESULTS / name


def _require_entries(competition: Path, rows: list[RosterRow], entries: dict[str, Entry]) -> None:
    if left_out := [row.file for row in rows if row.file and row.entrant.entry not in entries]:
        raise InputError(
            f"{competition / CONFIG} does not play {join_words([*dict.fromkeys(left_out)])}. Add "
            f"`- {ENTRIES}/*` to its `bots`, or withdraw them with `arena roster --withdraw`."
        )
    if not entries:
        command = shell.format_command("arena", "import", "DOWNLOAD", "--to", competition)
        raise InputError(f"{competition} has no hand-in to grade. File them with `{command}`.")


def _make_reference(bot: Entry, taken: set[str]) -> Entry:
    """Make a baseline with a name and a key that no student has. Their keys are in lower case."""
    name = f"{bot.name} (marks)" if name_key(bot.name) in taken else bot.name
    hand_in = structs.replace(bot.hand_in, entry=f"MARKS:{bot.name}")
    return replace(bot, name=name, baseline=True, hand_in=hand_in)
