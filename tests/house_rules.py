"""Draws any set of house rules, and hands that reach the rare ones."""

import itertools
import random

from hypothesis import strategies as st

from arena.hearts.cards import mask_of
from arena.hearts.rules import PASS_STEPS, Rules

CHOICES = {
    "moon": ("add", "subtract", "off"),
    "queen_breaks_hearts": (False, True),
    "queen_must_lead": (False, True),
    "must_break_hearts": (True, False),
    "first_trick_points": ("none", "queen", "any"),
    "lead_any_club": (False, True),
    "jack_of_diamonds": (0, -10),
    "no_tricks": (0, -5),
}
EVERY_COMBINATION = [
    Rules(**dict(zip(CHOICES, values, strict=True)))
    for values in itertools.product(*CHOICES.values())
]
ANY_RULES = st.builds(
    Rules,
    passing=st.lists(st.sampled_from([*PASS_STEPS]), min_size=1, max_size=4).map(tuple),
    target=st.integers(1, 60),
    max_deals=st.integers(1, 6),
    ties=st.sampled_from(["share", "play_on"]),
    **{name: st.sampled_from(values) for name, values in CHOICES.items()},
)


def uneven_hands(seed):
    """Deal from a barely shuffled deck, whose long suits bring voids, forced hearts and moons."""
    rng = random.Random(seed)
    spread = rng.choice([1, 3, 8, 50])
    deck = sorted(range(52), key=lambda card: card + rng.gauss(0, spread))
    return tuple(rng.sample([mask_of(deck[start : start + 13]) for start in range(0, 52, 13)], 4))
