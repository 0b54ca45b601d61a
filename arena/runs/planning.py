"""Makes a run's plan from a config, and holds a config to the plan of a run that has begun."""

import math
import secrets
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from arena.config import lineup
from arena.config.settings import Config
from arena.entries import contents
from arena.errors import InputError
from arena.formats import schedule
from arena.host import privacy, workspace
from arena.store.folder import BOTS
from arena.store.plan import Contestant, Plan, Skipped
from arena.text import count, listing

_UNGUESSABLE_CHARACTERS = 24


def make(config: Config, bots: Sequence[Contestant], skipped: Sequence[Skipped]) -> Plan:
    ranked = sorted((bot for bot in bots if bot.ranked), key=lambda bot: bot.name)
    return Plan(
        name=config.name,
        format=config.format.name,
        seed=config.seed or secrets.token_hex(16),
        rules=config.rules,
        limits=config.limits,
        bots=(*ranked, *(bot for bot in bots if not bot.ranked)),
        blocks=schedule.blocks_for(config.format, len(ranked), config.games_per_bot),
        rank_by=config.rank_by,
        skipped=tuple(sorted(skipped, key=lambda each: each.name)),
        passed_over=config.passed_over,
        sources=privacy.sources_of(config),
    )


def fillers(config: Config, bots: Sequence[Contestant]) -> list[lineup.Entry]:
    if config.format.has_field:
        return []
    return lineup.house_bots(len(bots), [each.name for each in config.bots])


def refuse_broken(config: Config, broken: Sequence[Skipped], skip_broken: bool) -> None:
    names = {each.name for each in broken}
    needed = any(each.name in names for each in config.field)
    nobody_left = bool(config.bots) and all(each.name in names for each in config.bots)
    if not broken or (skip_broken and not needed and not nobody_left):
        return
    reports = [
        f"{each.name}: {each.full_reason}".replace("\n", "\n    ")
        for each in sorted(broken, key=lambda each: each.name)
    ]
    them = "it" if len(broken) == 1 else "them"
    way_out = "" if needed or nobody_left else f", or leave {them} out with --skip-broken"
    raise InputError(
        "\n".join([f"{count(len(broken), 'bot')} can't play. Mend {them}{way_out}.", *reports])
    )


def resumed(plan: Plan, config: Config, run: Path, frozen: bool, last_block: int) -> Plan:
    """The plan to go on with. Only the length and the ranking may differ from the stored one."""
    changes = _changed_settings(plan, config)
    bots = [] if frozen else _changed_bots(plan, config, run)
    if changes or bots:
        ways = "--fresh moves this run aside and starts again"
        if not changes:
            ways += "; --frozen goes on with the bots as first entered"
        lines = [f"{run} holds a run that began differently:", *changes, *bots]
        raise InputError("\n  ".join(lines) + f"\nUndo that, or choose: {ways}.")
    for bot in plan.bots:
        if contents.digest(contents.everything_in(run / BOTS / bot.folder)) != bot.hash:
            raise InputError(
                f"The run's copy of {bot.name} in {run / BOTS / bot.folder} has been changed. "
                "Put it back as it was, or start again with --fresh."
            )
    cycle_blocks = config.format.cycle(plan.entrants).blocks
    blocks = plan.blocks
    if config.games_per_bot:
        asked = schedule.blocks_for(config.format, plan.entrants, config.games_per_bot)
        blocks = max(asked, math.ceil(last_block / cycle_blocks) * cycle_blocks)
    peeked = (plan.blocks,) if blocks != plan.blocks and last_block else ()
    return replace(
        plan,
        name=config.name,
        blocks=blocks,
        rank_by=config.rank_by,
        earlier_blocks=plan.earlier_blocks + peeked,
    )


def _changed_settings(plan: Plan, config: Config) -> list[str]:
    old = {"format": plan.format} | plan.rules._asdict() | plan.limits._asdict()
    new = {"format": config.format.name} | config.rules._asdict() | config.limits._asdict()
    changes = [f"{key} was {old[key]} and is now {new[key]}" for key in old if old[key] != new[key]]
    if config.seed not in (None, plan.seed):
        changes.append("the seed has changed")
    if plan.question:
        changes.append("it is a comparison")
    return changes


def _changed_bots(plan: Plan, config: Config, run: Path) -> list[str]:
    private = privacy.private_paths(config, run)
    known: dict[str, Contestant | Skipped] = {each.name: each for each in plan.skipped}
    known |= {bot.name: bot for bot in plan.bots}
    changes = []
    for candidate in (*config.bots, *config.field):
        now, before = workspace.examine(candidate, private), known.pop(candidate.name, None)
        if before is None:
            changes.append(f"the bot {now.name} is new")
        elif before.hash != now.hash:
            changes.append(f"the files of {now.name} have changed")
        elif isinstance(before, Contestant) and before.options != candidate.options:
            changes.append(f"the options of {now.name} have changed")
    return changes + [
        f"the bot {name} is gone"
        for name, before in known.items()
        if isinstance(before, Contestant) and not before.is_house
    ]


def cautions(plan: Plan, config: Config) -> list[str]:
    """What may make the result unfair."""
    found = []
    strangers = not all(bot.builtin for bot in plan.bots)
    weak = len(plan.seed) < _UNGUESSABLE_CHARACTERS or len(set(plan.seed)) < 10
    if strangers and weak and not plan.question:
        found.append(
            "This seed could be guessed, and a bot that guesses it knows every hand. For a real "
            "competition, leave `seed` out: arena draws one and stores it with the run."
        )
    if not plan.field:
        by_author = defaultdict(list)
        for bot in plan.bots:
            by_author[" ".join(bot.author.casefold().split())].append(bot)
        found += [
            f"{listing([bot.name for bot in bots])} share the author {bots[0].author}. Accomplices "
            "can signal through their play; `format: gauntlet` rules that out."
            for author, bots in by_author.items()
            if author and len(bots) > 1
        ]
    if schedule.some_never_meet(plan):
        found.append(
            "Some pairs of bots never meet in so few games. The scores allow for the opponents "
            "met; leave games_per_bot out to have every pair meet."
        )
    return found


def longest_s(plan: Plan, workers: int) -> float:
    """How long the run takes if every game is as long as it can be and all bots use all time."""
    rules, limits = plan.rules, plan.limits
    deals = rules.max_deals
    falls = rules.moon == "subtract" or min(rules.jack_of_diamonds, rules.no_tricks) < 0
    if not falls and rules.ties == "share":
        deals = min(deals, 4 * (rules.target - 1) // 26 + 1)
    # A pass and twelve plays: the last card is never asked for.
    deal_ms = min(13 * limits.move_ms, limits.deal_ms or math.inf)
    return math.ceil(plan.games / workers) * 4 * (limits.startup_ms + deals * deal_ms) / 1000
