"""The ASGI app: the API's endpoints and the web page."""

import asyncio
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from threading import Event
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import Route

from holoqa.errors import HoloQAError
from holoqa.server import replies, schemas
from holoqa.server.documents import UnavailableError
from holoqa.server.guard import Guard, Hosts
from holoqa.server.replies import StrictJsonRoute, reply
from holoqa.server.service import NotFoundError, Service

_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Refusal, "description": "The request is at fault"},
    503: {"model": schemas.Refusal, "description": "The documents cannot be read"},
}
_OVERHEAD = 200  # characters that take as long to read as a question takes to set up
_RETRIEVED = 5_000  # characters, roughly, that are read for a question to the documents

_N_THREADS = 4  # in each pool; more would only wait for the interpreter lock, and hold more memory
_SHORT = 20_000  # characters: a few pages

_PAGE = Path(__file__).with_name("page")
# Not left to mimetypes, which on Windows may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def create_app(service: Service, hosts: Hosts) -> FastAPI:
    """Return the API and the page, as an ASGI app."""
    app = FastAPI(
        title="holoqa",
        summary="Extractive question answering",
        version=metadata.version("holoqa"),
        docs_url=None,  # both viewers load their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        responses=_REFUSALS,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            HTTPException: replies.refuse_http,
            RequestValidationError: replies.refuse_fields,
            HoloQAError: replies.refuse_input,
            NotFoundError: replies.report_missing,
            UnavailableError: replies.report_unavailable,
        },
    )
    app.add_middleware(Guard, hosts=hosts)
    app.router.route_class = StrictJsonRoute
    # Questions to the documents wait while these are indexed again, which must hold up no others.
    pools, document_pools = ThreadPools(), ThreadPools()

    def answer(
        questions: list[schemas.Question], work: Callable[[], BaseModel]
    ) -> asyncio.Future[Response]:
        chosen = document_pools if any(one.context is None for one in questions) else pools
        return chosen.run(work, _length(questions))

    @app.post("/ask", response_model=schemas.AskReply)
    async def ask(request: schemas.AskRequest, client: Request) -> Response:
        """Answer a question from its context, or from the served documents."""
        return await _while_connected(client, answer([request], lambda: service.ask(request)))

    @app.post("/ask/batch", response_model=schemas.BatchReply)
    async def ask_batch(request: schemas.BatchRequest, client: Request) -> Response:
        """Answer many questions."""
        stop = Event()
        work = answer(request.questions, lambda: service.ask_batch(request, stop))
        work.add_done_callback(lambda _: stop.set())  # cancelling cannot itself stop a thread
        return await _while_connected(client, work)

    @app.get("/documents", response_model=schemas.DocumentsReply)
    async def documents() -> Response:
        """List the served and the skipped files."""
        return await document_pools.run(service.list_documents)

    @app.post("/passages", response_model=schemas.PassagesReply)
    async def passages(request: schemas.PassagesRequest) -> Response:
        """Show a stretch of a served document or of a context, with an answer marked in it."""
        if request.context is None:
            return await document_pools.run(lambda: service.passages(request))
        return await pools.run(lambda: service.passages(request), len(request.context))

    @app.post("/tokens", response_model=schemas.TokensReply)
    async def tokens(request: schemas.TokensRequest) -> Response:
        """Split a text into the tokens that the model reads, with their tags."""
        return await pools.run(lambda: service.tokens(request), len(request.text))

    @app.get("/health")
    async def health() -> schemas.Health:
        """Say that the server is ready, however busy it is."""
        has_documents = service.documents is not None
        return schemas.Health(status="ok", version=app.version, documents=has_documents)

    app.router.routes.extend(_page_routes())
    return app


def _length(questions: Iterable[schemas.Question]) -> int:
    """Estimate the work of answering ``questions``, in characters to read."""
    return sum(
        _OVERHEAD + len(one.question) + (_RETRIEVED if one.context is None else len(one.context))
        for one in questions
    )


class ThreadPools:
    """Keeps reading off the event loop, with one pool for short work and another for long."""

    def __init__(self) -> None:
        self._short = ThreadPoolExecutor(_N_THREADS, "holoqa-short")
        self._long = ThreadPoolExecutor(_N_THREADS, "holoqa-long")

    def run(
        self, work: Callable[[], BaseModel], n_characters: float = math.inf
    ) -> asyncio.Future[Response]:
        """Reply with the result of ``work``, which reads about ``n_characters`` of text."""
        pool = self._short if n_characters <= _SHORT else self._long
        return asyncio.get_running_loop().run_in_executor(pool, lambda: reply(work()))


async def _while_connected(client: Request, work: asyncio.Future[Response]) -> Response:
    """Wait for ``work``, and cancel it if the client leaves first."""
    # Once the body is read, the only message that can come says that the client has left.
    leaving: asyncio.Future[Any] = asyncio.ensure_future(client.receive())
    try:
        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=499)
    finally:
        leaving.cancel()
        work.cancel()


def _page_routes() -> Iterator[Route]:
    """Yield a fixed route for each of the page's files, so that no request opens a file."""
    for suffix, media_type in _MEDIA_TYPES.items():
        for file in _PAGE.glob(f"*{suffix}"):
            path = "/" + file.name.removesuffix("index.html")
            yield Route(path, Response(file.read_bytes(), media_type=media_type), methods=["GET"])
