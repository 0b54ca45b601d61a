"""What the site says to `arena submit`, as JSON. Either may be the later release, so fields are
only ever added, with a default. docs/site.md lists them.
"""

from typing import Any

from msgspec import Struct

API = "/api"


class Welcome(Struct, frozen=True):
    name: str
    refusal: str
    """Why any upload would be refused now, or nothing."""
    upload_bytes: int
    too_large: str
    """What to say of a larger one."""


class Status(Struct, frozen=True):
    """Of an upload."""

    number: int
    at: str
    done: bool
    says: str
    check: dict[str, Any] | None


class Complaint(Struct, frozen=True):
    error: str
