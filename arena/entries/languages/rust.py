"""Build Rust bots, with Cargo where there is a Cargo.toml."""

import os
import posixpath
import tomllib
from collections.abc import Sequence
from pathlib import Path

from arena.common.text import one_line
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Manifest
from arena.entries.languages.language import (
    Files,
    Language,
    Toolchain,
    executable_name,
    operand,
    query,
)


class Rust(Language):
    name, title, aliases = "rust", "Rust", ("rs",)
    suffixes, main_file, programs = (".rs",), "src/main.rs", ("rustc", "cargo")
    main_pattern, project = rb"\bfn\s{1,9}main\s{0,9}\(", "Cargo.toml"
    windows_package = "rustup"
    build_path_pattern = rb"CARGO_MANIFEST_|OUT_DIR|rpath"
    offline_environment = {"CARGO_NET_OFFLINE": "true"}

    def manifest(self, main: str, files: Files) -> Manifest:
        if posixpath.basename(main) != self.project:
            build = "rustc", "--edition=2021", "-O", "-o", executable_name(files), operand(main)
            return Manifest((f"./{executable_name(files)}",), build)
        try:
            cargo = tomllib.loads(files[main].head().decode("utf-8-sig"))
            package = cargo["package"]
            program = package.get("default-run") or cargo.get("bin", [package])[0]["name"]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise BrokenEntry(
                f"{one_line(main)} names no program, or is not TOML. Fix it, or add a bot.yaml "
                "that says how to build and run the bot."
            ) from None
        flags = ("--manifest-path", operand(main)) if "/" in main else ()
        target = f"target/release/{one_line(str(program))}"
        built = posixpath.join(".", posixpath.dirname(main), target)
        return Manifest((built,), ("cargo", "build", "--release", *flags))

    def locate(self) -> Toolchain:
        """Find only the toolchain that rustup would choose, and not ~/.cargo with its secrets."""
        root = query("rustc", ["$CARGO_HOME/bin", "~/.cargo/bin"], "--print", "sysroot")
        if not root:
            return Toolchain()
        return Toolchain(self.installation([], [root]), folder=os.path.join(root, "bin"))

    def adapt_sources(self, folder: Path, build: Sequence[str], toolchain: Toolchain) -> None:
        """Move the sources into src/, which is lost when files are uploaded one by one."""
        project = folder / self.project
        if build[0] != "cargo" or os.path.lexists(folder / "src") or not os.path.isfile(project):
            return
        if os.path.isfile(folder / "main.rs") and b"path" not in project.read_bytes():
            (folder / "src").mkdir()
            for source in [*folder.glob("*.rs")]:
                if not source.is_symlink():
                    source.rename(folder / "src" / source.name)
