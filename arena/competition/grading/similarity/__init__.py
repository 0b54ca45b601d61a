"""List the pairs of bots that are alike enough for a teacher to look at, as similar.csv."""

import numpy as np
import pandas as pd

from arena.common.progress import Progress
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.similarity import asking, code, pairs
from arena.competition.grading.similarity.positions import Choices, Positions
from arena.competition.grading.similarity.simple_rules import SimpleRules
from arena.config.lineup import builtin_entry
from arena.entries import builtin
from arena.entries.entry import Entry
from arena.store.plan import Plan


def find_pairs(graded: ClassToGrade, plan: Plan, progress: Progress) -> pd.DataFrame:
    """Return the pairs, the most alike first."""
    progress.say("Comparing the bots' code and play.")
    positions = Positions(plan.rules)
    rules, asker = SimpleRules(positions.views), asking.Asker(graded.request, positions)

    def describe(entry: Entry, choices: Choices | None) -> pairs.Bot:
        source, choices = code.read(entry.source), choices or [""] * len(positions.views)
        own = source.fingerprints - code.starter_fingerprints()
        unusual = rules.find_unexplained(choices)
        return pairs.Bot(entry.name, own, source.imports, np.array(choices), unusual)

    answers = asker.ask_entrants(plan)
    entries = sorted(graded.entries.items(), key=lambda item: item[1].name.casefold())
    bots = [describe(entry, answers.get(key)) for key, entry in entries]
    # `expert` takes seconds to ask, and a bot with no unusual choices can't resemble it.
    has_unusual = any(bot.unusual.sum() >= pairs.MIN_UNUSUAL for bot in bots)
    answers = asker.ask_built_ins(builtin.NAMES if has_unusual else builtin.SIMPLE_BOTS)
    built_ins = [describe(builtin_entry(name), answers.get(name)) for name in builtin.NAMES]
    table = pd.DataFrame(pairs.select(bots, built_ins), columns=list(pairs.Pair._fields))
    return table.astype({"code": float, "play": float})
