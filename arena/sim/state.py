"""Play a deal one card at a time, on a state that never changes. The rules are the referee's own.

These are plain functions, so they also run uncompiled, such as in a debugger.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from arena.hearts import deal_rules
from arena.hearts.cards import ALL_CARDS, names_of
from arena.hearts.deal_rules import BySeat, DealRules
from arena.sim.masks import rank, suit_of

PASS_MOVES = 12
STATE_SIZE = 35
"""The number of integers that `save` writes."""
_NONE = (0, 0, 0, 0)


class State(NamedTuple):
    """A deal with all cards known. Cards are masks, and each tuple of four is indexed by seat."""

    seat: int
    """The seat on turn."""
    move: int
    """The number of cards played. During the pass it counts up from -12."""
    played: int
    """All cards played in this deal, those on the table included."""
    table: int
    """The cards of the open trick."""
    led: int
    """All cards of the suit that was led, or 0 if the table is empty."""
    winning: int
    """The seat that is winning the open trick, or that is to lead."""
    pass_step: int
    """How many seats to its left each seat passes, or 0 with no pass."""
    hands: BySeat
    passed: BySeat
    """The cards that each seat passed, as far as they are known."""
    taken: BySeat
    voids: BySeat
    """All cards of the suits that each seat has failed to follow."""
    aggression: BySeat
    """A count that rises when a seat leads high or discards low, as a shooter does."""
    rules: DealRules


class Turn(NamedTuple):
    """What the seat on turn may know. Fields with the names of State's mean the same."""

    seat: int
    move: int
    hand: int
    legal: int
    unseen: int
    """The cards that are neither in the hand nor played."""
    table: int
    led: int
    top: int
    """The card that is winning the open trick, or 0."""
    winning: int
    pass_step: int
    passed: int
    received: int
    taken: BySeat
    voids: BySeat
    aggression: BySeat
    rules: DealRules
    random: int
    """A number from `random_number`, new at each turn."""


class IllegalCardError(ValueError):
    """A choice is not a legal card. The arguments are the choice, those cards, and who chose."""

    def __str__(self) -> str:
        card, legal = int(self.args[0]), " ".join(names_of(int(self.args[1])))
        if not legal:
            return "The deal is over, so no card can be played."
        chosen = " ".join(names_of(card)) if 0 < card <= ALL_CARDS else str(card)
        if card == 0:
            chosen = "an empty set (`... or sim.lowest(turn.legal)` avoids that)"
        elif 0 < card <= ALL_CARDS and card.bit_count() > 1:
            chosen = f"several cards, {chosen} (`sim.lowest(...)` picks one)"
        by = "".join(f" of {who}" for who in self.args[2:])
        return f"The choice{by} was {chosen}, but the legal cards are {legal}."


def deal(hands: BySeat, pass_step: int, rules: DealRules, first_to_pass: int = 0) -> State:
    """Return the state in which these hands have just been dealt."""
    seat = first_to_pass if pass_step else deal_rules.first_leader(hands)
    move = -PASS_MOVES if pass_step else 0
    return State(seat, move, 0, 0, 0, seat, pass_step, hands, _NONE, _NONE, _NONE, _NONE, rules)


def legal(state: State) -> int:
    """Return the cards that the seat on turn may play, or may add to its pass."""
    hand, rules = at(state.hands, state.seat), state.rules
    if state.move < 0:
        return hand
    broken = state.played & rules.breaking_cards != 0
    return deal_rules.legal_cards(hand, state.led, state.move < 4, broken, rules)


def play(state: State, card: int) -> State:
    """Return the state after the seat on turn plays this card, or adds it to its pass."""
    if card & card - 1 or not card & legal(state):
        raise IllegalCardError(card, legal(state))
    return _pick_for_pass(state, card) if state.move < 0 else _add_to_trick(state, card)


def is_over(state: State) -> bool:
    return state.move == 52


def score(state: State) -> BySeat:
    """Return what a finished deal adds to each total. Until then, return `points_taken`."""
    return (
        deal_rules.deal_score(state.taken, state.rules) if is_over(state) else points_taken(state)
    )


def points_taken(state: State) -> BySeat:
    """Return the points in each seat's tricks."""
    taken, rules = state.taken, state.rules
    return (
        deal_rules.points_in(taken[0], rules),
        deal_rules.points_in(taken[1], rules),
        deal_rules.points_in(taken[2], rules),
        deal_rules.points_in(taken[3], rules),
    )


