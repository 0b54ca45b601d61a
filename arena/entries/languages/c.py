"""Build C and C++ bots, with whichever of GCC and Clang is installed."""

import posixpath
import re
import shutil
from dataclasses import replace

from arena.entries.entry import Manifest
from arena.entries.languages.language import Files, Language, Toolchain, executable_name


class C(Language):
    name, title, main_file = "c", "C", "bot.c"
    suffixes: tuple[str, ...] = (".c",)
    programs: tuple[str, ...] = ("cc", "gcc", "clang")
    windows_package = "MinGW-w64"
    # The starters have main() in their header.
    main_pattern = rb'\bmain\s{0,9}\([^)]{0,200}\)\s{0,99}[{/]|#include "arena\.h(?:pp)?"'
    # A compiler from conda has its own copy of the system's headers and libraries.
    prefix_parts = (*Language.prefix_parts, "include", "*-linux-gnu")
    flags: tuple[str, ...] = ("-O2",)

    def manifest(self, main: str, files: Files) -> Manifest:
        included = re.findall(rb'#include "([^"\n]{1,200})"', files[main].head())
        linked = self.linked(main, files)
        sources = [path for path in linked if path.encode(errors="replace") not in included]
        headers = {posixpath.dirname(path) for path in files if path.endswith((".h", ".hpp"))}
        folders = [f"-I./{folder}" for folder in sorted(headers) if folder]
        name = executable_name(files)
        build = self.programs[0], *self.flags, *folders, "-o", name, *sources, "-lm"
        return Manifest((f"./{name}",), build)

    def locate(self) -> Toolchain:
        """Find the compiler. Some Windows compilers have no `cc` alias, so try the other names."""
        usual, *others = map(shutil.which, self.programs)
        other = None if usual else next(filter(None, others), None)
        return replace(super().locate(), commands={self.programs[0]: other} if other else {})


class Cpp(C):
    name, title, aliases, main_file = "cpp", "C++", ("c++", "cxx"), "bot.cpp"
    suffixes, programs = (".cpp", ".cc", ".cxx"), ("c++", "g++", "clang++")
    flags = ("-O2", "-std=c++20")
