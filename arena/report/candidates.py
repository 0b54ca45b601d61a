"""Build a race's tables and text: how its candidates stand, and what each option does."""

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
_MAX_LEVELS = 8
_BANDS = 5


class Level(NamedTuple):
    """A value of an option, or a band of its values, with the candidates that have it."""

    label: str
    members: list[Runner]

    @property
    def gap(self) -> float:
        return float(np.mean([member.gap for member in self.members]))


def table(plan: Plan, racing: Racing) -> pd.DataFrame:
    """Return a row for each candidate, best first. The `options` column holds dicts."""
    frame = pd.DataFrame(racing.runners())
    bots = [plan.bots[index] for index in frame["bot"]]
    frame.insert(1, "options", pd.Series([bot.options for bot in bots]))
    return frame.assign(bot=[bot.name for bot in bots])


def for_file(plan: Plan, racing: Racing) -> pd.DataFrame:
    """Return the table for candidates.csv, in which the options are JSON."""
    frame = table(plan, racing)
    return frame.assign(options=[json.dumps(each) for each in frame["options"]])


def rows(frame: pd.DataFrame, tried: Sequence[str], metric: str) -> list[list[str]]:
    """Format the candidates as text, headings first. Options come last, so they can be cut off."""
    lines = [[*HEADINGS, *(one_line(key, 30) for key in tried)]]
    for position, row in enumerate(frame.to_dict("records")):
        gap, error = (figure(row[each], metric, signed=True) for each in ("gap", "standard_error"))
        cells = [row["bot"], row["status"].replace("_", " "), f"{row['games']:,}"]
        cells += [gap, error.lstrip("+")] if position else ["", ""]
        lines.append([*cells, *(value_of(row["options"].get(key)) for key in tried)])
    return lines


def live_rows(plan: Plan, racing: Racing) -> list[list[str]]:
    return rows(table(plan, racing), racing.heats.tried, racing.question.metric)


def effects(plan: Plan, racing: Racing) -> Iterator[tuple[str, list[Level]]]:
    """Group the candidates by each option that has several values. Many numbers form bands."""
    runners = sorted(r for r in racing.runners() if not math.isnan(r.gap))
    for key in racing.heats.tried:
        groups: dict[str, tuple[Any, list[Runner]]] = {}
        for runner in runners:
            value = plan.bots[runner.bot].options.get(key)
            groups.setdefault(json.dumps(value), (value, []))[1].append(runner)
        values, size = list(groups.values()), 1
        if all(isinstance(value, int | float) for value, _ in values):
            values.sort(key=lambda each: each[0])
            size = math.ceil(len(values) / _BANDS) if len(values) > _MAX_LEVELS else 1
        bands = [values[start : start + size] for start in range(0, len(values), size)]
        if len(bands) > 1:
            yield key, [_build_level(band) for band in bands]


def _build_level(band: list[tuple[Any, list[Runner]]]) -> Level:
    ends = dict.fromkeys(value_of(value) for value, _ in (band[0], band[-1]))
    return Level(" to ".join(ends), [runner for _, runners in band for runner in runners])


def state(plan: Plan, racing: Racing) -> str:
    """Describe the state of the race for the progress line."""
    if racing.heats.winner:
        return f"measuring the gain of {plan.bots[racing.leader].name}"
    if racing.heats.ended:
        return f"{plan.bots[racing.leader].name} has won"
    left = f"{len(racing.playing)} of {len(racing.candidates)} left"
    return f"{left}, {plan.bots[racing.leader].name} leads"


def confirming(plan: Plan, racing: Racing) -> str:
    games = 2 * GAMES_PER_TABLE * ((racing.last_block or 0) - racing.heats.ended)
    winner, first = _describe_bot(plan, racing, racing.leader), _describe_first_bot(plan, racing)
    return (
        f"{winner} has won. Its gain over {first} is now measured on new shuffles, in "
        f"{games:,} games."
    )


def all_alike(racing: Racing) -> str:
    advice = "the bot reads these options, and the spelling of their names and values"
    advice = advice if racing.heats.tried else "they are different bots"
    return f"No game has told any two candidates apart. Check that {advice}."


def summary(analysis: RaceAnalysis) -> str:
    plan, racing = analysis.plan, analysis.racing
    if not racing.blocks:
        return "There are too few games to say anything: the first round is not complete."
    metric, total = racing.question.metric, f"{len(racing.candidates)} candidates"
    leader = _describe_bot(plan, racing, racing.leader)
    rivals = [plan.bots[r.bot].name for r in racing.runners()[1:] if r.status != "dropped"]
    within = f"{formatting.margin(racing.question.margin, metric)} {METRIC_WORDS[metric]}"
    after = f"after {count(racing.games - racing.confirming_games, 'game')}"
    if racing.verdict == "undecided":
        return (
            f"It is undecided which of {total} is best, {after}: {leader} leads, but "
            f"{listing(rivals, 4)} could be as good."
        )
    claim = f"{leader} is the best of {total}, {after}."
    if racing.verdict == "within_margin":
        claim = (
            f"{leader} wins among {total}, {after}: none is better by more than {within}, and "
            f"{listing(rivals, 4)} came that close."
        )
    return f"{claim} {_describe_gain(analysis)}"


def cautions(analysis: RaceAnalysis) -> Iterator[str]:
    racing, forfeits = analysis.racing, analysis.faults_by_bot
    if racing.all_alike:
        yield all_alike(racing)
    if racing.heats.tried and 0 in forfeits and racing.leader not in forfeits:
        yield needs_defaults(analysis.plan.bots[0].name)
    if racing.blocks != racing.last_block and analysis.complete:
        what = "its gain was measured" if racing.heats.ended else "it had a verdict"
        yield (
            f"The race reached its game limit before {what}. To go on, give --resume and --out, "
            f"and a --max-games well above {racing.games:,}."
        )


def _describe_gain(analysis: RaceAnalysis) -> str:
    plan, racing = analysis.plan, analysis.racing
    metric, first, winner = (
        racing.question.metric,
        _describe_first_bot(plan, racing),
        plan.bots[racing.leader],
    )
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


def _describe_first_bot(plan: Plan, racing: Racing) -> str:
    first = plan.bots[0]
    if racing.heats.tried and not first.options:
        return f"{first.name} at its defaults"
    return with_options(first.name, first.options if racing.heats.tried else {})


def _describe_bot(plan: Plan, racing: Racing, index: int) -> str:
    bot = plan.bots[index]
    return with_options(bot.name, {key: bot.options.get(key) for key in racing.heats.tried})
