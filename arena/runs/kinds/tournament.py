"""A tournament, as `arena run` plays it: a fixed number of games, which rank the bots."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from arena.common.progress import Progress
from arena.common.text import join_words
from arena.entries.entry import name_key
from arena.report import (
    csv_files,
    entrants_table,
    feedback,
    feedback_readme,
    ranking_verdict,
    stage_cache,
    stage_history,
)
from arena.report.html import page, plots
from arena.report.profiles import Profile, build_profiles
from arena.report.public_view import PublicRun
from arena.report.verdict import Verdict, common_cautions
from arena.runs.kinds.base import Batches, Kind, Stages, read_settings
from arena.runs.results import Run
from arena.scheduling import schedule, stages
from arena.scheduling.format import Format
from arena.stats.analysis import Analysis, analyse
from arena.store.games import StoredGame
from arena.store.plan import Plan, StoredStruct
from arena.store.run_database import RunStore

_UNGUESSABLE_CHARACTERS = 24


@dataclass(frozen=True)
class TournamentKind(Kind[Analysis]):
    name = "tournament"
    games_per_bot: int | None = None

    @classmethod
    def from_plan(cls, plan: Plan) -> Self:
        read_settings(plan, StoredStruct)
        return cls()

    def count_blocks(self, format: Format, entrants: int) -> int:
        return schedule.blocks_for(format, entrants, self.games_per_bot)

    def plan_stages(
        self, plan: Plan, store: RunStore, batches: Batches, progress: Progress
    ) -> Iterator[Stages]:
        """Yield the stages at the requested length. Game results never change them."""
        if self.games_per_bot is not None:
            yield self._with_length(plan, store, self.games_per_bot).stages
        deque(batches, maxlen=0)

    def _with_length(self, plan: Plan, store: RunStore, asked: int) -> Plan:
        stage = plan.stages[-1]
        if plan.is_updated:
            longer = asked > stage.games_each
            return stages.add(plan, store.stored_mask(), asked=asked) if longer else plan
        format, begun = schedule.format_of(plan), store.counts().last_block
        cycle = format.cycle(plan.entrants).blocks
        blocks = max(self.count_blocks(format, plan.entrants), math.ceil(begun / cycle) * cycle)
        if blocks != stage.block_count and begun:
            earlier = (*stage.earlier_game_counts, stage.game_count)
            plan = plan.with_last_stage(earlier_game_counts=earlier)
        return stages.resize(plan, blocks)

    def warn_about_plan(self, plan: Plan, progress: Progress) -> None:
        self._explain_length(plan, progress)
        for caution in _fairness_cautions(plan):
            progress.warn(caution)

    def _explain_length(self, plan: Plan, progress: Progress) -> None:
        """Explain why the bots play more games than were asked for, if they do."""
        asked, each_plays = self.games_per_bot, schedule.games_per_bot(plan)
        if not asked or asked >= each_plays:
            return
        format, blocks = schedule.format_of(plan), plan.stages[-1].block_count
        if plan.is_updated:
            progress.say(f"Each bot plays {each_plays:,} games or more, as it has so far.")
        elif blocks > self.count_blocks(format, plan.entrants):
            progress.warn(
                f"The run has got further than {asked:,} games a bot, so it keeps {each_plays:,}. "
                "For a shorter run, use --fresh."
            )
        else:
            progress.say(f"Each bot plays {each_plays:,} games, so that all play equally often.")

    def analyse(self, plan: Plan, games: Iterable[StoredGame]) -> Analysis:
        return analyse(plan, games)

    def analyse_cached(self, store: RunStore, memory: stage_cache.MemoryCache) -> Analysis:
        return stage_cache.analyse_cached(store, memory)

    def verdict(self, analysis: Analysis) -> Verdict:
        cautions = [*ranking_verdict.cautions(analysis), *common_cautions(analysis)]
        return Verdict(ranking_verdict.summary(analysis), cautions)

    def tables(self, analysis: Analysis) -> dict[str, pd.DataFrame]:
        return {
            "entrants": entrants_table.build_table(analysis),
            "differences": analysis.differences,
            "versions": stage_history.versions_table(analysis),
            "standings": analysis.standings.reset_index(drop=True),
        } | csv_files.common_tables(analysis)

    def page(self, store: RunStore, analysis: Analysis, profiles: list[Profile]) -> str:
        if store.plan.report == "full":
            return self._render(store, analysis, profiles)
        return self.public_page(store, analysis)

    def public_page(self, store: RunStore, analysis: Analysis) -> str:
        """Render the page with nothing that a bot printed, whatever the config's `report` is."""
        public = PublicRun(store)
        shown = public.shown(analysis)
        return self._render(public, shown, build_profiles(shown))

    def _render(
        self, store: RunStore | PublicRun, analysis: Analysis, profiles: list[Profile]
    ) -> str:
        plan = analysis.plan
        context = {
            "estimate_history": plots.estimate_history(analysis),
            "head_to_head": plots.head_to_head(analysis),
            "gaps": plots.paired_gaps(analysis) if plan.field and plan.entrants > 1 else None,
            "shows_ranks": True,
        }
        verdict = self.verdict(analysis)
        return page.render_run("tournament.html", store, analysis, profiles, verdict, context)

    def extra_files(
        self, store: RunStore, analysis: Analysis, result: Run, profiles: list[Profile]
    ) -> Iterable[Callable[[], None]]:
        entrants = profiles[: store.plan.entrants]
        readmes = feedback_readme.compose_all(store.folder, analysis, entrants)
        folders = feedback.name_folders(store.plan)
        return feedback.build_writers(store, result.tables, entrants, readmes, folders)


def _fairness_cautions(plan: Plan) -> Iterator[str]:
    seed = plan.stages[-1].seed
    is_weak = len(seed) < _UNGUESSABLE_CHARACTERS or len(set(seed)) < 10
    if is_weak and not all(bot.builtin for bot in plan.bots):
        yield (
            "This seed could be guessed, and a bot that guesses it knows every hand. For a real "
            "competition, leave `seed` out: arena draws one and stores it with the run."
        )
    by_author = defaultdict(list)
    for bot in (plan.bots[index] for index in plan.active):
        by_author[name_key(bot.author), bot.hand_in.id].append(bot)
    for (author, _), bots in by_author.items():
        if author and len(bots) > 1 and not plan.field:
            yield (
                f"{join_words([bot.name for bot in bots])} share the author {bots[0].author}. "
                "Accomplices can signal through their play; `format: gauntlet` rules that out."
            )
    if schedule.some_never_meet(plan):
        yield (
            "Some pairs of bots never meet in so few games. The scores allow for the opponents "
            "met; leave games_per_bot out to have every pair meet."
        )
