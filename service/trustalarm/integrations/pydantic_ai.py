"""Pydantic AI: `Agent(model, capabilities=[TrustAlarmCapability()])`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from trustalarm.integrations.turns import TurnGuard, TurnOptions
from trustalarm.intervention.arguments import feedback_turns
from trustalarm.intervention.checker import Call

__all__ = ["TrustAlarmCapability"]


class TrustAlarmCapability(AbstractCapability[Any]):
    """Checks each model call. A retry calls the model again and runs no tool."""

    def __init__(self, **options: Unpack[TurnOptions]) -> None:
        self._guard = TurnGuard(**options)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        history = request_context.messages

        # Raising ModelRetry would end the hook, and with it the choice of the best attempt.
        async def rerun(rejected: ModelResponse, feedback: str | None) -> ModelResponse:
            if ctx.usage_limits:
                ctx.usage_limits.check_before_request(ctx.usage)
            retried = await request_context.model.request(
                [*history, *_feedback(history, rejected, feedback)],
                request_context.model_settings,
                request_context.model_request_parameters,
            )
            ctx.usage.requests += 1
            ctx.usage.incr(retried.usage)
            return retried

        call = Call(
            lambda turn: {
                "messages": list(_as_chat(history)),
                "reasoning": _reply(turn),
                "logprobs": (turn.provider_details or {}).get("logprobs"),
            },
            rerun,
            lambda turn: self._guard.unread(_reply(turn), turn.usage.output_tokens),
        )
        chosen: ModelResponse | str = await self._guard.asettle(call, response)
        return replace(response, parts=[TextPart(chosen)]) if isinstance(chosen, str) else chosen


def _reply(response: ModelResponse) -> dict[str, Any]:
    return {
        "role": "assistant",
        "parts": list(response.parts),
        "finish_reason": response.finish_reason,
        "usage": response.usage.details,
    }


def _as_chat(history: Sequence[ModelMessage]) -> Iterator[dict[str, Any]]:
    if instructions := _instructions(history):
        yield {"role": "system", "content": instructions}
    for message in history:
        if isinstance(message, ModelResponse):
            yield {"role": "assistant", "parts": list(message.parts)}
            continue
        for part in message.parts:
            if isinstance(part, SystemPromptPart):
                yield {"role": "system", "content": part.content}
            elif isinstance(part, UserPromptPart):
                given = [part.content] if isinstance(part.content, str) else part.content
                yield {"role": "user", "content": [t for t in given if isinstance(t, str)]}
            elif isinstance(part, ToolReturnPart):
                result = part.model_response_str()
                yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": result}
            elif isinstance(part, RetryPromptPart):
                yield {"role": "system", "content": part.model_response()}


def _instructions(history: Sequence[ModelMessage]) -> str | None:
    requests = (message for message in reversed(history) if isinstance(message, ModelRequest))
    return next((request.instructions for request in requests), None)


def _feedback(
    history: Sequence[ModelMessage], rejected: ModelResponse, feedback: str | None
) -> list[ModelMessage]:
    if not feedback:
        return []
    said, told = feedback_turns(_reply(rejected), feedback)
    return [
        ModelResponse([TextPart(said["content"])]),
        ModelRequest([UserPromptPart(told["content"])], instructions=_instructions(history)),
    ]
