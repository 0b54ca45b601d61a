"""Gets this machine ready for bots: the SDK's copy, the languages, and a sandbox that works."""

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
from arena.host import capacity, guard_check, mounts
from arena.host.guard_check import Proof
from arena.host.os import claim_descriptors, resource_limits
from arena.host.sandbox import PACKAGES, AnySandbox, Program, Sandbox, Unavailable, Unconfined
from arena.host.sandbox.visible_files import shows, view_of
from arena.store.plan import SandboxStatus

if sys.platform == "linux":
    from arena.host.sandbox_selection import choose
else:

    def choose(*wishes: object) -> tuple[AnySandbox, Proof, str]:
        way = "WSL 2" if sys.platform == "win32" else "a Linux virtual machine"
        raise Unavailable(f"the sandbox needs Linux. For strangers' bots, run arena in {way}.")


_SDK_FILES = (
    "__init__.py",
    "hearts/__init__.py",
    "hearts/cards.py",
    "hearts/deal.py",
    "hearts/rules.py",
    "sdk/*.py",
)


@dataclass(frozen=True)
class Runtime:
    sandbox: AnySandbox
    toolchains: Sequence[Toolchain]
    package_index: str | None
    gaps: Gaps = field(default_factory=dict)
    passed_over: str = ""
    """Why it has no better sandbox."""
    closed: tuple[str, ...] = ()
    """The packages of the bots' Python that their users can't read."""
    warnings: tuple[str, ...] = ()

    @property
    def unsandboxed(self) -> str:
        """Why there is no sandbox, if there is none."""
        return self.sandbox.reason if isinstance(self.sandbox, Unconfined) else ""

    @property
    def protection(self) -> SandboxStatus:
        return SandboxStatus(str(self.sandbox), self.unsandboxed, dict(self.gaps))

    @property
    def cautions(self) -> list[str]:
        """What the user must be told. Guards that `required` does without are only listed."""
        bare = self.unsandboxed
        gaps = {
            guard: gap for guard, gap in self.gaps.items() if guard in guards.METERS or not bare
        }
        # Of what a system never gives, nobody needs to hear at every start.
        due = guards.PROMISES - self.sandbox.known_gaps().keys()
        owed = (gap for guard, gap in self.gaps.items() if guard in due)
        return [
            *filter(None, [bare and no_sandbox(bare), guards.missing(gaps), *owed, *self.warnings])
        ]

    def toolchain(self, language: Language) -> Toolchain:
        return self.toolchains[LANGUAGES.index(language)]

    def program(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """What a bot.yaml's command means on this machine."""
        environment: dict[str, str] = {}
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            first, *rest = language.respelt(words)
            words = toolchain.commands.get(first, first), *rest
            environment |= toolchain.environment | language.environment(limits)
        return Program(str(folder), tuple(words), environment)

    def builder(self, folder: Path, words: Sequence[str], limits: Limits) -> Program:
        """A build's program. The folder is first fitted to this machine's toolchains."""
        program = self.program(folder, words, limits)
        for language, toolchain in zip(LANGUAGES, self.toolchains, strict=True):
            language.adapt(folder, words, toolchain)
            if not self.unsandboxed:
                program.environment.update(language.offline)
        return structs.replace(program, marks=tuple(m for each in LANGUAGES for m in each.marks))


def prepare(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path] = (), limits: Limits = Limits()
) -> Runtime:
    """Keeps its files in `folder`. No bot will see what is `hidden`, even inside a mount."""
    claim_descriptors()
    resource_limits.claim_room()
    if machine.borrowed and (machine.python or machine.package_index):
        return _for_a_stranger(folder, machine, hidden, limits)
    python = PYTHON.locate(machine.python)
    with disk.writing(folder):
        ready = _tried(folder, machine, hidden, limits, python)
    if machine.sandbox == "required" and (lack := ready.unsandboxed or guards.missing(ready.gaps)):
        way = "add --trust" if machine.offers_trust else "set `sandbox: auto` instead"
        raise HostError(
            f"The config says `sandbox: required`, but {lack[0].lower()}{lack[1:]}\n"
            f"If you trust every bot, {way}."
        )
    return ready


