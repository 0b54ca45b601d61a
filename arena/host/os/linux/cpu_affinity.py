"""Count the usable cores, pin processes to one, and adopt orphaned processes, on Linux."""

import ctypes
import errno
import itertools
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from arena.host.os.linux import cgroups

_PR_SET_CHILD_SUBREAPER = 36


def usable_cores() -> int:
    """Count the cores that this process may use, within its control groups' quotas."""
    return min([len(os.sched_getaffinity(0)), *cgroups.core_quotas()])


@contextmanager
def pin_to_core() -> Iterator[None]:
    """Pin this thread, and the processes that it starts, to the least claimed core.

    A claim is a name bound in the abstract socket namespace, so all runs on the machine see it, and
    it is released when its process exits. Nothing listens on the socket.
    """
    allowed = os.sched_getaffinity(0)
    with socket.socket(socket.AF_UNIX) as claim:
        for layer, core in itertools.product(range(1024), sorted(allowed)):
            try:
                claim.bind(f"\0hearts-arena/core/{core}/{layer}")
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        os.sched_setaffinity(0, {core})
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def adopt_orphans() -> None:
    """Become a subreaper for the bots' descendants, since a container's init may not reap them."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
