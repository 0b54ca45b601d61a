"""Has a coach value one bot's stored decisions, and writes what they cost.

The best of many noisy values is too high. So one look at a position chooses the better move, and a
second, on fresh samples, gives the cost. The costliest are chosen by those two, and valued anew.
"""

import heapq
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from arena.common.errors import InputError
from arena.common.progress import Progress, Tally
from arena.common.text import count, one_line
from arena.config.settings import ExecutionConfig
from arena.devtools.answer_cache import AnswerCache
from arena.devtools.coach import Ask, Coaching, Values
from arena.devtools.temp_workspace import admitted, bench, installed
from arena.entries.entry import Entry
from arena.hearts.rules import Rules
from arena.host.process import Nursery
from arena.report import csv_files
from arena.report.decisions import Decision, in_game
from arena.report.html import page
from arena.report.review import files, sample
from arena.report.review.costs import Review
from arena.report.review.findings import Finding

DEFAULT_GAMES = 20
MOST_GAMES = 1000
PAGE = "review.html"
_COSTLIEST = 10
_HABITS_WITH_AN_EXAMPLE = 10
_LAST_LOOKS = range(2, 6)
_NEARLY_AS_GOOD = 1 / 3
"""A test accepts the cards that lose at most this share of what the played one lost."""


def review(
    run: Path,
    bot: str | None,
    coach: Entry,
    games: int,
    execution: ExecutionConfig,
    out: Path | None,
    progress: Progress,
) -> Review:
    if not 1 <= games <= MOST_GAMES:
        raise InputError(f"The number of games must be from 1 to {MOST_GAMES:,}, not {games}.")
    source, own_folder, cautions = sample.of(run, bot, games)
    seated = [(game, game.names.index(source.owner)) for game in source.games]
    decisions = [each for game, seat in seated for each in in_game(source.rules, game, [seat])]
    if not decisions:
        raise InputError(
            f"{one_line(source.owner)} forfeited before its first choice in each of these games. "
            "faults.csv says why."
        )
    folder = out or own_folder
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a folder with --out.")
    execution = replace(execution, conditions=replace(execution.conditions, rules=source.rules))
    with bench(execution, [coach], progress) as workspace:
        contestant = admitted(workspace, coach)
        with Nursery() as nursery:
            program = installed(workspace, contestant, nursery)
        cache = AnswerCache(folder, contestant, source.rules, execution.conditions.limits)
        coaching = Coaching(workspace, program, coach.name, cache)
        findings = _all_valued(coaching, decisions, progress)
        costliest = _costliest(coaching, findings, source.rules, progress)
    found = Review(folder, source, coach.name, findings, costliest, cautions)
    texts = {PAGE: page.review(found, source, costliest)}
    for name in ("kinds", "habits", "decisions", "moves"):
        texts[f"{name}.csv"] = csv_files.csv_text(getattr(found, name))
    if kept := files.write(folder, {name: text.encode() for name, text in texts.items()}):
        progress.say(f"The earlier review is kept in {kept}.")
    return found


def _all_valued(
    coaching: Coaching, decisions: Sequence[Decision], progress: Progress
) -> list[Finding]:
    stored = [coaching.from_cache(_valued, each) for each in decisions]
    pending = [each for each, finding in zip(decisions, stored, strict=True) if not finding]
    if reused := len(decisions) - len(pending):
        progress.say(f"Already valued: {reused:,} of {count(len(decisions), 'decision')}.")
    games = len({each["game"] for each in decisions})
    left, alone = Counter(each["game"] for each in pending), threading.Lock()

    def counted(decision: Decision, ask: Ask) -> Finding:
        finding = _valued(decision, ask)
        with alone:
            left[decision["game"]] -= 1
            if isinstance(progress, Tally):
                progress.decisions(len(decisions) - left.total(), len(decisions))
            elif not left[decision["game"]]:
                progress.games(games - len(+left), games, 0)
        return finding

    valued = iter(coaching.each(counted, pending))
    return [finding or next(valued) for finding in stored]


def _valued(decision: Decision, ask: Ask) -> Finding:
    choice = decision["choice"]
    played = choice if isinstance(choice, str) else " ".join(choice)
    first = ask(decision, [played], 0)
    better = max(first, key=first.__getitem__)
    if first[better] == first[played]:
        return Finding(decision, played, played)
    second = ask(decision, [played, better], 1)
    cost, suspicion = (values[better] - values[played] for values in (second, first))
    return Finding(decision, played, better, cost, suspicion)


def _costliest(
    coaching: Coaching, findings: Sequence[Finding], rules: Rules, progress: Progress
) -> list[Finding]:
    """With the worst example of each of the costliest habits, if it is not among them."""
    suspects = sorted((f for f in findings if f.cost > 0), key=lambda f: -f.cost - f.suspicion)
    by_habit: dict[object, float] = {}
    for finding in findings:
        by_habit[finding.habit(rules)] = by_habit.get(finding.habit(rules), 0) + finding.cost
    chosen = suspects[:_COSTLIEST]
    for habit in heapq.nlargest(_HABITS_WITH_AN_EXAMPLE, by_habit, key=by_habit.__getitem__):
        if all(each.habit(rules) is not habit for each in chosen):
            chosen += [each for each in suspects if each.habit(rules) is habit][:1]
    if chosen:
        progress.say(f"Valuing the costliest {count(len(chosen), 'decision')} again.")
    confirmed = [each for each in coaching.each(_confirmed, chosen) if each.cost > 0]
    return sorted(confirmed, key=lambda each: -each.cost)


def _confirmed(finding: Finding, ask: Ask) -> Finding:
    played, better = finding.played, finding.better
    looks = [ask(finding.decision, [played, better], look) for look in _LAST_LOOKS]
    always = [choice for choice in looks[0] if all(choice in look for look in looks)]
    means: Values = {choice: fmean(look[choice] for look in looks) for choice in always}
    cost = means[better] - means[played]
    enough = means[better] - _NEARLY_AS_GOOD * cost
    good = [card for card in finding.decision["legal"] if card in means and means[card] >= enough]
    return replace(finding, cost=cost, good=tuple(good))
