"""`arena run --update`, with real bots."""

import json
import re
import shutil
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, cli, csv_files, edit_store, rows, run, unpack, write
from msgspec import msgpack

from arena import api
from arena.hearts import shuffle
from arena.hearts.cards import names_of
from arena.runs import updating
from arena.runs.verify import verify
from arena.store.game_pack import GamePack
from arena.store.run_database import FORMAT, RunStore

CONFIG = "bots: [entries/*]\nrules: {target: 1}\ngames_per_bot: 24\nsandbox: off\n"
CUP = Path("results/cup")
PLAIN = sample_bots.python()
BROKEN = "raise SystemExit('no brain')"


def enter(*names, source=PLAIN, note=""):
    for name in names:
        write(f"entries/{name}.py", f"{source}# {name} {note}\n")


def update(config=CONFIG, **options):
    return run(config, update=True, **options)


def versions():
    return [(row["bot"], int(row["version"]), row["active"]) for row in rows(CUP / "versions.csv")]


def versions_of(name):
    return [(version, active) for bot, version, active in versions() if bot == name]


def readme(name):
    return (CUP / "feedback" / name / "README.txt").read_text()


def assert_verifies(folder=CUP):
    verification = verify(folder, RecordingProgress())
    assert (verification.problems, verification.files_checked) == ([], True)


@pytest.fixture(scope="module")
def first_stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        enter("ant", "bee", "cat", "dog", "eel", "fox")
        run(CONFIG)
    return folder


@pytest.fixture
def cup(first_stage, home):
    shutil.copytree(first_stage, home, dirs_exist_ok=True)
    return api.load(CUP)


def test_a_changed_line_up_is_refused_previewed_and_then_applied(cup):
    played = list(cup.records())
    enter("bee", "gnu", note="again")
    Path("entries/cat.py").unlink()
    contents = {path: path.read_bytes() for path in CUP.rglob("*") if path.is_file()}
    output = cli("run", "cup.yaml", code=2).stderr
    for message in ("files of bee have changed", "gnu is new", "cat is gone", "--update takes in"):
        assert message in output
    preview = cli("run", "cup.yaml", "--update", "--dry-run")
    assert "Added: gnu.\nReplaced: bee (version 2).\nRemoved: cat.\n" in preview.stderr
    assert "The removal sets 24 games aside." in preview.stderr
    assert "To play: " in preview.stdout
    assert {path: path.read_bytes() for path in CUP.rglob("*") if path.is_file()} == contents

    output = cli("run", "cup.yaml", "--frozen").stderr
    assert "--frozen leaves out gnu and the new version of bee." in output
    assert "--frozen keeps cat" in output

    assert "Resubmitting can buy luck" in cli("run", "cup.yaml", "--update").stdout
    after = api.load(CUP)
    assert list(after.records())[:36] == [
        game | {"stage": 1, "versions": [1] * 4} for game in played
    ]
    assert sorted(after.standings["bot"]) == ["ant", "bee", "dog", "eel", "fox", "gnu"]
    assert after.standings["games"].min() >= 24
    assert [each for each in versions() if each[0] in ("bee", "cat")] == [
        ("bee", 1, "False"),
        ("bee", 2, "True"),
        ("cat", 1, "False"),
    ]
    assert "Verified" in cli("verify", CUP).stdout
    assert "All " in cli("run", "cup.yaml").stderr


@pytest.mark.slow
def test_a_new_version_inherits_nothing_and_the_old_ones_games_count_for_its_opponents(cup):
    enter("bee", source=sample_bots.on_play("sys.exit('lost')"))
    after = update()
    bee = after.standings.set_index("bot").loc["bee"]
    assert (bee["games"], bee["forfeits"], bee["score"], bee["rank"]) == (24, 24, -3, 6)
    assert after.games["counts"].all()
    assert after.standings["games"].sum() == len(after.games) - 24
    assert set(after.differences["other"]) == set(after.standings["bot"])
    assert "Its versions" in readme("bee")
    assert [row["version"] for row in rows(CUP / "feedback/bee/versions.csv")] == ["1", "2"]
    assert (CUP / after.faults["log"][0]).read_text().startswith("lost")

    enter("bee", note="fixed")
    assert update().faults.empty
    assert not list((CUP / "feedback/bee").glob("logs/*"))
    log = CUP / after.faults["log"][0]
    log.unlink()
    update()
    assert not log.exists()
    api.report(CUP)
    assert log.exists()
    assert_verifies()


