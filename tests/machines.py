"""Simulates other machines: with one sandbox only, an older kernel, or another user."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from arena.config.settings import MachineConfig
from arena.host import runtime

if sys.platform == "linux":
    from arena.host.os.linux import cgroups, landlock_launcher

CONFINED = ("bubblewrap", "landlock", "landlock-1")
NOBODY = 65534
_prepared = {}


@contextmanager
def having_only(kind, groups=True):
    """Make arena choose this kind of sandbox in this process. Yield the `sandbox` setting."""
    which = shutil.which
    with pytest.MonkeyPatch.context() as patch:
        if kind.startswith("landlock"):
            patch.setattr(shutil, "which", lambda a, **b: None if a == "bwrap" else which(a, **b))
        if kind == "landlock-1":
            patch.setattr(
                landlock_launcher, "version", lambda real=landlock_launcher.version: min(real(), 1)
            )
        if not groups:
            patch.setattr(cgroups, "find_parent", lambda: None)
        yield "off" if kind == "off" else "required"


def runtime_of(kind, folders, groups=True):
    if (kind, groups) not in _prepared:
        with having_only(kind, groups):
            machine = MachineConfig(sandbox="off" if kind == "off" else "auto")
            _prepared[kind, groups] = runtime.prepare(folders.mktemp(kind), machine)
    prepared = _prepared[kind, groups]
    if kind != "off" and not str(prepared.sandbox).lower().startswith(kind.removesuffix("-1")):
        pytest.skip(f"no {kind}: {prepared.unsandboxed or prepared.fallback_reason}")
    return prepared


def without_bubblewrap(folder):
    """Return an environment whose PATH has every program except bubblewrap."""
    folder.mkdir(exist_ok=True)
    for directory in filter(os.path.isdir, os.get_exec_path()):
        for name in {*os.listdir(directory)} - {"bwrap", *os.listdir(folder)}:
            (folder / name).symlink_to(Path(directory, name).absolute())
    return os.environ | {"PATH": str(folder)}


def as_ordinary_user(*paths):
    """Return a command prefix with which root runs a command as nobody, with access to `paths`.

    Root's Python and toolchains lie in closed folders, which are opened for that command alone.
    """
    needed = [Path(path).resolve() for path in (*paths, sys.base_prefix, *os.get_exec_path())]
    closed = {p for path in needed if path.exists() for p in (path, *path.parents) if _is_closed(p)}
    args = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL"]
    for folder in sorted(closed):
        args += ["--perms", "0755", "--tmpfs", folder]
        args += [arg for part in folder.iterdir() for arg in ("--dev-bind-try", part, part)]
    return [*args, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
            "--inh-caps=-all", "--ambient-caps=-all"]  # fmt: skip


def _is_closed(folder):
    return folder.stat().st_mode & 0o005 != 0o005
