"""Render report.html, a review's page and a single game's page, each as one self-contained file."""

import base64
import functools
import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from arena import __version__
from arena.common import guards
from arena.common.text import count, join_words, printable
from arena.hearts.rules import Rules
from arena.hearts.shuffle import commitment
from arena.report import formatting, stage_history
from arena.report.html import highlights, plots, replay_data
from arena.report.html.axis import Axis
from arena.report.html.highlights import Highlight
from arena.report.profiles import Profile
from arena.report.public_view import PublicRun
from arena.report.review import costs
from arena.report.review.costs import Review
from arena.report.review.findings import Finding
from arena.report.verdict import Verdict
from arena.stats.analysis import Analysis
from arena.stats.outcomes import metric_range
from arena.store.game_pack import GamePack, PackedGame
from arena.store.run_database import RunStore

_TEMPLATES = Path(__file__).with_name("templates")


def render_run(
    template: str,
    store: RunStore | PublicRun,
    analysis: Analysis,
    profiles: list[Profile],
    verdict: Verdict,
    context: dict[str, Any],
    games: Sequence[Highlight] = (),
) -> str:
    """Render a run's report.html. The page embeds these `games` before the usual highlights."""
    plan, anonymous = analysis.plan, analysis.plan.report == "anonymous"
    chosen = highlights.choose(store, [*games, *highlights.find_highlights(analysis)])
    # An anonymous page numbers anchors by position, since bot indices are in real-name order.
    anchors = {each.number: n if anonymous else each.number for n, each in enumerate(profiles)}
    seed = plan.stages[0].seed
    common = standings_context(analysis, profiles, verdict) | {
        "by_index": {each.number: each for each in profiles},
        "time_axis": Axis.for_times(plan.limits.move_ms),
        "anchors": anchors,
        "bot_link": lambda each: f"#bot-{anchors[each.number]}",
        "game_link": lambda number: "" if number in chosen.reasons else None,
        "commitment": commitment(seed),
        "seed": seed if analysis.complete and not anonymous else None,
        "embedded": chosen.reasons,
        "abridged": join_words(chosen.abridged),
        "shows_ranks": False,
        "stages": stage_history.summarise_stages(plan, store.stored_mask()),
    }
    return _render(template, chosen.data, common | context)


def standings_context(
    analysis: Analysis, profiles: list[Profile], verdict: Verdict
) -> dict[str, Any]:
    """Return the context for the standings and bot sections, without `bot_link` or `game_link`."""
    plan = analysis.plan
    bounds = analysis.standings[[f"{plan.rank_by}_low", f"{plan.rank_by}_high"]].to_numpy().ravel()
    ends = metric_range(stage_history.metric(plan), plan.rules)
    return {
        "plan": plan,
        "analysis": analysis,
        "verdict": verdict.summary,
        "cautions": verdict.cautions,
        "profiles": profiles,
        "entrants": profiles[: plan.entrants],
        "metric": plan.rank_by,
        "scores": Axis.around(bounds, plots.axis_style(plan.rank_by)),
        "version_axis": Axis(min(ends), max(ends), ()),
        "anonymous": plan.report == "anonymous",
        "faults_shown": highlights.FAULTS_LISTED,
        "games_due": 0,
    }


def render_game(pack: GamePack, game: PackedGame, deal: int = 1) -> str:
    return _render("game.html", [], {"name": pack.name} | viewer_context(game, pack.rules, deal))


def render_review(result: Review, pack: GamePack, costliest: Sequence[Finding]) -> str:
    marks = [(each.decision["game"], replay_data.mark(each, pack.rules)) for each in costliest]
    embedded: dict[int, dict[tuple[int, int], list[str]]] = {}
    for number, mark in marks:
        reason = f"{mark['where']}, {mark['habit']}"
        embedded.setdefault(number, {})[mark["deal"], mark["step"]] = [reason]
    in_order = sorted(marks, key=lambda each: (each[1]["deal"], each[1]["step"]))
    games = [
        replay_data.game_data(game, pack.rules)
        | {"marks": [m for n, m in in_order if n == game.id]}
        for game in pack.games
        if game.id in embedded
    ]
    columns = ["low", "high", "cost_per_game"]
    extents = [x for table in (result.kinds, result.habits) for x in table[columns].to_numpy().flat]
    context = {
        "name": pack.name,
        "review": result,
        "marks": marks,
        "embedded": embedded,
        "own_seats": {number: mark["seat"] for number, mark in marks},
        "axis": Axis.around([0, *extents]),
        "costs": costs,
        "rules_note": formatting.describe_house_rules(pack.rules),
    }
    return _render("review.html", list(map(highlights.as_json, games)), context)


def viewer_context(game: PackedGame, rules: Rules, deal: int = 1) -> dict[str, Any]:
    """Return the template context for showing one game."""
    data = _replay_data([highlights.as_json(replay_data.game_data(game, rules))])
    embedded: dict[int, Any] = {game.id: {(deal, 0): []}}
    return {"game": game, "rules": rules, "embedded": embedded, "replay_data": data}


@functools.cache
def environment(*more_templates: Path) -> jinja2.Environment:
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_TEMPLATES, *more_templates]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Skip constant folding, which costs more at compile time than it saves in rendering.
        optimized=False,
    )
    env.globals |= {
        "formatting": formatting,
        "stage_history": stage_history,
        "count": count,
        "printable": printable,
        "guard_descriptions": guards.DESCRIPTIONS,
        "command": shlex.join,
        "standard_rules": Rules()._asdict(),
        "step_of_fault": replay_data.step_of_fault,
        "version": __version__,
    }
    return env


def style() -> str:
    return _concatenate("page.css", "plots.css", "replay.css")


def script() -> str:
    return _concatenate("page.js", "replay.js")


def policy() -> str:
    """Return the content security policy of a self-contained page."""
    digest = base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
    inline = f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"default-src 'none'; img-src data:; {inline}"


def _render(template: str, games: list[str], context: dict[str, Any]) -> str:
    assets = {"style": Markup(style()), "script": Markup(script()), "policy": Markup(policy())}
    assets["replay_data"] = _replay_data(games)
    return environment().get_template(template).render(assets | context)


def _replay_data(games: list[str]) -> Markup:
    cards = highlights.as_json(replay_data.CARD_OF_LETTER)
    return Markup(f'{{"cards":{cards},"games":[{",".join(games)}]}}')


def _concatenate(*names: str) -> str:
    return "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)