def turn_of(state: State, random: int) -> Turn:
    """Return what the seat on turn may know, as a policy is shown it."""
    seat, hand = state.seat, at(state.hands, state.seat)
    top = 1 << deal_rules.trick_winner(state.table, state.led) if state.led else 0
    received = at(state.passed, seat - state.pass_step & 3) if state.move >= 0 else 0
    return Turn(
        seat, state.move, hand, legal(state), ALL_CARDS & ~(hand | state.played), state.table,
        state.led, top, state.winning, state.pass_step, at(state.passed, seat), received,
        state.taken, state.voids, state.aggression, state.rules, random,
    )  # fmt: skip


def with_hands(state: State, hands: BySeat) -> State:
    """Return the state with other hands."""
    return State(
        state.seat, state.move, state.played, state.table, state.led, state.winning,
        state.pass_step, hands, state.passed, state.taken, state.voids, state.aggression,
        state.rules,
    )  # fmt: skip


def save(state: State, row: NDArray[Any]) -> None:
    """Write a state into an array of STATE_SIZE 64-bit integers."""
    _check_row(row)
    row[0], row[1], row[2], row[3] = state.seat, state.move, state.played, state.table
    row[4], row[5], row[6] = state.led, state.winning, state.pass_step
    for seat in range(4):
        row[7 + seat], row[11 + seat] = state.hands[seat], state.passed[seat]
        row[15 + seat], row[19 + seat] = state.taken[seat], state.voids[seat]
        row[23 + seat] = state.aggression[seat]
    for field in range(8):
        row[27 + field] = state.rules[field]


def load(row: NDArray[Any]) -> State:
    """Return the state that `save` wrote."""
    _check_row(row)
    seat, move, played, table = _four(row, 0)
    led, winning, pass_step, _ = _four(row, 4)
    opening, barred, breaking, leads = _four(row, 27)
    shooter, others, jack, no_tricks = _four(row, 31)
    return State(
        seat, move, played, table, led, winning, pass_step,
        _four(row, 7), _four(row, 11), _four(row, 15), _four(row, 19), _four(row, 23),
        DealRules(opening, barred, breaking, leads, shooter, others, jack, no_tricks),
    )  # fmt: skip


def at(values: BySeat, seat: int) -> int:
    """Return `values[seat]`. Compiled, this is quicker, since it needs no jump."""
    low, high = values[1] if seat & 1 else values[0], values[3] if seat & 1 else values[2]
    return high if seat & 2 else low


def with_added(values: BySeat, seat: int, amount: int) -> BySeat:
    """Return the values with an amount added to that of one seat."""
    return (
        values[0] + amount * (seat == 0),
        values[1] + amount * (seat == 1),
        values[2] + amount * (seat == 2),
        values[3] + amount * (seat == 3),
    )


def _check_row(row: NDArray[Any]) -> None:
    if len(row) != STATE_SIZE or row.itemsize != 8:
        raise ValueError("A state needs a row such as np.zeros(sim.STATE_SIZE, np.int64).")


def _four(row: NDArray[Any], start: int) -> BySeat:
    return int(row[start]), int(row[start + 1]), int(row[start + 2]), int(row[start + 3])


def _pick_for_pass(state: State, card: int) -> State:
    seat, move = state.seat, state.move + 1
    hands, passed = with_added(state.hands, seat, -card), with_added(state.passed, seat, card)
    if move == 0:
        hands = deal_rules.exchange(hands, passed, state.pass_step)
        seat = deal_rules.first_leader(hands)
    elif move % 3 == 0:
        seat = seat + 1 & 3
    return State(
        seat, move, 0, 0, 0, seat, state.pass_step, hands, passed, _NONE, _NONE, _NONE, state.rules
    )


def _add_to_trick(state: State, card: int) -> State:
    seat, move, taken = state.seat, state.move + 1, state.taken
    led, table = state.led or suit_of(card), state.table | card
    winning = seat if card == 1 << deal_rules.trick_winner(table, led) else state.winning
    discards, leads = not card & led, not state.led and state.move > 0
    hands = with_added(state.hands, seat, -card)
    voids = with_added(state.voids, seat, led & ~at(state.voids, seat) if discards else 0)
    aggression = with_added(state.aggression, seat, (rank(card) - 8) * (leads - discards))
    seat = seat + 1 & 3
    if move & 3 == 0:
        seat, taken, table, led = winning, with_added(taken, winning, table), 0, 0
    return State(
        seat, move, state.played | card, table, led, winning, state.pass_step, hands, state.passed,
        taken, voids, aggression, state.rules,
    )  # fmt: skip
