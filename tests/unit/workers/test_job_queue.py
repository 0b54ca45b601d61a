import random

import pytest

from arena.common.errors import HostError
from arena.store.games import FinishedGame, ScheduledGame
from arena.workers.job_queue import MAX_ATTEMPTS, JobQueue


def queue_of(*jobs):
    return JobQueue([ScheduledGame(game, game, (0, 1, 2, 3), game) for game in job] for job in jobs)


def played(game):
    return FinishedGame(game, game, 0, b"", ())


def ids(jobs):
    return [[fixture.id for fixture in job] for job in jobs]


def test_a_dead_workers_unplayed_games_come_first_and_stay_in_their_jobs():
    queue = queue_of([1, 5], [2, 6], [3, 7])
    queue.assign("dead", 2)
    queue.complete("dead", played(1))
    queue.handle_death("dead", "")
    assert ids(queue.assign("next", 9)) == [[5], [2, 6], [3, 7]]


def test_a_games_fifth_death_ends_the_run_and_names_it():
    queue = queue_of([7, 8])
    for worker in range(MAX_ATTEMPTS - 1):
        queue.assign(worker)
        queue.handle_death(worker, "")
    queue.assign("last")
    with pytest.raises(HostError, match=r"^5 workers died while they had game 7\. Buy memory"):
        queue.handle_death("last", "Buy memory")


def test_deaths_in_different_games_and_requeues_never_end_the_run():
    queue = queue_of(range(1, 20))
    for game in range(1, 19):
        for _ in range(MAX_ATTEMPTS):
            queue.assign("unfit")
            queue.requeue("unfit")
        queue.assign("mortal")
        queue.complete("mortal", played(game))
        queue.handle_death("mortal", "")
    assert ids(queue.assign("next")) == [[19]]


@pytest.mark.parametrize("seed", range(20))
def test_every_game_arrives_once_whichever_workers_die(seed):
    rng, assigned = random.Random(seed), {worker: [] for worker in "abc"}

    class UnreliableExecutor:
        def advance(self, queue):
            worker = rng.choice("abc")
            if not assigned[worker]:
                assigned[worker] = [game for job in ids(queue.assign(worker, 2)) for game in job]
            elif rng.random() < 0.05:
                assigned[worker] = []
                queue.handle_death(worker, "")
            else:
                queue.complete(worker, played(assigned[worker].pop(0)))

    queue = queue_of(*(range(first, first + 3) for first in range(1, 61, 3)))
    assert sorted(game.id for batch in queue.play(UnreliableExecutor()) for game in batch) == [
        *range(1, 61)
    ]


def test_games_that_arrived_before_a_failure_are_yielded_first():
    class Failing:
        def advance(self, queue):
            queue.assign("only")
            queue.complete("only", played(1))
            raise HostError("the disk is full")

    batches = queue_of([1, 2]).play(Failing())
    assert next(batches) == [played(1)]
    with pytest.raises(HostError, match="disk"):
        next(batches)


def test_a_new_order_replaces_what_waits_and_repeats_nothing_that_is_assigned():
    queue = queue_of([1, 5], [2, 6], [3, 7])
    queue.assign("busy")
    assert queue.has_waiting()
    queue.reorder(queue_of([1, 5], [3, 5], [4, 8]).assign("other", 9))
    assert ids(queue.assign("next", 9)) == [[3], [4, 8]]
