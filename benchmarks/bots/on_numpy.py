"""Chooses by a small network with fixed weights, so that every move goes through NumPy."""

import numpy as np

from arena.sdk import Bot, PassView, PlayView, run

CARDS = [rank + suit for suit in "CDHS" for rank in "23456789TJQKA"]
NUMBERS = {card: number for number, card in enumerate(CARDS)}
HIDDEN, OUTPUT = np.random.default_rng(0).normal(size=(2, len(CARDS), len(CARDS)))


def best_first(cards: list[str], hand: list[str]) -> list[str]:
    held = np.zeros(len(CARDS))
    held[[NUMBERS[card] for card in hand]] = 1
    values = OUTPUT @ np.maximum(HIDDEN @ held, 0)
    return sorted(cards, key=lambda card: -values[NUMBERS[card]])


class Network(Bot):
    def pass_cards(self, view: PassView) -> list[str]:
        return best_first(view.hand, view.hand)[:3]

    def play(self, view: PlayView) -> str:
        return best_first(view.legal, view.hand)[0]


run(Network)
