"""A sandbox on bubblewrap: namespaces for files, network and processes, and a seccomp filter."""

import os
import platform
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from arena.errors import InputError
from arena.host.os import announcing
from arena.host.sandbox import seccomp
from arena.host.sandbox.interface import PACKAGES, Guard, Launch, Program, Sandbox, Unavailable
from arena.limits import MB, Limits

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_SYSTEM_SETTINGS = ("ld.so.*", "alternatives", "ssl/openssl.cnf")
_BOT_FOLDER = "/bot"
_SDK_FOLDER = "/sdk"
_PACKAGES_FOLDER = f"{_SDK_FOLDER}/{PACKAGES}"
# bubblewrap itself, and the first process of the PID namespace.
_WRAPPERS = 2
_FILTER_DESCRIPTOR = 5
_USER_DESCRIPTOR = 6
_USER = "bot"
# bubblewrap's own processes keep descriptors 0 to 2 open, which would hide a bot closing its stdin
# or stdout. So the pipes cross the sandbox as 3 and 4.
_OUTSIDE = (
    "{ ulimit -c 0; ulimit -n 1024; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; "
    f'exec "$@" 3<&0 4>&1 {_FILTER_DESCRIPTOR}<"$0" </dev/null >&2'
)
_INSIDE = "exec <&3 >&4 3<&- 4>&-; "
# The watchdog names the limit. The kernel's cap, this far above it, stops a fork bomb.
_SPARE_PROCESSES = 256
_INSTALL = "Install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."


