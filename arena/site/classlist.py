"""Everybody who is invited, and how they stand: for the organiser's page, and to grade by."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from arena.competition import uploads
from arena.entries.entry import name_key
from arena.report import csvfiles
from arena.site import stories
from arena.site.board import Part
from arena.site.stories import Story
from arena.site.visit import Visit
from arena.store.desk import Person
from arena.text import as_cell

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
        told = stories.of(visit, person, sent[person.id], queue)
        sheet = stories.sheet_of(visit, person)
        rank, words = sheet.rank if sheet else 0, {story.word for story in told}
        if person.withdrawn:
            status = "withdrawn"
        elif rank:
            status = "playing"
        elif words & {"waiting", "checking", "entering"}:
            status = "waiting"
        else:
            status = "failed" if words & {"failed", "unplayable"} else "no upload"
        yield ListedEntrant(person, status, told, rank)


def final_is_over(visit: Visit) -> bool:
    return bool(visit.final and visit.final.state == "played")


def table(visit: Visit) -> list[list[str]]:
    """With its header. The leads over baselines are the final's, once that is over."""
    ladder = _grades(visit, "ladder")
    final = _grades(visit, "final") if final_is_over(visit) else {}
    deciding = final or ladder
    leads = [column for column in next(iter(deciding.values()), ()) if column.startswith("vs_")]

    def time(moment: datetime | None) -> str:
        return visit.config.terms.on_the_clock(moment).isoformat() if moment else ""

    def sent(story: Story | None) -> str:
        return time(story and datetime.fromisoformat(story.upload.at))

    rows = [[*_COLUMNS, *map(as_cell, leads)]]
    for person, status, told, rank in lines(visit):
        last = told[0] if told else None
        counted = next((story for story in told if story.word == "playing"), None)
        row = [as_cell(person.name), status, time(uploads.deadline_of(person, visit.config.terms))]
        row += [str(len(told)), sent(last), last.word if last else "", sent(counted)]
        wanted = [
            (ladder, ("hash", "rank", "score")),
            (final, ("rank", "score")),
            (deciding, leads),
        ]
        for grades, columns in wanted:
            own = grades.get(name_key(person.name), {}) if status == "playing" and rank else {}
            row += [own.get(column, "") for column in columns]
        rows.append(row)
    return rows


def _grades(visit: Visit, part: Part) -> dict[str, dict[str, str]]:
    """The rows of the run's entrants.csv, by `name_key`."""
    rows = csvfiles.read(visit.run(part) / "entrants.csv").to_dict("records")
    return {name_key(row["bot"]): {str(key): row[key] for key in row} for row in rows}
