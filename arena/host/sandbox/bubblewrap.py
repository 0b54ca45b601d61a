"""Implement the bubblewrap sandbox: namespaces for files, network and processes, and seccomp."""

import os
import platform
import re
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from arena.common.limits import MB, Limits
from arena.host.os import Isolation, children, is_root
from arena.host.os.linux import procfs
from arena.host.os.linux.cgroups import ParentCgroup
from arena.host.sandbox import confined, seccomp, syscall_rules
from arena.host.sandbox.confined import Confined
from arena.host.sandbox.interface import PACKAGES, Launch, Program, Unavailable
from arena.host.sandbox.visible_files import SYSTEM_FOLDERS, View, is_visible

_BOT_FOLDER = "/bot"
_SDK_FOLDER = "/sdk"
_PACKAGES_FOLDER = f"{_SDK_FOLDER}/{PACKAGES}"
# The sandbox's own processes: bubblewrap, and the init process of the PID namespace.
_WRAPPERS = 2
_FILTER_DESCRIPTOR = 5
_USER_DESCRIPTOR = 6
_GROUP_DESCRIPTOR = 7
_USER = "bot"
# The owners of the system's files. A user namespace shows all ids but the bot's as 65534.
_OTHER_USERS = "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh"
_OTHER_GROUPS = "root:x:0:\nnogroup:x:65534:"
# bubblewrap's own processes keep descriptors 0 to 2 open, which would hide a bot closing its stdin
# or stdout. So the pipes are passed into the sandbox as descriptors 3 and 4.
_OUTER_SCRIPT = f'exec "$@" 3<&0 4>&1 {_FILTER_DESCRIPTOR}<"$0" </dev/null >&2'
_INNER_SCRIPT = "exec <&3 >&4 3<&- 4>&-; "
_INSTALL_HINT = "Install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."


