from helpers import edit_store, unpack
from msgspec.structs import replace

from arena.store.run_database import FORMAT, RunStore


def test_format_1_is_read_with_output_apart_and_is_rewritten_only_by_a_change(tmp_path):
    run = unpack("format-1-each-kind", tmp_path) / "round-robin"
    with RunStore(run, write=True) as store:
        plan, games = store.plan, list(store.games())
        store.replace_plan(plan)
    (skipped,) = plan.skipped
    assert (skipped.reason, skipped.output) == ("at hello it exited with code 1.", "no plan")
    faults = {(f.message, f.output) for game in games for f in game.record.faults}
    assert faults == {("exited with code 1.", "the queen again")}
    assert edit_store(run, "PRAGMA user_version") == [(1,)]

    with RunStore(run, write=True) as store:
        store.replace_plan(replace(plan, name="renamed"))
    assert edit_store(run, "PRAGMA user_version") == [(FORMAT,)]
    with RunStore(run) as store:
        assert (replace(store.plan, name=plan.name), list(store.games())) == (plan, games)
        assert store.files(0) is None


def test_format_1_has_a_house_bot_only_where_arena_could_have_added_it(tmp_path):
    run = unpack("format-1", tmp_path) / "cup"
    edit_store(
        run, "UPDATE plan SET json = replace(json, ?, ?)", '"name":"duck"', '"name":"house-2"'
    )
    with RunStore(run) as store:
        assert [bot.name for bot in store.plan.bots if bot.is_house] == ["house-1"]
        assert "house-2" in [bot.name for bot in store.plan.bots]
