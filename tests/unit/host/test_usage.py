import pytest

from arena.host.os.usage import CpuTimeTracker


@pytest.mark.parametrize(
    ("samples", "totals"),
    [
        ([{1: 1, 2: 5}, {1: 2}, {1: 3}], [6, 7, 8]),
        ([{1: 1, 2: 5}, {1: 1}, {1: 1, 2: 6}, {1: 1, 2: 6}, {1: 1}], [6, 6, 7, 7, 7]),
        ([{1: 1, 2: 5}, {1: 1}, {1: 1}, {1: 1, 2: 1}], [6, 6, 6, 7]),
    ],
    ids=["ends", "is-missed-once", "its-id-is-used-again"],
)
def test_a_childs_cpu_counts_once(samples, totals):
    tracker = CpuTimeTracker()
    assert [tracker.total(sample, 0) for sample in samples] == totals
