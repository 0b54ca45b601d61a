"""The `arena review` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import options
from arena.cli.options import integer, with_value
from arena.cli.terminal import Display, echo, echo_json, echo_paragraph, echo_table, exit_with
from arena.common.shell import replay_command

if TYPE_CHECKING:
    from arena.api import Review

_ROWS_SHOWN = 5
_INTERRUPTED = "Interrupted. The coach's work so far is kept. Run the same command to resume."


def review(
    run: options.RunOrFeedback,
    bot: Annotated[
        str | None,
        typer.Argument(metavar="BOT", help="Its name there. [default: a feedback folder's owner]"),
    ] = None,
    coach: Annotated[str, with_value("BOT", "A bot that gives values.")] = "expert",
    coach_option: Annotated[list[str] | None, options.bot_option("the coach")] = None,
    games: Annotated[int, integer("How many of its games to value.")] = 20,
    out: Annotated[
        Path | None, with_value("DIR", "For the files. [default: RUN/review/BOT]")
    ] = None,
    workers: Annotated[
        int | None,
        with_value("N", "Coaches at once. [default: the usable cores]", "--workers", "-j"),
    ] = None,
    config: Annotated[
        Path | None, with_value("FILE", "For the coach: take limits and sandbox from it.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find where a bot loses most, and what to play instead."""
    from arena import api

    try:
        with Display() as display:
            result = api.review(
                run,
                bot,
                coach=coach,
                coach_options=options.parse_options(coach_option, "--coach-option"),
                games=games,
                out=out,
                workers=workers,
                config=config,
                progress=display,
            )
    except KeyboardInterrupt:
        exit_with(130, _INTERRUPTED)
    for caution in result.cautions:
        display.warn(caution)
    decisions = result.decisions.to_dict("records")
    for each in decisions:
        each["replay"] = replay_command(run, each["game"], each["deal"])
    if as_json:
        fields = "bot coach games cost_per_game low high".split()
        data = {name: getattr(result, name) for name in fields}
        data |= {name: getattr(result, name).to_dict("records") for name in ("kinds", "habits")}
        echo_json(data | {"decisions": decisions, "folder": str(result.folder)})
    else:
        _show_review(result, decisions)


def _show_review(result: "Review", decisions: list[dict[Any, Any]]) -> None:
    from arena.devtools.review import PAGE
    from arena.report import formatting
    from arena.report.review.costs import SCALE, bounds, figure, format_position

    echo_paragraph(result.summary)
    if rules_note := formatting.describe_house_rules(result.rules):
        echo_paragraph(rules_note)
    for key, rows in (("kind", result.kinds), ("habit", result.habits[:_ROWS_SHOWN])):
        cells = [
            (row[key], figure(row["cost_per_game"]), bounds(row["low"], row["high"]), row["moves"])
            for row in rows.to_dict("records")
        ]
        if cells:
            echo()
            echo_table([key.capitalize(), "Cost a game", "95% interval", "Moves"], cells, left=[0])
    echo()
    echo_paragraph(SCALE)
    if decisions:
        echo()
        headers = ["Game", "Where", "Played", "Better", "Cost", "Habit"]
        lines = []
        for row in decisions[:_ROWS_SHOWN]:
            position, cost = format_position(row["deal"], row["trick"]), figure(row["cost"])
            lines.append([row["game"], position, row["played"], row["better"], cost, row["habit"]])
        echo_table(headers, lines, left=[1, 2, 3, 5])
        _show_first_habit(result, decisions)
    echo(f"\nReplays, more advice and tests, and CSV files: {result.folder / PAGE}")


def _show_first_habit(result: "Review", decisions: list[dict[Any, Any]]) -> None:
    """Print the costliest habit, preferring one that has advice, and an example of it."""
    from arena.report.review.habits import NO_RULE

    cases = [
        (habit, each)
        for habit in result.habits.to_dict("records")
        for each in decisions
        if each["habit"] == habit["habit"] and habit["cost_per_game"] > 0
    ]
    if not cases:
        return
    habit, example = min(cases, key=lambda case: case[0]["advice"] == NO_RULE)
    echo()
    opening = "Start with" if result.low > 0 else "If anything, start with"
    echo_paragraph(f"{opening} {habit['habit']}. {habit['advice']}")
    replay = example["replay"]
    echo(f"Its worst case:  {replay}")
    echo(f"Ask a new version, in any language:  {replay} --seat {example['seat']} --ask BOT")
    echo("Or, in Python, add this to the file of tests that `arena new` wrote:\n")
    echo(example["test"].rstrip())
