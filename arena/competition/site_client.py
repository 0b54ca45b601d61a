"""Submit a bot to a site by a personal link. The secret goes to that address and no other."""

import http.client
import ipaddress
import re
import ssl
import tempfile
import time
import urllib.error
import urllib.request
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import truststore

from arena.common.errors import HostError, InputError
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.common.text import one_line
from arena.competition import packing
from arena.competition.invitations import JOIN
from arena.competition.site_messages import API, AccountResponse, ErrorResponse, UploadResponse
from arena.config import lineup
from arena.devtools.check_result import CheckResult, Failure
from arena.entries.contents import BrokenEntry

_LINK = re.compile(rf"(https?://[^\s/@?#]+){JOIN}(\w{{16,200}})/?", re.IGNORECASE | re.ASCII)
_MAX_RESPONSE_BYTES = 4 * MB
_TIMEOUT_S = 120
_POLL_S = 1
_OUTAGE_S = 300
_Response = TypeVar("_Response")


class _Unreachable(InputError):
    """The site is unreachable, possibly only for a while."""


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        return None


def is_link(text: str) -> bool:
    """Tell whether this is a link, even a mistyped one, so that it is never printed as a path."""
    return bool(re.search(rf"(?i)^\W*https?:|{JOIN}[0-9a-f]{{16}}", text))


def is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class SiteClient:
    """A client of the site's JSON API, for one entrant."""

    def __init__(self, link: str, progress: Progress) -> None:
        match, host = _LINK.fullmatch(link.strip().strip("<>'\"")), None
        with suppress(ValueError):
            host = match and urlsplit(match[1]).port != 0 and urlsplit(match[1]).hostname
        if not match or not host:
            raise InputError(
                f"That is no personal link. Give the whole of yours: https://HOST{JOIN}SECRET."
            )
        self.address, self._secret, self._progress = match[1], match[2], progress
        is_local = is_this_machine(host)
        if not is_local and self.address.lower().startswith("http:"):
            progress.warn(
                f"{self.address} is plain HTTP, so anybody on the way can read your link and your "
                "bot. Ask the organiser for HTTPS."
            )
        direct = [urllib.request.ProxyHandler({})] * is_local
        # Python's installer for macOS brings no root certificates, so use the system's.
        https = urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        self._opener = urllib.request.build_opener(_NoRedirect, https, *direct)

    def upload(self, bot: str) -> tuple[UploadResponse | None, CheckResult, list[str]]:
        """Upload a bot unless it can't be packed. Return its status, its check and its files."""
        source = lineup.resolve_bot(bot)
        account = self._request("/me", AccountResponse)
        if account.refusal:
            raise InputError(account.refusal)
        with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
            packed = Path(scratch, "bot.zip")
            try:
                packing.pack(source, packed, ())
            except BrokenEntry as error:
                failure = Failure("manifest", error.message)
                return None, CheckResult(account.name, failure=failure), []
            if packed.stat().st_size > account.upload_bytes:
                raise InputError(account.too_large)
            with zipfile.ZipFile(packed) as archive:
                files = archive.namelist()
            status = self._request("/uploads", UploadResponse, packed.read_bytes())
        self._progress.say(
            f"{self.address} has stored it as upload {status.number} of {account.name}, at "
            f"{status.at}. It will be checked even if you stop waiting."
        )
        status = self._wait_for_check(status)
        if status.check is None:
            raise InputError(status.message)
        try:
            return status, CheckResult.from_data(status.check), files
        except (KeyError, TypeError):
            raise self._not_arena_error() from None

    def _wait_for_check(self, status: UploadResponse) -> UploadResponse:
        answered_at, shown = time.monotonic(), ""
        while not status.done:
            if status.message != shown:
                self._progress.say(shown := status.message)
            time.sleep(_POLL_S)
            try:
                status = self._request(f"/uploads/{status.number}", UploadResponse)
                answered_at = time.monotonic()
            except _Unreachable as error:
                if time.monotonic() - answered_at > _OUTAGE_S:
                    raise HostError(
                        f"{error}\nThe upload is stored. Open your link later to see its check."
                    ) from None
        return status

    def _request(self, path: str, kind: type[_Response], body: bytes | None = None) -> _Response:
        headers = {"Authorization": f"Bearer {self._secret}", "Content-Type": "application/zip"}
        request = urllib.request.Request(self.address + API + path, body, headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_S) as response:
                return msgspec.json.decode(response.read(_MAX_RESPONSE_BYTES), type=kind)
        except urllib.error.HTTPError as error:
            raise self._explain_http_error(error) from None
        except msgspec.DecodeError:
            raise self._not_arena_error() from None
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            advice = " Open your link to see whether the upload arrived." * bool(body)
            raise _Unreachable(
                f"Can't reach {self.address}: {one_line(str(getattr(error, 'reason', error)))}. "
                f"Check the link and your connection, or ask the organiser.{advice}"
            ) from None

    def _explain_http_error(self, error: urllib.error.HTTPError) -> InputError:
        if 300 <= error.code < 400:
            target = error.headers.get("Location", "").replace(self._secret, "...")
            return InputError(
                f"{self.address} sends you on to {one_line(target)}, and arena takes your secret "
                "nowhere else. If the site has moved, ask the organiser for a new link."
            )
        kind = _Unreachable if error.code in (500, 502, 503, 504) else InputError
        with suppress(OSError, http.client.HTTPException, msgspec.DecodeError):
            body = error.read(_MAX_RESPONSE_BYTES)
            return kind(msgspec.json.decode(body, type=ErrorResponse).error)
        cause = ", and not as arena's site does. Check the link, or ask the organiser."
        if error.code == 413:
            cause = ": a proxy before the site takes no upload this large. Tell them."
        return kind(f"{self.address} answered {error.code} {one_line(str(error.reason))}{cause}")

    def _not_arena_error(self) -> InputError:
        return InputError(f"{self.address} does not answer as arena's site does. Check the link.")
