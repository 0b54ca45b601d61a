"""Guesses the hidden cards from the play so far, and plays each choice out thousands of times."""

import itertools

import numpy as np
import policy
import search
import worlds
from deals import BIT_OF, CARD_AT, ONE, Array, Deals, Sets, exchanged, set_of

from arena.sdk import Bot, PassView, PlayView, of_suit, points, rank, run, suit

OPTIONS = {
    # Its effort for one card. A pass gets twice as many.
    "playouts": 1400,
    # The share of the others' choices that it reads nothing into. 1 infers only from voids.
    "doubt": 0.3,
    # The weight of winning the game, against that of each place being one better.
    "greed": 0.3,
    # How far it leans to the policy's favourite when the playouts are close. 0 for not at all.
    "trust": 1.0,
}
_RANGES = {"playouts": (1, 100_000), "doubt": (0.01, 1), "greed": (0, 1), "trust": (0, 100)}
_PASSES_TRIED = {False: 9, True: 3}
_FACES = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


class Expert(Bot):
    def setup(self) -> None:
        for name, value in self.options.items():
            if name not in OPTIONS:
                raise SystemExit(f"bad option {name}: I take {', '.join(OPTIONS)}")
            low, high = _RANGES[name]
            if not isinstance(value, int | float) or not low <= value <= high:
                raise SystemExit(f"bad option {name}: give a number from {low} to {high}")
        self.options = OPTIONS | self.options
        self.playouts = int(self.options["playouts"])
        self.weights = policy.load()
        self.seed = 0

    def game_start(self, seat: int) -> None:
        self.seed = self.rng.getrandbits(32)

    def pass_cards(self, view: PassView) -> list[str]:
        chance, seat = self.chance(view, 52), view.seat
        plans = self.promising_passes(view)
        own_passes, own_bold, liking = map(np.array, zip(*plans, strict=True))
        sizes, amounts = zip(*search.rounds(len(plans), 2 * self.playouts), strict=True)
        known = [set_of(view.hand if each == seat else ()) for each in range(4)]
        hands = worlds.dealt(known, [set()] * 4, seat, sum(amounts), chance)
        bold = worlds.boldness(hands, chance) & (self.rules.moon != "off")
        passes = np.zeros(hands.size, np.uint64)
        for _ in range(3):
            options = policy.to_pass(hands.ravel(), passes, bold.ravel(), view.direction)
            passes = passes | options.best(policy.scores_of(options, self.weights))

        def values_of(plan: Array, world: Array) -> Array:
            given, daring = passes.reshape(4, -1)[:, world], bold[:, world]
            given[seat], daring[seat] = own_passes[plan], own_bold[plan]
            held = exchanged(hands[:, world], given, view.direction)
            return self.value(Deals(held, daring, self.rules), view)

        shares = np.split(np.arange(sum(amounts)), np.cumsum(amounts)[:-1])
        counts = np.ones(sum(amounts), np.int64)
        ranked = search.race(sizes, shares, counts, self.leanings(liking, own_bold), values_of)
        self.note = note_on(
            [(names(own_passes[plan]), value, bool(own_bold[plan])) for plan, value in ranked[:6]]
        )
        return names(own_passes[ranked[0][0]])

    def promising_passes(self, view: PassView) -> list[tuple[np.uint64, bool, float]]:
        """Of all 286 passes, those that the policy likes best: to be safe, and to shoot."""
        orders = np.array(list(itertools.permutations([BIT_OF[card] for card in view.hand], 3)))
        picks: Sets = ONE << orders.T.astype(np.uint64)
        passes, which = np.unique(picks.sum(axis=0), return_inverse=True)
        plans = []
        for bold in (False, True)[: 1 + (self.rules.moon != "off")]:
            liking = np.ones(len(orders))
            for step in range(3):
                before, state = np.unique(picks[:step].sum(axis=0), return_inverse=True)
                hand, daring = np.full_like(before, set_of(view.hand)), np.full(len(before), bold)
                options = policy.to_pass(hand, before, daring, view.direction)
                chances = np.zeros((len(before), 64))
                chances[options.deal, options.bit] = worlds.chances(options, self.weights, 0.01)
                liking *= chances[state, orders[:, step]]
            liked = np.bincount(which, liking)
            best = np.argsort(-liked, kind="stable")[: _PASSES_TRIED[bold]]
            plans += [(passes[each], bold, liked[each]) for each in best]
        return plans

    def play(self, view: PlayView) -> str:
        chance, place = self.chance(view, len(view.played)), len(view.trick)
        pool = max(1, self.playouts // 2)
        deals, belief = worlds.likely(
            view, self.rules, self.weights, pool, self.options["doubt"], chance
        )
        groups = self.alike(view)
        lost = any(t.winner != view.seat and any(map(points, t.cards)) for t in view.tricks)
        moods = (False,) if lost or self.rules.moon == "off" else (False, True)
        plans = [(group, bold) for bold in moods for group in groups]
        cards = np.array([set_of(group[-1:]) for group, _ in plans])
        own_bold = np.array([bold for _, bold in plans])
        # With nothing to choose between, a few playouts are enough for the note.
        playouts = self.playouts if len(groups) > 1 else min(self.playouts, 100)
        sizes, amounts = zip(*search.rounds(len(plans), playouts), strict=True)

        # Likely worlds are drawn more than once, and then played once and counted for more.
        edges = belief.cumsum()
        marks = (np.arange(sum(amounts)) + 0.5) * (edges[-1] / sum(amounts))
        counts = np.bincount(edges.searchsorted(marks), minlength=pool)
        drawn = np.flatnonzero(counts)
        shares = np.split(drawn, -(-np.cumsum(amounts)[:-1] * len(drawn) // sum(amounts)))

        def values_of(plan: Array, world: Array) -> Array:
            ahead = deals.chosen(world)
            ahead.bold[place] = own_bold[plan]
            ahead.play(cards[plan])
            return self.value(ahead, view)

        now = deals.chosen(np.zeros(2, np.intp))
        now.bold[place] = False, True
        options, chances = policy.to_play(now), np.zeros((2, 64))
        chances[options.deal, options.bit] = worlds.chances(options, self.weights, 0.01)
        liking = np.array([sum(chances[int(b), BIT_OF[card]] for card in g) for g, b in plans])
        ranked = search.race(sizes, shares, counts, self.leanings(liking, own_bold), values_of)
        seen: dict[str, float] = {}
        for plan, value in ranked:
            for card in reversed(plans[plan][0]):
                seen.setdefault(card, value)
        self.note = note_on([([card], value, False) for card, value in seen.items()])
        return next(iter(seen))

    def alike(self, view: PlayView) -> list[list[str]]:
        """The legal cards, in groups that no card still in play can tell apart."""
        special = {"QS", "JD"} if self.rules.jack_of_diamonds else {"QS"}
        live = view.unseen + view.trick

        def likeness(card: str) -> tuple[str, int, str]:
            under = sum(rank(other) < rank(card) for other in of_suit(live, suit(card)))
            return suit(card), under, card if card in special else ""

        return [list(group) for _, group in itertools.groupby(view.legal, likeness)]

    def leanings(self, liking: Array, bold: Array) -> Array:
        """Each halving of the policy's liking costs a choice as much. So does being bold."""
        halvings = np.frexp(liking)[1].clip(-10) - 2 * bold
        leanings: Array = self.options["trust"] * halvings
        return leanings

    def value(self, deals: Deals, view: PassView) -> Array:
        result = search.play_out(deals, self.weights)
        return search.prospects(result, view.totals, view.seat, self.rules, self.options["greed"])

    def chance(self, view: PassView, move: int) -> worlds.Chance:
        """Each decision has its own stream, so it does not depend on the decisions before it."""
        return worlds.Chance(self.seed << 32 | view.deal << 8 | move)


def names(cards: np.uint64) -> list[str]:
    return [card for bit, card in CARD_AT.items() if int(cards) >> bit & 1]


def note_on(choices: list[tuple[list[str], float, bool]]) -> str:
    """Each choice has its cards, its value, and whether it is for a moon. The first was made."""
    # An estimate may pass the ends of the scale, which no game can.
    values = [round(min(max(float(value), -3), 3), 2) + 0.0 for _, value, _ in choices]
    parts = [
        f"{' '.join(cards).translate(_FACES)} {value:+.2f}{' moon' * bold}"
        for (cards, _, bold), value in zip(choices, values, strict=True)
    ]
    parts[0] += " (by its policy)" * (values[0] < max(values))
    return f"Expected game score (-3 to +3): {', '.join(parts)}"


if __name__ == "__main__":
    run(Expert)
