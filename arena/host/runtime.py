"""Prepare this machine for bots: copy the SDK, find toolchains, and pick a sandbox."""

import os
import py_compile
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from arena.common import disk, guards
from arena.common.errors import HostError
from arena.common.guards import Gaps, Guard
from arena.common.limits import Limits
from arena.config.settings import MachineConfig
from arena.entries.languages import LANGUAGES, PYTHON, Language, Toolchain
from arena.host import capacity, guard_check, mount_checks
from arena.host.guard_check import GuardReport
from arena.host.os import raise_fd_limit, resource_limits
from arena.host.sandbox import PACKAGES, AnySandbox, Program, Sandbox, Unavailable, Unconfined
from arena.host.sandbox.visible_files import build_view, is_visible
from arena.sdk.trial_deal import COMPILED_VARIABLE
from arena.store.plan import SandboxStatus

if sys.platform == "linux":
    from arena.host.sandbox_selection import select_sandbox
else:

    def select_sandbox(*args: object) -> tuple[AnySandbox, GuardReport, str]:
        advice = "WSL 2" if sys.platform == "win32" else "a Linux virtual machine"
        raise Unavailable(f"the sandbox needs Linux. For strangers' bots, run arena in {advice}.")


_SDK_FILES = ("__init__.py", "sdk/*.py")
_SIMULATOR_FILES = ("sim/*.py", "sim/*.npz")
_SDK_RULES = tuple(f"hearts/{name}.py" for name in ("__init__", "cards", "deal*", "rules"))
COMPILED = ".arena-compiled"
"""The folder in a bot's working copy that holds what `arena.sim` has compiled for it."""


@dataclass(frozen=True)
class Runtime:
    """The sandbox and the toolchains that bots run with on this machine."""

    sandbox: AnySandbox
    toolchains: Sequence[Toolchain]
    package_index: str | None
    mounts: Sequence[Path] = ()
    gaps: Gaps = field(default_factory=dict)
    fallback_reason: str = ""
    """Why no better sandbox is in use."""
    unreadable: tuple[str, ...] = ()
    """The packages of the bots' Python that the bots' users can't read."""
    warnings: tuple[str, ...] = ()

    @property
    def unsandboxed(self) -> str:
        """The reason why there is no sandbox, or "" if there is one."""
        return self.sandbox.reason if isinstance(self.sandbox, Unconfined) else ""

    @property
    def sandbox_status(self) -> SandboxStatus:
        return SandboxStatus(str(self.sandbox), self.unsandboxed, dict(self.gaps))

    @property
    def cautions(self) -> list[str]:
        """The warnings for the user, omitting guards that `sandbox: required` does not need."""
        reason = self.unsandboxed
        relevant = guards.MEASUREMENT_GUARDS if reason else self.gaps
        missing = guards.describe_missing({g: gap for g, gap in self.gaps.items() if g in relevant})
        # Don't warn at every start about guards that this system never has.
        promised = guards.CAPACITY_GUARDS - self.sandbox.known_gaps().keys()
        shortages = (gap for guard, gap in self.gaps.items() if guard in promised)
        unconfined = reason and no_sandbox_warning(reason)
        return [*filter(None, [unconfined, missing, *shortages, *self.warnings])]

    def toolchain(self, language: Language) -> Toolchain:
        return self.toolchains[LANGUAGES.index(language)]

    def program(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """Translate a command from bot.yaml into a program for this machine."""
        environment = self.compiled_variable(folder)
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            first, *rest = language.adapt_command(words)
            words = toolchain.commands.get(first, first), *rest
            environment |= toolchain.environment | language.environment(limits)
        return Program(str(folder), tuple(words), environment)

    def compiled_variable(self, folder: Path) -> dict[str, str]:
        """Return the environment variable that tells `arena.sim` where a bot's compiled code is."""
        return {COMPILED_VARIABLE: os.path.join(self.sandbox.path_inside(str(folder)), COMPILED)}

    def build_program(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """Return a build's program, after adapting the folder to this machine's toolchains."""
        program = self.program(folder, words, limits)
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            language.adapt_sources(folder, words, toolchain)
            if not self.unsandboxed:
                program.environment.update(language.offline_environment)
        marker_files = tuple(path for each in LANGUAGES for path in each.marker_files)
        return structs.replace(program, marker_files=marker_files)


def prepare(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path] = (), limits: Limits = Limits()
) -> Runtime:
    """Set up a runtime in `folder`. No bot will see what is `hidden`, even inside a mount."""
    raise_fd_limit()
    resource_limits.prepare_inherited_settings()
    if machine.is_untrusted and (machine.python or machine.package_index):
        return _prepare_untrusted(folder, machine, hidden, limits)
    python = PYTHON.locate(machine.python)
    with disk.writing(folder):
        runtime = _probe_runtime(folder, machine, hidden, limits, python)
    problem = runtime.unsandboxed or guards.describe_missing(runtime.gaps)
    if machine.sandbox == "required" and problem:
        advice = "add --trust" if machine.offers_trust else "set `sandbox: auto` instead"
        raise HostError(
            f"The config says `sandbox: required`, but {problem[0].lower()}{problem[1:]}\n"
            f"If you trust every bot, {advice}."
        )
    return runtime


def _prepare_untrusted(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path], limits: Limits
) -> Runtime:
    """Prepare for somebody else's config, whose Python and packages run only in a sandbox."""
    python = PYTHON.inspect_files(machine.python) if machine.python else PYTHON.locate()
    with disk.writing(folder):
        runtime = _probe_runtime(folder, replace(machine, sandbox="auto"), hidden, limits, python)
    if not runtime.unsandboxed and not guards.describe_missing(runtime.gaps):
        return runtime
    runtime = prepare(folder, replace(machine, python=None, package_index=None), hidden, limits)
    warning = (
        "The config's `python` and `package_index` are passed over, since they are somebody "
        "else's and don't work in a sandbox here. To trust them, give your own copy of the config "
        "with --config."
    )
    return replace(runtime, warnings=(*runtime.warnings, warning))


