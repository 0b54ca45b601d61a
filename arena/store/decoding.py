"""Decode stored data, and distinguish what a later release wrote from what is damaged.

A missing field takes its default. A field that this release does not know may change what
the others mean, so it is never ignored.
"""

from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import inspect

from arena.common.errors import InputError, later_release_error

_Stored = TypeVar("_Stored")


class Unknown(Exception):
    """The data is well-formed, but contains a field or a value that this release does not know."""


class Decoder(Generic[_Stored]):
    def __init__(self, kind: type[_Stored], codec: Any = msgspec.msgpack) -> None:
        self._kind = kind
        self._decode_typed = codec.Decoder(kind).decode
        self._decode_untyped = codec.decode

    def __call__(self, data: bytes | str) -> _Stored:
        """Decode the data. Raise Unknown, or msgspec's DecodeError if it is damaged."""
        try:
            decoded: _Stored = self._decode_typed(data)
        except msgspec.ValidationError:
            if _has_unknown(self._decode_untyped(data), inspect.type_info(self._kind)):
                raise Unknown from None
            raise
        return decoded


class _Header(msgspec.Struct):
    format: int


def decode_file(
    path: Path, kind: type[_Stored], codec: Any, *, newest: int, max_bytes: int, damaged: str
) -> _Stored:
    """Decode a file that has a `format` field. `damaged` is the error's text after the path."""
    with path.open("rb") as file:
        data = file.read(max_bytes)
    try:
        if codec.decode(data, type=_Header).format > newest:
            raise Unknown
        return Decoder(kind, codec)(data)
    except Unknown:
        raise later_release_error(path) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} {damaged}") from None


def _has_unknown(value: object, kind: inspect.Type) -> bool:
    match kind, value:
        case inspect.StructType(fields=fields), dict(by_name):
            known = {field.encode_name: field.type for field in fields}
            return any(k not in known or _has_unknown(v, known[k]) for k, v in by_name.items())
        case inspect.StructType(fields=fields) | inspect.NamedTupleType(fields=fields), list(row):
            kinds = [field.type for field in fields]
            return len(row) > len(kinds) or any(map(_has_unknown, row, kinds))
        case inspect.VarTupleType(item_type=each), list(items):
            return any(_has_unknown(item, each) for item in items)
        case inspect.UnionType(types=options), _:
            return any(_has_unknown(value, option) for option in options)
        case inspect.LiteralType(values=words), str():
            return value not in words
    return False
