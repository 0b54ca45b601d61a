"""A worker process: takes jobs from a pipe, referees their games, and sends each one back."""

import sys
import time
from contextlib import suppress
from functools import partial

from arena.common.errors import HostError, host_error
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.host.os import adopt_orphans, exit_when_stopped, own_core
from arena.host.process import Nursery, OutOfMemory
from arena.store.plan import FinishedGame, Log, ScheduledGame, StoredGame, ThinkTimes
from arena.workers.messages import (
    OUT_OF_MEMORY,
    Breakdown,
    Farewell,
    Setup,
    encode,
    read_job,
    read_setup,
)
from arena.workers.player_cache import Roster

if sys.platform == "win32":
    from multiprocess.connection import PipeConnection as Connection
else:
    from multiprocess.connection import Connection


def main(handle: int, runner: int) -> None:
    # A pipe that has closed means that the runner has gone, and there is nobody left to tell.
    with exit_when_stopped(runner), suppress(EOFError, ConnectionError):
        connection = Connection(handle)
        try:
            _serve(connection)
        except OutOfMemory:
            sys.exit(OUT_OF_MEMORY)
        except (OSError, HostError) as error:
            failure = host_error(error) if isinstance(error, OSError) else error
            connection.send_bytes(encode(Breakdown(str(failure))))


def _serve(connection: Connection) -> None:
    setup = read_setup(connection.recv_bytes())
    adopt_orphans()
    with own_core(), Nursery() as nursery:
        roster = Roster(setup, nursery)
        while job := read_job(connection.recv_bytes()):
            for fixture in job:
                connection.send_bytes(encode(_play(setup, roster, fixture)))
        connection.send_bytes(encode(Farewell(roster.dismiss())))


def _play(setup: Setup, roster: Roster, fixture: ScheduledGame) -> FinishedGame:
    number, block, bots = fixture
    players = roster.seat(fixture)
    seed = setup.seed_of(block)
    game = Game(setup.rules, partial(shuffle.hands, seed, block))
    seeds = [shuffle.bot_seed(seed, block, seat) for seat in range(4)]
    began = time.perf_counter()
    record = play_game(game, players, seeds)
    forfeited = {fault.seat for fault in record.faults}
    waits = [sum(player.think_times_s) + player.starting_s for player in players]
    # The rest is small, but for a starved turn or the wait for a crashed bot's exit code.
    rest_s = time.perf_counter() - began - sum(waits)
    waits = [wait + rest_s * (seat in forfeited) for seat, wait in enumerate(waits)]
    logs = tuple(
        Log(number, bots[seat], text, seat in forfeited)
        for seat, player in enumerate(players)
        if (text := player.take_log())
    )
    times = tuple(ThinkTimes.of(player.think_times_s) for player in players)
    encoded = encode(StoredGame(number, block, bots, record, times))
    return FinishedGame(
        number, block, len(forfeited), encoded, logs, tuple(zip(bots, waits, strict=True))
    )
