"""Describe a mistake in compiled code: where it is, what is wrong, and what to do."""

import linecache
import os
import re
from pathlib import Path
from types import CodeType

import numba

_NOT_USERS = Path(__file__).resolve().parents[1], Path(numba.__file__).resolve().parent
_LOCATION = re.compile(r'File "(.+)", line (\d+)|(?: at|Raised from) (\S.*) \((\d+)\)')
ABOUT_MASKS = (
    "Here a card, or a set of cards, is an integer. Use `&` to test for a card, as in "
    '`turn.legal & sim.mask("QS")`, and `sim.each(cards)` for a loop.'
)
# What Numba reports, and what to say in its place.
_REASONS = {
    r"TypingError: sim.mask: (.*)": r"\1",
    r"Unknown attribute '(\w+)' of type (Turn|State|Sampler|DealRules)\(": (
        r"A \2 has no `\1`. docs/simulator.md lists its fields."
    ),
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'": r"`\2.\1` can't be compiled.",
    r"Unknown attribute '(\w+)' of type int64": rf"An integer has no `\1`. {ABOUT_MASKS}",
    r"Untyped global name 'SUIT_NAMES'": "`sim.names` works only outside compiled code.",
    r"Untyped global name 'RANK_OF'": "The SDK's helpers are for text. Here, use those of `sim`.",
    r">>> (min|max)\(.*key=": r"`\1` takes no key here. Use a loop, `sim.lowest` or `sim.highest`.",
    r"Untyped global name '(\w+)'.*'([\w.]+)'>": (
        r"`\1` is a \2, which compiled code can't use. It can read numbers, tuples and NumPy "
        "arrays, and call your own functions."
    ),
    r"non-precise type pyobject": (
        "Its arguments can be numbers, tuples, NumPy arrays, states and policies, but no view or "
        "list of text. Give it `sim.sampler(view, rules)` or `sim.mask(cards)`."
    ),
    r"reflected list": "Compiled code can't read a list from outside. Make it a tuple or an array.",
    r">>> setitem\(readonly": "Compiled code can't change a global array.",
    r"Cannot bind .* due to \"TypeError: (.*)\"": r"The call's arguments don't fit: \1.",
    r"Can't unify return type": (
        "It returns values of different types. A policy returns a card, such as "
        "`sim.lowest(turn.legal)`."
    ),
    r"IMPORT_NAME": "Compiled code can't import. Move that line to the top of the file.",
    r"(?:getiter with parameters \(|>>> (?:contains|len|min|max|(?:static_)?getitem)\()int64"
    r"|>>> .*(?:Literal\[str\]|unicode_type)": ABOUT_MASKS,
    r">>> (.*)": r"This operation does not exist for these types: \1.",
}


class CompileError(Exception):
    """A function uses something that can't be compiled."""

    @classmethod
    def at(cls, file: str, line: int, reason: str) -> "CompileError":
        linecache.checkcache(file)
        source = linecache.getline(file, line).strip()
        return cls(
            f"{os.path.basename(file)}, line {line}: {reason}" + (source and f"\n    {source}")
        )

    @classmethod
    def in_function(cls, code: CodeType, reason: str) -> "CompileError":
        where = f"{os.path.basename(code.co_filename)}, line {code.co_firstlineno}: "
        return cls(f"{where * _is_users(code.co_filename)}`{code.co_name}` {reason}")

    @classmethod
    def from_numba(cls, report: str, code: CodeType) -> "CompileError":
        """Shorten Numba's report to its cause, and the first of the user's lines that it names."""
        # Numba colours its report wherever colorama is installed, as it is on Windows.
        report = re.sub(r"\x1b\[[\d;]*m", "", report)
        lines = (line for line in report.splitlines() if line and not line.startswith("Failed in"))
        known = (m.expand(text) for key, text in _REASONS.items() if (m := re.search(key, report)))
        reason = next(known, None) or f"Numba can't compile this. {next(lines, '')[:300]}"
        reason = re.sub(r"(Turn|State)\(int64.*? x 8\)(, int64)?\)", r"\1", reason)
        for found in () if "type pyobject" in report else _LOCATION.finditer(report):
            file, line = filter(None, found.groups())
            if _is_users(file):
                return cls.at(file, int(line), reason)
        return cls.in_function(code, f"can't be compiled for these arguments. {reason}")


def _is_users(file: str) -> bool:
    return not any(map(Path(file).resolve().is_relative_to, _NOT_USERS))
