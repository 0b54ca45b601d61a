"""Write the verdict of a ranking: who won, and whether that is more than luck."""

import math
from collections.abc import Iterator

from arena.common.text import count, join_words
from arena.report.formatting import METRIC_LABELS, figure, interval, span
from arena.stats.analysis import Analysis
from arena.stats.sequential import Estimate

_HOPELESS_GAMES = 1_000_000
# A final that is this many times as long as the run itself is seldom worth it.
_LONG_FINAL_RATIO = 20
_FINAL_HINT = "Settle a close result with a final on new shuffles."


def summary(analysis: Analysis) -> str:
    if not len(analysis.counted.id):
        return "There are too few games to say anything: no block is complete yet."
    judged = analysis.for_verdict
    sentences = _who_won(judged), _explain_separate_intervals(judged), _advice(judged)
    return _describe_dependence(analysis) + " ".join(filter(None, sentences))


def _describe_dependence(analysis: Analysis) -> str:
    """Name the leader and the entrant whom it depends on, if there is one, and accuse neither."""
    if not (found := analysis.fits.dependence):
        return ""
    leader, other = (analysis.plan.bots[bot].name for bot in (found.leader, found.other))
    return (
        f"{leader} is first in the table, but did better beside {other} than chance explains. "
        "That can happen when one bot's style suits another. So the verdict leaves out the "
        f"{count(int((~found.other_games).sum()), 'game')} that they shared, which the table "
        "still counts. Without those, "
    )


def _who_won(analysis: Analysis) -> str:
    """Name the best entrant. House bots and baselines count as neither winners nor rivals."""
    plan, entered = analysis.plan, analysis.ranked_bots
    rows, metric = analysis.standings.loc[entered], plan.rank_by
    if not entered:
        return "Nobody has entered: only house bots and baselines have played."
    if not rows["games"].any():
        return "There are too few games to say anything: no entrant has a complete block yet."
    names = list(rows["bot"])
    if len(names) == 1:
        return _describe_only_entrant(analysis)
    first = list(rows["bot"][rows["rank"] == 1])
    if len(first) > 1:
        return f"{join_words(first)} are level at the top: these games do not tell them apart."
    ended = "leads" if plan.is_updated else "won"
    opening = f"{names[0]} {ended if analysis.complete else 'leads so far'}"
    if analysis.standings.index[0] != entered[0]:
        opening += " among the entrants"
    if metric == "points":
        opening += f" with the fewest {METRIC_LABELS[metric]}"
    if not analysis.strength.has_intervals:
        return f"{opening}, but there are too few games to say whether that is more than luck."
    rivals = [plan.bots[bot].name for bot in _rivals(analysis)]
    if rivals:
        return (
            f"{opening}, but its lead is not significant: {join_words(rivals, 4)} could be as good."
        )
    others = " and all the others" if len(entered) == plan.entrants else " and all other entrants"
    return f"{opening}, and its lead over {names[1]}{others * (len(names) > 2)} is significant."


def _describe_only_entrant(analysis: Analysis) -> str:
    plan, metric = analysis.plan, analysis.plan.rank_by
    strength = analysis.strength.among(analysis.ranked_bots)
    (low,), (high,) = strength.bounds()
    mean = figure(strength.mean[0], metric)
    claim = f"has a {metric.replace('_', ' ')} of {mean}"
    if metric == "points":
        claim = f"takes {mean} {METRIC_LABELS[metric]}"
    name = plan.bots[analysis.ranked_bots[0]].name
    claim += f" (95% interval {span(low, high, metric)})"
    if plan.field:
        return f"{name} {claim} against the field."
    return f"{name} is the only entrant, and {claim}."


def _explain_separate_intervals(analysis: Analysis) -> str:
    """Explain a lead that is not significant although the two bots' intervals are disjoint."""
    strength, metric = analysis.strength, analysis.plan.rank_by
    if not (rivals := _rivals(analysis)):
        return ""
    leader, (low, high) = analysis.ranked_bots[0], strength.bounds()
    apart = [bot for bot in rivals if low[leader] > high[bot] or high[leader] < low[bot]]
    if not apart or not strength.has_intervals:
        return ""
    lead = Estimate(*(float(each[leader, apart[0]]) for each in strength.corrected_gaps()))
    names = [analysis.plan.bots[bot].name for bot in (leader, apart[0])]
    return (
        f"The intervals of {join_words(names)} do not overlap, but each is for one bot alone. "
        f"Allowing for all pairs of entrants, the lead is {interval(lead, metric)}."
    )


def _advice(analysis: Analysis) -> str:
    """Return advice on how many games would separate a finished run's leader from its top rival."""
    entered, ranks = analysis.ranked_bots, analysis.standings["rank"]
    rivals = _rivals(analysis) if analysis.complete and analysis.strength.has_intervals else []
    if not rivals or ranks[rivals[0]] == ranks[entered[0]]:
        return ""
    needed = analysis.strength.games_to_separate(entered[0], rivals[0])
    leader, rival = (analysis.plan.bots[bot].name for bot in (entered[0], rivals[0]))
    if needed > _HOPELESS_GAMES:
        return f"Even a million games each might not separate {leader} from {rival}."
    unit = 10 ** (int(math.log10(needed)) - 1)
    needed = math.ceil(needed / unit) * unit
    advice = (
        f"If {leader}'s lead over {rival} is real, a final on new shuffles needs at least "
        f"{needed:,} games each to show it."
    )
    if needed > _LONG_FINAL_RATIO * analysis.standings["games"][entered[0]]:
        advice += " Unless so long a final is worth it, call them level."
    return advice


def _rivals(analysis: Analysis) -> list[int]:
    """Return the entrants over whom the best entrant has no significant lead, best first."""
    entered, ahead = analysis.ranked_bots, analysis.strength.significant_leads()
    return [bot for bot in entered[1:] if not ahead[entered[0], bot]]


def cautions(analysis: Analysis) -> Iterator[str]:
    """Yield the cautions that every entrant should see. They contain no text from any bot."""
    plan, counted = analysis.plan, len(analysis.counted.id)
    if plan.is_updated:
        yield from _update_cautions(analysis)
    elif counted < plan.games:
        yield (
            f"The run is unfinished: the figures use the {counted:,} games of its complete blocks, "
            f"of {plan.games:,} planned. To stop when a lead looks significant is peeking."
        )
    for stage in (each for each in plan.stages if each.earlier_game_counts):
        before, planned = stage.earlier_game_counts[0], stage.game_count
        change = "extended" if planned > before else "changed in length"
        yield (
            f"This run was {change} after results could be seen: it was planned at {before:,} "
            f"games and {'then had' if plan.is_updated else 'now has'} {planned:,}. That is "
            f"peeking, and the intervals do not allow for it. {_FINAL_HINT}"
        )
    if plan.earlier_rank_by:
        history = ", then by ".join([*plan.earlier_rank_by, plan.rank_by])
        yield (
            f"The ranking (rank_by) was changed after results could be seen: it was by {history}. "
            f"That is peeking, and can choose the winner. {_FINAL_HINT}"
        )


def _update_cautions(analysis: Analysis) -> Iterator[str]:
    plan = analysis.plan
    if not analysis.complete:
        yield (
            f"The run is unfinished: {count(plan.games - len(analysis.stored.id), 'game')} of its "
            "updates remain, and the figures use the blocks that are complete."
        )
    if any(stage.extended for stage in plan.stages):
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
