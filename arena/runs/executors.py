"""Choose where a run's games are played: in a pool on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from arena.common import guards
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.host import runtime
from arena.host.workspace import Workspace
from arena.runs.run_request import RunRequest
from arena.store.plan import SandboxStatus
from arena.store.run_database import RunStore
from arena.workers.pool import Pool, build_setup

if TYPE_CHECKING:
    from arena.workers.dask.cluster import Cluster

Factory = Callable[[RunStore, Workspace, list[int], list[str]], "Pool | Cluster"]
"""A function that makes an executor for these bot indices. The named bots are known to fail."""


@contextmanager
def open_factory(request: RunRequest, progress: Progress) -> Iterator[Factory]:
    """Yield an executor factory. Connect first, so a bad address fails before any write."""
    if request.cluster is None:
        yield lambda store, space, bots, _: Pool(
            build_setup(store.plan, bots, space), space.workers
        )
        return
    connection = _connect(request.cluster)
    from arena.workers.dask import cluster, worker_setup

    def on_cluster(store: RunStore, _: Workspace, bots: list[int], failing: list[str]) -> "Cluster":
        def record_worker(address: str, status: SandboxStatus) -> None:
            if status.unsandboxed:
                reason = f"on the worker {address}, {status.unsandboxed}"
                status = replace(status, unsandboxed=reason)
                progress.warn(runtime.no_sandbox_warning(reason))
            elif missing := guards.describe_missing(status.gaps):
                progress.warn(f"On the worker {address}: {missing}")
            store.replace_plan(store.plan.with_sandbox_status(status))

        execution = request.config.execution
        payload = worker_setup.build_payload(store.plan, bots, execution, store.folder, failing)
        return cluster.Cluster(client, payload, progress, record_worker)

    with connection as client:
        yield on_cluster


def check_cluster(address: str) -> None:
    """Raise an error if no run could play on this cluster."""
    with _connect(address):
        pass


def _connect(address: str) -> AbstractContextManager[Any]:
    try:
        from arena.workers.dask import connection
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install arena with its extra: pip install '.[cluster]'"
        ) from None
    return connection.connect(address)
