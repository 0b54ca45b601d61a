"""Infers the hidden cards from the pass and the play, and simulates choices in sampled deals."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import net
import numpy as np
import policy
import search
import worlds
from deals import BIT_OF, CARD_AT, NOBODY, ONE, Array, Deals, Sets, set_of

from arena.sdk import Coach, PassView, PlayView, of_suit, rank, run, suit

OPTIONS = {
    # The most playouts per card, in half as many sampled deals ("worlds"). A pass gets more.
    "playouts": 1400,
    # The share of the evidence from the pass and the play to ignore. 1 infers only from voids.
    "doubt": 0.3,
    # The weight of winning the game, relative to that of finishing one place higher.
    "greed": 0.3,
    # The bias towards the policy's favourite when the playouts are close. 0 disables it.
    "trust": 1.0,
}
_RANGES = {"playouts": (1, 100_000), "doubt": (0.01, 1), "greed": (0, 1), "trust": (0, 100)}
_PASSES_TRIED = {False: 9, True: 3}
_BOLD_CARDS_TRIED = 3
_PRIOR_WEIGHT = 0.3
_FACES = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


class Plan(NamedTuple):
    choices: list[str]
    """One pass, or equivalent cards, of which the first would be played."""
    bold: bool
    probability: float
    """The probability that the policy would make this choice."""


class Expert(Coach):
    def setup(self) -> None:
        for name, value in self.options.items():
            if name not in OPTIONS:
                raise SystemExit(f"bad option {name}: I take {', '.join(OPTIONS)}")
            low, high = _RANGES[name]
            if not isinstance(value, int | float) or not low <= value <= high:
                raise SystemExit(f"bad option {name}: give a number from {low} to {high}")
        self.options = OPTIONS | self.options
        self.playouts = int(self.options["playouts"])
        self.net = net.load()
        self.seed = 0

    def game_start(self, seat: int) -> None:
        self.seed = self.rng.getrandbits(32)

    def pass_cards(self, view: PassView) -> list[str]:
        plans = self.promising_passes(view)
        stages = search.rounds(len(plans), 3 * self.playouts, 0, self.rules)
        size = sum(amount for _, amount in stages)
        hands, bold = worlds.before_pass(view, self.net, size, self.random_stream(view, 52))
        bold &= self.rules.moon != "off"
        passes = policy.passes(hands.ravel(), bold.ravel(), view.direction, self.net).reshape(4, -1)

        def after(world: Array, cards: Sets, own_bold: Array) -> Deals:
            given, boldness = passes[:, world], bold[:, world]
            given[view.seat], boldness[view.seat] = cards, own_bold
            return Deals.after_pass(hands[:, world], given, view.direction, boldness, self.rules)

        return self.decide(view, plans, stages, np.ones(size, np.int64), after).split()

    def promising_passes(self, view: PassView) -> list[Plan]:
        """Return the policy's favourites among all 286 passes, and any in `view.weigh`."""
        orders = np.array(list(itertools.permutations([BIT_OF[card] for card in view.hand], 3)))
        picks: Sets = ONE << orders.T.astype(np.uint64)
        passes, which = np.unique(picks.sum(axis=0), return_inverse=True)
        asked = {set_of(choice.split()): choice for choice in view.weigh}
        plans = []
        for bold in (False, True)[: 1 + (self.rules.moon != "off")]:
            probability = np.ones(len(orders))
            for step in range(3):
                before, state = np.unique(picks[:step].sum(axis=0), return_inverse=True)
                hand, boldness = np.full_like(before, set_of(view.hand)), np.full(len(before), bold)
                options = policy.to_pass(hand, before, boldness, view.direction).options()
                probability *= options.chances(self.net)[state, orders[:, step]]
            probabilities = np.bincount(which, probability)
            for nth, each in enumerate(np.argsort(-probabilities, kind="stable")):
                if nth < _PASSES_TRIED[bold] or passes[each] in asked:
                    name = asked.get(passes[each], " ".join(names(passes[each])))
                    plans.append(Plan([name], bold, probabilities[each]))
        return plans

    def play(self, view: PlayView) -> str:
        tables = worlds.history(view, self.rules)
        plans = self.promising_cards(view, tables[-1])
        effort, move = self.playouts, len(view.played)
        if len(plans[0].choices) == len(view.legal):
            # All legal cards are equivalent, so run only enough playouts for the note.
            effort = min(effort, 60)
        stages = search.rounds(len(plans), effort, move, self.rules)
        # Sample fewer worlds late in a deal: fewer exist, and each takes longer to weight.
        pool = max(1, effort * min(len(view.hand), 6) // 12)
        doubt, random_stream = self.options["doubt"], self.random_stream(view, move)
        deals, weights = worlds.sample(view, tables, self.net, pool, doubt, random_stream)
        counts = worlds.resample(weights, sum(amount for _, amount in stages))

        def after(world: Array, cards: Sets, own_bold: Array) -> Deals:
            ahead = deals.select(world)
            ahead.bold[len(view.trick)] = own_bold
            ahead.play(cards)
            return ahead

        return self.decide(view, plans, stages, counts, after)

    def promising_cards(self, view: PlayView, table: Deals) -> list[Plan]:
        """Return a plan per card, plus bold plans for the likeliest if a moon is still possible."""
        groups = self.group_equivalent(view)
        now = table.select(np.zeros(2, np.intp))
        now.bold[len(view.trick)] = False, True
        lowest = np.full(2, set_of(group[0] for group in groups))
        chances = policy.to_play(now, lowest).options().chances(self.net)
        safe, bold = (
            [Plan(group[::-1], moon, chances[int(moon), BIT_OF[group[0]]]) for group in groups]
            for moon in (False, True)
        )
        if self.rules.moon == "off" or now.holder[0] not in (NOBODY, len(view.trick)):
            return safe
        return safe + sorted(bold, key=lambda plan: -plan.probability)[:_BOLD_CARDS_TRIED]

    def decide(
        self, view: PassView, plans: list[Plan], stages: list[tuple[int, int]], counts: Array,
        after: Callable[[Array, Sets, Array], Deals],
    ) -> str:  # fmt: skip
        """Choose a plan by playouts. `after` returns the worlds after a plan's cards are played."""
        cards = np.array([set_of(plan.choices[0].split()) for plan in plans])
        bold = np.array([plan.bold for plan in plans])
        is_pass = not isinstance(view, PlayView)
        end = search.horizon(len(view.played) if isinstance(view, PlayView) else 0, self.rules)

        def values_of(plan: Array, world: Array) -> Array:
            points = search.play_out(after(world, cards[plan], bold[plan]), self.net, end)
            return search.utilities(points, view, self.rules, self.options["greed"], end == 52)

        held = [np.flatnonzero([each in plan.choices for plan in plans]) for each in view.weigh]
        # Penalise a plan one unit per halving of its policy probability, and four if it is bold.
        halvings = np.frexp([plan.probability for plan in plans])[1].clip(-10) - 4 * bold
        priors = self.options["trust"] * _PRIOR_WEIGHT * halvings
        results: dict[str, tuple[float, bool]] = {}
        for number, value in search.race(stages, counts, priors, held, values_of):
            for choice in plans[number].choices:
                # Clamp the estimate to the range of real game scores.
                results.setdefault(choice, (min(max(value, -3), 3), plans[number].bold))
        self.values = {choice: round(value, 4) for choice, (value, _) in results.items()}
        made, *others = [(each, value, moon and is_pass) for each, (value, moon) in results.items()]
        others.sort(key=lambda other: -other[1])
        self.note = format_note([made, *others[: 5 if is_pass else None]])
        return made[0]

    def group_equivalent(self, view: PlayView) -> list[list[str]]:
        """Group the legal cards that are equivalent, given the cards still in play."""
        special = {"QS", "JD"} if self.rules.jack_of_diamonds else {"QS"}
        live = view.unseen + view.trick

        def equivalence_key(card: str) -> tuple[str, int, str]:
            under = sum(rank(other) < rank(card) for other in of_suit(live, suit(card)))
            return suit(card), under, card if card in special else ""

        return [list(group) for _, group in itertools.groupby(view.legal, equivalence_key)]

    def random_stream(self, view: PassView, move: int) -> worlds.RandomStream:
        """Return a random stream for this decision, independent of earlier decisions."""
        return worlds.RandomStream(self.seed << 32 | view.deal << 8 | move)


def names(cards: np.uint64) -> list[str]:
    return [card for bit, card in CARD_AT.items() if int(cards) >> bit & 1]


def format_note(choices: list[tuple[str, float, bool]]) -> str:
    """Format the choices and their values as the note that the replay shows.

    Each choice is (cards, value, whether it tries for a moon). The first is the one that was made.
    """
    values = [round(value, 2) + 0.0 for _, value, _ in choices]
    parts = [
        f"{cards.translate(_FACES)} {value:+.2f}{' moon' * bold}"
        for (cards, _, bold), value in zip(choices, values, strict=True)
    ]
    parts[0] += " (by its policy)" * (values[0] < max(values))
    return f"Expected game score (-3 to +3): {', '.join(parts)}"


if __name__ == "__main__":
    run(Expert)
