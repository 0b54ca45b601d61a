"""Ask a coach, which is a bot that replies with `values`, to rate the choices in a position."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from arena.common.errors import InputError
from arena.common.faults import Forfeit, with_output
from arena.common.text import one_line
from arena.devtools.answer_cache import AnswerCache
from arena.hearts import shuffle
from arena.hearts.cards import mask_of, names_of, parse
from arena.host.parallel import WaitCallback, run_in_parallel
from arena.host.player import ProcessPlayer
from arena.host.process import ProcessManager
from arena.host.sandbox import Program
from arena.host.workspace import Workspace
from arena.report.review.costs import format_position
from arena.report.training_data import Decision

MAX_VALUE = 1000
TIME_FACTOR = 10
"""A coach gets this multiple of `limits.move_ms`, since a review is not competitive."""

Values = dict[str, float]
Ask = Callable[[Decision, Sequence[str], int], Values]
"""A function that asks the coach to value a decision's choices. The int selects the seed."""
_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


class _NotStored(Exception):
    """The coach has not answered this question before."""


class CoachPool:
    """A pool with one coach process per worker. The coach is asked only on a cache miss."""

    def __init__(
        self, workspace: Workspace, program: Program, name: str, cache: AnswerCache
    ) -> None:
        self._workspace, self._program, self._name, self._cache = workspace, program, name, cache

    def from_cache(self, task: Callable[[_Item, Ask], _Outcome], item: _Item) -> _Outcome | None:
        """Return the task's outcome if every answer that it needs is stored."""
        try:
            return task(item, partial(self._answer, None))
        except _NotStored:
            return None

    def map(self, task: Callable[[_Item, Ask], _Outcome], items: Sequence[_Item]) -> list[_Outcome]:
        """Run the task on each item in parallel, giving it a function that asks the coach."""
        players: dict[ProcessManager, ProcessPlayer] = {}

        def run_task(item: _Item, manager: ProcessManager, on_wait: WaitCallback) -> _Outcome:
            if manager not in players:
                players[manager] = self._workspace.player(self._program, manager, on_wait)
                players[manager].scale_move_limit(TIME_FACTOR)
            return task(item, partial(self._answer, players[manager]))

        return run_in_parallel(run_task, items, self._workspace.workers)

    def _answer(
        self, player: ProcessPlayer | None, decision: Decision, choices: Sequence[str], sample: int
    ) -> Values:
        """Return the cached answer, or else ask `player`. If that is None, raise _NotStored."""
        label = f"review/{decision['game']}/{decision['deal']}/{decision['trick']}"
        seed = shuffle.bot_seed(label, sample, decision["seat"])
        question = decision["view"], choices, seed
        # Validate cached values like a reply, since the cache may have come from somebody else.
        values = _valid_values(self._cache.get(question), decision)
        if not values.keys() >= {*choices}:
            if player is None:
                raise _NotStored
            values = self._ask(player, decision, choices, seed)
            self._cache.add(question, values)
        return values

    def _ask(
        self, player: ProcessPlayer, decision: Decision, choices: Sequence[str], seed: int
    ) -> Values:
        """Ask the coach in a new game, so that no answer depends on earlier questions."""
        view, position = decision["view"], format_position(decision["deal"], decision["trick"])
        location = f"game {decision['game']}, {position}"
        try:
            player.start({"type": "game_start", "seat": view["seat"], "seed": seed})
            raw_values = player.weigh(view, choices)
        except Forfeit as forfeit:
            player.dismiss(forfeit)
            if forfeit.kind == "startup":
                failure = forfeit.full_message
                raise InputError(f"The coach {self._name} did not start: {failure}") from None
            advice = f" It had {TIME_FACTOR} times that long, and --config can raise the limit."
            message = forfeit.message + advice * (forfeit.cause == "computing")
            failure = with_output(message, forfeit.output)
            raise InputError(f"The coach failed in {location}: {self._name} {failure}") from None
        if not isinstance(raw_values, dict):
            raise InputError(
                f"{self._name} can't coach: its reply has no `values`, such as "
                '{"QS": -1.2, "4D": 0.3}. Choose another --coach, or in Python derive it from '
                "arena.sdk.Coach and set self.values. See docs/review.md."
            )
        values = _valid_values(raw_values, decision)
        for choice in choices:
            if choice not in values:
                raise InputError(
                    f"In {location}, {self._name} gave no value from -{MAX_VALUE} to {MAX_VALUE} "
                    f'for "{choice}". A coach must value each choice in the request\'s `weigh`. '
                    f"It gave {one_line(str(raw_values))}"
                )
        return values


def _valid_values(raw_values: dict[str, Any], decision: Decision) -> Values:
    """Return only the valid values of legal choices, with each pass's cards in order."""
    legal, size = decision["legal"], 3 if decision["kind"] == "pass" else 1
    values: Values = {}
    for text, value in raw_values.items():
        cards = [card for word in text.split() if (card := parse(word)) is not None]
        names = names_of(mask_of(set(cards)))
        fits = len(text.split()) == len(names) == size and set(names) <= set(legal)
        if fits and type(value) in (int, float) and abs(value) <= MAX_VALUE:
            values.setdefault(" ".join(names), float(value))
    return values
