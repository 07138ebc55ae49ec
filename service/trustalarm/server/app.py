"""The routes."""

from collections.abc import Callable, Coroutine
from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from trustalarm.server.openapi import describe_api
from trustalarm.server.refusal import Refusal, error_body
from trustalarm.server.service import Service

_IS_BATCH = {"/verify": False, "/verify/batch": True}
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


def create_app(service: Service) -> ASGIApp:
    other_routes = _other_routes(service)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # These go round FastAPI, which would read and parse the body on the event loop.
        if scope["path"] in _IS_BATCH and scope["method"] == "POST":
            await service.verify(scope, receive, send, batch=_IS_BATCH[scope["path"]])
        else:
            await other_routes(scope, receive, send)

    return app


def _other_routes(service: Service) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(docs_url=None, redoc_url=None, redirect_slashes=False)
    app.openapi = cache(lambda: describe_api(service.settings))  # type: ignore[method-assign]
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


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    allowed = "POST" if request.scope["path"] in _IS_BATCH else (error.headers or {}).get("Allow")
    if allowed:
        body = error_body("method_not_allowed", f"this route takes {allowed}")
        return JSONResponse(body, 405, {"allow": allowed})
    return JSONResponse(error_body("not_found", "no such route; /openapi.json lists them"), 404)
