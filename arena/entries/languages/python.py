"""Run Python bots with the config's interpreter."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena.common.errors import InputError
from arena.common.limits import Limits
from arena.common.text import one_line
from arena.entries.entry import Manifest
from arena.entries.languages.language import Files, Language, Toolchain, operand, read_output

_PROBE = (
    "import json, site, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, "
    "site.getuserbase(), site.getusersitepackages() if site.ENABLE_USER_SITE else '', "
    "'%d.%d.%d' % sys.version_info[:3], sys.path]))"
)
_MAX_SETTINGS_CHARACTERS = 10_000


class Python(Language):
    name, title, aliases, compiled = "python", "Python", ("py", "python3"), False
    suffixes, main_file, programs = (".py",), "bot.py", ("python", "python3")
    main_pattern = (
        rb"(?m)(?:^|:)[ \t]{0,80}(?:[\w.]{0,20}sdk\.)?run\(|\bstdin\b(?!=)|\binput\(\)|\bopen\(0"
    )
    # A Python from conda has its own copy of the time zones.
    prefix_parts = (*Language.prefix_parts, "share/zoneinfo")
    offline_environment = {"PIP_RETRIES": "0"}

    def manifest(self, main: str, files: Files) -> Manifest:
        return Manifest(("python", operand(main)))

    def mains(self, files: Files) -> list[str]:
        """Return the main files. A main.py replaces the main files that it imports."""
        mains = super().mains(files)
        for path in ("main.py", "__main__.py"):
            source = files[path].head() if path in files else b""
            imports = re.findall(rb"(?:from|import) ([\w.]+)", source)
            used = {f"{name.decode().replace('.', '/')}.py" for name in imports}
            if used.intersection(mains):
                return [path, *(each for each in mains if each not in {path, *used})]
        return mains

    def locate(self, configured: str | None = None) -> Toolchain:
        """Find the Python that the config names, or else arena's own."""
        try:
            output = read_output([configured or sys.executable, "-E", "-c", _PROBE])
            facts = json.loads(output.splitlines()[-1])
            executable, prefix, base_prefix, user_base, user_packages, version, path = facts
        except (subprocess.SubprocessError, ValueError, IndexError, TypeError, OSError) as error:
            if not configured and isinstance(error, OSError):
                raise
            raise InputError(
                f"python: {one_line(configured or sys.executable)} does not run as Python 3. Give "
                "the path of an interpreter, or of its environment, such as .venv."
            ) from None
        return Toolchain(
            [*self.installation([executable], [prefix, base_prefix]), user_packages],
            # `py` is the usual command on Windows.
            dict.fromkeys([*self.programs, "py"], executable),
            # A sandbox has a different HOME, and must still find what `pip --user` installed.
            {"PYTHONUSERBASE": user_base},
            version=version,
            # Python 3.15+ warns if a .pth file names a missing folder, as in an editable install.
            expected_folders=[each for each in path if os.path.isabs(each) and os.path.isdir(each)],
        )

    def inspect_files(self, executable: str) -> Toolchain:
        """Describe an interpreter from its files, for one that may not run outside a sandbox."""
        prefixes = [path.parent.parent for path in (Path(executable), Path(executable).resolve())]
        text = ""
        with suppress(OSError):
            if (settings := prefixes[0] / "pyvenv.cfg").is_file():
                with settings.open(errors="replace") as file:
                    text = file.read(_MAX_SETTINGS_CHARACTERS)
        prefixes += (Path(home).parent for home in re.findall(r"(?m)^home = (/.*)", text))
        match = re.search(r"(?m)^version(?:_info)? = (3\.\d+(?:\.\d+)?)", text)
        match = match or re.search(r"(3\.\d+)$", os.path.realpath(executable))
        return Toolchain(
            self.installation([executable], [*map(str, prefixes)]),
            dict.fromkeys([*self.programs, "py"], executable),
            version=match[1] if match else platform.python_version(),
            trusted=False,
        )

    def adapt_command(self, command: Sequence[str]) -> Sequence[str]:
        """Drop the version from `py -3.12`, since the config chooses the interpreter."""
        version = re.fullmatch(r"-3(\.\d+)?(-32|-64)?", "".join(command[1:2]))
        return [command[0], *command[2:]] if command[0] == "py" and version else command

    def environment(self, limits: Limits) -> dict[str, str]:
        return {
            # Makes the SDK's `run` start playing, even if it is called from an imported file.
            "ARENA_BOT": "1",
            "PYTHONSAFEPATH": "",
            # Disable breakpoint(), whose debugger would read protocol messages as commands.
            "PYTHONBREAKPOINT": "0",
            "PYTHONUNBUFFERED": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
        }

    def isolation_environment(self, names: list[str], run: tuple[str, ...]) -> dict[str, str]:
        """Return the variables that let a lone script be called random.py or json.py.

        `names` are the files and folders at the top of the entry.
        """
        code = [name for name in names if not name.endswith((".yaml", ".yml", ".txt", ".md"))]
        shadows = [n in run and n.removesuffix(".py") in sys.stdlib_module_names for n in code]
        return {"PYTHONSAFEPATH": "1"} if len(names) == 1 or shadows == [True] else {}
