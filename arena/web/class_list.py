"""List the entrants, for the organiser's page and for class.csv.

class.csv is the roster's table (competition/roster/table.py), with each entrant's row of the runs'
table (report/entrants_table.py) and the site's own columns.
"""

from typing import NamedTuple

from arena.competition import uploads
from arena.competition.roster import table
from arena.competition.roster.people import Roster
from arena.competition.roster.table import RosterRow
from arena.services.results_snapshot import Part
from arena.store.competition_records import Person
from arena.web import upload_status
from arena.web.request_context import RequestContext
from arena.web.upload_status import UploadStatus

_FIRST_COLUMNS = """name status deadline uploads last_upload last_result counted_upload hash
ladder_rank ladder_score final_rank final_score""".split()
_LAST_COLUMNS = ["author", "id", "reason"]
_ROSTER_COLUMNS = ["email", "team"]
_RUN_STATUS = {"ranked": "playing", "broken": "failed", "withdrawn": "removed"}
_Tables = dict[Part, dict[str, dict[str, str]]]


class ListedEntrant(NamedTuple):
    person: Person
    status: str
    uploads: list[UploadStatus]
    rank: int
    rows: list[RosterRow]
    """The roster's row for the person, or for each member of the team."""


def list_entrants(context: RequestContext, roster: Roster | None = None) -> list[ListedEntrant]:
    """Return each team, and each person who is in none, by name."""
    roster, grouped = roster or Roster(context.db), dict[int, list[RosterRow]]()
    for row in table.list_rows(roster):
        grouped.setdefault(row.entrant.id, []).append(row)
    listed = (_describe(context, roster, rows) for rows in grouped.values())
    return sorted(listed, key=lambda each: each.person.name.casefold())


def _describe(context: RequestContext, roster: Roster, rows: list[RosterRow]) -> ListedEntrant:
    person = rows[0].entrant
    statuses, results = (
        upload_status.load_all(context, person),
        context.results_of(person, "ladder"),
    )
    rank, words = results.rank if results else 0, {each.word for each in statuses}
    entry = roster.entries.get(person.entry)
    if person.withdrawn:
        status = "withdrawn"
    elif not person.is_team and rows[0].status == "unmatched":
        status = "unmatched"
    elif rank:
        status = "playing"
    elif words & {"waiting", "checking", "entering"}:
        status = "waiting"
    elif entry and entry.taken_out:
        status = "removed"
    elif rows[0].counted:
        status = "failed" if results and results.unplayable_hash else "waiting"
    else:
        status = "failed" if "failed" in words else "no upload"
    return ListedEntrant(person, status, statuses, rank, rows)


def is_final_over(context: RequestContext) -> bool:
    """Tell whether the final has been played, and its snapshot has all its games."""
    final, snapshot = context.final, context.snapshot("final")
    played = final and final.state == "played"
    return bool(played and snapshot and snapshot.played == snapshot.planned)


def build_csv_rows(context: RequestContext) -> list[list[str]]:
    """Return class.csv with its header. Leads over baselines are the final's, once it is over."""
    parts: list[Part] = ["ladder", "final"] if is_final_over(context) else ["ladder"]
    tables = {part: run.entrant_rows if (run := context.snapshot(part)) else {} for part in parts}
    run_columns = dict.fromkeys(key for row in tables[parts[-1]].values() for key in row)
    leads = [key for key in run_columns if key.startswith("vs_")]
    # Choose the columns by how the run ranked its bots, since the config may have changed.
    by_points = "points" in run_columns if run_columns else context.config.rank_by == "points"
    points = ["ladder_points", "final_points"] * by_points
    columns = [*_FIRST_COLUMNS, *leads, *points, *_LAST_COLUMNS, *_ROSTER_COLUMNS]
    roster = Roster(context.db)
    rows = [
        _build_row(context, entrant, row, tables)
        for entrant in list_entrants(context, roster)
        for row in entrant.rows
    ]
    # A bot that left the ladder before the competition had a roster keeps its row.
    rows += [
        {"name": results["bot"], "status": _RUN_STATUS[results["status"]]}
        | _find_results(key, tables)
        for key, results in tables["ladder"].items()
        if key not in roster.entries
    ]
    ordered = sorted(rows, key=lambda row: row["name"].casefold())
    return [columns, *([row.get(column, "") for column in columns] for row in ordered)]


def _find_results(key: str, tables: _Tables, withdrawn: bool = False) -> dict[str, str]:
    """Return the columns that come from the runs, for the entry with this key."""
    row = {column: tables["ladder"].get(key, {}).get(column, "") for column in _LAST_COLUMNS}
    for part, rows in tables.items():
        results = rows.get(key, {})
        if results.get("status") == "ranked" and not withdrawn:
            row |= {f"{part}_{column}": value for column, value in results.items()}
            if part == [*tables][-1]:
                row |= {column: results[column] for column in results if column.startswith("vs_")}
    return row | {"hash": row.get("ladder_hash", "")}


def _build_row(
    context: RequestContext, entrant: ListedEntrant, listed: RosterRow, tables: _Tables
) -> dict[str, str]:
    person, status, statuses, *_ = entrant
    is_withdrawn = person.withdrawn or listed.person.withdrawn
    row = _find_results(person.entry, tables, is_withdrawn)
    row |= {"name": listed.person.name, "status": "withdrawn" if is_withdrawn else status}
    row |= {"id": listed.id, "email": listed.person.email, "team": listed.team}
    row["reason"] = row["reason"] or listed.note
    if listed.is_invited or person.link or statuses:
        row["uploads"] = str(len(statuses))
        if deadline := uploads.deadline_of(person, context.config.terms):
            row["deadline"] = context.config.terms.in_deadline_zone(deadline).isoformat()
    for upload, word, _ in reversed(statuses):
        at = context.local_time(upload.at).isoformat()
        row |= {"last_upload": at, "last_result": word}
        if upload.is_accepted and upload.hash == row["hash"]:
            row["counted_upload"] = at
    return row
