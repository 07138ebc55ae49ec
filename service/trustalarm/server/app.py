"""The routes."""

from collections.abc import Callable, Coroutine
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from trustalarm.server.openapi import describe_api
from trustalarm.server.refusal import Refusal, error_body
from trustalarm.server.service import Service

_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class _VerifyEndpoint:
    """A bare ASGI endpoint, because FastAPI would read and parse the body on the event loop."""

    def __init__(self, service: Service, *, batch: bool) -> None:
        self._service = service
        self._batch = batch

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._service.verify(scope, receive, send, batch=self._batch)


def create_app(service: Service) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(docs_url=None, redoc_url=None, redirect_slashes=False)
    app.openapi_schema = describe_api(service.settings)
    app.openapi = lambda: app.openapi_schema or {}  # type: ignore[method-assign]
    app.router.add_route("/verify", _VerifyEndpoint(service, batch=False), ["POST"])  # type: ignore[arg-type]
    app.router.add_route("/verify/batch", _VerifyEndpoint(service, batch=True), ["POST"])  # type: ignore[arg-type]
    for path, (name, media_type) in _PAGE_FILES.items():
        app.router.add_route(path, _page_file(name, media_type))
    app.exception_handler(HTTPException)(_no_such_route)

    async def healthz(_: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def readyz(_: Request) -> Response:
        if service.short.ready_workers and not service.draining:
            return JSONResponse({"status": "ready", "model": service.model})
        refusal = Refusal(
            "not_ready", "shutting down" if service.draining else "no worker is ready"
        )
        return JSONResponse(refusal.to_dict(), refusal.status, refusal.headers)

    # Not async, so that it runs on a thread: many agents' series take a while to write out.
    def metrics(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(service.instruments.registry), media_type=media_type)

    app.router.add_route("/healthz", healthz)
    app.router.add_route("/readyz", readyz)
    app.router.add_route("/metrics", metrics)
    return app


def _page_file(name: str, media_type: str) -> Callable[[Request], Coroutine[Any, Any, Response]]:
    content = (files("trustalarm.server") / "page" / name).read_bytes()

    async def page_file(_: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

    return page_file


async def _no_such_route(_: Request, error: HTTPException) -> Response:
    if error.status_code == 405 and error.headers:
        body = error_body("method_not_allowed", f"this route takes {error.headers['Allow']}")
    else:
        body = error_body("not_found", "there is no such route; /openapi.json lists them")
    return JSONResponse(body, error.status_code, error.headers)
