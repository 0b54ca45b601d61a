"""Run tasks that start bots in parallel, each pinned to a core."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from arena.host.os import pin_to_core
from arena.host.process import ProcessManager

_POLL_S = 0.1
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
WaitCallback = Callable[[], None]
"""A callback that a task calls regularly during a long wait."""


def run_in_parallel(
    task: Callable[[_Item, ProcessManager, WaitCallback], _Result],
    items: Sequence[_Item],
    workers: int,
) -> list[_Result]:
    """Run `task` on each item, and return the results in order.

    No task begins after a failure. On Ctrl-C, `on_wait` raises in each running task.
    """
    stopping = threading.Event()
    waiting = list(enumerate(items))[::-1]
    results: dict[int, _Result] = {}

    def on_wait() -> None:
        if stopping.is_set():
            raise CancelledError

    def work() -> None:
        with pin_to_core(), ProcessManager() as manager:
            while not stopping.is_set():
                try:
                    index, item = waiting.pop()
                except IndexError:
                    return
                try:
                    results[index] = task(item, manager, on_wait)
                except BaseException:
                    waiting.clear()
                    raise

    with ThreadPoolExecutor(workers) as threads:
        try:
            for future in [threads.submit(work) for _ in items[:workers]]:
                _wait_for(future)
        finally:
            stopping.set()
    return [results[index] for index in range(len(items))]


def _wait_for(future: Future[None]) -> None:
    """Wait for a future and raise its error, in a way that Ctrl-C can interrupt.

    On Windows, Ctrl-C does not interrupt a wait for a thread, so this polls. It uses a SimpleQueue,
    since an interrupt inside `futures.wait` can leave a lock held that the thread needs to end.
    """
    done: SimpleQueue[Future[None]] = SimpleQueue()
    future.add_done_callback(done.put)
    finished = None
    while not finished:
        with suppress(Empty):
            finished = done.get(timeout=_POLL_S)
    finished.result()
