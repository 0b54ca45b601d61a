"""Give all sandboxes one interface, so that the rest of arena never checks which is in use."""

import sys

from arena.host.sandbox.interface import PACKAGES, Launch, Program, Sandbox, Unavailable
from arena.host.sandbox.unconfined import Unconfined

# AnySandbox is the union of sandbox types, which workers need in order to decode messages.
if sys.platform == "linux":
    from arena.host.sandbox.bubblewrap import Bubblewrap
    from arena.host.sandbox.landlock import Landlock

    AnySandbox = Bubblewrap | Landlock | Unconfined
else:
    AnySandbox = Unconfined

__all__ = ["PACKAGES", "AnySandbox", "Launch", "Program", "Sandbox", "Unavailable", "Unconfined"]
