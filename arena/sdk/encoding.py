"""Encode a view as numbers. `arena.env` and a trained bot share this, so they can't disagree.

Trained weights depend on every number here, so none may ever move or change its meaning.
"""

import itertools
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

from arena.hearts.cards import NAMES, NUMBERS
from arena.sdk.bot import Bot
from arena.sdk.views import PassView, PlayView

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
_DIRECTIONS = {"left": 0, "right": 1, "across": 2, "hold": 3}
_BLANK = array("f", [_UNSEEN <= n < _TRICK for n in range(SIZE)])


def encode(view: PassView | Mapping[str, Any], chosen: Iterable[str] = ()) -> "array[float]":
    """Encode a view as 32-bit floats, which `numpy.asarray` takes without a copy.

    A pass is made one card at a time. `chosen` contains the cards picked so far.
    """
    message = vars(view) if isinstance(view, PassView) else view
    out, seat = _BLANK[:], message["seat"]
    for name in message["hand"]:
        card = NUMBERS[name]
        out[_HAND + card], out[_UNSEEN + card] = 1.0, 0.0
    out[_DIRECTION + _DIRECTIONS[message["direction"]]] = 1.0
    for other, total in enumerate(message["totals"]):
        out[_TOTALS + (other - seat) % 4] = total / TOTALS_UNIT
    if "tricks" in message:
        _add_play(out, message)
        return out
    picked = [NUMBERS[name] for name in chosen]
    for card in picked:
        out[_HAND + card], out[_PASSED + card] = 0.0, 1.0
    if len(picked) < 3:
        out[_LEGAL:_PASSED] = out[_HAND:_LEGAL]
    out[_PASSING] = 1.0
    return out


def _add_play(out: "array[float]", message: Mapping[str, Any]) -> None:
    seat, move = message["seat"], 0
    for key, start in ("legal", _LEGAL), ("passed", _PASSED), ("received", _RECEIVED):
        for name in message[key]:
            out[start + NUMBERS[name]] = 1.0
    tricks = [(_PLAYED, trick["leader"], trick["cards"]) for trick in message["tricks"]]
    for start, leader, cards in (*tricks, (_TRICK, message["leader"], message["trick"])):
        offset, led = leader - seat, cards and NUMBERS[cards[0]] // 13
        for name in cards:
            card, offset, move = NUMBERS[name], offset % 4, move + 1
            out[start + 52 * offset + card] = 1.0
            out[_UNSEEN + card] = 0.0
            out[_ORDER + card] = move / 52
            if card // 13 != led:
                out[_VOIDS + 4 * offset + led] = 1.0
            offset += 1
    out[_LEADER + (message["leader"] - seat) % 4] = 1.0
    out[_BROKEN] = message["hearts_broken"]
    for other, points in enumerate(message["points"]):
        out[_POINTS + (other - seat) % 4] = points / POINTS_UNIT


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
