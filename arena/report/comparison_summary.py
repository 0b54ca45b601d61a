"""Word a comparison: its verdict, its state while it is undecided, and its example deals."""

import math
from collections.abc import Iterator

from arena.common.text import count
from arena.report import formatting
from arena.report.formatting import METRIC_LABELS, figure
from arena.stats.comparison import GAMES_PER_BLOCK, ComparisonAnalysis, PairedComparison
from arena.stats.example_deals import Swing
from arena.store.plan import Plan

_VERBS = {"pass": "passed", "lead": "led", "follow": "followed with", "discard": "discarded"}
# The field does not suit the bots if they take the same end place in this share of enough games.
_MOST_GAMES, _ENOUGH_GAMES = 0.85, 40


def summary(plan: Plan, paired: PairedComparison) -> str:
    new, old = (bot.name for bot in plan.bots[:2])
    metric, words = paired.criterion.metric, METRIC_LABELS[paired.criterion.metric]
    margin = formatting.margin(paired.criterion.margin, metric)
    (decision, blocks), estimate = paired.decision(), paired.estimate(metric)
    claim = {
        "better": f"{new} is better than {old}",
        "worse": f"{new} is worse than {old}",
        "equivalent": f"{new} and {old} are equivalent, to within {margin} {words}",
        "undecided": f"It is undecided whether {new} or {old} is better",
    }[decision]
    games = count(blocks * GAMES_PER_BLOCK, "game")
    difference = formatting.interval(estimate, metric)
    sentences = [f"{claim}: the difference in {words} is {difference}, after {games}."]
    if decision == "undecided" and estimate.standard_error:
        sentences.append(f"Its standard error is {_format_error(estimate.standard_error, metric)}.")
    if (needed := paired.games_needed()) == math.inf:
        sentences.append("No verdict is in sight with so small a margin.")
    elif needed:
        sentences.append(f"A verdict needs about {round_games(needed):,} more games.")
    return " ".join(sentences)


def describe_state(paired: PairedComparison) -> str:
    """Describe the estimate, and how far off a verdict is, for the progress line."""
    metric, needed = paired.criterion.metric, paired.games_needed()
    estimate = paired.estimate(metric)
    text = figure(estimate.difference, metric, signed=True)
    if estimate.standard_error:
        text += f" ± {_format_error(estimate.standard_error, metric)}"
    if needed is None:
        return text
    if math.isinf(needed):
        return f"{text}, no verdict in sight"
    return f"{text}, about {round_games(needed):,} more games"


def advise_points(paired: PairedComparison) -> str:
    """Say so if a new comparison on `points` would end much sooner than this one, or return ""."""
    if not (games := paired.games_on_points()):
        return ""
    return (
        f"A new comparison with --metric points would probably be quicker, at about "
        f"{round_games(games):,} games in all. It judges the points taken, and not the places."
    )


def cautions(analysis: ComparisonAnalysis) -> Iterator[str]:
    """Yield what may keep a comparison from a useful verdict, and what to do about it."""
    paired, games = analysis.paired, analysis.counted
    verdict = paired.decision()[0]
    if paired.is_alike:
        yield "No game has told the two apart. Check that your change is in NEW, and takes effect."
    elif verdict in ("undecided", "equivalent") and paired.criterion.metric != "points":
        places = games.places[games.bots < 2]
        for place, word, field in ((1, "first", "stronger"), (4, "last", "weaker")):
            if len(places) >= _ENOUGH_GAMES and (share := (places == place).mean()) > _MOST_GAMES:
                yield (
                    f"The two came {word} in {share:.0%} of their games, so their places show "
                    f"little. Try a {field} --field, or --metric points."
                )
    if advice := advise_points(paired):
        yield advice
    if verdict == "undecided" and analysis.complete:
        yield (
            "The comparison reached its game limit. To go on, give --resume and --out, and a "
            f"--max-games well above {len(games.id):,}."
        )


def round_games(games: float) -> int:
    """Round a predicted number of games to two digits, and to tens at least."""
    return max(int(round(float(f"{games:.2g}"), -1)), 10)


def describe_choice(swing: Swing, cards: str) -> str:
    """Say what one of the bots chose at an example's first difference."""
    return f"{_VERBS[swing.kind]} {cards}" + f" in trick {swing.trick}" * bool(swing.trick)


def _format_error(error: float, metric: str) -> str:
    return figure(error, metric, signed=True).lstrip("+")
