"""`arena serve` and `arena submit --to LINK` as commands, and a ladder that changes as it runs."""

import http.server
import io
import random
import re
import socket
import threading
import zipfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from helpers import ARENA, cli, needs, processes_of, rows, unpack, wait_for, write
from machines import runtime_of, without_bubblewrap
from sites import QUICK, Guest, Site, good_bot

from arena.common.errors import HostError
from arena.common.progress import Progress
from arena.competition import create
from arena.host import runtime
from arena.host.sandbox import Unavailable
from arena.web import public_routes, server

pytestmark = pytest.mark.usefixtures("home", "sandboxed")
SECRET = "0123456789abcdef0123456789abcdef01234567"


@contextmanager
def other_server(status, headers=()):
    """Serve a site that is not arena's, and yield its URL and the paths that are requested."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_response(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"<html>")

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{other.server_port}", seen
        other.shutdown()


@pytest.mark.slow
def test_submit_gives_the_check_and_its_exit_codes():
    create.create_competition(Path("cup"))
    with Site("cup", QUICK + "submissions_per_day: 2\nupload_mb: 1\n") as site:
        output = cli("invite", "cup", "Lee, Ann", "--url", site.url).stdout
        link = rows(write("links.csv", output))[0]["link"]
        done = cli("submit", write("owl.py", good_bot()), "--to", link, "--name", "x")
        assert "bot:    Lee, Ann" in done.stdout and "Unused: --name" in done.stderr
        site.wait_for_games("Lee, Ann")
        (version,) = [row for row in rows(site.ladder / "versions.csv") if "Ann" in row["bot"]]
        assert f"hash:   {version['hash']}" in done.stdout

        failed = cli("submit", write("owl.py", good_bot(before="1 / 0")), "--to", link, code=1)
        assert "ZeroDivisionError" in failed.stdout and "goes on playing" in failed.stdout
        large = write("large/bot.py", good_bot()).with_name("weights")
        write(large, random.Random(0).randbytes(2 << 20))
        assert "limit of 1 MB" in cli("submit", "large", "--to", link, code=2).stderr
        wrong = cli("submit", "owl.py", "--to", link[:-3], code=2)
        assert "This link does not work" in wrong.stderr
        assert not any(link[-30:-3] in each.stdout + each.stderr for each in (done, failed, wrong))
        assert "Another arena serves" in cli("serve", "cup", "--port", 0, code=2).stderr
        assert set(site.standings()) == {"Lee, Ann", "house-1", "house-2", "house-3"}
        assert Guest(site).get("/standings.csv").text.startswith(public_routes.STANDINGS_HEADER)
        assert "CSV files all agree" in cli("verify", site.ladder).stdout
    assert site.process.returncode == 0 and not processes_of(site.folder)
    assert len(rows(site.ladder / "versions.csv")) == 4
    assert "Can't reach" in cli("submit", "owl.py", "--to", link, code=2).stderr


def test_the_client_follows_no_redirect_and_detects_a_server_that_is_not_arena():
    write("owl.py", good_bot())
    with other_server(200) as (elsewhere, followed):
        with other_server(307, [("Location", f"{elsewhere}/api/me")]) as (url, asked):
            output = cli("submit", "owl.py", "--to", f"{url}/join/{SECRET}", code=2).stderr
        assert "takes your secret nowhere else" in output and (asked, followed) == (["/api/me"], [])
        output = cli("submit", "owl.py", "--to", f"{elsewhere}/join/{SECRET}", code=2).stderr
        assert "does not answer as arena's site does" in output


def test_the_site_does_not_start_without_a_sandbox(monkeypatch):
    write("cup/config.yaml", QUICK + "sandbox: off")
    assert "only in a sandbox" in cli("serve", "cup", "--port", 0, code=2).stderr
    write("cup/config.yaml", QUICK + "sandbox: auto")

    def none_works(*arguments):
        raise Unavailable("install bubblewrap.")

    monkeypatch.setattr(runtime, "select_sandbox", none_works)
    with pytest.raises(HostError, match="without a whole sandbox: install bubblewrap"):
        server.serve(Path("cup"), "127.0.0.1", 0, 1, None, Progress())
    assert not Path("cup/site").exists()


def test_a_port_that_is_taken_is_named():
    write("cup/config.yaml", QUICK)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        output = cli("serve", "cup", "--port", taken.getsockname()[1], code=2).stderr
    assert "Another program has that port" in output


@pytest.mark.slow
def test_a_large_body_is_refused_by_its_headers_and_also_when_it_is_sent_whole():
    with Site("cup", QUICK + "upload_mb: 1\n") as site:
        ann = site.guest("Ann")
        huge_length = {"Content-Length": str(10**12)}
        link = {"Authorization": f"Bearer {ann.secret}"}
        assert Guest(site).ask("POST", "/api/uploads", None, huge_length).status == 403
        assert ann.ask("POST", "/api/uploads", None, huge_length | link).status == 413
        with site.db() as db:
            assert "refused an upload: That exceeds the limit of 1 MB" in db.events()[0].what
        chunks = (bytes(1 << 16) for _ in range(300))
        for body in (bytes(20 << 20), chunks, bytes((1 << 20) + 1)):
            assert "limit of 1 MB" in ann.api("POST", "/uploads", body).json["error"]
        assert not list(site.folder.glob("site/uploads/*"))

        with ExitStack() as held:
            head = f"POST /api/uploads HTTP/1.1\r\nAuthorization: {link['Authorization']}\r\n"
            for _ in range(3):
                stalled = held.enter_context(socket.create_connection(("127.0.0.1", site.port)))
                stalled.sendall(f"{head}Content-Length: 900000\r\n\r\nx".encode())
            wait_for(lambda: "still on their way" in ann.upload(bytes((1 << 20) + 1)).text)
        wait_for(lambda: ann.upload(bytes((1 << 20) + 1)).status == 413)

        with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("bot.py", good_bot())
            archive.writestr("zeros", bytes(20 << 20))
        site.configure(QUICK + "stored_mb: 10\n")
        failure = ann.upload_and_wait(bomb.getvalue(), "bot.zip")["check"]["failure"]
        assert "limit of 10 MB in all" in failure["problem"]
        statuses = [ann.upload("").status for _ in range(60)]
        assert (statuses[0], statuses[-1]) == (400, 429)


@pytest.mark.slow
def test_withdrawing_all_empties_the_ladder_and_an_import_belongs_to_the_person_of_its_name():
    write("class/Ann/bot.py", good_bot("imported", "print('imported')"))
    write("cup/config.yaml", QUICK)
    cli("import", "class", "--to", "cup")
    with Site("cup") as site:
        ann, bob, organiser = (
            site.guest("ann"),
            site.guest("Bob"),
            site.guest("Chief", organiser=True),
        )
        site.wait_for_games("Ann")
        assert "imported" in ann.get("/me/ladder/logs/1").text
        assert bob.get("/me/ladder/logs/1").status == 404
        for guest in (ann, bob):
            guest.upload_and_wait(good_bot("uploaded"))
        site.wait_for_games("Ann", "Bob")
        versions = [(r["bot"], r["version"]) for r in rows(site.ladder / "versions.csv")]
        assert versions[:3] == [("Ann", "1"), ("Ann", "2"), ("Bob", "1")]

        for number in (1, 2):
            assert organiser.post(f"/organiser/entrants/{number}/withdraw", sure=1).status == 303
        wait_for(lambda: not site.standings())
        assert "has withdrawn your entry" in bob.upload(good_bot()).json["error"]
        organiser.post("/organiser/entrants/2/readmit")
        wait_for(lambda: set(site.standings()) == {"Bob", "house-1", "house-2", "house-3"})
        statuses = [row["status"] for row in organiser.get("/organiser/class.csv").rows]
        assert statuses == ["withdrawn", "playing"]


@pytest.mark.slow
def test_a_mistake_in_the_config_is_shown_and_costs_no_upload():
    with Site("cup") as site:
        ann, organiser = site.guest("Ann"), site.guest("Chief", organiser=True)
        site.configure(QUICK + "dedline: 2999-01-01\n")
        assert ann.upload(good_bot()).status == 201
        assert "Did you mean deadline?" in organiser.get("/organiser").text
        wait_for(lambda: "An upload could not be checked" in site.log)
        site.configure(QUICK + "deadline: 2999-01-01\n")
        site.wait_for_games("Ann")
        assert 'class="failure"' not in organiser.get("/organiser").text
        site.configure(QUICK + "limits: {move_ms: 1}\n")
        assert "move_ms was 1000 and is now 1" in organiser.get("/organiser").text
        assert "<dd>1,000 " in ann.get("/rules").text
        ann.upload(good_bot("slower", "import time; time.sleep(0.002)"))
        wait_for(lambda: "could not be checked: Entrants have played under other" in site.log)
        wait_for(lambda: "The site is held up" in ann.get("/me").text)
        site.configure(QUICK)
        assert wait_for(lambda: ann.api("GET", "/uploads/2").json["check"])["ok"]


@pytest.mark.slow
def test_the_set_up_may_change_until_an_entrant_has_played_and_downtime_is_recorded():
    with Site("cup", QUICK + "baselines: [duck]\n") as site:
        site.wait_for_games("duck")
        assert "to measure entrants against: duck" in site.guest().get("/").text
        ann, organiser = site.guest("Ann"), site.guest("Chief", organiser=True)
        site.process.kill()
        site.configure(QUICK + "baselines: [duck]\nformat: gauntlet\n")
        site.start()
        ann.upload_and_wait(good_bot())
        wait_for(lambda: set(site.standings()) == {"Ann", "duck"})
        site.stop()
        site.configure(QUICK + "baselines: [duck]\nformat: gauntlet\ndeadline: 2020-01-01\n")
        site.start()
        cli("submit", write("owl.py", good_bot()), "--to", ann.link, code=2)
        record = " | ".join(row["what"] for row in organiser.get("/organiser/record.csv").rows)
    order = "started.*had been cut off.*started.*was stopped.*started.*refused an upload: The dead"
    assert re.search(order, record)


@pytest.mark.slow
def test_an_upload_whose_check_keeps_dying_fails_and_can_be_checked_again():
    with Site("cup") as site:
        ann, organiser = site.guest("Ann"), site.guest("Chief", organiser=True)
        ann.upload(good_bot())

        def kill_check_and_get_result():
            if check := site.children().get("check 1"):
                with suppress(psutil.Error):
                    check.kill()
            return ann.api("GET", "/uploads/1").json["check"]

        assert wait_for(kill_check_and_get_result)["failure"]["step"] == "the check itself"
        assert organiser.post("/organiser/entrants/1/uploads/1/again").status == 303
        site.wait_for_games("Ann")


@pytest.mark.slow
def test_an_anonymous_site_names_nobody_but_to_themselves():
    with Site("cup", QUICK + "report: anonymous\n") as site:
        ann, bob = site.guest("Annabel"), site.guest("Roberto")
        for guest in (ann, bob):
            guest.upload_and_wait(good_bot(guest.secret))
        site.wait_for_games()
        aliases = [name for name in site.standings() if "house" not in name]
        paths = ["/", "/replays", "/standings.csv", "/ladder/report", "/ladder/games/13"]
        paths += [f"/ladder/bot?name={alias.replace(' ', '+')}" for alias in aliases]
        responses = [Guest(site).get(path) for path in paths]
        assert len(aliases) == 2 and {answer.status for answer in responses} == {200}
        assert not any(name in each.text for each in responses for name in ("Annabel", "Roberto"))
        for path in ("/me", "/me/ladder/games/13"):
            text = bob.get(path).text
            assert "Roberto" in text and "Annabel" not in text


@pytest.mark.slow
def test_a_stored_competition_is_served_whole():
    unpack("site-1", Path("cup"))
    links = {row["name"]: row["link"] for row in rows("cup/links.csv")}
    with Site("cup", config=None) as site:
        ann, organiser = Guest(site, links["Ann"]), Guest(site, links["Chief"])
        assert "ZeroDivisionError" in ann.get("/me/uploads/1").text
        assert "withdrew the entry" in organiser.get("/organiser/record.csv").text
        wait_for(lambda: "Ann" in site.standings("/final/standings.csv"))
        assert "Ann" in site.standings("/ladder/standings.csv")
    assert "CSV files all agree" in cli("verify", site.ladder).stdout


@pytest.mark.slow
def test_a_final_is_of_entrants_and_baselines_and_can_be_made_anonymous_afterwards():
    config = QUICK.replace("[entries/*]", "[entries/*, heuristic, moon]\nbaselines: [duck]")
    with Site("cup", config) as site:
        organiser = site.guest("Chief", organiser=True)
        for name in ("Annabel", "Roberto"):
            site.guest(name).upload(good_bot(name))
        site.link("Lazy")
        assert organiser.post("/organiser/final", top="", games="").status == 303
        organiser.wait_for_the_final()
        wait_for(lambda: set(site.standings()) == {"Annabel", "Roberto", "duck", "house-1"})
        sheet = {row["name"]: row for row in organiser.get("/organiser/class.csv").rows}
        assert (sheet["Lazy"]["status"], sheet["Lazy"]["final_rank"]) == ("no upload", "")
        for row in rows("cup/results/cup-final/entrants.csv"):
            own = sheet[row["bot"]]
            assert [own[key] for key in ("final_rank", "final_score", "vs_duck", "hash")] == [
                row[key] for key in ("rank", "score", "vs_duck", "hash")
            ]
            assert own["counted_upload"] == own["last_upload"] != ""
        site.configure(f"{config}report: anonymous\n")
        paths = [f"/{p}{page}" for p in ("ladder", "final") for page in ("", "/report", "/games/1")]

        def all_answer_with_no_name():
            responses = [Guest(site).get(path) for path in paths]
            assert not any(
                name in each.text for each in responses for name in ("Annabel", "Roberto")
            )
            return {each.status for each in responses} == {200}

        wait_for(all_answer_with_no_name)


@pytest.mark.slow
@needs("cc")
def test_a_compiled_bot_reaches_the_ladder_with_landlock_alone(home, tmp_path_factory):
    runtime_of("landlock", tmp_path_factory)
    path = without_bubblewrap(home / "bin")["PATH"]
    with Site("cup", command=["env", f"PATH={path}", *ARENA]) as site:
        ann = site.guest("Ann")
        assert ann.upload_and_wait(ann.get("/starters/c.zip").body, "mybot-c.zip")["check"]["ok"]
        site.wait_for_games("Ann")
        assert "Sandbox: Landlock" in site.log and site.standings()["Ann"]["forfeits"] == "0"


@pytest.mark.slow
def test_grades_and_withdrawals_find_an_entrant_under_any_earlier_name():
    write("cup/entries/x.py", good_bot("x"))
    write("cup/entries/ann.py", good_bot("dropped in"))
    with Site("cup", QUICK + "baselines: [duck]\n") as site:
        ann, organiser = site.guest("Ann"), site.guest("Chief", organiser=True)
        site.link("Cy")
        cli("roster", "cup", "--merge", "Cy", "x")
        site.configure(QUICK.replace("*]", "*, {path: entries/x.py, name: Cy}]\nbaselines: [duck]"))
        Path("cup/entries/ann.py").unlink()
        wait_for(lambda: "Cy" in site.standings() and "ann" not in site.standings())
        cli("roster", "cup", "--withdraw", "Cy")
        digest = ann.upload_and_wait(good_bot("uploaded"))["check"]["hash"]
        wait_for(lambda: "Ann" in site.standings() and "Cy" not in site.standings())
        site.wait_for_games("Ann")
        own = organiser.get("/organiser/class.csv").rows[0]
        assert (own["status"], own["hash"]) == ("playing", digest)
        assert own["ladder_score"] == site.standings()["Ann"]["score"]
