"""A sandbox on bubblewrap: namespaces for files, network and processes, and a seccomp filter."""

import os
import platform
import re
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from arena.common.limits import MB, Limits
from arena.host.os import Enclosure, announcing, is_root
from arena.host.os.linux.cgroups import Nest
from arena.host.sandbox import confined, seccomp, syscall_rules
from arena.host.sandbox.confined import Confined
from arena.host.sandbox.interface import PACKAGES, Launch, Program, Unavailable
from arena.host.sandbox.visible_files import SYSTEM_FOLDERS, View, shows

_BOT_FOLDER = "/bot"
_SDK_FOLDER = "/sdk"
_PACKAGES_FOLDER = f"{_SDK_FOLDER}/{PACKAGES}"
# bubblewrap itself, and the first process of the PID namespace.
_WRAPPERS = 2
_FILTER_DESCRIPTOR = 5
_USER_DESCRIPTOR = 6
_GROUP_DESCRIPTOR = 7
_USER = "bot"
# The owners of the system's files. A user namespace shows all ids but the bot's as 65534.
_OTHER_USERS = "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh"
_OTHER_GROUPS = "root:x:0:\nnogroup:x:65534:"
# bubblewrap's own processes keep descriptors 0 to 2 open, which would hide a bot closing its stdin
# or stdout. So the pipes cross the sandbox as 3 and 4.
_OUTSIDE = f'exec "$@" 3<&0 4>&1 {_FILTER_DESCRIPTOR}<"$0" </dev/null >&2'
_INSIDE = "exec <&3 >&4 3<&- 4>&-; "
_INSTALL = "Install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."


