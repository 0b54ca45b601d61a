"""Requests every route of a real site as everybody who should get nothing private from it."""

import io
import re
import sqlite3
import zipfile
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import flask
import pytest
from helpers import edit_store, wait_for, write
from sites import IS_BEING_CHECKED, QUICK, Guest, Site, good_bot

from arena.competition.site_setup import CompetitionFolder
from arena.config import loading
from arena.store.run_database import RunStore
from arena.web import app
from arena.web.app_state import AppState

# Written out here, and not taken from the code: a new route fails until somebody has decided.
PART = "<any(ladder, final):part>"
PERSON = "/organiser/entrants/<int:entrant>"
RULES = {
    "anyone": f"""GET /|GET /{PART}|GET /standings.csv|GET /{PART}/standings.csv|GET /{PART}/bot
        |GET /replays|GET /{PART}/games/<int:number>|GET /{PART}/report|GET /rules|GET /rules.yaml
        |GET /starters/<name>.zip|GET /site.<any(css, js):suffix>|GET /{PART}/highlight.css
        |GET /manual/<any(sdk, simulator, protocol):topic>|GET /join/<secret>""",
    "member": "POST /leave",
    "entrant": f"""GET /me|POST /me/uploads|GET /me/uploads/<int:number>
        |GET /me/{PART}/games/<int:number>|GET /me/{PART}/logs/<int:version>
        |GET /me/{PART}/feedback.zip""",
    "program": "GET /api/me|POST /api/uploads|GET /api/uploads/<int:number>",
    "organiser": f"""GET /organiser|GET {PERSON}|GET {PERSON}/uploads/<int:number>
        |POST {PERSON}/withdraw|POST {PERSON}/readmit|POST {PERSON}/extend
        |POST {PERSON}/uploads/<int:number>/again|POST /organiser/final|POST /organiser/final/aside
        |GET /organiser/record|GET /organiser/record.csv|GET /organiser/class.csv
        |POST /organiser/grades|GET /organiser/grades/<name>
        |GET {PERSON}/{PART}/games/<int:number>|GET {PERSON}/{PART}/logs/<int:version>
        |GET {PERSON}/{PART}/feedback.zip|GET /organiser/{PART}/<name>.csv""",
}
RULE_OF = {route.strip(): who for who, routes in RULES.items() for route in routes.split("|")}
HOSTILE = "<img src=x onerror=alert(1)>&"
ANN = f"Ann {HOSTILE}"
ANNS_BOT = good_bot(
    "ANNS-CODE",
    f"print('ANNS-OUTPUT {HOSTILE}'); self.note = 'ANNS-NOTE {HOSTILE}'; "
    f"assert view.deal < 2 or {IS_BEING_CHECKED}, 'ANNS-' + 'FORFEIT {HOSTILE}'",
)
PRIVATE = ["ANNS-CODE", "ANNS-OUTPUT", "ANNS-NOTE", "ANNS-FORFEIT", "ANNS-FAILURE", "ANNS-FILE"]


@pytest.fixture(scope="module")
def cup(tmp_path_factory, sandboxed):
    """Serve a site after its final.

    The last game of both runs is deleted, so that their seeds are still in use.
    """
    site = Site(tmp_path_factory.mktemp("site") / "cup", QUICK + "report: full\n")
    with site:
        ann, bob, organiser = (
            site.guest(ANN),
            site.guest("Bob"),
            site.guest("Chief", organiser=True),
        )
        ann.upload_and_wait(good_bot(before=f"exit('ANNS-' + 'FAILURE {HOSTILE}')"), "ANNS-FILE.py")
        ann.upload_and_wait(ANNS_BOT)
        site.wait_for_games(ANN)
        bob.upload_and_wait(good_bot("bob"))
        site.wait_for_games("Bob")
        assert organiser.post("/organiser/final", top=2, games=12).status == 303
        organiser.wait_for_the_final()
    seeds = []
    for run in (site.ladder, site.ladder.with_name("cup-final")):
        edit_store(run, "DELETE FROM games WHERE id = (SELECT max(id) FROM games)")
        with RunStore(run) as store:
            seeds += [store.plan.stages[-1].seed, *(each.secret for each in store.plan.stages[1:])]
    for path in site.folder.glob("site/work/*.*"):
        path.unlink()
    with site:
        renewed = ann
        ann = Guest(site, site.link(ANN, renew=True))
        wait_for(lambda: all(ann.get(f"/{p}/report").status == 200 for p in ("ladder", "final")))
        people = {"ann": ann, "bob": bob, "organiser": organiser, "renewed": renewed}
        yield SimpleNamespace(site=site, seeds=seeds, nobody=Guest(site), **people)


