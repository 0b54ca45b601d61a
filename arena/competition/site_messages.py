"""Define the JSON that the site sends to `arena submit`. docs/site.md lists the fields.

Either side may be the later release, so fields are only ever added, with a default.
"""

from typing import Any

from msgspec import Struct, field

API = "/api"


class AccountResponse(Struct, frozen=True):
    name: str
    refusal: str
    """Why uploads are currently refused, or an empty string."""
    upload_bytes: int
    too_large: str
    """The message for a larger upload."""


class UploadResponse(Struct, frozen=True):
    number: int
    at: str
    done: bool
    message: str = field(name="says")
    check: dict[str, Any] | None


class ErrorResponse(Struct, frozen=True):
    error: str
