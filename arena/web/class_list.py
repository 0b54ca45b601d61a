"""List the entrants, for the organiser's page and for class.csv.

class.csv is the runs' table of entrants (report/entrants_table.py), with the site's own columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

from arena.competition import uploads
from arena.entries.entry import name_key
from arena.services.results_snapshot import Part
from arena.store.competition_database import Person
from arena.web import upload_status
from arena.web.request_context import RequestContext
from arena.web.upload_status import UploadStatus

_FIRST_COLUMNS = """name status deadline uploads last_upload last_result counted_upload hash
ladder_rank ladder_score final_rank final_score""".split()
_LAST_COLUMNS = ["author", "id", "reason"]
_UNINVITED_STATUS = {"ranked": "playing", "broken": "failed", "withdrawn": "removed"}
_Tables = dict[Part, dict[str, dict[str, str]]]


class ListedEntrant(NamedTuple):
    person: Person
    status: str
    uploads: list[UploadStatus]
    rank: int


def list_entrants(context: RequestContext) -> Iterator[ListedEntrant]:
    """Yield everyone who is invited as an entrant, by name."""
    entrants = (each for each in context.db.people() if not each.organiser)
    for person in sorted(entrants, key=lambda each: each.name.casefold()):
        statuses = upload_status.load_all(context, person)
        results = context.results_of(person, "ladder")
        rank, words = results.rank if results else 0, {each.word for each in statuses}
        if person.withdrawn:
            status = "withdrawn"
        elif rank:
            status = "playing"
        elif words & {"waiting", "checking", "entering"}:
            status = "waiting"
        elif "replaced" in words and not (results and results.unplayable_hash):
            status = "removed"
        else:
            status = "failed" if words & {"failed", "unplayable"} else "no upload"
        yield ListedEntrant(person, status, statuses, rank)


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
    columns = [*_FIRST_COLUMNS, *leads, *points, *_LAST_COLUMNS]
    rows = {name_key(e.person.name): _build_row(context, e, tables) for e in list_entrants(context)}
    for key, results in tables["ladder"].items():
        if key not in rows:
            is_waiting = results["status"] == "ranked" and not results["rank"]
            status = "waiting" if is_waiting else _UNINVITED_STATUS[results["status"]]
            rows[key] = {"name": results["bot"], "status": status} | _find_results(key, tables)
    ordered = sorted(rows.values(), key=lambda row: row["name"].casefold())
    return [columns, *([row.get(column, "") for column in columns] for row in ordered)]


def _find_results(key: str, tables: _Tables, withdrawn: bool = False) -> dict[str, str]:
    """Return the columns that come from the runs, for the person with this `name_key`."""
    row = {column: tables["ladder"].get(key, {}).get(column, "") for column in _LAST_COLUMNS}
    for part, table in tables.items():
        results = table.get(key, {})
        if results.get("status") == "ranked" and not withdrawn:
            row |= {f"{part}_{column}": value for column, value in results.items()}
            if part == [*tables][-1]:
                row |= {column: results[column] for column in results if column.startswith("vs_")}
    return row | {"hash": row.get("ladder_hash", "")}


def _build_row(context: RequestContext, entrant: ListedEntrant, tables: _Tables) -> dict[str, str]:
    person, status, statuses, _ = entrant
    row = {"name": person.name, "status": status, "uploads": str(len(statuses))}
    row |= _find_results(name_key(person.name), tables, person.withdrawn)
    if deadline := uploads.deadline_of(person, context.config.terms):
        row["deadline"] = context.config.terms.in_deadline_zone(deadline).isoformat()
    for upload, word, _ in reversed(statuses):
        at = context.local_time(upload.at).isoformat()
        row |= {"last_upload": at, "last_result": word}
        if upload.is_accepted and upload.hash == row["hash"]:
            row["counted_upload"] = at
    return row
