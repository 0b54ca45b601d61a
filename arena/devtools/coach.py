"""Asks a bot that gives `values` what the choices in a position are worth."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from arena.common.errors import InputError
from arena.common.faults import Forfeit, with_output
from arena.common.text import one_line
from arena.devtools.answer_cache import AnswerCache
from arena.hearts import shuffle
from arena.hearts.cards import mask_of, names_of, parse
from arena.host.parallel import Patrol, in_parallel
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.host.sandbox import Program
from arena.host.workspace import Workspace
from arena.report.decisions import Decision
from arena.report.review.costs import where

MOST_VALUE = 1000
PATIENCE = 10
"""A review is no contest, so a coach has so many times `limits.move_ms`."""

Values = dict[str, float]
Ask = Callable[[Decision, Sequence[str], int], Values]
"""Takes a decision, the choices to weigh, and a number that stands for fresh samples."""
_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


class _CoachRequest(NamedTuple):
    """All that the coach is told for one answer."""

    view: dict[str, Any]
    choices: Sequence[str]
    seed: int

    @classmethod
    def of(cls, decision: Decision, choices: Sequence[str], look: int) -> "_CoachRequest":
        label = f"review/{decision['game']}/{decision['deal']}/{decision['trick']}"
        return cls(decision["view"], choices, shuffle.bot_seed(label, look, decision["seat"]))


class _NotStored(Exception):
    """The coach has not answered this question before."""


class Coaching:
    """Runs one process of the coach for each worker, and asks it what the cache lacks."""

    def __init__(
        self, workspace: Workspace, program: Program, name: str, cache: AnswerCache
    ) -> None:
        self._workspace, self._program, self._name, self._cache = workspace, program, name, cache

    def from_cache(self, task: Callable[[_Item, Ask], _Outcome], item: _Item) -> _Outcome | None:
        """Return the task's outcome if every answer that it needs is stored."""
        try:
            return task(item, self._stored)
        except _NotStored:
            return None

    def each(
        self, task: Callable[[_Item, Ask], _Outcome], items: Sequence[_Item]
    ) -> list[_Outcome]:
        players: dict[Nursery, ProcessPlayer] = {}

        def one(item: _Item, nursery: Nursery, patrol: Patrol) -> _Outcome:
            if nursery not in players:
                players[nursery] = self._workspace.player(self._program, nursery, patrol)
                players[nursery].be_patient(PATIENCE)
            return task(item, partial(self._answer, players[nursery]))

        return in_parallel(one, items, self._workspace.workers)

    def _stored(self, decision: Decision, choices: Sequence[str], look: int) -> Values:
        # The folder may have come from somebody else, so its values are checked like a reply's.
        values = _legal(self._cache.get(_CoachRequest.of(decision, choices, look)), decision)
        if not values.keys() >= {*choices}:
            raise _NotStored
        return values

    def _answer(
        self, player: ProcessPlayer, decision: Decision, choices: Sequence[str], look: int
    ) -> Values:
        with suppress(_NotStored):
            return self._stored(decision, choices, look)
        question = _CoachRequest.of(decision, choices, look)
        values = self._ask(player, decision, question)
        self._cache.add(question, values)
        return values

    def _ask(self, player: ProcessPlayer, decision: Decision, question: _CoachRequest) -> Values:
        """Each question is a game of its own, so no answer depends on what was asked before."""
        view, choices, seed = question
        place = f"game {decision['game']}, {where(decision['deal'], decision['trick'])}"
        try:
            player.start({"type": "game_start", "seat": view["seat"], "seed": seed})
            given = player.weigh(view, choices)
        except Forfeit as forfeit:
            player.dismiss(forfeit)
            if forfeit.kind == "startup":
                failure = with_output(forfeit.message, forfeit.output)
                raise InputError(f"The coach {self._name} did not start: {failure}") from None
            advice = f" It had {PATIENCE} times that long, and --config can raise the limit."
            failure = with_output(
                forfeit.message + advice * (forfeit.cause == "computing"), forfeit.output
            )
            raise InputError(f"The coach failed in {place}: {self._name} {failure}") from None
        if not isinstance(given, dict):
            raise InputError(
                f"{self._name} can't coach: its reply has no `values`, such as "
                '{"QS": -1.2, "4D": 0.3}. Choose another --coach, or in Python derive it from '
                "arena.sdk.Coach and set self.values. See docs/review.md."
            )
        values = _legal(given, decision)
        for choice in choices:
            if choice not in values:
                raise InputError(
                    f"In {place}, {self._name} gave no value from -{MOST_VALUE} to {MOST_VALUE} "
                    f'for "{choice}". A coach must value each choice in the request\'s `weigh`. '
                    f"It gave {one_line(str(given))}"
                )
        return values


def _legal(given: dict[str, Any], decision: Decision) -> Values:
    """The values of choices that the seat has, with each pass's cards in order."""
    legal, size = decision["legal"], 3 if decision["kind"] == "pass" else 1
    values: Values = {}
    for text, value in given.items():
        cards = [card for word in text.split() if (card := parse(word)) is not None]
        names = names_of(mask_of(set(cards)))
        fits = len(text.split()) == len(names) == size and set(names) <= set(legal)
        if fits and type(value) in (int, float) and abs(value) <= MOST_VALUE:
            values.setdefault(" ".join(names), float(value))
    return values