def _probe_runtime(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path], limits: Limits, python: Toolchain
) -> Runtime:
    toolchains = [python if each is PYTHON else each.locate() for each in LANGUAGES]
    sdk, search_path = str(_copy_sdk(folder / "sdk")), _search_path(toolchains)
    unconfined = Unconfined(sdk, search_path, "the config says `sandbox: off`.")
    runtime = Runtime(unconfined, toolchains, machine.package_index, machine.mounts)

    def probe(sandbox: Sandbox) -> GuardReport:
        return guard_check.check_guards(sandbox, runtime.program, folder, limits)

    if machine.sandbox != "off":
        excluded, warnings = mount_checks.scan(machine.mounts)
        paths = [*(path for each in toolchains for path in each.paths), *map(str, machine.mounts)]
        view = build_view(paths, [*hidden, *excluded], search_path)
        invisible = (path for path in python.expected_folders if not is_visible(view.shown, path))
        view = view._replace(empty=tuple(invisible))
        private = (path for path in python.paths if path and not mount_checks.is_public(Path(path)))
        try:
            sandbox, report, reason = select_sandbox(folder, sdk, view, next(private, ""), probe)
        except Unavailable as error:
            runtime = replace(runtime, sandbox=Unconfined(sdk, search_path, str(error)))
        else:
            runtime = replace(runtime, sandbox=sandbox, fallback_reason=reason, warnings=warnings)
            if sandbox.needs_world_readable_files:
                unreadable = mount_checks.find_unreadable(machine.mounts, python.paths)
                runtime = replace(runtime, unreadable=unreadable)
            return _with_gaps(runtime, report, folder, limits)
    if not python.trusted:
        return runtime
    try:
        return _with_gaps(runtime, probe(runtime.sandbox), folder, limits)
    except Unavailable as error:
        raise HostError(
            capacity.find_shortage(limits)
            or f"A probe process on {python.commands['python']} failed: {error}"
        ) from None


def _with_gaps(runtime: Runtime, report: GuardReport, folder: Path, limits: Limits) -> Runtime:
    known = {guard: gap for guard, gap in runtime.sandbox.known_gaps().items() if gap}
    shortages = capacity.find_gaps(limits, report.tasks, folder, runtime.unreadable)
    gaps = {**dict.fromkeys(map(str, Guard), ""), **report.gaps, **known, **shortages}
    return replace(runtime, gaps=gaps)


def no_sandbox_warning(reason: str) -> str:
    return f"Bots run with no sandbox, and can do all that you can: {reason}"


def _search_path(toolchains: Sequence[Toolchain]) -> tuple[str, ...]:
    """Return the bots' PATH: the chosen Python, toolchains off the user's PATH, then that PATH."""
    usual = [*os.get_exec_path(), *["/usr/bin", "/bin"] * (os.name == "posix")]
    chosen = [os.path.dirname(path) for each in toolchains for path in each.commands.values()]
    off_path = [each.folder for each in toolchains if each.folder not in usual]
    return tuple(dict.fromkeys(filter(os.path.isabs, [*chosen, *off_path, *usual])))


def _copy_sdk(folder: Path) -> Path:
    """Copy the SDK for bots, since the installed copy may be next to results or other packages."""
    shutil.rmtree(folder, ignore_errors=True)
    package = Path(__file__).parents[1]
    patterns = *_SDK_FILES, *_SDK_RULES, *_SIMULATOR_FILES
    for source in (path for pattern in patterns for path in package.glob(pattern)):
        target = folder / "arena" / source.relative_to(package)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        # Few bots import the simulator, so its bytecode is not worth every command's time.
        if source.parent.name != "sim":
            py_compile.compile(str(target))
    (folder / PACKAGES).mkdir()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder
