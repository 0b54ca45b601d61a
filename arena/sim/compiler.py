"""Define the `compiled` decorator."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic, overload_method

from arena.sim import code_cache, linking
from arena.sim.errors import CompileError

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile a function to machine code at its first call, with the functions that it calls."""
    return cast(_Function, _Compiled(require_function(function, "compiled")))


class _Version(NamedTuple):
    """A function as it is linked for some policies, and for the present values of its globals."""

    dispatcher: Any
    policies: dict[linking.Compilable, object]
    """What Numba is given in the place of each."""
    is_current: Callable[[], bool]


class _Compiled(linking.Compilable):
    def __init__(self, function: FunctionType) -> None:
        functools.update_wrapper(self, function)
        self._versions: dict[tuple[linking.Compilable, ...], _Version] = {}

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if keywords:
            bound = inspect.signature(self.__wrapped__).bind(*args, **keywords)
            bound.apply_defaults()
            args = bound.args
        policies = tuple([each for each in args if isinstance(each, linking.Compilable)])
        try:
            version = self._versions.get(policies)
            if not (version and version.is_current()):
                version = self._versions[policies] = self._link(policies)
            if policies:
                args = tuple(
                    [version.policies[a] if isinstance(a, linking.Compilable) else a for a in args]
                )
            return version.dispatcher(*args)
        except (NumbaError, UnsupportedBytecodeError) as error:
            report = str(error)
        # Raise it here, so that the traceback shows nothing of Numba's own.
        raise CompileError.from_numba(report, self.__wrapped__.__code__)

    def for_numba(self) -> object:
        return linking.link(self.__wrapped__, inline=False)

    def _link(self, policies: tuple[linking.Compilable, ...]) -> _Version:
        # Compiled callers get another dispatcher, since what they compile is not saved apart. So
        # does each policy: under one name Numba numbers its files, and two processes that save
        # different code at once may take the same number.
        dispatcher = linking.link(self.__wrapped__, False, ("saved", *policies))
        code_cache.enable(dispatcher)
        linked = {policy: policy.for_numba() for policy in policies}
        return _Version(dispatcher, linked, linking.watch(self, *policies))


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
