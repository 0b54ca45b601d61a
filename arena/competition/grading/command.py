"""Carry out `arena grades`, for the command, the API and the site."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count
from arena.competition import create
from arena.competition.grading import feedback_zip, grade_table, output, similarity
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.gradebook import Gradebook
from arena.competition.grading.output import OutputFile
from arena.competition.roster import questions
from arena.config.competitions import GRADES, SIMILAR
from arena.report.csv_files import for_spreadsheet
from arena.runs import runner
from arena.runs.kinds.grading import Grading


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
    files: dict[Path, str]
    """The files that were written, each with a few words on what it holds."""
    cautions: list[str]
    """The run's cautions, and who is missing from the files for the course system."""

    @property
    def summary(self) -> str:
        return self.run.summary

    def __repr__(self) -> str:
        return f"<Grades: {self.summary}>"


def grade(graded: ClassToGrade, uploads: Uploads, progress: Progress) -> Grades:
    """Bring the grading run up to date, and write the files. Bad input is refused before play."""
    gradebook = _open_gradebook(graded, uploads)
    if doubts := questions.about_unmatched(graded.roster, graded.roster.participants()):
        progress.warn(doubts)
    run = _play(graded, progress)
    grades = grade_table.list_grades(graded, run.marks.entrants)
    table = grade_table.build_table(graded, grades)
    files = {graded.competition / GRADES: grade_table.as_file(table)}
    if uploads.feedback:
        files[uploads.feedback] = feedback_zip.pack(graded.roster, grades, run.feedback)
    if gradebook:
        files[gradebook.target] = gradebook.fill(grades)
    create.keep_grades_out_of_git(graded.competition)
    # Write the marks first, since comparing the bots runs them again.
    output.write_all(files, run.folder, progress)
    similar = similarity.find_pairs(graded, run.plan, progress)
    pairs = OutputFile(for_spreadsheet(similar), f"{count(len(similar), 'pair')} to look at")
    output.write_all({graded.competition / SIMILAR: pairs}, run.folder, progress)
    files[graded.competition / SIMILAR] = pairs
    cautions = [*run.cautions, *(caution for each in files.values() for caution in each.cautions)]
    return Grades(run, table, similar, {path: f.description for path, f in files.items()}, cautions)


def _open_gradebook(graded: ClassToGrade, uploads: Uploads) -> Gradebook | None:
    if not (uploads.into and uploads.to):
        return None
    own = [graded.competition / name for name in (GRADES, SIMILAR)]
    if uploads.into.resolve() in map(Path.resolve, own):
        raise InputError(f"arena writes {uploads.into} itself. Move your export, or rename it.")
    if uploads.to.resolve() in map(Path.resolve, (uploads.into, *own)):
        raise InputError(f"That would overwrite {uploads.to}. Give --to the name of a new file.")
    return Gradebook(uploads.into, uploads.column, uploads.to, graded)


def _play(graded: ClassToGrade, progress: Progress) -> Grading:
    run = cast(Grading, runner.play(graded.request, progress))
    if run.marks.problem:
        raise InputError(f"There are no marks. {run.marks.problem}")
    return run
