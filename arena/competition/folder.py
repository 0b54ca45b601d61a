"""A competition's folder as its site uses it, and what must hold before the site opens."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from arena.common import guards
from arena.common.errors import HostError, InputError
from arena.common.progress import Progress
from arena.common.text import safe_name
from arena.competition import entry_store
from arena.config import loading
from arena.config.competitions import CONFIG, ENTRIES, is_competition
from arena.config.settings import Config
from arena.host import private_files, runtime
from arena.runs import conditions
from arena.runs.run_folders import find_run_folder
from arena.store.competition_database import FILE, CompetitionDatabase, furnish
from arena.store.database import is_run, stored_plan
from arena.store.folder import RESULTS, SITE, WORK


def start_anew(ladder: Path) -> str:
    return f"stop the site and move {ladder} away, so that all entries play a new ladder"


@dataclass(frozen=True)
class CompetitionFolder:
    folder: Path
    """Absolute."""
    workers: int | None = None
    cluster: str | None = None

    def config(self, with_bots: bool = False) -> Config:
        """As the file is now, but that the sandbox is required and no seed is set."""
        file = self.folder / CONFIG
        config = loading.load(file, with_bots, allow_empty=True).overridden(
            self.workers, None, None
        )
        if config.execution.machine.sandbox == "off":
            raise InputError(
                f"{file} says `sandbox: off`, and the site runs strangers' code only in a sandbox. "
                "Set `sandbox: required`."
            )
        if not config.format.can_update:
            raise InputError(
                f"A ladder can't be played as {config.format.name}. Take `format` out of {file}."
            )
        if not loading.would_enter(file, self.folder / ENTRIES / "an entrant.zip"):
            raise InputError(
                f"Uploads go into {ENTRIES}/, and {file} would not play them. Add "
                f"`- {ENTRIES}/*` to its `bots`."
            )
        if config.line_up and config.line_up.final:
            raise InputError(f"The site holds its own final. Take `final` out of {file}.")
        self._require_same_conditions(config)
        return replace(config, execution=config.execution.with_sandbox("required"), seed=None)

    @property
    def checks(self) -> Path:
        """Where uploads are tried. That is on the runs' drive, so that a build can move there."""
        return self.folder / SITE / WORK / "checks"

    @property
    def builds(self) -> Path:
        return self.checks.with_name("builds")

    def make_ready(self, progress: Progress) -> Config:
        entry_store.require_competition(self.folder, "")
        config = self.config(with_bots=True)
        self._require_no_run_elsewhere(config)
        progress.say(self._prove_sandbox(config))
        furnish(self.folder)
        with CompetitionDatabase(self.folder) as desk, desk.changing():
            # The ladder keeps its folder, whatever the competition is called later.
            desk.keep_memo("run", self._run_name(desk, config))
            begun = is_run(desk.run()) or desk.uploads("filed")
        if not begun:
            with entry_store.opened(self.folder) as drawer:
                for remark in drawer.clear_example():
                    progress.say(remark)
        return config

    def _require_no_run_elsewhere(self, config: Config) -> None:
        """Refuse to begin a second run. The site keeps its ladder in the competition's folder."""
        results = self.folder / RESULTS
        if not is_competition(self.folder) or any(map(is_run, results.glob("*"))):
            return
        if is_run(run := find_run_folder(config, self.folder)):
            raise InputError(
                f"This competition's run is in {run}. Move that folder to {results / run.name}, "
                "and the ladder goes on from it. To begin a new ladder, rename it."
            )

    def _run_name(self, desk: CompetitionDatabase, config: Config) -> str:
        return desk.memo("run") or safe_name(config.name, set())

    def _require_same_conditions(self, config: Config) -> None:
        """Uploads must not be checked under other limits than they will play under."""
        if not (self.folder / SITE / FILE).exists():
            return
        with CompetitionDatabase(self.folder) as desk:
            desk.make_current()
            run, final = self.folder / RESULTS / self._run_name(desk, config), desk.final()
        if not (plan := stored_plan(run)):
            return
        changed = conditions.changed(config, plan)
        if changed and any(map(entry_store.was_handed_in, plan.bots)):
            # The grades of a final rest on its ladder too.
            otherwise = "" if final else f", or {start_anew(run)}"
            raise InputError(
                f"Entrants have played under other conditions: {'; '.join(changed)}. Undo that in "
                f"{CONFIG}{otherwise}."
            )

    def _prove_sandbox(self, config: Config) -> str:
        execution = config.execution
        machine = replace(execution.machine, sandbox="auto")
        hidden = private_files.hidden_paths(execution, None, ())
        with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
            folder = Path(os.path.realpath(scratch))
            ready = runtime.prepare(folder, machine, hidden, execution.conditions.limits)
        if lack := ready.unsandboxed or guards.describe_missing(ready.gaps):
            raise HostError(
                f"The site runs strangers' code, so it does not start without a whole sandbox: "
                f"{lack[0].lower()}{lack[1:]}\n`arena doctor` says more."
            )
        return guards.summarize(str(ready.sandbox), ready.gaps)
