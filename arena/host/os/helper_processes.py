"""Start arena's own processes: the workers, and the site's background processes."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import arena

if sys.platform == "win32":
    from arena.host.os.windows.children import start_detached
else:
    from arena.host.os.posix.children import start_detached


def start_helper(
    module: str, arguments: Sequence[object], handles: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Call a module's `main` in a new Python that inherits `handles` and has no terminal.

    Ctrl-C thus reaches only the parent, which decides what stops. `arguments` are sent as JSON.
    """
    # Omit the current folder, where a bot called random.py would shadow the standard module.
    paths = [*filter(None, map(str, sys.path)), str(Path(arena.__file__).parents[1])]
    program = (
        "import json, sys; sys.path[:], arguments = json.loads(sys.argv[1]); "
        f"from {module} import main; main(*arguments)"
    )
    argv = [sys.executable, "-P", "-c", program, json.dumps([paths, arguments])]
    return start_detached(argv, handles)
