import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import classes
import pytest
import sample_bots
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.competition import create, packing, submit_to_folder
from arena.competition.lms.importing import import_class
from arena.config import lineup, loading
from arena.entries import contents, sources
from arena.host.entry_installation import inspect_entry
from arena.store import labels

BOT = classes.PLAIN


@pytest.fixture(autouse=True)
def cup(home):
    create.create_competition(Path("cup"))


def run_import(source, dry_run=False):
    """Import the source, and return each entry's outcome by name."""
    if isinstance(source, dict):
        source = write("class.zip", sample_bots.zipped(source))
    rows = import_class(Path(source), Path("cup"), dry_run, Progress()).rows
    assert len({row.name for row in rows}) == len(rows)
    return {row.name: row.outcome for row in rows}


def line_up():
    return loading.load(Path("cup/config.yaml")).line_up


def files_of(name):
    (entry,) = (each for each in line_up().bots if each.name == name)
    return zipfile.ZipFile(entry.source).namelist()


def snapshot(folder="cup"):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("form", classes.FORMS)
def test_importing_again_changes_only_what_is_new_and_deletes_nothing(form, home):
    export, everyone, empty = classes.FORMS[form], classes.people(12), snapshot()
    source = export(home, everyone[:11])
    planned = run_import(source, dry_run=True)
    assert snapshot() == empty
    assert run_import(source) == planned
    assert sorted(planned.values()) == ["added"] * 10 + ["unusable"]
    after_import = snapshot()
    assert sorted(run_import(source).values()) == ["unchanged"] * 10 + ["unusable"]
    assert snapshot() == after_import
    everyone[6] = (*everyone[6][:2], {"main.py": BOT}, "")
    more = {"Canvas": {"first_file": 950_000}, "Moodle": {}, "GitHub Classroom": {}}
    more = more.get(form, {"day": 9})
    again = run_import(export(home, everyone[1:], **more))
    assert sorted(again.values()) == ["added", "replaced", *["unchanged"] * 8, "unusable"]
    assert {each.name for each in line_up().bots} == {*planned, *again}
    assert len(line_up().bots) == 12
    assert {data for path, data in after_import.items() if path.suffix == ".zip"} <= {
        *snapshot().values()
    }
    assert Path("cup/replaced/example.1.py").read_text() == create.read_example()


def test_the_person_names_the_entry_and_its_hash_is_that_of_their_own_files(home):
    run_import(classes.moodle(home, classes.people(6)))
    entries_by_id = {each.hand_in.id: each for each in line_up().bots}
    names = "Same Name (7000)", "Same Name (7001)", "Zoë Ångström", "学生 三", "Moon (7004)", "Sum"
    assert tuple(entries_by_id[id].name for id in sorted(entries_by_id)) == names
    assert entries_by_id["7002"].author == "Zoë Ångström"
    own = sample_bots.save(classes.WITH_MANIFEST, home, "own") / "owl"
    assert inspect_entry(entries_by_id["7002"], (), set()).hash == sources.digest(own)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("doejo_12_345_bot.py", ("doejo", "12", False)),
        ("doejo_LATE_12_345_my_2_bot-2.py", ("doejo", "12", True)),
        ("doe--jo_late_12_345_bot.py", ("doe--jo", "12", True)),
        ("team_red2_12_345_bot.py", ("team_red2", "12", False)),
        ("team_1_14_106_bot.py", ("team_1", "14", False)),
        ("team_1_LATE_14_106_bot.py", ("team_1", "14", True)),
        ("doejo_12_500_2024_bot.py", ("doejo", "12", False)),
        ("doejo_14_106_2_bot.py", ("doejo", "14", False)),
        ("Hearts_bot_j_doe_attempt_2026-10-05-09-15-02_bot.py", ("doe", "doe", None)),
        ("Jeu_jdoe_Tentative_2026-10-05-09-15-02_1_2_bot.py", ("jdoe", "jdoe", None)),
        ("31-88 - Jo Doe - 7 December, 2024 915 PM/bot.py", ("Jo Doe", "31", None)),
        ("31-88 - Jo Doe - 7 déc. 2024 2115 - my - bot.py", ("Jo Doe", "31", None)),
        ("late_12_345_bot.py", ("late", "12", False)),
        ("LATE_anon_Ab3xY_345_bot.py", ("anon_Ab3xY", "anon_Ab3xY", True)),
        ("doejo_12_link.html", ("doejo", "12", False)),
        ("Jo Doe_12_assignsubmission_file_/bot.py", ("Jo Doe", "12", None)),
        ("Jo Doe_12_assignsubmission_file_bot.py", ("Jo Doe", "12", None)),
        ("Jo Doe_12_assignsubmission_onlinetext/onlinetext.html", ("Jo Doe", "12", None)),
        ("Default group_assignsubmission_file/bot.py", ("Default group", "", None)),
        ("export/Jo Doe_12_assignsubmission_file/bot.py", ("Jo Doe", "12", None)),
        ("hw-1-submissions/hw-1-jo-doe/bot.py", ("jo-doe", "jo-doe", None)),
        ("jo/bot.py", ("jo", "", None)),
        ("class/Jo Doe.tar.gz", ("Jo Doe", "", None)),
    ],
)
def test_names_are_read_as_each_system_writes_them(name, expected):
    run_import({name: BOT})
    (entry,) = line_up().bots
    assert (entry.name, entry.hand_in.id, entry.hand_in.late) == expected


