import gc
import itertools
import sys
import threading
import time

import pytest

from arena.host import parallel


def test_no_task_begins_after_one_has_failed_in_any_thread():
    begun = []

    def task(item, manager, on_wait):
        begun.append(item)
        if threading.current_thread().name.endswith("_1"):
            raise ValueError(item)
        time.sleep(0.02)

    with pytest.raises(ValueError, match=r"\d"):
        parallel.run_in_parallel(task, range(200), 2)
    assert len(begun) < 200


@pytest.fixture
def no_garbage_collection():
    """Keep the finalizers of other tests' garbage from running: Python ignores what they raise."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_garbage_collection")
def test_ctrl_c_at_any_point_of_the_wait_ends_the_tasks(monkeypatch):
    """A profiler raises the interrupt at each call and return in turn, once the wait has begun."""
    monkeypatch.setattr(parallel, "_POLL_S", 0.0001)
    interrupted = []

    def task(item, manager, on_wait):
        for _ in range(5000):
            on_wait()
            time.sleep(0.001)

    def run(point):
        events = itertools.count()

        def interrupt(frame, event, argument):
            if next(events) == point:
                raise KeyboardInterrupt

        sys.setprofile(interrupt)
        try:
            parallel.run_in_parallel(task, [0], 1)
        except KeyboardInterrupt:
            interrupted.append(point)

    for point in range(400, 470):
        (thread := threading.Thread(target=run, args=[point], daemon=True)).start()
        thread.join(10)
        assert interrupted[-1:] == [point]
