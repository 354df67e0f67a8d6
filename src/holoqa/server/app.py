"""The HTTP endpoints."""

from collections.abc import Callable, Iterable
from importlib import metadata
from typing import Any

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from holoqa.errors import HoloQAError
from holoqa.server import replies, schemas
from holoqa.server.assets import page_routes
from holoqa.server.documents import UnavailableError
from holoqa.server.guard import Guard
from holoqa.server.hosts import Hosts
from holoqa.server.lanes import Lanes
from holoqa.server.replies import reply
from holoqa.server.service import Service
from holoqa.server.strict_json import StrictJsonRoute

_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Refusal, "description": "The request is at fault"},
    503: {"model": schemas.Refusal, "description": "The documents cannot be read"},
}
_OVERHEAD = 200  # characters that take as long to read as a question takes to set up
_RETRIEVED = 5_000  # characters, roughly, that are read for a question to the documents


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
            UnavailableError: replies.report_unavailable,
        },
    )
    app.add_middleware(Guard, hosts=hosts)
    app.router.route_class = StrictJsonRoute
    # Questions to the documents wait while these are indexed again, which must hold up no others.
    lanes, document_lanes = Lanes(), Lanes()

    async def answer(questions: list[schemas.Question], work: Callable[[], BaseModel]) -> Response:
        chosen = document_lanes if any(one.context is None for one in questions) else lanes
        return await chosen.run(lambda: reply(work()), _length(questions))

    @app.post("/ask", response_model=schemas.AskReply)
    async def ask(request: schemas.AskRequest) -> Response:
        """Answer a question from its context, or from the served documents."""
        return await answer([request], lambda: service.ask(request))

    @app.post("/ask/batch", response_model=schemas.BatchReply)
    async def ask_batch(request: schemas.BatchRequest) -> Response:
        """Answer many questions."""
        return await answer(request.questions, lambda: service.ask_batch(request))

    @app.post("/tokens", response_model=schemas.TokensReply)
    async def tokens(request: schemas.TokensRequest) -> Response:
        """Split a text into the tokens that the model reads, with their tags."""
        return await lanes.run(lambda: reply(service.tokens(request)), len(request.text))

    @app.get("/health")
    async def health() -> schemas.Health:
        """Say that the server is ready, however busy it is."""
        has_documents = service.documents is not None
        return schemas.Health(status="ok", version=app.version, documents=has_documents)

    app.router.routes.extend(page_routes())
    return app


def _length(questions: Iterable[schemas.Question]) -> int:
    """Estimate the work of answering ``questions``, in characters to read."""
    return sum(
        _OVERHEAD + len(one.question) + (_RETRIEVED if one.context is None else len(one.context))
        for one in questions
    )
