"""Connect to a Dask scheduler, with a clear error if that fails."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import distributed

from arena.common.errors import HostError, InputError
from arena.common.text import one_line

_CONNECT_S = 4
_DASK_LOGS = ("distributed", "distributed.client", "tornado.application")
_ADDRESS = re.compile(r"(?:(tcp|tls)://)?(?:[\w.-]+|\[[\w:.%]+\]):([0-9]{1,5})")


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Yield a Dask client. TLS follows Dask's own configuration."""
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", module="distributed")
        # Silence Dask, which logs a traceback for each failure that arena reports itself.
        for log in map(logging.getLogger, _DASK_LOGS):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        client = _connect(address)
        try:
            yield client
        finally:
            with suppress(Exception):
                client.close(timeout=2)


def _connect(address: str) -> Any:
    shown, parts = one_line(address), _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts[2]) < 65536:
        raise InputError(f"--cluster takes a host and port, such as tcp://host:8786, not {shown}.")
    _check_tls(parts[1] == "tls")
    client: Callable[..., Any] = distributed.Client
    try:
        return client(address, timeout=_CONNECT_S, set_as_default=False)
    except OSError as error:
        cause = one_line(str(error.__cause__ or error).rpartition(">: ")[2], 300)
        raise HostError(
            f"No Dask scheduler answers at {shown} ({cause}). Start one with `dask scheduler` and "
            "give the address that it prints, or leave --cluster out to play on this machine."
        ) from None


def _check_tls(use_tls: bool) -> None:
    """Check the TLS settings first: a client that fails on them hangs in garbage collection."""
    security: Callable[[], Any] = distributed.Security
    try:
        settings = security().get_connection_args("client")
    except (OSError, ValueError) as error:
        raise InputError(f"Dask's TLS files can't be used: {error}. Check their paths.") from None
    if use_tls and settings["ssl_context"] is None:
        raise InputError("A tls:// address needs Dask's TLS settings; docs/cluster.md has them.")
    if settings["require_encryption"] and not use_tls:
        raise InputError("Dask's settings require encryption. Give a tls:// address.")
