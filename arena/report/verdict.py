"""The sentence that answers a run's question, and the cautions that must stand beside it."""

import math
from collections.abc import Iterator

from arena import guards
from arena.report import candidates
from arena.report.wording import METRIC_WORDS, figure, interval, margin, span
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis
from arena.stats.strength import FIRST_ESTIMATOR
from arena.store.plan import Plan, Skipped
from arena.text import count, listing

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
    return " ".join(filter(None, [_who_won(analysis), _beside_house(analysis), _advice(analysis)]))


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


def rejection(plan: Plan, broken: Skipped) -> str:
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
    claim = {
        "better": f"{new} is better than {old}",
        "worse": f"{new} is worse than {old}",
        "equivalent": f"{new} and {old} are equivalent, to within {within}",
        "undecided": f"It is undecided whether {new} or {old} is better",
    }[pairing.decision()[0]]
    games = count(len(analysis.counted.id), "game")
    difference = interval(pairing.estimate(metric), metric)
    return f"{claim}: the difference in {METRIC_WORDS[metric]} is {difference}, after {games}."


def _who_won(analysis: Analysis) -> str:
    plan, standings, strength = analysis.plan, analysis.standings, analysis.strength
    names, metric = list(standings["bot"]), plan.rank_by
    if len(names) == 1:
        strength = strength.among(plan.active)
        (low,), (high,) = strength.bounds()
        mean = figure(strength.mean[0], metric)
        claim = f"has a {metric.replace('_', ' ')} of {mean}"
        if metric == "points":
            claim = f"takes {mean} {METRIC_WORDS[metric]}"
        return f"{names[0]} {claim} (95% interval {span(low, high, metric)}) against the field."
    first = list(standings["bot"][standings["rank"] == 1])
    if len(first) > 1:
        return f"{listing(first)} are level at the top: these games do not tell them apart."
    ended = "leads" if plan.updates else "won"
    opening = f"{names[0]} {ended if analysis.complete else 'leads so far'}"
    if metric == "points":
        opening += f" with the fewest {METRIC_WORDS[metric]}"
    if not strength.has_intervals:
        return f"{opening}, but there are too few games to say whether that is more than luck."
    rivals = [plan.bots[bot].name for bot in _rivals(analysis, list(standings.index))]
    if not rivals:
        return f"{opening}, and its lead over {names[1]} and all the others is significant."
    return f"{opening}, but its lead is not significant: {listing(rivals, 4)} could be as good."


def _beside_house(analysis: Analysis) -> str:
    """When a house bot is on top, how the two best of the real entrants compare."""
    entered, ranks = analysis.entered, analysis.standings["rank"]
    if len(entered) < 2 or entered[0] == ranks.index[0]:
        return ""
    first, second = entered[:2]
    names = analysis.plan.bots[first].name, analysis.plan.bots[second].name
    if ranks[first] == ranks[second]:
        return f"Of the entrants, {names[0]} and {names[1]} are level."
    sure = "but not significantly" if second in _rivals(analysis, entered) else "significantly"
    return f"Of the entrants, {names[0]} is ahead of {names[1]}, {sure}."


def _advice(analysis: Analysis) -> str:
    """What it would take to part the best entrant from its nearest rival, once the run is over."""
    entered, ranks = analysis.entered, analysis.standings["rank"]
    if not analysis.complete or not analysis.strength.has_intervals:
        return ""
    rivals = _rivals(analysis, entered)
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


def _rivals(analysis: Analysis, best_first: list[int]) -> list[int]:
    """Those of them whom the first is not surely ahead of."""
    ahead = analysis.strength.surely_ahead()
    return [bot for bot in best_first[1:] if not ahead[best_first[0], bot]]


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
    # With a field, or with four bots, everyone has met the same opponents.
    if plan.estimator == FIRST_ESTIMATOR and not plan.field and plan.entrants > 4:
        yield (
            "This run began under an earlier arena, and keeps its way of allowing for opponents so "
            "that its figures don't change. That way can credit a very weak bot with wins or a "
            "score that it never had; mean place and forfeits are plain counts."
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
    if plan.rank_by == "points" and not plan.field:
        yield (
            "Points allow only in part for opponents who have since got much stronger, so the "
            "intervals of early bots may be off."
        )
    yield (
        "Entries have changed while this run was open, and each bot's latest version counts. "
        "Resubmitting can buy luck: whoever enters the same bot until it does well keeps its "
        "luckiest score, and the intervals do not allow for that. A final on new shuffles "
        "settles it."
    )
