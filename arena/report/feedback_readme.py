"""Compose the README.txt of a feedback folder."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from arena.common.text import count, one_line
from arena.entries.diagnosis import Symptoms, suggest_fix
from arena.report import formatting, ranking_verdict, stage_history
from arena.report.profiles import Profile
from arena.report.public_view import public_names
from arena.stats.analysis import Analysis
from arena.stats.strength import reported_metrics
from arena.store.game_pack import PackedGame
from arena.store.plan import BotVersion, Plan, SkippedEntry
from arena.store.run_folder import BOTS
from arena.store.text_limits import FORFEIT_LOGS

CHECK_HINT = "`arena check` finds such faults on your own machine."
_POINTS_NOTE = (
    "Points a deal decide the rank, and fewer are better. A lead is the points saved a deal."
)


def compose_all(run: Path, analysis: Analysis, profiles: list[Profile]) -> dict[str, str]:
    """Return a tournament's text for each bot, by name, without `describe_folder`."""
    plan = analysis.plan
    texts = {each.name: _for_removed(plan, each) for each in plan.withdrawn}
    texts |= {each.name: _for_skipped(plan, each) for each in plan.skipped}
    return texts | {each.bot.name: _for_ranked(run, analysis, each) for each in profiles}


def _for_skipped(plan: Plan, entry: SkippedEntry) -> str:
    opening = f"{entry.name} was left out of {plan.name}, because it could not play:"
    return "\n".join(
        [opening, "", entry.full_reason, "", CHECK_HINT, *_pseudonym_line(plan, entry.name), ""]
    )


def _for_removed(plan: Plan, entry: SkippedEntry) -> str:
    lines = [
        f"{entry.name} is no longer in {plan.name}: {entry.reason}",
        "Its games no longer count, for it or for anybody else.",
    ]
    return "\n".join([*lines, *_pseudonym_line(plan, entry.name), ""])


def _pseudonym_line(plan: Plan, name: str) -> Iterator[str]:
    if plan.report == "anonymous" and (alias := public_names(plan)[name]) != name:
        yield f"On the published page it is called: {alias}"


def _rejection_lines(plan: Plan, bot: BotVersion) -> Iterator[str]:
    for each in plan.rejected:
        if each.name == bot.name:
            yield f"YOUR NEWEST VERSION (hash {each.hash or 'unknown'}) COULD NOT PLAY:"
            yield f"  {each.full_reason}".replace("\n", "\n  ")
            yield f"The version before it stands, and all below is about that. {CHECK_HINT}"
            yield ""


def _history_lines(profile: Profile, metric: str) -> Iterator[str]:
    if len(profile.history) < 2:
        return
    yield "Its versions, each against today's opponents. Only the current one is ranked."
    yield f"{'version':>7}  {'hash':<14}{'entered':<28}{'games':>6}{metric:>7}  95% interval"
    for row in profile.history:
        yield (
            f"{row['version']:>7}  {row['hash'][:12]:<14}"
            f"{stage_history.format_time(row['entered']):<28}"
            f"{row['games']:>6,}{formatting.figure(row[metric], metric):>7}  "
            + stage_history.interval(row, metric)
        )
    yield ""


def _baseline_lines(analysis: Analysis, bot: BotVersion) -> Iterator[str]:
    plan, pairs = analysis.plan, analysis.differences
    active = [plan.bots[index] for index in plan.active]
    for baseline in (each.name for each in active if each.baseline and each != bot):
        pair = pairs[(pairs["bot"] == bot.name) & (pairs["other"] == baseline)].iloc[0]
        figure = formatting.figure(pair["difference"], plan.rank_by, signed=True)
        span = formatting.span(pair["low"], pair["high"], plan.rank_by, signed=True)
        name = public_names(plan)[baseline]
        yield f"Lead over the baseline {name}: {figure} (95% interval {span})"


