"""No command reads or writes outside a run folder that somebody else made."""

import json
import os
import struct
from pathlib import Path

import pytest
from helpers import cli, edit_store, unpack, write

from arena import api
from arena.common.progress import Progress
from arena.runs.verify import verify

FINAL = "name: last\nfinal: {of: cup, top: 2}\ngames_per_bot: 4\nrules: {target: 1}"


def resume():
    return api.run("cup.yaml", out="cup", frozen=True, games=24, workers=1)


OPERATIONS = [
    lambda: api.report("cup"),
    lambda: api.load("cup"),
    lambda: verify(Path("cup"), Progress()),
    lambda: api.run("final.yaml", workers=1),
    resume,
]


def files_outside_run():
    paths = (path for path in Path().rglob("*") if path.parts[0] != "cup")
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.fixture(autouse=True)
def received(home):
    unpack("format-2", home)
    write("final.yaml", FINAL)
    write("mine/diary", "private").chmod(0o600)


def assert_refused(cause):
    before = files_outside_run()
    for operation in OPERATIONS:
        with pytest.raises(api.InputError, match=cause):
            operation()
    assert files_outside_run() == before


def change_plan(change):
    plan = json.loads(edit_store("cup", "SELECT json FROM plan")[0][0])
    change(plan)
    edit_store("cup", "UPDATE plan SET json = ?", json.dumps(plan))


def change_bot(**fields):
    change_plan(lambda plan: plan["bots"][0].update(fields))


@pytest.mark.parametrize("args", ["report cup", "export cup", "replay cup 1 --ask duck"])
def test_a_command_refuses_a_bot_folder_that_leads_out(args):
    change_bot(folder="../../x")
    before = files_outside_run()
    assert "`../../x`" in cli(*args.split(), code=2).stderr
    assert files_outside_run() == before


@pytest.mark.parametrize(
    "folder",
    ["../../x", "..", ".", "", "{home}/mine", "a/b", "a\\b", "a\0", "-a", "a" * 300, "SHAKY"],
)
def test_a_bots_folder_is_one_plain_name_of_its_own(folder, home):
    change_bot(folder=folder.format(home=home))
    assert_refused("a bot's folder")


@pytest.mark.parametrize(
    "pin", ["../../mine", "a==1/../../mine", "a @ file:///mine", "--help", "a", "a==1\n", "a==1==2"]
)
def test_a_package_is_a_name_and_a_version(pin):
    change_bot(packages=[pin])
    assert_refused("a package")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda plan: plan["bots"][0].update(run=["python", "\0"]), "a command"),
        (lambda plan: plan["bots"][0].update(run=[]), "a command"),
        (lambda plan: plan["bots"][0].update(build=["\0"]), "a command"),
        (lambda plan: plan.update(sources=["\0"]), "an entry's source"),
    ],
)
def test_commands_and_sources_that_no_program_can_take_are_refused(change, cause):
    change_plan(change)
    assert_refused(cause)


def test_a_log_whose_game_is_not_a_number_is_refused():
    before = files_outside_run()
    edit_store("cup", "INSERT INTO logs VALUES (0, '/../../../../mine/new', 1, 'text')")
    with pytest.raises(api.InputError, match="damaged"):
        api.report("cup")
    assert files_outside_run() == before


@pytest.mark.parametrize(
    "location",
    "logs logs/shaky feedback feedback/shaky feedback/shaky/logs/shaky bots bots/shaky work "
    "work/bots work/bots/shaky work/built work/sdk work/sdk/arena work/scratch "
    "work/seccomp: work/built/shaky: logs/shaky/more.log: feedback/shaky/logs/shaky/game-1.log: "
    "games.csv: run.sqlite-wal: .arena-lock: .arena-report-lock:".split(),
)
def test_a_link_where_arena_reads_or_writes_is_refused(location, home):
    """A `location` that ends in a colon is a file. The others are folders."""
    path = Path("cup", location.rstrip(":"))
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.rename("moved")
    path.symlink_to(home / ("mine/diary" if location.endswith(":") else "mine"))
    assert_refused(f"{path} is a link")


def test_a_pipe_is_refused():
    os.mkfifo("cup/logs/shaky/pipe")
    assert_refused("is a pipe")


def test_a_run_that_never_began_is_not_begun_through_a_link(home):
    write("half/.arena-lock", "")
    Path("half/work").symlink_to(home / "mine")
    with pytest.raises(api.InputError, match="half/work is a link"):
        api.run(write("new.yaml", "bots: [duck, random]\ngames_per_bot: 4"), out="half", workers=1)
    assert os.listdir("mine") == ["diary"]


def test_a_journal_deletes_no_other_file(home):
    """SQLite deletes the super-journal that the end of a journal names."""
    magic, name = bytes.fromhex("d9d505f920a163d7"), bytes(home / "mine/diary")
    ending = name + struct.pack(">II", len(name), sum(name)) + magic
    write("cup/run.sqlite-journal", magic.ljust(512, b"\0") + ending)
    assert_refused("run.sqlite-journal")


@pytest.mark.parametrize("name", ["game.html", "games.msgpack"])
def test_a_feedback_folder_holds_no_link(name, home):
    folder = Path("cup/feedback/shaky").rename("letter")
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(home / "mine/diary")
    output = cli("replay", ".", 1, "--html", "game.html", cwd=folder, code=2).stderr
    assert f"{name} is a link" in output
    assert Path("mine/diary").read_text() == "private"


def test_links_are_allowed_in_a_bots_own_folders_and_to_the_run_itself(home):
    for own in ("bots/gone", "work/bots/shaky", "work/scratch/1"):
        Path("cup", own).mkdir(parents=True)
        Path("cup", own, "link").symlink_to(home / "mine")
    Path("cup").rename("elsewhere")
    Path("cup").symlink_to("elsewhere")
    assert resume().complete
    assert os.listdir("mine") == ["diary"]


def test_names_are_never_taken_for_paths():
    def change(plan):
        plan["name"] = plan["bots"][0]["name"] = "../../mine/new"
        plan["skipped"] = [{"name": "../../mine/new", "hash": "", "reason": ""}]

    change_plan(change)
    before = files_outside_run()
    assert api.report("cup").name == "../../mine/new"
    assert files_outside_run() == before


def test_a_replay_escapes_terminal_control_characters():
    change_plan(lambda plan: plan.update(name="\x1b]0;title"))
    assert cli("replay", "cup", 1).stdout.startswith("\\x1b]0;title, game 1")
