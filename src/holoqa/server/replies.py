"""JSON over HTTP: strict parsing, replies, and one message for every kind of bad input."""

import json
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from holoqa.errors import HoloQAError
from holoqa.server.schemas import Refusal

_MAX_FIELD_NAME = 80  # an unknown field's name is the client's, and may be any length
_PLAINER = {
    "missing": "this field is required",
    "extra_forbidden": "there is no such field",
    "model_type": "expected a JSON object",
    "model_attributes_type": "expected a JSON object",
}


class StrictJsonRoute(APIRoute):
    """Refuses NaN, lone surrogates and endless nesting, all of which Python's parser takes."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Wrap FastAPI's handler."""
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            # Another site's page can post a form or plain text here unasked, but not this type.
            media_type = request.headers.get("content-type", "").partition(";")[0]
            if self.body_field and media_type.strip().lower() != "application/json":
                raise HTTPException(415, "send JSON, with Content-Type: application/json")
            return await handle(_StrictRequest(request.scope, request.receive))

        return handle_strictly


class _StrictRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        except ValueError as error:
            raise HTTPException(400, f"the body is not valid JSON: {error}") from error


def to_json(body: BaseModel) -> str:
    """Write ``body`` as ASCII: a file's name may hold bytes that UTF-8 cannot spell."""
    return json.dumps(body, default=vars, separators=(",", ":"))


def reply(body: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Send ``body`` as JSON."""
    return Response(to_json(body), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """Say why a request is not answered."""
    return reply(Refusal(detail=message), status, headers)


async def refuse_http(_: Request, error: HTTPException) -> Response:
    """Refuse a request that never reached an endpoint."""
    return refusal(error.status_code, error.detail, error.headers)


async def refuse_input(_: Request, error: HoloQAError) -> Response:
    """Refuse what the library refuses."""
    return refusal(422, str(error))


async def report_missing(_: Request, error: Exception) -> Response:
    """Say that there is no such document or place."""
    return refusal(404, str(error))


async def report_unavailable(_: Request, error: Exception) -> Response:
    """Say that the fault is the server's."""
    return refusal(503, str(error))


async def refuse_fields(_: Request, error: RequestValidationError) -> Response:
    """Name one faulty field, without sending its value back."""
    # A misspelt field is also a missing one, and the misspelling is the more useful to hear of.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"][1:])
    field = "".join(steps).removeprefix(".")[:_MAX_FIELD_NAME] or "body"
    message = _PLAINER.get(fault["type"], fault["msg"])
    return refusal(422, f"{field}: {message[0].lower()}{message[1:]}")
