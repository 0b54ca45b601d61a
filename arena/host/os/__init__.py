"""The seam between operating systems. Outside this folder and the sandboxes, arena makes no system
call that Windows lacks, and `make lint` holds that.
"""

import sys

from arena.host.os.accounts import claim_descriptors, is_mine, largest_stack_kb, set_owner
from arena.host.os.children import Child, Janitor, announcing, start_helper
from arena.host.os.keyboard import debugger_link
from arena.host.os.signals import end_on_closed_pipe, exit_when_stopped, interrupt_when_stopped
from arena.host.os.usage import Usage

if sys.platform == "linux":
    from arena.host.os.linux import Meter, adopt_orphans, own_core, usable_cores
else:
    from arena.host.os.portable import Meter, adopt_orphans, own_core, usable_cores

__all__ = [
    "Child",
    "Janitor",
    "Meter",
    "Usage",
    "adopt_orphans",
    "announcing",
    "claim_descriptors",
    "debugger_link",
    "end_on_closed_pipe",
    "exit_when_stopped",
    "interrupt_when_stopped",
    "is_mine",
    "largest_stack_kb",
    "own_core",
    "set_owner",
    "start_helper",
    "usable_cores",
]
