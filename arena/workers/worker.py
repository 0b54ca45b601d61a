"""Run a worker process: take jobs from a pipe, referee the games, and send each one back."""

import sys
import time
from contextlib import suppress
from functools import partial

from arena.common.errors import HostError, describe_error
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.host.os import adopt_orphans, exit_when_stopped, pin_to_core
from arena.host.process import OutOfMemory, ProcessManager
from arena.store.games import FinishedGame, Log, ScheduledGame, StoredGame, ThinkTimes
from arena.workers import messages
from arena.workers.messages import OUT_OF_MEMORY, ExitLogs, Setup, WorkerError, encode
from arena.workers.player_cache import PlayerCache

if sys.platform == "win32":
    from multiprocess.connection import PipeConnection as Connection
else:
    from multiprocess.connection import Connection


def main(handle: int, runner_pid: int) -> None:
    # Exit quietly if the pipe closes, which means that the runner has exited.
    with exit_when_stopped(runner_pid), suppress(EOFError, ConnectionError):
        connection = Connection(handle)
        try:
            _serve(connection)
        except OutOfMemory:
            sys.exit(OUT_OF_MEMORY)
        except (OSError, HostError) as error:
            connection.send_bytes(encode(WorkerError(describe_error(error))))


def _serve(connection: Connection) -> None:
    setup = messages.read_setup(connection.recv_bytes())
    adopt_orphans()
    with pin_to_core(), ProcessManager() as manager:
        cache = PlayerCache(setup, manager)
        while job := messages.read_job(connection.recv_bytes()):
            for scheduled in job:
                connection.send_bytes(encode(_play(setup, cache, scheduled)))
        connection.send_bytes(encode(ExitLogs(cache.close())))


def _play(setup: Setup, cache: PlayerCache, scheduled: ScheduledGame) -> FinishedGame:
    number, block, bots, shuffles = scheduled
    players = cache.seat(scheduled)
    seed = setup.seed_for(block)
    game = Game(setup.rules, partial(shuffle.hands, seed, shuffles))
    seeds = [shuffle.bot_seed(seed, shuffles, seat) for seat in range(4)]
    began = time.perf_counter()
    record = play_game(game, players, seeds)
    forfeited = {fault.seat for fault in record.faults}
    waits = [sum(player.think_times_s) + player.startup_s for player in players]
    # Charge the remaining time, such as a starved turn or a crash's exit, to seats that forfeited.
    rest_s = time.perf_counter() - began - sum(waits)
    waits = [wait + rest_s * (seat in forfeited) for seat, wait in enumerate(waits)]
    logs = tuple(
        Log(number, bots[seat], text, seat in forfeited)
        for seat, player in enumerate(players)
        if (text := player.take_log())
    )
    times = tuple(ThinkTimes.from_seconds(player.think_times_s) for player in players)
    encoded = encode(StoredGame(number, block, bots, record, times))
    waits_by_bot = tuple(zip(bots, waits, strict=True))
    return FinishedGame(number, block, len(forfeited), encoded, logs, waits_by_bot)
