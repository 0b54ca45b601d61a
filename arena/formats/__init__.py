"""Who sits where. The rest of arena asks a Format, and never looks at its name."""

from arena.formats.format import Format
from arena.formats.gauntlet import Gauntlet
from arena.formats.matches import AllTables, RoundRobin

ROUND_ROBIN, GAUNTLET = RoundRobin(), Gauntlet()
FORMATS: dict[str, Format] = {each.name: each for each in (ROUND_ROBIN, AllTables(), GAUNTLET)}
