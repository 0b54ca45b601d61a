"""All that a release has promised (docs/compatibility.md). Add to these lists; never take away."""

import inspect

import pytest
import typer
from helpers import RecordingPlayer, game_of, unpack, write

from arena import api, env, protocol, sdk, sim, testing
from arena.cli.app import app
from arena.cli.compare_and_race import _comparison_json, _race_json
from arena.common.limits import Limits
from arena.config import lineup, loading
from arena.entries import builtin
from arena.runs import output_files

FLAGS = {
    "run": "--out --workers -j --games --seed --dry-run --fresh --frozen --skip-broken --cluster "
    "--update",
    "compare": "--field --metric --margin --max-games --new-option --old-option --seed --out "
    "--workers -j --config --resume --cluster --json --trust --expect --all-metrics",
    "race": "--try --candidates --option --field --metric --margin --max-games --expect --seed "
    "--out --workers -j --config --resume --trust --cluster --json --all-metrics",
    "new": "--lang --author",
    "check": "--config --workers -j --trust --option --json",
    "import": "--to --dry-run",
    "submit": "--to --name --author --take-over --config",
    "roster": "--from --add-doubtful --rename --merge --team --withdraw --restore --remove "
    "--history --dry-run",
    "grades": "--into --column --to --feedback --games --workers -j --fresh --cluster",
    "invite": "--url --from --renew --organiser --add-doubtful",
    "serve": "--host --port --workers -j --cluster",
    "init": "--update",
    "play": "--hint --seed --config",
    "replay": "--deal --html --ask --seat --config",
    "review": "--coach --coach-option --games --out --workers -j --config --json",
    "report": "",
    "export": "--decisions --bot",
    "verify": "",
    "bots": "",
    "doctor": "",
}
RULES = (
    "target passing moon ties queen_breaks_hearts queen_must_lead must_break_hearts "
    "first_trick_points lead_any_club jack_of_diamonds no_tricks max_deals"
)
LIMITS = (
    "move_ms startup_ms memory_mb deal_ms out_of_turn_ms processes scratch_mb output_mb build_ms "
    "stack_mb packages_mb bank_ms"
)
EVERY_KEY = """
name: cup
bots: [{path: owl, name: tawny, author: Team 7, options: {risk: 1}}]
baselines: [moon]
marks: {duck: 70}
package_index: https://index.invalid/simple
final: {of: gauntlet, top: 1}
format: gauntlet
field: [duck, duck, duck]
games_per_bot: 24
rank_by: score
seed: x
report: full
deadline: 2027-03-01 23:59 +01:00
submissions_per_day: 5
upload_mb: 64
stored_mb: 1024
workers: 1
sandbox: auto
mounts: [owl]
python: owl/python
limits: {move_ms: 1, startup_ms: 1, memory_mb: 1, deal_ms: 1, out_of_turn_ms: 10, processes: 1,
  scratch_mb: 1, output_mb: 1, build_ms: 1, stack_mb: 1, packages_mb: 0, bank_ms: 0}
rules: {target: 1, passing: [left, right, across, hold], moon: add, ties: share,
  queen_breaks_hearts: true, queen_must_lead: true, must_break_hearts: true,
  first_trick_points: none, lead_any_club: true, jack_of_diamonds: 1, no_tricks: 1, max_deals: 1}
"""
CHOICES = {
    "format: %s": "round_robin all_tables gauntlet",
    "rank_by: %s": "score win_rate points",
    "report: %s": "full public anonymous",
    "sandbox: %s": "auto required off",
    "rules: {moon: %s}": "add subtract off",
    "rules: {ties: %s}": "share play_on",
    "rules: {first_trick_points: %s}": "none queen any",
}
COLUMNS = {
    "standings": "rank bot games score score_low score_high rank_low rank_high rating win_rate "
    "win_rate_low win_rate_high mean_place points_per_deal forfeits",
    "games": "game block seat bot total place deals fault",
    "head_to_head": "bot opponent games ahead_rate low high",
    "stats": "bot games deals first second third fourth queens_per_deal hearts_per_deal "
    "clean_deal_rate moons_shot moons_suffered points_left points_right points_across points_hold "
    "passed_clubs passed_diamonds passed_hearts passed_spades passed_mean_rank queen_pass_rate "
    "void_pass_rate",
    "faults": "game bot kind deal trick message log",
    "timing": "bot moves mean_ms median_ms p99_ms max_ms",
    "skipped": "bot reason",
    "entrants": "bot author id source hash submitted late status reason rank score",
    "differences": "bot other difference low high significant",
    "versions": "bot version hash entered games score score_low score_high active",
}
MESSAGES = {
    "hello": "protocol rules limits options",
    "game_start": "seat seed",
    "pass": "seat deal direction hand totals",
    "play": "seat deal direction hand totals legal leader trick tricks passed received "
    "hearts_broken points",
    "deal_end": "deal tricks points moon totals",
    "game_end": "totals places",
}
SDK = {
    sdk: "DECK Bot PassView PlayView Position Rules Trick of_suit points rank run suit "
    "winning_card",
    sdk.Bot: "setup game_start pass_cards play deal_end game_end rules note",
    sdk.Coach: "values",
    sdk.PassView: "time_left_ms bank_left_ms weigh",
    sdk.PlayView: "tricks played unseen voids time_left_ms bank_left_ms",
    sdk.Position: "turn legal trick over points play copy hands tricks view pass_cards move_by",
    sim: "evaluate policy compiled random_policy ducking_policy expert_policy sampler with_odds "
    "sample legal play is_over score turn_of play_out save load STATE_SIZE deal random_hands "
    "with_hands mask names count each first last lowest highest above below suit_of rank index "
    "points random_card random_number CLUBS DIAMONDS HEARTS SPADES QUEEN_OF_SPADES "
    "JACK_OF_DIAMONDS ALL_CARDS CompileError IllegalCardError",
    sim.Turn: "seat move hand legal unseen table led top winning pass_step passed received taken "
    "voids aggression rules random",
    sdk.Trick: "leader cards winner",
    sdk.Rules: RULES,
    sdk.EventBot: "deal_start cards_received card_played trick_taken",
    sdk.HiddenHands: "sample",
    sdk.PolicyBot: "act",
    testing: "Forfeited PositionError passing play position ready",
    env.SingleSeat: "action_masks view",
}
KEYWORDS = {
    api.run: "config out workers games seed fresh frozen skip_broken cluster progress update",
    api.compare: "new old field metric margin max_games seed out workers new_options old_options "
    "config resume cluster progress trust",
    api.race: "bots tries candidates options field metric margin max_games seed out workers config "
    "resume trust cluster progress",
    api.grades: "competition into column to feedback games workers fresh cluster progress",
    api.review: "run bot coach coach_options games out workers config progress",
    api.load: "run",
    api.report: "run",
    api.decisions: "run bot",
    sdk.Position: "view hands rules",
    sdk.HiddenHands: "view rules",
    sim.evaluate: "view rules playouts policy seed",
    sdk.encode: "view chosen",
    testing.position: "hand trick tricks seat gone unseen voids points hearts_broken passed "
    "received direction deal totals rules",
    testing.passing: "hand seat direction deal totals rules",
    testing.ready: "bot options rules seat seed",
    testing.play: "bots seed rules block forfeits",
    env.env: "rules episode reward render_mode",
    env.SingleSeat: "opponents rules episode reward render_mode seat",
}
BUILT_IN = {
    "random": "",
    "duck": "",
    "heuristic": "spade_guards high_heart void_bonus moon_alarm",
    "moon": "",
    "expert": "playouts doubt greed trust",
}