def _for_a_stranger(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path], limits: Limits
) -> Runtime:
    """Somebody else's Python and packages run in a sandbox, or not at all."""
    python = PYTHON.unasked(machine.python) if machine.python else PYTHON.locate(None)
    with disk.writing(folder):
        ready = _tried(folder, replace(machine, sandbox="auto"), hidden, limits, python)
    if not ready.unsandboxed and not guards.missing(ready.gaps):
        return ready
    ready = prepare(folder, replace(machine, python=None, package_index=None), hidden, limits)
    warning = (
        "The config's `python` and `package_index` are passed over, since they are somebody "
        "else's and don't work in a sandbox here. To trust them, give your own copy of the config "
        "with --config."
    )
    return replace(ready, warnings=(*ready.warnings, warning))


def _tried(
    folder: Path, machine: MachineConfig, hidden: Iterable[Path], limits: Limits, python: Toolchain
) -> Runtime:
    toolchains = [python if each is PYTHON else each.locate(None) for each in LANGUAGES]
    sdk, search_path = str(_copy_sdk(folder / "sdk")), _search_path(toolchains)
    plain = Unconfined(sdk, search_path, "the config says `sandbox: off`.")
    ready = Runtime(plain, toolchains, machine.package_index)

    def prove(sandbox: Sandbox) -> Proof:
        return guard_check.prove(sandbox, ready.program, folder, limits)

    if machine.sandbox != "off":
        barred, warnings = mounts.survey(machine.mounts)
        paths = [*(path for each in toolchains for path in each.paths), *map(str, machine.mounts)]
        view = view_of(paths, [*hidden, *barred], search_path)
        unseen = (path for path in python.expected if not shows(view.shown, path))
        view = view._replace(empty=tuple(unseen))
        shut = next((path for path in python.paths if path and not mounts.is_open(Path(path))), "")
        try:
            sandbox, shown, passed_over = choose(folder, sdk, view, shut, prove)
        except Unavailable as error:
            ready = replace(ready, sandbox=Unconfined(sdk, search_path, str(error)))
        else:
            closed = mounts.closed(machine.mounts, python.paths) if sandbox.reads_as_other else ()
            ready = replace(
                ready, sandbox=sandbox, passed_over=passed_over, closed=closed, warnings=warnings
            )
            return _with_gaps(ready, shown, folder, limits)
    if not python.trusted:
        return ready
    try:
        return _with_gaps(ready, prove(ready.sandbox), folder, limits)
    except Unavailable as error:
        raise HostError(
            capacity.lack_of_room(limits)
            or f"A trial process on {python.commands['python']} failed: {error}"
        ) from None


def _with_gaps(ready: Runtime, shown: Proof, folder: Path, limits: Limits) -> Runtime:
    known = {guard: gap for guard, gap in ready.sandbox.known_gaps().items() if gap}
    owed = capacity.gaps(limits, shown.tasks, folder, ready.closed)
    gaps = {**dict.fromkeys(map(str, Guard), ""), **shown.gaps, **known, **owed}
    return replace(ready, gaps=gaps)


def no_sandbox(reason: str) -> str:
    return f"Bots run with no sandbox, and can do all that you can: {reason}"


def _search_path(toolchains: Sequence[Toolchain]) -> tuple[str, ...]:
    """The user's own, after the chosen Python and the toolchains that lie off it."""
    usual = [*os.get_exec_path(), *["/usr/bin", "/bin"] * (os.name == "posix")]
    chosen = [os.path.dirname(path) for each in toolchains for path in each.commands.values()]
    apart = [each.folder for each in toolchains if each.folder not in usual]
    return tuple(dict.fromkeys(filter(os.path.isabs, [*chosen, *apart, *usual])))


def _copy_sdk(folder: Path) -> Path:
    """A copy, because the package's own surroundings may hold results or other packages."""
    shutil.rmtree(folder, ignore_errors=True)
    package = Path(__file__).parents[1]
    for source in (path for pattern in _SDK_FILES for path in package.glob(pattern)):
        target = folder / "arena" / source.relative_to(package)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        py_compile.compile(str(target))
    (folder / PACKAGES).mkdir()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder
