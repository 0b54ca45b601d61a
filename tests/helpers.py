"""Provide the helpers that many tests share."""

import csv
import ctypes
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path

import forked_cli
import psutil
import pytest
import typer

from arena import api, sdk
from arena.cli.app import app
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import Conditions
from arena.devtools.temp_workspace import build_entry
from arena.entries.languages import LANGUAGES
from arena.hearts import shuffle
from arena.hearts.cards import NUMBERS, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import exchange
from arena.hearts.game import Game
from arena.hearts.player import StandIn
from arena.hearts.referee import play_game
from arena.hearts.rules import PASS_STEPS, Rules
from arena.host.os import pin_to_core
from arena.host.process import ProcessManager
from arena.host.workspace import Workspace
from arena.scheduling import FORMATS, schedule, stages
from arena.store.plan import BotVersion, Plan
from arena.store.run_database import RunStore, is_run

ROOT = Path(__file__).parents[1]
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
ARENA = [sys.executable, "-P", "-m", "arena"]
PROGRAMS = [language.programs[0] for language in LANGUAGES[1:]]
SAME_IN_EQUAL_RUNS = ("standings", "games", "head_to_head", "stats", "faults")
HOUSE = Rules(
    moon="subtract",
    queen_breaks_hearts=True,
    first_trick_points="queen",
    lead_any_club=True,
    jack_of_diamonds=-10,
    no_tricks=-5,
)
STRICT = Rules(queen_must_lead=True, passing=("across", "hold"), moon="off", ties="play_on")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def mask(text):
    return mask_of(NUMBERS[name] for name in text.split())


def write(path, text, executable=False):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    if executable:
        path.chmod(0o755)
    return path


def arena_frames(output):
    """Find the traceback lines in arena or a library. A bot's own traceback may be quoted."""
    return re.findall(rf'File "(?:{re.escape(str(ROOT))}/arena|[^"]*/site-packages)/.*', output)


def cli(*args, code=0, **options):
    """Run an `arena` command, and check its exit code and that it printed no traceback."""
    args = [*map(str, args)]
    if options.keys() <= {"cwd"} and forked_cli.is_possible():
        result = forked_cli.run(args, timeout=240, **options)
    else:
        result = subprocess.run(
            [*ARENA, *args], capture_output=True, text=True, timeout=240, **options
        )
    assert result.returncode == code, result.stdout + result.stderr
    assert not arena_frames(result.stdout + result.stderr), result.stdout + result.stderr
    if code and "Error: " in result.stderr:
        assert unknown_flags(str(args[0]), result.stderr) == set(), result.stderr
    return result


def unknown_flags(command, output):
    """Find the flags that an error advises and the command lacks, outside quoted commands."""
    parameters = typer.main.get_command(app).commands[command].params
    advised = re.findall(r"--[a-z][a-z-]+", re.sub("`.*?`", "", output.partition("Error: ")[2]))
    return set(advised) - {flag for each in parameters for flag in each.opts}


class RecordingProgress(Progress):
    def __init__(self):
        self.warnings = []

    def warn(self, text):
        self.warnings.append(text)


def run(config, **options):
    """Run this text as cup.yaml in the current folder. The result has the warnings too.

    Tests run side by side, so one worker is enough unless a test asks for more.
    """
    progress = RecordingProgress()
    result = api.run(write("cup.yaml", config), progress=progress, **{"workers": 1} | options)
    result.warnings = "\n".join(progress.warnings)
    return result


def rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def csv_files(folder):
    return {name: (Path(folder) / f"{name}.csv").read_bytes() for name in SAME_IN_EQUAL_RUNS}


def count_stored_games():
    """Count the games that the run in results/cup has stored so far."""
    folder = Path("results/cup")
    if not is_run(folder):
        return 0
    with RunStore(folder) as reader:
        return reader.counts()[0]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.04)
    return result


def processes_of(folder):
    """List the live processes that work in this folder or name it, as bubblewrap does."""
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process != psutil.Process() and str(folder) in " ".join(
                [*process.cmdline(), process.cwd()]
            ):
                processes.append(process)
    return processes


class RecordingPlayer(StandIn):
    """An in-process player that chooses at random and keeps a copy of all that it is told."""

    def __init__(self, seed=0):
        self.rng = random.Random(seed)
        self.messages = []

    def tell(self, message):
        self.messages.append(repr(message))

    start = tell

    def choose_pass(self, view):
        self.tell(view)
        return [NUMBERS[name] for name in self.rng.sample(view["hand"], 3)], ""

    def choose_card(self, view):
        self.tell(view)
        return NUMBERS[self.rng.choice(view["legal"])], ""


