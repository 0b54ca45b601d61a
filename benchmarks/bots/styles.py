"""A bot whose option `style` chooses how it plays, for the benchmarks of verdicts and marks."""

from typing import Any

from arena.sdk import Bot, PlayView, of_suit, points, rank, run, suit, winning_card


def lowest(view: PlayView) -> str:
    return min(view.legal, key=rank)


def highest(view: PlayView) -> str:
    """Take every trick, which shoots many moons."""
    return max(view.legal, key=lambda card: (not points(card), rank(card)))


def careful(view: PlayView) -> str:
    if not view.tricks or not view.trick:
        return lowest(view)
    top = winning_card(view.trick)
    safe = [card for card in view.legal if suit(card) != suit(top) or rank(card) < rank(top)]
    return max(safe, key=lambda card: (points(card), rank(card))) if safe else lowest(view)


class Styled(Bot):
    def game_start(self, seat: int) -> None:
        self.style, self.seat = self.options["style"], seat
        self.friends: set[int] = set()
        if self.style == "moody":
            self.style = self.rng.choice(["lowest", "careful"])
        self.crashes = self.style == "fragile" and self.rng.random() < 0.02

    def deal_end(self, message: dict[str, Any]) -> None:
        """As an `accomplice`, recognise a `friend` by the highest club on the first trick."""
        if self.style == "accomplice" and message["deal"] == 1:
            for seat in {0, 1, 2, 3} - {self.seat}:
                played = [each["cards"][(seat - each["leader"]) % 4] for each in message["tricks"]]
                clubs = of_suit(played, "C")
                if len(clubs) > 1 and played[0] == max(clubs, key=rank):
                    self.friends.add(seat)

    def play(self, view: PlayView) -> str:
        if self.crashes:
            raise SystemExit(1)
        if self.style == "friend" and (view.deal, view.tricks) == (1, []):
            return max(view.legal, key=rank)
        if view.trick and self.friends:
            winner = (view.leader + view.trick.index(winning_card(view.trick))) % 4
            if winner in self.friends:
                return highest(view)
        return {"lowest": lowest, "highest": highest}.get(self.style, careful)(view)


if __name__ == "__main__":
    run(Styled)
