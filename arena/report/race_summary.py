"""Build a race's tables and text: candidate standings and the effect of each option."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.common.text import count, join_words, one_line
from arena.report import formatting
from arena.report.formatting import METRIC_LABELS, figure, interval, option_value, with_options
from arena.stats.race_tracker import CandidateStanding, RaceAnalysis, RaceTracker
from arena.store.plan import GAMES_PER_TABLE, Plan

TEXT_COLUMNS = (0, 1)
HEADINGS = ("candidate", "status", "games", "gap", "±")
_MAX_LEVELS = 8
_BANDS = 5


class Level(NamedTuple):
    """A value of an option, or a bin of its values, with the candidates that have it."""

    label: str
    members: list[CandidateStanding]

    @property
    def gap(self) -> float:
        return float(np.mean([member.gap for member in self.members]))


def build_table(plan: Plan, tracker: RaceTracker) -> pd.DataFrame:
    """Return a row for each candidate, best first. The `options` column holds dicts."""
    frame = pd.DataFrame(tracker.standings())
    bots = [plan.bots[index] for index in frame["bot"]]
    frame.insert(1, "options", pd.Series([bot.options for bot in bots]))
    return frame.assign(bot=[bot.name for bot in bots])


def build_csv_table(plan: Plan, tracker: RaceTracker) -> pd.DataFrame:
    """Return the table for candidates.csv, in which the options are JSON."""
    frame = build_table(plan, tracker)
    return frame.assign(options=[json.dumps(each) for each in frame["options"]])


def format_rows(frame: pd.DataFrame, tried: Sequence[str], metric: str) -> list[list[str]]:
    """Format the candidates as text, headings first. Options come last, so they can be cut off."""
    lines = [[*HEADINGS, *(one_line(key, 30) for key in tried)]]
    for position, row in enumerate(frame.to_dict("records")):
        gap, error = (figure(row[each], metric, signed=True) for each in ("gap", "standard_error"))
        cells = [row["bot"], row["status"].replace("_", " "), f"{row['games']:,}"]
        cells += [gap, error.lstrip("+")] if position else ["", ""]
        lines.append([*cells, *(option_value(row["options"].get(key)) for key in tried)])
    return lines


def live_rows(plan: Plan, tracker: RaceTracker) -> list[list[str]]:
    return format_rows(build_table(plan, tracker), tracker.state.tried, tracker.criterion.metric)


def group_by_option(plan: Plan, tracker: RaceTracker) -> Iterator[tuple[str, list[Level]]]:
    """Group the candidates by each option that has several values. Numbers may be binned."""
    standings = sorted(each for each in tracker.standings() if not math.isnan(each.gap))
    for key in tracker.state.tried:
        groups: dict[str, tuple[Any, list[CandidateStanding]]] = {}
        for standing in standings:
            value = plan.bots[standing.bot].options.get(key)
            groups.setdefault(json.dumps(value), (value, []))[1].append(standing)
        values, size = list(groups.values()), 1
        if all(isinstance(value, int | float) for value, _ in values):
            values.sort(key=lambda each: each[0])
            size = math.ceil(len(values) / _BANDS) if len(values) > _MAX_LEVELS else 1
        bands = [values[start : start + size] for start in range(0, len(values), size)]
        if len(bands) > 1:
            yield key, [_build_level(band) for band in bands]


def _build_level(band: list[tuple[Any, list[CandidateStanding]]]) -> Level:
    ends = dict.fromkeys(option_value(value) for value, _ in (band[0], band[-1]))
    return Level(" to ".join(ends), [member for _, members in band for member in members])


def describe_state(plan: Plan, tracker: RaceTracker) -> str:
    """Describe the state of the race for the progress line."""
    if tracker.state.winner:
        return f"measuring the gain of {plan.bots[tracker.leader].name}"
    if tracker.state.ended:
        return f"{plan.bots[tracker.leader].name} has won"
    left = f"{len(tracker.playing)} of {len(tracker.candidates)} left"
    return f"{left}, {plan.bots[tracker.leader].name} leads"


def describe_confirmation(plan: Plan, tracker: RaceTracker) -> str:
    games = 2 * GAMES_PER_TABLE * ((tracker.last_block or 0) - tracker.state.ended)
    winner, first = _describe_bot(plan, tracker, tracker.leader), _describe_first_bot(plan, tracker)
    return (
        f"{winner} has won. Its gain over {first} is now measured on new shuffles, in "
        f"{games:,} games."
    )


def all_alike_warning(tracker: RaceTracker) -> str:
    advice = "the bot reads these options, and the spelling of their names and values"
    advice = advice if tracker.state.tried else "they are different bots"
    return f"No game has told any two candidates apart. Check that {advice}."


def summary(analysis: RaceAnalysis) -> str:
    plan, tracker = analysis.plan, analysis.tracker
    if not tracker.blocks:
        return "There are too few games to say anything: the first round is not complete."
    metric, total = tracker.criterion.metric, f"{len(tracker.candidates)} candidates"
    leader = _describe_bot(plan, tracker, tracker.leader)
    rivals = [plan.bots[r.bot].name for r in tracker.standings()[1:] if r.status != "dropped"]
    within = f"{formatting.margin(tracker.criterion.margin, metric)} {METRIC_LABELS[metric]}"
    after = f"after {count(tracker.games - tracker.confirming_games, 'game')}"
    if tracker.verdict == "undecided":
        return (
            f"It is undecided which of {total} is best, {after}: {leader} leads, but "
            f"{join_words(rivals, 4)} could be as good."
        )
    claim = f"{leader} is the best of {total}, {after}."
    if tracker.verdict == "within_margin":
        claim = (
            f"{leader} wins among {total}, {after}: none is better by more than {within}, and "
            f"{join_words(rivals, 4)} came that close."
        )
    return f"{claim} {_describe_gain(analysis)}"


def cautions(analysis: RaceAnalysis) -> Iterator[str]:
    tracker, forfeits = analysis.tracker, analysis.faults_by_bot
    if tracker.all_alike:
        yield all_alike_warning(tracker)
    if tracker.state.tried and 0 in forfeits and tracker.leader not in forfeits:
        yield defaults_warning(analysis.plan.bots[0].name)
    if tracker.blocks != tracker.last_block and analysis.complete:
        what = "its gain was measured" if tracker.state.ended else "it had a verdict"
        yield (
            f"The race reached its game limit before {what}. To go on, give --resume and --out, "
            f"and a --max-games well above {tracker.games:,}."
        )


def _describe_gain(analysis: RaceAnalysis) -> str:
    plan, tracker = analysis.plan, analysis.tracker
    metric, winner = tracker.criterion.metric, plan.bots[tracker.leader]
    first = _describe_first_bot(plan, tracker)
    if not tracker.state.winner:
        return "It is the first bot named, so there is no gain to measure."
    if (gain := tracker.gain(metric)) is None:
        return f"The gain of {winner.name} over {first} is not yet measured."
    meaning = "so it may be no better"
    if forfeits := analysis.faults_by_bot.get(0):
        meaning = f"but {plan.bots[0].name} forfeited {count(len(forfeits), 'game')}"
    elif gain.low > 0:
        meaning = "so it is better"
    elif tracker.verdict == "best" and 0 in tracker.candidates:
        # The race has already shown that the first bot is behind.
        meaning = "so these games alone do not confirm the lead that the race found"
    elif gain.high < 0:
        meaning = "so it is worse"
    return (
        f"In {tracker.confirming_games:,} games on new shuffles, the gain of {winner.name} over "
        f"{first} is {interval(gain, metric)} {METRIC_LABELS[metric]}, {meaning}."
    )


def defaults_warning(first: str) -> str:
    return (
        f"{first} also plays without the options that are tried, so that the winner's gain can be "
        "measured. Give each a default in its code, or a value with --option."
    )


def _describe_first_bot(plan: Plan, tracker: RaceTracker) -> str:
    first = plan.bots[0]
    if tracker.state.tried and not first.options:
        return f"{first.name} at its defaults"
    return with_options(first.name, first.options if tracker.state.tried else {})


def _describe_bot(plan: Plan, tracker: RaceTracker, index: int) -> str:
    bot = plan.bots[index]
    return with_options(bot.name, {key: bot.options.get(key) for key in tracker.state.tried})
