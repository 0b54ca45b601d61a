"""Measure `arena.sim`: playouts beside OpenSpiel's C++, and how long a bot on it takes to start."""

import os
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyspiel

from arena import sim
from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import ExecutionConfig
from arena.devtools.temp_workspace import build_entry, open_temp_workspace
from arena.host.process import ProcessManager
from arena.sdk import DECK, HiddenHands, PassView, PlayView, Position, Rules
from benchmarks.turns import ratio

ROOT = Path(__file__).parents[1]
ROUNDS, STARTS = 20, 9
_OPENSPIEL_ROLLOUTS, _OPENSPIEL_SIMULATIONS = 2000, 5
_SMALLEST_BOT = """
from arena import sim
from arena.sdk import Bot, run

class Small(Bot):
    def play(self, view):
        points = sim.evaluate(view, self.rules)
        return min(points, key=points.get)

run(Small)
"""


def measure(scratch: Path) -> None:
    rng = random.Random(0)
    rates: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        for name, (work, playouts) in _contenders(rng).items():
            began = time.perf_counter()
            work(playouts)
            rates.setdefault(name, []).append(playouts / (time.perf_counter() - began))
    base = next(iter(rates.values()))[1:]
    # The first round compiles or loads.
    for name, (_, *rounds) in rates.items():
        beside = ratio(rounds, base, "OpenSpiel") if rounds != base else ""
        print(f"{name:40}{statistics.fmean(rounds):11,.0f} a second  {beside}")

    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    (scratch / "smallest.py").write_text(_SMALLEST_BOT)
    for bot in scratch / "smallest.py", ROOT / "bots" / "search_bot.py", "expert":
        _time_starts(bot)


def _contenders(rng: random.Random) -> dict[str, tuple[Callable[[int], object], int]]:
    """Deal at random with no pass, and return ways to play on from the second card."""
    start = {"seat": 0, "deal": 1, "totals": [0] * 4}
    view: Any = None
    # With one legal card, OpenSpiel would not search.
    while view is None or len(view.legal) == 1:
        deck = rng.sample(DECK, 52)
        hands = [deck[seat::4] for seat in range(4)]
        position = Position(PassView(start | {"direction": "hold"}), hands, Rules())
        position.play("2C")
        view = position.view()
    to_pass = Position(PassView(start | {"direction": "left"}), hands, Rules()).view()

    def evaluate(view: PassView, policy: sim.Policy, playouts: int) -> object:
        return sim.evaluate(view, Rules(), playouts, policy, rng.getrandbits(32))

    def small_calls(playouts: int) -> None:
        for _ in range(playouts // 1000):
            evaluate(view, sim.random_policy, 1000)

    rollouts = _OPENSPIEL_ROLLOUTS * _OPENSPIEL_SIMULATIONS
    return {
        "OpenSpiel's C++ rollouts": (_openspiel(deck), rollouts),
        "random_policy": (partial(evaluate, view, sim.random_policy), 200_000),
        "random_policy, 1,000 to a call": (small_calls, 100_000),
        "random_policy, from a pass": (partial(evaluate, to_pass, sim.random_policy), 200_000),
        "ducking_policy": (partial(evaluate, view, sim.ducking_policy), 200_000),
        "expert_policy": (partial(evaluate, view, sim.expert_policy), 4000),
        "Position, random cards": (partial(_with_position, view, rng), 1000),
    }


def _openspiel(deck: list[str]) -> Callable[[int], object]:
    """Return a search whose time goes on rollouts. It knows all hands, so samples none."""
    game = pyspiel.load_game("hearts")
    state = game.new_initial_state()
    state.apply_action(0)
    for card in map(DECK.index, deck):
        state.apply_action(card % 13 * 4 + card // 13)
    state.apply_action(state.legal_actions()[0])
    evaluator = pyspiel.RandomRolloutEvaluator(_OPENSPIEL_ROLLOUTS, 1)
    bot = pyspiel.MCTSBot(game, evaluator, 2, _OPENSPIEL_SIMULATIONS, 1000, False, 1, False)
    return lambda _: bot.mcts_search(state)


def _with_position(view: PlayView, rng: random.Random, playouts: int) -> None:
    hidden = HiddenHands(view, Rules())
    for _ in range(playouts):
        position = Position(view, hidden.sample(rng), Rules())
        while not position.over:
            position.play(rng.choice(position.legal))


def _time_starts(bot: Path | str) -> None:
    """Time the first build, the next command's, and a process's start until its hello."""
    entry, builds_s, starts_s = lineup.resolve_bot(bot), [], []
    for _ in range(1 + STARTS):
        with (
            open_temp_workspace(ExecutionConfig(), [entry], Progress()) as workspace,
            ProcessManager() as manager,
        ):
            began = time.perf_counter()
            program = build_entry(workspace, entry, manager)
            builds_s.append(time.perf_counter() - began)
            starts_s.append(workspace.player(program, manager).start_process())
    print(
        f"{entry.name:12} first build {builds_s[0]:4.1f} s, "
        f"later {statistics.median(builds_s):.2f} s; start {statistics.median(starts_s):.2f} s, "
        f"at most {max(starts_s):.2f} s"
    )
