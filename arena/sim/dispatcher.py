"""Adapt Numba's dispatcher, so that a function that calls itself can be loaded from the cache.

Numba compiles a function again for each constant that it is called with, such as True and False.
If one such version calls another while that is being compiled, the address is filled in only in
memory, and a process that loads the code from disk crashes. So constants count as plain numbers
here, which also saves compile time, and any such call that remains is refused.
"""

from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.core.registry import CPUDispatcher

from arena.sim.errors import CompileError


def create(function: FunctionType, **options: bool) -> Any:
    dispatcher = numba.njit(function, **options)
    dispatcher.__class__ = _Dispatcher
    return dispatcher


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, keywords: Any) -> Any:
        return super().get_call_template(*_without_constants(args, keywords))

    def fold_argument_types(self, args: Any, keywords: Any) -> Any:
        return super().fold_argument_types(*_without_constants(args, keywords))


def _without_constants(args: Any, keywords: Any) -> tuple[Any, Any]:
    named = {name: types.unliteral(each) for name, each in dict(keywords).items()}
    return tuple(map(types.unliteral, args)), named


class _RecursionCheck(event.Listener):
    def on_start(self, compiling: Any) -> None:
        pass

    def on_end(self, compiling: Any) -> None:
        """Check the code of a function that Python calls, before it is saved."""
        dispatcher, args = compiling.data["dispatcher"], tuple(compiling.data["args"])
        if (
            isinstance(dispatcher, _Dispatcher)
            and not dispatcher.targetoptions["no_cpython_wrapper"]
            and args in dispatcher.signatures
            and ".numba.unresolved$" in dispatcher.inspect_llvm(args)
        ):
            raise CompileError.in_function(
                dispatcher.py_func.__code__,
                "uses a kind of recursion that can't be compiled. A function may call itself only "
                "directly, and with the same types each time: write 0.0 where a float follows.",
            )


event.register("numba:compile", _RecursionCheck())
