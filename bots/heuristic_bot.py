"""Plays by a club player's rules of thumb: makes voids, counts spades, stops moons."""

from bisect import bisect

from arena.sdk import DECK, Bot, PassView, PlayView, of_suit, points, rank, run, suit, winning_card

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
# Looking a rank up is quicker than calling `rank`, as `card[1]` is quicker than `suit`.
RANK = {card: rank(card) for card in DECK}


class Heuristic(Bot):
    def setup(self) -> None:
        for name, value in self.options.items():
            if name not in OPTIONS or not isinstance(value, int | float):
                raise SystemExit(f"bad option {name}: I take numbers for {', '.join(OPTIONS)}")
        self.options = OPTIONS | self.options

    def pass_cards(self, view: PassView) -> list[str]:
        held = by_suit(view.hand)
        kept: dict[str, float] = {}
        for cards in held.values():
            kept |= self.pass_dangers(cards)
        for _ in range(3):
            worst = max(kept, key=kept.__getitem__)
            del kept[worst]
            # With that card gone, the rest of its suit looks different.
            held[suit(worst)].remove(worst)
            kept |= self.pass_dangers(held[suit(worst)])
        return [card for card in view.hand if card not in kept]

    def pass_dangers(self, held: list[str]) -> dict[str, float]:
        """How dangerous it is to keep each of the cards that we hold in one suit."""
        guards = up_to(5, held)
        dangers: dict[str, float] = {}
        for card in held:
            height, each = RANK[card], card[1]
            danger = height - 1.5 * guards
            if each == "H":
                danger += 4 if height >= self.options["high_heart"] else 0
            elif each != "S":
                danger += float(self.options["void_bonus"]) / len(held)
            elif height < 12 or up_to(11, held) >= self.options["spade_guards"]:
                danger = height - 20
            else:
                danger = 50 if card == "QS" else 30 + height
            dangers[card] = danger
        return dangers

    def play(self, view: PlayView) -> str:
        shooter = self.shooter(view)
        if not view.trick:
            return self.lead(view, shooter)
        if view.legal[0][1] == view.trick[0][1]:
            return self.follow(view, shooter)
        return self.discard(view, shooter)

    def shooter(self, view: PlayView) -> int | None:
        """The opponent who looks like shooting the moon."""
        taken = view.points
        if self.rules.jack_of_diamonds:
            # Those points include the jack, which has no part in a moon.
            taken = [0, 0, 0, 0]
            for trick in view.tricks:
                taken[trick.winner] += sum(map(points, trick.cards))
        total = sum(taken)
        if total < self.options["moon_alarm"] or self.rules.moon == "off":
            return None
        return taken.index(total) if total in taken and taken[view.seat] < total else None

    def lead(self, view: PlayView, shooter: int | None) -> str:
        legal, unseen, voids = by_suit(view.legal), by_suit(view.unseen), view.voids
        if shooter is not None and legal["H"] and not higher(legal["H"][-1], unseen["H"]):
            self.note = "taking a heart to stop the moon"
            return legal["H"][-1]
        queen_out = "QS" in unseen["S"]
        top_spades = view.hand[-1] in ("QS", "KS", "AS")
        del voids[view.seat]
        lacking = [*voids[0], *voids[1], *voids[2]]
        # A suit's lowest card is its safest, but the top spades have risks of their own.
        choices = legal["C"][:1] + legal["D"][:1] + legal["H"][:1] + legal["S"][:1]
        if top_spades:
            choices += legal["S"][up_to(11, legal["S"]) :]
        risks: dict[str, float] = {}
        for card in choices:
            led = card[1]
            out, below = len(unseen[led]), up_to(RANK[card], unseen[led])
            if not out or (card == "QS" and below == out):
                risks[card] = 100
            elif card == "QS" or (queen_out and card in ("KS", "AS")):
                risks[card] = 50 if below else -5
            else:
                following = 3 - lacking.count(led)
                wins = (below / out) ** min(following, out)
                cost = 4 if led == "H" else 0.5
                if following < 3 or out < 7:  # Somebody may discard on it.
                    cost += 6 if queen_out and led != "S" else 2
                # Low spades smoke out the queen, unless they guard spades of our own.
                smoke = 0 if led != "S" else 1 if top_spades else -1 if queen_out else 0
                risks[card] = wins * cost + smoke + 0.1 * len(legal[led])
        return min(risks, key=risks.__getitem__)

    def follow(self, view: PlayView, shooter: int | None) -> str:
        top = winning_card(view.trick)
        led, last = top[1], len(view.trick) == 3
        split = up_to(RANK[top], view.legal)
        under, over = view.legal[:split], view.legal[split:]
        if "QS" in under:
            return "QS"
        if "QS" in over:
            over.remove("QS")
        if not over:
            return under[-1]
        at_stake = sum(map(points, view.trick))
        if shooter is not None and 0 < at_stake < 13:
            self.note = "taking points to stop the moon"
            return over[-1]
        if under and at_stake:
            return under[-1]
        if last:
            return over[-1]
        out = of_suit(view.unseen, led)
        if "QS" in out:
            over = over[: up_to(11, over)] or ([] if under else over)
        if over and not at_stake and looks_free(view, led, out):
            return over[-1]  # The time to shed a high card and keep the low exits.
        if under:
            return under[-1]
        return over[0] if higher(over[0], out) >= 2 else over[-1]

    def discard(self, view: PlayView, shooter: int | None) -> str:
        legal = by_suit(view.legal)
        if shooter is not None and legal["H"]:
            # The best heart is the stopper, and the shooter never gets it.
            stopper = legal["H"].pop()
            winner = (view.leader + view.trick.index(winning_card(view.trick))) % 4
            if winner != shooter:
                self.note = "giving a heart to someone else to stop the moon"
                return stopper
        if "QS" in legal["S"]:
            return "QS"
        held, unseen = by_suit(view.hand), by_suit(view.unseen)
        for card in ("KS", "AS"):
            if card in legal["S"] and "QS" in unseen["S"]:
                return card
        dangers: dict[str, float] = {}
        for card in legal["C"][-1:] + legal["D"][-1:] + legal["H"][-1:] + legal["S"][-1:]:
            lowest, out = held[card[1]][0], unseen[card[1]]
            # The share of the suit that can duck under its best card, and under our lowest of it.
            exposed = (up_to(RANK[card], out) + up_to(RANK[lowest], out)) / (len(out) or 1)
            dangers[card] = exposed + (0.3 if card[1] == "H" else 0) + RANK[card] / 100
        return max(dangers, key=dangers.__getitem__)


def looks_free(view: PlayView, led: str, out: list[str]) -> bool:
    """True if those who have yet to play to this trick will hardly put points on it."""
    if len(view.hand) == 13:
        return True
    return led != "H" and len(out) >= 7 and not any(led in void for void in view.voids)


def by_suit(cards: list[str]) -> dict[str, list[str]]:
    """A view's cards come in order, so each of these lists runs from low to high."""
    suits: dict[str, list[str]] = {"C": [], "D": [], "H": [], "S": []}
    for card in cards:
        suits[card[1]].append(card)
    return suits


def up_to(most: int, cards: list[str]) -> int:
    """How many of these cards, of one suit and in order, have this rank or a lower one."""
    return bisect(cards, most, key=RANK.__getitem__)


def higher(card: str, cards: list[str]) -> int:
    """How many of these cards, of its suit and in order, beat this one."""
    return len(cards) - up_to(RANK[card], cards)


if __name__ == "__main__":
    run(Heuristic)