@pytest.mark.slow
def test_a_removed_bot_and_its_blocks_count_for_nobody(cup):
    Path("entries/cat.py").unlink()
    after = update()
    with_cat = after.games["game"].isin(after.games.query("bot == 'cat'")["game"])
    assert list(after.games["counts"]) == list(~with_cat)
    counted = after.games[~with_cat].groupby("bot").size()
    assert after.standings.set_index("bot")["games"].to_dict() == counted.to_dict()
    assert after.stats.set_index("bot")["deals"].to_dict() == counted.to_dict()
    assert counted.min() >= 24
    assert "cat" not in {*after.head_to_head["opponent"], *after.timing["bot"]}
    assert after.entrants.set_index("bot").loc["cat", "status"] == "withdrawn"
    assert [path.name for path in (CUP / "feedback/cat").iterdir()] == ["README.txt"]
    assert "no longer in cup" in readme("cat")

    enter("cat", note="with other files")
    back = update()
    assert versions_of("cat") == [(1, "False"), (2, "True")]
    assert not back.games.query("bot == 'cat' and version == 1")["counts"].any()
    assert set(back.entrants["status"]) == {"ranked"}

    enter("cat")
    first = update()
    assert versions_of("cat") == [(1, "True"), (2, "False")]
    assert first.games["counts"].all()
    assert len(first.games) == len(back.games)
    assert_verifies()


@pytest.mark.slow
@pytest.mark.parametrize("missing", [["cat"], ["bee", "cat", "dog", "eel", "fox"]])
def test_when_removed_files_return_their_games_count_again_and_none_is_replayed(cup, missing):
    for name in missing:
        Path(f"entries/{name}.py").unlink()
    without = update()
    enter(*missing)
    with pytest.raises(api.InputError, match="the bot cat is back"):
        run(CONFIG)
    output = cli("run", "cup.yaml", "--update").stderr
    assert re.search(r"(?s)Restored: .*cat.*\n\d+ stored games count again\.\n", output)
    back = api.load(CUP)
    assert back.games.drop(columns="counts").equals(without.games.drop(columns="counts"))
    assert back.games["counts"].all()
    assert sorted(back.standings["bot"]) == sorted(cup.standings["bot"])
    assert back.standings.set_index("bot").loc["cat", "games"] == 24
    assert versions_of("cat") == [(1, "True")]
    assert set(back.entrants["status"]) == {"ranked"}
    assert len(rows(CUP / "feedback/cat/games.csv")) == 4 * 24
    assert_verifies()


@pytest.mark.slow
def test_the_version_kept_in_place_of_a_broken_one_is_active_again_when_that_returns(cup):
    enter("bee", source=BROKEN)
    update()
    Path("entries/bee.py").unlink()
    update()
    enter("bee", source=BROKEN)
    back = update()
    assert (list(back.rejected), versions_of("bee")) == (["bee"], [(1, "True")])
    assert back.games["counts"].all()
    assert_verifies()


@pytest.mark.slow
def test_a_restored_bot_plays_on_and_its_new_logs_are_written(home):
    enter("ant", "cat", "dog")
    enter("bee", source=sample_bots.on_play("sys.exit('lost')"))
    run(CONFIG + "report: public")
    Path("entries/bee.py").rename("bee.py")
    update(CONFIG + "report: public")
    Path("bee.py").rename("entries/bee.py")
    enter("gnu")
    back = update(CONFIG + "report: public")
    assert back.faults["game"].max() > 48
    assert all((CUP / log).exists() for log in back.faults["log"] if log)
    assert "Restored: 1 bot." in (CUP / "report.html").read_text()
    assert_verifies()


@pytest.mark.slow
def test_a_forfeit_beside_a_bot_that_was_removed_is_held_against_nobody(home):
    enter("ant", "cat", "dog", "eel")
    enter("bee", source=sample_bots.on_play("sys.exit('lost')"))
    run(CONFIG)
    Path("entries/cat.py").unlink()
    after = update()
    bee = after.standings.set_index("bot").loc["bee"]
    assert len(after.faults) == bee["forfeits"] < (after.games["fault"] == "crash").sum()
    assert f"It forfeited {len(after.faults)} games" in readme("bee")


