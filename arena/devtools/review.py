"""Ask a coach to value one bot's stored decisions, and write what they cost.

The maximum of noisy values is biased upwards. So one evaluation of a position picks the best move,
and a second, on fresh samples, gives the cost. The decisions with the highest sum of both
estimates are then evaluated again.
"""

import heapq
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from arena.common.errors import InputError
from arena.common.progress import DecisionProgress, Progress
from arena.common.text import count, one_line
from arena.config.settings import ExecutionConfig
from arena.devtools.answer_cache import AnswerCache
from arena.devtools.coach import Ask, CoachPool, Values
from arena.devtools.temp_workspace import install, open_temp_workspace
from arena.entries.entry import Entry
from arena.hearts.rules import Rules
from arena.host.process import ProcessManager
from arena.report import csv_files
from arena.report.html import page
from arena.report.review import files, sample
from arena.report.review.costs import Review
from arena.report.review.findings import Finding
from arena.report.training_data import Decision, extract_decisions

DEFAULT_GAMES = 20
MAX_GAMES = 1000
PAGE = "review.html"
_COSTLIEST = 10
_HABITS_WITH_AN_EXAMPLE = 10
_FINAL_EVALUATIONS = range(2, 6)
_NEARLY_AS_GOOD = 1 / 3
"""A generated test accepts any card that costs at most this fraction of the played card's cost."""


def review(
    run: Path,
    bot: str | None,
    coach: Entry,
    games: int,
    execution: ExecutionConfig,
    out: Path | None,
    progress: Progress,
) -> Review:
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"The number of games must be from 1 to {MAX_GAMES:,}, not {games}.")
    source, own_folder, cautions = sample.choose(run, bot, games)
    decisions: list[Decision] = []
    for game in source.games:
        decisions += extract_decisions(source.rules, game, [game.names.index(source.owner)])
    if not decisions:
        raise InputError(
            f"{one_line(source.owner)} forfeited before its first choice in each of these games. "
            "faults.csv says why."
        )
    folder = out or own_folder
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a folder with --out.")
    execution = replace(execution, conditions=replace(execution.conditions, rules=source.rules))
    with open_temp_workspace(execution, [coach], progress) as workspace:
        with ProcessManager() as manager:
            version, program = install(workspace, coach, manager)
        cache = AnswerCache(folder, version, source.rules, execution.conditions.limits)
        pool = CoachPool(workspace, program, coach.name, cache)
        findings = _evaluate_all(pool, decisions, progress)
        costliest = _find_costliest(pool, findings, source.rules, progress)
    result = Review(folder, source, coach.name, findings, costliest, cautions)
    texts = {PAGE: page.render_review(result, source, costliest)}
    for name in ("kinds", "habits", "decisions", "moves"):
        texts[f"{name}.csv"] = csv_files.csv_text(getattr(result, name))
    if kept := files.write(folder, {name: text.encode() for name, text in texts.items()}):
        progress.say(f"The earlier review is kept in {kept}.")
    return result


def _evaluate_all(
    pool: CoachPool, decisions: Sequence[Decision], progress: Progress
) -> list[Finding]:
    stored = [pool.from_cache(_evaluate, each) for each in decisions]
    pending = [each for each, finding in zip(decisions, stored, strict=True) if not finding]
    if reused := len(decisions) - len(pending):
        progress.say(f"Already valued: {reused:,} of {count(len(decisions), 'decision')}.")
    games = len({each["game"] for each in decisions})
    remaining, lock = Counter(each["game"] for each in pending), threading.Lock()

    def evaluate_and_report(decision: Decision, ask: Ask) -> Finding:
        finding = _evaluate(decision, ask)
        with lock:
            remaining[decision["game"]] -= 1
            if isinstance(progress, DecisionProgress):
                progress.decisions(len(decisions) - remaining.total(), len(decisions))
            elif not remaining[decision["game"]]:
                progress.games(games - len(+remaining), games, 0)
        return finding

    valued = iter(pool.map(evaluate_and_report, pending))
    return [finding or next(valued) for finding in stored]


def _evaluate(decision: Decision, ask: Ask) -> Finding:
    choice = decision["choice"]
    played = choice if isinstance(choice, str) else " ".join(choice)
    first = ask(decision, [played], 0)
    better = max(first, key=first.__getitem__)
    if first[better] == first[played]:
        return Finding(decision, played, played)
    second = ask(decision, [played, better], 1)
    cost, first_estimate = (values[better] - values[played] for values in (second, first))
    return Finding(decision, played, better, cost, first_estimate)


def _find_costliest(
    pool: CoachPool, findings: Sequence[Finding], rules: Rules, progress: Progress
) -> list[Finding]:
    """Return the costliest decisions, and the worst example of each of the costliest habits."""
    candidates = [each for each in findings if each.cost > 0]
    candidates.sort(key=lambda each: -each.cost - each.first_estimate)
    by_habit: dict[object, float] = defaultdict(float)
    for finding in findings:
        by_habit[finding.habit(rules)] += finding.cost
    chosen = candidates[:_COSTLIEST]
    for habit in heapq.nlargest(_HABITS_WITH_AN_EXAMPLE, by_habit, key=by_habit.__getitem__):
        if all(each.habit(rules) is not habit for each in chosen):
            chosen += [each for each in candidates if each.habit(rules) is habit][:1]
    if chosen:
        progress.say(f"Valuing the costliest {count(len(chosen), 'decision')} again.")
    confirmed = [each for each in pool.map(_reevaluate, chosen) if each.cost > 0]
    return sorted(confirmed, key=lambda each: -each.cost)


def _reevaluate(finding: Finding, ask: Ask) -> Finding:
    played, better = finding.played, finding.better
    samples = [ask(finding.decision, [played, better], each) for each in _FINAL_EVALUATIONS]
    common = [choice for choice in samples[0] if all(choice in each for each in samples)]
    means: Values = {choice: fmean(each[choice] for each in samples) for choice in common}
    cost = means[better] - means[played]
    cutoff = means[better] - _NEARLY_AS_GOOD * cost
    good = [card for card in finding.decision["legal"] if card in means and means[card] >= cutoff]
    return replace(finding, cost=cost, good=tuple(good))
