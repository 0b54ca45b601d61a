"""Remembers what is done with each stage, so that an update need not go through them all again.

The files are working files, which may be lost. `report`, `verify` and `load` never use them.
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
from arena.stats.aggregates import Digest, digests
from arena.stats.analysis import Analysis, analyse
from arena.store.database import RunStore
from arena.store.folder import WORK
from arena.store.plan import Stage


def _array_to_parts(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _array_of_parts(_: type, parts: Any) -> object:
    kind, shape, data = parts
    return np.frombuffer(data, kind).reshape(shape)


_encode = msgspec.msgpack.Encoder(enc_hook=_array_to_parts).encode
_decode = msgspec.msgpack.Decoder(list[Digest], dec_hook=_array_of_parts).decode


Memory = dict[tuple[str, range, int], list[Digest]]
"""For whoever follows a run as it goes on: by seed, a stage's games, and how many were stored."""


def analysis(store: RunStore, memory: Memory) -> Analysis:
    """The same as `analyse` gives."""
    plan = store.plan
    if not plan.is_updated:
        return analyse(plan, store.games())
    stored = store.stored()
    unfinished, known = schedule.unfinished(plan, stored), memory.copy()
    memory.clear()
    for stage in plan.stages:
        key = stage.seed, stage.games, stored.count(1, stage.games.start, stage.games.stop)
        memory[key] = known.get(key) or _of(store, stage, stage not in unfinished)
    return Analysis.from_digests(plan, [each for parts in memory.values() for each in parts])


def write_logs(store: RunStore) -> None:
    """Those of a version that has left are written once."""
    plan = store.plan
    changing = [each for each in plan.stages if each.retired or each.withdrawn or each.restored]
    marks = [_path(store, each, f"{commitment(each.seed)[:16]}.logged") for each in changing]
    written: set[int] = set()
    for stage, mark in zip(changing, marks, strict=True):
        written.difference_update(stage.restored)
        written.update((*stage.retired, *stage.withdrawn) if mark.exists() else ())
    logs.write_all(store, but=written)
    for mark in itertools.filterfalse(Path.exists, marks):
        disk.write(mark, "")


def _of(store: RunStore, stage: Stage, finished: bool) -> list[Digest]:
    """Digests a stage's games. A finished stage's are cached under a hash of them and of arena."""
    if not finished:
        return list(digests(store.plan, store.games(stage.games)))
    path = _path(
        store, stage, f"{store.fingerprint(stage.games)[:16]}-{fingerprint.hash_source()}.digest"
    )
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return _decode(path.read_bytes())
    parts = list(digests(store.plan, store.games(stage.games)))
    for outdated in path.parent.glob(f"{stage.number}-*.digest"):
        disk.remove(outdated)
    # Whoever is writing the report may clear the draft away.
    with suppress(FileNotFoundError):
        disk.write(path, _encode(parts))
    return parts


def _path(store: RunStore, stage: Stage, key: str) -> Path:
    return store.folder / WORK / "digests" / f"{stage.number}-{key}"
