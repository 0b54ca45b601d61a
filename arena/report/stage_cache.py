"""Cache the work done for each stage, so that an update need not repeat it.

The cache files may be lost at any time. `report`, `verify` and `load` never use them.
"""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from arena.common import disk, fingerprint
from arena.hearts.shuffle import commitment
from arena.report import logs
from arena.scheduling import schedule
from arena.stats.aggregates import Aggregates, aggregate_in_batches
from arena.stats.analysis import Analysis, analyse
from arena.store.plan import Stage
from arena.store.run_database import RunStore
from arena.store.run_folder import WORK


def _array_to_parts(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _array_from_parts(_: type, parts: Any) -> object:
    kind, shape, data = parts
    return np.frombuffer(data, kind).reshape(shape)


_encode = msgspec.msgpack.Encoder(enc_hook=_array_to_parts).encode
_decode = msgspec.msgpack.Decoder(list[Aggregates], dec_hook=_array_from_parts).decode


MemoryCache = dict[tuple[str, range, int], list[Aggregates]]
"""An in-memory cache for following a live run, keyed by stage seed, game range and stored count."""


def analyse_cached(store: RunStore, cache: MemoryCache) -> Analysis:
    """Return the same analysis as `analyse`, reusing cached work."""
    plan = store.plan
    if not plan.is_updated:
        return analyse(plan, store.games())
    stored = store.stored_mask()
    unfinished, previous = schedule.unfinished_stages(plan, stored), cache.copy()
    cache.clear()
    for stage in plan.stages:
        key = stage.seed, stage.games, stored.count(1, stage.games.start, stage.games.stop)
        cache[key] = previous.get(key) or _load_stage(store, stage, stage not in unfinished)
    return Analysis.from_aggregates(plan, [each for parts in cache.values() for each in parts])


def write_logs(store: RunStore) -> None:
    """Write the bots' logs. Those of a version that has left the run are written only once."""
    plan = store.plan
    changing = [each for each in plan.stages if each.retired or each.withdrawn or each.restored]
    markers = [_path(store, each, f"{commitment(each.seed)[:16]}.logged") for each in changing]
    written: set[int] = set()
    for stage, marker in zip(changing, markers, strict=True):
        written.difference_update(stage.restored)
        written.update((*stage.retired, *stage.withdrawn) if marker.exists() else ())
    logs.write_all(store, skip=written)
    for marker in itertools.filterfalse(Path.exists, markers):
        disk.write(marker, "")


def _load_stage(store: RunStore, stage: Stage, finished: bool) -> list[Aggregates]:
    """Aggregate a stage's games. A finished stage is cached by a hash of its games and arena."""
    if not finished:
        return list(aggregate_in_batches(store.plan, store.games(stage.games)))
    key = f"{store.fingerprint(stage.games)[:16]}-{fingerprint.hash_source()}"
    path = _path(store, stage, f"{key}.digest")
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return _decode(path.read_bytes())
    parts = list(aggregate_in_batches(store.plan, store.games(stage.games)))
    for outdated in path.parent.glob(f"{stage.number}-*.digest"):
        disk.remove(outdated)
    # Ignore a missing temporary file: another process writing the report may have deleted it.
    with suppress(FileNotFoundError):
        disk.write(path, _encode(parts))
    return parts


def _path(store: RunStore, stage: Stage, key: str) -> Path:
    return store.folder / WORK / "digests" / f"{stage.number}-{key}"
