"""What is refused before any route sees it."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ctrlsum_plugin.core.limits import too_large
from ctrlsum_plugin.serving.jobs import RequestError

PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_HEADERS_OF: Mapping[int, Mapping[str, str]] = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "5"},
}
_UPLOADS_HELD = 16
_SILENT_SECONDS = 30


def error_response(error: RequestError) -> Response:
    headers = {**PRIVATE, **_HEADERS_OF.get(error.status, {})}
    body = json.dumps({"error": error.message}) + "\n"
    return Response(body, error.status, headers, "application/json")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    """ASGI middleware. It also reads the body, which routes find as `request.state.body`."""

    def __init__(self, app: ASGIApp, token: str, max_bytes: int) -> None:
        self._app, self._token, self._max_bytes = app, token, max_bytes
        self._held = 0
        """The bytes of all the requests in hand."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers, body = Headers(scope=scope), bytearray()
        try:
            self._check_sender(scope, headers)
            self._check_size(int(headers.get("content-length", 0)))
            while (message := await self._next_part(receive))["type"] == "http.request":
                body += message["body"]
                self._held += len(message["body"])
                self._check_size(len(body))
                if not message.get("more_body"):
                    await self._app({**scope, "state": {"body": body}}, receive, send)
                    break
        except RequestError as error:
            await error_response(error)(scope, receive, send)
        finally:
            self._held -= len(body)
            body.clear()

    def _check_sender(self, scope: Scope, headers: Headers) -> None:
        """Any site can have a browser call this machine, or point its own name at it."""
        host = headers.get("host", "").lower()
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            raise RequestError(403, "another site's page may not call this server")
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_known = compare_digest(given.strip().encode("latin-1"), self._token.encode())
            # A browser cannot send a token for the page, which is the same on every server.
            is_page = (scope["method"], scope["path"]) == ("GET", "/")
            if not (is_page or (is_known and scheme.lower() == "bearer")):
                raise RequestError(401, "send the server's token as `Authorization: Bearer TOKEN`")
        elif not _is_loopback(_name_in(host)) or not _is_loopback(scope["server"][0]):
            raise RequestError(
                403, "this server answers only to localhost; set CTRLSUM_TOKEN to use another name"
            )

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise RequestError(413, str(too_large("the request", self._max_bytes)))
        # Small requests are bounded by the queues, and large ones must not crowd them out.
        if size > self._max_bytes // 100 and self._held > _UPLOADS_HELD * self._max_bytes:
            raise RequestError(503, "the server holds too many uploads; try again in a moment")

    async def _next_part(self, receive: Receive) -> Message:
        try:
            return await asyncio.wait_for(receive(), _SILENT_SECONDS)
        except asyncio.TimeoutError:
            raise RequestError(408, "the upload stopped part of the way; send it again") from None


def _name_in(host: str) -> str:
    with suppress(ValueError):
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    return ""
