"""A final: the best bots of a finished run, exactly as they were entered in it."""

from dataclasses import replace
from pathlib import Path

from arena.config.lineup import Entry
from arena.config.manifests import Manifest
from arena.config.settings import Config
from arena.entries import contents
from arena.errors import InputError
from arena.stats.analysis import analyse
from arena.store.database import Store
from arena.store.folder import BOTS
from arena.text import listing


def seated(config: Config, out: Path) -> Config:
    """The config with its finalists among its bots."""
    if config.final is None:
        return config
    run, top = config.final.run, config.final.top
    if out.resolve() == run.resolve():
        raise InputError(f"A final needs a folder other than {out}. Give it a `name` of its own.")
    with Store(run) as store:
        plan, analysis = store.plan, analyse(store.plan, store.games())
    if not analysis.complete:
        raise InputError(f"final: {run} is unfinished. Resume it with `arena run` first.")
    if config.seed == plan.seed:
        raise InputError(f"A final needs new shuffles, and {run} had this seed. Leave `seed` out.")
    if top > plan.entrants:
        raise InputError(f"final: {run} has only {plan.entrants} bots. Lower `top`.")

    standings = analysis.standings
    finalists = []
    for bot in (plan.bots[number] for number in standings.index[standings["rank"] <= top]):
        source = run / BOTS / bot.folder
        if not source.is_dir() or contents.digest(contents.everything_in(source)) != bot.hash:
            raise InputError(f"final: {source} is not the bot that was entered. Put it back.")
        if any(other.name == bot.name for other in (*config.bots, *config.field)):
            raise InputError(f"{bot.name} is in the final already. Take it out of `bots`.")
        manifest = Manifest(bot.run, bot.build, bot.name, bot.author)
        finalists.append(Entry(bot.name, source, bot.options, bot.builtin, manifest=manifest))

    warnings = list(config.warnings)
    if len(finalists) > top:
        warnings.append(f"Bots are level at rank {top}, so the final has {len(finalists)}.")
    unlucky = standings["bot"][(standings["rank"] > top) & (standings["rank_low"] <= top)]
    if len(unlucky):
        warnings.append(
            f"The games of {plan.name} do not rule out that {listing(list(unlucky))} belong in "
            f"the top {top}. Raise `top` to take in more."
        )
    keys = ("format", "rank_by", "rules", "limits")
    if changed := [key for key in keys if str(getattr(config, key)) != str(getattr(plan, key))]:
        warnings.append(f"The final differs from {plan.name} in its {listing(changed)}.")
    bots = (*config.bots, *finalists)
    return replace(config, bots=bots, earlier_sources=plan.sources, warnings=tuple(warnings))
