"""Pack each student's feedback into a zip, under the names that Moodle or Canvas can assign."""

import io
import re
import zipfile

from arena.common.text import count, safe_name
from arena.competition.grading.grade_table import Grade
from arena.competition.grading.output import OutputFile
from arena.competition.roster.identity import kind_of, value_of
from arena.competition.roster.people import Roster
from arena.competition.roster.table import RosterRow
from arena.store.competition_records import Person, Submission

_NO_SYSTEM = (
    "No course system can assign the feedback in bulk, since the hand-ins have no ids from Moodle "
    "or Canvas. Each file in the zip is named after its student."
)


def pack(roster: Roster, grades: list[Grade], texts: dict[str, str]) -> OutputFile:
    """Pack the `texts`, which are by the bots' names, for everybody who has a mark."""
    system, files, missing, taken = _find_system(roster), {}, [], set[str]()
    for row, result in grades:
        if not (result and result.has_mark):
            continue
        if not system:
            files[f"{safe_name(row.person.name, taken)}.txt"] = texts[result.bot]
        elif path := (_canvas_path if system == "canvas" else _moodle_path)(roster, row):
            files[path] = texts[result.bot]
        else:
            missing.append(row.person.name)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text.encode(errors="replace"))
    description = count(len(files), "feedback file")
    if not system:
        return OutputFile(content.getvalue(), description, (_NO_SYSTEM,))
    caution = (
        f"The download from {system.title()} has no hand-in of their own for these, so the zip has "
        f"no file for them: {'; '.join(missing)}. Send them their feedback another way."
    )
    cautions = (caution,) * bool(missing)
    return OutputFile(content.getvalue(), f"{description} for {system.title()}", cautions)


def _find_system(roster: Roster) -> str:
    """Return `canvas` or `moodle`, whichever the latest download came from, or else ""."""
    submissions = (each for key in roster.entries for each in roster.submissions(key))
    latest_first = sorted(submissions, key=lambda each: -each.id)
    kinds = [kind_of(each.sender) for each in latest_first]
    # Moodle needs only a person's id, which the grading worksheet has too.
    kinds += [kind_of(id) for p in roster.current() for id in p.ids if kind_of(id) == "moodle"]
    return next((kind for kind in kinds if kind in ("canvas", "moodle")), "")


def _canvas_path(roster: Roster, row: RosterRow) -> str:
    """Name a file by a user and one of the files in their newest hand-in, as Canvas needs.

    A group's download has only one member's id, so the others get no file of their own.
    """
    own = (each for each in _sent_through(roster, row, "canvas") if each.sender in row.person.ids)
    if not (newest := max(own, key=lambda each: each.order, default=None)):
        return ""
    # Canvas takes the first two parts that are numbers for the ids, so the name has no digits.
    name = re.sub(r"[\W\d_]", "", row.entrant.name).lower()[:40] or "student"
    return f"{name}_{value_of(newest.sender)}_{newest.order}_feedback.txt"


def _moodle_path(roster: Roster, row: RosterRow) -> str:
    """Name a folder by the id that Moodle's download has: the group's, or else the person's."""
    senders = [each.sender for each in _sent_through(roster, row, "moodle")]
    for person in (row.entrant, row.person):
        if ids := [id for id in person.ids if kind_of(id) == "moodle"]:
            # Moodle gives new ids for each assignment, so prefer that of the latest hand-in.
            id = [*ids, *(sender for sender in senders if sender in ids)][-1]
            return f"{_moodle_name(person)}_{value_of(id)}_assignsubmission_file/feedback.txt"
    return ""


def _moodle_name(person: Person) -> str:
    """Return a name with no underscore, at which Moodle splits, and no slash or dot."""
    return re.sub(r"[\W_]+", " ", person.name).strip() or "Student"


def _sent_through(roster: Roster, row: RosterRow, system: str) -> list[Submission]:
    return [each for each in roster.history(row.entrant) if kind_of(each.sender) == system]
