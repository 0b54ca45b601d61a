"""Keep builds between commands, in the user's cache, each under a hash of all that it depends on.

A build is one tar file, which only arena reads and writes. A bot gets a copy of its own, and the
sandbox hides the cache. A cache that can't be used only costs the time to build again.
"""

import hashlib
import os
import platform
import re
import sys
import tarfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from arena.common import disk
from arena.common.limits import MB
from arena.common.user_cache import user_cache
from arena.entries import contents
from arena.entries.contents import Member
from arena.entries.languages import LANGUAGES
from arena.host.os import disk_usage
from arena.host.runtime import Runtime

MAX_BYTES = 2048 * MB
KEPT_DAYS = 30
_SYSTEM_PATHS = (
    "/etc/ld.so.cache",
    "/usr/include",
    "/usr/lib",
    "/usr/local/include",
    "/usr/local/lib",
)
_COMPILER_VARIABLE = re.compile(r"FLAGS|.PATH$|^(GO|CARGO|RUST|JAVA|DOTNET)")
_OUTSIDE_ARGUMENT = re.compile(r"(^|^-\w|[=:;,])([/\\~]|[A-Za-z]:[/\\])")
_OUTSIDE_FILE = re.compile(rb"(?i)(include\w{0,6}!?|path|=>)[ =(>]{0,3}[\"<]?(/[a-z]|[a-z]:[/\\])")
"""An absolute path in an #include, a Cargo.toml, a go.mod or a .csproj."""


def folder() -> Path | None:
    """Create and return the cache's folder, or return None if this user can have none."""
    try:
        builds = user_cache() / "builds"
        builds.mkdir(0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return builds


def make_key(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def describe_files(members: list[Member]) -> object:
    """Describe an entry by its files as they are, since a stored hash may be a stranger's."""
    return contents.digest(contents.hash_files(members)), [each.executable for each in members]


def describe_machine(runtime: Runtime) -> object:
    """Describe the processor and the software that a build can use, for a key.

    Installing or upgrading a package changes the time of its folder, or of the linker's cache.
    """
    paths = [*runtime.sandbox.search_path, *_SYSTEM_PATHS]
    for toolchain in runtime.toolchains:
        paths += toolchain.paths
        paths += (each for each in toolchain.expected_folders if each.endswith("-packages"))
        if root := toolchain.environment.get("DOTNET_ROOT"):
            # With no sandbox, .NET's first build creates `metadata`, and every build touches it.
            changed_by_builds = Path(root), Path(root, "metadata")
            paths = [each for each in paths if Path(each) not in changed_by_builds]
    processor = [sys.platform, platform.machine(), os.environ.get("PROCESSOR_IDENTIFIER")]
    with suppress(OSError):
        details = Path("/proc/cpuinfo").read_text(errors="replace").partition("\n\n")[0]
        processor += re.findall(r"(?m)^(?:model name|flags|Features|CPU part)\s*:.*", details)
    inherited = os.environ.items() if runtime.unsandboxed else ()
    variables = sorted(each for each in inherited if _COMPILER_VARIABLE.search(each[0]))
    return processor, [*_versions(paths)], variables


def describe_mounts(mounts: Iterable[Path]) -> object:
    walks = (walk for mount in mounts for walk in os.walk(mount))
    files = (os.path.join(inner, name) for inner, _, names in walks for name in names)
    return sorted(_versions([*map(str, mounts), *files]))


def can_keep(built: Path, command: Sequence[str], sources: list[Member], runtime: Runtime) -> bool:
    """Return whether a build depends only on what its key covers, and works in another folder."""
    if runtime.sandbox.has_fixed_folder_path:
        return True
    language = next((each for each in LANGUAGES if command[0] in each.programs), None)
    # With no sandbox a build can read any file. Only a compiler can be counted on to name them.
    if runtime.unsandboxed and (
        not (language and language.compiled)
        or any(_OUTSIDE_ARGUMENT.search(word) for word in command[1:])
        or any(_OUTSIDE_FILE.search(each.head()) for each in sources)
    ):
        return False
    if language and language.build_path_pattern:
        return not any(re.search(language.build_path_pattern, each.head()) for each in sources)
    # The folder's last parts are the same however the system spells the rest.
    path = re.compile(rb"[/\\]+".join(re.escape(os.fsencode(part)) for part in built.parts[-3:]))
    files = (built / each.path for each in contents.list_folder(built) if each.link is None)
    return not any(path.search(file.read_bytes()) for file in files)


def restore(key: str, target: Path) -> bool:
    """Unpack a stored build as a new folder. Return False if there is none."""
    if not (builds := folder()):
        return False
    try:
        with tarfile.open(builds / f"{key}.tar", "r:") as archive:
            # arena wrote this archive, from files that it had checked.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(target)
        os.utime(builds / f"{key}.tar")
    except (OSError, tarfile.TarError):
        disk_usage.remove_tree(str(target))
        return False
    return True


def store(key: str, built: Path) -> None:
    """Store a build, and delete those that were used longest ago."""
    if not (builds := folder()):
        return
    with suppress(OSError):
        with (
            disk.replacing(builds / f"{key}.tar", durable=True) as draft,
            tarfile.open(draft, "w") as archive,
        ):
            archive.add(built, ".")
        size = 0
        for path, changed, length in sorted(_versions(builds.iterdir()), key=lambda v: -v[1]):
            size += length
            if size > MAX_BYTES or time.time() - changed > KEPT_DAYS * 24 * 3600:
                disk.remove(Path(path))


def _versions(paths: Iterable[str | Path]) -> Iterator[tuple[str, float, int]]:
    """Yield the name, modification time and size of each path that exists."""
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            yield str(path), status.st_mtime, status.st_size
