import threading
import time

import pytest

from arena.host.parallel import run_in_parallel


def test_no_task_begins_after_one_has_failed_in_any_thread():
    begun = []

    def task(item, manager, on_wait):
        begun.append(item)
        if threading.current_thread().name.endswith("_1"):
            raise ValueError(item)
        time.sleep(0.02)

    with pytest.raises(ValueError, match=r"\d"):
        run_in_parallel(task, range(200), 2)
    assert len(begun) < 200
