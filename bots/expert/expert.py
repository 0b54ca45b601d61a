"""Guesses the hidden cards from the pass and the play, and plays its choices out in those deals."""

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
    # Its effort for one card: at most so many playouts, in half as many worlds. A pass gets more.
    "playouts": 1400,
    # The share of what the pass and the play suggest that it sets aside. 1 infers only from voids.
    "doubt": 0.3,
    # The weight of winning the game, against that of each place being one better.
    "greed": 0.3,
    # How far it leans to the policy's favourite when the playouts are close. 0 for not at all.
    "trust": 1.0,
}
_RANGES = {"playouts": (1, 100_000), "doubt": (0.01, 1), "greed": (0, 1), "trust": (0, 100)}
_PASSES_TRIED = {False: 9, True: 3}
_BOLD_CARDS_TRIED = 3
_LEANING = 0.3
_FACES = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


class Plan(NamedTuple):
    choices: list[str]
    """A pass, or cards that come to the same. The first would be played."""
    bold: bool
    liking: float
    """The chance that the policy would choose so."""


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
        hands, bold = worlds.before_pass(view, self.net, size, self.chance(view, 52))
        bold &= self.rules.moon != "off"
        passes = policy.passes(hands.ravel(), bold.ravel(), view.direction, self.net).reshape(4, -1)

        def after(world: Array, cards: Sets, own_bold: Array) -> Deals:
            given, daring = passes[:, world], bold[:, world]
            given[view.seat], daring[view.seat] = cards, own_bold
            return Deals.after_pass(hands[:, world], given, view.direction, daring, self.rules)

        return self.decide(view, plans, stages, np.ones(size, np.int64), after).split()

    def promising_passes(self, view: PassView) -> list[Plan]:
        """Of all 286 passes, those that the policy likes best, and any that it is to weigh."""
        orders = np.array(list(itertools.permutations([BIT_OF[card] for card in view.hand], 3)))
        picks: Sets = ONE << orders.T.astype(np.uint64)
        passes, which = np.unique(picks.sum(axis=0), return_inverse=True)
        asked = {set_of(choice.split()): choice for choice in view.weigh}
        plans = []
        for bold in (False, True)[: 1 + (self.rules.moon != "off")]:
            liking = np.ones(len(orders))
            for step in range(3):
                before, state = np.unique(picks[:step].sum(axis=0), return_inverse=True)
                hand, daring = np.full_like(before, set_of(view.hand)), np.full(len(before), bold)
                options = policy.to_pass(hand, before, daring, view.direction).options()
                liking *= options.chances(self.net)[state, orders[:, step]]
            liked = np.bincount(which, liking)
            for nth, each in enumerate(np.argsort(-liked, kind="stable")):
                if nth < _PASSES_TRIED[bold] or passes[each] in asked:
                    name = asked.get(passes[each], " ".join(names(passes[each])))
                    plans.append(Plan([name], bold, liked[each]))
        return plans

    def play(self, view: PlayView) -> str:
        tables = worlds.history(view, self.rules)
        plans = self.promising_cards(view, tables[-1])
        effort, move = self.playouts, len(view.played)
        if len(plans[0].choices) == len(view.legal):
            # With nothing to choose between, little is needed for the note.
            effort = min(effort, 60)
        stages = search.rounds(len(plans), effort, move, self.rules)
        # Late in a deal there are fewer ways for the cards to lie, and each takes longer to weigh.
        pool = max(1, effort * min(len(view.hand), 6) // 12)
        doubt, chance = self.options["doubt"], self.chance(view, move)
        deals, weights = worlds.likely(view, tables, self.net, pool, doubt, chance)
        counts = worlds.drawn(weights, sum(amount for _, amount in stages))

        def after(world: Array, cards: Sets, own_bold: Array) -> Deals:
            ahead = deals.chosen(world)
            ahead.bold[len(view.trick)] = own_bold
            ahead.play(cards)
            return ahead

        return self.decide(view, plans, stages, counts, after)

    def promising_cards(self, view: PlayView, table: Deals) -> list[Plan]:
        """Every card, and while the moon is open, the likeliest cards again as a way to it."""
        groups = self.alike(view)
        now = table.chosen(np.zeros(2, np.intp))
        now.bold[len(view.trick)] = False, True
        lowest = np.full(2, set_of(group[0] for group in groups))
        chances = policy.to_play(now, lowest).options().chances(self.net)
        safe, bold = (
            [Plan(group[::-1], mood, chances[int(mood), BIT_OF[group[0]]]) for group in groups]
            for mood in (False, True)
        )
        if self.rules.moon == "off" or now.holder[0] not in (NOBODY, len(view.trick)):
            return safe
        return safe + sorted(bold, key=lambda plan: -plan.liking)[:_BOLD_CARDS_TRIED]

    def decide(
        self, view: PassView, plans: list[Plan], stages: list[tuple[int, int]], counts: Array,
        after: Callable[[Array, Sets, Array], Deals],
    ) -> str:  # fmt: skip
        """Races the plans. `after` gives worlds as they are once a plan's cards have been given."""
        cards = np.array([set_of(plan.choices[0].split()) for plan in plans])
        bold = np.array([plan.bold for plan in plans])
        is_pass = not isinstance(view, PlayView)
        end = search.horizon(len(view.played) if isinstance(view, PlayView) else 0, self.rules)

        def values_of(plan: Array, world: Array) -> Array:
            points = search.play_out(after(world, cards[plan], bold[plan]), self.net, end)
            return search.prospects(points, view, self.rules, self.options["greed"], end == 52)

        held = [np.flatnonzero([each in plan.choices for plan in plans]) for each in view.weigh]
        # Each halving of the policy's liking costs a choice as much, and being bold costs four.
        halvings = np.frexp([plan.liking for plan in plans])[1].clip(-10) - 4 * bold
        leanings = self.options["trust"] * _LEANING * halvings
        found: dict[str, tuple[float, bool]] = {}
        for number, value in search.race(stages, counts, leanings, held, values_of):
            for choice in plans[number].choices:
                # An estimate may pass the ends of the scale, which no game can.
                found.setdefault(choice, (min(max(value, -3), 3), plans[number].bold))
        self.values = {choice: round(value, 4) for choice, (value, _) in found.items()}
        made, *others = [(each, value, moon and is_pass) for each, (value, moon) in found.items()]
        others.sort(key=lambda other: -other[1])
        self.note = note_on([made, *others[: 5 if is_pass else None]])
        return made[0]

    def alike(self, view: PlayView) -> list[list[str]]:
        """The legal cards, in groups that no card still in play can tell apart."""
        special = {"QS", "JD"} if self.rules.jack_of_diamonds else {"QS"}
        live = view.unseen + view.trick

        def likeness(card: str) -> tuple[str, int, str]:
            under = sum(rank(other) < rank(card) for other in of_suit(live, suit(card)))
            return suit(card), under, card if card in special else ""

        return [list(group) for _, group in itertools.groupby(view.legal, likeness)]

    def chance(self, view: PassView, move: int) -> worlds.Chance:
        """Each decision has its own stream, so it does not depend on the decisions before it."""
        return worlds.Chance(self.seed << 32 | view.deal << 8 | move)


def names(cards: np.uint64) -> list[str]:
    return [card for bit, card in CARD_AT.items() if int(cards) >> bit & 1]


def note_on(choices: list[tuple[str, float, bool]]) -> str:
    """Each choice has its cards, its value, and whether it is for a moon. The first was made."""
    values = [round(value, 2) + 0.0 for _, value, _ in choices]
    parts = [
        f"{cards.translate(_FACES)} {value:+.2f}{' moon' * bold}"
        for (cards, _, bold), value in zip(choices, values, strict=True)
    ]
    parts[0] += " (by its policy)" * (values[0] < max(values))
    return f"Expected game score (-3 to +3): {', '.join(parts)}"


if __name__ == "__main__":
    run(Expert)
