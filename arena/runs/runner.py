"""A run from start to finish: claim the folder, admit the bots, play what is not yet stored."""

import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from arena.config import settings as configs
from arena.config.lineup import Entry
from arena.config.settings import Config
from arena.errors import InputError
from arena.formats import schedule
from arena.host import machine, privacy, workspace
from arena.host.launch import Launcher
from arena.host.os import claim_descriptors, usable_cores
from arena.progress import Progress
from arena.runs import planning
from arena.store import folder
from arena.store.database import Store, create, is_run
from arena.store.plan import Contestant, Delivery, Plan, Skipped
from arena.text import count, safe_name
from arena.workers.pool import Pool
from arena.workers.queue import JobQueue
from arena.workers.setup import setup_for

if TYPE_CHECKING:
    from arena.workers.dask.cluster import Cluster


@dataclass(frozen=True)
class Choices:
    """How to treat a run's folder and its entries, and where to play."""

    fresh: bool = False
    frozen: bool = False
    skip_broken: bool = False
    cluster: str | None = None


@dataclass(frozen=True)
class Run:
    """A run that is ready to play."""

    store: Store
    launcher: Launcher
    config: Config
    client: Any
    """Dask's, or None to play on this machine."""
    failing: list[str]
    """Bots that are in the run but no longer start here."""

    def play(self, progress: Progress) -> Generator[list[Delivery], None, None]:
        """Plays the games that the store lacks, and yields them once they are stored."""
        plan = self.store.plan
        played, forfeits, _ = self.store.counts()
        progress.games(played, plan.games, forfeits)
        with self._pool(progress) as pool:
            for results in JobQueue(schedule.jobs(plan, self.store.stored())).play(pool):
                new = self.store.add(results)
                played += len(new)
                forfeits += sum(result.forfeits for result in new)
                progress.games(played, plan.games, forfeits)
                yield new

    def _pool(self, progress: Progress) -> "Pool | Cluster":
        plan, run = self.store.plan, self.store.folder
        if self.client is None:
            workers = workers_for(self.config)
            return Pool(setup_for(plan, run, self.launcher, workers), workers)
        from arena.workers.dask.cluster import Cluster
        from arena.workers.dask.enlisting import kit_for

        def unsandboxed(reason: str) -> None:
            progress.warn(f"{machine.NO_SANDBOX}: {reason}")
            if not self.store.plan.unsandboxed:
                self.store.replace_plan(replace(self.store.plan, unsandboxed=reason))

        kit = kit_for(plan, self.config, run, self.failing)
        return Cluster(self.client, kit, progress, unsandboxed)


def settle(
    file: Path,
    out: Path | None,
    choices: Choices,
    workers: int | None,
    games: int | None,
    seed: str | int | None,
) -> tuple[Config, Path]:
    """The config with the command's own choices applied, and the run's folder."""
    if choices.fresh and choices.frozen:
        raise InputError("--fresh starts again and --frozen goes on. Choose one.")
    config = configs.load(file, with_bots=not choices.frozen)
    out = out or Path("results", safe_name(config.name, set()))
    if choices.frozen and not is_run(out):
        config = configs.load(file)
    return configs.override(config, workers, games, seed), out


def workers_for(config: Config) -> int:
    return config.workers or usable_cores()


@contextmanager
def opened(
    config: Config,
    out: Path,
    choices: Choices,
    progress: Progress,
    amend: Callable[[Plan], Plan] = lambda plan: plan,
) -> Iterator[Run]:
    """Begins or resumes a run. `amend` has the last word on a new run's plan."""
    claim_descriptors()
    for warning in config.warnings:
        progress.warn(warning)
    with _client(choices.cluster) as client, folder.claimed(out, choices.fresh) as aside:
        failing: list[str] = []
        if is_run(out):
            plan, launcher, failing = _resume(config, out, choices, progress)
        else:
            plan, launcher = _begin(config, out, choices, progress)
            plan = amend(plan)
            create(out, plan)
        each_plays = schedule.games_per_bot(plan)
        if config.games_per_bot and config.games_per_bot < each_plays:
            progress.say(f"Each bot plays {each_plays:,} games, so that all play equally often.")
        if aside:
            progress.say(f"The old run is now in {aside}.")
        for each in plan.skipped:
            progress.warn(f"{each.name} is left out: {each.full_reason}")
        for caution in planning.cautions(plan, config):
            progress.warn(caution)
        with Store(out, write=True) as writer:
            writer.replace_plan(plan)
            yield Run(writer, launcher, config, client, failing)