class Bubblewrap(Confined, frozen=True):
    bwrap: str
    version: tuple[int, ...]
    shown: tuple[str, ...]
    empty: tuple[str, ...]
    masks: tuple[str, ...]
    """Arguments that hide private files in mounted folders."""
    filter_file: str
    setpriv: str
    """The program with which root runs each bot as a user of its own."""
    can_limit_tmp: bool
    """Whether bubblewrap can limit the size of /tmp. It can't before 0.7, or if it is setuid."""
    has_fixed_folder_path: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"bubblewrap {'.'.join(map(str, self.version))}"

    def path_inside(self, folder: str) -> str:
        return _BOT_FOLDER

    def new_user(self) -> int | None:
        """Return a user id that owns no file, and whose processes the kernel counts separately."""
        return 2**30 + secrets.randbelow(2**29) if self.changes_user else None

    @property
    def needs_world_readable_files(self) -> bool:
        return self.changes_user

    def _limits_tasks_per_bot(self) -> bool:
        # Root ignores the limit, and before Linux 5.14 it counts all of a user's processes.
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        return self.changes_user or (not is_root() and kernel >= (5, 14))

    def wrap(self, user: int | None, program: Program, limits: Limits, writable: bool) -> Launch:
        group, set_up = self._create_group(limits), _INNER_SCRIPT
        if self._limits_tasks_per_bot():
            set_up += confined.task_limit_script(limits.processes + confined.SPARE_PROCESSES)
        if writable or not self.can_limit_tmp:
            set_up += confined.file_size_limit_script(limits)
        # Generate /etc/passwd and /etc/group: many runtimes fail for a nameless user or group.
        uid, gid = (user, user) if user else (os.getuid(), os.getgid())
        account = (
            f" {_USER_DESCRIPTOR}<<END {_GROUP_DESCRIPTOR}<<END\n"
            f"{_USER}:x:{uid}:{gid}::/tmp:/bin/sh\n{_OTHER_USERS}\nEND\n"
            f"{_USER}:x:{gid}:\n{_OTHER_GROUPS}\nEND\n"
        )
        script = confined.outer_set_up_script(group) + _OUTER_SCRIPT + account
        argv = ["/bin/sh", "-c", script, self.filter_file]
        argv += self._build_arguments(program, limits.scratch_mb, user, writable)
        argv += children.wrap_command(
            program.command, limits.stack_mb, program.stdout_to_stderr, set_up
        )
        python_path = _SDK_FOLDER, program.packages and _PACKAGES_FOLDER
        environment = self._build_environment(program, "/tmp", _USER, python_path)
        isolation = Isolation(_WRAPPERS, True, "", user, group)
        return Launch(program, argv, environment, _BOT_FOLDER, isolation)

    def _build_arguments(
        self, program: Program, scratch_mb: int, user: int | None, writable: bool
    ) -> list[str]:
        args = [self.bwrap, "--die-with-parent", "--cap-drop", "ALL"]
        args += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"]
        args += ["--unshare-uts", "--hostname", "arena"]
        if user is None:
            args.append("--unshare-user-try")
        else:
            args += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        args += ["--seccomp", str(_FILTER_DESCRIPTOR)]
        # Keep /proc read-only, or a bot could reset its peak memory or avoid the OOM killer.
        args += ["--proc", "/proc", "--remount-ro", "/proc"]
        args += ["--dev", "/dev"]
        if not self.cgroup:
            # /dev/full reads like /dev/zero, but can't be mapped as shared memory of any size.
            args += ["--dev-bind", "/dev/full", "/dev/zero"]
        # Allow slightly more than the limit, so that the watchdog can report an overrun.
        size = ["--size", str((scratch_mb + 1) * MB)] if self.can_limit_tmp else []
        for scratch in ("/tmp", "/dev/shm"):
            args += [*size, "--perms", "1777", "--tmpfs", scratch]
        for system in filter(os.path.exists, SYSTEM_FOLDERS):
            linked = os.path.islink(system) and os.path.realpath(system).startswith("/usr/")
            args += ["--symlink", os.readlink(system)] if linked else ["--ro-bind", system]
            args.append(system)
        folders = {str(p) for path in (*self.shown, *self.empty) for p in Path(path).parents}
        for folder in sorted(folders.union(self.empty)):
            args += ["--dir", folder]
        args += ["--dir", "/etc"]
        args += ["--perms", "0644", "--file", str(_USER_DESCRIPTOR), "/etc/passwd"]
        args += ["--perms", "0644", "--file", str(_GROUP_DESCRIPTOR), "/etc/group"]
        for path in self.shown:
            # Keep symlinks to programs as symlinks: gcc finds its files from its real path.
            real = os.path.realpath(path) if os.path.islink(path) else ""
            linked = os.path.isfile(real) and is_visible(self.shown, real)
            args += ["--symlink", real, path] if linked else ["--ro-bind", path, path]
        args += [*self.masks, "--ro-bind", self.sdk, _SDK_FOLDER]
        if program.packages:
            args += ["--ro-bind", program.packages, _PACKAGES_FOLDER]
        args += ["--bind" if writable else "--ro-bind", program.folder, _BOT_FOLDER]
        args += ["--chdir", _BOT_FOLDER, "--remount-ro", "/dev", "--remount-ro", "/", "--"]
        if user:
            args += [self.setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
            args += ["--inh-caps=-all", "--"]
        return args


def list_variants(
    folder: Path, sdk: str, view: View, cgroup: ParentCgroup | None, root_reason: str
) -> Iterator[Bubblewrap]:
    """Yield the variants to try, best first, with their files in `folder`, or raise Unavailable."""
    bwrap, version = _find_bwrap()
    filter_file = folder / "seccomp"
    filter_file.write_bytes(seccomp.compile_rules(syscall_rules.base_rules(bool(cgroup))))
    setpriv = shutil.which("setpriv", path="/usr/bin:/bin") or ""
    if is_root() and not (root_reason or setpriv):
        raise Unavailable("under root, bubblewrap needs `setpriv`, from util-linux.")
    fields = bwrap, version, view.shown, view.empty, _build_masks(view), str(filter_file), setpriv
    for can_limit_tmp in (True, False) if version >= (0, 7) else (False,):
        yield Bubblewrap(sdk, view.search_path, cgroup, root_reason, *fields, can_limit_tmp)


def _find_bwrap() -> tuple[str, tuple[int, ...]]:
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise Unavailable(f"bubblewrap is not installed. {_INSTALL_HINT}")
    output = subprocess.run([bwrap, "--version"], capture_output=True, check=False).stdout
    version = tuple(map(int, re.findall(rb"\d+", output)))
    if version < (0, 5):
        raise Unavailable(f"{bwrap} is not bubblewrap 0.5 or later. {_INSTALL_HINT}")
    return bwrap, version


def _build_masks(view: View) -> tuple[str, ...]:
    real_roots = {root: Path(root).resolve() for root in (*SYSTEM_FOLDERS, *view.shown)}
    args: list[str] = []
    for path in view.hidden:
        for root, real in real_roots.items():
            if path.is_relative_to(real):
                seen_at = os.path.normpath(root / path.relative_to(real))
                if path.is_dir():
                    args += ["--tmpfs", seen_at, "--remount-ro", seen_at]
                else:
                    args += ["--ro-bind", os.devnull, seen_at]
    return tuple(args)


def explain_failure(error: str) -> str:
    return f"bubblewrap fails here ({error}). {_advice(error)}"


def _advice(error: str) -> str:
    restricted = procfs.read_lines("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restricted == ["1"] and os.geteuid():
        return (
            "Ubuntu keeps user namespaces from programs with no AppArmor profile. Give bwrap one "
            "(docs/security.md), or run "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    switches = "kernel/unprivileged_userns_clone", "user/max_user_namespaces"
    if any(procfs.read_lines(f"/proc/sys/{name}") == ["0"] for name in switches):
        return (
            "User namespaces are switched off. Run `sudo sysctl user.max_user_namespaces=15000 "
            "kernel.unprivileged_userns_clone=1`."
        )
    if re.search("namespace|mount|permitted", error):
        return (
            "In Docker it needs an ordinary user and `--security-opt "
            "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
            "systempaths=unconfined`; elsewhere, user namespaces."
        )
    return "If Python needs files outside its own prefix, add their folder to `mounts`."
