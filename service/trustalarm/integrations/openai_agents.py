"""The OpenAI Agents SDK: `Runner.run(agent, question, hooks=TrustAlarmHooks())`."""

from typing import Any, Unpack
from weakref import WeakKeyDictionary

from agents import Agent, ModelResponse, RunContextWrapper, RunHooks, TResponseInputItem

from trustalarm.integrations.turns import TurnGuard, TurnOptions, refusal
from trustalarm.intervention.checker import Call

__all__ = ["TrustAlarmHooks"]


class TrustAlarmHooks(RunHooks[Any]):
    """Checks each model call. The SDK lets a hook stop a turn, but not retry or replace it."""

    def __init__(self, **options: Unpack[TurnOptions]) -> None:
        self._guard = TurnGuard(**options)
        # A run whose model call fails never reaches `on_llm_end`, so its entry must go by itself.
        self._inputs = WeakKeyDictionary[RunContextWrapper[Any], list[Any]]()

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        system = [{"role": "system", "content": system_prompt}] if system_prompt else []
        self._inputs[context] = [*system, *input_items]

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        history = self._inputs.pop(context, None)
        tokens, limit = response.usage.output_tokens, agent.model_settings.max_tokens
        reply = {"output": response.output, "usage": response.usage}
        fields: dict[str, Any] = {"messages": history, "reasoning": reply}
        if limit and tokens >= limit:
            fields["finish_reason"] = "length"  # The SDK does not pass the server's own on.
        call = Call(lambda _: fields, unread=lambda _: self._guard.unread(reply, tokens))
        if await self._guard.asettle(call, response) is not response:
            raise refusal()
