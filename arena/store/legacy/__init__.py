"""Read what earlier releases stored, and convert it to the current types.

Other code only allows for data that an old run lacks, and stats/legacy.py has the old estimators.
Reading changes nothing on disk.
"""

from arena.hearts.record import GameRecord
from arena.store.legacy import run_format_1, run_format_2
from arena.store.plan import Plan

MAX_FEEDBACK_GAMES = 500
"""Earlier releases cut a feedback folder to this many games, the best and the worst."""


def decode_plan(text: str, format: int) -> Plan:
    """Decode a plan that was stored in an earlier format."""
    plan = run_format_2.decode_plan(text)
    return run_format_1.migrate_plan(plan) if format < 2 else plan


def migrate_record(record: GameRecord) -> GameRecord:
    """Convert a game of any format. Games are never rewritten, so one run may have several."""
    return record._replace(faults=tuple(map(run_format_1.migrate_fault, record.faults)))
