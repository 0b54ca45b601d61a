"""Serve the routes that are open to everyone, and sign people in and out."""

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
from arena.services.results_snapshot import Part, bot_url, report_path
from arena.stats.standings import POINTS_COLUMNS
from arena.store import game_pack
from arena.store.run_database import is_run
from arena.web.access import NO_SUCH_LINK, PART, Access, Routes
from arena.web.request_context import TEMPLATES, RequestContext, download, redirect

STANDINGS_HEADER = (
    "rank,bot,games,score,score_low,score_high,rank_low,rank_high,rating,win_rate,win_rate_low,"
    "win_rate_high,mean_place,points_per_deal,forfeits"
)
_PURPOSE_HEADERS = ("Sec-Purpose", "Purpose")
BLUEPRINTS = public, members = Routes("public", Access.ANYONE), Routes("members", Access.MEMBER)


def _front_page_part(context: RequestContext) -> Part:
    return "final" if context.snapshot("final") or context.why_hidden("final") else "ladder"


@public.get("/")
@public.get(f"/{PART}")
def standings_page(context: RequestContext, part: Part | None = None) -> flask.Response:
    part = part or _front_page_part(context)
    if part == "final" and not context.final:
        flask.abort(404, "There is no final.")
    earlier = [each for each in context.db.finals() if each.state == "set aside"]
    set_aside = sum(is_run(context.db.run_folder(each)) for each in earlier)
    person = context.person
    own = context.results_of(person, part) if person and not person.organiser else None
    return context.render("standings-page.html", part=part, own=own, set_aside=set_aside)


@public.get("/standings.csv")
@public.get(f"/{PART}/standings.csv")
def standings_csv(context: RequestContext, part: Part | None = None) -> flask.Response:
    snapshot = context.snapshot_or_503(part or _front_page_part(context))
    header = ",".join([STANDINGS_HEADER, *POINTS_COLUMNS * (context.config.rank_by == "points")])
    text = snapshot.standings_csv if snapshot else header + "\n"
    return download(text, "text/csv", "standings.csv")


@public.get(f"/{PART}/bot")
def bot_page(context: RequestContext, part: Part) -> flask.Response:
    snapshot, name = context.snapshot_or_503(part), flask.request.args.get("name", "")
    if not snapshot or name not in snapshot.bots_html:
        flask.abort(404, f"No bot of that name is in the {part}.")
    return context.render("bot-page.html", name=name, content=snapshot.bots_html[name])


@public.get(f"/{PART}/highlight.css")
def highlight(context: RequestContext, part: Part) -> flask.Response:
    """Style one bot's row, so that all readers can share one rendered table of standings."""
    url = bot_url(part, flask.request.args.get("name", ""))
    rule = f'#standings tr:has([href="{url}"]) > * {{ background: var(--good); }}\n'
    return flask.Response(rule, mimetype="text/css")


@public.get("/replays")
def replays(context: RequestContext) -> flask.Response:
    return context.render("replays.html")


@public.get(f"/{PART}/games/<int:number>")
def game(context: RequestContext, part: Part, number: int) -> flask.Response:
    with context.open_run(part) as store:
        run = PublicRun(store)
        try:
            played = game_pack.pack_game(run.plan, run.game(min(number, 2**31)))
        except InputError:
            flask.abort(404, "That game has not been played.")
        return context.render_replay(store, played)


@public.get(f"/{PART}/report")
def report(context: RequestContext, part: Part) -> flask.Response:
    snapshot = context.snapshot_or_503(part)
    path = report_path(context.db.competition, context.run_folder(part))
    if not (snapshot and path.exists()):
        flask.abort(404, "The report comes with the first games.")
    policy = {"Content-Security-Policy": f"{page.policy()}; frame-ancestors 'none'"}
    return flask.Response(path.read_bytes(), headers=policy)


@public.get("/rules")
def rules_page(context: RequestContext) -> flask.Response:
    return context.render("rules.html", languages=LANGUAGES, uploads=uploads)


@public.get("/manual/<any(sdk, simulator, protocol):topic>")
def manual(context: RequestContext, topic: str) -> flask.Response:
    # A wheel carries the pages in the package; an editable install finds them in the checkout.
    packaged = Path(__file__).resolve().with_name("manual")
    folder = packaged if packaged.is_dir() else packaged.parents[2] / "docs"
    return flask.Response((folder / f"{topic}.md").read_bytes(), mimetype="text/plain")


@public.get("/rules.yaml")
def rules_yaml(context: RequestContext) -> flask.Response:
    """Serve the rules and limits as a file for `arena check --config`."""
    conditions = context.config.execution.conditions
    settings = {"rules": conditions.rules._asdict(), "limits": conditions.limits._asdict()}
    return download(yaml.safe_dump(settings, sort_keys=False), "application/yaml", "rules.yaml")


@public.get("/starters/<name>.zip")
def starter(context: RequestContext, name: str) -> flask.Response:
    language = next((each for each in LANGUAGES if each.name == name), None)
    if language is None:
        flask.abort(404, "There is no starter in that language.")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, text in starters.render_files(language, "mybot", "").items():
            archive.writestr(f"mybot/{path}", text)
    return download(buffer.getvalue(), "application/zip", f"mybot-{language.name}.zip")


@public.get("/site.<any(css, js):suffix>")
def style_or_script(context: RequestContext, suffix: str) -> flask.Response:
    """Serve the report's style or script, followed by what the site adds to it."""

    def build() -> str:
        base = page.style() if suffix == "css" else page.script()
        return f"{base}\n{(TEMPLATES / f'site.{suffix}').read_text(encoding='utf-8')}"

    mimetype = "text/css" if suffix == "css" else "text/javascript"
    return flask.Response(context.state.cache.get(suffix, None, build), mimetype=mimetype)


@public.get(f"{invitations.JOIN}<secret>")
def sign_in(context: RequestContext, secret: str) -> flask.Response:
    """Set the cookie and redirect, so that the secret stays in no page and no address bar."""
    if not (person := invitations.find_by_link(context.db, secret)):
        flask.abort(403, NO_SUCH_LINK)
    if flask.request.method == "HEAD":
        return flask.Response(status=204)
    if any("prefetch" in flask.request.headers.get(name, "") for name in _PURPOSE_HEADERS):
        # A browser discards a prefetch that fails, and asks again if the link is really opened.
        flask.abort(403, "A personal link can't be fetched ahead of time. Open it again.")
    context.state.apply_rate_limit(person)
    session = context.state.sign_ins.offer(secret)
    response = redirect("/organiser" if person.organiser else "/me")
    # Forging this header is harmless: it only sets the cookie's Secure flag.
    proxied = flask.request.headers.get("X-Forwarded-Proto") == "https"
    secure = proxied or person.address.startswith("https:")
    response.set_cookie(
        context.state.cookie_name, session, invitations.SESSION_S,
        secure=secure, httponly=True, samesite="Lax",
    )  # fmt: skip
    return response


@members.post("/leave")
def sign_out(context: RequestContext) -> flask.Response:
    invitations.end_session(context.db, context.session)
    response = redirect("/")
    response.delete_cookie(context.state.cookie_name)
    return response
