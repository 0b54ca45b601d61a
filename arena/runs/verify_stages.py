"""Check the seed, the seating and the cancelled games of each of a run's stages."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from arena.scheduling import stages
from arena.store.plan import Plan

_SECRET = re.compile(f"[0-9a-f]{{{2 * stages.SECRET_BYTES}}}")


def problems(plan: Plan, stored: bytearray) -> Iterator[str]:
    for stage in plan.stages:
        if not stages.has_consistent_length(plan, stage):
            yield f"Stage {stage.number}: its games and blocks are not those of its seating."
            return
    first = plan.stages[0]
    regular = stages.start(plan.as_of(1), first.seed, first.block_count).stages[0]
    if regular != replace(
        first, started=regular.started, seed_drawn=regular.seed_drawn, earlier_game_counts=()
    ):
        yield "Stage 1: its bots do not play all the games that the format gives them."
    if not plan.is_updated:
        return
    tables, seen = stages.list_tables(plan), {first.seed}
    needed = 1 if plan.field else 4
    for stage in plan.stages[1:]:
        before, then = plan.as_of(stage.number - 1), plan.as_of(stage.number)
        where, entering = f"Stage {stage.number}:", then.bots[len(before.bots) :]
        if stage.secret in seen or stage.seed in seen or not _SECRET.fullmatch(stage.secret):
            yield f"{where} its secret was not newly drawn, so its shuffles could have been known."
        elif stage.seed != stages.derive_next_seed(before, stage.secret, entering):
            yield (
                f"{where} its seed was not made from the versions that entered it, so they could "
                "have known its shuffles."
            )
        seen |= {stage.secret, stage.seed}
        if not before.removed.issuperset(stage.restored):
            yield f"{where} it restores a version that had not been removed."
        elif then.entrants < needed or stage != stages.seat_last_stage(then, tables).stages[-1]:
            yield f"{where} its seating is not the one that its seed and line-up give."
        for start, stop, _ in stage.called_off:
            seats = tables[stages.table_slice(start, stop - 1)]
            all_left = stages.tables_with_any(seats, [*stage.retired, *stage.withdrawn]).all()
            if 1 in stored[start:stop] or not all_left:
                yield f"{where} games {start} to {stop - 1} are called off, and should not be."
                break


def remarks(plan: Plan) -> Iterator[str]:
    if plan.is_updated and not (drawn := plan.stages[0].seed_drawn):
        why = "may have come from the organiser" if drawn is None else "came from the organiser"
        yield (
            f"The seed of stage 1 {why}, so arena can't show that the first bots did not know it. "
            "No later version has played it."
        )
