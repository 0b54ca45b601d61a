"""Play whole games over pipes as a reference for speed, with no sandbox, clock, check or record.

It reimplements the standard rules, so that the comparison includes the cost of arena's referee.
"""

import os
import random
import select
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import Any, Self

import msgspec

from arena.hearts.cards import (
    HEARTS,
    NAMES,
    NUMBERS,
    POINT_CARDS,
    QUEEN_OF_SPADES,
    SUIT_MASKS,
    names_of,
)

_PASSES = (("left", 1), ("right", 3), ("across", 2), ("hold", 0))
_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode


class _Seat:
    def __init__(self, command: Sequence[str]) -> None:
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.child.stdin and self.child.stdout
        self.stdin, self.stdout = self.child.stdin.fileno(), self.child.stdout.fileno()
        self.poller = select.poll()
        self.poller.register(self.stdout, select.POLLIN)
        self.pending = b""

    def ask(self, message: dict[str, Any]) -> Any:
        os.write(self.stdin, self.pending + _encode(message) + b"\n")
        self.pending = b""
        self.poller.poll(10_000)
        return _decode(os.read(self.stdout, 4096))


class Table:
    """Four processes of one bot, and the time that their deals have taken."""

    def __init__(self, command: Sequence[str]) -> None:
        self.deals, self.wall_s = 0, 0.0
        self._seats = [_Seat(command) for _ in range(4)]
        for seat in self._seats:
            seat.ask({"type": "hello", "id": 1})
        self._playing = _deals(self._seats)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for seat in self._seats:
            seat.child.communicate()

    def play_for(self, seconds: float) -> None:
        """Play for this long, and then to the end of the deal."""
        started = time.perf_counter()
        while (taken_s := time.perf_counter() - started) < seconds:
            next(self._playing)
            self.deals += 1
        self.wall_s += taken_s


def _deals(seats: list[_Seat]) -> Iterator[None]:
    """Play games endlessly, yielding after each deal."""
    rng = random.Random(0)
    while True:
        totals, number = [0, 0, 0, 0], 0
        while max(totals) < 100:
            number += 1
            totals = _deal(seats, rng, number, totals)
            yield


def _deal(seats: list[_Seat], rng: random.Random, number: int, totals: list[int]) -> list[int]:
    deck = [1 << card for card in range(52)]
    rng.shuffle(deck)
    hands = [sum(deck[start : start + 13]) for start in range(0, 52, 13)]
    direction, step = _PASSES[(number - 1) % 4]
    common = {"id": 2, "deal": number, "direction": direction, "totals": totals}
    passed = [0, 0, 0, 0]
    for turn in range(4 if step else 0):
        request = {"type": "pass", "seat": turn, "hand": names_of(hands[turn]), **common}
        passed[turn] = sum(1 << NUMBERS[name] for name in seats[turn].ask(request)["cards"])
    hands = [hands[turn] ^ passed[turn] | passed[turn - step] for turn in range(4)]
    tricks: list[dict[str, Any]] = []
    points, played = [0, 0, 0, 0], 0
    views: list[dict[str, Any]] = [
        {"type": "play", "seat": turn, "hand": names_of(hands[turn]), "tricks": tricks, **common}
        | {"passed": names_of(passed[turn]), "received": names_of(passed[turn - step])}
        | {"points": points}
        for turn in range(4)
    ]
    leader = [hand & 1 for hand in hands].index(1)
    while len(tricks) < 13:
        shown: list[str] = []
        table = led = top = winner = 0
        for turn in (leader, leader + 1 & 3, leader + 2 & 3, leader + 3 & 3):
            hand, view = hands[turn], views[turn]
            if led:
                legal = hand & led or (hand if tricks else hand & ~POINT_CARDS or hand)
            elif not tricks:
                legal = 1
            else:
                legal = hand & ~HEARTS if hand & ~POINT_CARDS and not played & HEARTS else hand
            if legal & legal - 1:
                view["legal"], view["leader"], view["trick"] = names_of(legal), leader, shown
                view["hearts_broken"] = bool((played | table) & HEARTS)
                card = NUMBERS[seats[turn].ask(view)["card"]]
            else:
                card = legal.bit_length() - 1
            bit = 1 << card
            hands[turn], table, led = hand ^ bit, table | bit, led or SUIT_MASKS[card // 13]
            view["hand"].remove(NAMES[card])
            shown.append(NAMES[card])
            if bit & led > top:
                top, winner = bit, turn
        played |= table
        points[winner] += (table & HEARTS).bit_count() + 13 * bool(table & QUEEN_OF_SPADES)
        tricks.append({"leader": leader, "cards": shown, "winner": winner})
        leader = winner
    moon = points.index(26) if 26 in points else None
    points = points if moon is None else [26 - each for each in points]
    totals = [total + each for total, each in zip(totals, points, strict=True)]
    end = {"type": "deal_end", "deal": number, "tricks": tricks, "points": points, "moon": moon}
    line = _encode(end | {"totals": totals}) + b"\n"
    for seat in seats:
        seat.pending += line
    return totals