@pytest.mark.slow
def test_a_broken_new_version_leaves_the_old_one_active_and_delays_nobody(cup):
    enter("bee", "hen", source=BROKEN)
    enter("gnu")
    after = update()
    assert "The new version of bee can't play, so version 1 stands" in after.warnings
    assert (list(after.rejected), list(after.skipped)) == (["bee"], ["hen"])
    assert {"bee", "gnu"} <= set(after.standings["bot"])
    assert "no brain" in readme("bee")
    assert "no brain" in after.entrants.set_index("bot").loc["bee", "reason"]
    before = csv_files(CUP)
    for again in (update(), run(CONFIG)):
        assert (list(again.rejected), csv_files(CUP)) == (["bee"], before)

    enter("bee", "hen", note="fixed")
    fixed = update()
    assert (fixed.rejected, fixed.skipped, (CUP / "skipped.csv").exists()) == ({}, {}, False)
    assert {("bee", 2, "True"), ("hen", 1, "True")} <= set(versions())
    assert "Rank" in readme("hen")
    assert_verifies()


@pytest.mark.slow
def test_other_options_make_a_new_version_and_another_name_does_not(cup):
    listed = "['entries/[b-f]*', {path: entries/ant.py, %s}]"
    renamed = update(CONFIG.replace("[entries/*]", listed % "name: queen"))
    assert renamed.games.equals(cup.games.replace("ant", "queen"))
    update(CONFIG.replace("[entries/*]", listed % "name: queen, options: {bold: 1}"))
    assert [each for each in versions() if each[0] in ("ant", "queen")] == [
        ("queen", 1, "False"),
        ("queen", 2, "True"),
    ]
    assert readme("ant").startswith("queen in cup")


@pytest.mark.slow
def test_whoever_takes_the_name_of_a_bot_that_left_gets_nothing_else_of_it(cup):
    listed = "['entries/[b-d]*', entries/fox.py, {path: entries/eel.py, name: %s}]"
    update(CONFIG.replace("[entries/*]", listed % "eel"))
    after = update(CONFIG.replace("[entries/*]", listed % "ant"))
    assert [each for each in versions() if each[0].startswith(("ant", "eel"))] == [
        ("ant", 1, "True"),
        ("ant (earlier)", 1, "False"),
    ]
    assert readme("eel").startswith("ant in cup")
    assert readme("ant").startswith("ant (earlier) is no longer in cup")
    assert after.entrants.set_index("bot").loc["ant (earlier)", "status"] == "withdrawn"
    assert_verifies()


@pytest.mark.slow
def test_a_grade_stays_with_the_entry_that_played(cup):
    listed = "['entries/[b-f]*', {name: ant, path: %s}]"
    write("late.py", BROKEN)
    for _ in range(2):
        after = update(CONFIG.replace("[entries/*]", listed % "late.py"))
        assert after.entrants.set_index("bot").loc["ant", "source"] == "entries/ant.py"
    assert run(CONFIG).rejected == {}


@pytest.mark.slow
def test_house_bots_come_and_go_with_the_need_for_them(home):
    enter("ant")
    seen = [sorted(update().standings["bot"])]
    enter("bee", "cat", "dog")
    seen.append(sorted(update().standings["bot"]))
    Path("entries/dog.py").unlink()
    seen.append(sorted(update().standings["bot"]))
    assert [" ".join(each) for each in seen] == [
        "ant house-1 house-2 house-3",
        "ant bee cat dog",
        "ant bee cat house-1",
    ]
    assert_verifies()


@pytest.mark.slow
def test_a_gauntlet_plays_only_the_newcomer_and_keeps_everybody_elses_figures(home):
    config = CONFIG + "format: gauntlet\nfield: [duck, duck, random]\nbaselines: [duck]\n"
    enter("ant", "bee", "cat")
    before = run(config).standings.set_index("bot")
    enter("bee", note="again")
    Path("entries/cat.py").unlink()
    after = update(config)
    assert set(after.games.query("stage == 2")["bot"]) == {"bee", "field-1", "field-2", "field-3"}
    kept = ["ant", "duck"], ["games", "score", "score_low", "score_high", "win_rate"]
    assert after.standings.set_index("bot").loc[kept].equals(before.loc[kept])
    assert after.entrants["vs_duck_low"].notna().sum() == 2
    assert_verifies()
    with pytest.raises(api.InputError, match="the field has changed"):
        update(config.replace("duck, random", "duck, moon"))


