"""Time the same choices in other programs, where those are installed. Neither isolates a bot."""

import contextlib
import io
import logging
import random
import time
from collections.abc import Callable
from typing import Any


def openspiel() -> float | None:
    try:
        import pyspiel
    except ImportError:
        return None
    game, rng = pyspiel.load_game("hearts"), random.Random(0)

    def deal() -> None:
        state = game.new_initial_state()
        state.apply_action(rng.randrange(4))
        for card in rng.sample(range(52), 52):
            state.apply_action(card)
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[0])

    return _rate(deal)


def kaggle() -> float | None:
    logging.disable(logging.CRITICAL)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import kaggle_environments
    except ImportError:
        return None

    def agent(observation: Any) -> dict[str, int]:
        return {"submission": [*observation.get("legalActions", ()), -1][0]}

    table = kaggle_environments.make("open_spiel_hearts", {"includeLegalActions": True})

    def deal() -> None:
        last = table.run([agent] * 4)[-1]
        assert len(table.steps) > 52 and all(seat["status"] == "DONE" for seat in last)

    return _rate(deal)


def _rate(deal: Callable[[], None]) -> float:
    deal()
    started, deals = time.perf_counter(), 0
    while time.perf_counter() - started < 5:
        deal()
        deals += 1
    return deals / (time.perf_counter() - started)
