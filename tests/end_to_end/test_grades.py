"""Tests `arena grades`, from a class's download to the files for its course system."""

import os
import re
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import sample_bots
from gradings import CANVAS
from helpers import ARENA, RecordingProgress, cli, rows, wait_for, write
from sites import QUICK, Site

from arena import api
from arena.entries import builtin
from arena.store.run_database import RunStore, is_run

RUN = Path("cup/results/grades")
CONFIG = "name: cup\nbots: [entries/*]\ngames_per_bot: 24\nworkers: 1\n"
# Far apart, so that so few games never put them in another order.
MARKS = "marks: {random: 50, heuristic: 100}\n"
DUCK, LOWEST = builtin.path_of("duck").read_text(), sample_bots.python()
UPLOADS = "--into", "export.csv", "--column", "Hearts bot", "--to", "up.csv", "--feedback", "fb.zip"


def hand_in(files, to="cup"):
    cli("import", write(Path(to).with_name("download.zip"), sample_bots.zipped(files)), "--to", to)


def grades():
    return {row["name"]: row for row in rows("cup/grades.csv")}


def readme(folder):
    return " ".join((RUN / "feedback" / folder / "README.txt").read_text().split())


def games_of_last_stage():
    with RunStore(RUN) as store:
        plan = store.plan
    return [plan.bots[bot].name for bot in plan.stages[-1].entered], plan.stages[-1].game_count


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grades")
    cli("init", folder / "cup")
    write(folder / "cup/config.yaml", CONFIG + MARKS)
    files = {
        "alphastudent_11_100_bot.py": DUCK,
        "betastudent_LATE_12_101_bot.py": "def broken(:",
        "crash_13_102_bot.py": sample_bots.on_pass("sys.exit('OWN-OUTPUT')"),
        "twin_15_103_bot.py": DUCK + "# The same.\n",
    }
    hand_in(files, folder / "cup")
    write(folder / "export.csv", CANVAS)
    return SimpleNamespace(folder=folder, output=cli("grades", "cup", *UPLOADS, cwd=folder))


@pytest.fixture
def cup(graded, home):
    shutil.copytree(graded.folder, home, dirs_exist_ok=True, symlinks=True)
    return graded


def test_three_commands_give_marks_and_the_files_for_canvas(cup):
    alpha, beta, crash, twin = grades().values()
    columns = "name id email team status reason submitted late hash points_per_deal mark"
    assert [*alpha] == [*columns.split(), "mark_low", "mark_high"]
    assert Path("cup/similar.csv").read_text().startswith("a,b,code,play,why\n")
    assert 50 < float(alpha["mark_low"]) < float(alpha["mark"]) < float(alpha["mark_high"]) <= 100
    assert (twin["mark"], alpha["status"], alpha["late"]) == (alpha["mark"], "graded", "False")
    assert [beta[key] for key in ("status", "late", "mark")] == ["broken", "True", "0"]
    assert "SyntaxError" in beta["reason"] and "forfeited 24 of 24 games" in crash["reason"]
    assert (crash["status"], crash["points_per_deal"], crash["mark"]) == ("broken", "26", "0")
    uploaded = {row["ID"]: float(row["Hearts bot (501)"]) for row in rows("up.csv")}
    assert uploaded == {"11": float(alpha["mark"]), "12": 0}
    assert "lacks them: crash; twin." in cup.output.stdout
    is_wide = float(alpha["mark_high"]) - float(alpha["mark_low"]) > 8
    assert ("play 96 games" in cup.output.stdout) == is_wide
    with zipfile.ZipFile("fb.zip") as archive:
        text = archive.read("alphastudent_11_100_feedback.txt").decode()
        assert "SyntaxError" in archive.read("betastudent_12_101_feedback.txt").decode()
    assert (RUN / "feedback/alphastudent/README.txt").read_text().startswith(text)
    (working, mark), *_ = re.findall(r"(?m)^  (50 \+ .*) = (.*)", text)
    assert round(eval(working.replace("x", "*")), 1) == float(mark) == float(alpha["mark"])


def test_no_classmate_is_at_a_table_or_in_a_students_feedback(cup):
    tables = api.load(RUN).games.groupby("game")["bot"]
    assert all(bots.str.startswith("field-").sum() == 3 for _, bots in tables)
    files = [path for path in (RUN / "feedback/alphastudent").rglob("*") if path.is_file()]
    everything = b"".join(path.read_bytes() for path in files)
    assert [each for each in (b"twin", b"betastudent", b"OWN-OUTPUT") if each in everything] == []
    assert "OWN-OUTPUT" in readme("crash") and "Your mark is 0.0" in readme("crash")
    for path in (RUN, "cup/grades.csv", "cup/similar.csv", "up.csv", "fb.zip"):
        assert stat.S_IMODE(Path(path).stat().st_mode) & 0o077 == 0
    assert {"/grades.csv*", "/similar.csv*"} <= {*Path("cup/.gitignore").read_text().split()}


