"""The seam between operating systems. Linux's own calls are used nowhere else."""

import sys

from arena.host.os.usage import Usage

if sys.platform == "linux":
    from arena.host.os.linux import Meter, adopt_orphans, own_core, usable_cores
else:
    from arena.host.os.portable import Meter, adopt_orphans, own_core, usable_cores

__all__ = ["Meter", "Usage", "adopt_orphans", "own_core", "usable_cores"]
