"""Convert the plan and the games of run format 1, which is format 2 with fewer fields.

Format 1 kept a bot's last output inside the message of its fault, and did not mark house bots.
"""

import re

from msgspec.structs import replace

from arena.common.faults import LAST_OUTPUT
from arena.hearts.record import Fault
from arena.store.plan import BotVersion, Plan, SkippedEntry


def migrate_plan(plan: Plan) -> Plan:
    skipped = [SkippedEntry(e.name, e.hash, *_split_output(e.reason)) for e in plan.skipped]
    bots = [replace(bot, is_house=len(plan.bots) == 4 and _is_house(bot)) for bot in plan.bots]
    return replace(plan, bots=tuple(bots), skipped=tuple(skipped))


def migrate_fault(fault: Fault) -> Fault:
    if fault.cause or fault.output:
        return fault
    message, output = _split_output(fault.message)
    return fault._replace(message=message, output=output)


def _is_house(bot: BotVersion) -> bool:
    heuristic = bot.builtin and bot.run == ("python", "heuristic_bot.py") and not bot.options
    return heuristic and bot.ranked and bool(re.fullmatch(r"house-\d", bot.name))


def _split_output(text: str) -> tuple[str, str]:
    message, _, output = text.partition(LAST_OUTPUT)
    return message, output
