"""Gets this machine ready to start bots: the SDK's copy, the runtimes, and a sandbox that works."""

import os
import py_compile
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import HostError, InputError
from arena.host import runtime, sandbox, seccomp
from arena.host.launch import Launcher
from arena.host.os import claim_descriptors
from arena.limits import Limits
from arena.text import one_line

NO_SANDBOX = "Bots run with no sandbox, and can do all that you can"
_SDK_FILES = (
    "__init__.py",
    "sdk.py",
    "debugger.py",
    "hearts/__init__.py",
    "hearts/cards.py",
    "hearts/deal.py",
    "hearts/rules.py",
)


def prepare(
    folder: Path,
    mode: str = "auto",
    python: str | None = None,
    mounts: Sequence[Path] = (),
    private: Iterable[Path] = (),
) -> tuple[Launcher, str]:
    """A launcher whose files lie in `folder`, and why it has no sandbox, if it has none."""
    claim_descriptors()
    runtimes = runtime.find(python)
    sdk = _copy_sdk(folder / "sdk")
    folders = [os.path.dirname(runtimes.python), *os.get_exec_path(), "/usr/bin", "/bin"]
    folders = list(dict.fromkeys(filter(os.path.isabs, folders)))
    plain = Launcher(runtimes.python, ":".join(folders), runtimes.user_packages, str(sdk), None, "")
    if mode == "off":
        return plain, "the config says `sandbox: off`."

    if program := seccomp.program():
        (folder / "seccomp").write_bytes(program)
    try:
        complaint = ""
        for candidate in sandbox.candidates([*runtimes.paths, *map(str, mounts)], private):
            seen = [
                each
                for each in folders
                if candidate.shows(each) or each in map(os.path.dirname, candidate.shown)
            ]
            launcher = replace(
                plain,
                search_path=":".join(seen),
                sandbox=candidate,
                seccomp_file=str(folder / "seccomp") if program else "",
            )
            complaint = _trial(launcher)
            if not complaint:
                _check_readable(mounts if candidate.setpriv else ())
                return launcher, ""
        reason = f"bubblewrap fails here ({complaint}). {sandbox.remedy(complaint)}"
    except sandbox.Unavailable as error:
        reason = str(error)
    if mode == "required":
        raise HostError(
            f"The config says `sandbox: required`, but {reason}\n"
            "If you trust every bot, set `sandbox: auto` instead."
        )
    return plain, reason


def _copy_sdk(folder: Path) -> Path:
    """A copy, because the package's own surroundings may hold results or other packages."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in _SDK_FILES:
        target = folder / "arena" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(__file__).parents[1] / name, target)
        py_compile.compile(str(target))
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder


def _trial(launcher: Launcher) -> str:
    """What goes wrong when Python starts in this sandbox; nothing if it works."""
    launch = launcher.launch(launcher.sdk, ["python", "-c", "import arena"], Limits())
    try:
        result = subprocess.run(
            launch.argv, env=launch.environment, input=b"", capture_output=True, timeout=60,
            check=False,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return "no answer in 60 s"
    said = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return one_line(said or f"exit code {result.returncode}") if result.returncode else ""


def _check_readable(mounts: Sequence[Path]) -> None:
    for mount in mounts:
        if not mount.stat().st_mode & 0o004:
            raise InputError(
                f"mounts: under root, bots run as users of their own, who can't read {mount}. "
                "Open it to others with `chmod -R o+rX`."
            )
