"""A second import files what is newer, and only that, whatever happened to the first."""

import errno
import io
import json
import os
import shutil
import tarfile
import time
import zipfile
from datetime import datetime
from pathlib import Path
from unittest import mock

import classes
import pytest
from helpers import RecordingProgress, write

from arena.common.errors import host_error
from arena.competition import create, entry_folder
from arena.competition.lms.importing import import_class
from arena.store import labels

DAY = 24 * 3600
ENTRY = Path("cup/entries/jo.zip")
LABEL = Path("cup/entries/.labels/jo.zip.json")


@pytest.fixture(autouse=True)
def cup(home):
    create.create_competition(Path("cup"))


def source_of(version):
    return f"{classes.PLAIN}# version {version}\n"


def moodle(version, date):
    with zipfile.ZipFile("moodle.zip", "w") as archive:
        info = zipfile.ZipInfo("jo_7_assignsubmission_file/bot.py", time.localtime(date)[:6])
        archive.writestr(info, source_of(version))
    return "moodle.zip"


def tar(version, date):
    with tarfile.open("class.tar", "w") as archive:
        info, data = tarfile.TarInfo("jo/bot.py"), source_of(version).encode()
        info.size, info.mtime = len(data), int(date)
        archive.addfile(info, io.BytesIO(data))
    return "class.tar"


def classroom(version, date):
    os.utime(write("hw-submissions/hw-jo/bot.py", source_of(version)), (date, date))
    return "hw-submissions"


def folder(version, date):
    os.utime(write("class/jo/bot.py", source_of(version)), (date, date))
    return "class"


FORMS = pytest.mark.parametrize("form", [moodle, tar, classroom, folder])


def run_import(form, version, days_ago, **options):
    """Import jo's version, and return the outcome and the warnings."""
    source, progress = Path(form(version, time.time() - days_ago * DAY)), RecordingProgress()
    (row,) = import_class(source, Path("cup"), False, progress, **options).rows
    return row.outcome, " ".join(progress.warnings)


def filed_version():
    with zipfile.ZipFile(ENTRY) as archive:
        return int(archive.read("bot.py").split()[-1])


def as_format_1_label(days_ago):
    """Rewrite the label as version 0.1.0 would have written it `days_ago` days ago."""
    label = json.loads(LABEL.read_text())
    del label["dated"], label["hand_in"]["entry"]
    shutil.rmtree("cup/site")
    then = datetime.fromtimestamp(time.time() - days_ago * DAY).astimezone()
    label["hand_in"]["submitted"] = then.isoformat(timespec="seconds")
    LABEL.write_text(json.dumps(label))


@FORMS
def test_an_older_download_is_filed_only_when_asked_for(form):
    run_import(form, 2, days_ago=3)
    outcome, warning = run_import(form, 1, days_ago=9)
    assert (outcome, filed_version()) == ("unchanged", 2)
    assert "are older than the entry's: jo." in warning
    assert "--allow-older" in warning
    assert run_import(form, 1, days_ago=9, allow_older=True) == ("replaced", "")
    assert filed_version() == 1


@FORMS
def test_a_newer_download_is_filed_though_it_was_made_before_the_last_import(form):
    run_import(form, 1, days_ago=9)
    assert run_import(form, 2, days_ago=3) == ("replaced", "")


@pytest.mark.parametrize(
    ("form", "old_label"),
    [(folder, False), (classroom, False), (folder, True), (moodle, True), (tar, True)],
)
def test_replaced_files_stay_replaced_where_a_later_date_proves_nothing(form, old_label):
    run_import(form, 1, days_ago=9)
    run_import(form, 2, days_ago=3)
    if old_label:
        as_format_1_label(days_ago=2)
    assert "were replaced before: jo." in run_import(form, 1, days_ago=0)[1]
    assert filed_version() == 2


@pytest.mark.parametrize("form", [moodle, tar])
def test_the_newer_download_undoes_a_rollback(form):
    run_import(form, 2, days_ago=3)
    run_import(form, 1, days_ago=9, allow_older=True)
    assert (run_import(form, 2, days_ago=3), filed_version()) == (("replaced", ""), 2)


@pytest.mark.parametrize("copy", [".sync-conflict-20270102-120000-ABCDEFG", " (1)", " 2"])
def test_a_copy_of_a_label_is_ignored(copy):
    run_import(moodle, 1, days_ago=9)
    shutil.copyfile(LABEL, LABEL.with_name(f"jo.zip{copy}.json"))
    assert [*labels.read_all(ENTRY.parent)] == [ENTRY]
    assert (run_import(moodle, 2, days_ago=3), filed_version()) == (("replaced", ""), 2)


@FORMS
def test_a_label_with_no_date_goes_by_the_time_of_its_import(form):
    run_import(form, 2, days_ago=5)
    as_format_1_label(days_ago=4)
    assert (run_import(form, 1, days_ago=9)[0], filed_version()) == ("unchanged", 2)
    assert (run_import(form, 3, days_ago=1)[0], filed_version()) == ("replaced", 3)


def test_an_older_download_does_not_bring_back_an_entry_that_was_taken_out():
    run_import(moodle, 2, days_ago=3)
    ENTRY.unlink()
    assert run_import(moodle, 1, days_ago=9)[0] == "unchanged"
    assert not ENTRY.exists()


def test_a_wrong_clock_does_not_hold_back_later_hand_ins():
    run_import(folder, 1, days_ago=-400)
    assert run_import(folder, 2, days_ago=0) == ("replaced", "")


def test_canvas_shows_that_a_student_went_back_on_purpose():
    for number, version in enumerate([1, 2, 1], 10):
        shutil.rmtree("class", ignore_errors=True)
        write(f"class/jo_7_{number}_bot.py", source_of(version))
        import_class(Path("class"), Path("cup"), False, RecordingProgress())
        assert filed_version() == version


def test_an_import_that_fills_the_disk_names_it_and_is_completed_by_the_next():
    run_import(moodle, 1, days_ago=9)

    def raise_disk_full(source, target):
        raise OSError(errno.ENOSPC, "No space left", str(source), None, str(target))

    copy = shutil.copyfile
    with (
        mock.patch.object(
            entry_folder.shutil,
            "copyfile",
            lambda a, b: (raise_disk_full if b.parent == ENTRY.parent else copy)(a, b),
        ),
        pytest.raises(OSError, match="No space") as caught,
    ):
        run_import(moodle, 2, days_ago=3)
    assert f"({ENTRY})" in str(host_error(caught.value))
    assert filed_version() == 1
    assert (run_import(moodle, 2, days_ago=3)[1], filed_version()) == ("", 2)


@pytest.mark.parametrize(
    ("old_label", "entry_age", "version"), [(True, DAY, 2), (True, 0, 1), (False, DAY, 1)]
)
def test_a_label_without_its_zip_is_told_from_an_entry_put_back(old_label, entry_age, version):
    """Version 0.1.0 left a label without its zip if it was stopped between writing the two."""
    run_import(moodle, 1, days_ago=9)
    run_import(moodle, 2, days_ago=3)
    if old_label:
        as_format_1_label(days_ago=2)
    backup = Path("cup/replaced/jo.1.zip")
    shutil.copyfile(backup, ENTRY)
    os.utime(ENTRY, ns=(0, backup.stat().st_mtime_ns - entry_age * 10**9))
    run_import(moodle, 2, days_ago=3)
    assert filed_version() == version
