"""Run `arena serve`: the web process, with the background processes under its supervisor."""

import errno
import os
import shlex
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import Timeout
from waitress.server import create_server

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.common.text import one_line
from arena.competition.site_client import is_this_machine
from arena.competition.site_setup import CompetitionFolder
from arena.config.settings import MAX_UPLOAD_MB
from arena.host.os import raise_fd_limit
from arena.runs import executors
from arena.services import site_log
from arena.services.supervisor import Supervisor
from arena.store import locking
from arena.store.competition_database import CompetitionDatabase
from arena.store.run_folder import SITE
from arena.web import app, body_limits
from arena.web.app_state import AppState
from arena.web.cache import cache_pages

CONNECTIONS = 1000
_THREADS = 4
_REMEDIES = {
    errno.EADDRINUSE: "Another program has that port. Choose one with --port",
    errno.EACCES: "Only root may use a port under 1024. Choose another with --port",
}


def serve(
    folder: Path, host: str, port: int, workers: int | None, cluster: str | None, progress: Progress
) -> None:
    """Serve the site until Ctrl-C, or a request to stop."""
    competition = CompetitionFolder(Path(os.path.abspath(folder)), workers, cluster)
    # Leave spare descriptors: a connection may buffer its request and its response in files.
    connections = min(CONNECTIONS, raise_fd_limit() // 4)
    config = competition.prepare(progress)
    if cluster:
        executors.check_cluster(cluster)
    with ExitStack() as stack:
        lock, remedy = competition.folder / SITE / ".lock", "Serve it from a local disk."
        try:
            stack.enter_context(locking.locked(lock, wait_s=1, remedy=remedy))
        except Timeout:
            raise InputError(f"Another arena serves {lock.parents[1]}. Stop that first.") from None
        listener = stack.enter_context(_listen(host, port))
        site_log.configure()
        state = AppState(competition)
        state.current_config()  # This records the deadline and the quota in the audit log.
        channels: dict[int, Any] = {}
        server = create_server(
            cache_pages(app.create_app(state), state.cache, competition.folder), channels,
            sockets=[listener], threads=_THREADS, ident="arena",
            connection_limit=connections, asyncore_use_poll=True, recv_bytes=64 * 1024,
            max_request_body_size=2 * MAX_UPLOAD_MB * MB, max_request_header_size=32 * 1024,
            clear_untrusted_proxy_headers=False,
        )  # fmt: skip
        channel_class = body_limits.build_channel_class(state, channels)
        server.channel_class = channel_class  # type: ignore[union-attr]
        _announce(competition, folder, listener, progress)
        with Supervisor(competition, config.execution.machine.workers):
            server.run()
            progress.say("Stopping. The same command goes on where this leaves off.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host or "?", port), family=family, backlog=CONNECTIONS)
    except (OSError, UnicodeError, TypeError) as error:
        number = getattr(error, "errno", 0)
        remedy = _REMEDIES.get(number, "Give --host an address of this machine, such as 0.0.0.0")
        raise InputError(f"Can't listen on {one_line(host)}:{port}. {remedy}.") from None


def _announce(
    competition: CompetitionFolder, folder: Path, listener: socket.socket, progress: Progress
) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    if not is_this_machine(host):
        progress.warn(
            "Other machines reach the site by plain HTTP, where anybody on the way can read the "
            "links. docs/hosting.md shows how to put HTTPS in front."
        )
    with CompetitionDatabase(competition.folder) as db:
        run, people = folder / db.run_folder().relative_to(competition.folder), db.people()
        url = db.get_value("address") or address
    progress.say(f"Serving {address}/ until Ctrl-C. The games go into {run}.")
    if not any(person.organiser and person.is_current for person in people):
        invite = shlex.join(["arena", "invite", str(folder), "--organiser", "--url", url])
        progress.say(f"For your own link: {invite}")
