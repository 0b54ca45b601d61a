"""Writes what the bots printed."""

from collections.abc import Collection
from pathlib import Path

from arena.common.disk import remove, write
from arena.store.database import RunStore
from arena.store.text_limits import LOG_BYTES, size_of


def write_all(store: RunStore, but: Collection[int] = ()) -> None:
    for number in range(len(store.plan.bots)):
        if number not in but:
            write_own(store, number, store.folder)


def write_own(store: RunStore, number: int, folder: Path) -> None:
    """One bot's, into a run's folder or its feedback folder."""
    bot = store.plan.bots[number]
    own = folder / "logs" / bot.folder
    # An earlier forfeit may have taken a log's place since the files were last written.
    stale = set(own.glob("game-*.log"))
    output, size = [], 0
    for log in store.logs(number):
        if log.forfeited:
            write(path := folder / bot.log_of(log.game), log.text)
            stale.discard(path)
        else:
            output.append(f"=== game {log.game} ===\n{log.text.rstrip()}\n")
            size += size_of(log.text)
    if size >= LOG_BYTES:
        output.append(
            f"[arena] This passes {LOG_BYTES:,} bytes, so any other game's is left out.\n"
        )
    if output:
        write(own / "output.log", "".join(output))
    for path in stale:
        remove(path)
