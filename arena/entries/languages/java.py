"""Build Java bots with javac alone, and run them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from arena.common.limits import SCRATCH, Limits
from arena.entries.entry import Manifest
from arena.entries.languages.language import Files, Language, Toolchain, operand
from arena.entries.text_decoding import decode_text

_JAVA = "java", "-XX:+UseSerialGC"
CLASS_PATH = ("-cp", "-classpath", "--class-path")
# Matches a class path separator, but not the colon after a drive letter.
_SEPARATOR = re.compile(r";|(?<!^[A-Z])(?<!;[A-Z]):|:(?![/\\])")


class Java(Language):
    name, title = "java", "Java"
    suffixes, main_file, programs = (".java", ".jar"), "Bot.java", ("javac", "java")
    main_pattern = rb"\bvoid\s{1,9}main\s{0,9}\("
    windows_package = "a JDK"
    etc_patterns = ("java*", "crypto-policies")

    def manifest(self, main: str, files: Files) -> Manifest:
        if main.lower().endswith(".jar"):
            return Manifest((*_JAVA, "-jar", operand(main)))
        package = re.search(rb"(?m)^[ \t]{0,9}package +([\w.]+) *;", files[main].head())
        prefix = f"{package[1].decode()}." if package else ""
        linked = [path for path in self.linked(main, files) if "module-info" not in path]
        jars = [path for path in linked if path.lower().endswith(".jar")]
        classes = ":".join([".", *jars])
        flags = ("-cp", classes, "-d", ".") if jars or package or "/" in main else ()
        build = "javac", *flags, *(path for path in linked if path not in jars)
        return Manifest((*_JAVA, "-cp", classes, operand(prefix + PurePath(main).stem)), build)

    def environment(self, limits: Limits) -> dict[str, str]:
        """Set the temporary folder and heap size, or Java ignores TMPDIR and the memory limit."""
        heap_mb = max(16, limits.memory_mb * 6 // 10)
        options = f'-Xmx{heap_mb}m -XX:-UsePerfData -Djava.io.tmpdir="{SCRATCH}"'
        return {"JAVA_TOOL_OPTIONS": options}

    def adapt_command(self, command: Sequence[str]) -> Sequence[str]:
        """Separate a class path's parts with `;` on Windows, and with `:` elsewhere."""
        if command[0] not in self.programs:
            return command
        return [
            _SEPARATOR.sub(os.pathsep, word) if flag in CLASS_PATH else word
            for flag, word in zip(["", *command], command, strict=False)
        ]

    def adapt_sources(self, folder: Path, build: Sequence[str], toolchain: Toolchain) -> None:
        """Convert sources to UTF-8. javac refuses a byte-order mark, and any Windows-1252."""
        if build[0] == "javac" and "-encoding" not in build:
            for path in filter(os.path.isfile, folder.rglob("*.java")):
                if not (data := path.read_bytes()).isascii():
                    path.write_bytes(decode_text(data).encode(errors="replace"))
