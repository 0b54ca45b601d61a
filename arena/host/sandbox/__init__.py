"""Give all sandboxes one interface. The rest of arena asks for a launch, never for their kind."""

import sys

from arena.host.sandbox.interface import PACKAGES, Launch, Program, Sandbox, Unavailable
from arena.host.sandbox.unconfined import Unconfined

# AnySandbox is for messages to workers, whose decoder must know every kind.
if sys.platform == "linux":
    from arena.host.sandbox.bubblewrap import Bubblewrap
    from arena.host.sandbox.landlock import Landlock

    AnySandbox = Bubblewrap | Landlock | Unconfined
else:
    AnySandbox = Unconfined

__all__ = ["PACKAGES", "AnySandbox", "Launch", "Program", "Sandbox", "Unavailable", "Unconfined"]