def test_canvas_copy_numbers_are_removed_and_the_entrants_own_numbers_stay():
    own = (
        "bot-3.py",
        "bot-10.py",
        "helper (1).py",
        "w-2.json",
        "q-1.json",
        "part-1.txt",
        "part-2.txt",
    )
    run_import({f"jo_1_{n}_{name}": f"'w-2.json' # {name}"[:-3] for n, name in enumerate(own, 8)})
    assert files_of("jo") == [
        "bot.py",
        "helper.py",
        "part-1.txt",
        "part-2.txt",
        "q.json",
        "w-2.json",
    ]
    assert zipfile.ZipFile("cup/entries/jo.zip").read("bot.py").endswith(b"bot-10")


def test_canvas_numbers_come_off_before_every_suffix_and_so_does_a_uuid():
    own = "bot-1.py", "weights-1.v2.json", "helper-00000000-0000-4000-8000-00000000000b.py"
    run_import({f"jo_1_{n}_{name}": BOT * (n == 8) for n, name in enumerate(own, 8)})
    assert files_of("jo") == ["bot.py", "helper.py", "weights.v2.json"]


def test_a_working_entry_is_not_replaced_by_an_older_or_unusable_one():
    run_import({"jo_1_20_bot.py": BOT})
    before = snapshot("cup/entries")
    with pytest.warns(match="earlier hand-in: jo"):
        assert run_import({"jo_1_10_main.py": BOT}) == {"jo": "unchanged"}
    assert run_import({"jo_1_30_bot.ipynb": "{}"}) == {"jo": "unusable"}
    assert snapshot("cup/entries") == before


@pytest.mark.posix
def test_a_plain_folder_lists_everyone_and_a_bad_entry_does_not_stop_the_import(home, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 10_000)
    for name in ("a.py", "a.pdf", "b/main.py", "twin.py", "twin.js", "Zoë.py", "link/bot.py"):
        write(f"class/{name}", BOT)
    for name in ("README.md", "roster.csv", ".DS_Store", "essay.pdf", "bare/.git/HEAD"):
        write(f"class/{name}", "")
    write("class/large/bot.py", "#" * 20_000)
    Path("class/link/secret").symlink_to(home / "cup/config.yaml")
    os.mkfifo("class/pipe.py")
    usable = dict.fromkeys(["a", "b", "twin (twin.js)", "twin (twin.py)", "Zoë"], "added")
    assert run_import("class") == usable | dict.fromkeys(
        ["essay", "bare", "large", "link", "pipe"], "unusable"
    )
    reasons = {e.name: getattr(inspect_entry(e, (), set()), "reason", "") for e in line_up().bots}
    assert "leaves the entry" in reasons["link"]
    assert "larger than the limit" in reasons["large"]
    assert run_import({"Zoe\u0308/bot.py": BOT, "b.py": BOT}) == {
        "Zoë": "replaced",
        "b": "replaced",
    }