def test_a_late_hand_in_plays_alone_on_new_shuffles_and_moves_no_other_mark(cup):
    before = grades()
    hand_in({"delta_LATE_14_200_bot.py": LOWEST, "twin_15_201_bot.py": "def broken(:"})
    output = cli("grades", "cup")
    assert games_of_last_stage() == (["delta"], 24)
    after = grades()
    assert all(after[name] == before[name] for name in ("alphastudent", "betastudent", "crash"))
    assert after["delta"]["status"] == "graded"
    # The newest hand-in counts, as it would have if the class had never been graded.
    assert after["twin"]["mark"] == "0" and "stands" not in output.stdout + output.stderr
    assert f"the mark was {float(before['twin']['mark']):.1f}." in after["twin"]["reason"]
    assert readme("twin").startswith("twin in cup Your mark is 0, because")
    assert "all agree" in cli("verify", RUN).stdout


@pytest.mark.slow
def test_files_that_come_back_keep_their_mark_and_folders_follow_the_names(cup):
    mark = grades()["twin"]["mark"]
    for number, source in ((201, LOWEST), (202, DUCK + "# The same.\n")):
        hand_in({f"twin_15_{number}_bot.py": source})
        cli("grades", "cup")
    assert grades()["twin"]["mark"] == mark and "graded before" in grades()["twin"]["reason"]
    cli("roster", "cup", "--rename", "twin", "Jo Doe")
    cli("roster", "cup", "--withdraw", "crash")
    cli("grades", "cup", "--games", 48, "--feedback", "download.zip")
    assert sorted(os.listdir(RUN / "feedback")) == ["Jo_Doe", "alphastudent", "betastudent"]
    assert "Before this hand-in, the mark was" in grades()["Jo Doe"]["reason"]
    assert zipfile.ZipFile("download.zip.old-1").namelist() == ["twin_15_202_bot.py"]


def test_other_marks_play_no_game_a_wrong_order_gives_none_and_edits_are_kept(cup):
    before = Path("cup/grades.csv").read_bytes()
    write("cup/config.yaml", CONFIG + "marks: {random: 100, heuristic: 50}")
    with pytest.raises(api.InputError, match=r"random \(.*\) has a higher mark than heuristic"):
        api.grades("cup", progress=RecordingProgress())
    assert Path("cup/grades.csv").read_bytes() == before
    mark = float(grades()["twin"]["mark"])
    write("cup/config.yaml", CONFIG + "marks: {random: 10, heuristic: 20}")
    edited = write("cup/grades.csv", before + b"The teacher's own notes").read_bytes()
    result = api.grades("cup", progress=RecordingProgress())
    assert result.grades["mark"].iloc[-1] == pytest.approx(mark / 5, abs=0.02)
    assert not result.run.plan.is_updated
    assert {path.name: path.read_bytes() for path in Path("cup").glob("*.old-*")} == {
        "grades.csv.old-1": edited
    }


def test_an_edited_mark_does_not_verify(cup):
    text = (RUN / "marks.csv").read_text()
    write(RUN / "marks.csv", text.replace("26,0,0,0", "26,60,0,0"))
    assert "marks.csv does not follow" in cli("verify", RUN, code=1).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--into export.csv", "the file to write with --to"),
        ("--into export.csv --to export.csv", "would overwrite export.csv"),
        ("--into export.csv --to cup/grades.csv", "would overwrite"),
        ("--into cup/grades.csv --to new.csv", "Move your export"),
        ("--into export.csv --to new.csv", "several columns"),
        ("--feedback export.csv", "ends in .zip"),
    ],
)
def test_bad_flags_are_refused_before_any_game(cup, flags, message):
    assert message in cli("grades", "cup", "--fresh", *flags.split(), code=2).stderr
    assert Path("export.csv").read_text() == CANVAS and not Path(f"{RUN}.old-1").exists()


@pytest.mark.slow
def test_more_games_other_bots_and_other_rules(cup):
    write("cup/config.yaml", CONFIG + "marks: {random: 50, model.py: 100}")
    write("cup/model.py", "def broken(:")
    assert "Fix the reference bot model" in cli("grades", "cup", code=2).stderr
    write("cup/model.py", builtin.path_of("heuristic").read_text())
    cli("grades", "cup")
    assert games_of_last_stage() == (["model"], 24) and " model " in readme("twin")
    before = grades()
    hand_in({"model_16_300_bot.py": Path("cup/model.py").read_text()})
    cli("grades", "cup")
    assert games_of_last_stage() == (["model"], 24) and grades()["model"]["reason"] == ""
    assert grades()["twin"] == before["twin"]
    assert ("model", "model (marks)") in [(row["a"], row["b"]) for row in rows("cup/similar.csv")]
    cli("grades", "cup", "--games", 48)
    assert "played 48 games" in readme("twin") and "all agree" in cli("verify", RUN).stdout
    write("cup/config.yaml", CONFIG + MARKS + "rules: {target: 60}")
    assert "target was 100 and is now 60" in cli("grades", "cup", code=2).stderr
    cli("grades", "cup", "--fresh")
    assert "played 24 games" in readme("twin") and is_run(Path(f"{RUN}.old-1"))


