"""Write the log files that contain the bots' output."""

from collections.abc import Collection
from pathlib import Path

from arena.common.disk import remove, write
from arena.store.run_database import RunStore
from arena.store.text_limits import LOG_BYTES, size_of


def write_all(store: RunStore, skip: Collection[int] = ()) -> None:
    for index in range(len(store.plan.bots)):
        if index not in skip:
            write_bot(store, index, store.folder)


def write_bot(store: RunStore, index: int, folder: Path) -> None:
    """Write one bot's logs into a run's folder or into its feedback folder."""
    bot = store.plan.bots[index]
    log_folder = folder / "logs" / bot.folder
    # Track stale logs: only the first forfeits keep a log, and an earlier game may finish later.
    stale = set(log_folder.glob("game-*.log"))
    output, size = [], 0
    for log in store.logs(index):
        if log.forfeited:
            write(path := folder / bot.log_path(log.game), log.text)
            stale.discard(path)
        else:
            output.append(f"=== game {log.game} ===\n{log.text.rstrip()}\n")
            size += size_of(log.text)
    if size >= LOG_BYTES:
        output += [f"[arena] This exceeds {LOG_BYTES:,} bytes, so any other game's is left out.\n"]
    if output:
        write(log_folder / "output.log", "".join(output))
    for path in stale:
        remove(path)