def test_checkouts_are_named_by_login_in_a_folder_of_any_name(home):
    classes.classroom(home, classes.people(2)).rename("repos")
    sample_bots.save({"bot.py": BOT, ".git/HEAD": ""}, home / "repos", "hearts-bot-lee")
    assert run_import("repos") == dict.fromkeys(["user-7000", "user-7001", "lee"], "added")
    with pytest.raises(InputError, match="folder above"):
        run_import("repos/hearts-bot-lee")
    shutil.rmtree("repos/hearts-bot-lee")
    run_import("repos")
    assert [each.hand_in.id for each in line_up().bots] == ["lee", "user-7000", "user-7001"]


def test_an_entry_that_was_dropped_in_by_hand_is_replaced_only_by_its_own_person():
    write("cup/entries/jo.py", "")
    sample_bots.save({"bot.yaml": "name: al\nauthor: Team 7\nrun: ./go"}, Path("cup/entries"))
    write("cup/entries/example.py", "# The organiser's own by now.")
    with pytest.warns(match=r"Is al \(2\) the same as al\?"):
        assert run_import({"jo.py": BOT, "al.py": BOT}) == {"jo": "replaced", "al (2)": "added"}
    assert {each.name for each in line_up().bots} == {"jo", "al", "al (2)", "example"}


def test_an_entry_that_is_taken_out_is_known_as_withdrawn():
    run_import({"jo.py": BOT, "al.py": BOT})
    Path("cup/entries/jo.zip").unlink()
    assert [each.name for each in line_up().withdrawn] == ["jo"]
    for newer in ("", "# newer"):
        with pytest.warns(match="These stay withdrawn or removed: jo. .*--restore jo"):
            run_import({"jo.py": BOT + newer})
        assert [each.name for each in line_up().withdrawn] == ["jo"]


def test_a_folder_that_was_cleared_with_its_labels_is_filled_again():
    run_import({"jo.py": BOT, "al.py": BOT})
    shutil.rmtree("cup/entries")
    assert run_import({"jo.py": BOT}) == {"jo": "added"}
    assert [each.name for each in line_up().bots] == ["jo"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent", "There is no"),
        ("cup/entries", "the competition's own"),
        ("cup/ENTRANTS.md", "is no zip"),
        ({"bot.yaml": "", "bot.py": ""}, "one bot.*arena submit"),
        ({"README.md": ""}, "holds no hand-in"),
    ],
)
def test_a_source_that_is_not_a_class_export_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        run_import(source)


