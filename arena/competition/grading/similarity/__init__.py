"""List the pairs of bots that are alike enough for a teacher to look at, as similar.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

from arena.common.progress import Progress
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.similarity import asking, code, pairs
from arena.competition.grading.similarity.positions import Choices, Positions
from arena.competition.grading.similarity.simple_rules import SimpleRules
from arena.entries import builtin
from arena.entries.entry import name_key
from arena.store.plan import Plan
from arena.store.run_folder import BOTS


def find_pairs(graded: ClassToGrade, plan: Plan, progress: Progress) -> pd.DataFrame:
    """Return the pairs, the most alike first."""
    progress.say("Comparing the bots' code and play.")
    positions = Positions(plan.rules)
    rules, asker = SimpleRules(positions.views), asking.Asker(graded.request, positions)

    def describe(name: str, source: Path, answers: dict[str, Choices]) -> pairs.Bot:
        read, choices = code.read(source), answers.get(name, [""] * len(positions.views))
        own, unusual = (
            read.fingerprints - code.starter_fingerprints(),
            rules.find_unexplained(choices),
        )
        return pairs.Bot(name, own, read.imports, np.array(choices), unusual)

    answers = asker.ask_run(plan)
    played = [plan.bots[index] for index in plan.active if plan.bots[index].name in answers]
    copies = {bot.name: graded.request.folder / BOTS / bot.folder for bot in played}
    # The run has no copy of an entry that can't play.
    sources = {
        entry.name: copies.get(entry.name, entry.source) for entry in graded.entries.values()
    }
    students = [describe(name, sources[name], answers) for name in sorted(sources, key=name_key)]
    others = [describe(bot.name, copies[bot.name], answers) for bot in played if bot.baseline]
    # `expert` takes seconds to ask, and a bot with no unusual choices can't resemble it.
    has_unusual = any(bot.unusual.sum() >= pairs.MIN_UNUSUAL for bot in students)
    answers = asker.ask_built_ins(builtin.NAMES if has_unusual else builtin.SIMPLE_BOTS)
    others += [describe(name, builtin.path_of(name), answers) for name in builtin.NAMES]
    table = pd.DataFrame(pairs.select(students, others), columns=list(pairs.Pair._fields))
    return table.astype({"code": float, "play": float})
