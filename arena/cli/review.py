"""`arena review`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import compare_and_race, options
from arena.cli.terminal import Display, paragraph, show, table, tell
from arena.common import shell

if TYPE_CHECKING:
    from arena.api import Review

_ROWS_SHOWN = 5


def review(
    run: options.RunOrFeedback,
    bot: Annotated[
        str | None,
        typer.Argument(metavar="BOT", help="Its name there. [default: a feedback folder's owner]"),
    ] = None,
    coach: Annotated[str, typer.Option(metavar="BOT", help="A bot that gives values.")] = "expert",
    coach_option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An option for the coach. Repeatable."),
    ] = None,
    games: Annotated[
        int, typer.Option(metavar="N", parser=options.whole, help="How many of its games to value.")
    ] = 20,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the files. [default: RUN/review/BOT]")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers", "-j", metavar="N", help="Coaches at once. [default: the usable cores]"
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the coach: take limits and sandbox from it."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find where a bot loses most, and what to play instead."""
    from arena import api

    try:
        with Display() as display:
            found = api.review(
                run,
                bot,
                coach=coach,
                coach_options=options.bot_options(coach_option, "--coach-option"),
                games=games,
                out=out,
                workers=workers,
                config=config,
                progress=display,
            )
    except KeyboardInterrupt:
        tell("Interrupted. The coach's work so far is kept. Run the same command to resume.")
        raise typer.Exit(130) from None
    for caution in found.cautions:
        tell(f"Warning: {caution}")
    if as_json:
        print(json.dumps(_data(found, run)))
    else:
        _show(found, run)


def _replay_command(run: Path, decision: dict[Any, Any]) -> str:
    return shell.line("arena", "replay", run, decision["game"], "--deal", decision["deal"])


def _data(found: "Review", run: Path) -> dict[str, Any]:
    whole = ("bot", "coach", "games", "cost_per_game", "low", "high")
    data: dict[str, Any] = compare_and_race.plain({key: getattr(found, key) for key in whole})
    for name in ("kinds", "habits", "decisions"):
        data[name] = [
            compare_and_race.plain(row) for row in getattr(found, name).to_dict("records")
        ]
    for decision in data["decisions"]:
        decision["replay"] = _replay_command(run, decision)
    return data | {"folder": str(found.folder)}


def _show(found: "Review", run: Path) -> None:
    from arena.devtools.review import PAGE
    from arena.report import house_rules
    from arena.report.review.costs import SCALE, bounds, figure

    paragraph(found.summary)
    if house := house_rules.sentence(found.rules):
        paragraph(house)
    for key, rows in (("kind", found.kinds), ("habit", found.habits[:_ROWS_SHOWN])):
        cells = [
            (row[key], figure(row["cost_per_game"]), bounds(row["low"], row["high"]), row["moves"])
            for row in rows.to_dict("records")
        ]
        if cells:
            show()
            table([key.capitalize(), "Cost a game", "95% interval", "Moves"], cells, left=[0])
    show()
    paragraph(SCALE)
    if decisions := found.decisions.to_dict("records"):
        show()
        headers = ["Game", "Where", "Played", "Better", "Cost", "Habit"]
        table(headers, map(_cells, decisions[:_ROWS_SHOWN]), left=[1, 2, 3, 5])
        _show_first_habit(found, decisions, run)
    show(f"\nReplays, more advice and tests, and CSV files: {found.folder / PAGE}")


def _show_first_habit(found: "Review", decisions: list[dict[Any, Any]], run: Path) -> None:
    """The costliest that has a rule to mend it, and an example."""
    from arena.report.review.habits import NO_RULE

    cases = [
        (habit, each)
        for habit in found.habits.to_dict("records")
        for each in decisions
        if each["habit"] == habit["habit"] and habit["cost_per_game"] > 0
    ]
    if not cases:
        return
    habit, example = min(cases, key=lambda case: case[0]["advice"] == NO_RULE)
    show()
    opening = "Start with" if found.low > 0 else "If anything, start with"
    paragraph(f"{opening} {habit['habit']}. {habit['advice']}")
    replay = _replay_command(run, example)
    show(f"Its worst case:  {replay}")
    show(f"Ask a new version, in any language:  {replay} --seat {example['seat']} --ask BOT")
    show("Or, in Python, add this to the file of tests that `arena new` wrote:\n")
    show(example["test"].rstrip())


def _cells(row: dict[Any, Any]) -> list[object]:
    from arena.report.review.costs import figure, where

    place = where(row["deal"], row["trick"])
    return [row["game"], place, row["played"], row["better"], figure(row["cost"]), row["habit"]]
