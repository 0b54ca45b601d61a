"""Count and sample the possible distributions of the other three hands."""

import itertools
import math
import random
from collections.abc import Iterator

from arena.hearts.cards import (
    ALL_CARDS,
    BITS,
    NUMBERS,
    QUEEN_OF_SPADES,
    SUIT_MASKS,
    TWO_OF_CLUBS,
    cards_of,
    mask_of,
    mask_of_names,
    names_of,
)
from arena.hearts.deal import Deal
from arena.hearts.rules import PASS_STEPS, Rules
from arena.sdk.views import PassView, PlayView

# Once 2C has been led, the legality rules treat all cards within one of these sets alike.
_KINDS = (*(suit & ~QUEEN_OF_SPADES for suit in SUIT_MASKS), QUEEN_OF_SPADES)

_Group = tuple[tuple[int, ...], list[int]]
"""A set of seats, and the cards (as masks) that exactly those seats may hold."""
_Shares = tuple[tuple[int, ...], ...]
"""For each group, how many of its cards each of its seats gets."""


class HiddenHands:
    """All possible distributions of the unseen cards, given everything that this seat knows.

    That is how many cards each seat has, where its own pass went, and whatever a seat can't hold
    if its plays were legal: a suit that it failed to follow, or a safe card when it led an
    unbroken heart.
    """

    count: int
    """The number of ways."""

    def __init__(self, view: PassView, rules: Rules) -> None:
        self._seat, self._hand = view.seat, mask_of_names(view.hand)
        possible, sizes = possible_cards(view, rules)
        others = [seat for seat in range(4) if seat != view.seat]
        by_holders: dict[tuple[int, ...], list[int]] = {}
        for card in cards_of(possible[view.seat]):
            holders = tuple(seat for seat in others if possible[seat] >> card & 1)
            by_holders.setdefault(holders, []).append(BITS[card])
        self._groups = sorted(by_holders.items(), key=lambda group: (len(group[0]), group[0]))
        self._ways = list(_enumerate_shares(self._groups, sizes))
        self.count = sum(ways for ways, _ in self._ways)

    def sample(self, rng: random.Random) -> list[list[str]]:
        """Sample a distribution uniformly. Return four hands by seat, as `Position` takes them."""
        if not self.count:
            raise ValueError("no hands fit this view, so it can't come from a game by these rules")
        hands = [0, 0, 0, 0]
        hands[self._seat] = self._hand
        index, choices = rng.randrange(self.count), iter(self._ways)
        while index >= 0:
            ways, shares = next(choices)
            index -= ways
        for (holders, cards), amounts in zip(self._groups, shares, strict=True):
            pile = cards.copy()
            rng.shuffle(pile)
            for seat, amount in zip(holders, amounts, strict=True):
                hands[seat] |= sum(pile[:amount])
                del pile[:amount]
        return [names_of(hand) for hand in hands]


def possible_cards(view: PassView, rules: Rules) -> tuple[list[int], list[int]]:
    """Return each seat's possible cards and hand size. The own seat gets the unseen cards and 0."""
    played = [(s, NUMBERS[card]) for s, card in view.played] if isinstance(view, PlayView) else []
    unseen = ALL_CARDS & ~mask_of_names(view.hand) & ~mask_of(card for _, card in played)
    possible, sizes = [unseen] * 4, [13] * 4
    deal, known = Deal([TWO_OF_CLUBS, 0, 0, 0], rules), [0, 0, 0, 0]
    if played:
        deal.turn = deal.leader = played[0][0]
        known[deal.leader] = TWO_OF_CLUBS
    for seat, card in played:
        sizes[seat] -= 1
        possible[seat] &= ~excluded_cards(deal, card)
        deal.play(card)
    if isinstance(view, PlayView):
        passed = mask_of_names(view.passed)
        known[(view.seat + PASS_STEPS[view.direction]) % 4] |= passed
    for seat, other in itertools.permutations(range(4), 2):
        possible[other] &= ~known[seat]
    possible[view.seat], sizes[view.seat] = unseen, 0
    return possible, sizes


def excluded_cards(deal: Deal, card: int) -> int:
    """Return the cards that the current seat can't hold, given that `card` is legal for it.

    This overwrites that seat's hand in `deal`.
    """
    excluded = 0
    for kind in _KINDS:
        deal.hands[deal.turn] = BITS[card] | kind
        if not deal.legal() & BITS[card]:
            excluded |= kind
    return excluded


def _enumerate_shares(groups: list[_Group], room: list[int]) -> Iterator[tuple[int, _Shares]]:
    """Yield each set of shares that fills every hand, with the number of ways to pick its cards."""
    if not groups:
        if not any(room):
            yield 1, ()
        return
    (holders, cards), rest = groups[0], groups[1:]
    # The last group must fill the remaining room. Only the last group can have three seats.
    ranges = [range(0 if rest else room[seat], room[seat] + 1) for seat in holders]
    for amounts in itertools.product(*ranges):
        if sum(amounts) != len(cards):
            continue
        picks, left = math.factorial(len(cards)), room.copy()
        for seat, amount in zip(holders, amounts, strict=True):
            picks //= math.factorial(amount)
            left[seat] -= amount
        for ways, shares in _enumerate_shares(rest, left):
            yield picks * ways, (amounts, *shares)
