"""Turn entries into bot versions, with fixed files, hashes and package versions."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import join_words, safe_name
from arena.config import entry_loading
from arena.entries import contents, python_imports, requirements, sources
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry, name_problem
from arena.entries.languages import PYTHON
from arena.host.check_steps import ONE_DEAL
from arena.host.packages.installer import NotInstalled, Unreachable
from arena.host.packages.package_cache import Pins
from arena.host.workspace import Workspace
from arena.store.plan import BotVersion, SkippedEntry
from arena.store.run_folder import BOTS

_InstallResult = tuple[Pins, list[str], bool]
"""The installed versions, the unmet requirements, and whether this machine is at fault."""
_NUMBA = "numba>=0.68"
_PIP_FLAGS = r"( (-q|--quiet|--user|-U|--upgrade|--no-cache-dir|(-t|--target|--retries) \S+))*"
_PIP_INSTALL = re.compile(rf"(\w+ -m )?pip3? install{_PIP_FLAGS} -r requirements\.txt{_PIP_FLAGS}")


def admit(workspace: Workspace, entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
    """Copy the entries into the workspace and install their packages. Callers test the bots."""
    copies = workspace.folder / BOTS
    copied = [inspect_entry(entry, workspace.private, workspace.taken, copies) for entry in entries]
    fresh = [
        bot
        for entry, bot in zip(entries, copied, strict=True)
        if isinstance(bot, BotVersion)
        and not entry.reused_version
        and (not entry.builtin or _needs_numba(workspace, bot, ()))
    ]
    install = cache(partial(_install_packages, workspace))
    installed = {bot.folder: _with_packages(workspace, bot, install) for bot in fresh}
    if any(bot.packages for bot in installed.values()):
        # The index works, so retry the bots blamed on it: their lists may only be misspelt.
        install.cache_clear()
        retried = [bot for bot in fresh if installed[bot.folder].index_failed]
        installed |= {bot.folder: _with_packages(workspace, bot, install) for bot in retried}
    to_test = [bot for bot in installed.values() if bot.packages or bot.index_failed]
    failures = _find_failures(workspace, to_test)
    # Retest failing bots without their packages, in case a stale requirements list is the cause.
    suspects = [bot for bot in fresh if bot.folder in failures and installed[bot.folder].packages]
    broken_anyway = _find_failures(workspace, suspects)
    outcomes: dict[str, BotVersion | SkippedEntry] = {**installed}
    for bot in suspects:
        if bot.folder not in broken_anyway:
            unmet = "It fails with the packages that it lists, so it plays without them."
            outcomes[bot.folder] = replace(bot, unmet=(unmet,))
    # If the index is down, skip bots with missing imports, so that they don't forfeit in play.
    # Scan the source, since a test deal misses late imports and those with a weaker fallback.
    for bot in (each for each in installed.values() if each.index_failed):
        modules = python_imports.find_third_party(copies / bot.folder, bot.run)
        if names := workspace.packages.find_missing(modules):
            reason = f"it imports {join_words(names, 4)}. {' '.join(bot.unmet)}"
            outcomes[bot.folder] = bot.as_skipped(reason, machine_fault=True)
    for folder, failure in failures.items():
        if failure.machine_fault and installed[folder].index_failed:
            outcomes[folder] = replace(failure, name=installed[folder].name)
    return [outcomes.get(b.folder, b) if isinstance(b, BotVersion) else b for b in copied]


def inspect_entry(
    entry: Entry, private: Collection[Path], taken: set[str], copies: Path | None = None
) -> BotVersion | SkippedEntry:
    """Read and hash an entry, and give it a folder name that is not yet `taken`.

    Write nothing, unless the folder for `copies` is given. Raise InputError if the entry is gone,
    as when its drive is disconnected: that is no fault of the bot, and must not be stored as one.
    """
    stem = entry.name if entry.version == 1 else f"{entry.name[:40]}.v{entry.version}"
    name, digest = safe_name(stem, taken), ""
    try:
        with ExitStack() as stack:
            if entry.reused_version:
                bot = entry.reused_version
                members = sources.list_checked(entry.source, stack, private)
            else:
                opened = entry_loading.open_entry(entry.source, private)
                members, manifest = stack.enter_context(opened)
                run, build, remarks = manifest.run, manifest.build, manifest.remarks
                bot = BotVersion(entry.name, name, digest, run, build, remarks=remarks)
            if copies:
                contents.write(members, copies / name)
                # Hash the copy, since the source may change meanwhile.
                members = contents.list_folder(copies / name)
            digest = contents.digest(contents.hash_files(members))
        if problem := name_problem(entry.name):
            raise BrokenEntry(problem)
    except BrokenEntry as error:
        if not os.path.lexists(entry.source):
            raise InputError(
                f"{entry.source} was moved or deleted before arena could read it. Put it back if "
                "it should play, then run the same command again."
            ) from None
        digest = digest or sources.digest(entry.source, private)
        reason = entry.problem or error.message
        return SkippedEntry(
            entry.name, digest, reason, "", False, entry.author, entry.hand_in, entry.options
        )
    return replace(
        bot,
        folder=name,
        hash=digest,
        options=entry.options,
        builtin=entry.builtin,
        ranked=entry.ranked,
        is_house=entry.is_house,
        baseline=entry.baseline,
        author=entry.author,
        hand_in=entry.hand_in,
    )


def _with_packages(
    workspace: Workspace, bot: BotVersion, install: Callable[[tuple[str, ...]], _InstallResult]
) -> BotVersion:
    """Install the bot's packages. A failure is only recorded: the bot may play without them."""
    version = workspace.runtime.toolchain(PYTHON).version
    listed = requirements.read_requirements(workspace.folder / BOTS / bot.folder, bot.run, version)
    lines = listed.lines + (_NUMBA,) * _needs_numba(workspace, bot, listed.lines)
    pins, unmet, machine_fault = install(lines) if lines else ({}, [], False)
    bot = replace(bot, packages=tuple(pins), wheel_digests=tuple(pins.values()))
    bot = replace(bot, unmet=(*listed.unmet, *unmet), index_failed=machine_fault)
    if pins and _PIP_INSTALL.fullmatch(" ".join(bot.build)):
        remark = "Its build only runs pip, which has no network, so arena installs the packages."
        return replace(bot, build=(), remarks=(*bot.remarks, remark))
    return bot


def _needs_numba(workspace: Workspace, bot: BotVersion, lines: Sequence[str]) -> bool:
    """Return whether a bot uses `arena.sim`, and can't count on the Numba of the bots' Python.

    That may have none, and a NumPy that comes with the bot's own packages may not suit it.
    """
    members = contents.list_folder(workspace.folder / BOTS / bot.folder)
    return python_imports.uses_simulator(members, bot.run) and bool(
        lines or workspace.packages.find_missing(["numba"])
    )


def _install_packages(workspace: Workspace, lines: tuple[str, ...]) -> _InstallResult:
    try:
        pins, unmet = workspace.packages.resolve(lines)
        workspace.packages.install(pins)
    except NotInstalled as error:
        return {}, [f"Its packages are not installed: {error}"], isinstance(error, Unreachable)
    return pins, unmet, False


def _find_failures(workspace: Workspace, bots: Sequence[BotVersion]) -> dict[str, SkippedEntry]:
    """Play a deal with each bot. Return the failures by folder, since names may not be unique."""
    return workspace.remove_broken([replace(bot, name=bot.folder) for bot in bots], ONE_DEAL)