@pytest.mark.slow
def test_a_fault_of_the_machine_gives_no_mark_and_no_zero_outlasts_its_cause(home, sandboxed):
    cli("init", "cup")
    write("cup/config.yaml", CONFIG + MARKS)
    needs_table = sample_bots.python(top=f"open({str(write('tables/a.txt', '').resolve())!r})")
    lacking = sample_bots.zipped({"bot.py": "import feather", "requirements.txt": "feather"})
    hand_in({"ann_11_100_bot.zip": lacking, "bo_12_101_bot.py": needs_table})
    output = cli("grades", "cup").stdout
    assert [(r["status"], r["mark"]) for r in grades().values()] == [
        ("not graded", ""),
        ("broken", "0"),
    ]
    assert "No mark yet: ann." in output and "through no fault of yours" in readme("ann")
    write("cup/config.yaml", f"{CONFIG}{MARKS}mounts: [../tables]")
    cli("grades", "cup")
    assert grades()["bo"]["status"] == "graded"


@pytest.mark.slow
def test_a_killed_grading_has_no_marks_and_resumes(cup):
    before = Path("cup/grades.csv").read_bytes()
    command = [*ARENA, "grades", "cup", "--games", "120"]

    def count_games():
        with RunStore(RUN) as store:
            return store.counts().games

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: count_games() > 200)
        process.kill()
    assert "all agree" in cli("verify", RUN).stdout
    assert "There are no marks" in cli("report", RUN).stdout
    assert Path("cup/grades.csv").read_bytes() == before and not (RUN / "marks.csv").exists()
    assert "Resuming" in cli("grades", "cup", "--games", 120).stderr
    assert count_games() == 5 * 120 and grades()["twin"]["status"] == "graded"


@pytest.mark.slow
def test_the_organiser_grades_on_the_site_and_nobody_else_gets_the_files(home, sandboxed):
    with Site("cup", QUICK.replace("12", "48") + MARKS) as site:
        chief, ann = site.guest("Chief", organiser=True), site.guest("Ann")
        hand_in({"alphastudent_11_100_bot.py": DUCK, "betastudent_12_101_bot.py": LOWEST})

        def grade(column):
            assert (
                chief.post_file("/organiser/grades", "export", CANVAS, column=column).status == 303
            )
            return wait_for(lambda: "Grade the class" in (t := chief.get("/organiser").text) and t)

        page = grade("Nothing")
        assert "The file that you sent can" in page and str(home) not in page
        assert chief.get("/organiser/grades/grades.csv").status == 404
        ann.upload(DUCK)
        names = re.findall(r'href="/organiser/grades/([\w.]+)"', grade("Hearts bot"))
        assert names == ["grades.csv", "feedback.zip", "gradebook.csv", "similar.csv"]
        marks = {row["name"]: row for row in chief.get("/organiser/grades/grades.csv").rows}
        assert marks["Ann"]["mark"] == marks["alphastudent"]["mark"] != ""
        assert [row["ID"] for row in chief.get("/organiser/grades/gradebook.csv").rows] == [
            "11",
            "12",
        ]
        assert {ann.get(f"/organiser/grades/{name}").status for name in names} == {403}
        assert chief.get("/organiser/grades/export").status == 404
        assert "the class to be graded" in chief.get("/organiser/record.csv").text
        assert "/organiser/grades/grades.csv" in grade("Nothing")
        site.wait_for_games("Ann")


@pytest.mark.slow
def test_copies_are_found_among_real_bots_and_no_student_is_told(cup):
    expert = builtin.path_of("expert")
    files = {path.name: path.read_bytes() for path in expert.iterdir() if path.is_file()}
    files["expert.py"] = files["expert.py"].replace(b'"playouts": 1400', b'"playouts": 50')
    # Neither has a line of `heuristic` that could be read.
    hidden = f"exec(bytes.fromhex({builtin.path_of('heuristic').read_bytes().hex()!r}))"
    hand_in(
        {
            "copier_20_200_bot.zip": sample_bots.zipped(files),
            "hider_21_201_bot.py": hidden,
            "importer_22_202_bot.py": "from arena.bundled.moon_bot import Moon",
        }
    )
    cli("grades", "cup", "-j", 2)
    found = {(row["a"], row["b"]): row for row in rows("cup/similar.csv")}
    assert sorted(found) == [
        ("alphastudent", "duck"),
        ("copier", "expert"),
        ("hider", "heuristic"),
        ("importer", "moon"),
        ("twin", "duck"),
    ]
    assert (found["hider", "heuristic"]["code"], found["hider", "heuristic"]["play"]) == ("0", "1")
    assert grades()["hider"]["status"] == "graded" and "expert" not in readme("hider")
    assert not [path for path in RUN.rglob("*.*") if path.name == "similar.csv"]
