"""report.html and a single game's page: one file each, with nothing to fetch."""

import base64
import functools
import hashlib
import shlex
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from arena import __version__, guards
from arena.hearts.rules import Rules
from arena.hearts.shuffle import commitment
from arena.report import history, verdict, wording
from arena.report.audience import PublicRun
from arena.report.html import highlights, plots, positions
from arena.report.html.axis import Axis
from arena.report.html.highlights import Highlights
from arena.report.profiles import Profile
from arena.stats.analysis import Analysis, PairedAnalysis
from arena.stats.comparison import METRICS
from arena.stats.outcomes import RANGES
from arena.store.database import Store
from arena.store.pack import Pack, Played
from arena.text import count, listing

_TEMPLATES = Path(__file__).with_name("templates")


def tournament(store: Store | PublicRun, analysis: Analysis, everyone: list[Profile]) -> str:
    plan = analysis.plan
    bounds = analysis.standings[[f"{plan.rank_by}_low", f"{plan.rank_by}_high"]].to_numpy().ravel()
    context = {
        "metric": plan.rank_by,
        "scores": Axis.around(bounds, plots.axis_style(plan.rank_by)),
        "settling": plots.settling(analysis),
        "head_to_head": plots.head_to_head(analysis),
        "gaps": plots.paired_gaps(analysis) if plan.field and plan.entrants > 1 else None,
        "shows_ranks": True,
        "stages": list(history.chapters(plan, store.stored())),
        "any_score": Axis(*RANGES["score"], ()),
    }
    chosen = highlights.choose(store, highlights.of_any_run(analysis))
    return _render("tournament.html", chosen.data, _common(analysis, everyone, chosen) | context)


def comparison(store: Store, analysis: PairedAnalysis, everyone: list[Profile]) -> str:
    pairing = analysis.pairing
    estimates = {each: pairing.estimate(each) for each in METRICS}
    swings = list(highlights.swings(store, analysis))
    reach = {each: 1.1 * max(-e.low, e.high) for each, e in estimates.items()}
    context = {
        "pairing": pairing,
        "differences": [(m, e, Axis(-reach[m], reach[m], ())) for m, e in estimates.items()],
        "narrowing": plots.narrowing(pairing, analysis.plan.games_per_block),
        "shows_ranks": False,
        "swings": swings,
    }
    chosen = highlights.choose(store, [*swings, *highlights.of_any_run(analysis)])
    return _render("comparison.html", chosen.data, _common(analysis, everyone, chosen) | context)


def _common(analysis: Analysis, everyone: list[Profile], chosen: Highlights) -> dict[str, Any]:
    plan, anonymous = analysis.plan, analysis.plan.report == "anonymous"
    return {
        "plan": plan,
        "analysis": analysis,
        "verdict": verdict.summary(analysis),
        "cautions": verdict.cautions(analysis),
        "everyone": everyone,
        "entrants": everyone[: plan.entrants],
        "by_number": {each.number: each for each in everyone},
        "times": Axis.of_times(plan.limits.move_ms),
        # Places in the plan go by the true names.
        "anchors": {
            each.number: n if anonymous else each.number for n, each in enumerate(everyone)
        },
        "anonymous": anonymous,
        "commitment": commitment(plan.seed),
        "seed": plan.seed if analysis.complete and not anonymous else None,
        "embedded": chosen.reasons,
        "faults_shown": highlights.FAULTS_LISTED,
        "abridged": listing(chosen.abridged),
    }


def replay(pack: Pack, game: Played, deal: int = 1) -> str:
    data = highlights.as_json(positions.of_game(game, pack.rules))
    context = {"name": pack.name, "game": game, "embedded": {game.id: {(deal, 0): []}}}
    return _render("game.html", [data], context | {"rules": pack.rules})


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "wording": wording,
        "history": history,
        "count": count,
        "meanings": guards.MEANINGS,
        "command": shlex.join,
        "standard_rules": Rules()._asdict(),
        "step_of_fault": positions.step_of_fault,
        "version": __version__,
    }
    return environment


def _render(template: str, games: list[str], context: dict[str, Any]) -> str:
    script = _joined("page.js", "replay.js")
    cards = highlights.as_json(positions.CARD_OF_LETTER)
    return (
        _environment()
        .get_template(template)
        .render(
            context,
            style=Markup(_joined("page.css", "plots.css", "replay.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            replay_data=Markup(f'{{"cards":{cards},"games":[{",".join(games)}]}}'),
        )
    )


def _joined(*names: str) -> str:
    return "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)