def _rank_line(analysis: Analysis, profile: Profile) -> str:
    row = profile.standing
    assert row
    games = count(row["games"], "game")
    if row["rank"] is None:
        kind = "baseline" if profile.bot.baseline else "house bot"
        return f"It is a {kind}, so it has no rank. It played {games}."
    return (
        f"Rank {row['rank']} of {len(analysis.ranked_bots)}, after {games}. The games allow rank "
        f"{formatting.ranks(row['rank_low'], row['rank_high'])}."
    )


def _for_ranked(run: Path, analysis: Analysis, profile: Profile) -> str:
    plan, bot, row = analysis.plan, profile.bot, profile.standing
    assert row
    lines = [
        f"{bot.name} in {plan.name}" + ("" if analysis.complete else " (unfinished)"),
        *_pseudonym_line(plan, bot.name),
        *_rejection_lines(plan, bot),
        *entry_lines(bot),
        _rank_line(analysis, profile),
        *(
            f"{formatting.METRIC_LABELS[m].capitalize()}: {formatting.figure(row[m], m)} "
            f"(95% interval {formatting.span(row[f'{m}_low'], row[f'{m}_high'], m)})"
            for m in reported_metrics(plan)
        ),
        *[_POINTS_NOTE] * (plan.rank_by == "points"),
        *_baseline_lines(analysis, bot),
        *(f"Note: {caution}" for caution in ranking_verdict.cautions(analysis)),
        "",
        *_history_lines(profile, stage_history.metric(plan)),
        *style_lines(profile, "median"),
        *fault_lines(run, plan, profile),
    ]
    return "\n".join([*lines, ""])


def entry_lines(bot: BotVersion) -> list[str]:
    return [
        f"Entry hash: {bot.hash}",
        f"It ran as: {one_line(shlex.join(bot.run))}",
        *[f"Its packages: {', '.join(bot.packages)}"] * bool(bot.packages),
        *bot.remarks,
        *bot.unmet,
        "",
    ]


def style_lines(profile: Profile, others_heading: str) -> list[str]:
    rows = [("How it plays", "yours", others_heading), *profile.traits]
    width = max(8, len(others_heading) + 2)
    return [*(f"{label:<36}{own:>8}{others:>{width}}" for label, own, others in rows), ""]


def fault_lines(run: Path, plan: Plan, profile: Profile) -> list[str]:
    """Describe the bot's first forfeit with its likely fix, if it has one."""
    if not profile.faults:
        return []
    bot, (game, fault) = profile.bot, profile.faults[0]
    evidence = fault.cause, fault.output, fault.details
    symptoms = Symptoms(run / BOTS / bot.folder, bot, plan.limits, bot.run, *evidence, plan.gaps)
    return [
        f"It forfeited {count(len(profile.faults), 'game')}. The first was game {game} "
        f"({fault.kind}):",
        f"  {fault.full_message}".replace("\n", "\n  "),
        f"Likely fix: {suggest_fix(fault.kind, symptoms)}",
        "",
    ]


def describe_folder(profile: Profile, games: tuple[PackedGame, ...]) -> str:
    """Say which games and logs the folder has, and how to look at them."""
    lines = []
    if profile.faults:
        example = profile.faults[0][0]
        lines += [
            "faults.csv lists its forfeits.",
            f"The first one's log is in {profile.bot.log_path(example)}",
            *[f"Only its first {FORFEIT_LOGS} forfeits have a log."]
            * (len(profile.faults) > FORFEIT_LOGS),
            "",
        ]
    elif profile.games:
        example = profile.games[-1]
        lines += [f"No forfeit. Its best game was {profile.games[0]}, its worst {example}.", ""]
    if games:
        is_all = len(games) == len(profile.games)
        which = "all its games" if is_all else "its forfeits, its extremes and a random sample"
        lines += [
            f"games.csv lists the {count(len(games), 'game')} kept here: {which}. In this folder:",
            f"  arena replay . {example}",
            f"  arena replay . {example} --html game.html",
            f"  arena replay . {example} --ask PATH/TO/YOUR/BOT",
            "To find the habits and the moves that cost it most:",
            "  arena review .",
        ]
    return "\n".join([*lines, ""])
