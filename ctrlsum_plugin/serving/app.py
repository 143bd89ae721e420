"""The routes."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ctrlsum_plugin import __version__
from ctrlsum_plugin.inference.page import rendered
from ctrlsum_plugin.serving import arguments
from ctrlsum_plugin.serving.guard import PRIVATE, Guard, error_response
from ctrlsum_plugin.serving.jobs import RequestError
from ctrlsum_plugin.serving.parsing import JobParser, RequestParsers
from ctrlsum_plugin.serving.pool import Pool, Ticket

_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_TEXTS = {"type": "array", "items": _TEXT}
_OFFSETS = {"type": "array", "items": {"type": "array", "items": {"type": "integer"}}}
_SUPPORT = {"properties": {"score": _NUMBER, "offsets": _OFFSETS, "missing": _TEXTS}}
_SUPPORTS = {"summary": {"type": "array", "items": _SUPPORT}, "headline": _SUPPORT}
_RECORD = {
    "type": "object",
    "description": "Digests, minutes, PDFs and transcripts add fields, as they do for the command.",
    "required": ["id"],
    "properties": {
        "id": _TEXT,
        "category": {"type": ["string", "null"]},
        "headline": _TEXT,
        "summary": _TEXTS,
        "indices": {"type": "array", "items": {"type": "integer"}},
        "offsets": _OFFSETS,
        "support": {"properties": _SUPPORTS},
        "notes": _TEXTS,
    },
}
_PROGRESS_SECONDS = 0.25
_MOST_WARNINGS, _WARNING_CHARACTERS = 5, 200


def create_app(models: Mapping[str, Pool], checker: Pool, token: str, max_bytes: int) -> FastAPI:
    """The first of `models` is the default. With no `token`, only this machine is answered."""
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="ctrlsum", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, max_bytes=max_bytes)
    for kind in (RequestError, HTTPException):
        app.add_exception_handler(kind, _refusal)

    readers, summarize_job = RequestParsers(), partial(arguments.summarize_job, models=models)

    async def answer(request: Request, reader: JobParser, for_page: bool) -> Response:
        body = arguments.Body(request.headers.get("content-type", ""), bytes(request.state.body))
        name, job, warnings = await readers.read(reader, body)
        pool = checker if name is None else models[name]
        ticket = pool.submit(replace(job, for_page=for_page))
        if for_page:
            return StreamingResponse(
                _events(pool, ticket, warnings), 200, PRIVATE, "application/x-ndjson"
            )
        return await _records(request, ticket, warnings)

    @app.post("/summarize", openapi_extra=_described(arguments.SummarizeArguments))
    async def summarize(request: Request) -> Response:
        """The records of `ctrlsum summarize --format jsonl`, one for each document."""
        return await answer(request, summarize_job, for_page=False)

    @app.post("/check", openapi_extra=_described(arguments.CheckArguments))
    async def check(request: Request) -> Response:
        """The record of `ctrlsum check --format jsonl`, for one summary and its source."""
        return await answer(request, arguments.check_job, for_page=False)

    @app.get("/health")
    async def health() -> Response:
        """The models that a request may name, and the limit on its size."""
        states = [
            {"name": name, "writes": p.spec.writes, "loaded": p.is_loaded, "waiting": p.waiting}
            for name, p in models.items()
        ]
        state = {"status": "ok", "version": __version__, "models": states, "max_bytes": max_bytes}
        return JSONResponse(state, headers=PRIVATE)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        nonce = secrets.token_urlsafe()
        html = "".join(rendered("app.html", title="Summarize", documents=(), nonce=nonce))
        headers = PRIVATE | {"Content-Security-Policy": _POLICY.format(nonce)}
        return HTMLResponse(html, headers=headers)

    @app.post("/page/summarize", include_in_schema=False)
    async def summarize_for_page(request: Request) -> Response:
        return await answer(request, summarize_job, for_page=True)

    @app.post("/page/check", include_in_schema=False)
    async def check_for_page(request: Request) -> Response:
        return await answer(request, arguments.check_job, for_page=True)

    return app


async def _records(request: Request, ticket: Ticket, warnings: list[str]) -> Response:
    answer = asyncio.wrap_future(ticket.answer)
    # The body has been read, so the only message still to come is that the client has gone.
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        return Response(status_code=499)
    if isinstance(error := answer.exception(), RequestError):
        return error_response(error)
    body, headers = answer.result(), dict(PRIVATE)
    if warnings:
        shown = [warning[:_WARNING_CHARACTERS] for warning in warnings[:_MOST_WARNINGS]]
        more = [f"and {len(warnings) - len(shown)} more"] * (len(warnings) > len(shown))
        headers["Ctrlsum-Warnings"] = json.dumps(shown + more)
    kind = "application/json" if body.count(b"\n") == 1 else "application/x-ndjson"
    return Response(body, headers=headers, media_type=kind)


async def _events(pool: Pool, ticket: Ticket, warnings: list[str]) -> AsyncIterator[str | bytes]:
    """JSON Lines for the page: the warnings, progress while it waits, and a result or an error."""
    answer = asyncio.wrap_future(ticket.answer)
    try:
        yield json.dumps({"warnings": warnings}) + "\n"
        while (await asyncio.wait([answer], timeout=_PROGRESS_SECONDS))[1]:
            yield json.dumps({"progress": pool.progress(ticket)._asdict()}) + "\n"
        error = answer.exception()
        yield (
            bytes(error_response(error).body)
            if isinstance(error, RequestError)
            else answer.result()
        )
    finally:
        answer.cancel()


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestError):
        return error_response(error)
    assert isinstance(error, HTTPException)
    routes = "GET /, GET /health, GET /openapi.json, POST /summarize and POST /check"
    response = error_response(
        RequestError(error.status_code, f"{error.detail.lower()}; the routes are {routes}")
    )
    response.headers.update(error.headers or {})
    return response


def _described(fields: type[BaseModel]) -> dict[str, Any]:
    """FastAPI cannot infer the description of a route that takes either JSON or a form."""

    def content(kind: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        return {kind: {"schema": schema}}

    schema = fields.model_json_schema()
    files = {"file": {"type": "array", "items": {"type": "string", "format": "binary"}}}
    named = {name: value for name, value in schema["properties"].items() if name != "documents"}
    form = content("multipart/form-data", {"type": "object", "properties": files | named})
    record = content("application/json", _RECORD)
    error = content("application/json", {"properties": {"error": {"type": "string"}}})
    return {
        "requestBody": {"required": True, "content": content("application/json", schema) | form},
        "responses": {
            "200": {
                "description": "One record, or JSON Lines for several documents.",
                "content": record | content("application/x-ndjson", {"type": "string"}),
            },
            "4XX": {"description": "The cause and the remedy, in one line.", "content": error},
            "503": {"description": "Try again after `Retry-After` seconds.", "content": error},
        },
    }
