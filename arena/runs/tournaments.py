"""The course of `arena run`: a config's bots, for a fixed number of games."""

from pathlib import Path

from arena.config import loading
from arena.errors import InputError
from arena.progress import Progress
from arena.runs import finals
from arena.runs.course import Course, WaysOut
from arena.runs.stopping import FixedLength
from arena.store.database import is_run
from arena.store.folder import RESULTS
from arena.text import safe_name

_WAYS_OUT = WaysOut(
    restart="--fresh moves this run aside and starts again",
    freeze="--frozen goes on with the bots as first entered",
    skip="--skip-broken",
)


def course(
    file: Path,
    progress: Progress,
    *,
    out: Path | None,
    workers: int | None,
    games: int | None,
    seed: str | int | None,
    fresh: bool,
    frozen: bool,
    skip_broken: bool,
    cluster: str | None,
) -> Course:
    if fresh and frozen:
        raise InputError("--fresh starts again and --frozen goes on. Choose one.")
    config = loading.load(file, with_bots=not frozen)
    out = out or RESULTS / safe_name(config.name, set())
    if frozen and not is_run(out):
        config = loading.load(file)
    config = finals.seated(config.overridden(workers, games, seed), out, fresh, progress)
    stopping = FixedLength(config.games_per_bot)
    return Course(config, stopping, out, _WAYS_OUT, fresh, skip_broken, cluster)
