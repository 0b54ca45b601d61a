"""What a build on the entrant's own machine has left in an entry. It is large, and ties the next
build to paths that this machine lacks.
"""

import posixpath
from collections.abc import Iterator

from arena.entries.contents import Member


def without(members: list[Member], build: tuple[str, ...] | None = None) -> list[Member]:
    """Given an entry's own `build`, only what that makes again: it may need the rest."""
    command = None if build is None else " ".join(build)
    stale = tuple(
        {f"{path}/" for tool, path in _found(members) if command is None or tool in command}
    )
    return [member for member in members if not f"{member.path}/".startswith(stale)]


def _found(members: list[Member]) -> Iterator[tuple[str, str]]:
    """Files and folders, each with the tool that made it."""
    sourced = {posixpath.dirname(m.path) for m in members if m.path.endswith("CMakeLists.txt")}
    for member in members:
        folder, name = posixpath.split(member.path)
        parent, last = posixpath.split(folder)
        if name == "CMakeCache.txt" and folder and folder not in sourced:
            yield "cmake", folder
        elif name == "CMakeCache.txt":
            yield from (("cmake", posixpath.join(folder, each)) for each in (name, "CMakeFiles"))
        elif ".vs" in (folders := folder.split("/")):
            # Visual Studio's own. No build needs it, and its files are locked while that is open.
            yield "", "/".join(folders[: folders.index(".vs") + 1])
        elif last == "target" and name in ("CACHEDIR.TAG", ".rustc_info.json"):
            yield "cargo", folder
        elif last == "obj" and name == "project.assets.json":
            yield from (("dotnet", posixpath.join(parent, each)) for each in ("obj", "bin"))
