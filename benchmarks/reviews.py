"""Check whether `arena review` finds planted habits, helps `duck`, and clears `expert`."""

import shutil
from pathlib import Path
from typing import Any

from arena import api

ROOT = Path(__file__).parents[1]
FIELD = ["heuristic"] * 3
GAMES = 24
_PLANTED = """
import sys

sys.path.insert(0, "expert")
from expert import Expert

from arena.sdk import rank, run, suit, winning_card


class Planted(Expert):
    def pass_cards(self, view):
        return {passing} or super().pass_cards(view)

    def play(self, view):
        table, legal = view.trick, view.legal
        follows = table and suit(legal[0]) == suit(table[0])
        ducks = [card for card in legal if winning_card([*table, card]) != card]
        view.legal = {cards} or legal
        return super().play(view)


run(Planted)
"""
# Each planted habit: a description, its name and kind, and the pass or the cards that it allows.
HABITS = [
    (
        "passes its lowest cards",
        ("passing low cards", "pass"),
        "sorted(view.hand, key=rank)[:3]",
        "[]",
    ),
    (
        "leads its highest spade until the queen falls",
        ("leading into the queen", "lead"),
        "[]",
        "not table and 'QS' in view.unseen + legal and [c for c in legal if c[1] == 'S'][-1:]",
    ),
    (
        "ducks whenever it can, with its lowest card",
        ("ducking too low", "follow"),
        "[]",
        "follows and ducks[:1]",
    ),
    (
        "never gives the queen away",
        ("holding on to the queen", "discard"),
        "[]",
        "table and [c for c in legal if c != 'QS']",
    ),
    (
        "discards its lowest card",
        ("discarding too low", "discard"),
        "[]",
        "table and not follows and [min(legal, key=rank)]",
    ),
]
_FIXED_HABIT = "leading its low cards too soon", "lead"
# A `duck` bot that follows the review's advice for `_FIXED_HABIT`.
_FIXED_DUCK = """
from duck_bot import Duck

from arena.sdk import of_suit, run


def cheap_to_win(view, suit):
    out = len(of_suit(view.unseen, suit))
    if "QS" not in view.unseen:
        return out >= 3 and not (suit == "S" and "QS" in view.hand)
    lacked = any(suit in view.voids[seat] for seat in range(4) if seat != view.seat)
    return suit != "S" and out >= 7 and not lacked


class Fixed(Duck):
    def play(self, view):
        lowest = super().play(view)
        suits = [of_suit(view.legal, suit) for suit in "CDS" if cheap_to_win(view, suit)]
        short = [cards for cards in suits if len(cards) in (1, 2) and cards[-1] != lowest]
        return min(short, key=len)[-1] if short and not view.trick else lowest


run(Fixed)
"""


def measure(scratch: Path) -> None:
    bots: list[dict[str, Any]] = []
    for number, (_, _, passing, cards) in enumerate(HABITS):
        folder = scratch / f"planted-{number}"
        shutil.copytree(ROOT / "bots" / "expert", folder / "expert")
        (folder / "expert" / "bot.yaml").unlink()
        (folder / "bot.py").write_text(_PLANTED.format(passing=passing, cards=cards))
        bots.append({"path": folder, "options": {"playouts": 60}})
    config = {"bots": [*bots, "duck", "expert"], "format": "gauntlet", "field": FIELD}
    run = api.run(config, out=scratch / "run", games=GAMES, seed="reviews")
    for number, (habit, names, _, _) in enumerate(HABITS):
        _show(f"It {habit}", api.review(run.folder, f"planted-{number}", games=8), names)
    _show("expert", api.review(run.folder, "expert"))
    _show("duck", api.review(run.folder, "duck"), _FIXED_HABIT)

    folder = scratch / "fixed"
    folder.mkdir()
    shutil.copy(ROOT / "bots" / "duck_bot.py", folder)
    (folder / "bot.py").write_text(_FIXED_DUCK)
    print(f"\nduck, no longer {_FIXED_HABIT[0]}:")
    print(api.compare(folder, "duck", out=scratch / "fixing", seed="reviews").summary)


def _show(title: str, review: api.Review, expected: tuple[str, str] | None = None) -> None:
    print(f"\n{title}: {review.summary}")
    if expected:
        tops = review.habits["habit"][0], review.kinds["kind"][0]
        for name, top in zip(expected, tops, strict=True):
            print(f"{name} is {'first' if name == top else 'not first'}")
    for table in (review.kinds[:2], review.habits[:2]):
        print(table.iloc[:, :4].round(2).to_string(index=False, header=False), flush=True)
