"""An organiser's mistakes on a running site lose no upload, game or grade, and reveal no name."""

import io
import time
import zipfile
from pathlib import Path

import pytest
from helpers import cli, rows, wait_for, write
from sites import QUICK, Guest, Site, good_bot

from arena.competition import entry_folder
from arena.store.run_database import RunStore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("home", "sandboxed")]
NAMES = ("Annabel", "Roberto")
PAST, FUTURE = "deadline: 2020-01-01\n", "deadline: 2999-01-01\n"
MISTAKES = {
    "unreadable": "limits: {move_ms: [\n",
    "readable, but refused": "limits: {move_ms: 999}\n",
}
PUBLIC = ["/", "/ladder", "/replays", "/rules", "/standings.csv", "/ladder/standings.csv"]
PUBLIC += ["/ladder/report", "/ladder/games/13", "/ladder/bot?name=Annabel"]
ROBERTOS = ["/me", "/me/ladder/games/13", "/me/ladder/feedback.zip"]


def set_up_players(site):
    """Invite two entrants and an organiser, and wait until both bots have played."""
    guests = []
    for name in NAMES:
        guests.append(site.guest(name))
        guests[-1].upload_and_wait(good_bot(name))
        site.wait_for_games(name)
    return *guests, site.guest("Chief", organiser=True)


def routes_naming_annabel(site, roberto):
    """Return the routes on which a visitor or her classmate finds Annabel's name."""
    responses = {path: Guest(site).get(path) for path in PUBLIC}
    responses |= {path: roberto.get(path) for path in ROBERTOS}
    return {path for path, response in responses.items() if b"Annabel" in unpacked(response)}


def unpacked(response):
    if response.headers["Content-Type"] != "application/zip":
        return response.body
    archive = zipfile.ZipFile(io.BytesIO(response.body))
    return b"".join(map(archive.read, archive.namelist()))


def grades(organiser):
    response = organiser.get("/organiser/class.csv")
    return response.rows if response.status == 200 else None


def games_of(site):
    with RunStore(site.ladder) as store:
        return {game.id: game for game in store.games()}


def test_a_config_with_a_mistake_hides_names_and_defers_the_deadline():
    with Site("cup") as site:
        annabel, roberto, organiser = set_up_players(site)
        for number, mistake in enumerate(MISTAKES.values(), start=2):
            site.configure(QUICK + PAST)
            assert routes_naming_annabel(site, roberto) == {*PUBLIC, *ROBERTOS} - {"/rules"}
            assert annabel.upload(good_bot()).status == 403
            before = [row["ladder_score"] for row in grades(organiser)]

            site.configure(f"{QUICK}{FUTURE}report: anonymous\n{mistake}")
            assert routes_naming_annabel(site, roberto) == set()
            assert "are hidden" in Guest(site).get("/").text
            assert "2020" not in annabel.get("/me").text + annabel.get("/rules").text
            assert annabel.api("GET", "/me").json["refusal"] == ""
            assert annabel.upload(good_bot(number)).json["number"] == number
            assert [row["ladder_score"] for row in grades(organiser)] == before
            assert organiser.post("/organiser/final").status == 400

            site.configure(QUICK + PAST)
            path = f"/uploads/{number}"
            wait_for(
                lambda path=path: "after the deadline" in annabel.api("GET", path).json["says"]
            )
        assert grades(organiser)[0]["last_result"] == "late"

        site.configure(f"{QUICK}{FUTURE}report: anonymous\nwrokers: 2\n")
        sent = roberto.upload(good_bot("in time")).json
        site.stop()
        assert "wrokers" in cli("serve", "cup", "--port", 0, code=2).stderr
        site.configure(f"{QUICK}{FUTURE}report: anonymous\n")
        site.start()
        path = f"/uploads/{sent['number']}"

        def has_entered():
            assert routes_naming_annabel(site, roberto) == set()
            return "is on the ladder" in roberto.api("GET", path).json["says"]

        wait_for(lambda: has_entered() or time.sleep(2))
        assert roberto.api("GET", path).json["at"] == sent["at"]


