"""The sentence that answers a run's question, and the cautions that must stand beside it."""

import math
from collections.abc import Iterator

from arena.common import guards
from arena.common.text import count, listing
from arena.report import candidates
from arena.report.formatting import METRIC_WORDS, figure, interval, margin, span
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis
from arena.stats.comparison import GAMES_PER_BLOCK
from arena.stats.sequential import Estimate
from arena.store.plan import Plan, SkippedEntry

_MOST_PASSED_OVER = 5
_MOST_FORFEITERS = 3
_HOPELESS_GAMES = 1_000_000
# A final that is so many times as long as the run itself is seldom worth it.
_LONG_FINAL = 20
_SETTLE_IT = "Settle a close result with a final on new shuffles."


def summary(analysis: Analysis) -> str:
    if isinstance(analysis, PairedAnalysis):
        return _which_is_better(analysis)
    if isinstance(analysis, RaceAnalysis):
        return candidates.summary(analysis)
    if not len(analysis.counted.id):
        return "There are too few games to say anything: no block is complete yet."
    sentences = _who_won(analysis), _on_separate_intervals(analysis), _advice(analysis)
    return " ".join(filter(None, sentences))


def cautions(analysis: Analysis) -> list[str]:
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    found: list[str] = []
    if plan.question:
        # Its intervals allow for looking, and it has no column of forfeits.
        found += _on_forfeits(analysis)
    else:
        found += on_the_ranking(analysis)
    if isinstance(analysis, RaceAnalysis):
        found += candidates.cautions(analysis)
    found += [
        f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. A stand-in finished "
        "them, so the field was weaker than you meant."
        for bot in plan.field
        if bot in forfeits
    ]
    if plan.passed_over:
        more = len(plan.passed_over) - _MOST_PASSED_OVER
        found.append(
            " ".join(plan.passed_over[:_MOST_PASSED_OVER]) + f" So are {more} more." * (more > 0)
        )
    if plan.unsandboxed:
        found.append(f"Bots ran with no sandbox, so they could have cheated: {plan.unsandboxed}")
    elif lack := guards.missing(plan.gaps):
        found.append(f"Bots ran in a sandbox that was not whole. {lack}")
    return found


def rejection(plan: Plan, broken: SkippedEntry) -> str:
    standing = next(bot for bot in plan.active if plan.bots[bot].name == broken.name)
    return (
        f"The new version of {broken.name} can't play, so version {plan.versions[standing]} stands"
    )


def _on_forfeits(analysis: Analysis) -> Iterator[str]:
    """Of a race's many candidates, those that got furthest come first."""
    plan, forfeits = analysis.plan, analysis.faults_by_bot
    order = analysis.standings.index if plan.heats else plan.active
    bots = [bot for bot in order if bot in forfeits]
    for bot in bots[:_MOST_FORFEITERS]:
        yield (
            f"{plan.bots[bot].name} FORFEITED {count(len(forfeits[bot]), 'game')}. Each counts as "
            "last place, and as 26 points a deal from the fault on."
        )
    if more := [plan.bots[bot].name for bot in bots[_MOST_FORFEITERS:]]:
        yield f"{listing(more)} FORFEITED too."


def _which_is_better(analysis: PairedAnalysis) -> str:
    pairing = analysis.pairing
    new, old = (bot.name for bot in analysis.plan.bots[:2])
    metric = pairing.question.metric
    within = f"{margin(pairing.question.margin, metric)} {METRIC_WORDS[metric]}"
    decision, blocks = pairing.decision()
    claim = {
        "better": f"{new} is better than {old}",
        "worse": f"{new} is worse than {old}",
        "equivalent": f"{new} and {old} are equivalent, to within {within}",
        "undecided": f"It is undecided whether {new} or {old} is better",
    }[decision]
    games = count(blocks * GAMES_PER_BLOCK, "game")
    difference = interval(pairing.estimate(metric), metric)
    return f"{claim}: the difference in {METRIC_WORDS[metric]} is {difference}, after {games}."


def _who_won(analysis: Analysis) -> str:
    """Name the best entrant. House bots and baselines can't win, and are nobody's rivals."""
    plan, entered = analysis.plan, analysis.entered
    rows, metric = analysis.standings.loc[entered], plan.rank_by
    if not entered:
        return "Nobody has entered: only house bots and baselines have played."
    if not rows["games"].any():
        return "There are too few games to say anything: no entrant has a complete block yet."
    names = list(rows["bot"])
    if len(names) == 1:
        return _only_entrant(analysis)
    first = list(rows["bot"][rows["rank"] == 1])
    if len(first) > 1:
        return f"{listing(first)} are level at the top: these games do not tell them apart."
    ended = "leads" if plan.updates else "won"
    opening = f"{names[0]} {ended if analysis.complete else 'leads so far'}"
    if analysis.standings.index[0] != entered[0]:
        opening += " among the entrants"
    if metric == "points":
        opening += f" with the fewest {METRIC_WORDS[metric]}"
    if not analysis.strength.has_intervals:
        return f"{opening}, but there are too few games to say whether that is more than luck."
    rivals = [plan.bots[bot].name for bot in _rivals(analysis)]
    if rivals:
        return f"{opening}, but its lead is not significant: {listing(rivals, 4)} could be as good."
    others = " and all the others" if len(entered) == plan.entrants else " and all other entrants"
    return f"{opening}, and its lead over {names[1]}{others * (len(names) > 2)} is significant."


