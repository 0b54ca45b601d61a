"""Tries to shoot the moon when its hand allows, and otherwise ducks."""

from bisect import bisect

from arena.sdk import Bot, PassView, PlayView, of_suit, points, rank, run, suit, winning_card

# The most losers that it will attempt a moon with, before and after the pass.
LOSERS_TO_PASS = 4
LOSERS_TO_PLAY = 3


class Moon(Bot):
    def game_start(self, seat: int) -> None:
        self.fit: dict[int, bool] = {}
        """By deal, whether the hand after the pass is good enough for a moon."""

    def pass_cards(self, view: PassView) -> list[str]:
        weak = losers(view.hand)
        weak_hearts = of_suit(weak, "H")
        if self.rules.moon != "off" and len(weak) <= LOSERS_TO_PASS and len(weak_hearts) <= 3:
            self.note = "passing for a moon"
            return sorted(view.hand, key=lambda c: (c not in weak_hearts, c not in weak, rank(c)))[
                :3
            ]
        return sorted(view.hand, key=lambda card: (card in ("QS", "KS", "AS"), rank(card)))[-3:]

    def play(self, view: PlayView) -> str:
        if self.shooting(view):
            self.note = "going for the moon"
            return shoot(view)
        return duck(view)

    def shooting(self, view: PlayView) -> bool:
        if view.deal not in self.fit:
            weak = losers(view.hand + [card for seat, card in view.played if seat == view.seat])
            self.fit[view.deal] = len(weak) <= LOSERS_TO_PLAY and not of_suit(weak, "H")
        if self.rules.moon == "off" or not (self.fit[view.deal] or view.points[view.seat] >= 19):
            return False
        return not any(t.winner != view.seat and any(map(points, t.cards)) for t in view.tricks)


def losers(hand: list[str]) -> list[str]:
    """The cards of a full hand that will probably lose a trick when led from the top down."""
    weak = []
    for each in "CDHS":
        held = sorted(of_suit(hand, each), key=rank, reverse=True)
        rounds_to_clear = (13 - len(held)) // 3 + 1
        for drawn, card in enumerate(held[:rounds_to_clear]):
            missing_above = 14 - rank(card) - drawn
            if missing_above > drawn // 2:
                weak.append(card)
    return weak


def shoot(view: PlayView) -> str:
    # The cards come in order, so the last of each suit is its best.
    best_out = {suit(card): rank(card) for card in view.unseen}
    masters = [card for card in view.legal if rank(card) > best_out.get(suit(card), 0)]
    if not view.trick:
        # Give up the tricks that must go while they still hold no points.
        losing = losers(view.hand) if len(view.hand) > 10 else []
        weak = [card for card in view.legal if card in losing and not points(card)]
        if weak and weak[0] not in masters:
            return weak[0]
        return max(masters or view.legal, key=lambda card: (not points(card), rank(card)))
    if suit(view.legal[0]) != suit(view.trick[0]):
        return min(view.legal, key=lambda card: (points(card), card in masters, rank(card)))
    harmless = len(view.hand) > 10 and not any(map(points, view.trick))
    return view.legal[0] if harmless and not points(view.legal[0]) else view.legal[-1]


def duck(view: PlayView) -> str:
    rest = [card for card in view.legal if card != "QS"]
    if not view.trick:
        return min(rest, key=rank)
    top = winning_card(view.trick)
    if suit(view.legal[0]) != suit(top):
        return "QS" if "QS" in view.legal else max(rest, key=rank)
    safe = view.legal[: bisect(view.legal, rank(top), key=rank)]
    if safe:
        return "QS" if "QS" in safe else safe[-1]
    return rest[-1] if len(view.trick) == 3 else rest[0]


if __name__ == "__main__":
    run(Moon)
