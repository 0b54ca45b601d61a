"""Build Go bots, from a module or from loose files."""

import os
import posixpath

from arena.entries.entry import Manifest
from arena.entries.languages.language import (
    Files,
    Language,
    Toolchain,
    executable_name,
    operand,
    query,
)


class Go(Language):
    name, title, aliases = "go", "Go", ("golang",)
    suffixes, main_file, programs = (".go",), "bot.go", ("go",)
    main_pattern, project = rb"\bfunc main\(", "go.mod"
    prefix_parts = ("bin", "pkg", "src", "lib", "go.env", "VERSION")
    build_path_pattern = rb"runtime\.Caller|rpath"
    offline_environment = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}

    def manifest(self, main: str, files: Files) -> Manifest:
        if posixpath.basename(main) == self.project:
            targets = [f"./{posixpath.dirname([*self.mains(files), self.project][0])}".rstrip("/")]
        else:
            folder = posixpath.dirname(operand(main))
            targets = [p for p in self.linked(main, files) if posixpath.dirname(p) == folder]
        name = executable_name(files)
        return Manifest((f"./{name}",), ("go", "build", "-o", name, *targets))

    def locate(self) -> Toolchain:
        root = query("go", ["$GOROOT/bin", "/usr/local/go/bin"], "env", "GOROOT")
        if not root:
            return Toolchain()
        # conda installs the program outside GOROOT, so GOROOT/bin/go may be only a symlink.
        program = os.path.join(root, "bin", "go")
        paths = self.installation([program], [root])
        return Toolchain(paths, environment={"GOROOT": root}, folder=os.path.dirname(program))
