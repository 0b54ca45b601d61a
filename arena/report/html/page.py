"""report.html and a single game's page: one file each, with nothing to fetch."""

import base64
import functools
import hashlib
import shlex
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from arena import __version__
from arena.hearts.rules import Rules
from arena.hearts.shuffle import commitment
from arena.report import wording
from arena.report.html import highlights, plots, positions
from arena.report.html.axis import Axis
from arena.report.profiles import Profile
from arena.stats.analysis import Analysis
from arena.stats.comparison import METRICS
from arena.store.database import Store
from arena.store.pack import Pack, Played
from arena.text import count

_TEMPLATES = Path(__file__).with_name("templates")


def report(store: Store, analysis: Analysis, everyone: list[Profile]) -> str:
    plan, pairing = analysis.plan, analysis.pairing
    chosen = highlights.choose(store, analysis)
    metric = plan.rank_by
    bounds = analysis.standings[[f"{metric}_low", f"{metric}_high"]].to_numpy().ravel()
    context: dict[str, Any] = {
        "plan": plan,
        "analysis": analysis,
        "verdict": wording.verdict(analysis),
        "cautions": wording.cautions(analysis),
        "everyone": everyone,
        "entrants": everyone[: plan.entrants],
        "by_number": {each.number: each for each in everyone},
        "metric": metric,
        "scores": Axis.around(bounds, plots.axis_style(metric)),
        "times": Axis.of_times(plan.limits.move_ms),
        "commitment": commitment(plan.seed),
        "seed": plan.seed if analysis.complete else None,
        "embedded": chosen.reasons,
    }
    if pairing:
        estimates = {each: pairing.estimate(each) for each in METRICS}
        reach = {each: 1.1 * max(-e.low, e.high) for each, e in estimates.items()}
        context |= {
            "pairing": pairing,
            "differences": [(m, e, Axis(-reach[m], reach[m], ())) for m, e in estimates.items()],
            "narrowing": plots.narrowing(pairing, plan.games_per_block),
        }
        return _render("comparison.html", chosen.data, context)
    context |= {
        "settling": plots.settling(analysis),
        "head_to_head": plots.head_to_head(analysis),
        "gaps": plots.paired_gaps(analysis) if plan.field and plan.entrants > 1 else None,
    }
    return _render("tournament.html", chosen.data, context)


def replay(pack: Pack, game: Played, deal: int = 1) -> str:
    data = highlights.as_json(positions.of_game(game, pack.rules))
    context = {"name": pack.name, "game": game, "embedded": {game.id: []}, "first_deal": deal}
    return _render("game.html", [data], context)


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
        "count": count,
        "command": shlex.join,
        "standard_rules": Rules()._asdict(),
        "step_of_fault": positions.step_of_fault,
        "faults_shown": highlights.FAULTS_PER_BOT,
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