def paths_of(route):
    """Return the route's paths, with every value that leads to something of Ann's."""
    path = route.partition(" ")[2]
    names = ["python"] if "starters" in path else ["faults", "entrants", "../../site/site"]
    values = {
        PART: ["ladder", "final"],
        "<int:number>": ["1", "2", "3", "13", "9" * 30],
        "<int:entrant>": ["1", "2", "3", "13", "9" * 30],
        "<any(css, js):suffix>": ["css", "js"],
        "<int:version>": ["1"],
        "<name>": names,
        "<any(sdk, simulator, protocol):topic>": ["sdk", "protocol"],
        "<secret>": ["0" * 40],
    }
    paths = [path + "?name=Ann+%3Cimg+src%3Dx+onerror%3Dalert%281%29%3E%26" * ("/bot" in path)]
    for mark, options in values.items():
        paths = [each.replace(mark, option) for each in paths for option in options]
    return sorted(set(paths))


def text_of(response):
    if response.headers["Content-Type"] != "application/zip":
        return response.text
    archive = zipfile.ZipFile(io.BytesIO(response.body))
    return "".join(archive.read(name).decode("latin-1") for name in archive.namelist())


def request_route(guest, route):
    """Request each path of the route with the guest's cookie, form token and link."""
    for path in paths_of(route):
        headers = {"Authorization": f"Bearer {getattr(guest, 'secret', '')}"}
        form = f"token={getattr(guest, 'token', '')}&sure=1&top=2&games=12&until=2999-01-01"
        if route.startswith("POST"):
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        method = route.partition(" ")[0]
        yield path, guest.ask(method, path, form if method == "POST" else None, headers)


def database_rows(site):
    with closing(sqlite3.connect(site.folder / "site/site.sqlite")) as database:
        tables = ("people", "uploads", "finals", "sessions")
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def test_every_route_has_a_rule_and_one_without_serves_nobody(cup):
    site = app.create_app(AppState(CompetitionFolder(cup.site.folder)))
    assert {
        f"{method} {rule}": site.blueprints[rule.endpoint.partition(".")[0]].access.name.lower()
        for rule in site.url_map.iter_rules()
        for method in rule.methods - {"HEAD"}
    } == RULE_OF
    plain = flask.Blueprint("plain", __name__)
    plain.add_url_rule("/plain", "plain", lambda context: "private")
    site.register_blueprint(plain)
    site.add_url_rule("/forgotten", view_func=lambda context: "private")
    assert [site.test_client().get(p).status_code for p in ("/forgotten", "/plain")] == [404, 404]


def test_an_entrants_section_links_to_the_routes_of_whoever_reads_it(cup):
    own, organisers = cup.ann.get("/me").text, cup.organiser.get("/organiser/entrants/1").text
    for path in ("ladder/logs/1", "final/feedback.zip", "ladder/games/"):
        assert f'href="/me/{path}' in own and f'href="/organiser/entrants/1/{path}' in organisers
    assert 'href="/me/' not in organisers


def test_an_entrants_rank_and_score_are_separate_sentences(cup):
    assert re.search(r"Rank <b>\d</b> of [^.]+\.\s+Score a game", cup.ann.get("/me").text)


def test_the_standings_highlight_only_the_readers_own_bot(cup):
    page = cup.ann.get("/ladder").text
    (style,) = re.findall(r'href="(/ladder/highlight.css[^"]*)"', page)
    (link,) = re.findall(r'href="[^"]*"', cup.ann.get(style).text)
    assert page.count(link) == 1 and "name=Ann" in link
    assert "highlight.css" not in cup.nobody.get("/ladder").text


def test_the_class_list_shares_its_cells_with_the_runs_table_of_people(cup):
    listed = {row["name"]: row for row in cup.organiser.get("/organiser/class.csv").rows}["Bob"]
    (row,) = (
        r for r in cup.organiser.get("/organiser/ladder/entrants.csv").rows if r["bot"] == "Bob"
    )
    for key in ("hash", "author", "id", "reason"):
        assert listed[key] == row[key]
    assert listed["author"] == "Bob" and listed["counted_upload"] == listed["last_upload"] != ""


