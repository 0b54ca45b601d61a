"""A worker process: takes jobs from a pipe, referees their games, and sends each one back."""

import os
import signal
import threading
import time
from functools import partial
from multiprocessing.connection import Connection

import msgspec

from arena.errors import HostError, host_error
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.host.os import adopt_orphans, own_core
from arena.host.process import Nursery
from arena.store.plan import Delivery, Log, StoredGame, ThinkTimes
from arena.workers.roster import Roster, Setup

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
Fixtures = list[tuple[int, int, tuple[int, ...]]]


def main(connection: Connection, runner: int) -> None:
    """Gets a Setup, then jobs, then an empty job. Sends Results, or the text of a HostError."""
    # Out of the terminal's reach: on Ctrl-C it is the runner that decides what stops, and when.
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_follow, args=(runner,), daemon=True).start()
    try:
        try:
            _serve(connection)
        except (EOFError, ConnectionError):
            pass
        except (OSError, HostError) as error:
            failure = host_error(error) if isinstance(error, OSError) else error
            connection.send_bytes(msgspec.msgpack.encode(str(failure)))
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


def _serve(connection: Connection) -> None:
    setup = msgspec.msgpack.decode(connection.recv_bytes(), type=Setup)
    adopt_orphans()
    with own_core(), Nursery() as nursery, Roster(setup, nursery) as roster:
        while job := msgspec.msgpack.decode(connection.recv_bytes(), type=Fixtures):
            for fixture in job:
                connection.send_bytes(msgspec.msgpack.encode(play(setup, roster, *fixture)))


def play(setup: Setup, roster: Roster, game: int, block: int, bots: tuple[int, ...]) -> Delivery:
    players = roster.seat(bots, block)
    seeds = [shuffle.bot_seed(setup.seed, block, seat) for seat in range(4)]
    record = play_game(Game(setup.rules, partial(shuffle.hands, setup.seed, block)), players, seeds)
    forfeited = {fault.seat for fault in record.faults}
    logs = tuple(
        Log(game, bots[seat], text, seat in forfeited)
        for seat, player in enumerate(players)
        if (text := player.take_log())
    )
    times = tuple(ThinkTimes.of(player.think_times_s) for player in players)
    encoded = msgspec.msgpack.encode(StoredGame(game, block, bots, record, times))
    return Delivery(game, block, len(forfeited), encoded, logs)


def _stop(number: int, frame: object) -> None:
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _follow(runner: int) -> None:
    """Stops the worker in mid-game when the runner has been killed."""
    while os.getppid() == runner:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
