"""Encode a view as numbers. `arena.env` and a trained bot share this, so they can't disagree.

Trained weights depend on every number here, so none may ever move or change its meaning.
"""

import itertools
from array import array
from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from typing import Any

from arena.hearts.cards import NAMES, NUMBERS, mask_of_names
from arena.sdk.bot import Bot
from arena.sdk.views import PassView, PlayView

Floats = MutableSequence[float]
POINTS_UNIT, TOTALS_UNIT = 26, 100
_SIZES = {
    "hand": 52,
    "legal": 52,
    "passed": 52,
    "received": 52,
    "unseen": 52,
    "trick": 4 * 52,
    "played": 4 * 52,
    "order": 52,
    "voids": 4 * 4,
    "leader": 4,
    "direction": 4,
    "passing": 1,
    "hearts_broken": 1,
    "points": 4,
    "totals": 4,
}
_ENDS = list(itertools.accumulate(_SIZES.values()))
ENCODING = {name: slice(end - _SIZES[name], end) for name, end in zip(_SIZES, _ENDS, strict=True)}
"""The slice of each part. Cards go in the order of DECK, and seats clockwise from the bot's."""
SIZE = _ENDS[-1]

_HAND, _LEGAL, _PASSED, _RECEIVED, _UNSEEN, _TRICK, _PLAYED, _ORDER, _VOIDS = [0, *_ENDS[:8]]
_LEADER, _DIRECTION, _PASSING, _BROKEN, _POINTS, _TOTALS = _ENDS[8:-1]
DIRECTIONS = ("left", "right", "across", "hold")
BLANK = array("f", [_UNSEEN <= n < _TRICK for n in range(SIZE)])
"""What an observation holds before anything is written to it: every card is unseen."""


def encode(view: PassView | Mapping[str, Any], chosen: Iterable[str] = ()) -> "array[float]":
    """Encode a view as 32-bit floats, which `numpy.asarray` takes without a copy.

    A pass is made one card at a time. `chosen` contains the cards picked so far.
    """
    message = vars(view) if isinstance(view, PassView) else view
    out, seat, hand = BLANK[:], message["seat"], mask_of_names(message["hand"])
    write_game(out, seat, DIRECTIONS.index(message["direction"]), message["totals"])
    if "tricks" not in message:
        write_pass(out, hand, mask_of_names(chosen))
        return out
    legal, passed = mask_of_names(message["legal"]), mask_of_names(message["passed"])
    write_cards(out, hand, legal, passed, mask_of_names(message["received"]))
    tricks = [*message["tricks"], {"leader": message["leader"], "cards": message["trick"]}]
    plays = [NUMBERS[name] for trick in tricks for name in trick["cards"]]
    leaders = [trick["leader"] for trick in tricks]
    write_tricks(out, seat, plays, leaders, message["hearts_broken"], message["points"])
    return out


# The vector environment compiles the functions below, so they take only numbers and sequences.


def write_game(out: Floats, seat: int, direction: int, totals: Sequence[int]) -> None:
    """Write the totals, and the direction, which is given as its index in DIRECTIONS."""
    out[_DIRECTION + direction] = 1.0
    for other in range(4):
        out[_TOTALS + (other - seat & 3)] = totals[other] / TOTALS_UNIT


def write_pass(out: Floats, dealt: int, picked: int) -> None:
    """Write a pass in progress, from the masks of the dealt hand and of the cards picked so far."""
    hand = dealt & ~picked
    write_cards(out, hand, hand if picked.bit_count() < 3 else 0, picked, 0)
    _write_mask(out, _UNSEEN, picked, 0.0)
    out[_PASSING] = 1.0


def write_cards(out: Floats, hand: int, legal: int, passed: int, received: int) -> None:
    """Write the seat's own cards, from masks."""
    _write_mask(out, _PASSED, passed, 1.0)
    _write_mask(out, _RECEIVED, received, 1.0)
    while hand:
        card = hand.bit_length() - 1
        hand ^= 1 << card
        out[_HAND + card], out[_LEGAL + card], out[_UNSEEN + card] = 1.0, legal >> card & 1, 0.0


def write_tricks(
    out: Floats, seat: int, plays: Sequence[int], leaders: Sequence[int], broken: bool,
    points: Sequence[int],
) -> None:  # fmt: skip
    """Write the cards played so far. `leaders` has each trick's leader, the open trick's too."""
    finished, led, offset = len(plays) & ~3, 0, 0
    for move, card in enumerate(plays):
        if move & 3:
            offset = offset + 1 & 3
            if card // 13 != led:
                out[_VOIDS + 4 * offset + led] = 1.0
        else:
            led, offset = card // 13, leaders[move >> 2] - seat & 3
        out[(_PLAYED if move < finished else _TRICK) + 52 * offset + card] = 1.0
        out[_UNSEEN + card] = 0.0
        out[_ORDER + card] = (move + 1) / 52
    out[_LEADER + (leaders[len(plays) >> 2] - seat & 3)] = 1.0
    out[_BROKEN] = broken
    for other in range(4):
        out[_POINTS + (other - seat & 3)] = points[other] / POINTS_UNIT


def _write_mask(out: Floats, start: int, cards: int, value: float) -> None:
    while cards:
        card = cards.bit_length() - 1
        cards ^= 1 << card
        out[start + card] = value


class PolicyBot(Bot):
    """A Bot that chooses as an agent in `arena.env` does. Override `act`."""

    def act(self, observation: "array[float]", mask: list[bool]) -> int:
        """Return the index in DECK of a card that `mask` allows. A pass takes three calls."""
        raise NotImplementedError("a PolicyBot needs a method act(self, observation, mask)")

    def pass_cards(self, view: PassView) -> list[str]:
        chosen: list[str] = []
        for _ in range(3):
            chosen.append(self.__choose(encode(view, chosen)))
        return chosen

    def play(self, view: PlayView) -> str:
        return self.__choose(encode(view))

    def __choose(self, observation: "array[float]") -> str:
        action = self.act(observation, [flag > 0 for flag in observation[_LEGAL:_PASSED]])
        try:
            if action >= 0:
                return NAMES[action]
        except (TypeError, ValueError, IndexError):
            pass
        raise ValueError(f"act must return a card's place in DECK, 0 to 51, not {action!r}")
