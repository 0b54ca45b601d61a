"""Store each seat's result in each game, as arrays. All rankings and verdicts start from these."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from arena.hearts.cards import NAMES
from arena.hearts.record import GameRecord
from arena.hearts.rules import ALL_POINTS, Rules
from arena.store.games import StoredGame
from arena.store.plan import GAMES_PER_TABLE

Floats = npt.NDArray[np.float64]
Integers = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
_Places = TypeVar("_Places", float, Floats)

_CARD_POINTS = np.array([13 if name == "QS" else int(name[1] == "H") for name in NAMES])

METRICS = ("score", "win_rate", "points")
RANGES = {"score": (-3.0, 3.0), "win_rate": (0.0, 1.0)}
"""The ranges of the metrics based on finishing places, which every run reports."""


def metric_range(metric: str, rules: Rules) -> tuple[float, float]:
    """Return the worst possible figure and the best."""
    if metric in RANGES:
        return RANGES[metric]
    jack, moon = rules.jack_of_diamonds, -ALL_POINTS if rules.moon == "subtract" else 0
    return (
        max(ALL_POINTS + max(jack, 0), rules.no_tricks),
        min(moon + min(jack, 0), rules.no_tricks),
    )


def charged_points(record: GameRecord, seat: int) -> list[int]:
    """Return a seat's points by deal. A deal that its bot did not finish counts at least 26."""
    points = [deal.points[seat] for deal in record.deals]
    for fault in record.faults:
        if fault.seat == seat:
            points[fault.deal - 1 :] = [max(ALL_POINTS, p) for p in points[fault.deal - 1 :]]
    return points


def score_of(places: _Places) -> _Places:
    return 5 - 2 * places


def wins_of(places: Floats) -> Floats:
    """Return each seat's share of the win. A forfeit wins nothing, even if all forfeit."""
    first = (places == places.min(axis=-1, keepdims=True)) & (places < 4)
    shares: Floats = first / np.maximum(first.sum(axis=-1, keepdims=True), 1)
    return shares


def _card_points(records: Sequence[GameRecord]) -> Integers:
    """Return the points of the hearts and queens that were taken, by game and seat."""
    deals = [deal for record in records for deal in record.deals]
    plays = np.frombuffer(b"".join(deal.plays for deal in deals), np.uint8).reshape(-1, 4)
    winners = np.frombuffer(b"".join(deal.winners for deal in deals), np.uint8)
    tricks = np.array([13 * len(record.deals) for record in records], dtype=np.int64)
    seats = 4 * np.arange(len(records)).repeat(tricks) + winners
    taken = np.bincount(seats, _CARD_POINTS[plays].sum(axis=1), 4 * len(records))
    return taken.astype(np.int64).reshape(-1, 4)


@dataclass(frozen=True)
class Outcomes:
    """Results with a row for each game, in the order of ids. Four columns are the four seats."""

    id: Integers
    block: Integers
    deals: Integers
    moons_shot: Integers
    bots: Integers
    totals: Integers
    places: Floats
    points: Integers
    """The totals, with each forfeited deal counted as at least 26."""
    forfeited: Flags
    card_points: Integers
    """The points of the hearts and queens taken, before any adjustment for shooting the moon."""

    @classmethod
    def from_games(cls, games: Sequence[StoredGame]) -> "Outcomes":
        def by_seat(rows: list[Any], kind: type) -> Any:
            return np.array(rows, dtype=kind).reshape(-1, 4)

        records = [game.record for game in games]
        totals = by_seat([record.totals for record in records], np.int64)
        points, forfeited = totals.copy(), np.zeros(totals.shape, dtype=bool)
        for row, record in enumerate(records):
            for fault in record.faults:
                points[row, fault.seat] = sum(charged_points(record, fault.seat))
                forfeited[row, fault.seat] = True
        shooters = ([deal.moon for deal in record.deals] for record in records)
        moons_shot = [[each.count(seat) for seat in range(4)] for each in shooters]
        return cls(
            np.array([game.id for game in games], dtype=np.int64),
            np.array([game.block for game in games], dtype=np.int64),
            np.array([len(record.deals) for record in records], dtype=np.int64),
            by_seat(moons_shot, np.int64),
            by_seat([game.bots for game in games], np.int64),
            totals,
            by_seat([record.places for record in records], np.float64),
            points,
            forfeited,
            _card_points(records),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        parts = parts or [cls.from_games([])]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @property
    def moons(self) -> Integers:
        """The number of moons in each game."""
        return np.asarray(self.moons_shot.sum(axis=1))

    @cached_property
    def _table_order(self) -> Integers:
        """The flat indices that sort each game's seats by bot."""
        return self.bots.argsort(axis=1) + 4 * np.arange(len(self.bots))[:, None]

    @property
    def tables(self) -> Integers:
        """Each table's bots, in ascending order. The games must be whole tables."""
        return self.bots.take(self._table_order[::GAMES_PER_TABLE])

    def sum_by_table(self, values: npt.ArrayLike) -> Floats:
        """Sum a value that is given for every seat over each table's games, ordered as `tables`."""
        ordered = np.broadcast_to(values, self.bots.shape).take(self._table_order)
        return np.asarray(np.einsum("tgs->ts", ordered.reshape(-1, GAMES_PER_TABLE, 4)), float)

    def rows(self, chosen: Flags | Integers | slice) -> "Outcomes":
        return Outcomes(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def with_ties_shared(self) -> "Outcomes":
        """Let seats that forfeit together share the last places, so a game's places sum to 10."""
        uneven = self.places @ np.ones(4) != 10
        if not uneven.any():
            return self
        places, rows = self.places.astype(float), self.places[uneven]
        places[uneven] = 2.5 + np.sign(rows[:, :, None] - rows[:, None, :]).sum(axis=2) / 2
        return replace(self, places=places)

    def metric(self, name: str) -> Floats:
        return score_of(self.places) if name == "score" else wins_of(self.places)

    def by_bot(self, values: npt.ArrayLike, bots: int) -> Floats:
        """Sum, for each bot, a value that is given for every seat."""
        weights = np.broadcast_to(values, self.bots.shape).ravel().astype(float)
        return np.bincount(self.bots.ravel(), weights, minlength=bots).astype(float)

    def mean_by_bot(self, values: npt.ArrayLike, per: npt.ArrayLike, bots: int) -> Floats:
        """Return each bot's sum of `values` over its sum of `per`, or 0 if it has not played."""
        return self.by_bot(values, bots) / np.maximum(self.by_bot(per, bots), 1)

    def points_per_deal(self, bots: int) -> Floats:
        """Return each bot's raw mean, not adjusted for its opponents."""
        return self.mean_by_bot(self.points, self.deals[:, None], bots)
