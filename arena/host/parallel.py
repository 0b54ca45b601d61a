"""Runs tasks that start bots side by side, each on a core."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

from arena.host.os import own_core
from arena.host.process import Nursery

_LOOK_S = 0.1
_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
Patrol = Callable[[], None]
"""What a task calls during a long wait."""


def in_parallel(
    task: Callable[[_Item, Nursery, Patrol], _Outcome], items: Sequence[_Item], workers: int
) -> list[_Outcome]:
    """The outcomes, in order. None begins after a failure. On Ctrl-C, `patrol` ends each task."""
    stopping = threading.Event()
    waiting = list(enumerate(items))[::-1]
    outcomes: dict[int, _Outcome] = {}

    def patrol() -> None:
        if stopping.is_set():
            raise CancelledError

    def work() -> None:
        with own_core(), Nursery() as nursery:
            while not stopping.is_set():
                try:
                    index, item = waiting.pop()
                except IndexError:
                    return
                try:
                    outcomes[index] = task(item, nursery, patrol)
                except BaseException:
                    waiting.clear()
                    raise

    with ThreadPoolExecutor(workers) as threads:
        try:
            for future in [threads.submit(work) for _ in items[:workers]]:
                # On Windows, Ctrl-C does not interrupt a wait for a thread.
                while wait([future], _LOOK_S).not_done:
                    pass
                future.result()
        finally:
            stopping.set()
    return [outcomes[index] for index in range(len(items))]
