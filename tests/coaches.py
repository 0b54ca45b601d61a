"""Writes coaches whose answers are known, for tests of `arena review`."""

from helpers import write

_TEMPLATE = """
import time
from itertools import combinations
from arena.sdk import Coach, rank, run

def think(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return 0

class Mine(Coach):
    def pass_cards(self, view):
        passes = [*view.weigh, *map(" ".join, combinations(view.hand[-4:], 3))]
        self.values = {{each: self.worth(each.split(), view) for each in passes}}
        return view.hand[-3:]

    def play(self, view):
        self.values = {{card: self.worth([card], view) for card in view.legal}}
        return view.legal[0]

    def worth(self, cards, view):
        return {worth}

run(Mine)
"""
HIGH = "sum(map(rank, cards)) / 10"
"""An expression for `coach` that values the highest card most, wherever it is played."""
NOISE = "self.rng.gauss(0, 1)"


def coach(worth, path="coach.py"):
    return write(path, _TEMPLATE.format(worth=worth))


def raw(reply, path="raw.py"):
    """Write a coach that uses no SDK.

    `reply` is an expression for the fields that answer the request `m`.
    """
    loop = f"""
import json, sys
for line in sys.stdin:
    m = json.loads(line)
    assert m["type"] in ("hello", "game_start", "pass", "play"), m
    if "id" in m:
        print(json.dumps({{"id": m["id"], **({reply} if "hand" in m else {{}})}}), flush=True)
"""
    return write(path, loop)
