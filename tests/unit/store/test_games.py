import math

from arena.store.games import BUCKETS_PER_DOUBLING, ThinkTimes


def test_a_think_time_falls_in_the_bucket_that_the_format_gives_it():
    times_s = [0, 2.5e-6, 0.00031, 0.00031, 0.9, 36_000]
    buckets = [int(BUCKETS_PER_DOUBLING * math.log2(1e6 * each + 1)) for each in times_s]
    assert ThinkTimes.from_seconds(times_s).buckets == {
        each: buckets.count(each) for each in buckets
    }