class Bubblewrap(Sandbox, frozen=True):
    bwrap: str
    version: tuple[int, ...]
    shown: tuple[str, ...]
    masks: tuple[str, ...]
    """Arguments that cover private files within what is shown."""
    filter_file: str | None
    setpriv: str | None
    """For root: the program that makes each bot a user of its own."""

    def __str__(self) -> str:
        return f"bubblewrap {'.'.join(map(str, self.version))}"

    @property
    def guards(self) -> frozenset[Guard]:
        # Root ignores RLIMIT_NPROC, and before Linux 5.14 it counts all of a user's processes.
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        capped = self.setpriv or (os.geteuid() != 0 and kernel >= (5, 14))
        lacking = {Guard.SYSTEM_CALLS: not self.filter_file, Guard.FORK_BOMB: not capped}
        return frozenset(guard for guard in Guard if not lacking.get(guard))

    def new_user(self) -> int | None:
        """An id that owns no file, and whose processes the kernel counts on their own."""
        return 2**30 + secrets.randbelow(2**29) if self.setpriv else None

    def launch(self, program: Program, limits: Limits) -> Launch:
        return self._launch(program, limits, self.new_user(), writable=False)

    def launch_build(self, program: Program, limits: Limits, user: int | None) -> Launch:
        return self._launch(program, limits, user, writable=True)

    def _launch(self, program: Program, limits: Limits, user: int | None, writable: bool) -> Launch:
        guards, set_up = self.guards, _INSIDE
        if Guard.FORK_BOMB in guards:
            cap = limits.processes + _SPARE_PROCESSES
            # dash calls this limit -p and bash calls it -u.
            set_up += f"{{ ulimit -u {cap} || ulimit -p {cap}; }} 2>/dev/null; "
        # Many runtimes and libraries fail for a user who has no name.
        ids = f"{user}:{user}" if user else f"{os.getuid()}:{os.getgid()}"
        account = f" {_USER_DESCRIPTOR}<<END\n{_USER}:x:{ids}::/tmp:/bin/sh\nEND\n"
        argv = ["/bin/sh", "-c", _OUTSIDE + account, self.filter_file or os.devnull]
        argv += self._arguments(program, limits.scratch_mb, user, writable)
        argv += announcing(program.command, limits.stack_mb, set_up)
        own = {"HOME": "/tmp", "TMPDIR": "/tmp", "LANG": "C.UTF-8", "USER": _USER, "LOGNAME": _USER}
        own |= {"PATH": self.path_variable, "PYTHONPATH": _SDK_FOLDER}
        if program.packages:
            own["PYTHONPATH"] += f":{_PACKAGES_FOLDER}"
        return Launch(program, argv, own | program.environment, guards, _BOT_FOLDER, _WRAPPERS)

    def _arguments(
        self, program: Program, scratch_mb: int, user: int | None, writable: bool
    ) -> list[str]:
        words = [self.bwrap, "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"]
        words += ["--unshare-uts", "--hostname", "arena"]
        if user is None:
            words.append("--unshare-user-try")
        else:
            words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        if self.filter_file:
            words += ["--seccomp", str(_FILTER_DESCRIPTOR)]
        words += ["--proc", "/proc", "--dev", "/dev"]
        # A little over the limit, so that the watchdog can see it passed and say so.
        size = ["--size", str((scratch_mb + 1) * MB)] if self.version >= (0, 7) else []
        for scratch in ("/tmp", "/dev/shm"):
            words += [*size, "--perms", "1777", "--tmpfs", scratch]
        for system in filter(os.path.exists, _SYSTEM_FOLDERS):
            linked = os.path.islink(system) and os.path.realpath(system).startswith("/usr/")
            words += ["--symlink", os.readlink(system)] if linked else ["--ro-bind", system]
            words.append(system)
        for parent in sorted({str(p) for path in self.shown for p in Path(path).parents}):
            words += ["--dir", parent]
        words += ["--dir", "/etc"]
        words += ["--perms", "0644", "--file", str(_USER_DESCRIPTOR), "/etc/passwd"]
        for path in self.shown:
            words += ["--ro-bind", path, path]
        words += [*self.masks, "--ro-bind", self.sdk, _SDK_FOLDER]
        if program.packages:
            words += ["--ro-bind", program.packages, _PACKAGES_FOLDER]
        words += ["--bind" if writable else "--ro-bind", program.folder, _BOT_FOLDER]
        words += ["--chdir", _BOT_FOLDER, "--remount-ro", "/dev", "--remount-ro", "/", "--"]
        if self.setpriv:
            words += [self.setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
            words += ["--inh-caps=-all", "--"]
        return words


def working(
    folder: Path,
    plain: Sandbox,
    runtimes: Sequence[str],
    mounts: Sequence[Path],
    hidden: Iterable[Path],
    complaint_about: Callable[[Sandbox], str],
) -> Bubblewrap:
    """The best way that works here, with its files in `folder`. Raises Unavailable if none does."""
    bwrap, version = _installed()
    settings = [str(path) for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    shown: list[str] = []
    for path in sorted(filter(os.path.exists, {*runtimes, *settings, *map(str, mounts)})):
        if not _shows(shown, path):
            shown.append(path)
    holders = set(map(os.path.dirname, shown))
    seen = tuple(each for each in plain.search_path if _shows(shown, each) or each in holders)
    masks = _masks([*_SYSTEM_FOLDERS, *shown], hidden)
    filter_file = None
    if instructions := seccomp.program():
        filter_file = str(folder / "seccomp")
        Path(filter_file).write_bytes(instructions)
    setpriv = shutil.which("setpriv", path="/usr/bin:/bin") if os.geteuid() == 0 else None
    for way in dict.fromkeys([setpriv, None]):
        sandbox = Bubblewrap(plain.sdk, seen, bwrap, version, tuple(shown), masks, filter_file, way)
        if not (complaint := complaint_about(sandbox)):
            _check_readable(mounts if way else ())
            return sandbox
    raise Unavailable(f"bubblewrap fails here ({complaint}). {_remedy(complaint)}")


def _installed() -> tuple[str, tuple[int, ...]]:
    if sys.platform != "linux":
        raise Unavailable(
            "the sandbox needs Linux. On macOS, run arena in a Linux virtual machine."
        )
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise Unavailable(f"bubblewrap is not installed. {_INSTALL}")
    said = subprocess.run([bwrap, "--version"], capture_output=True, check=False).stdout
    version = tuple(map(int, re.findall(rb"\d+", said)))
    if version < (0, 5):
        raise Unavailable(f"{bwrap} is not bubblewrap 0.5 or later. {_INSTALL}")
    return bwrap, version


def _shows(shown: Sequence[str], path: str) -> bool:
    return any(Path(path).is_relative_to(root) for root in (*_SYSTEM_FOLDERS, *shown))


def _check_readable(mounts: Sequence[Path]) -> None:
    for mount in mounts:
        if not mount.stat().st_mode & 0o004:
            raise InputError(
                f"mounts: under root, bots run as users of their own, who can't read {mount}. "
                "Open it to others with `chmod -R o+rX`."
            )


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


def _remedy(complaint: str) -> str:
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
