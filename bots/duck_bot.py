"""Dodges every trick that it can, and thinks no further."""

from arena.sdk import Bot, PassView, PlayView, rank, run, suit, winning_card


class Duck(Bot):
    def pass_cards(self, view: PassView) -> list[str]:
        return sorted(view.hand, key=rank)[-3:]

    def play(self, view: PlayView) -> str:
        if not view.trick:
            return min(view.legal, key=rank)
        top = winning_card(view.trick)
        losers = [card for card in view.legal if suit(card) != suit(top) or rank(card) < rank(top)]
        return max(losers, key=rank) if losers else min(view.legal, key=rank)


if __name__ == "__main__":
    run(Duck)
