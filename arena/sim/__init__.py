"""Provide a compiled simulator for bots that search. docs/simulator.md is the guide."""

from typing import TYPE_CHECKING

from arena.hearts.cards import (
    ALL_CARDS,
    CLUBS,
    DIAMONDS,
    HEARTS,
    JACK_OF_DIAMONDS,
    QUEEN_OF_SPADES,
    SPADES,
)
from arena.hearts.deal_rules import penalty_points as points
from arena.sim import bot_process
from arena.sim.compiler import compiled
from arena.sim.errors import CompileError
from arena.sim.evaluation import evaluate
from arena.sim.masks import (
    above,
    below,
    count,
    each,
    first,
    highest,
    index,
    last,
    lowest,
    mask,
    names,
    random_card,
    random_number,
    rank,
    suit_of,
)
from arena.sim.policies import Policy, ducking_policy, play_out, policy, random_policy
from arena.sim.sampling import Sampler, random_hands, sample, sampler, with_odds
from arena.sim.state import (
    STATE_SIZE,
    IllegalCardError,
    State,
    Turn,
    at,
    deal,
    is_over,
    legal,
    load,
    play,
    points_taken,
    save,
    score,
    turn_of,
    with_added,
    with_hands,
)

if TYPE_CHECKING:
    from arena.sim.expert_network import expert_policy

__all__ = [
    "ALL_CARDS",
    "CLUBS",
    "DIAMONDS",
    "HEARTS",
    "JACK_OF_DIAMONDS",
    "QUEEN_OF_SPADES",
    "SPADES",
    "STATE_SIZE",
    "CompileError",
    "IllegalCardError",
    "Policy",
    "Sampler",
    "State",
    "Turn",
    "above",
    "at",
    "below",
    "compiled",
    "count",
    "deal",
    "ducking_policy",
    "each",
    "evaluate",
    "expert_policy",
    "first",
    "highest",
    "index",
    "is_over",
    "last",
    "legal",
    "load",
    "lowest",
    "mask",
    "names",
    "play",
    "play_out",
    "points",
    "points_taken",
    "policy",
    "random_card",
    "random_hands",
    "random_number",
    "random_policy",
    "rank",
    "sample",
    "sampler",
    "save",
    "score",
    "suit_of",
    "turn_of",
    "with_added",
    "with_hands",
    "with_odds",
]

bot_process.prepare()


def __getattr__(name: str) -> Policy:
    """Load `expert_policy` only for a program that uses it."""
    if name != "expert_policy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from arena.sim.expert_network import expert_policy

    return expert_policy


def __dir__() -> list[str]:
    return __all__