def _only_entrant(analysis: Analysis) -> str:
    plan, metric = analysis.plan, analysis.plan.rank_by
    strength = analysis.strength.among(analysis.entered)
    (low,), (high,) = strength.bounds()
    mean = figure(strength.mean[0], metric)
    claim = f"has a {metric.replace('_', ' ')} of {mean}"
    if metric == "points":
        claim = f"takes {mean} {METRIC_WORDS[metric]}"
    name = plan.bots[analysis.entered[0]].name
    claim += f" (95% interval {span(low, high, metric)})"
    if plan.field:
        return f"{name} {claim} against the field."
    return f"{name} is the only entrant, and {claim}."


def _on_separate_intervals(analysis: Analysis) -> str:
    """Give the interval of a lead that is not significant, if the table makes it look so."""
    strength, metric = analysis.strength, analysis.plan.rank_by
    if not (rivals := _rivals(analysis)):
        return ""
    leader, (low, high) = analysis.entered[0], strength.bounds()
    apart = [bot for bot in rivals if low[leader] > high[bot] or high[leader] < low[bot]]
    if not apart or not strength.has_intervals:
        return ""
    lead = Estimate(*(float(each[leader, apart[0]]) for each in strength.tested_gaps()))
    names = [analysis.plan.bots[bot].name for bot in (leader, apart[0])]
    return (
        f"The intervals of {listing(names)} do not overlap, but each is for one bot alone. "
        f"Allowing for all pairs of entrants, the lead is {interval(lead, metric)}."
    )


def _advice(analysis: Analysis) -> str:
    """What it would take to part the best entrant from its nearest rival, once the run is over."""
    entered, ranks = analysis.entered, analysis.standings["rank"]
    if not analysis.complete or not analysis.strength.has_intervals:
        return ""
    rivals = _rivals(analysis)
    if not rivals or ranks[rivals[0]] == ranks[entered[0]]:
        return ""
    needed = analysis.strength.games_to_part(entered[0], rivals[0])
    leader, rival = (analysis.plan.bots[bot].name for bot in (entered[0], rivals[0]))
    if needed > _HOPELESS_GAMES:
        return f"Even a million games each might not separate {leader} from {rival}."
    unit = 10 ** (int(math.log10(needed)) - 1)
    needed = math.ceil(needed / unit) * unit
    advice = (
        f"If {leader}'s lead over {rival} is real, a final on new shuffles needs at least "
        f"{needed:,} games each to show it."
    )
    if needed > _LONG_FINAL * analysis.standings["games"][entered[0]]:
        advice += " Unless so long a final is worth it, call them level."
    return advice


def _rivals(analysis: Analysis) -> list[int]:
    """Return the entrants whom the best entrant is not surely ahead of, best first."""
    entered, ahead = analysis.entered, analysis.strength.surely_ahead()
    return [bot for bot in entered[1:] if not ahead[entered[0], bot]]


def on_the_ranking(analysis: Analysis) -> Iterator[str]:
    """The cautions that every entrant should see. They quote nobody's files."""
    plan, counted = analysis.plan, len(analysis.counted.id)
    if plan.updates:
        yield from _on_an_open_run(analysis)
    elif counted < plan.games:
        yield (
            f"The run is unfinished: the figures use the {counted:,} games of its complete blocks, "
            f"of {plan.games:,} planned. To stop when a lead looks significant is peeking."
        )
    if plan.earlier_blocks:
        before = plan.earlier_blocks[0] * plan.games_per_block
        planned = len(plan.stages[0].games)
        change = "extended" if planned > before else "changed in length"
        yield (
            f"This run was {change} after results could be seen: it was planned at {before:,} "
            f"games and {'then had' if plan.updates else 'now has'} {planned:,}. That is peeking, "
            f"and the intervals do not allow for it. {_SETTLE_IT}"
        )
    if plan.earlier_rank_by:
        history = ", then by ".join([*plan.earlier_rank_by, plan.rank_by])
        yield (
            f"The ranking (rank_by) was changed after results could be seen: it was by {history}. "
            f"That is peeking, and can choose the winner. {_SETTLE_IT}"
        )


def _on_an_open_run(analysis: Analysis) -> Iterator[str]:
    plan = analysis.plan
    if not analysis.complete:
        yield (
            f"The run is unfinished: {count(plan.games - len(analysis.stored.id), 'game')} of its "
            "updates remain, and the figures use the blocks that are complete."
        )
    if any(update.extended for update in plan.updates):
        yield (
            "More games a bot were asked for after results could be seen. That is peeking, and "
            "the intervals do not allow for it."
        )
    yield (
        "Entries have changed while this run was open, and each bot's current version counts. "
        "Resubmitting can buy luck: whoever enters the same bot until it does well keeps its "
        "luckiest score, and the intervals do not allow for that. A final on new shuffles "
        "settles it."
    )