def preview(config: Config, out: Path, choices: Choices) -> tuple[Plan, int]:
    """The plan, and how many of its games are stored. Runs no bot and writes nothing."""
    if is_run(out) and not choices.fresh:
        with Store(out) as reader:
            played, _, last_block = reader.counts()
            return planning.resumed(reader.plan, config, out, choices.frozen, last_block), played
    private = privacy.private_paths(config, out)
    bots, broken = _split([workspace.examine(e, private) for e in (*config.bots, *config.field)])
    planning.refuse_broken(config, broken, choices.skip_broken)
    bots += _split([workspace.examine(e, private) for e in planning.fillers(config, bots)])[0]
    return planning.make(config, bots, broken), 0


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from arena.workers.dask.link import connected
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install arena with its extra: pip install '.[cluster]'"
        ) from None
    return connected(address)


def _begin(
    config: Config, out: Path, choices: Choices, progress: Progress
) -> tuple[Plan, Launcher]:
    schedule.blocks_for(config.format, max(4, len(config.bots)), config.games_per_bot or 1)
    launcher, unsandboxed = _prepare(config, out, progress)
    private = privacy.private_paths(config, out)
    taken: set[str] = set()

    def admit(candidates: Sequence[Entry]) -> tuple[list[Contestant], list[Skipped]]:
        bots, broken = _split(
            [workspace.examine(e, private, safe_name(e.name, taken), out) for e in candidates]
        )
        broken += workspace.try_out(
            bots, out, config.rules, config.limits, launcher, workers_for(config)
        )
        failed = {each.name for each in broken}
        for bot in bots:
            if bot.name in failed:
                shutil.rmtree(workspace.program_of(bot, out).folder, ignore_errors=True)
        return [bot for bot in bots if bot.name not in failed], broken

    candidates = [*sorted(config.bots, key=lambda each: each.name), *config.field]
    progress.say(f"Copying, building and starting {count(len(candidates), 'bot')}.")
    bots, broken = admit(candidates)
    planning.refuse_broken(config, broken, choices.skip_broken)
    house, broken_house = admit(planning.fillers(config, bots))
    planning.refuse_broken(config, broken_house, skip_broken=False)
    return replace(planning.make(config, bots + house, broken), unsandboxed=unsandboxed), launcher


def _resume(
    config: Config, out: Path, choices: Choices, progress: Progress
) -> tuple[Plan, Launcher, list[str]]:
    plan, played = preview(config, out, choices)
    if config.games_per_bot and plan.blocks > schedule.blocks_for(
        config.format, plan.entrants, config.games_per_bot
    ):
        progress.warn(
            f"The run has got further than {config.games_per_bot:,} games a bot, so it keeps "
            f"{schedule.games_per_bot(plan):,}. For a shorter run, use --fresh."
        )
    if played == plan.games:
        progress.say(f"All {played:,} games in {out} are played. To play again, use --fresh.")
        return plan, Launcher("", "", "", "", None, ""), []
    progress.say(f"Resuming {out}: {played:,} of {plan.games:,} games are played.")
    launcher, unsandboxed = _prepare(config, out, progress, plan.sources)
    broken = workspace.try_out(
        plan.bots, out, plan.rules, plan.limits, launcher, workers_for(config)
    )
    planning.refuse_broken(config, broken, choices.skip_broken)
    for each in broken:
        progress.warn(
            f"{each.name} is already in the run, and forfeits if this goes on: {each.full_reason}"
        )
    plan = replace(plan, unsandboxed=plan.unsandboxed or unsandboxed)
    return plan, launcher, [each.name for each in broken]


def _prepare(
    config: Config, out: Path, progress: Progress, sources: Sequence[str] = ()
) -> tuple[Launcher, str]:
    launcher, unsandboxed = machine.prepare(
        out.resolve() / folder.WORK,
        config.sandbox,
        config.python,
        config.mounts,
        privacy.hidden_paths(config, out, sources),
    )
    if unsandboxed:
        progress.warn(f"{machine.NO_SANDBOX}: {unsandboxed}")
    return launcher, unsandboxed


def _split(examined: Sequence[Contestant | Skipped]) -> tuple[list[Contestant], list[Skipped]]:
    return (
        [each for each in examined if isinstance(each, Contestant)],
        [each for each in examined if isinstance(each, Skipped)],
    )
