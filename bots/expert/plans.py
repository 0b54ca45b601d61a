"""Lists the plans that are worth a search: a pass or a card, played safely or for the moon."""

import itertools
from typing import NamedTuple

import numpy as np
from net import Array, Weights, chance_of, score_cards

from arena import sim
from arena.sdk import PassView, PlayView, Rules
from arena.sim.expert_network import BOLD, NOBODY, points_holder

_PASSES_TRIED = {0: 9, BOLD: 3}
_BOLD_CARDS_TRIED = 3
_TRIPLES = np.array([*itertools.combinations(range(13), 3)])


class Plan(NamedTuple):
    choices: list[str]
    """One pass, or equivalent cards, of which the first would be played."""
    style: int
    probability: float
    """The probability that the policy would make this choice."""


def for_pass(view: PassView, now: sim.State, rules: Rules, weights: Weights) -> list[Plan]:
    """Return the policy's favourites among all 286 passes, and any in `view.weigh`."""
    passes = np.array(sim.each(sim.mask(view.hand)))[_TRIPLES].sum(axis=1).tolist()
    asked = {sim.mask(choice): choice for choice in view.weigh}
    plans = []
    for style in (0, BOLD)[: 1 + (rules.moon != "off")]:
        probabilities = _pass_chances(now, style, weights)[(1 << _TRIPLES).sum(axis=1)]
        for nth, each in enumerate(np.argsort(-probabilities, kind="stable")):
            if nth < _PASSES_TRIED[style] or passes[each] in asked:
                name = asked.get(passes[each], " ".join(sim.names(passes[each])))
                plans.append(Plan([name], style, probabilities[each]))
    return plans


def for_card(view: PlayView, now: sim.State, rules: Rules, weights: Weights) -> list[Plan]:
    """Return a plan per card, plus bold plans for the likeliest if a moon is still possible."""
    turn = sim.turn_of(now, 0)
    special = sim.QUEEN_OF_SPADES | sim.JACK_OF_DIAMONDS * bool(rules.jack_of_diamonds)

    def equivalence_key(name: str) -> tuple[int, int, int]:
        card = sim.mask(name)
        return sim.suit_of(card), (turn.unseen | turn.table) & sim.below(card), card & special

    groups = [[*group] for _, group in itertools.groupby(view.legal, equivalence_key)]
    lowest = sim.mask(group[0] for group in groups)

    def plans(style: int) -> list[Plan]:
        chances = _chances(turn, style, lowest, weights)
        return [Plan(group[::-1], style, chances[nth]) for nth, group in enumerate(groups)]

    if rules.moon == "off" or points_holder(now.taken) not in (NOBODY, now.seat):
        return plans(0)
    return plans(0) + sorted(plans(BOLD), key=lambda plan: -plan.probability)[:_BOLD_CARDS_TRIED]


@sim.compiled
def _chances(turn: sim.Turn, style: int, cards: int, weights: Weights) -> Array:
    """Return the chance that the policy chooses each of these cards."""
    size = sim.count(cards)
    gaps, chances = np.empty(size), np.empty(size)
    score_cards(turn, style, cards, weights, gaps)
    for nth in range(size):
        chances[nth] = chance_of(nth, gaps, size, 1.0)
    return chances


@sim.compiled
def _pass_chances(now: sim.State, style: int, weights: Weights) -> Array:
    """Return the chance that the policy picks each set of up to three cards, a card at a time.

    A set's index has a bit for each of its places in the hand.
    """
    hand, reached = sim.legal(now), np.zeros(1 << 13)
    reached[0] = 1
    for picked in range(1 << 13):
        if sim.count(picked) < 3:
            state, cards = now, hand
            for place in range(13):
                state = sim.play(state, sim.first(cards)) if picked >> place & 1 else state
                cards &= cards - 1
            chances = _chances(sim.turn_of(state, 0), style, sim.legal(state), weights)
            for place in range(13):
                if not picked >> place & 1:
                    nth = place - sim.count(picked & (1 << place) - 1)
                    reached[picked | 1 << place] += reached[picked] * chances[nth]
    return reached
