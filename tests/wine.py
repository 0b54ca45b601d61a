"""Sets up Windows Python under Wine, with arena's wheel in a virtual environment."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from helpers import ROOT, arena_frames, write
from uv import find_uv_bin

NEEDS = ("wine", "wineserver", "setarch", "micromamba", "x86_64-w64-mingw32-ld")
# From 3.12 on, shutil makes a call that Wine 8 lacks.
_PYTHON = "3.11"
_FOR_TESTS = ("choix", "hypothesis", "pytest")
# Programs in Rust and Go want this library for random bytes. Wine 8 has them under an older name.
_MISSING_LIBRARY = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# conftest.py sets this to keep tests off the real package index, which the set-up needs.
_NO_INDEX = "UV_DEFAULT_INDEX"


def call(*args, **options):
    environment = {key: value for key, value in os.environ.items() if key != _NO_INDEX}
    result = subprocess.run(
        [*map(str, args)], capture_output=True, text=True, env=environment, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr


def to_windows_path(path):
    """Return the Windows form of a path on this machine."""
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


def _launcher():
    """Return the command that starts Wine, with fixed addresses unless a container forbids that.

    Debian's Wine has no preloader, so a heap at a random address sometimes lies on a page that
    Windows needs, and the process then exits at once with no message.
    """
    fixed = "setarch", "--addr-no-randomize"
    refused = subprocess.run([*fixed, "true"], capture_output=True).returncode
    return ("wine",) if refused else (*fixed, "wine")


class Windows:
    def __init__(self, folder):
        self.folder = folder
        self.wine = _launcher()
        # Many a user's folder has a space and an accent in its name.
        self.venv = folder / "Zoë Ng" / ".venv"
        self.python = self.venv / "Scripts/python.exe"
        self.path = []
        dropped_prefixes = (
            "WINE",
            "PYTHON",
            "UV_",
            "PIP_",
            "XDG_",
            "TMP",
            "GO",
            "DOTNET",
            "JAVA",
            "DISPLAY",
        )
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(dropped_prefixes)
        } | {
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mshtml=;winedbg.exe=d;ucrtbase=n,b",
            "LC_ALL": "C.UTF-8",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        }

    def boot(self):
        """Start Wine's services separately, since they would keep a command's pipes open."""
        (self.folder / "prefix").mkdir()
        self._run_quietly("wineserver", "-p3600")
        self._run_quietly(*self.wine, "wineboot", "-i", WINEDLLOVERRIDES="mscoree,mshtml=")
        version = r"HKCU\Software\Wine", "/v", "Version", "/d", "win10"
        self._run_quietly(*self.wine, "reg", "add", *version)
        library = self.folder / "prefix/drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            exports = write(self.folder / "exports.def", _MISSING_LIBRARY)
            call("x86_64-w64-mingw32-ld", "--dll", "-e", "0", "-o", library, exports)

    def shut_down(self):
        """End the processes of this Wine prefix, and no others."""
        self._run_quietly("wineserver", "-k")
        self._run_quietly("wineserver", "-w")

    def fetch(self, package):
        """Install a package's Windows build from conda-forge, and return its folder."""
        folder = self.folder / "programs" / package.partition("=")[0]
        if not folder.exists():
            flags = "-y", "-q", "--platform", "win-64", "--override-channels", "-c", "conda-forge"
            call("micromamba", "create", *flags, "-p", folder, package)
        return folder

    def install(self):
        base = self.fetch(f"python={_PYTHON}")
        self.path += [self.venv / "Scripts", base, base / "Library/bin"]
        self.run(base / "python.exe", "-m", "venv", to_windows_path(self.venv))
        uv, wheels = find_uv_bin(), self.folder / "wheels"
        call(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", wheels, ROOT)
        call(
            uv, "pip", "install", "--python", sys.executable, "--python-platform", "windows",
            "--python-version", _PYTHON, "--only-binary", ":all:", "--compile-bytecode",
            "--target", self.venv / "Lib/site-packages", "-r", ROOT / "pyproject.toml",
            "--extra", "env", *_FOR_TESTS,
        )  # fmt: skip
        (wheel,) = wheels.glob("*.whl")
        self.run(self.python, "-m", "pip", "install", "--no-index", to_windows_path(wheel))

    def run(self, *args, code=0, typed="", path=(), cwd=None, **environment):
        """Run a command and return its output.

        It uses pipes, since Wine's Python accepts no file as a stream.
        """
        folders = ";".join(map(to_windows_path, [*path, *self.path]))
        result = subprocess.run(
            [*self.wine, *map(str, args)],
            input=typed.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self.environment | {"WINEPATH": folders} | environment,
            cwd=cwd,
            timeout=2400,
        )
        output = result.stdout.decode("cp1252", "replace").replace("\r\n", "\n")
        assert result.returncode == code, output
        return output

    def arena(self, *args, **options):
        output = self.run(self.venv / "Scripts/arena.exe", *args, **options)
        assert not arena_frames(output.replace("\\", "/")), output
        return output

    def _run_quietly(self, *args, **environment):
        null_streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        subprocess.run(args, env=self.environment | environment, timeout=300, **null_streams)


@contextmanager
def windows():
    with tempfile.TemporaryDirectory(prefix="arena-wine-") as folder:
        machine = Windows(Path(folder))
        try:
            machine.boot()
            machine.install()
            yield machine
        finally:
            machine.shut_down()
