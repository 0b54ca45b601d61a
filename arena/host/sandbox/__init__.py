"""The seam between sandboxes. The rest of arena asks one for its guards, never for its name."""

from arena.host.sandbox.bubblewrap import Bubblewrap
from arena.host.sandbox.interface import PACKAGES, Guard, Launch, Program, Sandbox, Unavailable
from arena.host.sandbox.unconfined import Unconfined

AnySandbox = Bubblewrap | Unconfined
"""For messages, whose reader must know every kind."""

__all__ = [
    "PACKAGES",
    "AnySandbox",
    "Guard",
    "Launch",
    "Program",
    "Sandbox",
    "Unavailable",
    "Unconfined",
]
