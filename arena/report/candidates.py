"""A race in words and tables: how its candidates stand, and what each option does."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.common.text import count, listing, one_line
from arena.report import formatting
from arena.report.formatting import METRIC_WORDS, figure, interval, value_of, with_options
from arena.stats.race_progress import RaceAnalysis, Racing, Runner
from arena.store.plan import GAMES_PER_TABLE, Plan

HEADINGS = ("candidate", "status", "games", "gap", "±")
_MOST_LEVELS = 8
_BANDS = 5


class Level(NamedTuple):
    """A value of an option, or a band of its values, with the candidates that have it."""

    label: str
    runners: list[Runner]

    @property
    def gap(self) -> float:
        return float(np.mean([runner.gap for runner in self.runners]))


def table(plan: Plan, racing: Racing) -> pd.DataFrame:
    """Best first. The options are dicts."""
    found = pd.DataFrame(racing.runners())
    bots = [plan.bots[place] for place in found["bot"]]
    found.insert(1, "options", pd.Series([bot.options for bot in bots]))
    return found.assign(bot=[bot.name for bot in bots])


def for_file(plan: Plan, racing: Racing) -> pd.DataFrame:
    """candidates.csv, where the options are JSON."""
    found = table(plan, racing)
    return found.assign(options=[json.dumps(each) for each in found["options"]])


def rows(found: pd.DataFrame, tried: Sequence[str], metric: str) -> list[list[str]]:
    """A `table` for people, with the headings first. The options come last, and may be left off."""
    lines = [[*HEADINGS, *(one_line(key, 30) for key in tried)]]
    for place, row in enumerate(found.to_dict("records")):
        gap, error = (figure(row[each], metric, signed=True) for each in ("gap", "standard_error"))
        lines.append(
            [
                row["bot"],
                row["status"].replace("_", " "),
                f"{row['games']:,}",
                *((gap, error.lstrip("+")) if place else ("", "")),
                *(value_of(row["options"].get(key)) for key in tried),
            ]
        )
    return lines


def live_rows(plan: Plan, racing: Racing) -> list[list[str]]:
    return rows(table(plan, racing), racing.heats.tried, racing.question.metric)


def effects(plan: Plan, racing: Racing) -> Iterator[tuple[str, list[Level]]]:
    """Of each option that has several values. Many numbers are gathered in bands."""
    runners = sorted(r for r in racing.runners() if not math.isnan(r.gap))
    for key in racing.heats.tried:
        groups: dict[str, tuple[Any, list[Runner]]] = {}
        for runner in runners:
            value = plan.bots[runner.bot].options.get(key)
            groups.setdefault(json.dumps(value), (value, []))[1].append(runner)
        values, size = list(groups.values()), 1
        if all(isinstance(value, int | float) for value, _ in values):
            values.sort(key=lambda each: each[0])
            size = math.ceil(len(values) / _BANDS) if len(values) > _MOST_LEVELS else 1
        bands = [values[start : start + size] for start in range(0, len(values), size)]
        if len(bands) > 1:
            yield key, [_level(band) for band in bands]


def _level(band: list[tuple[Any, list[Runner]]]) -> Level:
    ends = dict.fromkeys(value_of(value) for value, _ in (band[0], band[-1]))
    return Level(" to ".join(ends), [runner for _, runners in band for runner in runners])


def state(plan: Plan, racing: Racing) -> str:
    """For a line of progress."""
    if racing.heats.winner:
        return f"measuring the gain of {plan.bots[racing.leader].name}"
    if racing.heats.ended:
        return f"{plan.bots[racing.leader].name} has won"
    left = f"{len(racing.playing)} of {len(racing.candidates)} left"
    return f"{left}, {plan.bots[racing.leader].name} leads"


def confirming(plan: Plan, racing: Racing) -> str:
    games = 2 * GAMES_PER_TABLE * ((racing.last_block or 0) - racing.heats.ended)
    return (
        f"{_described(plan, racing, racing.leader)} has won. Its gain over {_first(plan, racing)} "
        f"is now measured on new shuffles, in {games:,} games."
    )


def all_alike(racing: Racing) -> str:
    doubt = "Check that the bot reads these options, and the spelling of their names and values."
    return "No game has told any two candidates apart. " + (
        doubt if racing.heats.tried else "Check that they are different bots."
    )


def summary(analysis: RaceAnalysis) -> str:
    plan, racing = analysis.plan, analysis.racing
    if not racing.blocks:
        return "There are too few games to say anything: the first round is not complete."
    metric, everyone = racing.question.metric, f"{len(racing.candidates)} candidates"
    leader = _described(plan, racing, racing.leader)
    rivals = [plan.bots[r.bot].name for r in racing.runners()[1:] if r.status != "dropped"]
    within = f"{formatting.margin(racing.question.margin, metric)} {METRIC_WORDS[metric]}"
    after = f"after {count(racing.games - racing.confirming_games, 'game')}"
    if racing.verdict == "undecided":
        return (
            f"It is undecided which of {everyone} is best, {after}: {leader} leads, but "
            f"{listing(rivals, 4)} could be as good."
        )
    claim = f"{leader} is the best of {everyone}, {after}."
    if racing.verdict == "within_margin":
        claim = (
            f"{leader} wins among {everyone}, {after}: none is better by more than {within}, and "
            f"{listing(rivals, 4)} came that close."
        )
    return f"{claim} {_gain(analysis)}"


def cautions(analysis: RaceAnalysis) -> Iterator[str]:
    racing = analysis.racing
    if racing.all_alike:
        yield all_alike(racing)
    if (
        racing.heats.tried
        and 0 in analysis.faults_by_bot
        and racing.leader not in analysis.faults_by_bot
    ):
        yield needs_defaults(analysis.plan.bots[0].name)
    if racing.blocks != racing.last_block and analysis.complete:
        what = "its gain was measured" if racing.heats.ended else "it had a verdict"
        yield (
            f"The race reached its most games before {what}. To go on, give --resume and --out, "
            f"and a --max-games well above {racing.games:,}."
        )


def _gain(analysis: RaceAnalysis) -> str:
    plan, racing = analysis.plan, analysis.racing
    metric, first, winner = racing.question.metric, _first(plan, racing), plan.bots[racing.leader]
    if not racing.heats.winner:
        return "It is the first bot named, so there is no gain to measure."
    if (gain := racing.gain(metric)) is None:
        return f"The gain of {winner.name} over {first} is not yet measured."
    meaning = "so it may be no better"
    if forfeits := analysis.faults_by_bot.get(0):
        meaning = f"but {plan.bots[0].name} forfeited {count(len(forfeits), 'game')}"
    elif gain.low > 0:
        meaning = "so it is better"
    elif racing.verdict == "best" and 0 in racing.candidates:
        # The race has already shown that the first bot is behind.
        meaning = "so these games alone do not confirm the lead that the race found"
    elif gain.high < 0:
        meaning = "so it is worse"
    return (
        f"In {racing.confirming_games:,} games on new shuffles, the gain of {winner.name} over "
        f"{first} is {interval(gain, metric)} {METRIC_WORDS[metric]}, {meaning}."
    )


def needs_defaults(first: str) -> str:
    return (
        f"{first} also plays without the options that are tried, so that the winner's gain can be "
        "measured. Give each a default in its code, or a value with --option."
    )


def _first(plan: Plan, racing: Racing) -> str:
    first = plan.bots[0]
    if racing.heats.tried and not first.options:
        return f"{first.name} at its defaults"
    return with_options(first.name, first.options if racing.heats.tried else {})


def _described(plan: Plan, racing: Racing, place: int) -> str:
    bot = plan.bots[place]
    return with_options(bot.name, {key: bot.options.get(key) for key in racing.heats.tried})
