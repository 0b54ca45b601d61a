"""Start bots to ask them about the positions, and cache their choices in the grading run."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from arena.common import disk, fingerprint
from arena.common.progress import Progress
from arena.competition.grading.similarity.positions import Choices, Positions
from arena.config.lineup import builtin_entry
from arena.devtools.temp_workspace import open_temp_workspace
from arena.host import entry_installation
from arena.host.parallel import WaitCallback, run_in_parallel
from arena.host.process import ProcessManager
from arena.host.workspace import Workspace
from arena.runs import planning
from arena.runs.run_request import RunRequest
from arena.store import run_folder
from arena.store.plan import BotVersion, Plan


class _Silent(Progress):
    """A Progress without the warnings about this machine, which the run has given already."""

    def warn(self, text: str) -> None:
        pass


class Asker:
    """Gets each bot's choices in the positions, from the cache or else from its process."""

    def __init__(self, request: RunRequest, positions: Positions) -> None:
        self._folder, self._execution = request.folder, request.config.execution
        self._positions = positions

    def ask_run(self, plan: Plan) -> dict[str, Choices]:
        """Return the choices of the run's bots that are not built in, by name."""
        folder, replaced = self._folder, {each.name for each in plan.rejected}
        bots = [plan.bots[index] for index in plan.active]
        bots = [bot for bot in bots if not (bot.builtin or bot.name in replaced)]
        if new := [bot for bot in bots if not self._read(bot)]:
            with run_folder.claim(folder, fresh=False):
                workspace = Workspace.create(
                    self._execution, folder, folder, plan.sources, _Silent()
                )
                self._ask(workspace, new)
        return {bot.name: choices for bot in bots if (choices := self._read(bot))}

    def ask_built_ins(self, names: Iterable[str]) -> dict[str, Choices]:
        entries = [*map(builtin_entry, names)]
        bots, _ = planning.split([entry_installation.inspect_entry(e, (), set()) for e in entries])
        if new := [builtin_entry(bot.name) for bot in bots if not self._read(bot)]:
            with open_temp_workspace(self._execution, new, _Silent()) as workspace:
                copies, _ = planning.split(entry_installation.admit(workspace, new))
                # The slowest is listed last, and should start first.
                self._ask(workspace, copies[::-1])
        return {bot.name: choices for bot in bots if (choices := self._read(bot))}

    def _ask(self, workspace: Workspace, bots: Sequence[BotVersion]) -> None:
        """Ask these bots, except any that can't be installed, and store their choices."""
        absent = [bot for bot in bots if not workspace.is_installed(bot)]
        failed = {each.name for each in workspace.install_and_test(absent)}

        def ask_bot(bot: BotVersion, manager: ProcessManager, on_wait: WaitCallback) -> None:
            player = workspace.player(workspace.program(bot), manager, on_wait)
            choices = self._positions.ask(player)
            player.kill()
            disk.write(self._path(bot), msgspec.json.encode(choices))

        run_in_parallel(ask_bot, [bot for bot in bots if bot.name not in failed], workspace.workers)

    def _read(self, bot: BotVersion) -> Choices | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            choices = msgspec.json.decode(self._path(bot).read_bytes(), type=Choices)
            return choices if len(choices) == len(self._positions.views) else None
        return None

    def _path(self, bot: BotVersion) -> Path:
        source = fingerprint.hash_source("sdk", "hearts", "competition/grading/similarity")
        key = bot.hash, bot.options, bot.packages, self._positions.digest, source
        name = hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
        return self._folder / run_folder.WORK / "choices" / f"{name}.json"
