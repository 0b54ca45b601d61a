"""report.html, a review and a single game's page: one file each, with nothing to fetch."""

import base64
import functools
import hashlib
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from arena import __version__
from arena.common import guards
from arena.common.text import count, listing, printable
from arena.hearts.rules import Rules
from arena.hearts.shuffle import commitment
from arena.report import candidates, formatting, history, house_rules, verdict
from arena.report.html import highlights, plots, replay_data
from arena.report.html.axis import Axis
from arena.report.html.highlights import Highlights
from arena.report.profiles import Profile
from arena.report.public_view import PublicRun
from arena.report.review import costs
from arena.report.review.costs import Review
from arena.report.review.findings import Finding
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis
from arena.stats.comparison import METRICS
from arena.stats.outcomes import ends_of
from arena.stats.sequential import Estimate
from arena.store.database import RunStore
from arena.store.game_pack import GamePack, PackedGame

_TEMPLATES = Path(__file__).with_name("templates")


def tournament(store: RunStore | PublicRun, analysis: Analysis, everyone: list[Profile]) -> str:
    plan = analysis.plan
    context = {
        "settling": plots.settling(analysis),
        "head_to_head": plots.head_to_head(analysis),
        "gaps": plots.paired_gaps(analysis) if plan.field and plan.entrants > 1 else None,
        "shows_ranks": True,
        "stages": list(history.chapters(plan, store.stored())),
    }
    chosen = highlights.choose(store, highlights.of_any_run(analysis))
    return _render("tournament.html", chosen.data, _common(analysis, everyone, chosen) | context)


def comparison(store: RunStore, analysis: PairedAnalysis, everyone: list[Profile]) -> str:
    pairing = analysis.pairing
    swings = list(highlights.swings(store, analysis))
    context = {
        "pairing": pairing,
        "differences": _with_axes(pairing.estimate),
        "narrowing": plots.narrowing(pairing, analysis.plan.games_per_block),
        "shows_ranks": False,
        "swings": swings,
    }
    chosen = highlights.choose(store, [*swings, *highlights.of_any_run(analysis)])
    return _render("comparison.html", chosen.data, _common(analysis, everyone, chosen) | context)


def race(store: RunStore, analysis: RaceAnalysis, everyone: list[Profile]) -> str:
    plan, racing = analysis.plan, analysis.racing
    runners = racing.runners()
    reach = [runner.gap + side * runner.standard_error for runner in runners for side in (-1, 1)]
    reach.append(-racing.question.margin)
    gaps = Axis.around(reach, plots.axis_style(racing.question.metric, True))
    context = {
        "racing": racing,
        "runners": runners,
        "gaps": gaps,
        "differences": _with_axes(racing.gain),
        "dropouts": plots.dropouts(plan, racing, gaps),
        "effects": list(candidates.effects(plan, racing)),
        "shows_ranks": False,
    }
    chosen = highlights.choose(store, highlights.of_any_run(analysis))
    return _render("race.html", chosen.data, _common(analysis, everyone, chosen) | context)


def _with_axes(estimate: Callable[[str], Estimate | None]) -> list[tuple[str, Estimate, Axis]]:
    """For each metric that has an estimate, with zero in the middle."""
    found = [(metric, each) for metric in METRICS if (each := estimate(metric))]
    reaches = [1.1 * max(-each.low, each.high) for _, each in found]
    return [(*each, Axis(-reach, reach, ())) for each, reach in zip(found, reaches, strict=True)]


def for_parts(analysis: Analysis, everyone: list[Profile]) -> dict[str, Any]:
    """What the standings and a bot's section need, but for `bot_link` and `game_link`."""
    plan = analysis.plan
    bounds = analysis.standings[[f"{plan.rank_by}_low", f"{plan.rank_by}_high"]].to_numpy().ravel()
    ends = ends_of(history.metric(plan), plan.rules)
    return {
        "plan": plan,
        "analysis": analysis,
        "verdict": verdict.summary(analysis),
        "cautions": verdict.cautions(analysis),
        "everyone": everyone,
        "entrants": everyone[: plan.entrants],
        "metric": plan.rank_by,
        "scores": Axis.around(bounds, plots.axis_style(plan.rank_by)),
        "any_version": Axis(min(ends), max(ends), ()),
        "anonymous": plan.report == "anonymous",
        "faults_shown": highlights.FAULTS_LISTED,
        "games_due": 0,
    }


