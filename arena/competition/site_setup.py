"""Load a competition's folder for its site, and check the requirements for starting the site."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from arena.common import guards
from arena.common.errors import HostError, InputError
from arena.common.progress import Progress
from arena.common.text import safe_name
from arena.competition import sync
from arena.competition.entry_folder import EntryFolder
from arena.config import loading
from arena.config.competitions import (
    CONFIG,
    ENTRIES,
    is_competition,
    require_competition,
    was_handed_in,
)
from arena.config.settings import Config
from arena.host import private_files, runtime
from arena.runs.folder_selection import find_run_folder
from arena.store.competition_database import FILE, CompetitionDatabase, create_database
from arena.store.run_database import is_run, stored_plan
from arena.store.run_folder import RESULTS, SITE, WORK


def new_ladder_hint(ladder: Path) -> str:
    return f"stop the site and move {ladder} away, so that all entries play a new ladder"


@dataclass(frozen=True)
class CompetitionFolder:
    folder: Path
    """The absolute path."""
    workers: int | None = None
    cluster: str | None = None

    def config(self, with_bots: bool = False) -> Config:
        """Load the config as it is now, but with the sandbox required and no seed."""
        file = self.folder / CONFIG
        config = loading.load(file, with_bots, allow_empty=True)
        config = config.with_overrides(self.workers, None, None)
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
        """The folder where uploads are checked."""
        return self.folder / SITE / WORK / "checks"

    def prepare(self, progress: Progress) -> Config:
        """Check the config and the sandbox, create the database, and return the config."""
        require_competition(self.folder)
        config = self.config(with_bots=True)
        self._require_no_run_elsewhere(config)
        progress.say(self._require_full_sandbox(config))
        create_database(self.folder)
        with CompetitionDatabase(self.folder) as db, db.transaction():
            # The ladder keeps its folder, whatever the competition is called later.
            db.set_value("run", self._run_name(db, config))
            has_begun = is_run(db.run_folder()) or db.uploads("filed")
        # Leave a missing `entries/` to the ladder, which waits for it to be put back.
        if not has_begun or (self.folder / ENTRIES).is_dir():
            with sync.open_roster(self.folder):
                for remark in () if has_begun else EntryFolder(self.folder).clear_example():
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

    def _run_name(self, db: CompetitionDatabase, config: Config) -> str:
        return db.get_value("run") or safe_name(config.name, set())

    def _require_same_conditions(self, config: Config) -> None:
        """Refuse a config whose conditions differ from those that entrants have played under."""
        if not (self.folder / SITE / FILE).exists():
            return
        with CompetitionDatabase(self.folder) as db:
            db.ensure_schema()
            run, final = self.folder / RESULTS / self._run_name(db, config), db.final()
        if not (plan := stored_plan(run)):
            return
        changed = config.describe_changes(plan)
        if changed and any(map(was_handed_in, plan.bots)):
            # Don't suggest a new ladder once there is a final, whose results depend on the ladder.
            alternative = "" if final else f", or {new_ladder_hint(run)}"
            raise InputError(
                f"Entrants have played under other conditions: {'; '.join(changed)}. Undo that in "
                f"{CONFIG}{alternative}."
            )

    def _require_full_sandbox(self, config: Config) -> str:
        """Raise HostError if any sandbox protection is missing. Return a summary of the sandbox."""
        execution = config.execution
        machine = replace(execution.machine, sandbox="auto")
        hidden = private_files.hidden_paths(execution, None, ())
        with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
            folder = Path(os.path.realpath(scratch))
            prepared = runtime.prepare(folder, machine, hidden, execution.conditions.limits)
        if problem := prepared.unsandboxed or guards.describe_missing(prepared.gaps):
            raise HostError(
                f"The site runs strangers' code, so it does not start without a whole sandbox: "
                f"{problem[0].lower()}{problem[1:]}\n`arena doctor` says more."
            )
        return guards.summarize(str(prepared.sandbox), prepared.gaps)