def missing(released, present):
    return [name for name in released.split() if name not in present]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return unpack("format-1-each-kind", tmp_path_factory.mktemp("runs"))


@pytest.mark.parametrize("name", FLAGS)
def test_commands_and_flags(name):
    command = typer.main.get_command(app).commands[name]
    assert missing(FLAGS[name], [flag for each in command.params for flag in each.opts]) == []


def test_the_keys_of_a_config_and_of_bot_yaml(runs):
    write(runs / "owl/bot.yaml", "name: owl\nauthor: Team 7\nbuild: make\nrun: ./bot")
    write(runs / "owl/python", "", executable=True)
    assert loading.load(write(runs / "cup.yaml", EVERY_KEY)).name == "cup"
    assert lineup.resolve_bot(runs / "owl").name == "owl"
    for line, words in CHOICES.items():
        files = (write(runs / "cup.yaml", f"bots: [duck]\n{line % word}") for word in words.split())
        assert len({repr(loading.load(file)) for file in files}) == len(words.split())


def test_csv_files_keep_their_columns_in_their_order(runs):
    for path in runs.glob("round-robin/*.csv"):
        path.unlink()
    output_files.write_all(runs / "round-robin")
    for name, columns in COLUMNS.items():
        header = (runs / f"round-robin/{name}.csv").read_text().splitlines()[0]
        assert header.split(",")[: len(columns.split())] == columns.split()


