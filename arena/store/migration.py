"""Brings what an earlier format stored up to today's, as it is read.

Format 1 kept a bot's last output inside the message of its fault, and did not mark house bots.
"""

import re

from msgspec.structs import replace

from arena.common.faults import LAST_OUTPUT
from arena.hearts.record import Fault, GameRecord
from arena.store.plan import BotVersion, Plan, SkippedEntry


def of_plan(plan: Plan, format: int) -> Plan:
    if format > 1:
        return plan
    skipped = [SkippedEntry(each.name, each.hash, *_apart(each.reason)) for each in plan.skipped]
    bots = [replace(bot, is_house=len(plan.bots) == 4 and _is_filler(bot)) for bot in plan.bots]
    return replace(plan, bots=tuple(bots), skipped=tuple(skipped))


def of_record(record: GameRecord) -> GameRecord:
    """Games are never rewritten, so a run that was resumed may hold those of several formats."""
    return record._replace(faults=tuple(map(_of_fault, record.faults)))


def _is_filler(bot: BotVersion) -> bool:
    heuristic = bot.builtin and bot.run == ("python", "heuristic_bot.py") and not bot.options
    return heuristic and bot.ranked and bool(re.fullmatch(r"house-\d", bot.name))


def _of_fault(fault: Fault) -> Fault:
    if fault.cause or fault.output:
        return fault
    message, output = _apart(fault.message)
    return fault._replace(message=message, output=output)


def _apart(text: str) -> tuple[str, str]:
    message, _, output = text.partition(LAST_OUTPUT)
    return message, output