def _common(analysis: Analysis, everyone: list[Profile], chosen: Highlights) -> dict[str, Any]:
    plan, anonymous = analysis.plan, analysis.plan.report == "anonymous"
    # Places in the plan go by the true names.
    anchors = {each.number: n if anonymous else each.number for n, each in enumerate(everyone)}
    return for_parts(analysis, everyone) | {
        "by_number": {each.number: each for each in everyone},
        "times": Axis.of_times(plan.limits.move_ms),
        "anchors": anchors,
        "bot_link": lambda each: f"#bot-{anchors[each.number]}",
        "game_link": lambda number: "" if number in chosen.reasons else None,
        "commitment": commitment(plan.seed),
        "seed": plan.seed if analysis.complete and not anonymous else None,
        "embedded": chosen.reasons,
        "abridged": listing(chosen.abridged),
    }


def replay(pack: GamePack, game: PackedGame, deal: int = 1) -> str:
    return _render("game.html", [], {"name": pack.name} | for_viewer(game, pack.rules, deal))


def review(found: Review, source: GamePack, costliest: Sequence[Finding]) -> str:
    marks = [(each.decision["game"], replay_data.mark(each, source.rules)) for each in costliest]
    embedded: dict[int, dict[tuple[int, int], list[str]]] = {}
    for number, mark in marks:
        reason = f"{mark['where']}, {mark['habit']}"
        embedded.setdefault(number, {})[mark["deal"], mark["step"]] = [reason]
    in_turn = sorted(marks, key=lambda each: (each[1]["deal"], each[1]["step"]))
    games = [
        replay_data.of_game(game, source.rules) | {"marks": [m for n, m in in_turn if n == game.id]}
        for game in source.games
        if game.id in embedded
    ]
    rows = [found.kinds, found.habits]
    reach = [
        value for table in rows for key in ("low", "high", "cost_per_game") for value in table[key]
    ]
    context = {
        "name": source.name,
        "found": found,
        "marks": marks,
        "embedded": embedded,
        "own_seats": {number: mark["seat"] for number, mark in marks},
        "axis": Axis.around([0, *reach]),
        "costs": costs,
        "house": house_rules.sentence(source.rules),
    }
    return _render("review.html", list(map(highlights.as_json, games)), context)


def for_viewer(game: PackedGame, rules: Rules, deal: int = 1) -> dict[str, Any]:
    """What it takes to show one game."""
    data = _replay_data([highlights.as_json(replay_data.of_game(game, rules))])
    embedded: dict[int, Any] = {game.id: {(deal, 0): []}}
    return {"game": game, "rules": rules, "embedded": embedded, "replay_data": data}


@functools.cache
def environment(*more_templates: Path) -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_TEMPLATES, *more_templates]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Folding constants costs more in compiling a template than it saves in filling it.
        optimized=False,
    )
    found.globals |= {
        "wording": formatting,
        "history": history,
        "count": count,
        "printable": printable,
        "meanings": guards.MEANINGS,
        "command": shlex.join,
        "standard_rules": Rules()._asdict(),
        "step_of_fault": replay_data.step_of_fault,
        "version": __version__,
    }
    return found


def style() -> str:
    return _joined("page.css", "plots.css", "replay.css")


def script() -> str:
    return _joined("page.js", "replay.js")


def policy() -> str:
    """The content security policy of a page that is one file."""
    digest = base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
    own = f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"default-src 'none'; img-src data:; {own}"


def _render(template: str, games: list[str], context: dict[str, Any]) -> str:
    inline = {"style": style(), "script": script(), "policy": policy()}
    given = {key: Markup(text) for key, text in inline.items()}
    given["replay_data"] = _replay_data(games)
    return environment().get_template(template).render(given | context)


def _replay_data(games: list[str]) -> Markup:
    cards = highlights.as_json(replay_data.CARD_OF_LETTER)
    return Markup(f'{{"cards":{cards},"games":[{",".join(games)}]}}')


def _joined(*names: str) -> str:
    return "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)
