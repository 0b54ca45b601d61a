"""Word a comparison: its verdict, its state while it is undecided, and its example deals."""

import math

from arena.common.text import count
from arena.report import formatting
from arena.report.formatting import METRIC_LABELS, figure
from arena.stats.comparison import GAMES_PER_BLOCK, PairedComparison
from arena.store.plan import Plan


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
        f"A new comparison with --metric points would be quicker, at about {round_games(games):,} "
        "games in all. It judges the points taken, and not the places."
    )


def round_games(games: float) -> int:
    """Round a predicted number of games to two digits, and to at least one block."""
    return max(int(float(f"{games:.2g}")), GAMES_PER_BLOCK)


def describe_choice(trick: int, cards: str) -> str:
    """Say what a bot chose in a trick, or at the pass, which is trick 0."""
    return f"played {cards} in trick {trick}" if trick else f"passed {cards}"


def _format_error(error: float, metric: str) -> str:
    return figure(error, metric, signed=True).lstrip("+")