def test_a_label_of_format_1_opens_and_a_later_one_asks_for_an_upgrade():
    stored = (Path(__file__).parents[3] / "stored/label-format-1.json").read_text()
    path = write(
        labels.path_of(write("cup/entries/a.zip", sample_bots.zipped({"bot.py": BOT}))), stored
    )
    (entry, _) = line_up().bots
    assert (entry.name, entry.hand_in.id, entry.hand_in.late) == ("student", "12", True)
    for text, message in (
        (stored.replace('"format": 1', '"format": 2'), "Upgrade"),
        ("{", "damaged"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            line_up()


def test_a_manual_fix_or_a_later_submission_survives_importing_the_same_export():
    export = {"jo_1_20_bot.py": "def broken(:", "al_2_21_bot.ipynb": "{}"}
    run_import(export)
    write("cup/entries/al.zip", sample_bots.zipped({"bot.py": BOT}))
    manifest = packing.pack(lineup.resolve_bot(write("b.py", BOT)), Path("b.zip"), (), "jo", "jo")
    submit_to_folder.hand_in(Path("b.zip"), "jo", manifest, Path("cup"), take_over=False)
    assert run_import(export) == {"jo": "unchanged", "al": "unchanged"}
    assert (files_of("jo"), files_of("al")) == (["b.py", "bot.yaml"], ["bot.py"])
    assert [each.hand_in.id for each in line_up().bots] == ["2", "1"]


def test_a_person_keeps_one_entry_as_their_files_change():
    run_import({"Ann.py": BOT})
    assert run_import({"ann.py": BOT, "ann.txt": ""}) == {"Ann": "replaced"}
    assert files_of("Ann") == ["ann.py", "ann.txt"]
    with pytest.warns(match=r"Is ann \(ann.js\) the same as Ann"):
        outcomes = run_import({"ann.py": BOT, "ann.js": ""})
    assert outcomes == {"Ann": "replaced", "ann (ann.js)": "added"}
    assert run_import({"ann/player.py": BOT, "ann/helper.py": ""}) == {"Ann": "replaced"}


def test_files_beside_an_archive_are_included_whatever_the_encoding_of_their_names():
    packed = sample_bots.tarred({"owl/bot.py": BOT, "owl/a.txt": "own"})
    files = {
        "bot.tgz": packed,
        "requirements.txt": "",
        "a.txt": "",
        "caf\udce9.bin": "",
        "r.pdf": "",
    }
    run_import(
        write("class.tgz", sample_bots.tarred({f"jo_1_20_{name}": t for name, t in files.items()}))
    )
    assert files_of("jo") == ["a.txt", "bot.py", "café.bin", "requirements.txt"]


WORDS = st.sampled_from(
    ["ann", "Ann", "bo", "2026", "10", "LATE", "é", "a-b", "moon", "bot", "x y"]
)
PEOPLE = st.lists(st.lists(WORDS, min_size=1, max_size=4).map("_".join), min_size=2, max_size=4)
FORMS = {
    "canvas": lambda n, name: f"{name.replace('_', '').lower()}_{n}_9{n}_bot.py",
    "moodle": lambda n, name: f"{name.replace('_', ' ')}_{n}_assignsubmission_file_/bot.py",
    "folders": lambda n, name: f"{n}{name.replace('_', '-')}/bot.py",
    "dated": lambda n, name: f"{name.replace('_', '')}{n}_2026_10_bot.py",
}


@settings(max_examples=60)
@given(PEOPLE, st.sampled_from(list(FORMS)))
def test_each_person_gets_one_entry_with_their_own_code(names, form):
    files = {FORMS[form](n, name): f"stdin = {n}" for n, name in enumerate(names)}
    with tempfile.TemporaryDirectory() as folder:
        config = write(Path(folder, "config.yaml"), "bots: [entries/*]")
        import_class(write("a.zip", sample_bots.zipped(files)), Path(folder), False, Progress())
        bots = loading.load(config).line_up.bots
        archives = {
            each.hand_in.source: zipfile.ZipFile(io.BytesIO(each.source.read_bytes()))
            for each in bots
        }
        assert {
            source: each.read(each.namelist()[0]).decode() for source, each in archives.items()
        } == {path.split("/")[0]: text for path, text in files.items()}


def test_no_one_persons_file_changes_how_the_class_is_read():
    canvas = {"jo_1_8_a_assignsubmission_file.py": BOT, "al_2_9_bot.py": BOT}
    assert run_import(canvas, dry_run=True) == {"jo": "added", "al": "added"}
    assert run_import({"Jo_1_assignsubmission_file_a_2_3_b.py": BOT}, dry_run=True) == {
        "Jo": "added"
    }
    names = "bot", "ann", "bo", "cy"
    assert run_import({f"class/{name}.py": BOT for name in names}) == dict.fromkeys(names, "added")
