"""Compose each student's feedback in a grading run, which explains how the mark came about."""

import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path

from arena.common.text import count, join_words
from arena.report import feedback_readme
from arena.report.marks_table import MarkRow, Marks
from arena.report.profiles import Profile
from arena.stats.analysis import Analysis
from arena.stats.marks import Scale, Step
from arena.store.plan import Plan, SkippedEntry

_WIDTH = 90
_NOT_GRADED = "Your bot has no mark yet, through no fault of yours. Your teacher has the reason."


def compose_all(
    run: Path, analysis: Analysis, marks: Marks, profiles: list[Profile]
) -> dict[str, str]:
    """Return the text for each entry, by name. It needs no other file, and names no classmate."""
    plan, by_name = analysis.plan, {each.bot.name: each for each in profiles}
    failed = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    texts = {}
    for row in marks.entrants:
        lines = [f"{row.bot} in {plan.name}", ""]
        if row.status == "not graded":
            lines += [_NOT_GRADED]
        elif row.bot in failed:
            lines += _explain_failure(failed[row.bot])
        else:
            profile = by_name[row.bot]
            lines += [
                *_explain_mark(plan, marks, row),
                *feedback_readme.fault_lines(run, plan, profile),
            ]
            lines += feedback_readme.style_lines(profile, "opponents")
            lines += feedback_readme.entry_lines(profile.bot)
        texts[row.bot] = "\n".join([*lines, ""])
    return texts


def describe_field(plan: Plan) -> str:
    """Name the three opponents. The organiser's own bots stay unnamed."""
    names = (
        Path(bot.run[-1]).stem.removesuffix("_bot") if bot.builtin else "a bot of the teacher's"
        for bot in (plan.bots[index] for index in plan.field)
    )
    return join_words(list(names))


def _explain_failure(entry: SkippedEntry) -> list[str]:
    opening = "Your mark is 0, because your bot could not play:"
    closing = f"Entry hash: {entry.hash or 'unknown'}"
    return [opening, "", entry.full_reason, "", feedback_readme.CHECK_HINT, closing]


def _explain_mark(plan: Plan, marks: Marks, row: MarkRow) -> Iterator[str]:
    scale = marks.scale
    assert scale
    yield f"Your mark is {marks.format(row.mark)}. The highest mark is {scale.top:g}."
    yield ""
    yield _wrap(
        f"Your bot played {count(row.games, 'game')} of Hearts against the same three opponents as "
        f"everybody: {describe_field(plan)}. No classmate was at the table, and the cards were "
        f"shuffled after you handed in. Your bot took {row.points_per_deal:.2f} points a deal on "
        "average, and fewer is better. Other bots, whose marks are fixed, played those "
        "opponents too:"
    )
    table = [(step.points, _name(plan, step), step.mark) for step in scale.steps]
    table.append((row.points_per_deal, "YOUR BOT", row.mark))
    width = max(len(name) for _, name, _ in table)
    yield f"  {'':<{width}}  points a deal    mark"
    for points, name, mark in sorted(table, key=lambda each: each[0]):
        yield f"  {name:<{width}}  {points:>13.2f}  {marks.format(mark):>6}"
    yield ""
    yield from _explain_sum(plan, marks, scale, row)
    if row.mark_low < row.mark_high:
        yield _wrap(
            "Cards are partly luck. After endless games, your mark would very likely lie between "
            f"{marks.format(row.mark_low)} and {marks.format(row.mark_high)} (a 95% interval)."
        )
    yield _wrap(
        "This mark is for play alone, with no deduction for handing in late. Your gradebook may "
        "show it scaled to the assignment's points."
    )
    if row.forfeits:
        yield _wrap(
            "A bot forfeits a game if it crashes, is too slow or breaks a rule. From then on, each "
            "deal of that game counts as at least 26 points."
        )


def _explain_sum(plan: Plan, marks: Marks, scale: Scale, row: MarkRow) -> Iterator[str]:
    points, worst, best = row.points_per_deal, scale.steps[0], scale.steps[-1]
    if points <= best.points:
        yield _wrap(
            f"Yours did at least as well as {_name(plan, best)}, so it has the highest mark."
        )
    elif points >= worst.points:
        yield _wrap(f"Yours did no better than {_name(plan, worst)}, so it has the lowest mark.")
    else:
        low, high = next(
            pair for pair in itertools.pairwise(scale.steps) if points > pair[1].points
        )
        share = (low.points - points) / (low.points - high.points)
        yield _wrap(
            f"Yours is {share:.0%} of the way from {_name(plan, low)} to {_name(plan, high)}, "
            f"so its mark is that far from {low.mark:g} to {high.mark:g}:"
        )
        gain, gap = (f"({low.points:.2f} - {each:.2f})" for each in (points, high.points))
        rise = f"({high.mark:g} - {low.mark:g})"
        yield f"  {low.mark:g} + {rise} x {gain} / {gap} = {marks.format(row.mark)}"
        yield ""


def _name(plan: Plan, step: Step) -> str:
    return "the worst possible" if step.bot is None else plan.bots[step.bot].name


def _wrap(paragraph: str) -> str:
    return textwrap.fill(paragraph, _WIDTH) + "\n"
