"""Give a run a long history cheaply: real stages, filled with real games in new seatings."""

import shutil
from collections.abc import Callable

from msgspec.msgpack import encode
from msgspec.structs import replace

from arena.runs import bot_copies
from arena.scheduling import schedule, stages
from arena.store.games import FinishedGame, StoredGame
from arena.store.plan import BotVersion
from arena.store.run_database import RunStore
from arena.store.run_folder import BOTS


def enter_again(
    store: RunStore, name: str, number: int, changed: Callable[[BotVersion], BotVersion]
) -> None:
    """Add a stage for a copy of the named bot, which `changed` turns into a new version."""
    plan, bots = store.plan, store.folder / BOTS
    old = next(bot for bot in plan.active if plan.bots[bot].name == name)
    new = replace(plan.bots[old], folder=f"{name}.u{number}")
    shutil.copytree(bots / plan.bots[old].folder, bots / new.folder)
    new = changed(new)
    plan = stages.add(plan, store.stored_mask(), [new], [old])
    store.replace_plan(plan, [bot_copies.list_files(store.folder, new)])


def fill_last_stage(store: RunStore, game_for: Callable[[tuple[int, ...]], StoredGame]) -> None:
    """Store `game_for(bots)` for each game of the last stage. Stored games stay."""
    store.add(
        FinishedGame(n, b, 0, encode(replace(game_for(bots), id=n, block=b, bots=bots)), ())
        for block in schedule.blocks(store.plan, store.plan.stages[-1])
        for n, b, bots, _ in block
    )
