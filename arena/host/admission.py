"""Freezes entries as contestants: their files, their hashes and the versions of their packages."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from arena.common.text import listing, safe_name
from arena.config import manifests
from arena.entries import contents, imports, requirements, sources
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry, name_problem
from arena.entries.languages import PYTHON
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.player import StandIn
from arena.hearts.referee import play_game
from arena.host.packages.installer import NotInstalled, Unreachable
from arena.host.packages.package_cache import Pins
from arena.host.player import ProcessPlayer
from arena.host.workspace import Workspace
from arena.store.folder import BOTS
from arena.store.plan import BotVersion, SkippedEntry

_Supply = tuple[Pins, list[str], bool]
"""The versions that are installed, what is not, and whether that is this machine's failure."""
_PIP_FLAGS = r"( (-q|--quiet|--user|-U|--upgrade|--no-cache-dir|(-t|--target|--retries) \S+))*"
_PIP_INSTALL = re.compile(rf"(\w+ -m )?pip3? install{_PIP_FLAGS} -r requirements\.txt{_PIP_FLAGS}")


def admit(workspace: Workspace, entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
    """Copies them into the workspace and installs their packages. They are yet to be tried."""
    copies = workspace.folder / BOTS
    copied = [examine(entry, workspace.private, workspace.taken, copies) for entry in entries]
    plain = [
        bot
        for entry, bot in zip(entries, copied, strict=True)
        if isinstance(bot, BotVersion) and not (entry.builtin or entry.earlier)
    ]
    supply = cache(partial(_supply, workspace))
    supplied = {bot.folder: _with_packages(workspace, bot, supply) for bot in plain}
    if any(bot.packages for bot in supplied.values()):
        # The index works, so a list that it had nothing for may only be misspelt.
        supply.cache_clear()
        retried = [bot for bot in plain if supplied[bot.folder].index_failed]
        supplied |= {bot.folder: _with_packages(workspace, bot, supply) for bot in retried}
    doubtful = [bot for bot in supplied.values() if bot.packages or bot.index_failed]
    failures = _failures(workspace, doubtful)
    # A bot that plays on the Python's own packages must not be lost to a stale list of others.
    suspects = [bot for bot in plain if bot.folder in failures and supplied[bot.folder].packages]
    hopeless = _failures(workspace, suspects)
    outcomes: dict[str, BotVersion | SkippedEntry] = {**supplied}
    for bot in suspects:
        if bot.folder not in hopeless:
            unmet = "It fails with the packages that it lists, so it plays without them."
            outcomes[bot.folder] = replace(bot, unmet=(unmet,))
    # One that needs a package only once it plays must not forfeit because the index is down.
    for bot in supplied.values():
        if bot.index_failed and (names := _lacking(workspace, bot)):
            reason = f"it imports {listing(names, 4)}. {' '.join(bot.unmet)}"
            outcomes[bot.folder] = bot.skipped(reason, hosts=True)
    for folder, failure in failures.items():
        if failure.hosts and supplied[folder].index_failed:
            outcomes[folder] = replace(failure, name=supplied[folder].name)
    return [outcomes.get(b.folder, b) if isinstance(b, BotVersion) else b for b in copied]


def examine(
    entry: Entry, private: Collection[Path], taken: set[str], copies: Path | None = None
) -> BotVersion | SkippedEntry:
    """Reads and hashes an entry, and gives it a folder's name that is not yet `taken`.

    It writes nothing, unless it is given the folder for `copies`.
    """
    stem = entry.name if entry.version == 1 else f"{entry.name[:40]}.v{entry.version}"
    name, digest = safe_name(stem, taken), ""
    try:
        with ExitStack() as held:
            if entry.earlier:
                members, bot = sources.whole(entry.source, held, private), entry.earlier
            else:
                members, manifest = held.enter_context(manifests.opened(entry.source, private))
                run, build, remarks = manifest.run, manifest.build, manifest.remarks
                bot = BotVersion(entry.name, name, digest, run, build, remarks=remarks)
            if copies:
                contents.write(members, copies / name)
                # What counts is the copy, whatever happens to the source meanwhile.
                members = contents.everything_in(copies / name)
            digest = contents.digest(contents.marks(members))
        if problem := name_problem(entry.name):
            raise BrokenEntry(problem)
    except BrokenEntry as error:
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
    workspace: Workspace,
    bot: BotVersion,
    supply: Callable[[tuple[str, ...]], _Supply],
) -> BotVersion:
    """What can't be installed is only noted, since the bot may well play without it."""
    version = workspace.runtime.toolchain(PYTHON).version
    wanted = requirements.of(workspace.folder / BOTS / bot.folder, bot.run, version)
    pins, unmet, hosts = supply(wanted.lines) if wanted.lines else ({}, [], False)
    bot = replace(bot, packages=tuple(pins), wheel_digests=tuple(pins.values()))
    bot = replace(bot, unmet=(*wanted.unmet, *unmet), index_failed=hosts)
    if pins and _PIP_INSTALL.fullmatch(" ".join(bot.build)):
        remark = "Its build only runs pip, which has no network, so arena installs the packages."
        return replace(bot, build=(), remarks=(*bot.remarks, remark))
    return bot


def _lacking(workspace: Workspace, bot: BotVersion) -> list[str]:
    """Returns the modules that the bot imports, and that Python lacks without its packages.

    A trial deal can't show them all: the import may come later, or have a weaker fallback.
    """
    modules = imports.third_party(workspace.folder / BOTS / bot.folder, bot.run)
    return workspace.depot.not_in_python(modules)


def _supply(workspace: Workspace, lines: tuple[str, ...]) -> _Supply:
    try:
        pins, unmet = workspace.depot.resolve(lines)
        workspace.depot.stock(pins)
    except NotInstalled as error:
        return {}, [f"Its packages are not installed: {error}"], isinstance(error, Unreachable)
    return pins, unmet, False


def _failures(workspace: Workspace, bots: Sequence[BotVersion]) -> dict[str, SkippedEntry]:
    """In one deal. By folder, since two bots that are checked may have one name."""

    def one_deal(player: ProcessPlayer) -> None:
        game = Game(workspace.rules._replace(max_deals=1), partial(shuffle.hands, "admission", 0))
        for fault in play_game(game, [player, StandIn(), StandIn(), StandIn()], [0] * 4).faults:
            raise fault.again()

    return workspace.weed_out([replace(bot, name=bot.folder) for bot in bots], one_deal)
