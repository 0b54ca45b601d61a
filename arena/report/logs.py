"""Writes what the bots printed."""

from arena.disk import write
from arena.store.database import Store


def write_all(store: Store) -> None:
    for number, bot in enumerate(store.plan.bots):
        output = []
        for log in store.logs(number):
            if log.forfeited:
                write(store.folder / bot.log_of(log.game), log.text)
            else:
                output.append(f"=== game {log.game} ===\n{log.text.rstrip()}\n")
        if output:
            write(store.folder / "logs" / bot.folder / "output.log", "".join(output))