def game_of(players, rules=Rules(), block=1):
    return play_game(Game(rules, partial(shuffle.hands, "tests", block)), players, [1, 2, 3, 4])


@cache
def _requests(rules):
    players = [RecordingPlayer(seat) for seat in range(4)]
    record = game_of(players, rules._replace(max_deals=4))
    return record, [text for player in players for text in player.messages if "'hand'" in text]


def real_views(rules, number):
    """Yield some views of one game, each with the hands that all seats then held."""
    record, requests = _requests(rules)
    for message in map(eval, random.Random(number).sample(requests, number)):
        deal = record.deals[message["deal"] - 1]
        if message["type"] == "pass":
            yield sdk.PassView(message), [*map(names_of, deal.hands)]
            continue
        view = sdk.PlayView(message)
        gone = mask_of(deal.plays[: len(view.played)])
        hands = exchange(deal.hands, deal.passes, PASS_STEPS[view.direction])
        yield view, [names_of(hand & ~gone) for hand in hands]


def is_possible(view, hands, rules):
    """Tell whether a legal deal can reach this view with these hands left."""
    held = [{*hand, *(c for by, c in view.played if by == seat)} for seat, hand in enumerate(hands)]
    if [*map(len, held)] != [13] * 4 or {*chain(*held)} != {*sdk.DECK}:
        return False
    deal = Deal([mask(" ".join(cards)) for cards in held], rules)
    for seat, card in view.played:
        if deal.turn != seat or card not in names_of(deal.legal()):
            return False
        deal.play(NUMBERS[card])
    now = deal.turn, names_of(deal.legal()), deal.points, deal.broken, [*deal.winners]
    winners = [trick.winner for trick in view.tricks]
    return (
        now == (view.seat, view.legal, view.points, view.hearts_broken, winners)
        and hands[view.seat] == view.hand
        and {*view.passed} <= held[(view.seat + PASS_STEPS[view.direction]) % 4]
        and {*view.received} <= held[view.seat]
    )


def play_alone(source, runtime, rules=Rules(target=1), options=None, games=1, **limits):
    """Enter a bot and play it as a real process in seat 0. Return the last record and log."""
    with tempfile.TemporaryDirectory() as folder, pin_to_core(), ProcessManager() as manager:
        workspace = Workspace(Path(folder), Conditions(rules, Limits(**limits)), runtime, 1)
        player = workspace.player(
            build_entry(workspace, lineup.resolve_bot(source, options), manager), manager
        )
        for block in range(1, games + 1):
            record = game_of([player, *[StandIn()] * 3], rules, block)
            log = player.take_log()
        return record, log


def output_of(command, folder, runtime, limits=Limits(), **environment):
    """Return the output of a command that starts as a bot does, unwatched. It must end itself."""
    program = runtime.program(folder, command, limits)
    if runtime.unsandboxed:
        program.environment.update(environment)
    with pin_to_core(), ProcessManager() as manager:
        process, output = manager.start(runtime.sandbox.launch(program, limits)), b""
        while not process.child.closed_stdout:
            output += process.read(100)[0]
        assert process.has_ended(60)
        return output.decode() or process.describe_exit().full_message


def examples(page, language="python"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def unpack(sample, folder):
    shutil.unpack_archive(ROOT / f"tests/stored/{sample}.zip", folder)
    return folder


def edit_store(run, statement, *values):
    with closing(sqlite3.connect(Path(run, "run.sqlite"))) as database, database:
        return database.execute(statement, values).fetchall()


def plan_of(entrants, games=None, format="round_robin", seed="s", house=0):
    indices = range(entrants + 3 * FORMATS[format].has_field)
    bots = [
        BotVersion(f"b{n:02}", f"b{n:02}", "", (), ranked=n < entrants, is_house=n < house)
        for n in indices
    ]
    blocks = schedule.blocks_for(FORMATS[format], entrants, games)
    plan = Plan("cup", "tournament", format, Rules(), Limits(), tuple(bots), stages=())
    return stages.start(plan, seed, blocks)


def all_played(plan):
    return bytearray(b"\0" + b"\1" * plan.last_game)


def updated(plan, entering=(), removed=(), stored=None):
    """Return the plan after the named bots have entered, or entered again, or been removed."""
    new = [BotVersion(name, f"{name}-{len(plan.bots)}", "", ()) for name in entering]
    retired = [bot for bot in plan.active if plan.bots[bot].name in entering]
    gone = [n for n, bot in enumerate(plan.bots) if bot.name in removed and n not in plan.removed]
    return stages.add(plan, stored or all_played(plan), new, retired, gone)
