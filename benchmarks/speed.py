"""Measure deals per second for arena with each kind of bot, and for other programs."""

import subprocess
from pathlib import Path

from benchmarks import peers, runs
from benchmarks.overhead import GAMES, side_by_side


def measure(scratch: Path) -> None:
    def arena(name: str, bot: str, copies: int = 4, workers: int = 1) -> float:
        # Sixty bots get the default length, which is what it takes for all pairs to meet.
        games = {"games_per_bot": GAMES} if copies == 4 else {}
        return runs.deals_per_second(
            scratch / name, runs.BOTS / bot, copies, workers=workers, **games
        )

    def show(what: str, rate: float, base: float = 0, of: str = "") -> None:
        ratio = f"{rate / base:8.2f} times {of}" if base else ""
        print(f"{what:<36}{rate:10,.1f} deals/s{ratio}", flush=True)

    plain = arena("plain", "plain.py")
    show("arena, plain Python bots", plain)
    show("arena, bots on the SDK", arena("sdk", "on_sdk.py"), plain, "plain bots")
    show("arena, 2 workers", arena("two", "plain.py", workers=2), plain, "1 worker")
    show("arena, 60 bots", arena("sixty", "plain.py", copies=60), plain, "4 bots")
    subprocess.run(["cc", "-O2", "-o", scratch / "bot", runs.BOTS / "c" / "bot.c"], check=True)
    in_c, bare_rate = side_by_side(runs.BOTS / "c", [str(scratch / "bot")], scratch / "c")
    show("bare loop, C bots", bare_rate)
    show("arena, C bots", in_c, bare_rate, "the bare loop")
    for name, peer in (("kaggle-environments", peers.kaggle), ("OpenSpiel", peers.openspiel)):
        if rate := peer():
            print(f"{name:<36}{rate:10,.1f} deals/s; arena is {plain / rate:,.2f} times that")
        else:
            print(f"{name} is not installed.")
