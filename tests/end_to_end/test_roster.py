"""`arena roster` keeps games, links and history, in a run and on a running site."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import cli, rows, unpack, wait_for, write
from sites import Guest, Site, good_bot

from arena.cli import roster as roster_command
from arena.competition.roster import commands
from arena.entries.entry import entry_key
from arena.store.run_database import stored_plan

pytestmark = pytest.mark.usefixtures("home")

TINY = "name: cup\nbots: [entries/*]\ngames_per_bot: 4\nrules: {max_deals: 1}\n"
LADDER = "cup/results/cup"


def table(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def roster(*flags):
    return {row["name"]: row for row in table(cli("roster", "cup", *flags).stdout)}


def games_by_bot():
    return {row["bot"]: int(row["games"]) for row in rows(f"{LADDER}/standings.csv")}


def test_no_change_to_the_roster_costs_a_game():
    cli("init", "cup")
    write("cup/config.yaml", f"{TINY}sandbox: off\nformat: gauntlet\nfield: [duck, duck, duck]\n")
    for id, name in enumerate(["leeann", "roebo", "foxcy"], 11):
        write(f"class/{name}_{id}_{id}0_bot.py", good_bot(name))
    cli("import", "class", "--to", "cup")
    cli("run", "cup/config.yaml", "-j", 1)
    played, each = len(rows(f"{LADDER}/games.csv")), games_by_bot()["leeann"]
    added = cli("roster", "cup", "--from", write("list.txt", "Ann Lee\nBo Roe\nZed"))
    assert "list.txt has 3 people" in added.stderr and "1 added, and 2 on" in added.stdout
    cli("roster", "cup", "--merge", "Zed", "foxcy")
    cli("roster", "cup", "--team", "Owls", "Bo Roe")
    cli("roster", "cup", "--withdraw", "Ann Lee")
    cli("run", "cup/config.yaml", "-j", 1, "--update")
    assert games_by_bot() == {"Owls": each, "Zed": each}
    cli("roster", "cup", "--rename", "Ann Lee", "Ann Fox")
    cli("roster", "cup", "--restore", "11")
    cli("run", "cup/config.yaml", "-j", 1, "--update")
    assert games_by_bot() == {"Ann Fox": each, "Owls": each, "Zed": each}
    assert len(rows(f"{LADDER}/games.csv")) == played
    grades = {row["bot"]: (row["id"], row["status"]) for row in rows(f"{LADDER}/entrants.csv")}
    assert grades == {
        "Ann Fox": ("11", "ranked"),
        "Owls": ("12", "ranked"),
        "Zed": ("13", "ranked"),
    }
    cli("verify", LADDER)


def test_the_command_says_what_is_wrong():
    assert "arena init" in cli("roster", "cup", code=2).stderr
    cli("init", "cup")
    assert roster() == {}
    assert "separate" in cli("roster", "cup", "--remove", "A", "--restore", "B", code=2).stderr
    assert "Nobody on the roster" in cli("roster", "cup", "--remove", "Ann", code=2).stderr
    assert (
        "Can't read the class list" in cli("roster", "cup", "--from", "absent.csv", code=2).stderr
    )
    cli("roster", "cup", "--from", write("a.txt", "Jonathan Smith <j@example.org>"))
    invite = "invite", "cup", "Jon Smith", "--url", "http://localhost"
    assert "Is Jon Smith the same as Jonathan Smith [j@example.org]?" in cli(*invite, code=2).stderr
    assert [row["name"] for row in table(cli(*invite, "--add-doubtful").stdout)] == ["Jon Smith"]
    assert "add --from" in cli("invite", "cup", "a.txt", code=2).stderr
    assert [row["name"] for row in table(cli("invite", "cup").stdout)] == ["Jonathan Smith"]
    twice = "--team", "Owls", "Jon Smith", "--team", "Owls", "Jonathan Smith"
    assert "more than once" in cli("roster", "cup", *twice, code=2).stderr
    assert "team first" in cli("roster", "cup", "--team", "Jon Smith", "Owls", code=2).stderr
    assert list(roster("--dry-run", "--remove", "Jon Smith")) == ["Jonathan Smith"]
    assert len(roster()) == 2


STORED_PEOPLE = {
    "alphastudent": ("11", "entered", "import", "False"),
    "betastudent": ("12", "entered", "site", "True"),
    "deltastudent": ("14", "withdrawn", "import", "False"),
    "gammastudent": ("13", "withdrawn", "import", "True"),
    "owl": ("", "unmatched", "submit", "False"),
    "stray": ("", "unmatched", "entries", "False"),
    "Team Idle": ("", "no entry", "", "True"),
    "Team Lark": ("", "withdrawn", "site", "True"),
    "Team Wren": ("", "entered", "site", "True"),
}


def test_a_competition_of_the_last_release_has_all_its_people_and_submissions():
    """Version 0.1.0 made this sample, and its site served the files in as-served.json."""
    unpack("competition-1", Path("cup"))
    before = {
        path: path.read_bytes()
        for path in Path("cup").glob("*/[!.]*.*")
        if "site" not in path.parts
    }
    people = roster()
    assert {
        n: (r["id"], r["status"], r["source"], r["invited"]) for n, r in people.items()
    } == STORED_PEOPLE
    assert [people[name]["arena_id"] for name in ("Team Wren", "betastudent")] == ["1", "2"]
    assert {path: path.read_bytes() for path in before} == before
    history = table(cli("roster", "cup", "--history").stdout)
    assert [(row["name"], row["source"]) for row in history if row["counts"] == "False"] == [
        ("alphastudent", "replaced"),
        ("betastudent", "import"),
        ("Team Wren", "site"),
    ]
    assert [row["name"] for row in history if not Path("cup", row["file"]).is_file()] == [
        "deltastudent"
    ]
    assert "no copy" in cli("roster", "cup", "--restore", "deltastudent", code=2).stderr
    write("class/alphastudent_11_100_bot.py", good_bot("an earlier hand-in"))
    assert "from an earlier hand-in" in cli("import", "class", "--to", "cup").stderr
    assert roster() == people


def test_a_stored_roster_has_its_people_teams_and_submissions():
    unpack("competition-2", Path("cup"))
    for flags, file in (([], "roster.csv"), (["--history"], "history.csv")):
        stored, now = rows(f"cup/{file}"), table(cli("roster", "cup", *flags).stdout)
        assert stored and [{key: row[key] for key in stored[0]} for row in now] == stored
    cli("roster", "cup", "--restore", "stray", "--restore", "Student Gamma")
    assert [row["status"] for row in roster().values()].count("entered") == 3


def test_looking_at_another_accounts_competition_makes_no_roster_there(monkeypatch, capsys):
    write("cup/config.yaml", TINY)
    write("cup/entries/ann.py", good_bot())
    monkeypatch.setattr(commands, "is_own_file", lambda path: False)
    roster_command.roster(Path("cup"))
    assert [row["name"] for row in table(capsys.readouterr().out)] == ["ann"]
    assert sorted(path.name for path in Path("cup").rglob("*")) == [
        "ann.py",
        "config.yaml",
        "entries",
    ]


def test_versions_of_the_last_release_stay_their_owners_when_names_are_swapped():
    unpack("competition-1", Path("cup"))
    write("cup/config.yaml", f"{TINY}sandbox: off\n")
    for old, new in (("Team Wren", "Old"), ("betastudent", "Team Wren"), ("Old", "betastudent")):
        cli("roster", "cup", "--rename", old, new)
    cli("run", "cup/config.yaml", "-j", 1, "--update")
    bots = stored_plan(Path(LADDER)).bots
    assert [bot.name for bot in bots if entry_key(bot) == "team wren"] == ["betastudent"] * 2
    assert [bot.name for bot in bots if entry_key(bot) == "betastudent"] == ["Team Wren"] * 2


@pytest.mark.slow
def test_a_site_of_the_last_release_goes_on_with_its_links_sign_ins_record_and_ladder(sandboxed):
    served = json.loads((unpack("competition-1", Path("cup")) / "as-served.json").read_text())
    games = rows(f"{LADDER}/games.csv")
    # The stored sign-in would have expired by the time that this runs.
    with closing(sqlite3.connect("cup/site/site.sqlite")) as database, database:
        database.execute("UPDATE sessions SET ends = ends + 1e10")
    with Site("cup", config=None) as site:
        chief, wren = Guest(site, served["links"]["organiser"]), Guest(site)
        # The cookie is named after the folder's path, which is another here.
        cookie = chief.headers["Cookie"].partition("=")[0]
        wren.headers = {"Cookie": f"{cookie}={served['cookie'].partition('=')[2]}"}
        site.wait_for_games("Team Wren")
        assert (
            "On the ladder" in wren.get("/me").text
            and "SyntaxError" in wren.get("/me/uploads/2").text
        )
        record = table(served["record.csv"])
        assert chief.get("/organiser/record.csv").rows[: len(record)] == record
        assert "sent upload 3" in chief.get("/organiser/entrants/1").text
        now = {row["name"]: row for row in chief.get("/organiser/class.csv").rows}
        assert now.keys() == STORED_PEOPLE.keys()
        for row in table(served["class.csv"]):
            assert {
                key: now[row["name"]][key]
                for key in row
                if "score" not in key and "rank" not in key
            }.items() <= row.items()
        assert len(rows(f"{LADDER}/games.csv")) == len(games)
        Path("cup/deltastudent.zip").rename("cup/entries/deltastudent.zip")
        cli("roster", "cup", "--restore", "gammastudent", "--restore", "Team Lark")
        site.wait_for_games("deltastudent", "gammastudent", "Team Lark")
        assert {
            row["version"]
            for row in rows(f"{LADDER}/versions.csv")
            if row["bot"] != "Team Wren" and row["bot"] != "betastudent"
        } == {"1"}
        site.stop_and_verify()


@pytest.mark.slow
def test_the_roster_can_change_while_the_site_runs(sandboxed):
    with Site("cup", TINY) as site:
        chief = site.guest("Chief", organiser=True)
        ann, typo, bo, cy = map(site.guest, ["Ann Lee", "Zed", "Bo Roe", "Cy Fox"])
        typo.upload_and_wait(good_bot("ann"))
        bo.upload_and_wait(good_bot("bo"))
        site.wait_for_games("Zed", "Bo Roe")
        played = len(rows(f"{LADDER}/games.csv"))

        cli("roster", "cup", "--merge", "Ann Lee", "Zed")
        cli("roster", "cup", "--rename", "Ann Lee", "Ann Fox")
        for name in ("Bo Roe", "Cy Fox"):
            cli("roster", "cup", "--team", "Owls", name)
        site.wait_for_games("Ann Fox", "Owls")
        assert len(rows(f"{LADDER}/games.csv")) == played
        for guest, name in ((ann, "Ann Fox"), (typo, "Ann Fox"), (cy, "Owls")):
            assert guest.api("GET", "/me").json["name"] == name
            assert "is on the ladder" in guest.api("GET", "/uploads/1").json["says"]
            assert guest.get("/me/ladder/feedback.zip").status == 200
        assert "sent upload 1" in chief.get("/organiser/entrants/3").text

        assert cy.upload_and_wait(good_bot("owls"))["number"] == 2
        cli("roster", "cup", "--withdraw", "Bo Roe")
        assert "withdrawn" in bo.upload(good_bot("refused")).json["error"]
        site.wait_for_games("Owls")
        listed = chief.get("/organiser/class.csv").rows
        assert [(r["name"], r["team"], r["status"], bool(r["ladder_rank"])) for r in listed] == [
            ("Ann Fox", "", "playing", True),
            ("Bo Roe", "Owls", "withdrawn", False),
            ("Cy Fox", "Owls", "playing", True),
        ]

        cli("roster", "cup", "--remove", "Ann Fox")
        assert {each.get("/me").status for each in (ann, typo)} == {403}
        wait_for(lambda: "Ann Fox" not in site.standings())
        cli("roster", "cup", "--restore", "Ann Fox")
        site.wait_for_games("Ann Fox")
        assert chief.post("/organiser/final", top="", games="").status == 303
        chief.wait_for_the_final()
        cli("roster", "cup", "--rename", "Ann Fox", "Ann Day")
        first = chief.get("/organiser/class.csv").rows[0]
        assert first["name"] == "Ann Day" and first["final_rank"]
        assert "In the final" in typo.get("/me").text