def test_the_fields_of_export(runs):
    games = list(api.load(runs / "round-robin").records())
    assert missing("game block bots totals places deals faults notes", games[0]) == []
    for key, fields in {
        "deals": "direction hands passes tricks points moon",
        "faults": "seat bot kind deal trick message",
        "notes": "seat deal trick note",
    }.items():
        assert missing(fields, next(each for game in games for each in game[key])) == []


def test_the_fields_of_a_decision(runs):
    decision = next(api.load(runs / "round-robin").decisions())
    assert missing("game deal trick seat bot kind view legal choice note outcome", decision) == []
    assert missing("took_trick points moon total place score forfeited", decision["outcome"]) == []


def test_the_fields_of_compare_json(runs):
    data = _comparison_json(api.load(runs / "comparison"))
    fields = "verdict difference low high games metric margin new old metrics forfeits swings seed"
    assert missing(f"{fields} folder games_needed", data) == []
    assert missing("score win_rate points", data["metrics"]) == []
    assert missing("difference low high standard_error", data["metrics"]["score"]) == []
    assert missing("new old field", data["forfeits"]) == []
    swing = "deal seat new_game old_game new_points old_points new_replay old_replay"
    assert missing(f"{swing} kind trick new_choice old_choice", data["swings"][0]) == []


def test_the_fields_of_a_race(tmp_path):
    race = api.load(unpack("format-2-race", tmp_path) / "race")
    data, both = _race_json(race), "verdict winner options candidates metric margin first gain low"
    both += " high confirming_games metrics seed folder"
    assert missing(f"{both} games", data) == missing(f"{both} games_played tried", dir(race)) == []
    columns = "bot options status games gap standard_error"
    assert missing(f"{columns} forfeits", data["candidates"][0]) == []
    assert list(race.candidates)[:6] == columns.split()
    assert isinstance(race, api.Race)


def test_the_protocol():
    player = RecordingPlayer()
    game_of([player, RecordingPlayer(), RecordingPlayer(), RecordingPlayer()])
    hello = protocol.hello(sdk.Rules(), Limits(deal_ms=1), {})
    received = {message["type"]: message for message in [hello, *map(eval, player.messages)]}
    assert {kind: missing(fields, received[kind]) for kind, fields in MESSAGES.items()} == {
        kind: [] for kind in MESSAGES
    }
    assert (
        hello["protocol"],
        missing(RULES, hello["rules"]),
        missing(LIMITS, hello["limits"]),
    ) == (
        1,
        [],
        [],
    )


def test_the_sdk():
    assert [name for owner, names in SDK.items() for name in missing(names, dir(owner))] == []
    assert missing(SDK[sdk], sdk.__all__) == []


def test_the_api(runs):
    names = "ArenaError Comparison HostError InputError Interrupted Progress Run compare load run"
    assert missing(names, dir(api)) == []
    assert missing("say warn games estimate", dir(api.Progress)) == []
    for function, keywords in KEYWORDS.items():
        assert missing(keywords, inspect.signature(function).parameters) == []
    attributes = "standings games head_to_head stats faults timing summary cautions folder name"
    assert (
        missing(
            f"{attributes} complete records rank_by skipped entrants differences versions rejected",
            dir(api.load(runs / "gauntlet")),
        )
        == []
    )
    added = "verdict difference low high metric margin new old games_played metrics swings"
    assert (
        missing(
            f"{added} new_options old_options seed games_needed", dir(api.load(runs / "comparison"))
        )
        == []
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_bots_and_their_options(name):
    assert name in builtin.NAMES
    assert missing(BUILT_IN[name], builtin.describe(name)[1]) == []