def test_an_entry_or_all_of_entries_can_leave_and_come_back():
    entries = Path("cup/entries")
    with Site("cup") as site:
        _, _, organiser = set_up_players(site)
        before, games = grades(organiser), games_of(site)

        (entries / "Annabel.zip").rename("Annabel.zip")
        wait_for(lambda: (grades(organiser) or before)[0]["status"] == "removed")
        Path("Annabel.zip").rename(entries / "Annabel.zip")
        site.wait_for_games(*NAMES)
        assert {number: games_of(site)[number] for number in games} == games
        for key in ("status", "counted_upload", "hash", "last_result"):
            assert [row[key] for row in grades(organiser)] == [row[key] for row in before]
        assert [row["bot"] for row in rows(site.ladder / "versions.csv")].count("Annabel") == 1

        before, games = grades(organiser), games_of(site)
        entries.rename("away")
        wait_for(lambda: "entries is missing" in organiser.get("/organiser").text)
        site.stop()
        site.start()
        wait_for(lambda: site.log.count("Serving") == 2 and grades(organiser) == before)
        assert not entries.exists()
        Path("away").rename(entries)
        wait_for(lambda: "is missing" not in organiser.get("/organiser").text)
        assert (grades(organiser), games_of(site)) == (before, games)
        site.stop_and_verify()


def test_withdrawn_entrants_come_back_with_their_games_even_if_all_were_withdrawn():
    write("class/Imported/bot.py", good_bot("imported"))
    write("cup/config.yaml", QUICK)
    cli("import", "class", "--to", "cup")
    write("cup/entries/Dropped.py", good_bot("dropped"))
    names = ["Imported", "Dropped", *NAMES]
    with Site("cup") as site:
        for name in names[:2]:
            site.link(name)
        _, _, organiser = set_up_players(site)
        before, games = grades(organiser), games_of(site)

        def act(what, numbers):
            # The lock keeps the ladder from playing the line-up that is there between two requests.
            with entry_folder.locked(site.folder):
                for number in numbers:
                    path = f"/organiser/entrants/{number}/{what}"
                    assert organiser.post(path, sure=1).status == 303

        act("withdraw", [1, 2, 3, 4])
        wait_for(lambda: not site.standings() and not list(Path("cup/entries").glob("[!.]*")))
        act("readmit", [1, 2, 3, 4])
        wait_for(lambda: grades(organiser) == before)
        assert games_of(site) == games

        counted = {name: int(row["games"]) for name, row in site.standings().items()}
        act("withdraw", [1, 2, 3])
        wait_for(lambda: set(site.standings()) & set(names) == {"Roberto"})
        act("readmit", [1, 2, 3])
        site.wait_for_games(*names)
        assert all(int(site.standings()[name]["games"]) >= counted[name] for name in names)
        versions = [row["bot"] for row in rows(site.ladder / "versions.csv")]
        assert [versions.count(name) for name in names] == [1] * 4
        assert {number: games_of(site)[number] for number in games} == games
        site.stop_and_verify()


def test_the_grades_of_a_final_outlast_later_changes_to_the_config():
    config = QUICK + "baselines: [duck]\n"
    with Site("cup", config + "rank_by: points\n") as site:
        _, _, organiser = set_up_players(site)
        organiser.post("/organiser/final")
        organiser.wait_for_the_final()
        before = grades(organiser)
        assert all(row["final_points"] and row["vs_duck"] for row in before)
        for changed in (config.replace("20", "30"), config, QUICK + "report: anonymous\n"):
            site.configure(changed)
            assert grades(organiser) == before
            assert " away" not in organiser.get("/organiser").text
        assert site.standings().keys().isdisjoint(NAMES)
        assert grades(organiser) == before
        site.stop()
        site.start()
        assert wait_for(lambda: grades(organiser)) == before
