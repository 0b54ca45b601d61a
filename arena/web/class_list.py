"""Everybody who is invited, and how they stand: for the organiser's page, and to grade by."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from arena.competition import uploads
from arena.services.snapshot import Part
from arena.store.competition_database import Person
from arena.web import upload_status
from arena.web.request_context import Visit
from arena.web.upload_status import Story

_COLUMNS = """name status deadline uploads last_upload last_result counted_upload hash
ladder_rank ladder_score final_rank final_score""".split()


class ListedEntrant(NamedTuple):
    person: Person
    status: str
    stories: list[Story]
    rank: int


def lines(visit: Visit) -> Iterator[ListedEntrant]:
    sent, queue = defaultdict(list), uploads.queue(visit.desk)
    for upload in visit.desk.uploads():
        sent[upload.person].append(upload)
    entrants = (each for each in visit.desk.people() if not each.organiser)
    for person in sorted(entrants, key=lambda each: each.name.casefold()):
        told = upload_status.of(visit, person, sent[person.id], queue)
        sheet = upload_status.sheet_of(visit, person)
        rank, words = sheet.rank if sheet else 0, {story.word for story in told}
        if person.withdrawn:
            status = "withdrawn"
        elif rank:
            status = "playing"
        elif words & {"waiting", "checking", "entering"}:
            status = "waiting"
        elif "replaced" in words and not (sheet and sheet.unplayable):
            status = "removed"
        else:
            status = "failed" if words & {"failed", "unplayable"} else "no upload"
        yield ListedEntrant(person, status, told, rank)


def final_is_over(visit: Visit) -> bool:
    """And its board has caught up with that."""
    drawn = visit.board("final")
    return bool(
        visit.final and visit.final.state == "played" and drawn and drawn.played == drawn.planned
    )


def table(visit: Visit) -> list[list[str]]:
    """With its header. The leads over baselines are the final's, once that is over."""
    over = final_is_over(visit)
    deciding = visit.board("final" if over else "ladder")
    sheets = deciding.sheets.values() if deciding else ()
    leads = [*{key: 0 for each in sheets for key in each.grades if key.startswith("vs_")}]

    def time(moment: datetime | None) -> str:
        return visit.config.terms.on_the_clock(moment).isoformat() if moment else ""

    def sent(story: Story | None) -> str:
        return time(story and datetime.fromisoformat(story.upload.at))

    def grades(person: Person, part: Part) -> dict[str, str]:
        sheet = upload_status.sheet_of(visit, person, part)
        return sheet.grades if sheet and not person.withdrawn else {}

    # The columns follow how the bots were ranked, which the config may no longer say.
    by_points = any("points" in each.grades for each in sheets)
    by_points |= not sheets and visit.config.rank_by == "points"
    rows = [[*_COLUMNS, *leads, *["ladder_points", "final_points"] * by_points]]
    for person, status, told, _ in lines(visit):
        ladder, final = grades(person, "ladder"), grades(person, "final") if over else {}
        last = told[0] if told else None
        ranked = (s for s in told if s.upload.is_good and s.upload.hash == ladder.get("hash"))
        row = [person.name, status, time(uploads.deadline_of(person, visit.config.terms))]
        row += [str(len(told)), sent(last), last.word if last else "", sent(next(ranked, None))]
        row += [ladder.get(key, "") for key in ("hash", "rank", "score")]
        row += [final.get(key, "") for key in ("rank", "score")]
        row += [(final if over else ladder).get(key, "") for key in leads]
        rows.append(row + [ladder.get("points", ""), final.get("points", "")] * by_points)
    return rows
