"""Describe how an earlier release's CSV files may differ from current ones, for `arena verify`."""

from collections.abc import Iterable

from arena.store.run_database import RunStore

_ADDED_IN_FORMAT_2 = ("entrants", "differences", "versions")


def may_be_missing(store: RunStore, table: str) -> bool:
    """Tell whether the release that began the run did not write this table."""
    return table in _ADDED_IN_FORMAT_2 and _began_in_format_1(store)


def names_every_log(store: RunStore, log_cells: Iterable[str]) -> bool:
    """Tell whether faults.csv names a log for every forfeit, as it did in format 1."""
    return _began_in_format_1(store) and all(log_cells)


def _began_in_format_1(store: RunStore) -> bool:
    return store.files(0) is None
