"""Build a new run's plan from its line-up, and estimate how long a plan may take."""

import math
from collections.abc import Callable, Collection, Sequence
from operator import attrgetter

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import count
from arena.config import lineup
from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.host import private_files
from arena.runs.run_request import RunRequest
from arena.scheduling import stages
from arena.store import pseudonyms
from arena.store.plan import BotVersion, Plan, SkippedEntry

Admission = Callable[[Sequence[Entry]], list[BotVersion | SkippedEntry]]
"""A function that finds which entries can play, by reading them or by starting them."""
_name = attrgetter("name")


def build_plan(request: RunRequest, line_up: LineUp, admit: Admission) -> Plan:
    config = request.config
    entrants = line_up.bots if line_up.in_order else sorted(line_up.bots, key=_name)
    bots, broken = split(admit([*entrants, *line_up.field]))
    # Skip an imported entry only for its own fault, which is graded, and not for a machine fault.
    blocked = {each.name for each in broken if each.machine_fault}
    optional = {e.name for e in entrants if e.optional and not (e.imported and e.name in blocked)}
    if request.update:
        optional = {entry.name for entry in entrants if not entry.baseline}
    refuse_broken(broken, line_up.everyone, request, optional)
    if not config.format.has_field:
        fillers = lineup.house_bots(len(bots), [each.name for each in entrants])
        house, broken_house = split(admit(fillers))
        refuse_broken(broken_house, (), request)
        bots = sorted(bots + house, key=_name)
    plan = Plan(
        name=config.name,
        kind=request.kind.name,
        settings=request.kind.settings | request.kind.adjustable_settings,
        format=config.format.name,
        rules=config.execution.conditions.rules,
        limits=config.execution.conditions.limits,
        bots=tuple(bots),
        stages=(),
        rank_by=config.rank_by,
        shuffles_by_seat=request.kind.stops_early,
        skipped=tuple(sorted(broken, key=_name)),
        passed_over=line_up.passed_over,
        sources=tuple(sorted(source_paths(request))),
        withdrawn=line_up.withdrawn,
        is_open=request.update,
        report=config.report or "full",
    )
    blocks = request.kind.count_blocks(config.format, plan.entrants)
    return pseudonyms.assign(stages.start(plan, config.seed, blocks))


def source_paths(request: RunRequest) -> set[str]:
    """Return the paths of the line-up's entries and, for a final, those of the earlier run."""
    execution, line_up = request.config.execution, request.config.line_up
    if line_up is None:
        return set()
    return private_files.source_paths(line_up.everyone, execution).union(line_up.earlier_sources)


def refuse_broken(
    broken: Sequence[SkippedEntry],
    everyone: Sequence[Entry | BotVersion],
    request: RunRequest,
    optional: Collection[str] = (),
) -> None:
    """Raise InputError, unless the broken bots may be left out and the run can do without them.

    A bot is left out for a machine fault only if a person has asked for that.
    """
    names = {each.name for each in broken}
    entrants = {each.name for each in everyone if each.ranked and not each.baseline}
    can_go_on = names < entrants or (names == entrants and not request.kind.needs_an_entrant)
    if can_go_on:
        broken = [each for each in broken if each.name not in optional]
    if can_go_on and request.skip_broken:
        # The site's ladder skips broken bots unasked, and so has no flag to suggest.
        broken = [each for each in broken if each.machine_fault and not request.hints.skip]
    if not broken:
        return
    shown = {each.name: display_name(each) for each in everyone}
    broken = [replace(each, name=shown.get(each.name, each.name)) for each in broken]
    first = everyone[0].name if everyone else ""
    reasons = request.kind.describe_broken(broken, first)
    them, flag = "it" if len(broken) == 1 else "them", request.hints.skip
    advice = f", or leave {them} out with {flag}" if can_go_on and flag else ""
    heading = f"{count(len(broken), 'bot')} can't play. Fix {them}{advice}."
    raise InputError("\n".join([heading, *(each.replace("\n", "\n    ") for each in reasons)]))


def display_name(bot: Entry | BotVersion) -> str:
    """Name a bot for a message. A bot of the field gets its own name before its `field-N`."""
    own = bot.requested_name if isinstance(bot, Entry) else bot.hand_in.source
    return f"{own} ({bot.name})" if own and not bot.ranked else bot.name


def estimate_longest_s(plan: Plan, games: int, workers: int) -> float:
    """Return the worst-case seconds: every game has the most deals and uses all its time."""
    rules, limits = plan.rules, plan.limits
    deals = rules.max_deals
    totals_can_fall = rules.moon == "subtract" or min(rules.jack_of_diamonds, rules.no_tricks) < 0
    if not totals_can_fall and rules.ties == "share":
        deals = min(deals, 4 * (rules.target - 1) // 26 + 1)
    # A pass and twelve plays: the last card is never asked for.
    deal_ms = min(13 * limits.move_ms, limits.deal_ms or math.inf)
    seat_ms = limits.startup_ms + limits.bank_ms + deals * deal_ms
    return math.ceil(games / workers) * 4 * seat_ms / 1000


def split(
    examined: Sequence[BotVersion | SkippedEntry],
) -> tuple[list[BotVersion], list[SkippedEntry]]:
    bots = [each for each in examined if isinstance(each, BotVersion)]
    return bots, [each for each in examined if isinstance(each, SkippedEntry)]
