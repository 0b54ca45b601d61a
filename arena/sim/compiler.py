"""Define the `compiled` decorator."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic, overload_method

from arena.sim import code_cache, linking
from arena.sim.errors import CompileError

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile a function to machine code at its first call, with the functions that it calls."""
    return cast(_Function, _Compiled(require_function(function, "compiled")))


class _Compiled(linking.Compilable):
    def __init__(self, function: FunctionType) -> None:
        functools.update_wrapper(self, function)
        self._dispatchers: dict[tuple[linking.Compilable, ...], Any] = {}

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        # Keep each policy's code under its own name. Under one name Numba numbers the files, and
        # two processes that save different code at once may take the same number.
        policies = tuple(
            [a for a in (*args, *keywords.values()) if isinstance(a, linking.Compilable)]
        )
        try:
            return (self._dispatchers.get(policies) or self._load(policies))(*args, **keywords)
        except (NumbaError, UnsupportedBytecodeError) as error:
            report = str(error)
        # Raise it here, so that the traceback shows nothing of Numba's own.
        raise CompileError.from_numba(report, self.__wrapped__.__code__)

    def for_numba(self) -> object:
        return linking.link(self.__wrapped__, inline=False)

    def _load(self, policies: tuple[linking.Compilable, ...]) -> Any:
        for policy in policies:
            policy.for_numba()
        # Don't share a dispatcher with compiled callers, whose compiling would never be saved.
        dispatcher = linking.link(self.__wrapped__, False, ("saved", *policies))
        self._dispatchers[policies] = dispatcher
        code_cache.enable(dispatcher)
        return dispatcher


def require_function(function: object, decorator: str) -> FunctionType:
    if not isinstance(function, FunctionType):
        raise CompileError(f"@sim.{decorator} goes above a function, not {function!r}.")
    if function.__code__.co_varnames[:1] == ("self",):
        reason = "is a method, and compiled code can't use `self`. Move it out of the class."
        raise CompileError.in_function(function.__code__, reason)
    return function


@intrinsic
def _count_ones(context: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def _count_leading_zeros(context: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


# Numba lacks these two methods of int, which the rules use. They are for numbers from 0 up.


@overload_method(types.Integer, "bit_count", strict=False)
def _bit_count(number: Any) -> Any:
    return lambda number: _count_ones(number)


@overload_method(types.Integer, "bit_length", strict=False)
def _bit_length(number: Any) -> Any:
    return lambda number: 64 - _count_leading_zeros(number)
