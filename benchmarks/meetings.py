"""Check the table in `balanced_tables.py` of the rounds until all bots have met."""

import sys
from pathlib import Path

from arena.config.lineup import MAX_BOTS
from arena.scheduling import balanced_tables


def measure(scratch: Path) -> None:
    for bots in range(4, MAX_BOTS + 1):
        counted = balanced_tables.count_until_all_meet(bots)
        if counted != (kept := balanced_tables.rounds_until_all_meet(bots)):
            sys.exit(f"{bots} bots have all met after {counted} rounds, and the table says {kept}.")
        print(counted, end=" ", flush=True)
    print("\nThe table holds.")