@pytest.mark.slow
def test_more_games_after_an_update_are_a_stage_and_are_called_peeking(cup):
    enter("gnu")
    assert not any("peeking" in each for each in update().cautions)
    longer = run(CONFIG, games=48)
    assert (longer.standings["games"].min(), longer.games["stage"].max()) == (48, 3)
    assert any("peeking" in each for each in longer.cautions)
    assert run(CONFIG).games.equals(longer.games)
    assert_verifies()


@pytest.mark.slow
def test_the_cache_of_earlier_stages_changes_no_figure_and_may_be_lost(cup):
    enter(
        "bee", source=sample_bots.on_play("if trick == 9 and m['hand'][0] < '5': sys.exit('lost')")
    )
    update()
    Path("entries/cat.py").unlink()
    update()
    kept = {path.name: path.read_bytes() for path in CUP.glob("*.csv")}
    for damage in (lambda path: path.write_bytes(path.read_bytes()[:99]), Path.unlink):
        assert len([damage(path) for path in CUP.glob("work/digests/*.digest")]) == 3
        update()
        assert {path.name: path.read_bytes() for path in CUP.glob("*.csv")} == kept


@pytest.mark.slow
def test_a_store_that_is_restored_from_a_copy_is_not_reported_from_the_cache(cup):
    enter("bee", note="again")
    update()
    edit_store(CUP, "DELETE FROM games WHERE id > 40")
    enter("bee", note="a third time")
    update()
    assert_verifies()


@pytest.mark.slow
def test_a_store_with_other_results_for_a_finished_stage_is_not_reported_from_the_cache(cup):
    enter(
        "bee", source=sample_bots.on_play("if __import__('os').urandom(1)[0] < 9: sys.exit('lost')")
    )
    update()
    shutil.copytree(CUP, "copy")
    edit_store("copy", "DELETE FROM games WHERE id > 36")
    other = update(out="copy")
    assert not other.faults.equals(api.load(CUP).faults)
    shutil.copy("copy/run.sqlite", CUP)
    assert update().faults.equals(other.faults)


@pytest.mark.slow
def test_an_interrupted_update_verifies_beside_the_files_of_the_stage_before(cup):
    class Interrupting(RecordingProgress):
        def games(self, played, planned, forfeits):
            if played > 40:
                raise KeyboardInterrupt

    enter("bee", note="again")
    with pytest.raises(api.Interrupted):
        api.run("cup.yaml", update=True, workers=1, progress=Interrupting())
    verification = verify(CUP, RecordingProgress())
    assert (verification.problems, verification.files_checked) == ([], False)
    assert not api.report(CUP).complete
    assert_verifies()
    assert run(CONFIG).complete
    assert_verifies()


@pytest.mark.slow
def test_a_final_takes_the_active_versions_and_none_of_the_seasons_seeds(cup):
    enter("ant", source=sample_bots.on_play("sys.exit()"))
    enter("bee", note="again")
    Path("entries/cat.py").unlink()
    season = update(CONFIG + "report: public")
    text = "final: {of: results/cup, top: 4}\nrules: {target: 1}\ngames_per_bot: 12\nsandbox: off"
    final = api.run(write("final.yaml", text), workers=1, progress=RecordingProgress())
    active = season.versions.query("active and bot != 'ant'")
    assert list(final.versions["hash"]) == list(active["hash"])
    with RunStore(CUP) as store, RunStore(final.folder) as later:
        assert later.plan.report == "public"
        seed = store.plan.stages[1].seed
    with pytest.raises(api.InputError, match="needs new shuffles"):
        api.run("final.yaml", seed=seed, fresh=True)
    with pytest.raises(api.InputError, match="A final's bots are fixed"):
        api.run("final.yaml", update=True)


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        (CONFIG, {"frozen": True}, "Choose one"),
        (CONFIG.replace("target: 1", "target: 2"), {}, "target was 1 and is now 2"),
        (CONFIG + "format: all_tables", {}, "for round robins and gauntlets"),
        (CONFIG.replace("entries/*", "broken.py"), {}, "lists none of the entries"),
    ],
)
def test_an_invalid_update_is_refused_and_loses_nothing(cup, config, options, message):
    write("broken.py", BROKEN)
    before = edit_store(CUP, "SELECT * FROM plan")
    with pytest.raises(api.InputError, match=message):
        update(config, **options)
    assert edit_store(CUP, "SELECT * FROM plan") == before
    assert_verifies()