@pytest.mark.parametrize("who", ["nobody", "renewed", "bob"])
def test_no_route_gives_or_changes_anything_private(cup, who):
    before, guest = database_rows(cup.site), getattr(cup, who)
    allowed = {"anyone", "entrant", "program"} if who == "bob" else {"anyone"}
    secrets = [*PRIVATE, *cup.seeds, cup.ann.secret, cup.organiser.secret, str(cup.site.folder)]
    for route, rule in RULE_OF.items():
        for path, response in (
            () if (who, rule) == ("bob", "member") else request_route(guest, route)
        ):
            text = text_of(response)
            assert [secret for secret in secrets if secret in text] == [], path
            assert response.status in ((200, 400, 403, 404) if rule in allowed else (403, 404)), (
                path
            )
            assert rule in allowed or response.status == 403 or "../" in path, path
    assert database_rows(cup.site) == before


def test_the_owner_and_the_organiser_do_get_the_private_text(cup):
    for guest in (cup.ann, cup.organiser):
        reading = [route for route in RULE_OF if route.startswith("GET")]
        responses = [response for route in reading for _, response in request_route(guest, route)]
        text = "".join(map(text_of, responses))
        assert [each for each in PRIVATE[1:] if each not in text] == []
        assert [each for each in ("ANNS-CODE", *cup.seeds) if each in text] == []
        assert {response.status for response in responses} <= {200, 403, 404}
        for response in responses:
            assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
            assert response.headers["X-Content-Type-Options"] == "nosniff"
            if "text/html" in response.headers["Content-Type"]:
                assert "<img" not in response.text


def test_public_routes_answer_and_private_pages_are_not_cached(cup):
    for route in (route for route, rule in RULE_OF.items() if rule == "anyone"):
        statuses = {response.status for _, response in request_route(cup.nobody, route)}
        assert (403 if "join" in route else 200) in statuses, route
    for path in ("/me", "/me/ladder/logs/1", "/me/ladder/feedback.zip"):
        assert cup.ann.get(path).headers["Cache-Control"] == "no-store"
    tag = {"If-None-Match": cup.nobody.get("/").headers["ETag"]}
    assert cup.nobody.ask("GET", "/", None, tag).status == 304


def test_the_rules_that_an_entrant_downloads_are_the_competitions(cup, tmp_path):
    theirs = loading.load_execution(
        write(tmp_path / "rules.yaml", cup.nobody.get("/rules.yaml").body)
    )
    assert theirs.conditions == loading.load_execution(cup.site.folder / "config.yaml").conditions
    assert theirs.conditions.rules.target == 20


def test_a_form_from_elsewhere_does_nothing_and_a_cookie_opens_no_api(cup):
    before = database_rows(cup.site)
    for route in (route for route in RULE_OF if route.startswith("POST")):
        guest = cup.organiser if "organiser" in route else cup.ann
        for token in ("", cup.bob.token, "é"):
            assert guest.post(paths_of(route)[0], token=token, sure=1).status == 403, route
    assert cup.ann.get("/api/me").status == 403
    assert database_rows(cup.site) == before


def test_a_renewed_link_and_a_signed_out_session_stop_working(cup):
    assert cup.nobody.get(urlsplit(cup.renewed.link).path).status == 403
    second = Guest(cup.site, cup.bob.link)
    assert second.post("/leave").status == 303
    assert (second.get("/me").status, cup.bob.get("/me").status) == (403, 200)


def test_a_link_sets_a_safe_cookie_and_is_neither_stored_nor_logged(cup):
    response = cup.nobody.get(urlsplit(cup.bob.link).path)
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "Secure" not in cookie
    proxied = cup.nobody.ask(
        "GET", urlsplit(cup.bob.link).path, None, {"X-Forwarded-Proto": "https"}
    )
    assert "Secure" in proxied.headers["Set-Cookie"]
    cup.nobody.ask("POST", urlsplit(cup.bob.link).path, "x" * 100_000)
    secrets = [re.search("=(\\w+)", cookie)[1]]
    secrets += [each.secret for each in (cup.ann, cup.bob, cup.organiser, cup.renewed)]
    files = [path for path in cup.site.folder.parent.rglob("*") if path.is_file()]
    assert {"site.sqlite", "cup.log"} <= {path.name for path in files}
    assert [p for p in files for secret in secrets if secret.encode() in p.read_bytes()] == []
    assert (cup.site.folder / "site").stat().st_mode & 0o077 == 0
