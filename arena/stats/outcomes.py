"""How each seat did in each game, as arrays. All rankings and verdicts start from these."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from arena.hearts.record import GameRecord
from arena.hearts.rules import ALL_POINTS, Rules
from arena.store.plan import StoredGame

Floats = npt.NDArray[np.float64]
Integers = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
_Places = TypeVar("_Places", float, Floats)

RANGES = {"score": (-3.0, 3.0), "win_rate": (0.0, 1.0)}
"""Of the metrics that go by places, which every run reports."""


def ends_of(metric: str, rules: Rules) -> tuple[float, float]:
    """The worst figure that there can be, and the best."""
    if metric in RANGES:
        return RANGES[metric]
    jack, moon = rules.jack_of_diamonds, -ALL_POINTS if rules.moon == "subtract" else 0
    return (
        max(ALL_POINTS + max(jack, 0), rules.no_tricks),
        min(moon + min(jack, 0), rules.no_tricks),
    )


def charged_points(record: GameRecord, seat: int) -> list[int]:
    """A seat's points by deal. A deal that its bot did not finish counts as the worst there is."""
    points = [deal.points[seat] for deal in record.deals]
    for fault in record.faults:
        if fault.seat == seat:
            points[fault.deal - 1 :] = [max(ALL_POINTS, p) for p in points[fault.deal - 1 :]]
    return points


def score_of(places: _Places) -> _Places:
    return 5 - 2 * places


def wins_of(places: Floats) -> Floats:
    """A shared first place is a share of a win. A forfeit wins nothing, even if all forfeit."""
    first = (places == places.min(axis=-1, keepdims=True)) & (places < 4)
    shares: Floats = first / np.maximum(first.sum(axis=-1, keepdims=True), 1)
    return shares


@dataclass(frozen=True)
class Outcomes:
    """A row a game, in the order of their ids. Four columns go by seat."""

    id: Integers
    block: Integers
    deals: Integers
    moons: Integers
    bots: Integers
    totals: Integers
    places: Floats
    points: Integers
    forfeited: Flags

    @classmethod
    def of(cls, games: Sequence[StoredGame]) -> "Outcomes":
        def by_seat(rows: list[Any], kind: type) -> Any:
            return np.array(rows, dtype=kind).reshape(-1, 4)

        records = [game.record for game in games]
        totals = by_seat([record.totals for record in records], np.int64)
        points, forfeited = totals.copy(), np.zeros(totals.shape, dtype=bool)
        for row, record in enumerate(records):
            for fault in record.faults:
                points[row, fault.seat] = sum(charged_points(record, fault.seat))
                forfeited[row, fault.seat] = True
        moons = [sum(deal.moon is not None for deal in record.deals) for record in records]
        return cls(
            np.array([game.id for game in games], dtype=np.int64),
            np.array([game.block for game in games], dtype=np.int64),
            np.array([len(record.deals) for record in records], dtype=np.int64),
            np.array(moons, dtype=np.int64),
            by_seat([game.bots for game in games], np.int64),
            totals,
            by_seat([record.places for record in records], np.float64),
            points,
            forfeited,
        )

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        parts = parts or [cls.of([])]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def rows(self, chosen: Flags | slice) -> "Outcomes":
        return Outcomes(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def with_ties_shared(self) -> "Outcomes":
        """Seats that forfeit together share the last places, so every game's places sum to 10."""
        behind = np.sign(self.places[:, :, None] - self.places[:, None, :]).sum(axis=2)
        return replace(self, places=2.5 + behind / 2)

    def metric(self, name: str) -> Floats:
        return score_of(self.places) if name == "score" else wins_of(self.places)

    def by_bot(self, values: npt.ArrayLike, bots: int) -> Floats:
        """The sum, for each bot, of a value that is given for every seat."""
        weights = np.broadcast_to(values, self.bots.shape).ravel().astype(float)
        return np.bincount(self.bots.ravel(), weights, minlength=bots).astype(float)
