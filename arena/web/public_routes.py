"""The routes for everyone, and the way in and out for those with a link."""

import io
import zipfile
from pathlib import Path

import flask
import yaml

from arena.common.errors import InputError
from arena.competition import invitations, uploads
from arena.devtools import starters
from arena.entries.languages import LANGUAGES
from arena.report.html import page
from arena.report.public_view import PublicRun
from arena.services import snapshot
from arena.services.snapshot import Part
from arena.stats.standings import POINTS_COLUMNS
from arena.store import game_pack
from arena.store.database import is_run
from arena.web import rendering
from arena.web.access import NO_SUCH_LINK, PART, Access, Routes
from arena.web.request_context import Visit, download, see
from arena.web.upload_status import sheet_of

NO_STANDINGS = (
    "rank,bot,games,score,score_low,score_high,rank_low,rank_high,rating,win_rate,win_rate_low,"
    "win_rate_high,mean_place,points_per_deal,forfeits"
)
_PURPOSE_HEADERS = ("Sec-Purpose", "Purpose")
routes = Routes()


def _in_front(visit: Visit) -> Part:
    return "final" if visit.board("final") or visit.why_hidden("final") else "ladder"


@routes.get("/", Access.ANYONE)
@routes.get(f"/{PART}", Access.ANYONE)
def table(visit: Visit, part: Part | None = None) -> flask.Response:
    part = part or _in_front(visit)
    visit.run(part)
    earlier = [each for each in visit.desk.finals() if each.state == "set aside"]
    set_aside = sum(is_run(visit.desk.run(each)) for each in earlier)
    sheet = visit.person and not visit.person.organiser and sheet_of(visit, visit.person, part)
    drawn = visit.board(part)
    return visit.page(
        "table.html", part=part, board=drawn, sheet=sheet or None, set_aside=set_aside
    )


@routes.get("/standings.csv", Access.ANYONE)
@routes.get(f"/{PART}/standings.csv", Access.ANYONE)
def standings(visit: Visit, part: Part | None = None) -> flask.Response:
    part = part or _in_front(visit)
    visit.require_shown(part)
    drawn = visit.board(part)
    header = ",".join([NO_STANDINGS, *POINTS_COLUMNS * (visit.config.rank_by == "points")])
    return download(drawn.standings if drawn else header + "\n", "text/csv", "standings.csv")


@routes.get(f"/{PART}/bot", Access.ANYONE)
def bot(visit: Visit, part: Part) -> flask.Response:
    visit.require_shown(part)
    drawn, name = visit.board(part), flask.request.args.get("name", "")
    if not drawn or name not in drawn.bots:
        flask.abort(404, f"No bot of that name is in the {part}.")
    return visit.page("bot-page.html", name=name, content=drawn.bots[name])


@routes.get("/replays", Access.ANYONE)
def replays(visit: Visit) -> flask.Response:
    boards = list(filter(None, [visit.board("final"), visit.board("ladder")]))
    return visit.page("replays.html", boards=boards)


@routes.get(f"/{PART}/games/<int:number>", Access.ANYONE)
def game(visit: Visit, part: Part, number: int) -> flask.Response:
    with visit.store(part) as store:
        public = PublicRun(store)
        try:
            played = game_pack.played(public.plan, public.game(min(number, 2**31)))
        except InputError:
            flask.abort(404, "That game has not been played.")
        return visit.replay(store, played)


@routes.get(f"/{PART}/report", Access.ANYONE)
def report(visit: Visit, part: Part) -> flask.Response:
    visit.require_shown(part)
    path = snapshot.report_of(visit.desk.competition, visit.run(part))
    if not (visit.board(part) and path.exists()):
        flask.abort(404, "The report comes with the first games.")
    policy = {"Content-Security-Policy": f"{page.policy()}; frame-ancestors 'none'"}
    return flask.Response(path.read_bytes(), headers=policy)


@routes.get("/rules", Access.ANYONE)
def rules(visit: Visit) -> flask.Response:
    return visit.page("rules.html", languages=LANGUAGES, uploads=uploads)


@routes.get("/manual/<any(sdk, protocol):topic>", Access.ANYONE)
def manual(visit: Visit, topic: str) -> flask.Response:
    # A wheel carries them in the package; an editable install finds them in the checkout.
    here = Path(__file__).resolve()
    folder = (
        here.with_name("manual") if here.with_name("manual").is_dir() else here.parents[2] / "docs"
    )
    return flask.Response((folder / f"{topic}.md").read_bytes(), mimetype="text/plain")


@routes.get("/rules.yaml", Access.ANYONE)
def conditions(visit: Visit) -> flask.Response:
    """For `arena check --config`."""
    rules, limits = (
        visit.config.execution.conditions.rules,
        visit.config.execution.conditions.limits,
    )
    given = {"rules": rules._asdict(), "limits": limits._asdict()}
    return download(yaml.safe_dump(given, sort_keys=False), "application/yaml", "rules.yaml")


@routes.get("/starters/<name>.zip", Access.ANYONE)
def starter(visit: Visit, name: str) -> flask.Response:
    language = next((each for each in LANGUAGES if each.name == name), None)
    if language is None:
        flask.abort(404, "There is no starter in that language.")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, text in starters.render_files(language, "mybot", "").items():
            archive.writestr(f"mybot/{path}", text)
    return download(buffer.getvalue(), "application/zip", f"mybot-{language.name}.zip")


@routes.get("/site.css", Access.ANYONE)
def style(visit: Visit) -> flask.Response:
    return flask.Response(rendering.style(), mimetype="text/css")


@routes.get("/site.js", Access.ANYONE)
def script(visit: Visit) -> flask.Response:
    return flask.Response(rendering.script(), mimetype="text/javascript")


@routes.get(f"{invitations.JOIN}<secret>", Access.ANYONE)
def join(visit: Visit, secret: str) -> flask.Response:
    """It leads on at once, so that the secret stays in no page and no address bar."""
    if not (person := invitations.holder_of_link(visit.desk, secret)):
        flask.abort(403, NO_SUCH_LINK)
    if flask.request.method == "HEAD":
        return flask.Response(status=204)
    if any("prefetch" in flask.request.headers.get(name, "") for name in _PURPOSE_HEADERS):
        # A browser discards a prefetch that fails, and asks again if the link is really opened.
        flask.abort(403, "A personal link can't be fetched ahead of time. Open it again.")
    visit.count_act(person)
    session = visit.grounds.sign_ins.offer(secret)
    response = see("/organiser" if person.organiser else "/me")
    # Anybody can send that header, and gets a stricter cookie for it.
    proxied = flask.request.headers.get("X-Forwarded-Proto") == "https"
    secure = proxied or person.address.startswith("https:")
    response.set_cookie(
        visit.grounds.cookie, session, invitations.SESSION_S,
        secure=secure, httponly=True, samesite="Lax",
    )  # fmt: skip
    return response


@routes.post("/leave", Access.MEMBER)
def leave(visit: Visit) -> flask.Response:
    invitations.end_session(visit.desk, visit.session)
    response = see("/")
    response.delete_cookie(visit.grounds.cookie)
    return response