class Bubblewrap(Confined, frozen=True):
    bwrap: str
    version: tuple[int, ...]
    shown: tuple[str, ...]
    empty: tuple[str, ...]
    masks: tuple[str, ...]
    """Arguments that cover private files within what is shown."""
    filter_file: str
    setpriv: str
    """For root: the program that makes each bot a user of its own."""
    sized: bool
    """False where it can't limit the size of /tmp: before version 0.7, and if it is setuid."""

    def __str__(self) -> str:
        return f"bubblewrap {'.'.join(map(str, self.version))}"

    def new_user(self) -> int | None:
        """An id that owns no file, and whose processes the kernel counts on their own."""
        return 2**30 + secrets.randbelow(2**29) if self.changes_user else None

    @property
    def reads_as_other(self) -> bool:
        return self.changes_user

    @property
    def hides_the_path(self) -> bool:
        return True

    def _counts_bots_apart(self) -> bool:
        # Root ignores the limit, and before Linux 5.14 it counts all of a user's processes.
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        return self.changes_user or (not is_root() and kernel >= (5, 14))

    def _launch(self, program: Program, limits: Limits, user: int | None, writable: bool) -> Launch:
        group, set_up = self._new_group(limits), _INSIDE
        if self._counts_bots_apart():
            set_up += confined.capping_tasks(limits.processes + confined.SPARE_PROCESSES)
        if writable or not self.sized:
            set_up += confined.capping_files(limits)
        # Many runtimes and libraries fail for a user or a group that has no name.
        uid, gid = (user, user) if user else (os.getuid(), os.getgid())
        account = (
            f" {_USER_DESCRIPTOR}<<END {_GROUP_DESCRIPTOR}<<END\n"
            f"{_USER}:x:{uid}:{gid}::/tmp:/bin/sh\n{_OTHER_USERS}\nEND\n"
            f"{_USER}:x:{gid}:\n{_OTHER_GROUPS}\nEND\n"
        )
        script = confined.before_entering(group) + _OUTSIDE + account
        argv = ["/bin/sh", "-c", script, self.filter_file]
        argv += self._arguments(program, limits.scratch_mb, user, writable)
        argv += announcing(program.command, limits.stack_mb, set_up)
        python_path = _SDK_FOLDER, program.packages and _PACKAGES_FOLDER
        environment = self._environment(program, "/tmp", _USER, python_path)
        enclosure = Enclosure(_WRAPPERS, True, "", user, group)
        return Launch(program, argv, environment, _BOT_FOLDER, enclosure)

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
        words += ["--seccomp", str(_FILTER_DESCRIPTOR)]
        # By writing there, a process could reset its peak of memory, or dodge the kernel's kill.
        words += ["--proc", "/proc", "--remount-ro", "/proc"]
        words += ["--dev", "/dev"]
        if not self.nest:
            # This reads the same, but can't be mapped, which would be shared memory of any size.
            words += ["--dev-bind", "/dev/full", "/dev/zero"]
        # A little over the limit, so that the watchdog can see it passed and say so.
        size = ["--size", str((scratch_mb + 1) * MB)] if self.sized else []
        for scratch in ("/tmp", "/dev/shm"):
            words += [*size, "--perms", "1777", "--tmpfs", scratch]
        for system in filter(os.path.exists, SYSTEM_FOLDERS):
            linked = os.path.islink(system) and os.path.realpath(system).startswith("/usr/")
            words += ["--symlink", os.readlink(system)] if linked else ["--ro-bind", system]
            words.append(system)
        folders = {str(p) for path in (*self.shown, *self.empty) for p in Path(path).parents}
        for folder in sorted(folders.union(self.empty)):
            words += ["--dir", folder]
        words += ["--dir", "/etc"]
        words += ["--perms", "0644", "--file", str(_USER_DESCRIPTOR), "/etc/passwd"]
        words += ["--perms", "0644", "--file", str(_GROUP_DESCRIPTOR), "/etc/group"]
        for path in self.shown:
            # A link to a program stays one, since gcc finds its parts by where it really lies.
            real = os.path.realpath(path) if os.path.islink(path) else ""
            linked = os.path.isfile(real) and shows(self.shown, real)
            words += ["--symlink", real, path] if linked else ["--ro-bind", path, path]
        words += [*self.masks, "--ro-bind", self.sdk, _SDK_FOLDER]
        if program.packages:
            words += ["--ro-bind", program.packages, _PACKAGES_FOLDER]
        words += ["--bind" if writable else "--ro-bind", program.folder, _BOT_FOLDER]
        words += ["--chdir", _BOT_FOLDER, "--remount-ro", "/dev", "--remount-ro", "/", "--"]
        if user:
            words += [self.setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
            words += ["--inh-caps=-all", "--"]
        return words


def ways(
    folder: Path, sdk: str, view: View, nest: Nest | None, as_root: str
) -> Iterator[Bubblewrap]:
    """The best first, with their files in `folder`. Raises Unavailable if there is none."""
    bwrap, version = _installed()
    filter_file = folder / "seccomp"
    filter_file.write_bytes(seccomp.program(syscall_rules.in_any_sandbox(bool(nest))))
    setpriv = shutil.which("setpriv", path="/usr/bin:/bin") or ""
    if is_root() and not (as_root or setpriv):
        raise Unavailable("under root, bubblewrap needs `setpriv`, from util-linux.")
    own = bwrap, version, view.shown, view.empty, _masks(view), str(filter_file), setpriv
    for sized in (True, False) if version >= (0, 7) else (False,):
        yield Bubblewrap(sdk, view.search_path, nest, as_root, *own, sized)


def _installed() -> tuple[str, tuple[int, ...]]:
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise Unavailable(f"bubblewrap is not installed. {_INSTALL}")
    said = subprocess.run([bwrap, "--version"], capture_output=True, check=False).stdout
    version = tuple(map(int, re.findall(rb"\d+", said)))
    if version < (0, 5):
        raise Unavailable(f"{bwrap} is not bubblewrap 0.5 or later. {_INSTALL}")
    return bwrap, version


def _masks(view: View) -> tuple[str, ...]:
    real_roots = {root: Path(root).resolve() for root in (*SYSTEM_FOLDERS, *view.shown)}
    words: list[str] = []
    for path in view.hidden:
        for root, real in real_roots.items():
            if path.is_relative_to(real):
                seen_at = os.path.normpath(root / path.relative_to(real))
                if path.is_dir():
                    words += ["--tmpfs", seen_at, "--remount-ro", seen_at]
                else:
                    words += ["--ro-bind", os.devnull, seen_at]
    return tuple(words)


def remedy(complaint: str) -> str:
    return f"bubblewrap fails here ({complaint}). {_advice(complaint)}"


def _advice(complaint: str) -> str:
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
            "In Docker it needs an ordinary user and `--security-opt "
            "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
            "systempaths=unconfined`; elsewhere, user namespaces."
        )
    return "If Python needs files outside its own prefix, add their folder to `mounts`."


def _setting(name: str) -> str:
    try:
        return Path("/proc/sys", name).read_text().strip()
    except OSError:
        return ""
