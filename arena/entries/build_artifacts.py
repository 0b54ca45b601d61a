"""Drop an entrant's local build output, which is large and contains machine-specific paths."""

import posixpath
from collections.abc import Iterator

from arena.entries.contents import Member


def exclude(members: list[Member], build: tuple[str, ...] | None = None) -> list[Member]:
    """Drop the build output or, given the entry's own `build`, only what that command rebuilds."""
    command = None if build is None else " ".join(build)
    stale = tuple(
        {f"{p}/" for tool, p in _find_artifacts(members) if command is None or tool in command}
    )
    return [member for member in members if not f"{member.path}/".startswith(stale)]


def _find_artifacts(members: list[Member]) -> Iterator[tuple[str, str]]:
    """Yield the tool and the path of each file or folder that a build made."""
    source_dirs = {posixpath.dirname(m.path) for m in members if m.path.endswith("CMakeLists.txt")}
    for member in members:
        folder, name = posixpath.split(member.path)
        parent, last = posixpath.split(folder)
        if name == "CMakeCache.txt" and folder and folder not in source_dirs:
            yield "cmake", folder
        elif name == "CMakeCache.txt":
            yield from (("cmake", posixpath.join(folder, each)) for each in (name, "CMakeFiles"))
        elif ".vs" in (folders := folder.split("/")):
            # No build needs Visual Studio's folder, and its files are locked while the IDE is open.
            yield "", "/".join(folders[: folders.index(".vs") + 1])
        elif last == "target" and name in ("CACHEDIR.TAG", ".rustc_info.json"):
            yield "cargo", folder
        elif last == "obj" and name == "project.assets.json":
            yield from (("dotnet", posixpath.join(parent, each)) for each in ("obj", "bin"))
