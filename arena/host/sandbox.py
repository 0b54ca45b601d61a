"""The bubblewrap command line. docs/security.md says what it protects."""

import os
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.host.runtime import SYSTEM_FOLDERS
from arena.limits import MB

BOT_FOLDER = "/bot"
SDK_FOLDER = "/sdk"
WRAPPERS = 2
"""bubblewrap itself, and the first process of the PID namespace."""
SECCOMP_DESCRIPTOR = 5
INSTALL = "Install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."


class Unavailable(Exception):
    """Why this machine has no sandbox, and how to get one."""


@dataclass(frozen=True)
class Sandbox:
    bwrap: str
    version: tuple[int, ...]
    shown: tuple[str, ...]
    masks: tuple[str, ...]
    """bubblewrap arguments that cover private files within what is shown."""
    setpriv: str
    """For root: the program that makes each bot a user of its own. Otherwise empty."""

    def new_user(self) -> int | None:
        """An id that owns no file, and whose processes the kernel counts on their own."""
        return 2**30 + secrets.randbelow(2**29) if self.setpriv else None

    def shows(self, path: str) -> bool:
        return any(Path(path).is_relative_to(root) for root in (*SYSTEM_FOLDERS, *self.shown))

    def command(
        self,
        folder: str,
        sdk: str,
        scratch_mb: int,
        user: int | None,
        writable: bool,
        filtered: bool,
    ) -> list[str]:
        """What goes before a command to run it in the sandbox."""
        words = [self.bwrap, "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"]
        words += ["--unshare-uts", "--hostname", "arena"]
        if user is None:
            words.append("--unshare-user-try")
        else:
            words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        if filtered:
            words += ["--seccomp", str(SECCOMP_DESCRIPTOR)]
        words += ["--proc", "/proc", "--dev", "/dev"]
        # A little over the limit, so that the watchdog can see it passed and say so.
        size = ["--size", str((scratch_mb + 1) * MB)] if self.version >= (0, 7) else []
        for scratch in ("/tmp", "/dev/shm"):
            words += [*size, "--perms", "1777", "--tmpfs", scratch]
        for system in filter(os.path.exists, SYSTEM_FOLDERS):
            linked = os.path.islink(system) and os.path.realpath(system).startswith("/usr/")
            words += ["--symlink", os.readlink(system)] if linked else ["--ro-bind", system]
            words.append(system)
        for parent in sorted({str(p) for path in self.shown for p in Path(path).parents}):
            words += ["--dir", parent]
        for path in self.shown:
            words += ["--ro-bind", path, path]
        words += [*self.masks, "--ro-bind", sdk, SDK_FOLDER]
        words += ["--bind" if writable else "--ro-bind", folder, BOT_FOLDER, "--chdir", BOT_FOLDER]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--"]
        if user is not None:
            words += [self.setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
            words += ["--inh-caps=-all", "--"]
        return words


def candidates(wanted: Iterable[str], private: Iterable[Path]) -> list[Sandbox]:
    """The ways that may work here, the best first."""
    if sys.platform != "linux":
        raise Unavailable(
            "the sandbox needs Linux. On macOS, run arena in a Linux virtual machine."
        )
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise Unavailable(f"bubblewrap is not installed. {INSTALL}")
    said = subprocess.run([bwrap, "--version"], capture_output=True, check=False).stdout
    version = tuple(map(int, re.findall(rb"\d+", said)))
    if version < (0, 5):
        raise Unavailable(f"{bwrap} is not bubblewrap 0.5 or later. {INSTALL}")
    shown: list[str] = []
    for path in sorted(set(wanted)):
        if not any(Path(path).is_relative_to(root) for root in (*SYSTEM_FOLDERS, *shown)):
            shown.append(path)
    masks = _masks([*SYSTEM_FOLDERS, *shown], private)
    setpriv = shutil.which("setpriv", path="/usr/bin:/bin") if os.geteuid() == 0 else None
    ways = [setpriv, ""] if setpriv else [""]
    return [Sandbox(bwrap, version, tuple(shown), masks, way) for way in ways]


def _masks(roots: Sequence[str], private: Iterable[Path]) -> tuple[str, ...]:
    real_roots = {root: Path(root).resolve() for root in roots}
    covered: list[Path] = []
    words: list[str] = []
    for path in sorted(path for path in private if path.exists()):
        if any(path.is_relative_to(folder) for folder in covered):
            continue
        covered.append(path)
        for root, real in real_roots.items():
            if path.is_relative_to(real):
                seen_at = os.path.normpath(root / path.relative_to(real))
                if path.is_dir():
                    words += ["--tmpfs", seen_at, "--remount-ro", seen_at]
                else:
                    words += ["--ro-bind", os.devnull, seen_at]
    return tuple(words)


def remedy(complaint: str) -> str:
    """How to get a sandbox, given what bubblewrap said when it failed."""
    if _setting("kernel/apparmor_restrict_unprivileged_userns") == "1" and os.geteuid():
        return (
            "Ubuntu keeps user namespaces from programs with no AppArmor profile. Give bwrap one "
            "(docs/security.md), or run "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    if "0" in (_setting("kernel/unprivileged_userns_clone"), _setting("user/max_user_namespaces")):
        return (
            "User namespaces are switched off. Run `sudo sysctl user.max_user_namespaces=15000 "
            "kernel.unprivileged_userns_clone=1`."
        )
    if re.search("namespace|mount|permitted", complaint):
        return (
            "In Docker, run arena as an ordinary user and start the container with `--security-opt "
            "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
            "systempaths=unconfined`. Elsewhere, ask for user namespaces to be allowed."
        )
    return "If Python needs files outside its own prefix, add their folder to `mounts`."


def _setting(name: str) -> str:
    try:
        return Path("/proc/sys", name).read_text().strip()
    except OSError:
        return ""
