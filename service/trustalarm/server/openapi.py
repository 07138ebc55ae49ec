"""The OpenAPI document. Its schemas come from the types that the library itself uses."""

from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from trustalarm.request import Request
from trustalarm.server.refusal import CODES, error_body
from trustalarm.server.settings import Settings
from trustalarm.verdict import Finding, ScoredStep, Verdict

_Json = dict[str, Any]
_TEXT = {"type": "string"}

_PENS = "A box holds 14 pens. How many pens are in 6 boxes?"
_REQUESTS: dict[str, _Json] = {
    "slip": {
        "summary": "A chain with an arithmetic slip",
        "value": {"question": _PENS, "reasoning": "6 boxes hold 6 * 14 = 86 pens.", "id": "run-7"},
    },
    "steps": {
        "summary": "Steps taken as given, with a context",
        "value": {
            "question": "When does the shop open on Sundays?",
            "context": ["The shop opens at 9 on weekdays and at 11 on Sundays."],
            "reasoning": ["The text gives the hours for Sundays.", "So the shop opens at 11."],
            "agent": "support",
        },
    },
    "transcript": {
        "summary": "A chat transcript",
        "value": {
            "messages": [
                {"role": "user", "content": _PENS},
                {"role": "assistant", "content": "<think>6 * 14 = 84.</think>There are 84 pens."},
            ]
        },
    },
}
_SLIP = "6 × 14 is 84, not 86"
_VERDICT = Verdict(
    id="run-7",
    status="flagged",
    cause="arithmetic",
    reason=f"Step 1: {_SLIP}",
    action="retry",
    risk=0.97,
    threshold=0.6,
    ris=0.0,
    weakest_step=0,
    steps=(ScoredStep(text="6 boxes hold 6 * 14 = 86 pens.", score=0.0, source="reply"),),
    findings=(
        Finding(
            step=0,
            start=13,
            end=24,
            quote="6 * 14 = 86",
            check="arithmetic",
            kind="calculation",
            message=_SLIP,
            certain=True,
        ),
    ),
    answer="86",
    model="name-version-hash",
    latency_ms=1.2,
).to_dict()
_MEANINGS = {
    "Verdict": {
        "status": "`unchecked` means that nothing was judged. It is never a pass.",
        "cause": "`risk`, a check's name, `no_reasoning`, `truncated`, `language` or `fault`.",
        "reason": "One sentence for people, in which steps count from 1.",
        "action": "The policy's advice.",
        "risk": "Calibrated probability that the chain has a flaw; null if unchecked.",
        "threshold": "The risk above which this agent's policy flags.",
        "ris": "Reasoning Integrity Score: the mean of the step scores.",
        "weakest_step": "The likeliest first flaw, counted from 0.",
        "signals": "Confidence, agreement, reflection and behaviours. Provisional.",
        "answer": "The model's own final answer, as given or as read from the text.",
        "model": "The bundle's name, version and short hash.",
        "latency_ms": "Time to verify, without the wait in the queue.",
    },
    "ScoredStep": {
        "score": "1 is sound and 0 is wrong; null if the model did not score the chain.",
        "message_index": "Which of `messages` the step came from.",
        "supported_by": "The passage or tool result that holds what the step says.",
    },
    "Finding": {
        "certain": "It was recomputed, not estimated.",
        "recovered": "A later step corrects it.",
    },
}


def describe_api(settings: Settings) -> _Json:
    batch_example = {"items": [_REQUESTS["slip"]["value"], {"reasonning": "A misspelt field."}]}
    item_error = error_body("invalid_request", "unknown field 'reasonning'")
    security: list[_Json] = [{"apiKey": []}] if settings.api_key else []
    limits = settings.limits
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "trustalarm",
            "version": version("trustalarm"),
            "description": (
                "Checks a language model's reasoning step by step. This server takes at most "
                f"{limits.max_bytes} bytes a body, {limits.max_steps} steps a chain and "
                f"{limits.max_batch} items a batch. Later releases may add keys to replies."
            ),
        },
        "paths": {
            "/verify": _post(
                "verify",
                "Check one chain",
                {"schema": _ref("Request"), "examples": _REQUESTS},
                _response("The verdict, whether or not the chain passed.", "Verdict", _VERDICT),
                security,
            ),
            "/verify/batch": _post(
                "verify_batch",
                "Check several chains",
                {"schema": _ref("Batch"), "example": batch_example},
                _response(
                    "A verdict or an error for each item, in order.",
                    "BatchReply",
                    {"items": [_VERDICT, item_error]},
                ),
                security,
            ),
            **_operational_paths(),
        },
        "components": {
            "schemas": _schemas(limits.max_batch),
            "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operational_paths() -> _Json:
    def get(name: str, summary: str, responses: _Json) -> _Json:
        return {"get": {"operationId": name, "summary": summary, "responses": responses}}

    def text(description: str, media_type: str) -> _Json:
        return {"200": {"description": description, "content": {media_type: {"schema": _TEXT}}}}

    alive = _response("The process answers.", "Health", {"status": "alive"})
    ready = _response(
        "A worker has scored a chain.", "Health", {"status": "ready", "model": _VERDICT["model"]}
    )
    return {
        "/healthz": get("healthz", "Liveness", {"200": alive}),
        "/readyz": get("readyz", "Readiness", {"200": ready, "503": _errors()["503"]}),
        "/metrics": get("metrics", "Metrics", text("Prometheus' text format.", "text/plain")),
        "/": get("page", "A page to try it", text("The page.", "text/html")),
    }


def _post(name: str, summary: str, body: _Json, success: _Json, security: list[Any]) -> _Json:
    return {
        "post": {
            "operationId": name,
            "summary": summary,
            "security": security,
            "requestBody": {"required": True, "content": {"application/json": body}},
            "responses": {"200": success, **_errors()},
        }
    }


def _errors() -> _Json:
    responses: _Json = {}
    for code, (status, meaning) in CODES.items():
        response = responses.setdefault(
            str(status), _response("", "Error", error_body(code, meaning))
        )
        response["description"] = f"{response['description']} `{code}`: {meaning}".strip()
    for retried in ("429", "503"):
        responses[retried]["headers"] = {
            "Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}
        }
    return responses


def _response(description: str, schema: str, example: _Json) -> _Json:
    content = {"application/json": {"schema": _ref(schema), "example": example}}
    return {"description": description, "content": content}


def _schemas(max_batch: int) -> _Json:
    verdict = TypeAdapter(Verdict).json_schema(ref_template="#/components/schemas/{model}")
    schemas: _Json = {**verdict.pop("$defs"), "Verdict": verdict}
    verdict["properties"]["flagged"] = {"type": "boolean"}
    for name, meanings in _MEANINGS.items():
        properties = schemas[name]["properties"]
        schemas[name]["required"] = list(properties)
        for field, meaning in meanings.items():
            properties[field]["description"] = meaning
    requests = {"type": "array", "items": _ref("Request"), "maxItems": max_batch}
    replies = {"type": "array", "items": {"oneOf": [_ref("Verdict"), _ref("Error")]}}
    return {
        **schemas,
        "Request": Request.model_json_schema(),
        "Batch": {**_object(items=requests), "additionalProperties": False},
        "BatchReply": _object(items=replies),
        "Error": _object(error=_object(code=_TEXT, message=_TEXT)),
        "Health": {**_object(status=_TEXT, model=_TEXT), "required": ["status"]},
    }


def _object(**properties: _Json) -> _Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _ref(name: str) -> _Json:
    return {"$ref": f"#/components/schemas/{name}"}
