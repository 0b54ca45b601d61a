"""Plays by a club player's rules of thumb: makes voids, counts spades, stops moons."""

from arena.sdk import Bot, PassView, PlayView, of_suit, points, rank, run, suit, winning_card

OPTIONS = {
    # With this many spades below the queen, it keeps the queen, king and ace of spades.
    "spade_guards": 4,
    # Hearts of this rank and above count as dangerous in the pass.
    "high_heart": 11,
    # How much it likes passing from a short minor suit, in ranks. 0 makes no voids.
    "void_bonus": 6,
    # It fights a moon once one opponent has this many points and nobody else has any.
    "moon_alarm": 16,
}


class Heuristic(Bot):
    def setup(self) -> None:
        for name, value in self.options.items():
            if name not in OPTIONS or not isinstance(value, int | float):
                raise SystemExit(f"bad option {name}: I take numbers for {', '.join(OPTIONS)}")
        self.options = OPTIONS | self.options

    def pass_cards(self, view: PassView) -> list[str]:
        hand = list(view.hand)
        for _ in range(3):
            hand.remove(max(hand, key=lambda card: self.pass_danger(card, hand)))
        return [card for card in view.hand if card not in hand]

    def pass_danger(self, card: str, hand: list[str]) -> float:
        held = of_suit(hand, suit(card))
        guards = sum(rank(other) <= 5 for other in held)
        danger: float = rank(card) - 1.5 * guards
        if suit(card) == "S":
            below_queen = sum(rank(other) < 12 for other in held)
            if rank(card) < 12 or below_queen >= self.options["spade_guards"]:
                return rank(card) - 20
            return 50 if card == "QS" else 30 + rank(card)
        if suit(card) == "H":
            return danger + (4 if rank(card) >= self.options["high_heart"] else 0)
        return danger + float(self.options["void_bonus"]) / len(held)

    def play(self, view: PlayView) -> str:
        unseen = view.unseen
        shooter = self.shooter(view)
        if not view.trick:
            return self.lead(view, unseen, shooter)
        if suit(view.legal[0]) == suit(view.trick[0]):
            return self.follow(view, unseen, shooter)
        return self.discard(view, unseen, shooter)

    def shooter(self, view: PlayView) -> int | None:
        """The opponent who looks like shooting the moon."""
        if self.rules.moon == "off":
            return None
        taken = [0, 0, 0, 0]
        for trick in view.tricks:
            taken[trick.winner] += sum(map(points, trick.cards))
        most = max(taken)
        alone = most == sum(taken) and most >= self.options["moon_alarm"]
        return taken.index(most) if alone and taken[view.seat] < most else None

    def lead(self, view: PlayView, unseen: list[str], shooter: int | None) -> str:
        hearts = of_suit(view.legal, "H")
        if shooter is not None and hearts and not higher(hearts[-1], unseen):
            self.note = "taking a heart to stop the moon"
            return hearts[-1]
        queen_out = "QS" in unseen
        top_spades = any(rank(card) >= 12 for card in of_suit(view.hand, "S"))
        voids = view.voids

        def risk(card: str) -> float:
            out = of_suit(unseen, suit(card))
            above = higher(card, unseen)
            if not above and (card == "QS" or not out):
                return 100
            if card == "QS" or (queen_out and card in ("KS", "AS")):
                return 50 if len(out) > above else -5
            following = sum(suit(card) not in voids[s] for s in range(4) if s != view.seat)
            wins = ((len(out) - above) / len(out)) ** min(following, len(out))
            discards = following < 3 or len(out) < 7
            cost = 4 if suit(card) == "H" else 0.5
            cost += (6 if queen_out and suit(card) != "S" else 2) if discards else 0
            # Low spades smoke out the queen, unless they guard spades of our own.
            smoke = (
                (1 if top_spades else -1) if suit(card) == "S" and (queen_out or top_spades) else 0
            )
            return wins * cost + smoke + 0.1 * len(of_suit(view.hand, suit(card)))

        return min(view.legal, key=risk)

    def follow(self, view: PlayView, unseen: list[str], shooter: int | None) -> str:
        top = winning_card(view.trick)
        led, last = suit(top), len(view.trick) == 3
        at_stake = sum(map(points, view.trick))
        under = [card for card in view.legal if rank(card) < rank(top)]
        over = [card for card in view.legal if rank(card) > rank(top) and card != "QS"]
        if "QS" in under:
            return "QS"
        if shooter is not None and over and 0 < at_stake < 13:
            self.note = "taking points to stop the moon"
            return over[-1]
        if led == "S" and "QS" in unseen and not last:
            over = [card for card in over if rank(card) < 12] or ([] if under else over)
        # A trick that looks free is the time to shed a high card and keep the low exits.
        early = len(of_suit(unseen, led)) >= 7 and not any(led in void for void in view.voids)
        if over and not at_stake and (last or (early and led != "H") or len(view.hand) == 13):
            return over[-1]
        if under:
            return under[-1]
        return over[0] if not last and higher(over[0], unseen) >= 2 else over[-1]

    def discard(self, view: PlayView, unseen: list[str], shooter: int | None) -> str:
        winner = (view.leader + view.trick.index(winning_card(view.trick))) % 4
        hearts = of_suit(view.legal, "H")
        if shooter is not None and winner != shooter and hearts:
            self.note = "giving a heart to someone else to stop the moon"
            return hearts[-1]
        if "QS" in view.legal:
            return "QS"

        def danger(card: str) -> float:
            held, out = of_suit(view.hand, suit(card)), of_suit(unseen, suit(card))
            if "QS" in unseen and card in ("KS", "AS"):
                return 5
            if shooter is not None and hearts and card == hearts[-1]:
                return -1  # The best heart is the stopper.
            # The share of the suit that can duck under this card, and under our lowest of it.
            exposed = sum(len(out) - higher(c, unseen) for c in (card, held[0])) / max(len(out), 1)
            return exposed + (0.3 if suit(card) == "H" else 0) + rank(card) / 100

        return max(view.legal, key=danger)


def higher(card: str, cards: list[str]) -> int:
    """How many of these cards beat this one."""
    return sum(rank(other) > rank(card) for other in of_suit(cards, suit(card)))


if __name__ == "__main__":
    run(Heuristic)
