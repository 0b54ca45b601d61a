"""Define playout policies: compiled functions that choose a card from what a seat may know.

To Numba, each policy is a type of its own. So a function that takes one is compiled once for each
policy, with the policy's code inside it.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, overload

import numba
from numba import extending, types
from numba.core.imputils import lower_constant

from arena.sdk import Bot, PassView, PlayView
from arena.sim import linking
from arena.sim.compiler import compiled, require_function
from arena.sim.errors import CompileError
from arena.sim.masks import (
    highest,
    last,
    lowest,
    names,
    of_highest_rank,
    random_card,
    random_number,
)
from arena.sim.sampling import sampler
from arena.sim.state import State, Turn, play, turn_of

Chooser = Callable[[Turn], int]
DEFINED: list["Policy"] = []
"""Every policy of this process."""
_functions: dict[str, Any] = {}
"""The types of each policy's function, without and with the default pass, by its type's name."""


class Policy(linking.Compilable):
    """A function from a Turn to a legal card. Compiled code can take it as an argument."""

    __name__: str

    def __init__(self, function: FunctionType, passes: bool) -> None:
        if function.__code__.co_argcount - len(function.__defaults__ or ()) != 1:
            raise CompileError.in_function(function.__code__, "must take one argument, the turn.")
        self._choose = function if passes else _with_default_pass(function)
        functools.update_wrapper(self, function)
        self.__wrapped__, self._function = self._choose, function
        DEFINED.append(self)

    def __call__(self, turn: Turn) -> int:
        """Choose a card. From Python this runs uncompiled, so a debugger can step through it."""
        card: int = self._choose(turn)
        return card

    def __repr__(self) -> str:
        return f"<policy {self.__name__}>"

    def __reduce__(self) -> str:
        """Pickle it by name, as a function is."""
        return self._function.__qualname__

    def for_numba(self) -> object:
        name = f"policy_{linking.content_key(self._choose)}"
        linked = (linking.link(each, inline=True) for each in (self._function, self._choose))
        _functions[name] = [*map(numba.typeof, linked)]
        return _LinkedPolicy(_PolicyType(name))

    def as_bot(self) -> Bot:
        """Return a bot that plays by this policy. `arena.testing` and `SingleSeat` call this."""
        return _PolicyPlayer(self)


class _LinkedPolicy:
    """A policy with the values that its globals had at one time. Numba reads its type from it."""

    def __init__(self, policy_type: "_PolicyType") -> None:
        self._numba_type_ = policy_type


class _PolicyPlayer(Bot):
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def pass_cards(self, view: PassView) -> list[str]:
        state = sampler(view, self.rules).state
        for _ in range(3):
            state = _move(state, self._policy, self.rng.getrandbits(63))
        return names(state.passed[view.seat])

    def play(self, view: PlayView) -> str:
        state = sampler(view, self.rules).state
        return names(_move(state, self._policy, self.rng.getrandbits(63)).played ^ state.played)[0]


@compiled
def _move(state: State, policy: Policy, random: int) -> State:
    return play(state, policy(turn_of(state, random)))


@overload
def policy(function: Chooser, /) -> Policy: ...
@overload
def policy(*, passes: bool) -> Callable[[Chooser], Policy]: ...
def policy(function: Chooser | None = None, /, *, passes: bool = False) -> object:
    """Make a policy of a function that takes a `Turn` and returns one card of `turn.legal`.

    It passes its three highest cards. With `passes`, it is asked for each card of a pass too.
    """
    if function is None:
        return lambda function: Policy(require_function(function, "policy"), passes)
    return Policy(require_function(function, "policy"), passes)


def _with_default_pass(function: FunctionType) -> Any:
    def choose(turn: Turn) -> Any:
        return last(of_highest_rank(turn.legal)) if turn.move < 0 else function(turn)

    return choose


class _PolicyType(types.Callable, types.Dummy):
    """Numba's type for one policy. A call of it is a call of the policy's linked function."""

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        function, with_pass = _functions[self.name]
        returned = function.get_call_type(context, args, keywords).return_type
        if not isinstance(returned, types.Integer):
            reason = (
                "must always return a card, such as `sim.lowest(turn.legal)`, but it returns "
                f"{_describe(returned)}."
            )
            raise CompileError.in_function(function.dispatcher.py_func.__code__, reason)
        return with_pass.get_call_type(context, args, keywords)

    def get_call_signatures(self) -> Any:
        return _functions[self.name][1].get_call_signatures()

    def get_impl_key(self, signature: Any) -> Any:
        return _functions[self.name][1].get_impl_key(signature)


def _describe(returned: Any) -> str:
    if isinstance(returned, types.Optional | types.NoneType):
        return "None where it ends with no `return`"
    return "text" if types.unliteral(returned) == types.unicode_type else f"a {returned}"


extending.register_model(_PolicyType)(extending.models.OpaqueModel)


@extending.unbox(_PolicyType)
def _unbox(policy_type: Any, value: Any, unboxing: Any) -> Any:
    return extending.NativeValue(unboxing.context.get_dummy_value())


@lower_constant(_PolicyType)
def _constant(context: Any, builder: Any, policy_type: Any, value: Any) -> Any:
    return context.get_dummy_value()


@policy(passes=True)
def random_policy(turn: Turn) -> int:
    """Choose any legal card, as the bot `random` does."""
    return random_card(turn.legal, turn.random)


@policy
def ducking_policy(turn: Turn) -> int:
    """Play the highest card that loses the trick, or else the lowest, as the bot `duck` does."""
    losers = turn.legal & (~turn.led | turn.top - 1) if turn.led else 0
    return highest(losers) or lowest(turn.legal)


@compiled
def play_out(state: State, policy: Policy, seed: int) -> State:
    """Return the state at the deal's end, if every seat follows the policy."""
    return finish(state, policy, seed)


def finish(state: State, policy: Policy, seed: int) -> State:
    """Do what `play_out` does, as a part of the caller's own code."""
    # Two loops, so that the compiler can leave the pass out of the second.
    while state.move < 0:
        state = play(state, policy(turn_of(state, random_number(seed, state.move))))
    while 0 <= state.move < 52:
        state = play(state, policy(turn_of(state, random_number(seed, state.move))))
    return state
