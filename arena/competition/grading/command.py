"""Carry out `arena grades`, for the command, the API and the site."""

import filecmp
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import pandas as pd

from arena.common import disk
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count
from arena.competition import create
from arena.competition.grading import feedback_zip, grade_table, similarity
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.gradebook import Gradebook
from arena.competition.roster import questions
from arena.config.competitions import GRADES, SIMILAR
from arena.report.csv_files import for_spreadsheet
from arena.runs import runner
from arena.runs.kinds.grading import Grading
from arena.store import run_folder


@dataclass(frozen=True)
class Uploads:
    """The files to write for a course system, as the flags of `arena grades` name them."""

    into: Path | None = None
    column: str | None = None
    to: Path | None = None
    feedback: Path | None = None

    def __post_init__(self) -> None:
        if bool(self.into) != bool(self.to) or (self.column and not self.into):
            raise InputError(
                "To fill a gradebook, give your export with --into and the file to write with --to."
            )
        if self.feedback and self.feedback.suffix.lower() != ".zip":
            raise InputError("--feedback writes a zip. Give it a name that ends in .zip.")
        for flag, path in (("--to", self.to), ("--feedback", self.feedback)):
            if path and path.is_dir():
                raise InputError(f"{path} is a folder. Give {flag} the name of a new file.")


@dataclass(frozen=True, repr=False)
class Grades:
    """A graded class."""

    run: Grading
    grades: pd.DataFrame
    """grades.csv, with a row for each person on the roster."""
    similar: pd.DataFrame
    """similar.csv, with the pairs of bots that are worth a look."""
    files: dict[Path, str] = field(default_factory=dict)
    """The files that were written, each with a few words on what it holds."""
    cautions: list[str] = field(default_factory=list)
    """The run's cautions, and who is missing from the files for the course system."""

    @property
    def summary(self) -> str:
        return self.run.summary

    def __repr__(self) -> str:
        return f"<Grades: {self.summary}>"


def grade(graded: ClassToGrade, uploads: Uploads, progress: Progress) -> Grades:
    """Bring the grading run up to date, and write the files. Bad input is refused before play."""
    gradebook = _check_uploads(graded, uploads)
    if doubts := questions.about_unmatched(graded.roster, graded.roster.participants()):
        progress.warn(doubts)
    run = _play(graded, progress)
    grades = grade_table.list_grades(graded, run.marks.entrants)
    table = grade_table.build_table(graded, grades)
    create.keep_grades_out_of_git(graded.competition)
    similar = similarity.find_pairs(graded, run.plan, progress)
    result = Grades(run, table, similar, cautions=[*run.cautions])
    if late := int(table["late"].sum()):
        result.cautions.append(
            f"{GRADES} shows {count(late, 'hand-in')} as late. No mark is lowered for that."
        )

    def write(path: Path, content: bytes, description: str, cautions: list[str]) -> None:
        disk.write_user_path(path, content, private=True)
        result.files[path] = description
        result.cautions.extend(cautions)

    def write_own(name: str, rows: pd.DataFrame, description: str) -> None:
        """Write one of arena's own tables, and keep a file of that name that it did not write."""
        path, content = graded.competition / name, for_spreadsheet(rows)
        last_written = run.folder / run_folder.WORK / name
        if path.is_file() and not (
            last_written.is_file() and filecmp.cmp(path, last_written, shallow=False)
        ):
            progress.say(f"The earlier {name} is now {run_folder.move_aside(path)}.")
        disk.write(last_written, content)
        write(path, content, description, [])

    people, pairs = count(len(table), "person", "people"), count(len(similar), "pair")
    writers: list[Callable[[], None]] = [
        partial(write_own, GRADES, table, people),
        partial(write_own, SIMILAR, similar, f"{pairs} to look at"),
    ]
    if packed := uploads.feedback:
        writers.append(
            lambda: write(packed, *feedback_zip.pack(graded.roster, grades, run.feedback))
        )
    if gradebook:
        writers.append(lambda: write(gradebook.target, *gradebook.fill(grades)))
    disk.run_despite_locked_files(writers)
    return result


def _check_uploads(graded: ClassToGrade, uploads: Uploads) -> Gradebook | None:
    if uploads.feedback:
        feedback_zip.require_system(graded)
        feedback_zip.require_replaceable(uploads.feedback)
    if not (uploads.into and uploads.to):
        return None
    own = [graded.competition / name for name in (GRADES, SIMILAR)]
    if uploads.into.resolve() in map(Path.resolve, own):
        raise InputError(f"arena writes {uploads.into} itself. Move your export, or rename it.")
    if uploads.to.resolve() in map(Path.resolve, (uploads.into, *own)):
        raise InputError(f"That would overwrite {uploads.to}. Give --to the name of a new file.")
    return Gradebook(uploads.into, uploads.column, uploads.to, graded.top_mark)


def _play(graded: ClassToGrade, progress: Progress) -> Grading:
    run = cast(Grading, runner.play(graded.request, progress))
    if run.marks.problem:
        raise InputError(f"There are no marks. {run.marks.problem}")
    return run