@pytest.mark.slow
def test_an_update_that_would_pass_the_limit_on_versions_is_refused(cup, monkeypatch):
    monkeypatch.setattr(updating, "MAX_VERSIONS", 7)
    enter("ant", "bee", note="again")
    with pytest.raises(api.InputError, match="the limit of 7 versions"):
        update()
    enter("ant")
    assert len(update().versions) == 7


@pytest.mark.slow
def test_verify_fails_a_version_that_played_the_seed_of_an_earlier_stage(cup):
    enter("bee", note="again")
    update()
    plan = json.loads(edit_store(CUP, "SELECT json FROM plan")[0][0])
    plan["stages"][1]["seed"] = plan["stages"][0]["seed"]
    edit_store(CUP, "UPDATE plan SET json = ?", json.dumps(plan))
    assert "its shuffles could have been known" in cli("verify", CUP, code=1).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "sample",
    [
        "half-round-robin",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in ("round-robin", "gauntlet", "half-gauntlet")
        ),
    ],
)
def test_a_run_of_the_first_release_can_be_updated(sample, home):
    unpack("format-1-each-kind", home)
    config, before = Path(f"{sample.removeprefix('half-')}.yaml"), list(api.load(sample).records())
    config.write_text(config.read_text().replace("bots: [", "bots: [entries/*, "))
    enter("late")
    write("low.py", Path("low.py").read_text() + "# again\n")
    after = api.run(config, out=sample, update=True, workers=1, progress=RecordingProgress())
    assert after.complete
    assert after.versions.query("active").set_index("bot")["version"][["late", "low"]].sum() == 3
    games = {game["game"]: game for game in after.records()}
    assert [{key: games[then["game"]][key] for key in then} for then in before] == before
    assert edit_store(sample, "PRAGMA user_version") == [(FORMAT,)]
    assert_verifies(Path(sample))


CHEAT = sample_bots.python(
    "if kind == 'pass' and ' '.join(sorted(m['hand'])) in KNOWN: reply['note'] = 'I know it'",
    top="KNOWN = set(open('known.txt').read().splitlines())",
)


def count_known_deals(result):
    return sum(note["note"] == "I know it" for game in result.records() for note in game["notes"])


def published_hands(name):
    """Return every hand in the feedback, and those of any seed-like word there or on the page."""
    page, folder = (CUP / "report.html").read_text(), CUP / "feedback" / name
    games = msgpack.decode((folder / "games.msgpack").read_bytes(), type=GamePack).games
    seeds = {*re.findall(r"<code[^>]*>([^<]+)</code>", page), *re.findall(r"\w{32,}", readme(name))}
    seeds |= {str(seed) for game in games for seed in game.seeds}
    hands = {hand for game in games for deal in game.record.deals for hand in deal.hands}
    hands |= {hand for s in seeds for block in range(1, 80) for hand in shuffle.hands(s, block, 1)}
    return "\n".join(" ".join(sorted(names_of(hand))) for hand in hands)


@pytest.mark.slow
@pytest.mark.parametrize(
    "format", ["round_robin", pytest.param("gauntlet", marks=pytest.mark.slow)]
)
def test_a_new_version_that_carries_every_published_hand_and_seed_knows_no_deal(format, home):
    config = f"{CONFIG}seed: chosen by the organiser\nformat: {format}\n"
    enter("ant", "bee", "cat")
    sample_bots.save(
        {"bot.yaml": "run: python bot.py", "bot.py": CHEAT, "known.txt": ""}, home / "entries"
    )
    run(config)
    for _ in range(2):
        write("entries/bot/known.txt", published_hands("bot"))
        season = update(config)
    assert "--update ignores the seed" in season.warnings
    assert list(season.versions.query("bot == 'bot'")["games"]) == [24] * 3
    assert count_known_deals(season) == 0
    assert_verifies()

    # The same bot, where a seed is played again.
    again = run(config, fresh=True)
    assert "so bot could know them" not in again.warnings
    assert count_known_deals(again) == 24
    write("entries/bot/more.txt", "")
    assert "so bot could know them" in run(config, fresh=True).warnings
    assert count_known_deals(update(config, fresh=True)) == 0
