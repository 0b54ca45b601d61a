"""Checks that a run's stages are what its updates had to give, and that no seed was known early.

In a race, it checks who dropped out.
"""

import re
from collections.abc import Iterable, Iterator

from arena.scheduling import stages
from arena.stats.race_progress import Racing
from arena.store.plan import Plan, StoredGame

_SECRET = re.compile(f"[0-9a-f]{{{2 * stages.SECRET_BYTES}}}")


def problems(plan: Plan, stored: bytearray) -> Iterator[str]:
    if not plan.updates:
        return
    for number, update in enumerate(plan.updates, start=2):
        if not stages.adds_up(plan, update):
            yield f"Stage {number}: its games and blocks are not those of its seating."
            return
    tables, seen = stages.tables_of(plan), {plan.seed}
    for stage, update in zip(plan.stages[1:], plan.updates, strict=True):
        before, then = plan.as_of(stage.number - 1), plan.as_of(stage.number)
        where, entering = f"Stage {stage.number}:", then.bots[len(before.bots) :]
        if update.secret in seen or update.seed in seen or not _SECRET.fullmatch(update.secret):
            yield f"{where} its secret was not newly drawn, so its shuffles could have been known."
        elif update.seed != stages.seed_after(before, update.secret, entering):
            yield (
                f"{where} its seed was not made from the versions that entered it, so they could "
                "have known its shuffles."
            )
        seen |= {update.secret, update.seed}
        if update.entered != tuple(range(len(before.bots), len(then.bots))):
            yield f"{where} its new versions are not those that the run lists next."
        elif not before.void.issuperset(update.restored):
            yield f"{where} it restores a version that had not been removed."
        elif then.entrants < (1 if plan.field else 4) or update != stages.seated(then, tables):
            yield f"{where} its seating is not the one that its seed and line-up give."
        for first, last in update.called_off:
            seats = tables[stages.rows_of(first, last)]
            deserted = stages.seat_any(seats, [*update.retired, *update.withdrawn]).all()
            if 1 in stored[first : last + 1] or not deserted:
                yield f"{where} games {first} to {last} are called off, and should not be."
                break


def of_a_race(plan: Plan, games: Iterable[StoredGame]) -> Iterator[str]:
    """After a kill, the plan may not yet have all that the games show."""
    if not (said := plan.heats):
        return
    racing = Racing(plan)
    for game in games:
        racing.add(game)
    found = racing.heats
    same_end = (said.ended, said.winner) in ((0, 0), (found.ended, found.winner))
    if not (same_end and said.dropped.items() <= found.dropped.items()):
        yield "The race's drop-outs or its winner are not those that its games give."


def remarks(plan: Plan) -> Iterator[str]:
    if plan.updates and not plan.seed_drawn:
        why = "came from the organiser" if plan.begun else "may have come from the organiser"
        yield (
            f"The seed of stage 1 {why}, so arena can't show that the first bots did not know it. "
            "No later version has played it."
        )
