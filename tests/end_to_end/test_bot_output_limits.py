"""What one bot writes is bounded for that bot, and costs no other bot anything."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, cli, csv_files, edit_store, rows, run, unpack
from msgspec import msgpack

from arena import api
from arena.report import feedback
from arena.report.html import highlights
from arena.runs.verify import verify
from arena.stats import analysis
from arena.store import game_pack, text_limits
from arena.store.games import FinishedGame, Log
from arena.store.run_database import RunStore, create

CONFIG = "bots: [wordy.py, honest.py, duck, random]\nseed: s\nrules: {target: 30}\nsandbox: off"


def save_note_writers(note, home):
    sample_bots.save(sample_bots.python(f"reply['note'] = {note!r}"), home, "wordy")
    sample_bots.save(sample_bots.python("reply['note'] = 'h' * 200"), home, "honest")


def embedded(folder):
    page = (folder / "report.html").read_text()
    return json.loads(re.search(r'id="replay-data"[^>]*>(.*?)</script>', page)[1])["games"]


def notes_on_page(folder, name):
    return [
        text
        for game in embedded(folder)
        for deal in game["deals"]
        for _, seat, text in deal["notes"]
        if game["names"][seat] == name
    ]


def feedback_games(folder):
    return [game_pack.find(folder, int(row["game"]))[1] for row in rows(folder / "games.csv")[::4]]


@pytest.mark.slow
def test_emoji_take_no_more_room_than_letters_and_crowd_nothing_out(home, monkeypatch):
    monkeypatch.setattr(highlights, "MAX_BYTES", 20_000)
    monkeypatch.setattr(highlights, "MAX_TEXT_BYTES", 200_000)
    monkeypatch.setattr(feedback, "_MAX_BYTES", 20_000)
    save_note_writers("", home)
    quiet = run(CONFIG, out="quiet", games=12).folder
    save_note_writers("😀" * 200, home)
    result = run(CONFIG, out="loud", games=12)
    loud = result.folder

    notes = [note["note"] for game in result.records() for note in game["notes"]]
    assert notes.count("h" * 200) == result.timing.set_index("bot").at["honest", "moves"]
    for game in result.records():
        sizes = Counter()
        for note in game["notes"]:
            sizes[game["bots"][note["seat"]], note["deal"]] += len(note["note"].encode())
        deals = range(1, len(game["deals"]) + 1)
        assert all(2400 < sizes["wordy", deal] < 2900 for deal in deals)
        assert sum("are left out" in note["note"] for note in game["notes"]) == len(deals)
    assert verify(loud, RecordingProgress()).problems == []

    assert [game["id"] for game in embedded(loud)] == [game["id"] for game in embedded(quiet)]
    assert notes_on_page(loud, "honest") == notes_on_page(quiet, "honest")
    assert 10_000 < len(json.dumps(notes_on_page(loud, "wordy"))) < 51_000
    assert re.search("Not all notes.*wordy", (loud / "report.html").read_text())

    monkeypatch.setattr(feedback, "MAX_TEXT_BYTES", 30_000)
    api.report(loud)
    feedback_folder = loud / "feedback/wordy"
    assert len(feedback_games(feedback_folder)) == 12
    assert (feedback_folder / game_pack.FILE).stat().st_size < 50_000
    assert any(
        "did not fit" in game.record.notes[0].text for game in feedback_games(feedback_folder)
    )
    assert "some games here lack them" in (feedback_folder / "README.txt").read_text()


@pytest.mark.slow
def test_only_the_first_forfeits_have_logs_with_any_number_of_workers(home):
    # It starts anew for each game, which a shell does quickly.
    script = """read line; echo '{"id":1}'; read line; read line; echo my last words >&2; exit 3"""
    sample_bots.save({"bot.yaml": "run: sh bot.sh", "bot.sh": script}, home, "frail")
    config = "bots: [frail, duck, random, moon]\nseed: s\nrules: {target: 1}\nsandbox: off"
    one = run(config, out="one", games=108).folder
    output = cli("run", "cup.yaml", "--out", "two", "--games", 108, "--workers", 2).stdout
    assert csv_files(one) == csv_files("two")
    assert "Only its first 100 forfeits have a log" in output
    assert "Only its first 100 forfeits" in Path("two/feedback/frail/README.txt").read_text()
    for folder in (Path("two"), Path("two/feedback/frail")):
        named = [row["log"] for row in rows(folder / "faults.csv")]
        assert named[100:] == [""] * 8
        assert {folder / log for log in named[:100]} == set(folder.glob("logs/frail/*"))
    assert edit_store("two", "SELECT count(*) FROM logs WHERE forfeited") == [(100,)]
    assert verify(Path("two"), RecordingProgress()).problems == []


@pytest.fixture
def sample(home):
    """Create an empty run. Return the index of a bot that forfeits, and games to deliver."""
    with RunStore(unpack("format-2", home) / "cup") as store:
        plan, games = store.plan, list(store.games())
        shaky = [bot.name for bot in plan.bots].index("shaky")
        logs = {log.game: (log,) for log in store.logs(shaky) if log.forfeited}
    create(Path("new"), plan)
    return shaky, [
        FinishedGame(g.id, g.block, len(g.record.faults), msgpack.encode(g), logs.get(g.id, ()))
        for g in games
    ]


def test_an_earlier_games_forfeit_that_arrives_later_replaces_the_stored_log(sample, monkeypatch):
    for module in (text_limits, analysis):
        monkeypatch.setattr(module, "FORFEIT_LOGS", 1)
    forfeited = [game for game in sample[1] if game.logs]
    assert len(forfeited) > 1
    for game in (forfeited[1], forfeited[0]):
        with RunStore(Path("new"), write=True) as store:
            store.add([game])
        api.report("new")
        for folder in (Path("new"), Path("new/feedback/shaky")):
            assert [log.name for log in folder.glob("logs/shaky/*")] == [f"game-{game.id}.log"]


def test_output_is_counted_in_bytes_and_its_end_is_marked(sample):
    shaky, games = sample
    for game in games:
        with RunStore(Path("new"), write=True) as store:
            store.add_to_logs([Log(game.id, shaky, "😀" * 50_000, False)])
    api.report("new")
    text = Path("new/logs/shaky/output.log").read_text()
    assert text.count("=== game") == 5
    assert text.endswith("is left out.\n")


def test_a_run_of_the_first_release_verifies_with_a_log_for_every_forfeit(home, monkeypatch):
    monkeypatch.setattr(analysis, "FORFEIT_LOGS", 1)
    folder = unpack("format-1", home) / "cup"
    assert verify(folder, RecordingProgress()).problems == []
    assert "" in list(api.report(folder).faults["log"])
    assert verify(folder, RecordingProgress()).problems == []
