"""Keep compiling out of a bot's moves, when arena has started this process as a bot."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from numba.core import event

from arena.sdk import running
from arena.sdk.trial_deal import COMPILED_VARIABLE, TRIAL_VARIABLE
from arena.sim import evaluation, policies
from arena.sim.masks import random_number


def prepare() -> None:
    if COMPILED_VARIABLE not in os.environ:
        return
    # Numba's first call takes a while, so make it within the limit on start-up.
    random_number(0, 0)
    running.setup_hooks.append(_load_named_policies)
    if TRIAL_VARIABLE not in os.environ:
        event.register("numba:compile", _LateCompileNote())


def _load_named_policies() -> None:
    """Get `evaluate` ready for each policy that the bot's files name, however rarely it is used."""
    files = Path(os.environ[COMPILED_VARIABLE]).parent.rglob("*.[pP][yY]")
    text = "".join(path.read_text(errors="replace") for path in files if path.is_file())
    words = {*re.findall(r"\w+", text)}
    if "expert_policy" in words:
        import arena.sim.expert_network  # noqa: F401
    for policy in policies.DEFINED if "evaluate" in words else ():
        if policy.__name__ in words or policy is policies.ducking_policy:
            evaluation.get_ready(policy)


class _LateCompileNote(event.Listener):
    """A listener that explains in the bot's log why a move is about to take seconds."""

    noted = False

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        if not self.noted:
            self.noted = True
            sys.stderr.write(
                f"Compiling {function.__name__} now, since the build's trial deal did not call it "
                "with these types and these global variables. To keep that out of a move, set "
                "the variables and call it once in setup().\n"
            )

    def on_end(self, compiling: Any) -> None:
        pass
