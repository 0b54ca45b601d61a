from pathlib import Path

import psutil

from arena.host.launch import Launcher
from arena.host.os import claim_descriptors
from arena.host.workspace import program_of
from arena.store.plan import Plan
from arena.workers.messages import Setup

# Processes that wait for their next game may hold this share of the memory that is free.
_IDLE_MEMORY_SHARE = 0.3
_MOST_IDLE_PROCESSES = 512


def setup_for(plan: Plan, run: Path, launcher: Launcher, workers: int) -> Setup:
    return Setup(
        plan.seed,
        plan.rules,
        plan.limits,
        launcher,
        tuple(program_of(bot, run) for bot in plan.bots),
        idle_bytes=int(psutil.virtual_memory().available * _IDLE_MEMORY_SHARE / workers),
        idle_processes=min(_MOST_IDLE_PROCESSES, (claim_descriptors() - 64) // 3),
    )
