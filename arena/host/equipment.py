"""Gets this machine ready for bots: the SDK's copy, the languages, and a sandbox that works."""

import os
import py_compile
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.config.settings import Machine
from arena.entries.languages import LANGUAGES, PYTHON, Language, Toolchain
from arena.errors import HostError
from arena.host.os import claim_descriptors
from arena.host.sandbox import (
    PACKAGES,
    AnySandbox,
    Program,
    Sandbox,
    Unavailable,
    Unconfined,
    bubblewrap,
)
from arena.limits import Limits
from arena.text import one_line

_SDK_FILES = (
    "__init__.py",
    "sdk.py",
    "debugger.py",
    "hearts/__init__.py",
    "hearts/cards.py",
    "hearts/deal.py",
    "hearts/rules.py",
)


@dataclass(frozen=True)
class Equipment:
    sandbox: AnySandbox
    toolchains: Sequence[Toolchain]
    package_index: str | None

    @property
    def unsandboxed(self) -> str:
        """Why there is no sandbox, if there is none."""
        return self.sandbox.reason if isinstance(self.sandbox, Unconfined) else ""

    def toolchain(self, language: Language) -> Toolchain:
        return self.toolchains[LANGUAGES.index(language)]

    def program(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """What a bot.yaml's command means on this machine."""
        first = words[0]
        environment: dict[str, str] = {}
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            first = toolchain.commands.get(first, first)
            environment |= toolchain.environment | language.environment(limits)
        return Program(str(folder), (first, *words[1:]), environment)

    def builder(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """A build's program. The folder is first fitted to this machine's toolchains."""
        program = self.program(folder, words, limits)
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            language.adapt(folder, words, toolchain)
            if not self.unsandboxed:
                program.environment.update(language.offline)
        return program


def prepare(folder: Path, machine: Machine, hidden: Iterable[Path] = ()) -> Equipment:
    """Keeps its files in `folder`. No bot will see what is `hidden`, even inside a mount."""
    claim_descriptors()
    toolchains = [each.locate(machine.python if each is PYTHON else None) for each in LANGUAGES]
    sdk = _copy_sdk(folder / "sdk")
    search_path = _search_path(toolchains)
    plain = Unconfined(str(sdk), search_path, "the config says `sandbox: off`.")
    equipped = partial(Equipment, toolchains=toolchains, package_index=machine.package_index)
    if machine.sandbox == "off":
        return equipped(plain)

    probe = equipped(plain).program(sdk, ["python", "-c", "import arena"], Limits())
    runtimes = [path for each in toolchains for path in each.paths]
    try:
        sandbox = bubblewrap.working(
            folder, plain, runtimes, machine.mounts, hidden, partial(_complaint, probe)
        )
    except Unavailable as error:
        if machine.sandbox == "required":
            raise HostError(
                f"The config says `sandbox: required`, but {error}\n"
                "If you trust every bot, set `sandbox: auto` instead."
            ) from None
        return equipped(Unconfined(plain.sdk, search_path, str(error)))
    return equipped(sandbox)


def no_sandbox(reason: str) -> str:
    return f"Bots run with no sandbox, and can do all that you can: {reason}"


def _search_path(toolchains: Sequence[Toolchain]) -> tuple[str, ...]:
    """The user's own, after the chosen Python and the toolchains that lie off it."""
    usual = [*os.get_exec_path(), "/usr/bin", "/bin"]
    chosen = [os.path.dirname(path) for each in toolchains for path in each.commands.values()]
    apart = [each.folder for each in toolchains if each.folder not in usual]
    return tuple(dict.fromkeys(filter(os.path.isabs, [*chosen, *apart, *usual])))


def _copy_sdk(folder: Path) -> Path:
    """A copy, because the package's own surroundings may hold results or other packages."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in _SDK_FILES:
        target = folder / "arena" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(__file__).parents[1] / name, target)
        py_compile.compile(str(target))
    (folder / PACKAGES).mkdir()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder


def _complaint(probe: Program, sandbox: Sandbox) -> str:
    """What goes wrong when Python starts in this sandbox; nothing if it works."""
    launch = sandbox.launch(probe, Limits())
    try:
        result = subprocess.run(
            launch.argv, env=launch.environment, input=b"", capture_output=True, timeout=60,
            check=False,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return "no answer in 60 s"
    said = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return one_line(said or f"exit code {result.returncode}") if result.returncode else ""
