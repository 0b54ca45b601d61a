"""List every invited entrant, for the organiser's page and for class.csv.

class.csv is the runs' table of people (`arena.report.grades`), joined with the site's own columns.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from arena.competition import uploads
from arena.services.snapshot import Part
from arena.store.competition_database import Person
from arena.web import upload_status
from arena.web.request_context import RequestContext
from arena.web.upload_status import UploadStatus

_FIRST_COLUMNS = """name status deadline uploads last_upload last_result counted_upload hash
ladder_rank ladder_score final_rank final_score""".split()
_LAST_COLUMNS = ["author", "id", "reason"]


class ListedEntrant(NamedTuple):
    person: Person
    status: str
    uploads: list[UploadStatus]
    rank: int


def list_entrants(context: RequestContext) -> Iterator[ListedEntrant]:
    sent, queue = defaultdict(list), uploads.queue(context.db)
    for upload in context.db.uploads():
        sent[upload.person].append(upload)
    entrants = (each for each in context.db.people() if not each.organiser)
    for person in sorted(entrants, key=lambda each: each.name.casefold()):
        statuses = upload_status.describe(context, person, sent[person.id], queue)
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
    deciding = context.snapshot(parts[-1])
    results = deciding.entrants.values() if deciding else ()
    run_columns = dict.fromkeys(key for each in results for key in each.grades)
    leads = [key for key in run_columns if key.startswith("vs_")]
    # The columns follow how the bots were ranked, which the config may no longer say.
    by_points = "points" in run_columns if results else context.config.rank_by == "points"
    points = ["ladder_points", "final_points"] * by_points
    columns = [*_FIRST_COLUMNS, *leads, *points, *_LAST_COLUMNS]
    rows = (_build_row(context, entrant, parts) for entrant in list_entrants(context))
    return [columns, *([row.get(column, "") for column in columns] for row in rows)]


def _build_row(
    context: RequestContext, entrant: ListedEntrant, parts: list[Part]
) -> dict[str, str]:
    person, status, statuses, _ = entrant
    row = {"name": person.name, "status": status, "uploads": str(len(statuses))}
    for part in parts:
        results = context.results_of(person, part)
        grades = results.grades if results else {}
        if part == "ladder":
            row |= {key: grades.get(key, "") for key in _LAST_COLUMNS}
        if grades.get("status") == "ranked" and not person.withdrawn:
            row |= {f"{part}_{key}": value for key, value in grades.items()}
            row |= {k: v for k, v in grades.items() if k.startswith("vs_") and part == parts[-1]}
    row["hash"] = row.get("ladder_hash", "")
    if deadline := uploads.deadline_of(person, context.config.terms):
        row["deadline"] = context.config.terms.in_deadline_zone(deadline).isoformat()
    for upload, word, _ in reversed(statuses):
        at = context.local_time(upload.at).isoformat()
        row |= {"last_upload": at, "last_result": word}
        if upload.is_good and upload.hash == row["hash"]:
            row["counted_upload"] = at
    return row
