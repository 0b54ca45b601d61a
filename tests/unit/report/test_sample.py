from helpers import unpack
from msgspec import structs

from arena.report.review import sample
from arena.store.run_database import RunStore


def test_a_review_takes_the_ranked_version_even_if_a_later_one_has_games(home):
    run = unpack("format-2-updated", home) / "season"
    with RunStore(run) as store:
        plan, games = store.plan, list(store.games())
    first, *_, last = (n for n, bot in enumerate(plan.bots) if bot.name == "ant")

    def reviewed():
        chosen = {game.id for game in sample.choose(run, "ant", 500).source.games}
        return {n for n in (first, last) for g in games if g.id in chosen and n in g.bots}

    assert reviewed() == {last}
    stages = tuple(
        structs.replace(each, retired=tuple(last if n == first else n for n in each.retired))
        for each in plan.stages
    )
    with RunStore(run, write=True) as store:
        store.replace_plan(structs.replace(plan, stages=stages))
    assert reviewed() == {first}
