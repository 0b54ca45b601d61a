"""The seam between operating systems. Linux's own calls are used nowhere else."""

import sys

from arena.host.system.usage import Usage

if sys.platform == "linux":
    from arena.host.system.linux import Meter, adopt_orphans, own_core, usable_cores
else:
    from arena.host.system.portable import Meter, adopt_orphans, own_core, usable_cores

__all__ = ["Meter", "Usage", "adopt_orphans", "own_core", "usable_cores"]
