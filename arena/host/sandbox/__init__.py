"""The seam between sandboxes. The rest of arena asks one for a launch, never for its name."""

from arena.host.sandbox.bubblewrap import Bubblewrap
from arena.host.sandbox.interface import PACKAGES, Launch, Program, Sandbox, Unavailable
from arena.host.sandbox.landlock import Landlock
from arena.host.sandbox.unconfined import Unconfined

AnySandbox = Bubblewrap | Landlock | Unconfined
"""For messages, whose reader must know every kind."""

__all__ = ["PACKAGES", "AnySandbox", "Launch", "Program", "Sandbox", "Unavailable", "Unconfined"]
