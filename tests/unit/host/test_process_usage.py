import os
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("it reads Linux's /proc", allow_module_level=True)

from arena.host.os.linux import process_usage

TASK = f"/proc/{os.getpid()}"


@pytest.mark.parametrize(
    ("after_s", "mapped_kb", "cpu_s", "again"),
    [
        (0, 104, 7, True),
        (0.4, 100, 7.4, False),
        (0.6, 100, 7.06, True),
        (1.9, 100, 7.04, False),
        (2.1, 100, 7, True),
    ],
    ids="new-total soon busy quiet late".split(),
)
def test_memory_maps_are_reread_when_their_total_changes_or_the_reading_is_stale(
    after_s, mapped_kb, cpu_s, again, monkeypatch
):
    monkeypatch.setattr(
        process_usage.ProcessUsage, "_read_maps", lambda self, task: reads.append(task)
    )
    monkeypatch.setattr(process_usage.time, "monotonic", lambda: now)
    usage, reads, now = process_usage.ProcessUsage(), [], 0
    usage.update(TASK, 100, 7)
    now = after_s
    usage.update(TASK, mapped_kb, cpu_s)
    assert len(reads) == 1 + again
