"""Carry out an organiser's order to grade the class. The ladder service calls this."""

import time

from msgspec.structs import replace

from arena.common.errors import ArenaError, describe_error
from arena.competition import sync
from arena.competition.grading import class_to_grade, command, orders
from arena.competition.grading.orders import Order
from arena.competition.site_setup import CompetitionFolder
from arena.runs.run_request import RecoveryHints
from arena.services.site_log import LogProgress
from arena.store.competition_database import CompetitionDatabase

_REPORT_EVERY_S = 2
_HINTS = RecoveryHints("move that folder away, and grade everybody again")


class _OrderProgress(LogProgress):
    """Progress that the organiser's page shows."""

    def __init__(self, db: CompetitionDatabase, order: Order) -> None:
        super().__init__()
        self._db, self._order, self._reported_at = db, order, 0.0

    def games(self, played: int, planned: int, forfeits: int) -> None:
        if played == planned or time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            text = f"{played:,} of {planned:,} games are played."
            orders.write(self._db, replace(self._order, text=text))


def carry_out(competition: CompetitionFolder, db: CompetitionDatabase, order: Order) -> None:
    """Grade the class, and store the outcome with the order. An error does not stop the ladder."""
    export = orders.path_of(db, orders.EXPORT)
    try:
        with sync.open_roster(competition.folder) as locked:
            config = competition.config(with_bots=True)
            graded = class_to_grade.read(locked, config, _HINTS, cluster=competition.cluster)
        uploads = command.Uploads(
            export if order.has_export else None,
            order.column if order.has_export else None,
            orders.path_of(db, orders.GRADEBOOK) if order.has_export else None,
            orders.path_of(db, orders.FEEDBACK),
        )
        result = command.grade(graded, uploads, _OrderProgress(db, order))
    except (ArenaError, OSError) as error:
        text = describe_error(error).replace(str(export), "The file that you sent")
        orders.write(db, replace(order, state="failed", text=text))
        return
    except Exception:
        # Otherwise the service would meet this order again after each restart, and never play.
        orders.write(db, replace(order, state="failed", text="arena failed. See the site's log."))
        raise
    files = {path.name: description for path, description in result.files.items()}
    cautions = tuple(result.cautions)
    orders.write(
        db, replace(order, state="done", text=result.summary, cautions=cautions, files=files)
    )
