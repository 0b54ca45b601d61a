"""Decide who sits where. The rest of arena calls a Format's methods, and ignores its name."""

from arena.scheduling.format import Format
from arena.scheduling.gauntlet import Gauntlet
from arena.scheduling.round_robin import AllTables, RoundRobin

ROUND_ROBIN, GAUNTLET = RoundRobin(), Gauntlet()
FORMATS: dict[str, Format] = {each.name: each for each in (ROUND_ROBIN, AllTables(), GAUNTLET)}
